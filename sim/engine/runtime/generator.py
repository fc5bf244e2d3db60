"""Addressed random numbers: a die's face is a pure function of the seed and its address.

The generator is Philox, with ten rounds (Salmon, Moraes, Dror and Shaw, 2011). It turns a counter
and a key into a *block* of random 32-bit words: four in its wide form, and two in its narrow one.

One word serves a *handful* of dice: it picks one of the N = sides ** dice ways that they can fall,
by floor(word * N / 2**32). With N at most 10,000, each way's chance is off by less than
N / 2**32 = 2.4 parts in a million. Any four dice come from at most four words, so their joint
chance is off by less than 1 part in 100,000. The d6 has handfuls of six, with 46,656 ways, and
any four of those are off by 3.1 parts in a million at most: a test counts every way.

The way is then kept as a 16-bit fraction. Multiplying that by `sides` pushes one face out at the
top, and a processor does so for many lanes at a time.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from sim.engine.runtime.arrays import Array
from sim.engine.runtime.jit import helper, inline
from sim.engine.runtime.simd import Vector, convert, high_product, load, store, view

u16: TypeAlias = np.uint16
u32: TypeAlias = np.uint32
u64: TypeAlias = np.uint64

Block: TypeAlias = tuple[Any, Any, Any, Any]

MOST_WAYS = 10_000
FRACTIONS = 64  # lanes of a vector of them
_LOW, _HALF = u64(0xFFFFFFFF), u64(32)


def _ten_rounds(round_: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Written out, because LLVM doesn't unroll a loop over wide vectors."""

    @inline
    def five(state: Any) -> Any:
        return round_(round_(round_(round_(round_(state)))))

    @inline
    def ten(state: Any) -> Any:
        return five(five(state))

    return ten


@_ten_rounds
@inline
def _wide_rounds(state: tuple[Any, ...]) -> tuple[Any, ...]:
    a, b, c, d, k0, k1 = state
    p, q = (a & _LOW) * u64(0xD2511F53), (c & _LOW) * u64(0xCD9E8D57)
    a, b, c, d = (q >> _HALF) ^ (b ^ k0), q, (p >> _HALF) ^ (d ^ k1), p
    return a, b, c, d, k0 + u64(0x9E3779B9), k1 + u64(0xBB67AE85)


@_ten_rounds
@inline
def _narrow_rounds(state: tuple[Any, ...]) -> tuple[Any, ...]:
    a, b, key = state
    p = (a & _LOW) * u64(0xD256D193)
    return (p >> _HALF) ^ (b ^ key), p, key + u64(0x9E3779B9)


@inline
def philox(counter: Block, key: u64) -> Block:
    """Philox4x32-10, on numbers or vectors of 64 bits. Only the low 32 bits of each count."""
    a, b, c, d = counter
    a, b, c, d, _, _ = _wide_rounds((a, b, c, d, key & _LOW, key >> _HALF))
    return a, b, c, d


@inline
def narrow_philox(a: Any, b: Any, key: u64) -> tuple[Any, Any]:
    """Philox2x32-10, whose counter is (a, b), in the same way."""
    a, b, _ = _narrow_rounds((a, b, key))
    return a, b


@inline
def interleaved(even: Vector, odd: Vector) -> Vector:
    """One vector of words, from two results of Philox.

    It needs 64 bits a lane, and giving it even and odd lanes apart takes no shuffling.
    """
    return view(even & _LOW | odd << _HALF, u32)


@inline
def handful_size(sides: int) -> int:
    """How many dice one word serves."""
    dice, ways = 0, sides
    while ways <= MOST_WAYS:
        dice, ways = dice + 1, ways * sides
    return 6 if sides == 6 else dice


@inline
def below(word: Any, ways: Any) -> u32:
    """One of 0 to ways - 1."""
    return u32((u64(u32(word)) * u64(ways)) >> u64(32))


def face_in(word: u64, sides: int, die: int) -> int:
    """One die of a handful, by plain arithmetic. Replays use this; samplers get the same faces."""
    dice = handful_size(sides)
    way = int(below(word & u64(0xFFFFFFFF), sides**dice))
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
    return convert(rest + high_product(low, ways) < rest, u16)


@helper
def grab_handfuls(words: Array, sides: int, fractions: Array) -> None:
    """The fraction of each word. This and `read_die` need a multiple of FRACTIONS lanes."""
    ways = ways_of(sides, handful_size(sides))
    for i in range(0, len(fractions), FRACTIONS):
        word = load(words, i, FRACTIONS)
        low, high = convert(word, u16), convert(word >> 16, u16)
        store(fractions, i, high + carries(low, high, ways))


@helper
def read_die(fractions: Array, sides: int, die: int, faces: Array) -> None:
    """The face, from 1, of one die of each lane's handful."""
    skipped = ways_of(sides, die)
    for i in range(0, len(faces), FRACTIONS):
        face = high_product(load(fractions, i, FRACTIONS) * skipped, sides)
        store(faces, i, convert(face, faces) + 1)
