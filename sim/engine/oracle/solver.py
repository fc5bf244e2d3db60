"""Solve a task or an adventure: run its script on every state that it can reach.

A fight is a Markov chain. Weighing the turn's program gives each state's moves, once; then chance
flows along them turn by turn. `mass[t, s]` is the chance of being in state s after t turns in all.
"""

from itertools import groupby
from typing import NamedTuple

import numpy as np
from numba import int64

from sim.engine.budget import Budget, TooLargeError
from sim.engine.dice import Lanes
from sim.engine.jit import array, kernel
from sim.engine.lanes.program import GOING, Program
from sim.engine.lanes.weighing import distinct, weigh
from sim.engine.measures import Measure
from sim.engine.oracle.plan import Adventure, Task
from sim.engine.oracle.script import schedule, script_for
from sim.engine.oracle.shape import numbers_of, shape_of
from sim.engine.tally import Tally, weighed

NEGLIGIBLE = 1e-20  # A fight that goes on with less chance than this is followed no further.
MOST_ENTRIES = 25_000_000


class Odds(NamedTuple):
    states: Lanes  # a column a state
    mass: Lanes


class Chain(NamedTuple):
    source: Lanes
    target: Lanes
    chance: Lanes


def solve(plan: Adventure | Task, budget: Budget) -> Tally:
    script, solver = script_for(shape_of(plan), exact=True), _Solver(numbers_of(plan), budget)
    odds = Odds(np.zeros((script.fields, 1), np.uint16), np.ones((1, 1)))
    tallies = []
    if isinstance(plan, Adventure):
        for scene, fight in zip(script.scenes, plan.fights, strict=True):
            odds = solver.once(scene.before, odds)
            turns = schedule(scene.phases, fight.volleys, plan.rulings.max_turns)
            for phase, run in groupby(turns.tolist()):
                odds = solver.turns(scene.turn, phase, len(list(run)), odds)
            tallies.append(_tally(odds.states, odds.mass.sum(axis=0), scene.counted))
        tallies.append(weighed(Measure.TURNS, np.arange(len(odds.mass)), odds.mass.sum(axis=1)))
    last = weigh(script.closing, 0, odds.states, solver.numbers, solver.budget)
    chances = odds.mass.sum(axis=0)[last.source] * last.chance
    return np.concatenate([*tallies, _tally(last.states, chances, script.counted)])


class _Solver:
    def __init__(self, numbers: Lanes, budget: Budget) -> None:
        self.numbers, self.budget = numbers, budget

    def once(self, program: Program, odds: Odds) -> Odds:
        moves = weigh(program, 0, odds.states, self.numbers, self.budget)
        target, firsts = distinct(moves.states)
        mass = self._room(len(odds.mass), len(firsts))
        np.add.at(mass.T, target, odds.mass.T[moves.source])
        return Odds(moves.states.take(firsts, axis=1), mass)

    def turns(self, program: Program, phase: int, turns: int, odds: Odds) -> Odds:
        states, chain = self._explore(program, phase, turns, odds.states)
        going = states[GOING] > 0
        mass = self._room(len(odds.mass), len(going))
        mass[:, : odds.mass.shape[1]] = odds.mass
        while turns and mass[:, going].sum() >= NEGLIGIBLE:
            some = min(turns, max(64, len(mass)), 1 + 100_000_000 // len(chain.source))
            longer = self._room(len(mass) + some, len(going))
            longer[: len(mass)] = mass
            reached, work = _flow(longer, going, *chain, some, self.budget.left)
            self.budget.spend(work)
            mass, turns = longer[:reached], turns - some
        if turns:
            mass[:, going] = 0
        reachable = np.flatnonzero(mass.any(axis=0))
        return Odds(states.take(reachable, axis=1), mass.take(reachable, axis=1))

    def _explore(
        self, program: Program, phase: int, turns: int, states: Lanes
    ) -> tuple[Lanes, Chain]:
        """All the states within reach, the given ones first, and the moves between them."""
        links = [Chain(np.empty(0, np.int64), np.empty(0, np.uint32), np.empty(0))]
        explored = moved = 0
        for _ in range(turns):
            known = states.shape[1]
            frontier = explored + np.flatnonzero(states[GOING, explored:])
            if not len(frontier):
                break
            starts = states.take(frontier, axis=1)
            moves = weigh(program, phase, starts, self.numbers, self.budget)
            moved += len(moves.source)
            self.budget.spend((known + len(moves.source)) * (40 + 4 * len(states)))
            if moved > MOST_ENTRIES // 4:
                raise TooLargeError
            states = np.concatenate([states, moves.states], axis=1)
            labels, firsts = distinct(states)
            links.append(Chain(frontier[moves.source], labels[known:], moves.chance))
            states, explored = states.take(firsts, axis=1), known
        return states, Chain(*map(np.concatenate, zip(*links, strict=True)))

    def _room(self, turns: int, states: int) -> Lanes:
        if turns * states > MOST_ENTRIES:
            raise TooLargeError
        self.budget.spend(4 * turns * states)
        return np.zeros((turns, states))


def _flow_signature() -> list[tuple[object, ...]]:
    chain = (array(np.int64), array(np.uint32), array(np.float64))
    return [(array(np.float64, 2), array(np.bool_), *chain, int64, int64)]


@kernel(_flow_signature)
def _flow(
    mass: Lanes, going: Lanes, source: Lanes, target: Lanes, chance: Lanes, turns: int, budget: int
) -> tuple[int, int]:
    """Play some turns in place. Returns the rows of `mass` now in use, and the work done."""
    work, oldest, newest = 0, 0, len(mass) - turns
    for _ in range(turns):
        left, first = 0.0, newest
        for t in range(newest - 1, oldest - 1, -1):  # Downwards, so that nothing moves twice.
            now, later, here = mass[t], mass[t + 1], 0.0
            for s in range(len(going)):
                here += now[s] * going[s]
            work += len(going)
            if here > 0:
                for k in range(len(source)):
                    later[target[k]] += now[source[k]] * chance[k]
                for s in range(len(going)):
                    now[s] *= not going[s]
                left, first, work = left + here, t, work + 2 * len(source)
        oldest, newest = first + 1, newest + 1
        if left < NEGLIGIBLE or work > budget:
            break
    return newest, work


@kernel(lambda: [(array(np.uint16, 2), array(np.float64), array(np.int64, 2))])
def _tally(states: Lanes, chances: Lanes, wanted: Lanes) -> Tally:
    """The tally of some fields; `wanted` has a line (field, measure) for each."""
    highest = 0
    for k in range(len(wanted)):
        for value in states[wanted[k, 0]]:
            highest = max(highest, value)
    lines, used = np.empty((len(wanted) * min(highest + 1, len(chances)), 3)), 0
    for k in range(len(wanted)):
        sums, values = np.zeros(highest + 1), states[wanted[k, 0]]
        for i in range(len(chances)):
            sums[values[i]] += chances[i]
        for value in range(len(sums)):
            if sums[value] > 0:
                lines[used, 0], lines[used, 1], lines[used, 2] = wanted[k, 1], value, sums[value]
                used += 1
    return lines[:used]
