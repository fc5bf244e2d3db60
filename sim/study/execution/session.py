"""What surrounds every study: its record, its hash, and its folder if it has one."""

import hashlib
import json
import logging
import platform
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NamedTuple

import numpy
import polars as pl

from sim.engine import ENGINE_VERSION
from sim.engine.jit import NUMBA_VERSION
from sim.scenario.cells import Cells
from sim.scenario.export import resolved
from sim.store.folder import claim
from sim.store.result import Result
from sim.study.execution.options import Options, Under
from sim.version import __version__

log = logging.getLogger(__name__)


class StudyOutput(NamedTuple):
    tables: dict[str, pl.DataFrame]
    findings: list[str]
    warnings: list[str]
    more: dict[str, Any] = {}  # noqa: RUF012 - never changed


class Study(NamedTuple):
    command: str
    cells: Cells
    options: Options
    settings: dict[str, Any]  # whatever else decides the numbers
    tables: Collection[str]  # all that it may make

    def carry_out(self, work: Callable[[Path | None], StudyOutput]) -> Result:
        """`work` is given the run's folder, if there is one."""
        info, out = self._info(), self.options.out
        if out is None:
            found = work(None)
            return _announced(Result(found.tables, info | _said(found) | {"complete": True}))
        path = _folder_under(out, self.cells.stem, info) if isinstance(out, Under) else Path(out)
        with claim(path, info, self.tables, self.options.force) as folder:
            if folder.finished is not None:
                log.warning("This run was already finished; reusing %s.", path)
                return _announced(folder.finished)
            found = work(path)
            return _announced(folder.finish(found.tables, _said(found)))

    def _info(self) -> dict[str, Any]:
        cells = self.cells
        deciding = {
            "engine_version": ENGINE_VERSION,
            "command": self.command,
            **self.options.record(),
            **self.settings,
            "input": cells.input,
        }
        text = json.dumps(deciding)
        return {
            "hash": hashlib.sha256(text.encode()).hexdigest(),
            "title": cells.first.scenario.name or cells.stem,
            "question": cells.first.scenario.kind,
            **json.loads(text),
            "axes": [[column.path.text for column in axis] for axis in cells.axes],
            "axis_sizes": [len(axis[0].values) for axis in cells.axes],
            "scenario": resolved(cells.first),
            "versions": {
                "wildkeep": __version__,
                "python": platform.python_version(),
                "numba": NUMBA_VERSION,
                "numpy": numpy.__version__,
                "polars": pl.__version__,
            },
        }


def method_columns(options: Options) -> dict[str, pl.Expr]:
    """For a study whose cells all play the same trials."""
    trials = None if options.exact else options.fixed_trials
    return {"method": pl.lit(options.record()["method"]), "trials": pl.lit(trials, pl.Int64)}


def _said(found: StudyOutput) -> dict[str, Any]:
    return {"findings": found.findings, "warnings": found.warnings, **found.more}


def _announced(result: Result) -> Result:
    for warning in result.warnings:
        log.warning("Warning: %s", warning)
    return result


def _folder_under(out: Under, stem: str, info: dict[str, Any]) -> Path:
    safe = re.sub(r'[\x00-\x1f\x7f-\x9f<>:"/\\|?*]', "_", stem).encode(errors="replace")[:120]
    name = safe.decode(errors="ignore").lstrip(".-") or "scenario"
    return out.parent / f"{name}-{info['hash'][:6]}"
