"""A result, fresh or opened from its folder."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from sim.errors import ScenarioError
from sim.store.files import digest
from sim.store.record import RECORD, RunRecord, damaged, in_folder, read_info

TABLE_FILE = re.compile(r"([a-z_]+)\.parquet")
TRIALS_FILE = re.compile(r"trials/part-[0-9]{6,}\.parquet")


@dataclass(frozen=True, repr=False)
class Result:
    """`tables` has every table by name, and `info` is what run.json holds."""

    tables: dict[str, pl.DataFrame]
    info: dict[str, Any] = field(default_factory=dict)
    folder: Path | None = None

    @property
    def record(self) -> RunRecord:
        """`info`, typed."""
        return RunRecord.from_info(self.info)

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


def open_result(folder: str | os.PathLike[str]) -> Result:
    """Open a result folder. Raises ScenarioError unless it is complete and undamaged."""
    path = Path(folder)
    info = read_info(path)
    if info is None:
        cause = f"this is not a result folder: it has no {RECORD} of ours"
        raise ScenarioError(in_folder(path, cause))
    record = RunRecord.from_info(info)
    if not record.complete:
        cause = "this run is incomplete; give the same command again to finish it"
        raise ScenarioError(in_folder(path, cause))
    tables = {}
    for name, expected in ({"summary.parquet": ""} | record.files).items():
        table = TABLE_FILE.fullmatch(name)
        if not (table or TRIALS_FILE.fullmatch(name)) or digest(path / name) != expected:
            raise damaged(path, f"{name} is missing or has changed")
        if table:
            tables[table[1]] = pl.read_parquet((path / name).read_bytes())
    return Result(tables, info, path)
