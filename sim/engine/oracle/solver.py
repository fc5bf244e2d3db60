"""Solve a task or an adventure: run its script on every state that it can reach.

A fight is a Markov chain. Weighing the turn's program gives each state's moves, once; then chance
flows along them turn by turn. `mass[t, s]` is the chance of being in state s after t turns in all.
"""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from sim.engine.arrays import Array
from sim.engine.budget import Budget, TooLargeError
from sim.engine.measures import Measure
from sim.engine.oracle.plan import Adventure, Task
from sim.engine.oracle.tracing.programs import programs_for, schedule
from sim.engine.oracle.tracing.shape import numbers_of, shape_of
from sim.engine.tally import Tally, weighed
from sim.engine.vm.assembler import GOING, Program
from sim.engine.vm.markov import NEGLIGIBLE, flow, tally_states
from sim.engine.vm.run_exact import distinct, enumerate_outcomes

MOST_ENTRIES = 25_000_000


class Odds(NamedTuple):
    states: Array  # a column a state
    mass: Array


class Chain(NamedTuple):
    source: Array
    target: Array
    chance: Array


def solve(plan: Adventure | Task, budget: Budget) -> Tally:
    script, solver = programs_for(shape_of(plan), exact=True), _Solver(numbers_of(plan), budget)
    odds = Odds(np.zeros((script.fields, 1), np.uint16), np.ones((1, 1)))
    tallies = []
    if isinstance(plan, Adventure):
        for scene, fight in zip(script.scenes, plan.fights, strict=True):
            odds = solver.once(scene.before, odds)
            turns = schedule(scene.phases, fight.volleys, plan.rulings.max_turns)
            for phase, run in groupby(turns.tolist()):
                odds = solver.turns(scene.turn, phase, len(list(run)), odds)
            tallies.append(tally_states(odds.states, odds.mass.sum(axis=0), scene.counted))
        tallies.append(weighed(Measure.TURNS, np.arange(len(odds.mass)), odds.mass.sum(axis=1)))
    last = enumerate_outcomes(script.closing, 0, odds.states, solver.numbers, solver.budget)
    chances = odds.mass.sum(axis=0)[last.source] * last.chance
    return np.concatenate([*tallies, tally_states(last.states, chances, script.counted)])


class _Solver:
    def __init__(self, numbers: Array, budget: Budget) -> None:
        self.numbers, self.budget = numbers, budget

    def once(self, program: Program, odds: Odds) -> Odds:
        moves = enumerate_outcomes(program, 0, odds.states, self.numbers, self.budget)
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
            reached, work = flow(longer, going, *chain, some, self.budget.left)
            self.budget.spend(work)
            mass, turns = longer[:reached], turns - some
        if turns:
            mass[:, going] = 0
        reachable = np.flatnonzero(mass.any(axis=0))
        return Odds(states.take(reachable, axis=1), mass.take(reachable, axis=1))

    def _explore(
        self, program: Program, phase: int, turns: int, states: Array
    ) -> tuple[Array, Chain]:
        """All the states within reach, the given ones first, and the moves between them."""
        links = [Chain(np.empty(0, np.int64), np.empty(0, np.uint32), np.empty(0))]
        explored = moved = 0
        for _ in range(turns):
            known = states.shape[1]
            frontier = explored + np.flatnonzero(states[GOING, explored:])
            if not len(frontier):
                break
            starts = states.take(frontier, axis=1)
            moves = enumerate_outcomes(program, phase, starts, self.numbers, self.budget)
            moved += len(moves.source)
            self.budget.spend((known + len(moves.source)) * (40 + 4 * len(states)))
            if moved > MOST_ENTRIES // 4:
                raise TooLargeError
            states = np.concatenate([states, moves.states], axis=1)
            labels, firsts = distinct(states)
            links.append(Chain(frontier[moves.source], labels[known:], moves.chance))
            states, explored = states.take(firsts, axis=1), known
        return states, Chain(*map(np.concatenate, zip(*links, strict=True)))

    def _room(self, turns: int, states: int) -> Array:
        if turns * states > MOST_ENTRIES:
            raise TooLargeError
        self.budget.spend(4 * turns * states)
        return np.zeros((turns, states))
