"""Solve a task or an adventure: run its programs on every state that they can reach.

A fight is a Markov chain. One exact run of the turn's program gives a state's transitions; then
chance flows along them, turn by turn. `mass[t, s]` is the chance of state s after t turns in all.
"""

from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from sim.engine.backends.arithmetic import turn_inputs
from sim.engine.backends.exact import Transitions, distinct, enumerate_outcomes
from sim.engine.backends.markov import NEGLIGIBLE, flow, tally_states
from sim.engine.ir.assembler import GOING
from sim.engine.measures import Measure
from sim.engine.oracle.compile.inputs import Inputs, inputs_of
from sim.engine.oracle.compile.programs import FightPrograms, Segment, programs_for
from sim.engine.oracle.compile.shape import shape_of
from sim.engine.oracle.plan import Adventure, Task
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.columns import Columns
from sim.engine.runtime.halt import Budget, TooLargeError
from sim.engine.runtime.tally import Tally, merged, weighed

MOST_ENTRIES = 25_000_000


class _Chain(NamedTuple):
    source: Array
    target: Array
    chance: Array


def solve(plan: Adventure | Task, budget: Budget) -> Tally:
    programs = programs_for(shape_of(plan), exact=True)
    plans: Columns[Any] = Columns.of([plan])
    solver, inputs = _Solver(plan, programs.rows, budget), inputs_of(plans, programs)
    if isinstance(plan, Adventure):
        for each in programs.fights:
            solver.fight(each, next(inputs))
        lengths = solver.mass.sum(axis=1)
        solver.tallies.append(weighed(Measure.TURNS, np.arange(len(lengths)), lengths))
    solver.mass = solver.mass.sum(axis=0, keepdims=True)
    solver.once(programs.closing, next(inputs).once[0], len(programs.counted))
    solver.count(programs.counted)
    return merged(solver.tallies)


class _Solver:
    def __init__(self, plan: Adventure | Task, rows: int, budget: Budget) -> None:
        self.plan, self.budget = plan, budget
        self.numbers = np.empty(0, np.int64)  # of the program at hand
        self.turns_played = 0.0  # in the fight at hand, on average
        self.states = np.zeros((rows, 1), np.uint16)  # a column a state
        self.mass = np.ones((1, 1))
        self.tallies: list[Tally] = []

    def fight(self, programs: FightPrograms, inputs: Inputs) -> None:
        self.once(programs.before, inputs.once[0], programs.rows)
        if programs.turn is None:
            return
        self.numbers, self.turns_played, first = inputs.turn[0], 0.0, 1
        told = turn_inputs(programs.turn.program, self.numbers, self.plan.rulings.max_turns)
        for _, alike in groupby(told):  # Turns that the program can't tell apart form one chain.
            count = len(list(alike))
            self._turns(programs.turn, first, count)
            first += count
        if programs.lengths is not None:
            self.tallies.append(np.array([[programs.lengths, 1, self.turns_played]]))

    def once(self, segment: Segment, numbers: Array, rows: int) -> None:
        """Run a program that leaves its results in the first `rows` of the table."""
        self.numbers = numbers
        moves = self._transitions(segment, self.states, 1)
        self._add_totals(segment, moves.totals @ self.mass.sum(axis=0))
        moves.states[rows:] = 0
        target, firsts = distinct(moves.states)
        self.budget.spend(10 * len(self.mass) * len(target))
        mass = self._room(len(self.mass), len(firsts))
        for after, before in zip(mass, self.mass, strict=True):
            after[:] = np.bincount(target, before[moves.source] * moves.chance, len(firsts))
        self.states, self.mass = moves.states.take(firsts, axis=1), mass

    def count(self, wanted: Array) -> None:
        self.tallies.append(tally_states(self.states, self.mass.sum(axis=0), wanted))

    def _turns(self, segment: Segment, first: int, turns: int) -> None:
        if not self.states[GOING].any():
            return
        states, chain, totals = self._explore(segment, first, turns)
        going, visits = states[GOING] > 0, np.zeros(states.shape[1])
        mass = self._room(len(self.mass), len(going))
        mass[:, : self.mass.shape[1]] = self.mass
        while turns and mass[:, going].sum() >= NEGLIGIBLE:
            some = min(turns, max(64, len(mass)), 1 + 100_000_000 // len(chain.source))
            longer = self._room(len(mass) + some, len(going))
            longer[: len(mass)] = mass
            reached, work = flow(longer, going, *chain, some, self.budget.left, visits)
            self.budget.spend(work)
            mass, turns = longer[:reached], turns - some
        if turns:
            mass[:, going] = 0
        self.turns_played += visits[going].sum()
        for sources, means in totals:
            self._add_totals(segment, means @ visits[sources])
        reachable = np.flatnonzero(mass.any(axis=0))
        self.states, self.mass = states.take(reachable, axis=1), mass.take(reachable, axis=1)

    def _explore(
        self, segment: Segment, turn: int, turns: int
    ) -> tuple[Array, _Chain, list[tuple[Array, Array]]]:
        """All the states within reach, the present ones first; their transitions and totals."""
        states, links, totals = self.states, [], []
        explored = moved = 0
        for _ in range(turns):
            known = states.shape[1]
            frontier = explored + np.flatnonzero(states[GOING, explored:])
            if not len(frontier):
                break
            moves = self._transitions(segment, states.take(frontier, axis=1), turn)
            moved += len(moves.source)
            self.budget.spend((known + len(moves.source)) * (40 + 4 * len(states)))
            if moved > MOST_ENTRIES // 4:
                raise TooLargeError
            states = np.concatenate([states, moves.states], axis=1)
            labels, firsts = distinct(states)
            links.append(_Chain(frontier[moves.source], labels[known:], moves.chance))
            totals.append((frontier, moves.totals))
            states, explored = states.take(firsts, axis=1), known
        return states, _Chain(*map(np.concatenate, zip(*links, strict=True))), totals

    def _transitions(self, segment: Segment, states: Array, turn: int) -> Transitions:
        return enumerate_outcomes(segment.program, states, self.numbers, turn, self.budget)

    def _add_totals(self, segment: Segment, totals: Array) -> None:
        """As in a sampled tally, what never happens has no line."""
        lines = np.column_stack([segment.totals, np.ones(len(totals)), totals])
        self.tallies.append(lines[totals > 0])

    def _room(self, turns: int, states: int) -> Array:
        if turns * states > MOST_ENTRIES:
            raise TooLargeError
        self.budget.spend(4 * turns * states)
        return np.zeros((turns, states))
