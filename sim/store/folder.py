"""Claim a folder for a run, and finish it. The record is written first and completed last."""

import hashlib
import json
import logging
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import polars as pl

from sim.errors import FaultError, Place, Problem, ScenarioError
from sim.store import files
from sim.store.journal import COUNTS_FILE
from sim.store.result import (
    FORMAT,
    FORMAT_VERSION,
    RECORD,
    TABLE_FILE,
    TRIALS_FILE,
    DamagedError,
    Result,
    open_result,
    read_record,
)

log = logging.getLogger(__name__)


class Folder:
    """A locked folder that holds this run, or its beginnings."""

    def __init__(self, path: Path, info: dict[str, Any], tables: Collection[str]) -> None:
        self.path = path
        self.info = {"format": FORMAT, "format_version": FORMAT_VERSION, "complete": False, **info}
        self.info["tables"] = list(tables)
        self.finished: Result | None = None

    def finish(self, tables: dict[str, pl.DataFrame], more: dict[str, Any]) -> Result:
        digests = dict(more.get("files", {}))
        for name, table in tables.items():
            data = files.parquet_bytes(table)
            files.write_whole(self.path / f"{name}.parquet", data)
            digests[f"{name}.parquet"] = hashlib.sha256(data).hexdigest()
        info = self.info | more | {"files": digests, "complete": True}
        self._record(info)
        self._remove([COUNTS_FILE])
        return Result(tables, json.loads(json.dumps(info)), self.path)

    def _take(self, force: bool) -> None:
        try:
            old, damaged = read_record(self.path), False
        except DamagedError:
            old, damaged = {"tables": self.info["tables"]}, True
        self._refuse_strangers(old)
        same = old is not None and all(
            old.get(k) == self.info[k] for k in ("hash", "engine_version")
        )
        if old is not None and not same and not force:
            held = f"a run whose {RECORD} is damaged" if damaged else "a different run"
            raise self._error(
                f"this folder holds {held}; use --force to replace it, or another --out"
            )
        if same and old is not None and old.get("complete") is True:
            try:
                self.finished = open_result(self.path)
                return
            except DamagedError as error:
                log.warning("%s. Running it again.", error)
                same = False
        if old is not None and not same:
            self._clear(old)
        self._remove([], partials=True)
        self._record(self.info)

    def _clear(self, old: dict[str, Any]) -> None:
        """A crash half-way must leave a folder that is neither complete nor resumed wrongly."""
        self._record({**self.info, "hash": None, "tables": old.get("tables", [])})
        for name in old.get("tables", []):
            if TABLE_FILE.fullmatch(f"{name}.parquet"):
                (self.path / f"{name}.parquet").unlink(missing_ok=True)
        self._remove([COUNTS_FILE, TRIALS_FILE])

    def _refuse_strangers(self, old: dict[str, Any] | None) -> None:
        ours = [] if old is None else old.get("tables", [])
        names = [f"{table}.parquet" for table in self.info["tables"] if table not in ours]
        if old is None:
            names += [RECORD, *self._matching([COUNTS_FILE, TRIALS_FILE])]
        for name in names:
            if (self.path / name).exists():
                raise self._error(
                    f"{name} here is not Wildkeep's, and is left alone; use another --out"
                )

    def _matching(self, patterns: list[Any]) -> list[str]:
        names = (path.relative_to(self.path).as_posix() for path in self.path.glob("*/*.parquet"))
        return [name for name in names if any(pattern.fullmatch(name) for pattern in patterns)]

    def _remove(self, patterns: list[Any], partials: bool = False) -> None:
        for name in self._matching(patterns):
            (self.path / name).unlink()
            with suppress(OSError):  # Only an empty folder goes.
                (self.path / name).parent.rmdir()
        for inside in (".", "trials", "unfinished") * partials:
            for path in (self.path / inside).glob(f".*{files.PARTIAL}"):
                path.unlink()

    def _record(self, info: dict[str, Any]) -> None:
        files.write_whole(self.path / RECORD, (json.dumps(info, indent=1) + "\n").encode())

    def _error(self, cause: str) -> ScenarioError:
        return ScenarioError(Problem(cause, place=Place(str(self.path))))


@contextmanager
def claim(
    path: Path, info: dict[str, Any], tables: Collection[str], force: bool
) -> Iterator[Folder]:
    """`tables` names all that the run may write."""
    folder = Folder(path, info, tables)
    try:
        with ExitStack() as stack:
            try:
                path.mkdir(parents=True, exist_ok=True)
            except (FileExistsError, NotADirectoryError):
                raise folder._error("this is a file, not a folder; use another --out") from None
            stack.enter_context(files.locked(path))
            folder._take(force)
            yield folder
    except FaultError:
        raise
    except OSError as error:
        advice = "What was finished is kept; give the same command again to go on"
        raise FaultError(f"cannot write to {path}: {error.strerror or error}. {advice}.") from error
