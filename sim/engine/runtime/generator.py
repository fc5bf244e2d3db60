"""From random words to dice.

One 32-bit word serves a *handful* of dice: it picks one of the N = sides ** dice ways that they can
fall, by floor(word * N / 2**32). With N at most 10,000, each way's chance is off by less than
N / 2**32 = 2.4 parts in a million. Any four dice come from at most four words, so their joint
chance is off by less than 1 part in 100,000. The d6 has handfuls of six, with 46,656 ways, and
any four of those are off by 3.1 parts in a million at most: a test counts every way.

Kernels hold a word as a low and a high half, and the way as a 16-bit *fraction*. Multiplying that
by `sides` pushes one face out at the top, and a processor does so for many lanes at a time.
"""

from typing import Any

import numpy as np

from sim.engine.runtime.arrays import Array
from sim.engine.runtime.jit import helper, inline
from sim.engine.runtime.simd import Vector, convert, high_product, load, store

MOST_WAYS = 10_000
FRACTIONS = 64  # lanes of a vector of them


@inline
def handful_size(sides: int) -> int:
    """How many dice one word serves."""
    dice, ways = 0, sides
    while ways <= MOST_WAYS:
        dice, ways = dice + 1, ways * sides
    return 6 if sides == 6 else dice


def face_in(word: int, sides: int, die: int) -> int:
    """One die of a handful, by plain arithmetic. Replays use this; kernels get the same faces."""
    dice = handful_size(sides)
    way = word % 2**32 * sides**dice >> 32
    return int(way // sides ** (dice - 1 - die) % sides + 1)


@inline
def ways_of(sides: int, dice: int) -> int:
    """sides ** dice, which Numba would work out with slow checks."""
    ways = 1
    for _ in range(dice):
        ways *= sides
    return ways


@inline
def carries(low: Vector, high: Vector, ways: Any) -> Vector:
    """1 where a word's low half takes it over into the next of so many ways, and else 0."""
    rest = high * ways
    return convert(rest + high_product(low, ways) < rest, np.uint16)


@helper
def grab_handfuls(halves: Array, sides: int, fractions: Array) -> None:
    """The fraction of each word, whose halves are in the first two rows of `halves`.

    This and `read_die` need a multiple of FRACTIONS lanes.
    """
    ways = ways_of(sides, handful_size(sides))
    for i in range(0, len(fractions), FRACTIONS):
        low, high = load(halves, (0, i), FRACTIONS), load(halves, (1, i), FRACTIONS)
        store(fractions, i, high + carries(low, high, ways))


@helper
def read_die(fractions: Array, sides: int, die: int, faces: Array) -> None:
    """The face, from 1, of one die of each lane's handful."""
    skipped = ways_of(sides, die)
    for i in range(0, len(faces), FRACTIONS):
        face = high_product(load(fractions, i, FRACTIONS) * skipped, sides)
        store(faces, i, convert(face, faces) + 1)
