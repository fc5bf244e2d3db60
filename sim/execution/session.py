"""Carry out a study: make its record, start its driver, and save its result if it has a folder."""

import hashlib
import json
import logging
import os
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from sim.catalog import STUDIES
from sim.engine import ENGINE_VERSION
from sim.engine.measures import MeasureInfo
from sim.execution.jobs import Driver, driving
from sim.execution.options import Options, Under
from sim.scenario.cells import Cells
from sim.scenario.export import resolved
from sim.store.folder import claim
from sim.store.journal import Journal
from sim.store.result import Result, RunRecord, versions

log = logging.getLogger(__name__)


class StudyOutput(NamedTuple):
    """What a study found."""

    tables: dict[str, pl.DataFrame]
    findings: list[str]
    warnings: list[str]
    details: dict[str, Any] = {}  # noqa: RUF012 - never changed


class Subject(NamedTuple):
    """What a study is about, as its record keeps it."""

    stem: str  # of its folder's name
    title: str
    question: str
    input: dict[str, Any]
    axes: list[list[str]]
    axis_sizes: list[int]
    labels: dict[str, str]
    scenario: dict[str, Any]
    files: Sequence[Path] = ()  # that it was read from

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
            files=cells.files,
        )


def carry_out(
    command: str,
    subject: Cells | Subject,
    options: Options,
    work: Callable[[Driver], StudyOutput],
    settings: dict[str, Any] | None = None,
    saved_measures: Sequence[MeasureInfo] = (),
) -> Result:
    """Do a study's work, or resume it, or reuse its saved result.

    `settings` has whatever decides the numbers besides the subject and the options.
    `saved_measures` are saved trial by trial.
    """
    if isinstance(subject, Cells):
        subject = Subject.of(subject)
    record, out = _new_record(command, subject, options, settings or {}), options.out
    if out is None:
        tables, record = _play(work, options, record, None)
        return Result(tables, record.info())
    path = _folder_under(out, subject.stem, record) if isinstance(out, Under) else Path(out)
    record = replace(record, inputs=[_seen_from(path, file) for file in subject.files])
    with claim(path, record, options.force) as folder:
        if folder.finished is not None:
            log.warning("This run was already finished; reusing %s.", path)
            return folder.finished
        return folder.finish(*_play(work, options, record, Journal(path, saved_measures)))


def _play(
    work: Callable[[Driver], StudyOutput],
    options: Options,
    record: RunRecord,
    journal: Journal | None,
) -> tuple[dict[str, pl.DataFrame], RunRecord]:
    with driving(options, journal) as driver:
        found = work(driver)
    if unlisted := found.tables.keys() - record.tables:
        raise KeyError(f"the table of studies lacks {record.command}'s tables {sorted(unlisted)}")
    return found.tables, replace(
        record,
        complete=True,
        files=journal.trial_files if journal else {},
        findings=found.findings,
        warnings=[*found.warnings, *driver.warnings()],
        seconds=round(time.monotonic() - options.began, 3),
        details=record.details | found.details,
    )


def _new_record(
    command: str, subject: Subject, options: Options, settings: dict[str, Any]
) -> RunRecord:
    asked = {"engine_version": ENGINE_VERSION, "command": command, **options.record()}
    deciding = json.dumps({**asked, **settings, "input": subject.input})
    return RunRecord(
        hash=hashlib.sha256(deciding.encode()).hexdigest(),
        **asked,
        **{key: value for key, value in subject._asdict().items() if key not in ("stem", "files")},
        inputs=[file.as_posix() for file in subject.files],
        versions=versions(),
        complete=False,
        tables=list(STUDIES[command].tables),
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        details=settings,
    )


def method_columns(options: Options) -> dict[str, pl.Expr]:
    """The columns `method` and `trials`, for a study whose rows all play the same trials."""
    trials = None if options.exact else options.fixed_trials
    return {"method": pl.lit(options.record()["method"]), "trials": pl.lit(trials, pl.Int64)}


def _seen_from(folder: Path, file: Path) -> str:
    try:
        return Path(os.path.relpath(file.resolve(), folder.resolve())).as_posix()
    except ValueError:  # They are on different drives.
        return file.resolve().as_posix()


def _folder_under(out: Under, stem: str, record: RunRecord) -> Path:
    safe = re.sub(r'[\x00-\x1f\x7f-\x9f<>:"/\\|?*]', "_", stem).encode(errors="replace")[:120]
    name = safe.decode(errors="ignore").lstrip(".-") or "scenario"
    return out.parent / f"{name}-{record.hash:.6}"
