"""The kernel that rolls a pool in lanes, and the addresses of its dice.

A die's address is the seed, the trial, the side, the pool (a term of a sum, or a step of an
action), which roll of that pool it is, the *throw* (first, reroll, first explosion, second, ...)
and the die's number. One Philox block holds a word each for four trials, a quarter of a *run* of
trials apart.
"""

from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba import types

from sim.engine import dice
from sim.engine.arrays import Array
from sim.engine.dice import Block, u64
from sim.engine.halt import stop_if_halted
from sim.engine.jit import array, helper, inline, twin_kernels
from sim.engine.kannagara import rules
from sim.engine.kannagara.plan import Pool
from sim.engine.scratch import kept_by_thread, scratch
from sim.engine.tally import count_values

RUN = 1024
QUARTER = RUN // 4
FIRST_THROW, REROLL = 0, 1  # The nth explosion is throw REROLL + n.
KEGARE = 1 << 8  # The throw for the first point spent. Those for later points follow it.
NOT_COUNTED = -1
EVERY_TRIAL = np.empty(0, np.uint32)

# So many trials in a row from an address's, or chosen ones, counted from there. Those cost more.
Lanes: TypeAlias = int | Array


class Address(NamedTuple):
    """Which roll of which pool, in which trial."""

    seed: u64
    trial: u64
    side: int = 0
    pool: int = 0  # below 2**16
    roll: int = 0  # below 2**14


class PoolNumbers(NamedTuple):
    """A `Pool`, as kernels take it."""

    dice: int
    keep: int
    sides: int
    explosions: int
    top_score: int
    counted_above: int  # or NOT_COUNTED
    lowest: bool


class Buffers(NamedTuple):
    """Working memory for one run of trials. Each array has a lane a trial."""

    words: Array
    fractions: Array
    values: Array  # a row a die, and rows of zeros up to a multiple of four
    spare: Array
    chosen: Array  # each lane's trial, from the address's; or EVERY_TRIAL


def roll_kept(pool: Pool, at: Address, trials: Lanes, halt: Array) -> Array:
    """What `rules.pool_total` needs, for each of the trials."""
    start, skipped, chosen = lanes_of(at, trials)
    dtype, count = dtype_for(pool), trials if isinstance(trials, int) else len(trials)
    if not pool.keep:
        return np.zeros(count, dtype)
    out = np.empty(skipped + count, dtype)
    buffers = buffers_for(pool.dice, dtype)._replace(chosen=chosen)
    _roll[dtype](*numbers_of(pool), buffers, start, out, halt)
    stop_if_halted(halt)
    return out[skipped:]


def face_at(at: Address, throw: int, die: int, sides: int) -> int:
    """One face of one trial, for replays."""
    handful, within = divmod(die, dice.handful_size(sides))
    word, lane = divmod(int(at.trial) % RUN, QUARTER)
    block = dice.philox(_counter(at, at.trial // u64(RUN), lane, throw, handful), at.seed)
    return dice.face_in(block[word], sides, within)


def lanes_of(at: Address, trials: Lanes) -> tuple[Address, int, Array]:
    """Kernels start where a run does: that address, the lanes to skip, and `Buffers.chosen`."""
    earlier = int(at.trial) % RUN
    start = at._replace(trial=u64(int(at.trial) - earlier))
    if isinstance(trials, int):
        return start, earlier, EVERY_TRIAL
    return start, 0, trials.astype(np.uint32) + earlier


def dtype_for(pool: Pool) -> type[np.integer[Any]]:
    """Bytes, wherever they hold every die and the total."""
    return np.uint8 if max(pool.dice, pool.top, pool.keep * pool.top_score) < 256 else np.int32


@lru_cache(maxsize=256)
def numbers_of(pool: Pool) -> tuple[PoolNumbers, Array]:
    """The pool's numbers, and the faces that it rerolls."""
    above = min(max(pool.counted.highest_below, 0), pool.top) if pool.counted else NOT_COUNTED
    numbers = PoolNumbers(
        pool.dice, pool.keep, pool.sides, pool.explosions, pool.top_score, above, pool.lowest
    )
    return numbers, np.flatnonzero(rules.rerolled_faces(pool))


@kept_by_thread
def buffers_for(count: int, dtype: Any) -> Buffers:
    """Room for `count` dice."""
    words, fractions = scratch(np.uint32, 1, RUN)[0], scratch(np.uint16, 1, RUN)[0]
    values, spare = scratch(dtype, -(-count // 4) * 4, RUN), scratch(dtype, 16, RUN)
    return Buffers(words, fractions, values, spare, EVERY_TRIAL)


@inline
def later(at: Address, trials: int) -> Address:
    """The same roll, so many trials on."""
    return Address(at.seed, at.trial + u64(trials), at.side, at.pool, at.roll)


@inline
def _counter(at: Address, run: u64, lane: Any, throw: int, handful: int) -> Block:
    ours = u64(1 << 31 | at.side << 30 | at.roll << 16 | throw)  # The top bit is never Oracle's.
    return ours, u64(lane), run, u64(at.pool << 16 | handful)


@helper
def throw_handful(buffers: Buffers, at: Address, throw: int, handful: int, sides: int) -> None:
    """Fills in `buffers.fractions`, from which `dice.read_die` reads the faces."""
    words, chosen, run = buffers.words, buffers.chosen, at.trial // u64(RUN)
    for i in range(0 if len(chosen) else QUARTER):
        a, b, c, d = dice.philox(_counter(at, run, i, throw, handful), at.seed)
        words[i], words[QUARTER + i], words[2 * QUARTER + i], words[3 * QUARTER + i] = a, b, c, d
    for i in range(len(chosen)):  # Each lane makes a whole block, for its one word.
        trial = u64(chosen[i])
        counter = _counter(at, run + trial // u64(RUN), trial % u64(QUARTER), throw, handful)
        a, b, c, d = dice.philox(counter, at.seed)
        a, b = (c, d) if trial & u64(2 * QUARTER) else (a, b)
        words[i] = b if trial & u64(QUARTER) else a
    dice.grab_handfuls(words, sides, buffers.fractions[:RUN])


@helper
def _reroll(values: Array, again: Array, sides: int, buffers: Buffers) -> None:
    second, chosen = buffers.spare[0][:RUN], buffers.spare[1]
    narrow = values.dtype.type
    for die in range(len(values)):
        row = values[die]
        dice.read_die(buffers.fractions, sides, die, second)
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
            found |= rules.explodes(row[i], top_face)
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
            dice.read_die(buffers.fractions, pool.sides, die, faces)
            for i in range(RUN):
                last[i] = faces[i] & narrow(-narrow(rules.explodes(last[i], narrow(pool.sides))))
                value[i] += last[i]


@helper
def roll_run(pool: PoolNumbers, again: Array, whole: Buffers, start: Address, first: int) -> None:
    """Fills in `whole.values` with the dice of one run: that of the lanes from `first` on."""
    chosen = whole.chosen[first : first + RUN]
    buffers = Buffers(whole.words, whole.fractions, whole.values, whole.spare, chosen)
    at, size = later(start, 0 if len(chosen) else first), dice.handful_size(pool.sides)
    for handful in range(-(-pool.dice // size)):
        values = buffers.values[handful * size : min((handful + 1) * size, pool.dice)]
        throw_handful(buffers, at, FIRST_THROW, handful, pool.sides)
        for die in range(len(values)):
            dice.read_die(buffers.fractions, pool.sides, die, values[die][:RUN])
        if len(again):
            throw_handful(buffers, at, REROLL, handful, pool.sides)
            _reroll(values, again, pool.sides, buffers)
        if pool.explosions:
            _explode(values, pool, buffers, at, handful)


@helper
def _count_dice(values: Array, pool: PoolNumbers) -> None:
    above = values.dtype.type(pool.counted_above)
    for die in range(pool.dice):
        row = values[die]
        for i in range(RUN):
            row[i] = row[i] > above


@helper
def keep_dice(pool: PoolNumbers, buffers: Buffers, out: Array) -> None:
    """What `rules.pool_total` needs, from the scores in `buffers.values`, which it may change."""
    for die in range(pool.dice if pool.lowest else 0):
        row = buffers.values[die]
        for i in range(RUN):
            row[i] = rules.upside_down(row[i], pool.top_score)
    _find_bar(buffers.values, pool, buffers.spare[0][:RUN], buffers.spare[1][:RUN])
    _add_kept(buffers.values, pool.keep, buffers.spare[0], out)


@helper
def _find_bar(values: Array, pool: PoolNumbers, bar: Array, reach: Array) -> None:
    """Bit by bit, the highest value that `keep` dice reach."""
    narrow = values.dtype.type
    bit, keep = 1, narrow(pool.keep)
    while 2 * bit <= pool.top_score:
        bit *= 2
    bar[:] = 0
    while bit and pool.keep < pool.dice:
        _try_bit(values, narrow(bit), keep, bar, reach)
        bit //= 2


@helper
def _try_bit(values: Array, step: Any, keep: Any, bar: Array, reach: Array) -> None:
    narrow = values.dtype.type
    reach[:] = 0
    for die in range(0, len(values), 4):
        a, b, c, d = values[die], values[die + 1], values[die + 2], values[die + 3]
        for i in range(len(bar)):
            tried = narrow(bar[i] | step)
            first_two = narrow(narrow(a[i] >= tried) + narrow(b[i] >= tried))
            reach[i] += first_two + narrow(narrow(c[i] >= tried) + narrow(d[i] >= tried))
    for i in range(len(bar)):
        bar[i] |= narrow(narrow(reach[i] >= keep) * step)


@helper
def _add_kept(values: Array, keep: int, bar: Array, out: Array) -> None:
    for i in range(len(out)):
        out[i] = rules.kept_total(out.dtype.type(keep), bar[i], 0)
    for die in range(0, len(values), 4):
        a, b, c, d = values[die], values[die + 1], values[die + 2], values[die + 3]
        for i in range(len(out)):
            low = bar[i]
            out[i] += max(a[i], low) + max(b[i], low) + max(c[i], low) + max(d[i], low) - 4 * low


NUMBERS_TYPE = types.NamedTuple((*[types.int64] * 6, types.boolean), PoolNumbers)
ADDRESS_TYPE = types.NamedTuple((types.uint64, types.uint64, *[types.int64] * 3), Address)


def buffers_type(dtype: Any) -> Any:
    """The Numba type of `Buffers`."""
    words, rows = array(np.uint32), array(dtype, 2)
    return types.NamedTuple((words, array(np.uint16), rows, rows, words), Buffers)


def _signature(dtype: Any) -> Any:
    again, out, halt = array(np.int64), array(dtype), array(np.uint8)
    return NUMBERS_TYPE, again, buffers_type(dtype), ADDRESS_TYPE, out, halt


@twin_kernels(_signature, np.uint8, np.int32, meanwhile=[count_values])
def _roll(
    pool: PoolNumbers, again: Array, buffers: Buffers, at: Address, out: Array, halt: Array
) -> None:
    for first in range(0, len(out), RUN):
        if halt[0]:
            return
        roll_run(pool, again, buffers, at, first)
        if pool.counted_above != NOT_COUNTED:
            _count_dice(buffers.values, pool)
        keep_dice(pool, buffers, out[first : first + RUN])
