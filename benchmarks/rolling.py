"""Races of sampling: what one trial costs."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from benchmarks import workloads
from benchmarks.peers import compiled, loops, vectorized
from benchmarks.race import CLOSE_ROUNDS, Contender, Race, Target, timed
from benchmarks.workloads import (
    DUEL,
    FIFTY,
    FOUR_V_SIX,
    GOBLIN,
    HERO,
    PARTY,
    POOL,
    Workload,
)

OURS, C, NUMBA = "Wildkeep", "C baseline", "plain Numba loop"
# For each workload that peers can play: the C baseline's name for it, and the peers' arguments.
CLASSICS = {
    POOL.name: ("pool", (7, 4)),
    DUEL.name: ("duel", (np.array([HERO, GOBLIN]), 1)),
    FOUR_V_SIX.name: ("party", (np.array([HERO] * 4 + [GOBLIN] * 6), 4)),
}


def peers(workload: Workload) -> dict[str, Contender]:
    if workload.name not in CLASSICS:
        return {}
    mode, arguments = CLASSICS[workload.name]

    def peer(play: Callable[[int], tuple[float, float]], slower: int) -> Contender:
        def cost() -> float:
            trials = workload.trials // slower
            seconds, found = play(trials)
            workload.check(found, trials)
            return seconds / trials * 1e9

        return cost

    def in_python(
        pools: Callable[..., float], fights: Callable[..., float], slower: int
    ) -> Contender:
        play = pools if workload is POOL else fights
        return peer(lambda trials: timed(lambda: play(trials, *arguments)), slower)

    in_c = {C: peer(partial(compiled.c_baseline, mode), 4)} if compiled.COMPILER else {}
    return in_c | {
        NUMBA: in_python(loops.numba_pools, loops.numba_fights, 25),
        "NumPy": in_python(vectorized.numpy_pools, vectorized.numpy_fights, 100),
        "d20": in_python(loops.d20_pools, loops.d20_fights, 10_000),
    }


def races() -> Iterator[Race]:
    for workload in workloads.SAMPLED:
        contenders = {OURS: workload.sampled(), **peers(workload)}
        targets = {C: Target(low=5)} | ({} if workload is FOUR_V_SIX else {NUMBA: Target(low=10)})
        yield Race(workload.name, "ns a trial", contenders, targets)
    yield Race(
        "a combatant-turn",
        "ns",
        {each.name: partial(_combatant_turn, each) for each in (FOUR_V_SIX, PARTY, FIFTY)},
        {PARTY.name: Target(high=3), FIFTY.name: Target(high=2)},
        CLOSE_ROUNDS,
    )
    for workload in (POOL, DUEL, FOUR_V_SIX):
        contenders = {"two threads": workload.sampled(2, 8), "one thread": workload.sampled(1, 4)}
        targets = {"one thread": Target(low=1.8)}
        yield Race(f"threads, {workload.name}", "ns a trial", contenders, targets, CLOSE_ROUNDS)


def _combatant_turn(workload: Workload) -> float:
    """The fallen count too, for every turn of their fight."""
    seconds, row = workload.run()
    combatants = 100 if workload is FIFTY else 10
    return float(seconds * 1e9 / (row["trials"] * row["turns_mean"] * combatants))
