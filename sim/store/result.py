"""A result, fresh or opened from its folder, and the record of its run that run.json holds."""

import hashlib
import json
import os
import platform
import re
from dataclasses import MISSING, dataclass, field, fields
from functools import cache
from importlib.metadata import version
from pathlib import Path
from types import UnionType
from typing import Any, get_origin

import polars as pl

from sim.catalog import STUDIES
from sim.errors import Place, Problem, ScenarioError
from sim.store.files import digest
from sim.version import __version__

FORMAT = "wildkeep-result"
FORMAT_VERSION = 1
RECORD = "run.json"
TABLE_FILE = re.compile(r"([a-z_]+)\.parquet")
TRIALS_FILE = re.compile(r"trials/part-[0-9]{6,}\.parquet")
SEVERAL = "several"  # the `question` of a result about many scenario files


class DamagedError(ScenarioError):
    """The folder is ours, but what it holds can't be trusted."""


@dataclass(frozen=True, kw_only=True)
class RunRecord:
    """What was asked, which software answered, and its findings.

    docs/results.md describes each key.
    """

    hash: str | None  # of all that decides the numbers; None while a folder is being cleared
    title: str
    question: str
    engine_version: int
    command: str
    method: str
    seed: int | None
    trials: int | None
    precision: float | None
    input: dict[str, Any]
    axes: list[list[str]]
    axis_sizes: list[int]
    scenario: dict[str, Any]
    versions: dict[str, str]
    complete: bool
    tables: list[str] = field(default_factory=list)  # all that the run may write
    labels: dict[str, str] = field(default_factory=dict)  # by swept path
    files: dict[str, str] = field(default_factory=dict)  # with their digests
    inputs: list[str] = field(default_factory=list)  # the scenario's files, seen from the folder
    findings: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    created: str | None = None
    seconds: float | None = None
    details: dict[str, Any] = field(default_factory=dict)  # the command's own keys

    @classmethod
    def from_info(cls, info: dict[str, Any]) -> "RunRecord":
        """Raises ValueError, naming the key, if one is missing or of the wrong type."""
        details = {k: v for k, v in info.items() if k not in ("format", "format_version")}
        known: dict[str, Any] = {}
        for key in fields(cls):
            if key.name in details and key.name != "details":
                known[key.name] = details.pop(key.name)
                if not _is_of_type(known[key.name], key.type):
                    raise ValueError(f"has a wrong {key.name!r}")
            elif key.default is MISSING and key.default_factory is MISSING:
                raise ValueError(f"lacks {key.name!r}")
        record = cls(**known, details=details)
        needed = [(record.input, ("scenario", "set", "sweep")), (record.versions, ("wildkeep",))]
        if record.complete:
            needed.append((info, ("files", "findings", "warnings")))
            if record.command in STUDIES:
                needed.append((details, STUDIES[record.command].details))
            if record.command == "diff":
                needed.append((details, ("scenarios" if record.question == SEVERAL else "old",)))
        if missing := [key for found, keys in needed for key in keys if key not in found]:
            raise ValueError(f"lacks {missing[0]!r}")
        return record

    def info(self) -> dict[str, Any]:
        """As one flat dict of JSON's types."""
        own = {key.name: getattr(self, key.name) for key in fields(self) if key.name != "details"}
        header = {"format": FORMAT, "format_version": FORMAT_VERSION}
        return dict(json.loads(json.dumps(header | own | self.details)))

    def same_question(self, other: "RunRecord") -> bool:
        """Whether both asked the same of the same engine."""
        return (self.hash, self.engine_version) == (other.hash, other.engine_version)

    def same_software(self, other: "RunRecord") -> bool:
        """Whether the same code made both. If not, a fault may have been mended between them."""
        return all(self.versions.get(k) == other.versions.get(k) for k in ("wildkeep", "source"))


def _is_of_type(value: object, kind: Any) -> bool:
    """For a type such as list[str], this checks only that the value is a list."""
    return isinstance(value, kind if isinstance(kind, UnionType) else get_origin(kind) or kind)


def read_info(folder: Path) -> dict[str, Any] | None:
    """The folder's record, checked. None if it has none, or has another program's."""
    try:
        data = (folder / RECORD).read_bytes()
    except (OSError, ValueError):
        return None
    if not data.strip(b"\0 \r\n"):
        raise damaged(folder, f"{RECORD} is empty")
    try:
        info = json.loads(data)
    except (ValueError, RecursionError):
        if FORMAT.encode() in data:
            raise damaged(folder, f"{RECORD} can't be read") from None
        return None
    if not isinstance(info, dict) or info.get("format") != FORMAT:
        return None
    written_in = info.get("format_version")
    if not isinstance(written_in, int) or written_in < 1:
        raise damaged(folder, f"{RECORD} lacks 'format_version'")
    if written_in > FORMAT_VERSION:
        raise ScenarioError(
            in_folder(folder, f"format version {written_in} needs a newer Wildkeep")
        )
    try:
        RunRecord.from_info(info)
    except ValueError as error:
        raise damaged(folder, f"{RECORD} {error}") from None
    return info


def in_folder(folder: Path, cause: str) -> Problem:
    return Problem(cause, place=Place(str(folder)))


def damaged(folder: Path, cause: str) -> DamagedError:
    return DamagedError(in_folder(folder, f"this result is damaged: {cause}"))


@dataclass(frozen=True, repr=False)
class Result:
    """`tables` has every table by name, and `info` is what run.json holds."""

    tables: dict[str, pl.DataFrame]
    info: dict[str, Any] = field(default_factory=dict)
    folder: Path | None = None

    @property
    def record(self) -> RunRecord:
        """`info` with typed attributes."""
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
        """A row for each trial, if the run saved them."""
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


@cache
def source_digest() -> str:
    """A digest of Wildkeep's code, which tells apart two copies with the same version number."""
    source = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].glob("**/*.py"), key=Path.as_posix):
        source.update(path.read_text(encoding="utf-8").encode())  # whatever its line endings
    return source.hexdigest()[:12]


@cache
def versions() -> dict[str, str]:
    """The software that is playing. Saved work is reused only by the same software."""
    return {
        "wildkeep": __version__,
        "source": source_digest(),
        "python": platform.python_version(),
        "numba": version("numba"),
        "numpy": version("numpy"),
        "polars": pl.__version__,
    }
