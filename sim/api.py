"""What `import sim` offers: a function for each study, and results that can draw themselves."""

import inspect
import logging
import os
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from sim.catalog import STUDIES, Study
from sim.execution.options import SHARED_KEYWORDS, read_options
from sim.execution.progress import watched
from sim.store import result as stored

log = logging.getLogger(__name__)


class Result(stored.Result):
    """A study's tables, findings and record, with their report and their charts."""

    @property
    def charts(self) -> dict[str, Any]:
        """The report's charts by name, as Altair objects."""
        from sim.report.page import altair_charts

        return altair_charts(self)

    def report(self, path: str | os.PathLike[str]) -> Path:
        """Write the page that `sim report` writes, and return its path."""
        from sim.report.page import write_report

        return next(write_report(self, Path(path)))

    def _repr_html_(self) -> str:
        from sim.report.page import notebook_html

        return notebook_html(self)


def open_result(folder: str | os.PathLike[str]) -> Result:
    """Open a result folder. Raises ScenarioError unless it is complete and undamaged."""
    return Result(**vars(stored.open_result(folder)))


def ask(study: Study, *scenarios: Any, **given: Any) -> Result:
    """Put a study to a scenario. It prints and logs nothing: the result holds its warnings."""
    shared = {name: given.pop(name) for name in SHARED_KEYWORDS if name in given}
    options = read_options(study, **shared)
    with watched(options.progress, options.cancel):
        return Result(**vars(resolve_name(study.function)(options, *scenarios, **given)))


@cache
def public_function(name: str) -> Callable[..., Result]:
    """A study as `sim` exports it: with a keyword for each option, and logging its warnings."""
    study = STUDIES[name]
    function = resolve_name(study.function)
    own = inspect.signature(partial(function, None)).parameters
    offered = {*(option.name for option in study.options), "progress", "cancel"}
    shared = (keyword for keyword in SHARED_KEYWORDS.values() if keyword.name in offered)
    signature = inspect.Signature([*own.values(), *shared], return_annotation=Result)

    def call(*arguments: Any, **keywords: Any) -> Result:
        try:
            given = signature.bind(*arguments, **keywords)
        except TypeError as error:
            raise TypeError(f"{name}() {error}") from None
        result = ask(study, *given.args, **given.kwargs)
        for warning in result.warnings:
            log.warning("Warning: %s", warning)
        return result

    call.__dict__["__signature__"] = signature
    call.__name__ = call.__qualname__ = name
    call.__module__, call.__doc__ = "sim", function.__doc__
    return call
