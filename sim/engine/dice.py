"""Addressed random numbers: a die's face is a pure function of the seed and its address.

The generator is Philox, with ten rounds (Salmon, Moraes, Dror and Shaw, 2011). It turns a counter
and a key into a *block* of random 32-bit words: four in its wide form, and two in its narrow one.

One word serves a *handful* of dice: it picks one of the N = sides ** dice ways that they can fall,
by floor(word * N / 2**32). With N at most 10,000, each way's chance is off by less than
N / 2**32 = 2.4 parts in a million. Any four dice come from at most four words, so their joint
chance is off by less than 1 part in 100,000. The d6 has handfuls of six, with 46,656 ways, and
any four of those are off by 3.1 parts in a million at most: a test counts every way.

The way is then kept as a 16-bit fraction. Multiplying that by `sides` pushes one face out at the
top, and a processor does so for sixteen lanes at a time.
"""

from typing import Any, TypeAlias

import numpy as np

from sim.engine.arrays import Array
from sim.engine.jit import helper, inline

u16: TypeAlias = np.uint16
u32: TypeAlias = np.uint32
u64: TypeAlias = np.uint64

Block: TypeAlias = tuple[u64, u64, u64, u64]

MOST_WAYS = 10_000


@inline
def philox(counter: Block, key: u64) -> Block:
    """Philox4x32-10. Only the low 32 bits of each word count, in the counter and in the result."""
    low, half = u64(0xFFFFFFFF), u64(32)
    a, b, c, d = counter
    k0, k1 = key & low, key >> half
    for _ in range(10):
        p, q = (a & low) * u64(0xD2511F53), (c & low) * u64(0xCD9E8D57)
        a, b, c, d = (q >> half) ^ b ^ k0, q, (p >> half) ^ d ^ k1, p
        k0, k1 = k0 + u64(0x9E3779B9), k1 + u64(0xBB67AE85)
    return a, b, c, d


@inline
def _narrow_round(state: tuple[Any, Any, u64]) -> tuple[Any, Any, u64]:
    a, b, key = state
    p = (a & u64(0xFFFFFFFF)) * u64(0xD256D193)
    return (p >> u64(32)) ^ (b ^ key), p, key + u64(0x9E3779B9)


@inline
def _five_rounds(state: tuple[Any, Any, u64]) -> tuple[Any, Any, u64]:
    """Written out, because LLVM doesn't unroll a loop over wide vectors."""
    return _narrow_round(_narrow_round(_narrow_round(_narrow_round(_narrow_round(state)))))


@inline
def narrow_philox(a: Any, b: Any, key: u64) -> tuple[Any, Any]:
    """Philox2x32-10, whose counter is (a, b): two numbers, or two vectors, of 64 bits.

    Again, only the low 32 bits count.
    """
    a, b, _ = _five_rounds(_five_rounds((a, b, key)))
    return a, b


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
def _grab(words: Array, ways: u16, fractions: Array) -> None:
    halves = words.view(u16)  # Read as halves, twice as many lanes fit a vector.
    for i in range(len(fractions)):
        low, high = halves[2 * i], halves[2 * i + 1]
        rest = u16(high * ways)
        carries = u16(rest + u16((u32(low) * u32(ways)) >> u32(16))) < rest
        fractions[i] = high + u16(carries)


@helper
def grab_handfuls(words: Array, sides: int, fractions: Array) -> None:
    """Each word's high half, plus 1 where the low half carries it over into the next way."""
    if sides == 6:  # Only constants get the processor's fast 16-bit multiplication.
        _grab(words, u16(6**6), fractions)
    else:
        _grab(words, u16(sides ** handful_size(sides)), fractions)


@inline
def _read_die(fractions: Array, sides: u16, skip: u16, faces: Array) -> None:
    for i in range(len(faces)):
        faces[i] = u16((u32(u16(fractions[i] * skip)) * u32(sides)) >> u32(16)) + u16(1)


@helper
def read_die(fractions: Array, sides: int, die: int, faces: Array) -> None:
    """The face, from 1, of one die of each lane's handful."""
    skip = 1
    for _ in range(die):
        skip *= sides
    if sides == 6:
        _read_die(fractions, u16(6), u16(skip), faces)
    else:
        _read_die(fractions, u16(sides), u16(skip), faces)
