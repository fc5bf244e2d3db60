"""What `import sim` offers: a function for each study, and results that can draw themselves."""

import inspect
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, cast

from sim.catalog import STUDIES, Study
from sim.engine.oracle.plan import Adventure
from sim.errors import ScenarioError
from sim.execution.options import SHARED_KEYWORDS, read_options, with_level
from sim.execution.play.levels import for_replay
from sim.execution.progress import watched
from sim.report.blocks import PAGE, Layout
from sim.store import outputs
from sim.store import result as stored
from sim.studies.run import death_spiral
from sim.studies.sweep import FIGHTING

log = logging.getLogger(__name__)
_PLAY = inspect.Parameter(
    "play", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=str | None
)


class Result(stored.Result):
    """A study's tables, findings and record, with their report and their charts."""

    @property
    def charts(self) -> dict[str, Any]:
        """The report's charts by name, as Altair objects."""
        from sim.report.page import altair_charts

        return altair_charts(with_death_spiral(self))

    def report(self, path: str | os.PathLike[str], *, force: bool = False) -> Path:
        """Write the page that `sim report` writes, and return its path.

        A file that Wildkeep did not write is replaced only with `force`.
        """
        outputs.check_free(Path(path), force, files_of(self))
        outputs.write(Path(path), report_html(with_death_spiral(self)).encode())
        return Path(path)

    def _repr_html_(self) -> str:
        from sim.report.page import notebook_html

        return notebook_html(with_death_spiral(self))


def open_result(folder: str | os.PathLike[str]) -> Result:
    """Open a result folder. Raises ScenarioError unless it is complete and undamaged."""
    return Result(**vars(stored.open_result(folder)))


def ask(study: Study, *scenarios: Any, **given: Any) -> Result:
    """Put a study to a scenario. It prints and logs nothing: the result holds its warnings."""
    shared = {name: given.pop(name) for name in SHARED_KEYWORDS if name in given}
    options = read_options(study, **shared)
    if (play := given.pop("play", None)) is not None:
        given["set"] = with_level(given.get("set"), play)
    with watched(options.progress, options.cancel):
        return Result(**vars(resolve_name(study.function)(options, *scenarios, **given)))


@cache
def public_function(name: str) -> Callable[..., Result]:
    """A study as `sim` exports it: with a keyword for each option, and logging its warnings."""
    study = STUDIES[name]
    function = resolve_name(study.function)
    own = inspect.signature(partial(function, None)).parameters
    offered = {*(option.name for option in study.options), "progress", "cancel"}
    shared = (keyword for keyword in (_PLAY, *SHARED_KEYWORDS.values()) if keyword.name in offered)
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


def files_of(result: stored.Result) -> list[Path]:
    """The files of a result's folder, and those that its scenario was read from."""
    if result.folder is None:
        return list(map(Path, result.record.inputs))
    names = (stored.RECORD, *result.record.files, *result.record.inputs)
    return [result.folder / name for name in names]


def report_html(result: stored.Result, layout: Layout = PAGE) -> str:
    """The page of a result. Its sample trial is played here, since the report only draws."""
    from sim.narration.replay import cells_of, tell
    from sim.report.page import Sample, page_html

    record = result.record
    if record.question == stored.SEVERAL:
        return page_html(result, layout, None)
    try:
        cells, seed = cells_of(result.info), record.seed or 0
    except ScenarioError as error:
        return page_html(result, layout, str(error))
    if cells.axes and record.command != "balance":  # Its axes are what may change, and not cells.
        cell, which = cells.first, cells.describe(0)
    else:
        cell, which = cells.varied([]), "the scenario as written"
    noun, source = record.question.replace("pool", "roll"), f"Trial 0 of seed {seed}, in {which}."
    story = tell(for_replay(cell, seed), seed, 0)
    return page_html(result, layout, Sample(noun, source, story.lines))


def with_death_spiral(result: stored.Result) -> stored.Result:
    """Add the table `death_spiral` to a run of one fight. It is played only for the charts."""
    from sim.narration.replay import cells_of

    record = result.record
    if record.command == "run" and record.question in FIGHTING and not record.axes:
        with suppress(ScenarioError):  # The result came from another engine version.
            plan = cast(Adventure, cells_of(result.info).first.plan)
            if max(hero.rating for hero in plan.heroes) > 1:
                table = death_spiral(plan, record.seed or 0)
                return replace(result, tables=result.tables | {"death_spiral": table})
    return result
