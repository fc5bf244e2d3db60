"""What surrounds every study: its record, its hash, its driver, and its folder if it has one."""

import hashlib
import json
import logging
import re
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from sim.engine import ENGINE_VERSION
from sim.engine.measures import MeasureInfo
from sim.execution.jobs import Driver, driving
from sim.execution.options import Options, Under
from sim.execution.software import versions
from sim.scenario.cells import Cells
from sim.scenario.export import resolved
from sim.store.folder import claim
from sim.store.journal import Journal
from sim.store.record import RunRecord
from sim.store.result import Result

log = logging.getLogger(__name__)


class StudyOutput(NamedTuple):
    """What a study found."""

    tables: dict[str, pl.DataFrame]
    findings: list[str]
    warnings: list[str]
    details: dict[str, Any] = {}  # noqa: RUF012 - never changed


class Subject(NamedTuple):
    """What a study is put to, as its record tells it."""

    stem: str  # of its folder's name
    title: str
    question: str
    input: dict[str, Any]
    axes: list[list[str]]
    axis_sizes: list[int]
    labels: dict[str, str]
    scenario: dict[str, Any]

    @classmethod
    def of(cls, cells: Cells) -> "Subject":
        """One scenario."""
        return cls(
            stem=cells.stem,
            title=cells.first.scenario.name or cells.stem,
            question=cells.first.scenario.kind,
            input=cells.input,
            axes=[[column.path.text for column in axis] for axis in cells.axes],
            axis_sizes=[len(axis[0].values) for axis in cells.axes],
            labels=cells.labels,
            scenario=resolved(cells.first),
        )


class Study(NamedTuple):
    """One command, put to one scenario or to several."""

    command: str
    cells: Cells | Subject
    options: Options
    settings: dict[str, Any]  # whatever else decides the numbers
    tables: Collection[str]  # all that it may make
    saved_measures: Sequence[MeasureInfo] = ()  # to save trial by trial

    def carry_out(self, work: Callable[[Driver], StudyOutput]) -> Result:
        """Do the work, or go on with it, or reuse its saved result. Then log its warnings."""
        record, out = self._record(), self.options.out
        if out is None:
            tables, record = self._play(work, record, None)
            return _announced(Result(tables, record.info()))
        path = _folder_under(out, self.cells.stem, record) if isinstance(out, Under) else Path(out)
        with claim(path, record, self.options.force) as folder:
            if folder.finished is not None:
                log.warning("This run was already finished; reusing %s.", path)
                return _announced(folder.finished)
            journal = Journal(path, self.saved_measures)
            return _announced(folder.finish(*self._play(work, record, journal)))

    def _play(
        self, work: Callable[[Driver], StudyOutput], record: RunRecord, journal: Journal | None
    ) -> tuple[dict[str, pl.DataFrame], RunRecord]:
        with driving(self.options, journal) as driver:
            found = work(driver)
        return found.tables, replace(
            record,
            complete=True,
            files=journal.trial_files if journal else {},
            findings=found.findings,
            warnings=found.warnings,
            seconds=round(time.monotonic() - self.options.began, 3),
            details=record.details | found.details,
        )

    def _record(self) -> RunRecord:
        subject = self.cells if isinstance(self.cells, Subject) else Subject.of(self.cells)
        asked = {"engine_version": ENGINE_VERSION, "command": self.command, **self.options.record()}
        deciding = json.dumps({**asked, **self.settings, "input": subject.input})
        return RunRecord(
            hash=hashlib.sha256(deciding.encode()).hexdigest(),
            **asked,
            **{key: value for key, value in subject._asdict().items() if key != "stem"},
            versions=versions(),
            complete=False,
            tables=list(self.tables),
            created=datetime.now(UTC).isoformat(timespec="seconds"),
            details=self.settings,
        )


def method_columns(options: Options) -> dict[str, pl.Expr]:
    """The columns `method` and `trials`, for a study whose rows all play the same trials."""
    trials = None if options.exact else options.fixed_trials
    return {"method": pl.lit(options.record()["method"]), "trials": pl.lit(trials, pl.Int64)}


def _announced(result: Result) -> Result:
    for warning in result.warnings:
        log.warning("Warning: %s", warning)
    return result


def _folder_under(out: Under, stem: str, record: RunRecord) -> Path:
    safe = re.sub(r'[\x00-\x1f\x7f-\x9f<>:"/\\|?*]', "_", stem).encode(errors="replace")[:120]
    name = safe.decode(errors="ignore").lstrip(".-") or "scenario"
    return out.parent / f"{name}-{record.hash:.6}"
