"""`sim diff`: what changed between two versions of a game, and how far each figure moved.

With --fail-over it is a gate, and a pass means that everything asked for was judged: no matchup
moved too far, no share or section of the old version went uncompared, and something was compared.
"""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple, cast

import polars as pl

from sim.catalog import STUDIES
from sim.errors import Problem, ScenarioError
from sim.execution.jobs import Driver
from sim.execution.options import Number, Options
from sim.execution.sampler import DEFAULT_PRECISION
from sim.execution.session import StudyOutput, Subject, carry_out, method_columns
from sim.scenario.cells import Cells
from sim.scenario.loading.axes import Assignments
from sim.scenario.loading.includes import ScenarioFile, Source
from sim.scenario.loading.resolving import attempt
from sim.scenario.settings import SettingChange, changed_names, changed_settings
from sim.store.result import Result, in_folder, open_result
from sim.studies.check import validate_file
from sim.studies.diff import sentences
from sim.studies.diff.matchups import NO_MATCHUPS, NO_MOVES, Verdict, join_cells, judge
from sim.studies.diff.revision import Revision, file_versions, open_revision
from sim.studies.diff.saved import compare_summaries, join_rows, nothing_to_compare
from sim.studies.diff.versions import Versions, first_cause, play_added
from sim.studies.pool_findings import dice_findings
from sim.studies.several import (
    PathLike,
    by_file,
    given_for_all,
    given_paths,
    is_folder,
    leading_with,
    no_scenarios,
    saved_cells,
    subject_of_several,
)
from sim.studies.standings import read_points
from sim.studies.sweep import Sweep
from sim.wording import listing


def diff(
    options: Options,
    old: Source | Iterable[PathLike],
    new: Source | None = None,
    *,
    base: str | None = None,
    fail_over: Number | None = None,
    set: Assignments = None,
    sweep: Assignments = None,
) -> Result:
    """Play two scenarios on the same dice. The summary has a row for each figure of each cell.

    `old` and `new` may also be two result folders. With `base`, a git revision, give only `old`:
    the files or folders whose scenarios are compared with that revision. With `fail_over`, such as
    "5%", `info["met"]` is false if a matchup really moved by more, or could not be compared.
    """
    limit = None if fail_over is None else read_points("fail-over", fail_over, "5% for five points")
    if (new is None) == (base is None):
        raise ScenarioError("give two scenarios, two result folders, or --base and some scenarios")
    given = given_for_all(set, sweep)
    if new is None:
        paths = given_paths(cast(Iterable[PathLike], old))
        return _diff_with_revision(options, paths, str(base), given, limit)
    folders = [Path(p) for p in (old, new) if isinstance(p, str | os.PathLike) and is_folder(p)]
    if not folders:
        return _diff_scenarios(options, cast(Source, old), new, given, limit)
    if len(folders) == 1:
        cause = f"{folders[0]} is a folder, and the other is not"
        raise ScenarioError(f"{cause}: give two scenarios, two result folders, or --base")
    if any(given.values()) or not options.by_default or options.seed or options.exact:
        cause = "saved results are not played again"
        raise ScenarioError(f"{cause}, so options such as --set and --trials don't apply")
    return _diff_results(options, folders, limit)


def _recorded(limit: float | None, **settings: Any) -> dict[str, Any]:
    """The settings for the run's record."""
    return settings if limit is None else settings | {"fail_over": limit}


def _with_default_trials(options: Options, compared: Iterable[Versions]) -> Options:
    """With parties or ratings, the default is a precision, as a million trials take too long."""
    slow = any({"parties", "ratings"} & {*versions.sections} for versions in compared)
    return options._replace(precision=DEFAULT_PRECISION) if slow and options.by_default else options


def _output(verdict: Verdict, findings: list[str], limit: float | None) -> StudyOutput:
    matchups = verdict.tables["matchups"]
    all_judged = matchups["change"].count() and not verdict.unjudged
    details = {
        "paths": verdict.paths,
        "because": list(dict.fromkeys(str(cause.path) for cause in verdict.causes)),
        "met": limit is None or bool(all_judged and not matchups["over"].any()),
    }
    return StudyOutput(verdict.tables, findings, verdict.warnings, details)


def _diff_scenarios(
    options: Options, old: Source, new: Source, given: dict[str, Any], limit: float | None
) -> Result:
    versions = Versions(Sweep(Cells(old, **given)), Sweep(Cells(new, **given)))
    before, after = versions.old, versions.new

    def work(driver: Driver) -> StudyOutput:
        verdict = versions.play(driver, limit)
        findings = sentences.of_one_scenario(verdict, after.kind, limit)
        findings += dice_findings([*before.plans, *after.plans])
        return _output(verdict, findings, limit)

    settings = _recorded(limit, old={"title": before.cells.stem, "input": before.cells.input})
    return carry_out("diff", after.cells, _with_default_trials(options, [versions]), work, settings)


def _diff_results(options: Options, folders: list[Path], limit: float | None) -> Result:
    old, new = map(_open_comparable, folders)
    was, now = old.record, new.record
    has_cells = STUDIES[was.command].has_cells and STUDIES[now.command].has_cells
    if was.command != now.command and not has_cells:
        raise ScenarioError(f"cannot compare a result of {was.command} with one of {now.command}")
    before, after = saved_cells(was), saved_cells(now)
    if type(before.first.plan) is not type(after.first.plan):
        raise nothing_to_compare(was.question, now.question)
    rows = join_cells(before, after) if has_cells else join_rows(old, new)
    changes, names = changed_settings(before, after), changed_names(before, after)
    verdict = judge([compare_summaries(old, new, rows)], changes, limit, names)
    verdict.notes.append(f"These are the saved figures of {now.command}; nothing was played again.")
    if not was.same_software(now):
        note = "Different versions of Wildkeep made the two, so a mended rule may show as a move."
        verdict.notes.append(note)
    output = _output(verdict, sentences.of_one_scenario(verdict, now.question, limit), limit)
    settings = _recorded(
        limit,
        old={"title": was.title, "input": was.input},
        arguments=[folder.as_posix() for folder in folders],
        compared=[record.files["summary.parquet"] for record in (was, now)],
        played_by=now.command,
    )
    if "levels" in now.details:
        settings["levels"] = now.details["levels"]
    options = options._replace(
        exact=was.method == now.method == "exact",
        seed=now.seed or was.seed or 0,
        trials=now.trials or was.trials or options.trials,
    )
    subject = Subject.of(after)._replace(title=now.title)  # Saved cells have no file to go by.
    return carry_out("diff", subject, options, lambda _: output, settings)


def _open_comparable(folder: Path) -> Result:
    result = open_result(folder)
    comparable = [name for name, study in STUDIES.items() if study.row_keys]
    if (command := result.record.command) not in comparable:
        cause = f"a result of {command} can't be compared; those of {listing(comparable, 10)} can"
        raise ScenarioError(in_folder(folder, cause))
    return result


class _File(NamedTuple):
    """A scenario file beside its version in the revision, validated and ready to be played."""

    name: str
    status: str
    old_name: str | None = None
    new: Sweep | None = None
    versions: Versions | None = None
    why_replaced: str | None = None  # why the old version can't be compared with the new
    was_broken: bool = False  # An invalid old version had no figures, so it can't fail a gate.

    @classmethod
    def load(
        cls,
        old: ScenarioFile | None,
        new: ScenarioFile | None,
        given: dict[str, Any],
        revision: Revision,
    ) -> "_File":
        """Raises ScenarioError if the new version is invalid."""
        old_name = old.path.as_posix() if old else None
        if new is None:
            return cls(str(old_name), "removed", old_name)
        name, now = new.path.as_posix(), validate_file(Cells(new, **given)).sweep
        if old is None:
            return cls(name, "added", new=now)
        try:
            versions = Versions(Sweep(Cells(old, **given)), now)
        except ScenarioError as error:
            is_invalid = bool(attempt(lambda: Sweep(Cells(old))).problems)
            # With an include that git keeps no version of, it may have been valid in its day.
            was_broken = is_invalid and revision.has_all_of(old)
            why = first_cause(error)
            return cls(name, "replaced", old_name, now, why_replaced=why, was_broken=was_broken)
        if old.path.resolve() != new.path.resolve():
            return cls(name, "renamed", old_name, now, versions)
        return cls(name, "changed" if versions.changes else "unchanged", name, now, versions)

    def play(self, driver: Driver, limit: float | None) -> Verdict | None:
        if self.versions:
            return self.versions.play(driver, limit)
        verdict = play_added(driver, self.new) if self.new else None
        if verdict and self.why_replaced:
            if self.was_broken:
                verdict.notes.insert(0, f"Not compared: {self.why_replaced}.")
            else:
                verdict.unjudged.append(self.why_replaced)
        return verdict

    def inputs(self) -> dict[str, Any]:
        """What decides its numbers."""
        return {
            "old_file": self.old_name,
            "old": self.versions.old.cells.input if self.versions else None,
            "new": self.new.cells.input if self.new else None,
        }


def _diff_with_revision(
    options: Options, paths: list[Path], base: str, given: dict[str, Any], limit: float | None
) -> Result:
    """Compare these files with a git revision. Nothing is played unless all are valid now."""
    if not paths:
        raise ScenarioError("--base: name the files or folders to compare")
    revision = open_revision(base, paths)
    pairs = file_versions(paths, revision)
    loaded = [attempt(_File.load, old, new, given, revision) for old, new in pairs]
    if problems := list[Problem](each for file in loaded for each in file.problems):
        raise ScenarioError(*problems)
    if not (files := [file.value for file in loaded]):
        raise no_scenarios(paths)
    warnings = [
        f"{file.name} was not compared with {base}: {file.why_replaced}"
        for file in files
        if file.was_broken
    ]
    if untracked := listing(map(str, revision.read_as_they_are)):
        warnings.append(f"Git keeps no old version of {untracked}, so a change there can't show.")

    def work(driver: Driver) -> StudyOutput:
        verdict = _of_all_files(driver, files, limit)
        verdict.warnings[:0] = warnings
        return _output(verdict, sentences.of_several_files(verdict, limit), limit)

    settings = _recorded(
        limit,
        base=base,
        arguments=["--base", revision.commit, *(path.as_posix() for path in paths)],
        scenarios={file.name: file.inputs() for file in files},
    )
    options = _with_default_trials(options, (file.versions for file in files if file.versions))
    subject = subject_of_several("changes", f"Balance compared with {base}", given)
    return carry_out("diff", subject, options, work, settings)


def _of_all_files(driver: Driver, files: list[_File], limit: float | None) -> Verdict:
    """Play each file, and join their verdicts into one."""
    played = {file.name: verdict for file in files if (verdict := file.play(driver, limit))}
    always_there = {
        "summary": NO_MOVES.with_columns(**method_columns(driver.options)),
        "settings": pl.DataFrame(schema=dict.fromkeys(SettingChange._fields, pl.String)),
        "unmatched": pl.DataFrame(schema={"version": pl.String}),
        "matchups": NO_MATCHUPS,
    }
    tables = by_file({"": always_there} | {name: each.tables for name, each in played.items()})
    paths = list(dict.fromkeys(path for each in played.values() for path in each.paths))
    for name, front in (("summary", "cell"), ("unmatched", "version")):
        tables[name] = leading_with(tables[name], ["file", front, *paths])
    notes = {name: " ".join(each.notes) or None for name, each in played.items()}
    tables["files"] = pl.DataFrame(
        [(file.name, file.status, file.old_name, notes.get(file.name)) for file in files],
        dict.fromkeys(("file", "status", "old_file", "note"), pl.String),
        orient="row",
    )
    over = [each for each in played.values() if each.tables["matchups"]["over"].any()]
    blamed = over or list(played.values())
    causes = [cause for each in blamed for cause in each.causes]
    harmful = {cause for each in blamed for cause in each.causes if cause not in each.harmless}
    return Verdict(
        tables,
        paths,
        causes,
        harmless=[cause for cause in causes if cause not in harmful],
        unjudged=[f"in {name}, {why}" for name, each in played.items() for why in each.unjudged],
        notes=[],
        warnings=[f"{name}: {text}" for name, each in played.items() for text in each.warnings],
    )
