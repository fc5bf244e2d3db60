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

from sim.engine import dice
from sim.engine.arrays import Array
from sim.engine.dice import Block, u16, u32, u64
from sim.engine.jit import array, helper, inline, register_bytes
from sim.engine.simd import Vector, convert, filled, load, most, most_lane, store, view, where
from sim.engine.vm.arithmetic import LANES

ROLLING, REROLLING, AIMING = range(3)
PURPOSES = 4  # Each side aims with words of its own.
PADDING = LANES  # spare lanes after those that are live
# Lanes at a time. Four registers of Philox keep the multiplier busy, and more would spill.
_BLOCKS, _DICE = register_bytes() // 2, 64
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
    factors: Array  # room for two vectors


def address_type() -> Any:
    return types.NamedTuple((types.uint64, types.uint64, types.int64, types.int64), Address)


def buffers_type(dtype: Any) -> Any:
    halves = array(np.uint16, 2)
    return types.NamedTuple((halves, array(np.int64), array(dtype, 2), halves), DiceBuffers)


def stream(purpose: int, side: int, position: int, occasion: int) -> int:
    """Its lowest bit chooses half of a word, the next one the word, and the others the block."""
    if purpose == AIMING:
        purpose, side = AIMING + side, 0
    return occasion << 14 | purpose << 12 | position << 1 | side


@helper
def _key(at: Address, stream: int, handful: int) -> Block:
    turn, block = u64(at.fight << 16 | at.turn), u64(handful << 16 | stream >> 2 & 0xFFF)
    return dice.philox((at.trial >> u64(32), turn, block, u64(stream >> 14)), at.seed)


@inline
def _block(first: Any, trial: Any, key: u64) -> tuple[Any, Any]:
    # In the second word, the one part that varies by lane meets the fewest multiplications.
    return dice.narrow_philox(first, trial, key)


def word_at(at: Address, stream: int, handful: int) -> u64:
    """One word of the trial `at.trial`, for replays."""
    first, key, _, _ = _key(at, stream, handful)
    return u64(_block(first, u64(at.trial), key)[stream >> 1 & 1] & u64(0xFFFFFFFF))


def face_at(at: Address, stream: int, die: int, sides: int) -> int:
    """One face of the trial `at.trial`, for replays."""
    half = dice.handful_size(sides) // 2
    return dice.face_in(word_at(at, stream, die // half), sides, (stream & 1) * half + die % half)


@helper
def _draw(buffers: DiceBuffers, trials: Array, at: Address, stream: int, handful: int) -> int:
    """The first of this word's two rows in `halves`. It is drawn unless a neighbour's just was."""
    slot, halves = handful * PURPOSES + (stream >> 12 & 3), buffers.halves
    if buffers.held[slot] != stream >> 2:
        buffers.held[slot], key = stream >> 2, _key(at, stream, handful)
        first = filled(key[0], u64, _PAIRS)
        for i in range(0, len(trials) - PADDING, _BLOCKS):
            # Philox needs 64 bits a lane. Even and odd lanes go apart, which takes no shuffling.
            pairs = view(load(trials, i, _BLOCKS), u64)
            even, odd = _block(first, pairs, key[1]), _block(first, pairs >> 32, key[1])
            one = view(even[0] & 0xFFFFFFFF | odd[0] << 32, u32)
            other = view(even[1] & 0xFFFFFFFF | odd[1] << 32, u32)
            store(halves, (4 * slot, i), one)
            store(halves, (4 * slot + 1, i), one >> 16)
            store(halves, (4 * slot + 2, i), other)
            store(halves, (4 * slot + 3, i), other >> 16)
    return 4 * slot + (stream & 2)


@inline
def _high_half(a: Vector, b: Vector) -> Vector:
    """Of the product of two 16-bit numbers."""
    return convert(convert(a, u32) * convert(b, u32) >> 16, u16)


@inline
def _carries(low: Vector, high: Vector, ways: Vector) -> Vector:
    """1 where a word's low half takes it over into the next of so many ways, and else 0."""
    rest = high * ways
    return convert(rest + _high_half(low, ways) < rest, u16)


@helper
def roll(line: Array, rows: Array, buffers: DiceBuffers, trials: Array, at: Address) -> int:
    """Fill `buffers.faces`, and return how many of its rows that took."""
    pool, stream, sides, live = line[2], line[3], line[4], len(trials) - PADDING
    halves, _, faces, factors = buffers
    half, largest = dice.handful_size(sides) // 2, _largest(rows, pool, live)
    ways = skipped = 1
    for die in range(dice.handful_size(sides)):
        ways *= sides
        if stream & 1 and die < half:
            skipped *= sides
    # LLVM finds the processor's fast multiplication only for factors that it loads in the loop.
    store(factors, (0, 0), filled(ways, u16, _DICE))
    store(factors, (1, 0), filled(sides, u16, _DICE))
    for handful in range(-(-largest // half)):
        word, first = _draw(buffers, trials, at, stream, handful), handful * half
        for i in range(0, live, _DICE):
            low, high = load(halves, (word, i), _DICE), load(halves, (word + 1, i), _DICE)
            fraction = (high + _carries(low, high, load(factors, (0, 0), _DICE))) * skipped
            dice_rolled = load(rows, (pool, i), _DICE)
            for die in range(first, min(first + half, largest)):
                each_side = load(factors, (1, 0), _DICE)
                face = convert(_high_half(fraction, each_side), faces) + 1
                store(faces, (die, i), where(dice_rolled > die, face, 0))
                fraction = fraction * each_side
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
    """The same as `dice.below`, by halves."""
    out, word, halves = line[1], _draw(buffers, trials, at, line[3], 0), buffers.halves
    for i in range(0, len(trials) - PADDING, _DICE):
        low, high = load(halves, (word, i), _DICE), load(halves, (word + 1, i), _DICE)
        among = convert(load(rows, (line[2], i), _DICE), u16)
        store(rows, (out, i), _high_half(high, among) + _carries(low, high, among))
