"""The bounds of every number in an action, found by playing it on intervals.

They hold an action to the limits before any trial is played, and let the sampler choose the
narrowest integers that can't overflow.
"""

import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple, TypeAlias

from sim.engine.ir.formula import Formula, Name, Operation
from sim.engine.kannagara.action import rules
from sim.engine.kannagara.action.plan import Action, Condition, Roll, Step

_LARGEST_PART = 10**18  # of a formula: it must fit 64 bits
_MIRRORED = {"<": ">", "<=": ">=", "==": "==", ">=": "<=", ">": "<"}


class Interval(NamedTuple):
    low: int
    high: int


Counters: TypeAlias = dict[str, Interval]


class OverLimitError(ValueError):
    """Some number of an action could pass a limit."""

    def __init__(self, cause: str, step: Step | None) -> None:
        super().__init__(cause)
        self.step = step  # None for the action's `success`


def with_bounds(action: Action, most_dice: int, largest_counter: int) -> Action:
    """The action, with its bounds and `may_succeed` filled in. Raises OverLimitError."""
    player = _Bounds(action, most_dice, largest_counter)
    rules.play(action.steps, player)
    player.step = None
    success = player.interval(action.success.formula)
    return action._replace(
        largest=max(player.largest, player.rolls),
        most_dice=player.dice,
        largest_roll=max(player.largest_roll, 2 * player.dice),
        may_succeed=success != (0, 0),
    )


class _Bounds:
    """A `rules.Player` whose one trial stands for all that could happen."""

    def __init__(self, action: Action, most_dice: int, largest_counter: int) -> None:
        self.most_dice, self.largest_counter = most_dice, largest_counter
        self.largest = self.largest_roll = self.dice = self.rolls = 0
        self.step: Step | None = None
        self.counters = dict(zip(action.counters, map(self._noted, action.start), strict=True))
        self.aside: list[Counters] = []
        self.arithmetic = {name: partial(self._apply, rule) for name, rule in _INTERVALS.items()}

    @contextmanager
    def within_step(self) -> Iterator[None]:
        outer, self.aside = self.aside, []
        yield
        for other in self.aside:
            self.counters = {
                name: _hull(*mine, *other[name]) for name, mine in self.counters.items()
            }
        self.aside = outer

    def keep_if(self, when: Condition, step: Step) -> bool:
        self.step = step
        holds, before = _truth(self.interval(when.formula)), dict(self.counters)
        if not holds.high or not self._assume(when.formula):
            self.counters = before
            return False
        if not holds.low:
            self.aside.append(before)
        return True

    def roll(self, roll: Roll, nth: int, step: Step) -> None:
        self.step, self.rolls = step, self.rolls + 1
        rolled, kept = self.interval(roll.roll), self.interval(roll.keep)
        pools = [roll.pool(each, kept.high) for each in rolled]
        dice = self._noted(max(pool.dice for pool in pools)).high
        if dice > self.most_dice:
            self._refuse(f"this could roll {dice:,} dice", self.most_dice)
        total = self._noted(Interval(max(kept.low, 0), pools[0].span[1]))
        self.dice = max(self.dice, dice)
        self.largest_roll = max(self.largest_roll, total.high, roll.die.top)
        for name, new in rules.new_counters(roll, self.counters, total, self.arithmetic).items():
            self.counters[name] = self._noted(new)
            if abs(furthest := max(self.counters[name], key=abs)) > self.largest_counter:
                self._refuse(f"{name} could reach {furthest:,}", self.largest_counter)

    def interval(self, formula: Formula) -> Interval:
        return self._noted(rules.value(formula, self.counters, self.arithmetic))

    def _assume(self, formula: Formula) -> bool:
        """Narrows the counters that a condition compares. Returns whether it can still hold."""
        if not isinstance(formula, Operation):
            return True
        if formula.operator == "and":
            return all(map(self._assume, formula.operands))
        if formula.operator not in _MIRRORED:
            return True
        (left, right), test = formula.operands, formula.operator
        return self._narrow(left, test, right) and self._narrow(right, _MIRRORED[test], left)

    def _narrow(self, counter: Formula, test: str, other: Formula) -> bool:
        if not isinstance(counter, Name):
            return True
        (low, high), bound = self.counters[counter.word], self.interval(other)
        gap = 1 if test in ("<", ">") else 0
        if test in ("<", "<=", "=="):
            high = min(high, bound.high - gap)
        if test in (">", ">=", "=="):
            low = max(low, bound.low + gap)
        self.counters[counter.word] = Interval(low, high)
        return low <= high

    def _apply(self, rule: Callable[..., Interval], *operands: Interval | int) -> Interval:
        return self._noted(rule(*map(self._noted, operands)))

    def _noted(self, number: Interval | int) -> Interval:
        interval = Interval(number, number) if isinstance(number, int) else number
        self.largest = max(self.largest, -interval.low, interval.high)
        if self.largest > _LARGEST_PART:
            self._refuse(f"a part of a formula could reach {self.largest:,}", _LARGEST_PART)
        return interval

    def _refuse(self, danger: str, limit: int) -> None:
        cause = f"{danger}, which is over the limit of {limit:,}; bound it with min() or max()"
        raise OverLimitError(cause, self.step)


def _hull(*numbers: int) -> Interval:
    return Interval(int(min(numbers)), int(max(numbers)))


def _at_corners(function: Callable[[int, int], int], a: Interval, b: Interval) -> Interval:
    """For a function that only rises, or only falls, with each operand when the other is fixed."""
    return _hull(*(function(x, y) for x in a for y in b))


def _truth(a: Interval) -> Interval:
    return Interval(int(a.low > 0 or a.high < 0), int(a != (0, 0)))


def _negation(a: Interval) -> Interval:
    return _hull(*(1 - end for end in _truth(a)))


def _difference(a: Interval, b: Interval) -> Interval:
    return _at_corners(operator.sub, a, b)


_INTERVALS: dict[str, Callable[..., Interval]] = {
    "+": partial(_at_corners, operator.add),
    "-": _difference,
    "*": partial(_at_corners, operator.mul),
    "/": partial(_at_corners, operator.floordiv),
    "%": lambda a, b: Interval(0, b.high - 1),
    "min": partial(_at_corners, min),
    "max": partial(_at_corners, max),
    "<": partial(_at_corners, operator.lt),
    "<=": partial(_at_corners, operator.le),
    "==": lambda a, b: _negation(_difference(a, b)),
    "!=": lambda a, b: _truth(_difference(a, b)),
    ">=": partial(_at_corners, operator.ge),
    ">": partial(_at_corners, operator.gt),
    "and": lambda a, b: _at_corners(min, _truth(a), _truth(b)),
    "or": lambda a, b: _at_corners(max, _truth(a), _truth(b)),
    "not": _negation,
}
