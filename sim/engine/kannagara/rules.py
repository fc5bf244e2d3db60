"""The rules of a pool, for single numbers or for arrays of them.

Dice needn't be sorted. Call the worst die kept the *bar*: then every kept die is worth the bar,
plus what it shows above it. Keeping the lowest is keeping the highest of dice turned upside down.

A die's *score* is what it shows or, in a pool that counts its dice, 1 above the bound and 0 below.
"""

from typing import Any

import numpy as np

from sim.engine.kannagara.plan import Pool
from sim.engine.measures import Outcome
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.jit import inline

DICE_HELPED = 2  # A helper turns this many of the lowest dice to their top face.


def rerolled_faces(pool: Pool) -> Array:
    """For each face number, whether a die that first shows it is rolled once more."""
    again = np.zeros(pool.sides + 1, np.bool_)
    again[list(pool.reroll)] = True
    return again


@inline
def explodes(face: Any, sides: Any) -> Any:
    return face == sides


@inline
def upside_down(value: Any, top: Any) -> Any:
    return top - value


@inline
def kept_total(keep: Any, bar: Any, above: Any) -> Any:
    """`above` is the sum of what the dice show above the bar."""
    return keep * bar + above


def pool_total(kept: Array, pool: Pool) -> Array:
    """The total, from the score of the highest dice; those were upside down if the lowest count."""
    total: Array = upside_down(kept, pool.keep * pool.top_score) if pool.lowest else kept
    if pool.counted and pool.counted.at_most:
        total = pool.keep - total  # The kept dice that are not above the bound.
    if pool.shift:
        total = total + pool.shift * pool.keep
    return total if pool.times == 1 else total * pool.times


@inline
def is_low(face: Any, sides: Any) -> Any:
    """Whether a point of kegare rolls this die again."""
    return face <= sides // 2


def meets(total: Array, difficulty: int | None) -> Array:
    """Without a difficulty, nothing stops a larger action early."""
    return np.zeros(total.shape, np.bool_) if difficulty is None else total >= difficulty


def contest(ours: Array, theirs: Array) -> Array:
    """The `Outcome` of each pair of totals."""
    outcomes = np.array([Outcome.LOSS, Outcome.TIE, Outcome.WIN], np.uint8)
    return np.asarray(outcomes.take(np.sign(ours - theirs) + 1))
