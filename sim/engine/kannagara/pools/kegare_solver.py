"""Solve a roll with kegare and helpers.

A point of kegare throws every low die again, so all that carries over from one point to the next
is the high dice: those that are *held*. Given the held dice, the others show any low faces with
equal chance. So the chain is over held dice, and whole hands are only listed to add them up.
"""

import math
from itertools import chain, combinations_with_replacement
from typing import NamedTuple

import numpy as np

from sim.engine.kannagara.pool import DICE_HELPED, Pool, PoolQuestion, highest_low_face
from sim.engine.measures import Measure
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.halt import Budget
from sim.engine.runtime.tally import Tally, from_histogram, weighed


class _Hands(NamedTuple):
    """Every way that the dice can lie, whatever their order."""

    faces: Array  # a row a hand, ascending
    held: Array  # the number of its held dice among `_HeldDice.sets`
    chance: Array  # given those held dice


class _HeldDice:
    """Every set of high dice that a hand can hold."""

    def __init__(self, pool: Pool) -> None:
        self.pool, faces = pool, range(1, pool.sides + 1)
        self.low = [face for face in faces if face <= highest_low_face(pool.sides)]
        self.high = [face for face in faces if face not in self.low]
        self.by_size = [_sets(self.high, size) for size in range(pool.dice + 1)]
        self.sets = [tuple(held) for sets in self.by_size for held in sets.tolist()]
        self.loose = np.array([pool.dice - len(held) for held in self.sets])
        number = {held: k for k, held in enumerate(self.sets)}
        with_another = [
            [number[tuple(sorted((*held, face)))] for face in self.high]
            for held in self.sets
            if len(held) < pool.dice
        ]
        self._with_another = np.array(with_another, np.int64).reshape(-1, len(self.high))

    def thrown(self, before: Array) -> Array:
        """The chance of each set, after the dice that are not held have been thrown."""
        after, sides = np.zeros(len(before)), self.pool.sides
        for waiting in range(self.pool.dice, 0, -1):  # One die at a time.
            after += before * (self.loose == waiting)
            each_face = np.repeat(after[: len(self._with_another)] / sides, len(self.high))
            after = after * len(self.low) / sides
            after += np.bincount(self._with_another.ravel(), each_face, len(after))
        result: Array = after + before * (self.loose == 0)
        return result

    def hands(self) -> _Hands:
        parts, first = [], 0
        for size, highs in enumerate(self.by_size):
            lows = _sets(self.low, self.pool.dice - size)
            high, low = np.divmod(np.arange(len(highs) * len(lows)), len(lows))
            chance = _orders(lows) / _orders(lows).sum()
            parts.append((np.hstack([lows[low], highs[high]]), first + high, chance[low]))
            first += len(highs)
        return _Hands(*map(np.concatenate, zip(*parts, strict=True)))


def solve_with_kegare(question: PoolQuestion, budget: Budget) -> Tally:
    """The final total, its success, and the points spent."""
    assert question.kegare is not None and question.difficulty is not None
    (pool,), modifier = question.pool.pools, question.pool.modifier
    (points, helpers), needed = question.kegare, question.difficulty - modifier
    _pay(pool, points, helpers, budget)
    held = _HeldDice(pool)
    hands = held.hands()
    goes_on = (_kept(hands.faces, pool) < needed) & (held.loose[hands.held] > 0)
    kept, helped = _after_helpers(hands.faces, pool, needed, helpers)
    ends, spent = np.zeros(len(kept)), np.zeros(points + helpers + 1)
    throwing = (held.loose == pool.dice).astype(np.float64)
    for point in range(points + 1):
        chances = held.thrown(throwing)[hands.held] * hands.chance
        stopping = chances if point == points else chances * ~goes_on
        ends += stopping
        spent[point : point + helpers + 1] += np.bincount(helped, stopping, helpers + 1)
        throwing = np.bincount(hands.held, chances * goes_on, len(throwing))
    return np.concatenate(
        [
            weighed(Measure.TOTAL, kept + modifier, ends),
            weighed(Measure.SUCCESS, kept >= needed, ends),
            from_histogram(Measure.KEGARE, spent),
        ]
    )


def _pay(pool: Pool, points: int, helpers: int, budget: Budget) -> None:
    """In advance, so that too many hands are refused before any is listed."""
    high = pool.sides - pool.sides // 2
    hands = math.comb(pool.dice + pool.sides - 1, pool.dice)
    steps = math.comb(pool.dice + high, pool.dice) * high
    budget.spend(hands * (20 * pool.dice + 200 + 20 * points + 5 * pool.dice * helpers))
    budget.spend(steps * (700 + pool.dice * (20 + 5 * points)))


def _sets(faces: list[int], size: int) -> Array:
    """A row for each way that so many dice can show these faces, ascending."""
    count = math.comb(len(faces) + size - 1, size)
    flat = chain.from_iterable(combinations_with_replacement(faces, size))
    return np.fromiter(flat, np.int16, count * size).reshape(count, size)


def _orders(sets: Array) -> Array:
    """In how many orders the dice of each set can fall."""
    orders, alike = np.ones(len(sets)), np.ones(len(sets))
    for die in range(1, sets.shape[1]):
        alike = np.where(sets[:, die] == sets[:, die - 1], alike + 1, 1)
        orders *= (die + 1) / alike
    return orders


def _kept(faces: Array, pool: Pool) -> Array:
    kept = faces[:, : pool.keep] if pool.lowest else faces[:, pool.dice - pool.keep :]
    total: Array = kept.sum(axis=1, dtype=np.int64)
    return total


def _after_helpers(faces: Array, pool: Pool, needed: int, helpers: int) -> tuple[Array, Array]:
    """For each hand: what its kept dice come to in the end, and how many helpers that took."""
    kept, helped = _kept(faces, pool), np.zeros(len(faces), np.int64)
    for _ in range(helpers):
        turned = np.full_like(faces[:, :DICE_HELPED], pool.sides)
        faces, short = np.hstack([faces[:, DICE_HELPED:], turned]), kept < needed
        kept, helped = np.where(short, _kept(faces, pool), kept), helped + short
    return kept, helped
