"""Solve an action, by following the chance of every state of its counters from roll to roll."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from sim.engine import measures
from sim.engine.ir.formula import Formula, names_in
from sim.engine.kannagara.action.steps import Action, Condition, Roll, Step, play, value
from sim.engine.kannagara.pool import DiceSum
from sim.engine.kannagara.pools.totals import NEGLIGIBLE, Totals, roll_totals, weigh
from sim.engine.measures import Measure
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.halt import Budget, TooLargeError
from sim.engine.runtime.tally import Tally

_MOST_NUMBERS = 12_000_000  # in all the outcomes of one roll, before equal ones are merged
_CALL_WORK = 100_000


class _States(NamedTuple):
    rows: Array  # one for each counter, and a last for the rolls made; a column a state
    chances: Array

    def only(self, chosen: Array) -> "_States":
        return _States(self.rows[:, chosen], self.chances[chosen])


def solve(action: Action, budget: Budget) -> Tally:
    """The exact tally of its success, its rolls and each counter."""
    player = _Solver(action, budget)
    play(action.steps, player)
    (*counters, rolls), chances = player.states
    return np.concatenate(
        [
            weigh(Measure.SUCCESS, player.values(action.success.formula) != 0, chances),
            weigh(Measure.ROLLS, rolls, chances),
            *(weigh(measures.counter(k), row, chances) for k, row in enumerate(counters)),
        ]
    )


class _Solver:
    """A `Player` of every outcome at once."""

    def __init__(self, action: Action, budget: Budget) -> None:
        self.names, self.budget = action.counters, budget
        self.states = _States(np.array([*action.start, 0], np.int64)[:, None], np.ones(1))
        self.aside: list[_States] = []
        self._totals: dict[DiceSum, Totals] = {}

    @contextmanager
    def within_step(self) -> Iterator[None]:
        outer, self.aside = self.aside, []
        yield
        if self.aside:
            self.states = self._merged([self.states, *self.aside])
        self.aside = outer

    def keep_if(self, when: Condition, step: Step) -> bool:
        holds = self.values(when.formula) != 0
        if holds.any() and not holds.all():
            self.aside.append(self.states.only(~holds))
            self.states = self.states.only(holds)
        return bool(holds.any())

    def roll(self, roll: Roll, nth: int, step: Step) -> None:
        self._forget_what_is_replaced(roll)
        numbers = np.maximum(list(map(self.values, roll.size or [0])), 0)
        _, firsts, which = np.unique(_codes(numbers), return_index=True, return_inverse=True)
        parts, size = [], 0
        for k, first in enumerate(firsts):
            totals = self._totals_of(roll.sized(numbers[: len(roll.size), first].tolist()))
            states = self.states.only(which == k)
            size += states.rows.size * len(totals.values)
            if size > _MOST_NUMBERS:
                raise TooLargeError
            self.budget.spend(_CALL_WORK + len(which))
            parts.append(self._outcomes(roll, states, totals))
        self.states = self._merged(parts)

    def values(self, formula: Formula) -> Array:
        """What a formula comes to in each state that is in play."""
        self.budget.spend(_CALL_WORK + 10 * self.states.rows.size)
        counters = dict(zip(self.names, self.states.rows, strict=False))
        return np.broadcast_to(value(formula, counters), self.states.chances.shape)

    def _forget_what_is_replaced(self, roll: Roll) -> None:
        """Merge the states that differ only in counters which the roll sets without reading."""
        formulas = [*roll.size, roll.modifier, *(formula for _, formula in roll.sets)]
        read = {name.word for formula in formulas for name in names_in(formula)}
        if replaced := [self.names.index(name) for name, _ in roll.sets if name not in read]:
            rows = self.states.rows.copy()
            rows[replaced] = 0
            self.states = self._merged([_States(rows, self.states.chances)])

    def _outcomes(self, roll: Roll, states: _States, totals: Totals) -> _States:
        """The states that follow from each of these states and each total."""
        before = dict(zip(self.names, states.rows[:, :, None], strict=False))
        after = before | roll.new_counters(before, totals.values)
        chances = np.outer(states.chances, totals.chances)
        rows = [*after.values(), states.rows[-1, :, None] + bool(roll.dice.terms)]
        outcomes = np.stack([np.broadcast_to(row, chances.shape) for row in rows])
        found = _States(outcomes.reshape(len(rows), -1), chances.ravel())
        # Exploding dice have endless unlikely totals. The likeliest state always stays.
        cutoff = min(NEGLIGIBLE, chances.max())
        explodes = any(pool.explode for pool in roll.dice.pools)
        return found.only(found.chances >= cutoff) if explodes else found

    def _totals_of(self, dice: DiceSum) -> Totals:
        if dice not in self._totals:
            self._totals[dice] = roll_totals(dice, self.budget)
        return self._totals[dice]

    def _merged(self, parts: Sequence[_States]) -> _States:
        """Merge equal states into one, which has the sum of their chances."""
        rows = np.hstack([part.rows for part in parts])
        self.budget.spend(_CALL_WORK + (60 + 15 * len(rows)) * rows.shape[1])
        distinct, which = np.unique(_codes(rows), return_inverse=True)
        example = np.empty(len(distinct), np.int64)
        example[which] = np.arange(len(which))
        chances = np.bincount(which, np.concatenate([part.chances for part in parts]))
        return _States(rows[:, example], chances)


def _codes(rows: Array) -> Array:
    """One number for each column, which equal columns share."""
    codes = np.zeros(rows.shape[1], np.int64)
    for row in rows:
        digits = row - row.min()
        base = int(digits.max()) + 1
        if (int(codes.max()) + 1) * base >= 1 << 63:
            codes = np.unique(codes, return_inverse=True)[1]  # Their ranks are as good, and small.
        codes = codes * base + digits
    return codes
