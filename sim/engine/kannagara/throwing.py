"""The addresses of a pool's dice, and how kernels throw them, a lane a trial.

A die's address is the seed, the trial, the side, the pool (a term of a sum, or a step of an
action), which roll of that pool it is, the *throw* (first, reroll, first explosion, second, ...)
and the die's number. A word's low and high half come from two of the generator's blocks, each of
which serves eight trials in a row. An action's trials don't stay in order, so there each trial has
a block of its own.
"""

from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba import types

from sim.engine.kannagara.pool import Pool, explodes
from sim.engine.runtime import ars, generator
from sim.engine.runtime.arrays import Array, kept_by_thread, rounded_up, scratch
from sim.engine.runtime.ars import DRAWN
from sim.engine.runtime.jit import array, helper, inline
from sim.engine.runtime.simd import load, store

RUN = 1024
FIRST_THROW, REROLL = 0, 1  # The nth explosion is throw REROLL + n.
KEGARE = 1 << 8  # The throw for the first point spent. Those for later points follow it.
NOT_COUNTED = -1
FEW_DICE = 8  # `Buffers.values` always has this many rows at least.
DTYPES = (np.uint8, np.int32)  # that `dtype_for` chooses from
EVERY_TRIAL = np.empty(0, np.uint32)
u64: TypeAlias = np.uint64
inline(rounded_up)  # The modules of these two do without Numba, so they are marked here.
inline(explodes)


class Address(NamedTuple):
    """Which roll of which pool, in which trial."""

    seed: u64
    trial: u64
    side: int = 0
    pool: int = 0  # below 2**16
    roll: int = 0  # below 2**14
    in_action: bool = False


class PoolNumbers(NamedTuple):
    """A `Pool`, as kernels take it."""

    dice: int
    keep: int
    sides: int
    explosions: int
    top_score: int
    counted_above: int  # or NOT_COUNTED
    lowest: bool
    counts_each_throw: bool
    counts_at_most: bool


class Buffers(NamedTuple):
    """Working memory for one run of trials. Each array has a lane a trial."""

    halves: Array  # of the words: a row of low ones, a row of high ones, and six spare rows
    fractions: Array
    values: Array  # a row a die, and rows of zeros up to a multiple of four
    spare: Array
    chosen: Array  # in an action, each lane's trial (low 32 bits), in whole vectors; or EVERY_TRIAL


def face_at(at: Address, throw: int, die: int, sides: int) -> int:
    """One face of one trial, for replays."""
    handful, within = divmod(die, generator.handful_size(sides))
    key, counter = _key_and_counter(at, throw, handful)
    if at.in_action:
        return generator.face_in(ars.block(key, (at.trial, counter[1])), sides, within)
    blocks = (ars.block(key, (counter[0], counter[1] | u64(half))) for half in (0, 1))
    low, high = (block >> 16 * (int(at.trial) % 8) & 0xFFFF for block in blocks)
    return generator.face_in(high << 16 | low, sides, within)


def start_of_run(at: Address) -> tuple[Address, int]:
    """Kernels start where a run does: that address, and the lanes to skip."""
    earlier = int(at.trial) % RUN
    return at._replace(trial=u64(int(at.trial) - earlier)), earlier


def dtype_for(pool: Pool) -> type[np.integer[Any]]:
    """Bytes, wherever they hold every die and the total."""
    return np.uint8 if max(pool.dice, pool.top, pool.keep * pool.top_score) < 256 else np.int32


@lru_cache(maxsize=256)
def numbers_of(pool: Pool) -> tuple[PoolNumbers, Array]:
    """The pool's numbers, and the faces that it rerolls."""
    above = min(max(pool.counted.highest_below, 0), pool.top) if pool.counted else NOT_COUNTED
    sizes = pool.dice, pool.keep, pool.sides, pool.explosions, pool.top_score, above
    flags = pool.lowest, pool.counts_each_throw, bool(pool.counted and pool.counted.at_most)
    return PoolNumbers(*sizes, *flags), np.array(sorted(pool.reroll), np.int64)


@inline
def rows_for(count: int) -> int:
    """How many rows of `Buffers.values` that many dice take."""
    return max(rounded_up(count, 4), FEW_DICE)


@kept_by_thread
def buffers_for(count: int, dtype: Any) -> Buffers:
    """Room for `count` dice."""
    halves, fractions = scratch(np.uint16, 8, RUN), scratch(np.uint16, 1, RUN)[0]
    values, spare = scratch(dtype, rows_for(count), RUN), scratch(dtype, 16, RUN)
    return Buffers(halves, fractions, values, spare, EVERY_TRIAL)


@inline
def later(at: Address, trials: int) -> Address:
    """The same roll, so many trials on."""
    return Address(at.seed, at.trial + u64(trials), at.side, at.pool, at.roll, at.in_action)


@inline
def _key_and_counter(at: Address, throw: int, handful: int) -> tuple[ars.Pair, ars.Pair]:
    """For the low halves of eight trials. No key of a program's dice has bit 62 set."""
    ours = u64(1 << 62 | at.in_action << 61 | at.side << 48 | at.pool << 32 | at.roll)
    return (at.seed, ours), (at.trial >> u64(3), u64(throw << 32 | handful << 1))


@helper
def throw_handful(buffers: Buffers, at: Address, throw: int, handful: int, sides: int) -> None:
    """Fills in `buffers.fractions`, from which `generator.read_die` reads the faces."""
    halves, chosen = buffers.halves, buffers.chosen
    key, (first, row) = _key_and_counter(at, throw, handful)
    if at.in_action:
        counter = at.trial >> u64(32) << u64(32), row
        for i in range(0, len(chosen), DRAWN):
            ars.store_blocks(halves, (0, i), key, counter, load(chosen, i, DRAWN))
    else:
        for i in range(0, RUN, DRAWN):
            trials = first + u64(i >> 3)
            store(halves, (0, i), ars.blocks_in_order(key, (trials, row)))
            store(halves, (1, i), ars.blocks_in_order(key, (trials, row | u64(1))))
    generator.grab_handfuls(halves, sides, buffers.fractions[:RUN])


@helper
def _reroll(values: Array, again: Array, sides: int, buffers: Buffers) -> None:
    second, chosen = buffers.spare[0][:RUN], buffers.spare[1]
    narrow = values.dtype.type
    for die in range(len(values)):
        row = values[die]
        generator.read_die(buffers.fractions, sides, die, second)
        chosen[:] = 0
        for face in again:
            for i in range(RUN):
                chosen[i] |= narrow(-narrow(row[i] == narrow(face)))
        for i in range(RUN):
            row[i] ^= (row[i] ^ second[i]) & chosen[i]


@helper
def _any_explode(latest: Array, sides: int) -> bool:
    found, top_face = False, latest.dtype.type(sides)
    for die in range(len(latest)):
        row = latest[die]
        for i in range(RUN):
            found |= explodes(row[i], top_face)
    return found


@helper
def _explode(values: Array, pool: PoolNumbers, buffers: Buffers, at: Address, handful: int) -> None:
    narrow = values.dtype.type
    latest, faces = buffers.spare[1 : 1 + len(values)], buffers.spare[0][:RUN]
    for die in range(len(values)):
        for i in range(RUN):
            latest[die, i] = values[die, i]
    for nth in range(1, pool.explosions + 1):
        if not _any_explode(latest, pool.sides):
            break
        throw_handful(buffers, at, REROLL + nth, handful, pool.sides)
        for die in range(len(values)):
            value, last = values[die], latest[die]
            generator.read_die(buffers.fractions, pool.sides, die, faces)
            for i in range(RUN):
                last[i] = faces[i] & narrow(-narrow(explodes(last[i], narrow(pool.sides))))
                value[i] += last[i]


@helper
def throw_run(
    pool: PoolNumbers, again: Array | None, whole: Buffers, start: Address, first: int
) -> None:
    """Fills in `whole.values` with the dice of one run: that of the lanes from `first` on.

    `again` has the faces to reroll. With None, rerolls and explosions aren't even compiled.
    """
    chosen = whole.chosen[first : first + RUN]
    buffers = Buffers(whole.halves, whole.fractions, whole.values, whole.spare, chosen)
    at, size = later(start, 0 if start.in_action else first), generator.handful_size(pool.sides)
    for handful in range(-(-pool.dice // size)):
        values = buffers.values[handful * size : min((handful + 1) * size, pool.dice)]
        throw_handful(buffers, at, FIRST_THROW, handful, pool.sides)
        for die in range(len(values)):
            generator.read_die(buffers.fractions, pool.sides, die, values[die][:RUN])
        if again is not None and len(again):
            throw_handful(buffers, at, REROLL, handful, pool.sides)
            _reroll(values, again, pool.sides, buffers)
        if again is not None and pool.explosions:
            _explode(values, pool, buffers, at, handful)


NUMBERS_TYPE = types.NamedTuple((*[types.int64] * 6, *[types.boolean] * 3), PoolNumbers)
ADDRESS_TYPE = types.NamedTuple(
    (types.uint64, types.uint64, *[types.int64] * 3, types.boolean), Address
)


def buffers_type(dtype: Any) -> Any:
    """The Numba type of `Buffers`."""
    parts = array(np.uint16, 2), array(np.uint16), *[array(dtype, 2)] * 2, array(np.uint32)
    return types.NamedTuple(parts, Buffers)
