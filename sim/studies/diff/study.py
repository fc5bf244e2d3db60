"""`sim diff`: what changed between two versions of a game, and how far each figure moved."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import cast

from sim.errors import ScenarioError
from sim.execution.jobs import Driver
from sim.execution.options import Number, Options, option
from sim.execution.session import StudyOutput, carry_out
from sim.scenario.cells import Cells
from sim.scenario.loading.axes import Assignments
from sim.scenario.loading.includes import Source
from sim.scenario.syntax import scalars
from sim.store.result import Result
from sim.studies.diff.base import diff_with_revision
from sim.studies.diff.output import limit_setting, one_scenario
from sim.studies.diff.saved import diff_saved
from sim.studies.diff.scenario import Versions, with_usual_trials
from sim.studies.order import order_findings
from sim.studies.pool_findings import sides_findings
from sim.studies.several import PathLike, given_paths
from sim.studies.sweep import Sweep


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
    the files or folders whose scenarios are compared with that revision. `info["met"]` is false
    if a share really moved by more than `fail_over`, such as "5%".
    """
    limit = None if fail_over is None else option("fail-over", _limit, fail_over)
    usual_trials = options.by_default
    if (new is None) == (base is None):
        raise ScenarioError("give two scenarios, two result folders, or --base and some scenarios")
    if new is None:
        paths = given_paths(cast(Iterable[PathLike], old))
        return diff_with_revision(paths, str(base), set, sweep, options, usual_trials, limit)
    old = cast(Source, old)
    if folders := _folders(old, new):
        if set or sweep or not usual_trials or options.seed or options.exact:
            cause = "saved results are not played again"
            raise ScenarioError(f"{cause}, so options such as --set and --trials don't apply")
        return diff_saved(*folders, options, limit)
    old_cells = Cells(old, set, sweep)
    # What was given may be a generator, which can't be read twice.
    new_cells = Cells(new, old_cells.input["set"], old_cells.input["sweep"])
    versions = Versions(Sweep(old_cells), Sweep(new_cells))
    if usual_trials:
        options = with_usual_trials(options, [versions])

    def work(driver: Driver) -> StudyOutput:
        found = one_scenario(versions.play(driver, limit), versions.new.kind, limit)
        sides = sides_findings([*versions.old.plans, *versions.new.plans])
        order = order_findings(versions.new.plans)
        return found._replace(findings=[*found.findings, *sides, *order])

    settings = {"old": {"title": old_cells.stem, "input": old_cells.input}, **limit_setting(limit)}
    return carry_out("diff", new_cells, options, work, settings)


def _limit(value: object) -> float:
    limit = scalars.real(value)
    if not 0 <= limit < 1:
        raise ValueError(f"must be from 0 to under 100%, such as 5% for five points, not {value}")
    return limit


def _folders(old: Source, new: Source) -> tuple[Path, Path] | None:
    """Both, if they are folders. None if neither is."""
    paths = [Path(each) for each in (old, new) if isinstance(each, str | os.PathLike)]
    folders = [path for path in paths if os.path.isdir(path)]  # noqa: PTH112 - it never raises
    if len(folders) == 1:
        cause = f"{folders[0]} is a folder, and the other is not"
        raise ScenarioError(f"{cause}: give two scenarios, two result folders, or --base")
    return (folders[0], folders[1]) if folders else None
