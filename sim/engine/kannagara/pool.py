"""Pools as they are really rolled, their rules, and the question that is asked about them.

A die's *score* is what it adds to its pool: what it shows or, in a pool that counts its dice, 1 if
it is above the bound and 0 if not. Kernels and solvers only ever add up the highest scores. To keep
the lowest, they turn the scores upside down first.

The functions here take single numbers or arrays, and kernels compile some of them.
"""

import math
from collections.abc import Callable, Iterable
from functools import reduce
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from sim.engine.ir.formula import WHOLE_NUMBERS, Arithmetic
from sim.engine.measures import Outcome
from sim.engine.runtime.arrays import Array

DICE_HELPED = 2  # A helper turns this many of the lowest dice to their top face.


class Counted(NamedTuple):
    """Which dice count, in a pool that counts its dice and doesn't add them."""

    bound: int
    at_most: bool = False  # Dice count if they show `bound` or less, and not `bound` or more.
    each_throw: bool = False  # Each throw of an exploding die counts as a die of its own.

    @property
    def highest_below(self) -> int:
        """The highest value on the low side of the bound."""
        return self.bound if self.at_most else self.bound - 1


class Pool(NamedTuple):
    """Dice of one kind, of which the highest or the lowest are kept."""

    dice: int
    keep: int
    lowest: bool = False
    sides: int = 6
    reroll: frozenset[int] = frozenset()
    explode: bool = False
    counted: Counted | None = None
    fudge: bool = False  # Its three sides show -1, 0 and 1.
    times: int = 1  # what its total is multiplied by

    @property
    def explosions(self) -> int:
        """The most throws added to one die. The chance of needing more is below 1e-15."""
        return math.ceil(15 / math.log10(self.sides)) if self.explode else 0

    @property
    def top(self) -> int:
        """The most that one die can come to."""
        return self.sides * (1 + self.explosions)

    @property
    def counts_each_throw(self) -> bool:
        return self.counted is not None and self.counted.each_throw

    @property
    def top_score(self) -> int:
        """No die has a higher score."""
        return 1 + self.explosions * self.counts_each_throw if self.counted else self.top

    @property
    def shift(self) -> int:
        """What a die shows, less the number of its face."""
        return -2 if self.fudge else 0

    @property
    def scale(self) -> tuple[int, int]:
        """The pool's total is the sum of the kept scores times the first, plus the second."""
        if self.counted and self.counted.at_most and not self.counted.each_throw:
            return -self.times, self.keep * self.times  # Count the dice that are *not* above it.
        return self.times, self.shift * self.keep * self.times

    @property
    def span(self) -> tuple[int, int]:
        """The least and the greatest total."""
        factor, offset = self.scale
        ends = self.scores()[1:] if self.counted else np.array([1, self.top])
        least, most = sorted(int(end) * self.keep * factor for end in (ends.min(), ends.max()))
        return least + offset, most + offset

    def scores(self) -> Array:
        """The score of a die that comes to each value from 0 up."""
        values = np.arange(self.top + 1)
        if not self.counted:
            return values
        above = min(max(self.counted.highest_below, 0), self.top)
        if self.counted.each_throw:
            found = throws_that_count(
                np.maximum(values, 1), self.sides, above, self.counted.at_most
            )
            return np.asarray(found)
        return (values > above) * 1

    def total(self, highest: Array) -> Array:
        """The total, from the sum of the highest scores. Those are upside down if `lowest`."""
        factor, offset = self.scale
        kept: Array = upside_down(highest, self.keep * self.top_score) if self.lowest else highest
        return kept if (factor, offset) == (1, 0) else kept * factor + offset


class Extreme(NamedTuple):
    """The highest or the lowest of some rolls, as in max(1d8, 1d6)."""

    operator: str  # min or max
    rolls: tuple["DiceSum", ...]
    times: int = 1


class DiceSum(NamedTuple):
    """One roll: the sum of some terms and a whole number."""

    terms: tuple[Pool | Extreme, ...]
    modifier: int = 0

    @property
    def pools(self) -> list[Pool]:
        """Every pool that is rolled, from left to right."""
        return [
            pool
            for term in self.terms
            for pool in ([term] if isinstance(term, Pool) else _pools_in(term.rolls))
        ]

    @property
    def lone_pool(self) -> Pool | None:
        """The roll's only term, if that is a pool."""
        return self.terms[0] if len(self.terms) == 1 and isinstance(self.terms[0], Pool) else None

    @property
    def span(self) -> tuple[int, int]:
        """The least and the greatest total."""
        return self.span_given(pool.span for pool in self.pools)

    def span_given(self, spans: Iterable[tuple[int, int]]) -> tuple[int, int]:
        """The least and the greatest total, if each of the `pools` had one of these spans."""
        least, most = _SPANS["+"](self.total(spans, _SPANS), 0)
        return least, most

    def total(self, totals: Iterable[Any], arithmetic: Arithmetic = WHOLE_NUMBERS) -> Any:
        """The roll's total, from that of each of its `pools`."""
        waiting = iter(totals)

        def value_of(term: Pool | Extreme) -> Any:
            if isinstance(term, Pool):
                return next(waiting)
            each = [roll.total(waiting, arithmetic) for roll in term.rolls]
            return arithmetic["*"](reduce(arithmetic[term.operator], each), term.times)

        values = [*map(value_of, self.terms), *([self.modifier] if self.modifier else [])]
        return reduce(arithmetic["+"], values or [0])

    def with_pools(self, change: Callable[[Pool], Pool]) -> "DiceSum":
        """The same sum, with each pool changed."""
        terms = (
            change(term)
            if isinstance(term, Pool)
            else term._replace(rolls=tuple(roll.with_pools(change) for roll in term.rolls))
            for term in self.terms
        )
        return self._replace(terms=tuple(terms))


class Kegare(NamedTuple):
    """What may be spent on a roll that falls short. The roll is one pool of plain dice."""

    points: int = 0
    helpers: int = 0
    at_best: bool = False  # whether the points are spent as well as they can be, or as written


class Stakes(NamedTuple):
    """What the kept dice of one roll must come to, and what may be spent on that."""

    needed: int
    points: int
    helpers: int = 0


class Choices(NamedTuple):
    """Which dice a point of kegare throws again. If it would throw none, it is not spent.

    With a table, it throws the lowest `table[row, points left - 1, hand]` dice. Without one, it
    throws every die that shows `low_face` or less, and at least the `least` lowest dice.
    """

    low_face: int
    least: int
    table: Array = np.zeros((0, 0, 0), np.uint16)


class RuleOfThumb(NamedTuple):
    """A simple way to choose dice, which suits any pool."""

    low_percent: int  # The dice that show this lower part of the faces are thrown again.
    dropped: bool  # whether all that are too low to be kept are thrown again too

    def choices(self, pool: Pool) -> Choices:
        too_low = 0 if pool.lowest else pool.dice - pool.keep
        return Choices(pool.sides * self.low_percent // 100, too_low * self.dropped)


AS_WRITTEN = RuleOfThumb(50, False)  # The game's author suggests the dice that show 3 or less.


class PoolQuestion(NamedTuple):
    """A roll, and what its total is held against."""

    pool: DiceSum
    difficulty: int | None = None
    rolls: int = 1
    versus: DiceSum | None = None
    kegare: Kegare | None = None  # None if the scenario mentions neither kegare nor helpers
    chance: float | None = None  # Find the highest difficulty that is met this often.
    degrees: tuple[tuple[str, int], ...] = ()  # the name of each, and the total that reaches it

    @property
    def may_spend(self) -> bool:
        """Whether there is a point of kegare, or a helper, to fall back on."""
        return self.kegare is not None and bool(self.kegare.points or self.kegare.helpers)

    @property
    def stakes(self) -> Stakes:
        """The stakes of a question that `may_spend`."""
        assert self.kegare is not None and self.difficulty is not None
        return Stakes(self.difficulty - self.pool.modifier, self.kegare.points, self.kegare.helpers)

    def degree_of(self, totals: Array) -> Array:
        """The highest degree that each total reaches, counting from 1 as listed; or else 0."""
        order = np.argsort([least for _, least in self.degrees], kind="stable")
        reached = np.searchsorted([self.degrees[k][1] for k in order], totals, side="right")
        return np.asarray(np.append(0, order + 1)[reached])


def dice_thrown(roll: Any, keep: Any, arithmetic: Arithmetic = WHOLE_NUMBERS) -> tuple[Any, Any]:
    """How many dice are thrown for Kannagara's two numbers, and whether the lowest are kept.

    Keeping more than you roll adds twice the difference in dice, and makes you keep the lowest.
    """
    with_extra_dice = arithmetic["-"](arithmetic["+"](keep, keep), roll)
    return arithmetic["max"](roll, with_extra_dice), arithmetic["<"](roll, keep)


def kannagara(roll: int, keep: int) -> Pool:
    """The pool of d6 for Kannagara's two numbers."""
    dice, lowest = dice_thrown(roll, keep)
    return Pool(dice, keep, bool(lowest))


def explodes(face: Any, sides: Any) -> Any:
    return face == sides


def upside_down(value: Any, top: Any) -> Any:
    return top - value


def throws_that_count(value: Any, sides: int, above: int, at_most: bool) -> Any:
    """How many throws of an exploding die count. All but its last showed the top face."""
    tops = (value - 1) // sides
    return tops * ((sides > above) != at_most) + ((value - tops * sides > above) != at_most)


def meets(total: Array, difficulty: int | None) -> Array:
    """Whether each total meets the difficulty. Without a difficulty, none does."""
    return np.zeros(total.shape, np.bool_) if difficulty is None else total >= difficulty


def contest(ours: Array, theirs: Array) -> Array:
    """The `Outcome` of each pair of totals."""
    outcomes = np.array([Outcome.LOSS, Outcome.TIE, Outcome.WIN], np.uint8)
    return np.asarray(outcomes.take(np.sign(ours - theirs) + 1))


def _pools_in(rolls: Iterable[DiceSum]) -> list[Pool]:
    return [pool for roll in rolls for pool in roll.pools]


def _on_spans(symbol: str) -> Callable[..., tuple[int, int]]:
    def apply(*operands: int | tuple[int, int]) -> tuple[int, int]:
        spans = [(each,) if isinstance(each, int) else each for each in operands]
        corners = [WHOLE_NUMBERS[symbol](*ends) for ends in product(*spans)]
        return min(corners), max(corners)

    return apply


_SPANS: Arithmetic = {symbol: _on_spans(symbol) for symbol in ("+", "*", "min", "max")}
