"""A result, fresh or opened from its folder."""

import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from sim.errors import Place, Problem, ScenarioError
from sim.store.files import digest

FORMAT = "wildkeep-result"
FORMAT_VERSION = 1
RECORD = "run.json"
TABLE_FILE = re.compile(r"([a-z_]+)\.parquet")
TRIALS_FILE = re.compile(r"trials/part-[0-9]{6,}\.parquet")
_NEEDED = {"command": str, "files": dict, "findings": list, "warnings": list, "scenario": dict}


@dataclass(frozen=True, repr=False)
class Result:
    """`tables` has every table by name, and `info` is what run.json holds."""

    tables: dict[str, pl.DataFrame]
    info: dict[str, Any] = field(default_factory=dict)
    folder: Path | None = None

    @property
    def summary(self) -> pl.DataFrame:
        return self.tables["summary"]

    @property
    def distributions(self) -> pl.DataFrame:
        return self.tables.get("distributions", pl.DataFrame())

    @property
    def combatants(self) -> pl.DataFrame:
        return self.tables.get("combatants", pl.DataFrame())

    @property
    def findings(self) -> list[str]:
        return list(self.info["findings"])

    @property
    def warnings(self) -> list[str]:
        return list(self.info["warnings"])

    @property
    def trials(self) -> pl.LazyFrame:
        """A row a trial, for a run that saved them."""
        names = sorted(name for name in self.info.get("files", ()) if TRIALS_FILE.fullmatch(name))
        if not names or self.folder is None:
            raise ScenarioError(
                "this run has no trials; run it with --save-trials (save_trials=True)"
            )
        return pl.scan_parquet([self.folder.absolute() / name for name in names], glob=False)

    def __repr__(self) -> str:
        return "\n".join([*self.findings, repr(self.summary)])


class DamagedError(ScenarioError):
    """The folder is ours, but what it holds can't be trusted."""


def open_result(folder: str | os.PathLike[str]) -> Result:
    """Open a result folder. Raises ScenarioError unless it is complete and undamaged."""
    path = Path(folder)
    info = read_record(path)
    if info is None:
        raise ScenarioError(_in(path, f"this is not a result folder: it has no {RECORD} of ours"))
    if info.get("complete") is not True:
        raise ScenarioError(
            _in(path, "this run is incomplete; give the same command again to finish it")
        )
    if not all(isinstance(info.get(key), kind) for key, kind in _NEEDED.items()):
        raise _damaged(path, RECORD)
    tables = {}
    for name, expected in ({"summary.parquet": ""} | info["files"]).items():
        table = TABLE_FILE.fullmatch(name)
        if not (table or TRIALS_FILE.fullmatch(name)) or digest(path / name) != expected:
            raise _damaged(path, name)
        if table:
            tables[table[1]] = pl.read_parquet((path / name).read_bytes())
    return Result(tables, info, path)


def read_record(folder: Path) -> dict[str, Any] | None:
    """None if there is no record, or if it is another program's."""
    try:
        data = (folder / RECORD).read_bytes()
    except (OSError, ValueError):
        return None
    try:
        info = json.loads(data)
    except (ValueError, RecursionError):
        if FORMAT.encode() in data:
            raise _damaged(folder, RECORD) from None
        return None
    if not isinstance(info, dict) or info.get("format") != FORMAT:
        return None
    if info.get("format_version") not in range(1, FORMAT_VERSION + 1):
        cause = f"format version {info.get('format_version')} needs a newer Wildkeep"
        raise ScenarioError(_in(folder, cause))
    return info


def _in(folder: Path, cause: str) -> Problem:
    return Problem(cause, place=Place(str(folder)))


def _damaged(folder: Path, name: str) -> DamagedError:
    return DamagedError(_in(folder, f"this result is damaged: {name} is missing or has changed"))
