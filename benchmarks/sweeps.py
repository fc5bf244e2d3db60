"""Races of sweeps: many cells, against as many trials in one.

Each kind of study is raced with its axes in several orders, and over several sets of paths.
"""

import json
import math
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache, partial
from typing import Any, NamedTuple, TypeAlias
from unittest.mock import patch

import numpy as np
import polars as pl
from polars.testing import assert_frame_equal

import sim
from benchmarks.processes import megabytes
from benchmarks.race import Contender, Race, Target, timed
from benchmarks.workloads import DUEL, FOUR_V_SIX, SCENARIOS
from sim.engine import dispatch
from sim.engine.backends import table
from sim.engine.oracle import sampler
from sim.engine.oracle.compile.programs import forget_programs
from sim.scenario import cell_plans

Axes: TypeAlias = dict[str, list[Any]]
Setting: TypeAlias = Callable[[], AbstractContextManager[Any]]

PARTY_FIGHT = SCENARIOS / "party-fight.yaml"
ALONE = "one cell of as many trials"
_CHECKED_CELLS = 3


def _from(first: int, count: int) -> list[int]:
    return list(range(first, first + count))


def _shuffled(axes: Axes, seed: int) -> Axes:
    return dict(random.Random(seed).sample(list(axes.items()), len(axes)))


# Cell 0 of each duel sweep is the plain duel. Most others are longer fights than that.
_TURNS: Axes = {"rules.max_turns": _from(100, 100)}
_RATINGS: Axes = {
    "combatants.hero.dice": _from(3, 10),
    "combatants.goblin.dice": _from(2, 10),
    "combatants.hero.armor": _from(1, 10),
    "combatants.goblin.armor": _from(1, 10),
}
_FEW_RATINGS: Axes = {
    "combatants.hero.dice": _from(3, 5),
    "combatants.goblin.dice": _from(2, 5),
    "combatants.hero.armor": _from(1, 4),
}
_OTHERS: Axes = {
    "combatants.goblin.wounds": [0, 1],
    "rules.armor.leather": _from(1, 5),
    "combatants.hero.dice": _from(3, 10),
    "combatants.hero.shield": [False, True],
    "rules.bonus_die": ["pool", "hits_only"],
    "fight.volleys": _from(0, 5),
    "fight.tactics.foes.flee_at": _from(0, 5),
}
DUELS = {
    "max_turns last": _FEW_RATINGS | _TURNS,
    "ratings and armor, shuffled": _shuffled(_RATINGS, 1),
    "other paths": _OTHERS,
}
MILLIONS = {
    "max_turns first": _TURNS | _RATINGS,
    "max_turns last": _RATINGS | _TURNS,
    "other paths, shuffled": _shuffled(_OTHERS | _TURNS, 1),
}

# On average these cells have as many foes as the file has.
_SPECIALTIES = ("favorite_weapon", "heavy_weapon", "parry", "charge", "last_stand", "tough")
_PARTY: Axes = {
    "combatants.Varl.specialties": [[name] for name in _SPECIALTIES],
    "fight.foes.goblin": _from(1, 8),
    "fight.foes.goblin_archer": _from(0, 4),
    "fight.tactics.heroes.target": ["spread", "weakest"],
}
PARTIES = {
    "specialty, counts and tactic": _PARTY,
    "the same, reversed": dict(reversed(_PARTY.items())),
    "other paths": {
        "fight.tactics.foes.target": ["random", "spread", "weakest"],
        "combatants.Odo.healing.uses": _from(1, 4),
        "fight.foes.goblin": _from(3, 4),
        "combatants.Sable.specialties": [["marksman", s] for s in ("keen_edge", "tough")],
        "fight.tactics.foes.flee_at": _from(1, 4),
    },
}
_ALIKE: Axes = {"rules.max_turns": _from(37, 64)}


class Sweep(NamedTuple):
    scenario: Any
    axes: Axes
    trials: int  # of each cell

    @property
    def sizes(self) -> list[int]:
        return list(map(len, self.axes.values()))

    def in_cells(self, threads: int, setting: Setting = nullcontext) -> Contender:
        """Traced programs are forgotten first, as they would flatter a second round."""
        expected = cache(self._cells_alone)

        def cost() -> float:
            forget_programs()
            with setting():
                seconds, summary = timed(lambda: self._run(threads, sweep=self.axes))
            assert_frame_equal(summary[expected()["cell"]][expected().columns], expected())
            if self.scenario is DUEL.scenario:
                DUEL.check(summary["win"][0], self.trials)
            return seconds

        return cost

    def in_one_cell(self, threads: int) -> Contender:
        whole = self._replace(trials=self.trials * math.prod(self.sizes))
        return lambda: timed(lambda: whole._run(threads))[0]

    def _run(self, threads: int, **changes: Any) -> pl.DataFrame:
        return sim.run(self.scenario, trials=self.trials, threads=threads, **changes).summary

    def _cells_alone(self) -> pl.DataFrame:
        """The summaries of a few cells, each from a run of its own."""
        summaries = []
        for cell in random.Random(0).sample(range(math.prod(self.sizes)), _CHECKED_CELLS):
            places = zip(self.axes.items(), np.unravel_index(cell, self.sizes), strict=True)
            settings = {path: values[k] for (path, values), k in places}
            summaries.append(self._run(1, set=settings).with_columns(cell=pl.lit(cell, pl.Int64)))
        return pl.concat(summaries)


def races() -> Iterator[Race]:
    duels = {name: Sweep(DUEL.scenario, axes, 10_000) for name, axes in DUELS.items()}
    parties = {name: Sweep(PARTY_FIGHT, axes, 10_000) for name, axes in PARTIES.items()}
    yield _against_one_cell("sweep, 384 party fights of 10,000, one thread", parties, 1, 2.5)
    yield _against_one_cell("sweep, 10,000 duels of 10,000, two threads", duels, 2, 3)
    for kind, sweeps in (("384 party fights", parties), ("10,000 duels", duels)):
        for name, sweep in sweeps.items():
            contenders = {"two threads": sweep.in_cells(2), "one thread": sweep.in_cells(1)}
            yield Race(f"threads, {kind}, {name}", "s", contenders, {"one thread": Target(low=1.7)})
    yield from _a_million_cells()


def gate_races(fast: bool = True) -> Iterator[Race]:
    """The main races, in short. Unless `fast`, the sweeps lose their fast paths and must fail.

    Each ceiling lies between the ratios with and without. The third race is of cells that differ
    only in numbers, and so share their dice.
    """
    for workload, sweep, threads, ceiling, slow in (
        ("sweep, party fights", Sweep(PARTY_FIGHT, _PARTY, 10_000), 1, 6, tracing_every_cell),
        ("sweep, duels", Sweep(DUEL.scenario, DUELS["max_turns last"], 10_000), 2, 4, cell_by_cell),
        ("sweep, many cells", Sweep(FOUR_V_SIX.scenario, _ALIKE, 200_000), 1, 0.85, unshared_dice),
    ):
        cells = f"{math.prod(sweep.sizes):,} cells"
        contenders = {ALONE: sweep.in_one_cell(threads)}
        contenders[cells] = sweep.in_cells(threads, nullcontext if fast else slow)
        yield Race(workload, "s", contenders, {cells: Target(high=ceiling)}, 7, warm_up=False)


@contextmanager
def cell_by_cell() -> Iterator[None]:
    """Every cell is loaded, and handed to the engine, by itself."""
    with (
        patch.object(cell_plans, "FEW_CELLS", math.inf),
        patch.object(dispatch, "batch_keys", lambda plans: np.arange(len(plans))),
        patch.object(dispatch, "with_merged_specialties", lambda plans, trials: plans),
    ):
        yield


def unshared_dice() -> AbstractContextManager[Any]:
    """No vector holds several cells."""
    return patch.object(table, "WORTH_SPREADING", math.inf)


@contextmanager
def tracing_every_cell() -> Iterator[None]:
    """As `cell_by_cell`, and nothing that was traced for one cell serves another."""
    sample = sampler.sample

    def afresh(*arguments: Any) -> Any:
        forget_programs()
        return sample(*arguments)

    with cell_by_cell(), patch.object(sampler, "sample", afresh):
        yield


def _against_one_cell(workload: str, sweeps: dict[str, Sweep], threads: int, most: float) -> Race:
    """All the sweeps have as many trials."""
    contenders = {ALONE: next(iter(sweeps.values())).in_one_cell(threads)}
    contenders |= {name: sweep.in_cells(threads) for name, sweep in sweeps.items()}
    return Race(workload, "s", contenders, dict.fromkeys(sweeps, Target(high=most)))


def _a_million_cells() -> Iterator[Race]:
    seconds: dict[str, Contender] = {"a billion duels": lambda: DUEL.run(trials=10**9)[0]}
    seconds |= {name: Sweep(DUEL.scenario, axes, 64).in_cells(1) for name, axes in MILLIONS.items()}
    targets = dict.fromkeys(MILLIONS, Target(high=8))
    yield Race("sweep, a million duels of 64, one thread", "s", seconds, targets, 1, warm_up=False)
    if sys.platform == "linux":
        peaks = {name: partial(_peak, axes) for name, axes in MILLIONS.items()}
        targets = dict.fromkeys(MILLIONS, Target(high=1.5e9 / 2**20, absolute=True))
        yield Race("peak memory, a million duels of 64", "MB", peaks, targets, 1, warm_up=False)


def _peak(axes: Axes) -> float:
    flags = (f"--sweep={path}={json.dumps(values)}" for path, values in axes.items())
    return megabytes("--trials", "64", "--threads", "1", *flags)
