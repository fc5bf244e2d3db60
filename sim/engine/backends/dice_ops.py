"""The steps of a program that roll dice, and the addresses of those dice.

A die's address is the seed, trial, fight, turn, *stream* and its number in that stream. A stream
is one purpose (rolling, rerolling, aiming) of one position on one side, on one *occasion*: 0 for a
combatant's own roll in a turn, and another number for each roll of a power or a task step.

All of that but the trial is the same in every lane, so wide Philox boils it down, once, to a key
for narrow Philox, which costs each lane half as much. A narrow block has a word each for two
neighbouring positions. The hero and the foe at a position take half of the word's dice each.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types

from sim.engine.backends.arithmetic import LANES
from sim.engine.runtime import generator
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.generator import FRACTIONS, Block, u16, u64
from sim.engine.runtime.jit import array, helper, inline, register_bytes
from sim.engine.runtime.simd import (
    convert,
    filled,
    high_product,
    load,
    most,
    most_lane,
    store,
    view,
    where,
)

ROLLING, REROLLING, AIMING = range(3)
PURPOSES = 4  # Each side aims with words of its own.
PADDING = LANES  # spare lanes after those that are live
# Lanes at a time. Four registers of Philox keep the multiplier busy, and more would spill.
_BLOCKS = register_bytes() // 2
_PAIRS = _BLOCKS // 2


class Address(NamedTuple):
    """What all the lanes of one turn share."""

    seed: u64
    trial: u64  # any trial of the run: only the bits above the low 32 count
    fight: int
    turn: int


class DiceBuffers(NamedTuple):
    """Room to roll dice in. `halves` and `held` have a *slot* for each handful and purpose."""

    halves: Array  # four rows a slot: the low and the high half of each word of its latest block
    held: Array  # which block each slot holds, or -1
    faces: Array  # a row a die: its face, or 0 in a lane that doesn't roll it


def address_type() -> Any:
    return types.NamedTuple((types.uint64, types.uint64, types.int64, types.int64), Address)


def buffers_type(dtype: Any) -> Any:
    return types.NamedTuple((array(np.uint16, 2), array(np.int64), array(dtype, 2)), DiceBuffers)


def stream(purpose: int, side: int, position: int, occasion: int) -> int:
    """Its lowest bit chooses half of a word, the next one the word, and the others the block."""
    if purpose == AIMING:
        purpose, side = AIMING + side, 0
    return occasion << 14 | purpose << 12 | position << 1 | side


@helper
def _key(at: Address, stream: int, handful: int) -> Block:
    turn, block = u64(at.fight << 16 | at.turn), u64(handful << 16 | stream >> 2 & 0xFFF)
    trial = at.trial >> u64(32) | u64(stream >> 46 << 15)  # Trials stay below 2 ** 47.
    return generator.philox((trial, turn, block, u64(stream >> 14)), at.seed)


@inline
def _block(first: Any, trial: Any, key: u64) -> tuple[Any, Any]:
    # In the second word, the one part that varies by lane meets the fewest multiplications.
    return generator.narrow_philox(first, trial, key)


def word_at(at: Address, stream: int, handful: int) -> u64:
    """One word of the trial `at.trial`, for replays."""
    first, key, _, _ = _key(at, stream, handful)
    return u64(_block(first, u64(at.trial), key)[stream >> 1 & 1] & u64(0xFFFFFFFF))


def face_at(at: Address, stream: int, die: int, sides: int) -> int:
    """One face of the trial `at.trial`, for replays."""
    half = generator.handful_size(sides) // 2
    return generator.face_in(
        word_at(at, stream, die // half), sides, (stream & 1) * half + die % half
    )


@helper
def _draw(buffers: DiceBuffers, trials: Array, at: Address, stream: int, handful: int) -> int:
    """The first of this word's two rows in `halves`. It is drawn unless a neighbour's just was."""
    slot, halves = handful * PURPOSES + (stream >> 12 & 3), buffers.halves
    if buffers.held[slot] != stream >> 2:
        buffers.held[slot], key = stream >> 2, _key(at, stream, handful)
        first = filled(key[0], u64, _PAIRS)
        for i in range(0, len(trials) - PADDING, _BLOCKS):
            pairs = view(load(trials, i, _BLOCKS), u64)
            even, odd = _block(first, pairs, key[1]), _block(first, pairs >> 32, key[1])
            one, other = (
                generator.interleaved(even[0], odd[0]),
                generator.interleaved(even[1], odd[1]),
            )
            store(halves, (4 * slot, i), one)
            store(halves, (4 * slot + 1, i), one >> 16)
            store(halves, (4 * slot + 2, i), other)
            store(halves, (4 * slot + 3, i), other >> 16)
    return 4 * slot + (stream & 2)


@helper
def roll(line: Array, rows: Array, buffers: DiceBuffers, trials: Array, at: Address) -> int:
    """Fill `buffers.faces`, and return how many of its rows that took."""
    pool, stream, sides, live = line[2], line[3], line[4], len(trials) - PADDING
    halves, faces, largest = buffers.halves, buffers.faces, _largest(rows, pool, live)
    half = generator.handful_size(sides) // 2
    ways = generator.ways_of(sides, generator.handful_size(sides))
    skipped = generator.ways_of(sides, (stream & 1) * half)  # A foe takes the second half.
    for handful in range(-(-largest // half)):
        word, first = _draw(buffers, trials, at, stream, handful), handful * half
        for i in range(0, live, FRACTIONS):
            low, high = load(halves, (word, i), FRACTIONS), load(halves, (word + 1, i), FRACTIONS)
            fraction = (high + generator.carries(low, high, ways)) * skipped
            dice_rolled = load(rows, (pool, i), FRACTIONS)
            for die in range(first, min(first + half, largest)):
                face = convert(high_product(fraction, sides), faces) + 1
                store(faces, (die, i), where(dice_rolled > die, face, 0))
                fraction = fraction * sides
    return largest


@inline
def _largest(rows: Array, row: int, live: int) -> int:
    largest = filled(0, rows, LANES)
    store(rows, (row, live), largest)  # The spare lanes may hold anything until now.
    for i in range(0, live, LANES):
        largest = most(largest, load(rows, (row, i), LANES))
    found: int = most_lane(largest)
    return found


@inline
def count(line: Array, rows: Array, faces: Array, rolled: int, live: int) -> None:
    out, least_face = line[1], line[3]
    for i in range(0, live, LANES):
        found = filled(0, rows, LANES)
        for die in range(rolled):
            found = found + convert(load(faces, (die, i), LANES) >= least_face, rows)
        store(rows, (out, i), found)


@helper
def pick(line: Array, rows: Array, buffers: DiceBuffers, trials: Array, at: Address) -> None:
    """The same as `generator.below`, by halves."""
    out, word, halves = line[1], _draw(buffers, trials, at, line[3], 0), buffers.halves
    for i in range(0, len(trials) - PADDING, FRACTIONS):
        low, high = load(halves, (word, i), FRACTIONS), load(halves, (word + 1, i), FRACTIONS)
        among = convert(load(rows, (line[2], i), FRACTIONS), u16)
        store(rows, (out, i), high_product(high, among) + generator.carries(low, high, among))
