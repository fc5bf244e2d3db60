"""The steps of a program that roll dice, and the addresses of those dice.

A die's address is the seed, the trial, the loop, the turn, a *stream* and its number in that
stream. A stream is any number below 2**63, and means nothing here. Each stream has a row of dice,
and one pick that is independent of them.

Eight streams that differ only in their lowest three bits share the generator's blocks, so rolling
them one after another is cheap. Two neighbours take half of one word's handful each. A pick is
made from a whole word, but its low half so seldom matters that it is drawn only when it might.

The lanes of a strip are trials or, if they are *spread*, CELLS cells of each trial. Those meet the
same dice, so dice are drawn for each trial and not for each lane.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types

from sim.engine.runtime import ars, generator
from sim.engine.runtime.arrays import Array, scratch
from sim.engine.runtime.ars import DRAWN
from sim.engine.runtime.generator import carries, handful_size
from sim.engine.runtime.jit import array, inline, variable, vector_helper
from sim.engine.runtime.simd import (
    Vector,
    bits,
    convert,
    filled,
    high_product,
    least,
    load,
    narrowed,
    store,
    where,
)
from sim.engine.runtime.tally import SPREAD

CELLS = SPREAD  # that can share a trial's dice; also the lanes of every vector here

# The blocks of a stream are numbered. Those for its dice count from 2, one for each handful.
_PICK_HIGH, _PICK_LOW, _FIRST_HANDFUL = 0, 1, 2
_SLOTS = 64

# By the sides of a die, up to 100: how many dice of a word each of its two streams takes, how many
# ways all the word's dice can fall, and how many ways those of the first stream can.
_SIDES = np.maximum(np.arange(101), 2)
_HANDFULS = np.array([handful_size(sides) for sides in _SIDES])
_SHARES = np.minimum(_HANDFULS // 2, 3)
_WAYS, _SKIPPED = _SIDES**_HANDFULS, _SIDES**_SHARES


class Address(NamedTuple):
    """What all the lanes of a strip share."""

    seed: np.uint64
    trial: np.uint64  # below 2**48. Each lane adds an offset of its own.
    loop: int  # which of a trial's loops this is
    turn: int  # of that loop


class Lanes(NamedTuple):
    """Which trials the lanes of a strip are playing."""

    at: Address
    offsets: Array  # of each trial from `at.trial`, and at least CELLS more that mean nothing
    trials: int
    spread: int  # lanes for each trial: 1, or CELLS


class DiceBuffers(NamedTuple):
    """Room to roll dice in. The blocks that were drawn last are kept, each in a *slot*."""

    halves: Array  # a column for each trial; eight rows for each slot, and eight for low halves
    held: Array  # for each slot, the number of its block and its first stream; or -1
    faces: Array  # three rows, for spreading three dice over the cells of their trials


def new_buffers(lanes: int) -> DiceBuffers:
    halves, held = scratch(np.uint16, 8 * _SLOTS + 8, lanes), np.empty((_SLOTS, 2), np.int64)
    return DiceBuffers(halves, held, scratch(np.int8, 3, CELLS))


def buffers_type() -> Any:
    parts = array(np.uint16, 2), array(np.int64, 2), array(np.int8, 2)
    return types.NamedTuple(parts, DiceBuffers)


def address_type() -> Any:
    return types.NamedTuple((types.uint64, types.uint64, types.int64, types.int64), Address)


@inline
def _key_and_counter(at: Address, stream: int, block: int) -> tuple[ars.Pair, ars.Pair]:
    key = at.seed, np.uint64(at.loop << 32 | at.turn)
    return key, (at.trial | np.uint64(block << 48), np.uint64(stream >> 3))


def _half_at(at: Address, stream: int, block: int) -> int:
    return ars.block(*_key_and_counter(at, stream, block)) >> 16 * (stream & 7) & 0xFFFF


def face_at(at: Address, stream: int, die: int, sides: int) -> int:
    """One face, from 1, in the trial `at.trial`. Replays use this."""
    share = int(_SHARES[sides])
    low, high = (_half_at(at, s, _FIRST_HANDFUL + die // share) for s in (stream & ~1, stream | 1))
    return generator.face_in(high << 16 | low, sides, (stream & 1) * share + die % share)


def pick_at(at: Address, stream: int, among: int) -> int:
    """One of 0 to among - 1, in the trial `at.trial`. Replays use this."""
    return (_half_at(at, stream, _PICK_HIGH) << 16 | _half_at(at, stream, _PICK_LOW)) * among >> 32


@inline
def forget_blocks(buffers: DiceBuffers) -> None:
    """Call this before rolling for other trials, or at another address."""
    for slot in range(_SLOTS):
        buffers.held[slot, 0] = -1


@vector_helper
def _draw(halves: Array, row: int, lanes: Lanes, stream: int, block: int) -> None:
    key, counter = _key_and_counter(lanes.at, stream, block)
    for i in range(0, lanes.trials, DRAWN):
        ars.store_blocks(halves, (row, i), key, counter, load(lanes.offsets, i, DRAWN))


@vector_helper
def _rows_of(buffers: DiceBuffers, lanes: Lanes, stream: int, block: int) -> int:
    """The first of the eight rows that hold a block. It is drawn unless a slot still has it.

    Each number of block has two slots, since programs often take turns between two sets of streams.
    """
    held, slot = buffers.held, 2 * block % _SLOTS
    if held[slot, 0] >= 0 and (held[slot, 0] != block or held[slot, 1] != stream >> 3):
        slot += 1
    if held[slot, 0] != block or held[slot, 1] != stream >> 3:
        held[slot, 0], held[slot, 1] = block, stream >> 3
        _draw(buffers.halves, 8 * slot, lanes, stream, block)
    return 8 * slot


@inline
def _any_over(rows: Array, row: int, limit: int, live: int) -> bool:
    for i in range(0, live, CELLS):
        found = bits(load(rows, (row, i), CELLS) > limit)
        if found << np.uint64(max(i + CELLS - live, 0)):  # The spare lanes may hold anything.
            return True
    return False


@vector_helper
def count(one: Array, other: Array, rows: Array, lanes: Lanes, buffers: DiceBuffers) -> None:
    """Run two COUNT lines of the same dice, since reading the dice is most of the work.

    Each pass takes one word's dice, and the passes stop when no lane rolls any more.
    """
    pools, stream, sides, live = one[2], one[3], one[4], lanes.trials * lanes.spread
    halves, faces, first, block = buffers.halves, buffers.faces, 0, variable(_FIRST_HANDFUL)
    share, ways, skipped = _SHARES[sides], _WAYS[sides], _SKIPPED[sides] if stream & 1 else 1
    while first < 1 << 8 * rows.itemsize and _any_over(rows, pools, first, live):
        word = _rows_of(buffers, lanes, stream, block) + (stream & 6)
        counting = _Counting(pools, first, share, (one[1], one[5]), (other[1], other[5]))
        for i in range(0, lanes.trials, CELLS):
            low, high = load(halves, (word, i), CELLS), load(halves, (word + 1, i), CELLS)
            fraction = high + carries(low, high, ways)
            a = narrowed(high_product(fraction * skipped, sides))
            b = narrowed(high_product(fraction * (skipped * sides), sides))
            c = narrowed(high_product(fraction * (skipped * sides * sides), sides))
            if lanes.spread == 1:
                _count_three(counting, a, b, c, rows, i)
            else:
                store(faces, (0, 0), a)
                store(faces, (1, 0), b)
                store(faces, (2, 0), c)
        for k in range(lanes.trials if lanes.spread > 1 else 0):
            a, b = filled(faces[0, k], faces, CELLS), filled(faces[1, k], faces, CELLS)
            _count_three(counting, a, b, filled(faces[2, k], faces, CELLS), rows, CELLS * k)
        first, block = first + share, block + 1
    for i in range(0, 0 if first else live, CELLS):
        store(rows, (one[1], i), filled(0, rows, CELLS))
        store(rows, (other[1], i), filled(0, rows, CELLS))


class _Counting(NamedTuple):
    pools: int  # the row of how many dice each lane rolls
    first: int  # the number of the first of these dice
    dice: int  # how many of the three are real
    one: tuple[int, int]  # the row of a count, and the lowest face that it counts
    other: tuple[int, int]


@inline
def _count_three(of: _Counting, a: Vector, b: Vector, c: Vector, rows: Array, i: int) -> None:
    """Add three dice to two counts, in one vector. Their faces count from 0."""
    pools, zeros = load(rows, (of.pools, i), CELLS), filled(0, rows, CELLS)
    rolled = pools - least(pools, of.first)
    one = load(rows, (of.one[0], i), CELLS) if of.first else zeros
    other = load(rows, (of.other[0], i), CELLS) if of.first else zeros
    store(rows, (of.one[0], i), _plus(one, rolled, of.dice, of.one[1], a, b, c))
    store(rows, (of.other[0], i), _plus(other, rolled, of.dice, of.other[1], a, b, c))


@inline
def _plus(
    count: Vector, rolled: Vector, dice: int, face: int, a: Vector, b: Vector, c: Vector
) -> Vector:
    count = where((rolled > 0) & (a > face - 2), count + int(dice > 0), count)
    count = where((rolled > 1) & (b > face - 2), count + int(dice > 1), count)
    return where((rolled > 2) & (c > face - 2), count + int(dice > 2), count)


@inline
def _by_lane(by_trial: Array, row: int, i: int, spread: int) -> Vector:
    """For the vector of lanes from `i`, the values of their trials."""
    if spread > 1:
        return filled(by_trial[row, np.uint64(i) // np.uint64(CELLS)], by_trial, CELLS)
    return load(by_trial, (row, i), CELLS)


@vector_helper
def pick(line: Array, rows: Array, lanes: Lanes, buffers: DiceBuffers) -> None:
    out, stream, halves, spread = line[1], line[3], buffers.halves, lanes.spread
    if not _any_over(rows, line[2], variable(1), lanes.trials * spread):
        for i in range(0, lanes.trials * lanes.spread, CELLS):
            store(rows, (out, i), filled(0, rows, CELLS))
        return
    highs, lows = _rows_of(buffers, lanes, stream, variable(_PICK_HIGH)), len(halves) - 8
    for i in range(0, lanes.trials * lanes.spread, CELLS):
        high = _by_lane(halves, highs + (stream & 7), i, spread)
        among = convert(load(rows, (line[2], i), CELLS), np.uint16)
        picked, rest = high_product(high, among), high * among
        if bits(rest + among < rest):
            these = Lanes(lanes.at, lanes.offsets[i // spread :], CELLS // spread, spread)
            _draw(halves, lows, these, stream, variable(_PICK_LOW))
            low = _by_lane(halves, lows + (stream & 7), variable(0), spread)
            picked = picked + carries(low, high, among)
        store(rows, (out, i), picked)
