"""The record of a run, which run.json holds and users see as `Result.info`."""

import json
from dataclasses import MISSING, dataclass, field, fields
from pathlib import Path
from types import UnionType
from typing import Any, get_origin

from sim.catalog import STUDIES
from sim.errors import Place, Problem, ScenarioError

FORMAT = "wildkeep-result"
FORMAT_VERSION = 1
RECORD = "run.json"
SEVERAL = "several"  # the `question` of a result about many scenario files


class DamagedError(ScenarioError):
    """The folder is ours, but what it holds can't be trusted."""


@dataclass(frozen=True, kw_only=True)
class RunRecord:
    """What was asked, by which software, and what was said. docs/results.md describes each key."""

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
                kind: Any = (
                    key.type if isinstance(key.type, type | UnionType) else get_origin(key.type)
                )
                if not isinstance(known[key.name], kind):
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
        """Whether the very same Wildkeep made both. If not, a fault may have been mended since."""
        return all(self.versions.get(k) == other.versions.get(k) for k in ("wildkeep", "source"))


def read_info(folder: Path) -> dict[str, Any] | None:
    """The folder's sound record. None if it has none, or has another program's."""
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
    version = info.get("format_version")
    if not isinstance(version, int) or version < 1:
        raise damaged(folder, f"{RECORD} lacks 'format_version'")
    if version > FORMAT_VERSION:
        raise ScenarioError(in_folder(folder, f"format version {version} needs a newer Wildkeep"))
    try:
        RunRecord.from_info(info)
    except ValueError as error:
        raise damaged(folder, f"{RECORD} {error}") from None
    return info


def in_folder(folder: Path, cause: str) -> Problem:
    return Problem(cause, place=Place(str(folder)))


def damaged(folder: Path, cause: str) -> DamagedError:
    return DamagedError(in_folder(folder, f"this result is damaged: {cause}"))
