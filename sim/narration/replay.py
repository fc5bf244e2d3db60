"""`sim replay`: one trial, turn by turn."""

import os
from pathlib import Path
from statistics import median_low
from typing import Any, assert_never

import numpy as np

from sim.analysis.figures import SUCCESS, figures_of
from sim.engine import ENGINE_VERSION, dispatch
from sim.engine.kannagara.action.steps import Action
from sim.engine.kannagara.pool import PoolQuestion
from sim.engine.oracle.plan import Adventure, Task
from sim.engine.plans import Plan
from sim.engine.runtime.halt import new_halt
from sim.errors import NotFoundError, ScenarioError
from sim.execution.options import Number, option, read_seed, with_level
from sim.execution.play.levels import for_replay
from sim.execution.progress import Meter
from sim.narration.fights import Narrator
from sim.narration.pool_stories import replay_rolls
from sim.narration.result import Replay
from sim.narration.typed_dice import parse_dice
from sim.scenario.cells import Cell, Cells
from sim.scenario.loading.axes import Assignments
from sim.scenario.loading.includes import Source
from sim.scenario.syntax import limits, scalars
from sim.store.result import open_result

_MOST_SEARCHED = 10_000_000  # trials, for --find
_TYPICAL_AMONG = 100


def replay(
    scenario: Source,
    *,
    set: Assignments = None,
    play: str | None = None,
    sweep: Assignments = None,
    cell: Number | None = None,
    trial: Number | None = None,
    find: str | None = None,
    typical: bool = False,
    dice: str | None = None,
    seed: Number | None = None,
) -> Replay:
    """Narrate a trial of a scenario or result folder: by number, by outcome, or by typed dice.

    `find` gives the first trial with an outcome, or with `typical` the first of the usual length.
    """
    if typical and find is None:
        raise ScenarioError("--typical needs --find, such as --find loss")
    if sum(choice is not None for choice in (trial, find, dice)) > 1:
        raise ScenarioError("give only one of --trial, --find and --dice")
    played = []
    if isinstance(scenario, str | os.PathLike) and Path(scenario).is_dir():
        if set or play or sweep or seed is not None:
            raise ScenarioError(
                "a result is replayed as it ran, without --set, --play, --sweep or --seed"
            )
        result = open_result(scenario)
        cells, seed = cells_of(result.info), result.info["seed"]
        if result.info["command"] in ("run", "tune"):
            played = result.summary["trials"].to_list()
    else:
        cells = Cells(scenario, with_level(set, play), sweep)
    number = option("cell", scalars.whole, cell or 0, 0, len(cells) - 1)
    chosen, seed, trials = cells[number], read_seed(seed or 0), played[number] if played else None
    chosen = for_replay(chosen, seed)
    if find is not None:
        trial = _find(chosen.plan, seed, find, trials or _MOST_SEARCHED, typical)
    trial = option("trial", scalars.whole, trial or 0, 0, (trials or limits.TRIALS) - 1)
    story = tell(chosen, seed, trial, dice)
    heading = f"Trial {trial} of seed {seed}" if dice is None else "Typed dice"
    story.lines.insert(0, f"{heading}, {cells.describe(number)}" if cells.axes else heading)
    return story


def cells_of(info: dict[str, Any]) -> Cells:
    """The cells of a saved run, as long as its seed still gives the same dice."""
    if info["engine_version"] != ENGINE_VERSION:
        versions = f"engine version {info['engine_version']}, and this is {ENGINE_VERSION}"
        raise ScenarioError(f"this result came from {versions}; run it again to replay it")
    given = info["input"]
    return Cells(given["scenario"], given["set"], given["sweep"], swept=bool(info["axes"]))


def tell(cell: Cell, seed: int, trial: int, dice: str | None = None) -> Replay:
    """One trial of a cell, or what the typed `dice` would do in it."""
    given, plan = None if dice is None else parse_dice(dice), cell.plan
    match plan:
        case PoolQuestion() | Action():
            story = replay_rolls(plan, seed, trial, given)
        case Task() | Adventure():
            story = Narrator(plan, seed, trial, given).tell()
        case _:
            assert_never(plan)
    story.trial = trial if dice is None else None
    return story


def _find(plan: Plan, seed: int, outcome: str, most: int, typical: bool) -> int:
    """The first trial with this outcome. A typical one has the median length of the first 100."""
    figures = figures_of([plan])
    lengths = [f.measure for f in figures if typical and f.name in ("turns_mean", "rolls_mean")]
    shares = {figure.name: figure for figure in figures if figure.is_share}
    shares |= {"failure": SUCCESS._replace(other_than=True)} if "success" in shares else {}
    if not shares:
        raise ScenarioError("--find: this pool has no outcomes; give it a difficulty or a versus")
    figure, start = shares[option("find", scalars.choice, outcome, tuple(shares), "outcome")], 0
    found, wanted = list[tuple[int, int]](), _TYPICAL_AMONG if lengths else 1
    meter = Meter("Searching", most)
    while start < most and len(found) < wanted:
        trials = range(start, min(start + min(max(start, 1024), 1 << 18), most))
        rows = dispatch.sample(plan, seed, trials, new_halt(), [figure.measure, *lengths]).rows
        for k in np.flatnonzero(figure.of(rows[figure.measure]))[: wanted - len(found)]:
            found.append((int(rows[lengths[0]][k]) if lengths else 0, start + int(k)))
        meter.done = start = trials.stop
        meter.report()
    if found:
        usual = median_low(length for length, _ in found)
        return next(trial for length, trial in found if length == usual)
    raise NotFoundError(f"none of the first {most:,} trials ends in {outcome}")
