"""Claim a folder for a run, and finish it. The record is written first and completed last."""

import hashlib
import json
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import polars as pl

from sim.errors import FaultError, ScenarioError
from sim.store import files
from sim.store.journal import COUNTS_FILE
from sim.store.result import (
    RECORD,
    TABLE_FILE,
    TRIALS_FILE,
    DamagedError,
    Result,
    RunRecord,
    damaged,
    in_folder,
    open_result,
    read_info,
)

log = logging.getLogger(__name__)


class Folder:
    """A locked folder that holds this run, finished or not."""

    def __init__(self, path: Path, record: RunRecord) -> None:
        self.path, self.record = path, record
        self.finished: Result | None = None  # the same run, if it is there and may be reused

    def finish(self, tables: dict[str, pl.DataFrame], record: RunRecord) -> Result:
        """Write the tables, and then the complete record with their digests."""
        digests = dict(record.files)
        for name, table in tables.items():
            data = files.parquet_bytes(table)
            files.write_whole(self.path / f"{name}.parquet", data)
            digests[f"{name}.parquet"] = hashlib.sha256(data).hexdigest()
        record = replace(record, files=digests)
        self._write_record(record)
        self._remove(COUNTS_FILE)
        return Result(tables, record.info(), self.path)

    def take(self, force: bool) -> None:
        """Reuse, resume or replace what is there. Another run is replaced only by force."""
        old, damage = self._old_record()
        ours = self._tables_of(old) if old else self._recognised_tables()
        is_same = old is not None and old.same_question(self.record)
        keeps = old is not None and is_same and self._may_reuse(old, force)
        if self.finished is not None:
            return
        self._refuse_strangers(ours, has_our_record=bool(old or damage))
        if (old or damage) and not keeps:
            was_being_cleared = old is not None and old.hash is None
            if not (force or is_same or was_being_cleared):
                held = damage or "this folder holds a different run"
                raise self.error(f"{held}; use --force to replace it, or another --out")
            self._clear(ours)
        self._remove_partial_files()
        self._write_record(self.record)

    def error(self, cause: str) -> ScenarioError:
        return ScenarioError(in_folder(self.path, cause))

    def _may_reuse(self, old: RunRecord, force: bool) -> bool:
        """Whether an earlier run of the same question may be resumed, or reused if finished."""
        if not old.same_software(self.record):
            log.warning("Another version of Wildkeep made %s. Playing it again.", self.path)
            return False
        if not old.complete:  # Even with --force, so that repeating a command always resumes it.
            return True
        if force:
            return False
        try:
            self.finished = open_result(self.path)
        except DamagedError as error:
            log.warning("%s. Playing it again.", error)
        return self.finished is not None

    def _old_record(self) -> tuple[RunRecord | None, str | None]:
        """The record that is there, or else what is wrong with it. Neither, if no run is there."""
        try:
            info = read_info(self.path)
        except DamagedError as error:
            return None, error.problems[0].cause
        if info is not None:
            return RunRecord.from_info(info), None
        if self._recognised_tables() or self._matching(COUNTS_FILE):
            state = "can't be read" if (self.path / RECORD).exists() else "is missing"
            return None, damaged(self.path, f"{RECORD} {state}").problems[0].cause
        return None, None

    def _tables_of(self, old: RunRecord) -> list[str]:
        """The tables that the old run really wrote. The user may have added others by our names."""
        if old.hash is None:  # It was being cleared, and lists just what is to go.
            return old.tables
        written = [name for name in old.tables if f"{name}.parquet" in old.files]
        return written + [n for n in old.tables if files.is_marked(self.path / f"{n}.parquet")]

    def _recognised_tables(self) -> list[str]:
        """The tables here that Wildkeep wrote, for when there is no record to list them."""
        found = [path.stem for path in self.path.glob("*.parquet") if files.is_marked(path)]
        if files.is_unmarked_summary(self.path / "summary.parquet"):
            return [*found, *self.record.tables]
        return found

    def _clear(self, tables: list[str]) -> None:
        """Remove the old run. Its record goes first, so that a crash leaves nothing to resume."""
        self._write_record(replace(self.record, hash=None, tables=tables))
        for name in tables:
            if TABLE_FILE.fullmatch(f"{name}.parquet"):
                (self.path / f"{name}.parquet").unlink(missing_ok=True)
        self._remove(COUNTS_FILE, TRIALS_FILE)

    def _refuse_strangers(self, ours: list[str], has_our_record: bool) -> None:
        """Refuse to go on if this run would write over a file that Wildkeep didn't make."""
        others = (
            self.path / f"{table}.parquet" for table in self.record.tables if table not in ours
        )
        paths = [path for path in others if not files.is_marked(path)]
        if not has_our_record:
            paths += [self.path / RECORD, *self._matching(TRIALS_FILE)]
        for path in paths:
            if path.exists():
                name = path.relative_to(self.path).as_posix()
                raise self.error(
                    f"{name} here is not Wildkeep's, and is left alone; use another --out"
                )

    def _matching(self, *patterns: re.Pattern[str]) -> list[Path]:
        return [
            path
            for path in self.path.glob("*/*.parquet")
            if any(pattern.fullmatch(f"{path.parent.name}/{path.name}") for pattern in patterns)
        ]

    def _remove(self, *patterns: re.Pattern[str]) -> None:
        for path in self._matching(*patterns):
            path.unlink()
            with suppress(OSError):  # Only an empty folder goes.
                path.parent.rmdir()

    def _remove_partial_files(self) -> None:
        for inside in (".", "trials", "unfinished"):
            for path in (self.path / inside).glob(f".*{files.PARTIAL}"):
                path.unlink()

    def _write_record(self, record: RunRecord) -> None:
        files.write_whole(self.path / RECORD, (json.dumps(record.info(), indent=1) + "\n").encode())


@contextmanager
def claim(path: Path, record: RunRecord, force: bool) -> Iterator[Folder]:
    """Lock the folder for the run that `record` describes. A failed write becomes a FaultError."""
    folder = Folder(path, record)
    try:
        try:
            path.mkdir(parents=True, exist_ok=True)
        except (FileExistsError, NotADirectoryError):
            raise folder.error("this is a file, not a folder; use another --out") from None
        with files.locked(path):
            folder.take(force)
            yield folder
    except (FaultError, BrokenPipeError):
        raise
    except OSError as error:
        advice = "What was finished is kept; give the same command again to go on"
        raise FaultError(f"cannot write to {path}: {error.strerror or error}. {advice}.") from error
