"""`sim diff --base`: every scenario in some folders, beside its version in a git revision."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from sim.errors import Problem, ScenarioError
from sim.execution.jobs import Driver
from sim.execution.options import Options
from sim.execution.session import StudyOutput, carry_out, method_columns
from sim.scenario.cells import Cells
from sim.scenario.loading import axes
from sim.scenario.loading.axes import Assignments
from sim.scenario.loading.includes import ScenarioFile
from sim.store.result import Result
from sim.studies.check import validate_file
from sim.studies.diff import matchups
from sim.studies.diff.findings import lone_findings, matchup_findings
from sim.studies.diff.git import open_revision
from sim.studies.diff.history import FileVersions, file_versions
from sim.studies.diff.output import limit_setting
from sim.studies.diff.scenario import (
    Moves,
    Versions,
    no_moves,
    play_added,
    settings_table,
    with_usual_trials,
)
from sim.studies.several import by_file, leading_with, no_scenarios, several
from sim.studies.sweep import Sweep
from sim.wording import counted, listing

_FILES = dict.fromkeys(("file", "status", "old_file", "note"), pl.String)
_NEWS = ("added", "removed", "renamed", "replaced")  # the statuses that the findings count


class _File(NamedTuple):
    """A scenario file, validated and ready to be played."""

    name: str
    status: str
    old_name: str | None = None
    new: Sweep | None = None
    versions: Versions | None = None
    why_not_compared: str | None = None

    def play(self, driver: Driver, fail_over: float | None) -> Moves | None:
        if self.versions:
            return self.versions.play(driver, fail_over)
        return play_added(driver, self.new) if self.new else None

    def inputs(self) -> dict[str, Any]:
        """What decides its numbers."""
        return {
            "old_file": self.old_name,
            "old": self.versions.old.cells.input if self.versions else None,
            "new": self.new.cells.input if self.new else None,
        }


def diff_with_revision(
    paths: list[Path],
    base: str,
    set: Assignments,
    sweep: Assignments,
    options: Options,
    usual_trials: bool,
    fail_over: float | None,
) -> Result:
    """Nothing is played unless every scenario, as it is now, is valid."""
    if not paths:
        raise ScenarioError("--base: name the files or folders to compare")
    revision = open_revision(base, paths)
    given = {"set": axes.given(set, "--set"), "sweep": axes.given(sweep, "--sweep")}
    files = _load_all(file_versions(paths, revision), given)
    if not files:
        raise no_scenarios(paths)
    if usual_trials:
        options = with_usual_trials(options, (file.versions for file in files if file.versions))
    warnings = [
        f"{file.name} was not compared with {base}: {file.why_not_compared}"
        for file in files
        if file.why_not_compared
    ]
    if outside := listing(map(str, revision.read_outside)):
        warnings.append(f"Outside the repository, and so the same in both versions: {outside}.")

    def work(driver: Driver) -> StudyOutput:
        found = _compare(driver, files, fail_over)
        return found._replace(warnings=warnings + found.warnings)

    settings = {
        "base": base,
        "arguments": ["--base", revision.commit, *(path.as_posix() for path in paths)],
        "scenarios": {file.name: file.inputs() for file in files},
        **limit_setting(fail_over),
    }
    subject = several("changes", f"Balance compared with {base}", given)
    return carry_out("diff", subject, options, work, settings)


def _load_all(found: list[FileVersions], given: dict[str, Any]) -> list[_File]:
    files, problems = [], list[Problem]()
    for versions in found:
        try:
            files.append(_load(versions, given))
        except ScenarioError as error:
            problems += error.problems
    if problems:
        raise ScenarioError(*problems)
    return files


def _load(versions: FileVersions, given: dict[str, Any]) -> _File:
    """An old version that is invalid is no error, or the change that mends it could never pass."""
    old, new = versions
    name, old_name = _name(new or old), _name(old) if old else None
    if new is None:
        return _File(name, "removed", old_name)
    now = validate_file(Cells(new, **given)).sweep
    if old is None:
        return _File(name, "added", new=now)
    try:
        both = Versions(Sweep(Cells(old, **given)), now)
    except ScenarioError as error:
        why = f"{error.problems[0]}".rstrip(".")
        return _File(name, "replaced", old_name, now, why_not_compared=why)
    if old.path.resolve() != new.path.resolve():
        return _File(name, "renamed", old_name, now, both)
    return _File(name, "changed" if both.changes else "unchanged", name, now, both)


def _name(file: ScenarioFile | None) -> str:
    assert file is not None
    return file.path.as_posix()


def _compare(driver: Driver, files: list[_File], fail_over: float | None) -> StudyOutput:
    played = {file.name: moves for file in files if (moves := file.play(driver, fail_over))}
    tables = _empty_tables(driver) | by_file({name: each.tables for name, each in played.items()})
    paths = list(dict.fromkeys(path for moves in played.values() for path in moves.paths))
    for name, front in (("summary", "cell"), ("unmatched", "version")):
        tables[name] = leading_with(tables[name], ["file", front, *paths])
    tables["files"] = pl.DataFrame(
        [_row(f, played.get(f.name)) for f in files], _FILES, orient="row"
    )
    over = [moves for moves in played.values() if moves.tables["matchups"]["over"].any()]
    causes = [cause for moves in over or played.values() for cause in moves.causes]
    findings = [*matchup_findings(tables["matchups"], causes, fail_over), *_news(tables)]
    warnings = [f"{name}: {text}" for name, moves in played.items() for text in moves.warnings]
    return StudyOutput(tables, findings, warnings, {"paths": paths, "met": not over})


def _empty_tables(driver: Driver) -> dict[str, pl.DataFrame]:
    """The tables that are there even if no file has two versions."""
    tables = {
        "summary": no_moves().with_columns(**method_columns(driver.options)),
        "settings": settings_table([]),
        "unmatched": pl.DataFrame(schema={"version": pl.String}),
        "matchups": pl.DataFrame(schema=matchups.SCHEMA),
    }
    return by_file({"": tables})


def _row(file: _File, moves: Moves | None) -> tuple[str | None, ...]:
    why = [f"Not compared: {file.why_not_compared}."] if file.why_not_compared else []
    notes = [*why, *(moves.notes if moves else ())]
    return file.name, file.status, file.old_name, " ".join(notes) or None


def _news(tables: dict[str, pl.DataFrame]) -> Iterator[str]:
    """How many scenarios and matchups came and went. The tables name them."""
    statuses = Counter(tables["files"]["status"])
    if counts := [f"{statuses[status]:,} {status}" for status in _NEWS if statuses[status]]:
        yield f"Of {counted(statuses.total(), 'scenario')}: {listing(counts)}."
    yield from lone_findings(tables["matchups"], "matchup")
    if noted := tables["files"]["note"].count():
        yield f"See the notes on {counted(noted, 'scenario')}, below."
