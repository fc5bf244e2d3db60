"""The addresses of a pool's dice, and how kernels throw them, a lane a trial.

A die's address is the seed, the trial, the side, the pool (a term of a sum, or a step of an
action), which roll of that pool it is, the *throw* (first, reroll, first explosion, second, ...)
and the die's number. One Philox block holds a word each for four trials, a quarter of a *run* of
trials apart. An action's trials don't stay in order, so each of them draws a block of its own, from
narrow Philox, whose key is the rest of the address.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numba import types

from sim.engine.kannagara.pool import Pool, explodes
from sim.engine.runtime import generator
from sim.engine.runtime.arrays import Array, kept_by_thread, rounded_up, scratch
from sim.engine.runtime.generator import Block, u64
from sim.engine.runtime.jit import array, helper, inline, register_bytes
from sim.engine.runtime.simd import filled, load, store, view

RUN = 1024
QUARTER = RUN // 4
FIRST_THROW, REROLL = 0, 1  # The nth explosion is throw REROLL + n.
KEGARE = 1 << 8  # The throw for the first point spent. Those for later points follow it.
NOT_COUNTED = -1
FEW_DICE = 8  # `Buffers.values` always has this many rows at least.
DTYPES = (np.uint8, np.int32)  # that `dtype_for` chooses from
EVERY_TRIAL = np.empty(0, np.uint32)
_LOW = u64(0xFFFFFFFF)
_LANES = np.arange(QUARTER, dtype=np.uint32)
_BLOCKS = register_bytes() // 4  # at a time: two registers for each word
_NARROW_BLOCKS = 2 * _BLOCKS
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

    words: Array
    fractions: Array
    values: Array  # a row a die, and rows of zeros up to a multiple of four
    spare: Array
    chosen: Array  # in an action, each lane's trial (low 32 bits), in whole vectors; or EVERY_TRIAL


def face_at(at: Address, throw: int, die: int, sides: int) -> int:
    """One face of one trial, for replays."""
    handful, within = divmod(die, generator.handful_size(sides))
    if at.in_action:
        first, key = _narrow_key(at, throw, handful)
        return generator.face_in(
            generator.narrow_philox(first, at.trial & _LOW, key)[0], sides, within
        )
    word, lane = divmod(int(at.trial) % RUN, QUARTER)
    block = generator.philox(_counter(at, at.trial // u64(RUN), u64(lane), throw, handful), at.seed)
    return generator.face_in(block[word], sides, within)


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
    words, fractions = scratch(np.uint32, 1, RUN)[0], scratch(np.uint16, 1, RUN)[0]
    values, spare = scratch(dtype, rows_for(count), RUN), scratch(dtype, 16, RUN)
    return Buffers(words, fractions, values, spare, EVERY_TRIAL)


@inline
def later(at: Address, trials: int) -> Address:
    """The same roll, so many trials on."""
    return Address(at.seed, at.trial + u64(trials), at.side, at.pool, at.roll, at.in_action)


@inline
def _counter(at: Address, run: u64, lane: Any, throw: int, handful: int) -> Block:
    ours = u64(1 << 31 | at.side << 30 | at.roll << 16 | throw)  # The top bit is never Oracle's.
    return ours, lane, run, u64(at.pool << 16 | handful)


@helper
def throw_handful(buffers: Buffers, at: Address, throw: int, handful: int, sides: int) -> None:
    """Fills in `buffers.fractions`, from which `generator.read_die` reads the faces."""
    if at.in_action:
        _draw_chosen(buffers.words, buffers.chosen, at, throw, handful)
    else:
        _draw_run(buffers.words, at, throw, handful)
    generator.grab_handfuls(buffers.words, sides, buffers.fractions[:RUN])


@inline
def _draw_run(words: Array, at: Address, throw: int, handful: int) -> None:
    run = at.trial // u64(RUN)
    for i in range(0, QUARTER, _BLOCKS):
        pairs = view(load(_LANES, i, _BLOCKS), u64)
        even = generator.philox(_counter(at, run, pairs, throw, handful), at.seed)
        odd = generator.philox(_counter(at, run, pairs >> 32, throw, handful), at.seed)
        store(words, i, generator.interleaved(even[0], odd[0]))
        store(words, QUARTER + i, generator.interleaved(even[1], odd[1]))
        store(words, 2 * QUARTER + i, generator.interleaved(even[2], odd[2]))
        store(words, 3 * QUARTER + i, generator.interleaved(even[3], odd[3]))


@inline
def _narrow_key(at: Address, throw: int, handful: int) -> tuple[u64, u64]:
    """The first word of a narrow counter, and its key. No pool has the lane QUARTER."""
    counter = _counter(at, at.trial >> u64(32), u64(QUARTER), throw, handful)
    first, key, _, _ = generator.philox(counter, at.seed)
    return first, key


@inline
def _draw_chosen(words: Array, chosen: Array, at: Address, throw: int, handful: int) -> None:
    word, key = _narrow_key(at, throw, handful)
    first = filled(word, u64, _BLOCKS)
    for i in range(0, len(chosen), _NARROW_BLOCKS):
        pairs = view(load(chosen, i, _NARROW_BLOCKS), u64)
        even = generator.narrow_philox(first, pairs, key)
        odd = generator.narrow_philox(first, pairs >> 32, key)
        store(words, i, generator.interleaved(even[0], odd[0]))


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
    buffers = Buffers(whole.words, whole.fractions, whole.values, whole.spare, chosen)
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
    words, rows = array(np.uint32), array(dtype, 2)
    return types.NamedTuple((words, array(np.uint16), rows, rows, words), Buffers)
