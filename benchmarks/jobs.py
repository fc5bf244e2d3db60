"""The jobs at which two revisions are raced. Each checks its answer, and returns its seconds.

They run on one thread, and use only what the last release exports. `scenarios` is a folder of that
release's examples, so both revisions are asked the same questions.
"""

import math
import random
import sys
from collections.abc import Callable
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from polars.testing import assert_frame_equal

import sim
from benchmarks.race import CLOSE_ROUNDS, timed
from benchmarks.workloads import DUEL, FOUR_V_SIX, POOL, Workload


class Job(NamedTuple):
    seconds: Callable[[Path], float]
    target: float  # how many times as fast as the release it is to be, or 0
    rounds: int  # With only one, there is none before it to warm up in.


_DUNGEON, _PARTIES, _RATINGS = "goblin-warrens.yaml", "warrens-parties.yaml", "warrens-ratings.yaml"
_FIGHT = "party-fight.yaml"
_NUMBERS = {
    "combatants.Varl.armor": [0, 1, 2, 3],
    "combatants.Wren.armor": [0, 1, 2, 3],
    "combatants.goblin.armor": [0, 1, 2, 3],
    "combatants.skeleton.armor": [0, 1, 2, 3],
    "combatants.ogre.armor": [0, 1, 2, 3],
}
_OTHERS = {
    "rules.armor.chain": [1, 2, 3, 4],
    "combatants.goblin.dice": [1, 2, 3],
    "combatants.Varl.dice": [2, 3],
    "combatants.Sable.armor": [0, 1, 2, 3],
    "fight.tactics.foes.flee_at": [1, 2, 3, 4],
    "combatants.Odo.healing.uses": [2, 3],
}
_CONSTANTS = {
    "adventure.steps.8.when": [f"hero_dice < {dice}" for dice in range(3, 11)],
    "specialties.stealth.up_to": [f"roll_hits >= {hits}" for hits in (2, 3)],
    "adventure.powers.drink.only": [f"it.rating - it.dice >= {lost}" for lost in (1, 2, 3)],
}
_SLACK = 0.015  # between two plain runs of 100,000 trials: five standard errors
_edits = count()


def compile_kernels() -> None:
    """Those for both widths of lane, for one cell and for many, so that no job waits for them."""
    for dice in 3, 200:
        steps = [{"foes": "hero"}] * 2
        scenario = {
            "combatants": {"hero": {"dice": dice}},
            "adventure": {"heroes": "hero", "steps": steps},
        }
        sim.run(scenario, trials=10)
        sim.run(scenario, trials=10, sweep={"rules.max_turns": "1..64"})


def _untraced(work: Callable[[], sim.Result]) -> tuple[float, sim.Result]:
    """Programs that an earlier round has traced would flatter this one."""
    for name, module in list(sys.modules.items()):  # Revisions keep this in different modules.
        if name.startswith("sim.") and hasattr(module, "forget_programs"):
            module.forget_programs()
    return timed(work)


def _long_run(workload: Workload | None, trials: int, scenarios: Path) -> float:
    """Of the dungeon, if no workload is given."""
    return (workload or _dungeon(scenarios)).run(trials=trials)[0]


def _dungeon(scenarios: Path) -> Workload:
    """Revisions differ in their defaults, so each is checked against its own run on other dice."""
    file = scenarios / _DUNGEON
    return Workload("the dungeon", file, "win", _win(file, {}), 0.31, 400_000, 100_000)


def _sweep(file: str, axes: dict[str, list[Any]], trials: int, scenarios: Path) -> float:
    """One cell is checked against a run of its own."""
    run, sizes = partial(sim.run, scenarios / file, trials=trials), list(map(len, axes.values()))
    seconds, result = _untraced(lambda: run(sweep=axes, threads=1))
    cell = random.randrange(math.prod(sizes))
    places = zip(axes.items(), np.unravel_index(cell, sizes), strict=True)
    alone = run(set={path: values[k] for (path, values), k in places}).summary
    assert_frame_equal(result.summary[cell]["win", "turns_mean"], alone["win", "turns_mean"])
    return seconds


def _win(file: Path, changes: dict[str, Any]) -> float:
    return float(sim.run(file, set=changes, trials=100_000, seed=1).summary["win"][0])


@cache
def _has_levels_of_play() -> bool:
    try:
        sim.run(DUEL.scenario, trials=1, set={"play.heroes": "as_written"})
    except sim.ScenarioError:
        return False
    return True


def _level(name: str) -> dict[str, str]:
    """A revision without levels of play has only `as_written`."""
    return {"play.heroes": name} if _has_levels_of_play() else {}


@cache
def _parties(level: str, scenarios: Path) -> float:
    """It is timed only once, as it takes long."""
    if level != "as_written" and not _has_levels_of_play():
        return _parties("as_written", scenarios)
    file, changes = scenarios / _PARTIES, _level(level)
    seconds, result = _untraced(lambda: sim.parties(file, set=changes, threads=1))
    party = result.summary.row(35, named=True)
    gain = party["win"] - _win(file, {"adventure.heroes": party["members"]})
    assert len(result.summary) == 70
    assert -_SLACK < gain < (_SLACK if level == "as_written" else 1)
    return seconds


def _ratings(scenarios: Path) -> float:
    file, changes = scenarios / _RATINGS, _level("as_written")
    seconds, result = _untraced(lambda: sim.ratings(file, set=changes, threads=1))
    row = result.summary.filter(monster="goblin", size=5).row(0, named=True)
    assert len(result.summary) == 15 * 5
    assert abs(row["win"] - _win(file, {"fight.foes": {"goblin": row["most"]}})) < _SLACK
    return seconds


def _edit() -> dict[str, int]:
    """One that is new. Fights never last so long, so the answer stays the same."""
    return {"rules.max_turns": 100 - next(_edits) % 60}


def _run_again(scenarios: Path) -> float:
    """The mean of five edits."""
    dungeon = _dungeon(scenarios)
    return sum(dungeon.run(trials=20_000, set=_edit())[0] for _ in range(5)) / 5


def _answer_again(scenarios: Path) -> float:
    """As the workbench does, which keeps a file loaded. Without one, `sim.run` has to serve."""
    if not Path(sim.__file__).with_name("web").is_dir():
        return _run_again(scenarios)
    from benchmarks.watching import loaded_to_answer  # The release lacks its imports.

    return loaded_to_answer(_dungeon(scenarios), [_edit() for _ in range(5)])


JOBS = {
    "roll 7 keep 4, 200 million times": Job(
        partial(_long_run, POOL, 200_000_000), 1.3, CLOSE_ROUNDS
    ),
    "40 million duels": Job(partial(_long_run, DUEL, 40_000_000), 1.5, CLOSE_ROUNDS),
    "4 v 6, 10 million times": Job(partial(_long_run, FOUR_V_SIX, 10_000_000), 2, CLOSE_ROUNDS),
    "the dungeon, 10 million times": Job(partial(_long_run, None, 10_000_000), 1.5, 3),
    "1,024 dungeons that differ in numbers": Job(partial(_sweep, _DUNGEON, _NUMBERS, 10_000), 3, 2),
    "768 party fights that differ in numbers": Job(partial(_sweep, _FIGHT, _OTHERS, 10_000), 3, 2),
    "48 dungeons that differ in formulas": Job(partial(_sweep, _DUNGEON, _CONSTANTS, 5000), 4, 5),
    "a loaded dungeon, after one number changes": Job(_answer_again, 3, 7),
    "sim.run of the dungeon, after one number changes": Job(_run_again, 0, 3),
    "70 parties as written": Job(partial(_parties, "as_written"), 1.5, 1),
    "the Warrens' ratings": Job(_ratings, 1.5, 3),
    "70 parties at their best": Job(partial(_parties, "best"), 1 / 4, 1),
}
