"""Play an action on arrays, with a column for each state of its counters.

This is what the solver, the search for the best use of kegare, and the sampler of an action that
spends kegare have in common. They differ in what each state carries, and in how they make a roll.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from sim.engine import measures
from sim.engine.ir.formula import Formula, names_in
from sim.engine.kannagara.action.steps import Action, Condition, Roll, Step, play, value
from sim.engine.kannagara.pool import AS_WRITTEN, Choices, DiceSum, Pool, RuleOfThumb, Stakes
from sim.engine.measures import Measure
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.halt import Budget, TooLargeError

ROLLS, SPENT = -2, -1  # the rows after those of the counters
_MOST_NUMBERS = 12_000_000  # in all the outcomes of one roll, before equal ones are merged
_CALL_WORK = 100_000


class States(NamedTuple):
    rows: Array  # one for each counter, then the rolls made and the kegare spent
    carried: Array  # for each state: its chance, its trial, or its number

    def only(self, chosen: Array) -> "States":
        return States(self.rows[:, chosen], self.carried[chosen])


class Occasion(NamedTuple):
    """One repeat of one roll, for the states in which it has the same dice and the same stakes."""

    number: int
    nth: int
    dice: DiceSum
    stakes: Stakes | None  # None if no kegare can be spent


class Decision(NamedTuple):
    """The best choices on one occasion, and the row of them that each state takes."""

    choices: Choices
    states: Array  # as `telling_rows` gives them
    rows: Array


class Strategy(NamedTuple):
    """How an action spends its kegare: by exact decisions or, without those, by a rule of thumb."""

    rule: RuleOfThumb = AS_WRITTEN
    decisions: Mapping[Occasion, Decision] | None = None

    def choices(self, occasion: Occasion, states: Array) -> tuple[Choices, Array]:
        """The choices, and the row of them for each of the states."""
        pool: Pool = occasion.dice.pools[0]
        if not self.decisions or occasion not in self.decisions:
            return self.rule.choices(pool), np.zeros(states.shape[1], np.int64)
        choices, known, rows = self.decisions[occasion]
        theirs, ours = np.split(codes_of(np.hstack([known, states])), [len(rows)])
        order = np.argsort(theirs)
        # Only explosions too unlikely to matter lead to a state that isn't known.
        return choices, rows[order[theirs[order].searchsorted(ours).clip(max=len(rows) - 1)]]


class ArrayPlayer:
    """A `Player` of many states at once."""

    def __init__(self, action: Action, carried: Array, budget: Budget) -> None:
        self.action, self.budget = action, budget
        start = np.array([*action.start, 0, 0], np.int64)
        self.states = States(np.repeat(start[:, None], len(carried), axis=1), carried)
        self.aside: list[States] = []
        self._numbers = 0  # in the outcomes of the current roll

    def outcomes(self, roll: Roll, occasion: Occasion, states: States) -> States:
        """The states that follow from these when the roll is made."""
        raise NotImplementedError

    def combined(self, carried: Array, which: Array) -> Array:
        """What each merged state carries. `which` is the merged state of each of the old ones."""
        raise NotImplementedError

    def play(self) -> dict[int, Array]:
        """Play the action, and return each of its measures, state by state."""
        action = self.action
        play(action.steps, self)
        found = {measures.counter(k): row for k, row in enumerate(self.states.rows[:ROLLS])}
        found |= {code: self.values(formula) for code, formula in action.results.items()}
        found[Measure.ROLLS] = self.states.rows[ROLLS]
        return found | ({Measure.KEGARE: self.states.rows[SPENT]} if action.kegare else {})

    @contextmanager
    def within_step(self) -> Iterator[None]:
        outer, self.aside = self.aside, []
        yield
        if self.aside:
            self.states = self.merged([self.states, *self.aside])
        self.aside = outer

    def keep_if(self, when: Condition, step: Step) -> bool:
        holds = self.values(when.formula) != 0
        if holds.any() and not holds.all():
            self.aside.append(self.states.only(~holds))
            self.states = self.states.only(holds)
        return bool(holds.any())

    def roll(self, roll: Roll, nth: int, step: Step) -> None:
        if replaced := _replaced(self.action, roll):  # States that differ only there can be merged.
            rows = self.states.rows.copy()
            rows[replaced] = 0
            self.states = self.merged([States(rows, self.states.carried)])
        numbers = [np.maximum(self.values(formula), 0) for formula in roll.size]
        if roll.difficulty is not None and self.action.may_spend:
            numbers.append(self.values(roll.difficulty) - self.values(roll.modifier))
            numbers.append(self.states.rows[SPENT])
        codes = codes_of(np.array(numbers or [self.values(0)]))
        order = np.argsort(codes.astype(np.min_scalar_type(codes.max())), kind="stable")
        parts, self._numbers = [], 0
        for alike in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1):
            self.budget.spend(_CALL_WORK)
            occasion = occasion_of(self.action, roll, nth, self.states.rows[:, alike[0]].tolist())
            parts.append(self.outcomes(roll, occasion, self.states.only(alike)))
        self.states = self.merged(parts)

    def values(self, formula: Formula) -> Array:
        """What a formula comes to in each state that is in play."""
        self.budget.spend(_CALL_WORK + 10 * self.states.rows.size)
        counters = dict(zip(self.action.counters, self.states.rows, strict=False))
        return np.broadcast_to(value(formula, counters), self.states.carried.shape)

    def rows_after(self, roll: Roll, rows: Array, rolled: Any, spent: Any) -> Array:
        """The rows of the states that follow. The last three arguments are broadcast together."""
        shape = np.broadcast_shapes(rows.shape[1:], np.shape(rolled))
        before = dict(zip(self.action.counters, rows, strict=False))
        after = [*(before | roll.new_counters(before, rolled)).values()]
        after += [rows[ROLLS] + bool(roll.dice.terms), rows[SPENT] + spent]
        return np.stack([np.broadcast_to(row, shape) for row in after]).reshape(len(after), -1)

    def rows_after_each(self, roll: Roll, states: States, rolled: Array, spent: Any) -> Array:
        """`rows_after`, for each of the states with each of the totals."""
        self._numbers += states.rows.size * len(rolled)
        if self._numbers > _MOST_NUMBERS:
            raise TooLargeError
        return self.rows_after(roll, states.rows[:, :, None], rolled, spent)

    def merged(self, parts: Sequence[States]) -> States:
        """The states of all the parts, with equal ones merged into one."""
        rows = np.hstack([part.rows for part in parts])
        self.budget.spend(_CALL_WORK + (45 + 15 * len(rows)) * rows.shape[1])
        distinct, which = np.unique(codes_of(rows), return_inverse=True)
        example = np.empty(len(distinct), np.int64)
        example[which] = np.arange(len(which))
        carried = np.concatenate([part.carried for part in parts])
        return States(rows[:, example], self.combined(carried, which))


def occasion_of(action: Action, roll: Roll, nth: int, state: Sequence[int]) -> Occasion:
    """The occasion that a roll is in one state."""
    counters, stakes = dict(zip(action.counters, state, strict=False)), None
    if roll.difficulty is not None and action.kegare and state[SPENT] < action.kegare.points:
        added = value(roll.modifier, counters) + roll.dice.modifier
        stakes = Stakes(
            value(roll.difficulty, counters) - added, action.kegare.points - state[SPENT]
        )
    return Occasion(roll.number, nth, roll.sized([value(f, counters) for f in roll.size]), stakes)


def telling_rows(action: Action, roll: Roll, rows: Array) -> Array:
    """Those rows of some states that may bear on what to do in a roll."""
    return np.delete(rows, [ROLLS, *_replaced(action, roll)], axis=0)


def _replaced(action: Action, roll: Roll) -> list[int]:
    """The counters that a roll sets without reading."""
    formulas = [*roll.size, roll.modifier, roll.difficulty or 0, *(each for _, each in roll.sets)]
    read = {name.word for formula in formulas for name in names_in(formula)}
    return [action.counters.index(name) for name, _ in roll.sets if name not in read]


def codes_of(rows: Array) -> Array:
    """One number for each column, which equal columns share."""
    codes = np.zeros(rows.shape[1], np.int64)
    for row in rows:
        digits = row - row.min()
        base = int(digits.max()) + 1
        if (int(codes.max()) + 1) * base >= 1 << 63:  # Ranks are as good, and small.
            codes, digits = (np.unique(each, return_inverse=True)[1] for each in (codes, digits))
            base = int(digits.max()) + 1
        codes = codes * base + digits
    return codes
