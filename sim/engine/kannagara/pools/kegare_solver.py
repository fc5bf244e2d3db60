"""Solve a roll with kegare and helpers, and find the best choice of dice to throw again.

A *hand* is the faces of all the dice, whatever their order. All that carries over from one point of
kegare to the next is the dice that are not thrown again: those that are *held*. So both directions
go through sets of held dice, one die at a time. Forwards, that gives the chance of each hand.
Backwards, it gives what each set of held dice is worth, and so which set to hold.

A higher die never makes a lower total. So a player who wants a high total throws the lowest dice
again, and a choice is just how many.
"""

import math
from collections.abc import Callable
from functools import cached_property, lru_cache, reduce
from typing import NamedTuple

import numpy as np

from sim.engine.kannagara.pool import DICE_HELPED, Choices, Pool, Stakes
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.halt import Budget

# Worths that differ by less than this share are equal, and then fewer dice are thrown.
_TIE = 1e-12
_CALL_WORK = 20_000


class Ends(NamedTuple):
    """The ways in which a roll can end."""

    kept: Array  # the sum of the kept dice
    spent: Array
    chances: Array


class _Sets:
    """Every set of up to so many dice that show some of the faces from `first` to `last`.

    Sets are in order of size, then of their highest die, then of their next highest, and so on.
    Tables have an entry for each size, and refer to a set by its place among those of its size.
    """

    def __init__(self, dice: int, first: int, last: int) -> None:
        self.dice, self.first, self.count = dice, first, last - first + 1
        self.starts = set_starts(dice, self.count)
        # A set is its highest die, as an offset from `first`, and the set of the others.
        self._highest, self._others = [np.zeros(1, np.int32)], [np.zeros(1, np.int32)]
        for starts in self.starts:
            highest = np.repeat(np.arange(self.count, dtype=np.int32), np.diff(starts))
            self._highest.append(highest)
            self._others.append(np.arange(len(highest), dtype=np.int32) - starts[highest])
        self.sizes = list(map(len, self._highest))

    @cached_property
    def with_another(self) -> list[Array]:
        """For each set that isn't whole and each face, the set with such a die added."""
        tables = [self.starts[0][None, :-1]] if self.dice else []
        for size in range(1, self.dice):
            highest, starts = self._highest[size][:, None], self.starts[size]
            on_top = starts[:-1] + np.arange(len(highest), dtype=np.int32)[:, None]
            within = starts[highest] + tables[-1][self._others[size]]
            tables.append(np.where(np.arange(self.count) >= highest, on_top, within))
        return tables

    @cached_property
    def without_lowest(self) -> list[Array]:
        """For each set, the set without its lowest die."""
        tables = [np.zeros(size, np.int32) for size in self.sizes[:2]]
        for size in range(2, self.dice + 1):
            tables.append(
                self.starts[size - 2][self._highest[size]] + tables[-1][self._others[size]]
            )
        return tables

    def faces(self, size: int) -> Array:
        """A row for each set of this size, with its faces in ascending order."""
        faces = np.empty((self.sizes[size], size), np.int16)
        which: Array = np.arange(len(faces))
        for die in range(size, 0, -1):
            faces[:, die - 1], which = (
                self._highest[die][which] + self.first,
                self._others[die][which],
            )
        return faces


class _Hands:
    """Every hand of a pool, as a set of high dice that may be held and a set of low ones.

    Low dice are always thrown again, so given the high dice, they show any faces with equal chance.
    """

    def __init__(self, dice: int, sides: int, low_face: int) -> None:
        self.dice, self.sides, self.low_face = dice, sides, low_face
        self.high, low = _Sets(dice, low_face + 1, sides), _Sets(dice, 1, low_face)
        self.firsts = np.cumsum([0, *self.high.sizes])  # They number the sets of all sizes.
        parts = []
        for size in range(0 if low_face else dice, dice + 1):
            highs, lows = self.high.faces(size), low.faces(dice - size)
            one, other = np.divmod(np.arange(len(highs) * len(lows)), len(lows))
            chances = _orders(lows) / _orders(lows).sum()
            hands = np.hstack([lows[other], highs[one]])
            parts.append((hands, self.firsts[size] + one, chances[other], np.full(len(one), size)))
        # For each hand: its faces, its set of high dice, its chance given those, and their number.
        self.faces, self.highs, self.chances, self.high_dice = map(
            np.concatenate, zip(*parts, strict=True)
        )

    def held(self, thrown: Array) -> Array:
        """For each hand, the set that is held when so many of its lowest dice are thrown."""
        held, spare = self.highs, self.high_dice - (self.dice - thrown)
        for nth in range(spare.max()):
            held = np.where(spare > nth, self._without_lowest[held], held)
        return held

    @cached_property
    def _without_lowest(self) -> Array:
        tables = enumerate(self.high.without_lowest)
        return np.concatenate([table + self.firsts[max(size - 1, 0)] for size, table in tables])

    @cached_property
    def _with_another(self) -> Array:
        tables = enumerate(self.high.with_another)
        return np.concatenate([table + self.firsts[size + 1] for size, table in tables])

    def after_throw(self, held: Array) -> Array:
        """The chance of each hand, from the chance of each set being held while the rest fall."""
        chances, firsts = held.copy(), self.firsts
        for fallen in range(self.dice):  # The next die falls for the sets of up to so many dice.
            some = slice(0 if self.low_face else firsts[fallen], firsts[fallen + 1])
            each_face = np.repeat(chances[some] / self.sides, self.high.count)
            chances[some] *= self.low_face / self.sides
            chances += np.bincount(self._with_another[some].ravel(), each_face, len(chances))
        result: Array = chances[self.highs] * self.chances
        return result


@lru_cache(maxsize=64)
def set_starts(dice: int, faces: int) -> Array:
    """At [n, f]: how many sets of n + 1 dice show only the lowest f of the faces.

    The place of a set among those of its size is the sum of these, over its dice from the lowest.
    """
    counts = [[math.comb(f + n, n + 1) for f in range(faces + 1)] for n in range(dice)]
    return np.array(counts, np.int32).reshape(dice, faces + 1)


def dice_to_throw(pool: Pool, faces: list[int], choices: Choices, row: int, left: int) -> int:
    """How many of one hand's lowest dice are thrown again, when so many points are left."""
    if not choices.table.size:
        return max(sum(face <= choices.low_face for face in faces), choices.least)
    starts = set_starts(pool.dice, pool.sides)
    hand = sum(starts[nth, face - 1] for nth, face in enumerate(sorted(faces)))
    return int(choices.table[row, left - 1, hand])


def ends_of(pool: Pool, stakes: Stakes, choices: Choices, row: int, budget: Budget) -> Ends:
    """How a roll ends, if its dice are chosen by this row of the choices."""
    points, helpers = stakes.points, stakes.helpers
    hands = _paid_hands(pool, choices.low_face, points + pool.dice * helpers // 4, budget)
    falls_short = _kept(hands.faces, pool) < stakes.needed
    kept, helped = _after_helpers(hands.faces, pool, stakes)
    ends = np.zeros((points + helpers + 1, pool.keep * pool.sides + 1))
    held, thrown = (
        np.zeros(hands.firsts[-1]),
        np.maximum(pool.dice - hands.high_dice, choices.least),
    )
    held[0] = 1
    for spent in range(points + 1):
        chances = hands.after_throw(held)
        if choices.table.size and spent < points:
            thrown = choices.table[row, points - spent - 1]
        goes_on = falls_short & (thrown > 0) & (spent < points)
        places = helped * ends.shape[1] + kept
        found = np.bincount(places, chances * ~goes_on, (helpers + 1) * ends.shape[1])
        ends[spent : spent + helpers + 1] += found.reshape(helpers + 1, -1)
        if not goes_on.any():
            break
        held = np.bincount(hands.held(thrown), chances * goes_on, len(held))
    spent_in_all, kept_in_the_end = ends.nonzero()
    return Ends(kept_in_the_end, spent_in_all, ends[ends > 0])


def best_for_success(pool: Pool, stakes: Stakes, budget: Budget) -> Choices:
    """The choices that most often meet the difficulty, with the helpers who come after them."""
    hands = _paid_hands(pool, 0, pool.dice * stakes.helpers // 4, budget)
    succeeds = (_after_helpers(hands.faces, pool, stakes)[0] >= stakes.needed)[None] * 1.0
    return _best(pool, stakes, lambda left: succeeds, budget)[0]


def best_for(pool: Pool, stakes: Stakes, worths: Array, budget: Budget) -> tuple[Choices, Array]:
    """The best choices, and what the roll is then worth, for each row of `worths`.

    `worths[row, spent, kept]` is the worth of ending with so many points spent, and that sum kept.
    """
    kept = _kept(_paid_hands(pool, 0, 0, budget).faces, pool)
    return _best(pool, stakes, lambda left: worths[:, stakes.points - left, kept], budget)


def _best(
    pool: Pool, stakes: Stakes, worth_of_stopping: Callable[[int], Array], budget: Budget
) -> tuple[Choices, Array]:
    """`worth_of_stopping(points left)` has a row for each case, and a column for each hand."""
    hands = _hands(pool.dice, pool.sides, 0)
    sets, falls_short = hands.high, _kept(hands.faces, pool) < stakes.needed
    rows, entries = len(worth_of_stopping(0)[:, 0]), sum(sets.sizes) * (pool.sides + 8)
    budget.spend((stakes.points + 1) * (4 * rows * entries + _CALL_WORK * pool.dice))
    worths, table = worth_of_stopping(0), np.zeros((rows, stakes.points, sets.sizes[-1]), np.uint16)
    for left in range(1, stakes.points + 1):
        best, thrown = np.full((rows, 1), -1.0), np.zeros((rows, 1), np.uint16)
        options = [*_worths_of_holding(sets, worths)[:-1], worth_of_stopping(left)]
        for size, worth in enumerate(options):
            best, thrown = best[:, sets.without_lowest[size]], thrown[:, sets.without_lowest[size]]
            holds = (worth >= best * (1 - _TIE)) | (size == pool.dice and ~falls_short)
            best, thrown = np.where(holds, worth, best), np.where(holds, pool.dice - size, thrown)
        worths, table[:, left - 1] = best, thrown
    return Choices(0, 0, table), _worths_of_holding(sets, worths)[0][:, 0]


def _worths_of_holding(sets: _Sets, of_hands: Array) -> list[Array]:
    """For each size and each set: the mean worth of the hands that throwing the rest can give."""
    worths = [of_hands]
    for table in reversed(sets.with_another):
        worths.append(reduce(np.add, (worths[-1][:, face] for face in table.T)) / sets.count)
    return worths[::-1]


def _paid_hands(pool: Pool, low_face: int, passes: int, budget: Budget) -> _Hands:
    """Pay in advance, so that too many hands are refused before any is listed."""
    high = pool.sides - low_face
    hands = math.comb(pool.dice + pool.sides - 1, pool.dice)
    steps = math.comb(pool.dice + high - 1, high) * high
    each_step = 5 * (pool.dice if low_face else 2)
    budget.spend(hands * (20 * pool.dice + 200 + 20 * passes))
    budget.spend(steps * (50 + each_step * passes) + _CALL_WORK * pool.dice * (passes + 1))
    return _hands(pool.dice, pool.sides, low_face)


_hands = lru_cache(maxsize=4)(_Hands)


def _orders(sets: Array) -> Array:
    """For each set, a number in proportion to the orders in which its dice can fall."""
    logs, alike = np.zeros(len(sets)), np.ones(len(sets))
    for die in range(1, sets.shape[1]):
        alike = np.where(sets[:, die] == sets[:, die - 1], alike + 1, 1)
        logs -= np.log(alike)
    return np.asarray(np.exp(logs - logs.max()))


def _kept(faces: Array, pool: Pool) -> Array:
    kept = faces[:, : pool.keep] if pool.lowest else faces[:, pool.dice - pool.keep :]
    total: Array = kept.sum(axis=1, dtype=np.int64)
    return total


def _after_helpers(faces: Array, pool: Pool, stakes: Stakes) -> tuple[Array, Array]:
    """For each hand: what its kept dice come to in the end, and how many helpers that took."""
    kept, helped = _kept(faces, pool), np.zeros(len(faces), np.int64)
    for _ in range(stakes.helpers):
        turned = np.full_like(faces[:, :DICE_HELPED], pool.sides)
        faces, short = np.hstack([faces[:, DICE_HELPED:], turned]), kept < stakes.needed
        kept, helped = np.where(short, _kept(faces, pool), kept), helped + short
    return kept, helped
