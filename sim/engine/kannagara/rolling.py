"""The kernel that rolls a pool in lanes, and the addresses of its dice.

A die's address is the seed, the trial, the side, the roll of a larger action, the *throw* (first,
reroll, first explosion, second, ...) and its number. One Philox block holds a word each for four
trials, a quarter of a *run* of trials apart.
"""

from functools import lru_cache
from typing import Any, NamedTuple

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


class Address(NamedTuple):
    seed: u64
    trial: u64
    side: int
    roll: int


class _Numbers(NamedTuple):
    dice: int
    keep: int
    sides: int
    explosions: int
    top: int
    lowest: bool


class _Tray(NamedTuple):
    words: Array
    fractions: Array
    values: Array  # a row a die, and rows of zeros up to a multiple of four
    spare: Array


def roll_kept(pool: Pool, at: Address, trials: int, halt: Array) -> Array:
    """What `rules.pool_total` needs, for each trial from `at.trial` on."""
    skipped = int(at.trial) % RUN
    lane = np.uint8 if max(pool.dice, pool.top, pool.keep * pool.top) < 256 else np.int32
    if not pool.keep:
        return np.zeros(trials, lane)
    out = np.empty(skipped + trials, lane)
    start = Address(at.seed, u64(int(at.trial) - skipped), at.side, at.roll)
    _roll[lane](*_numbers(pool), _tray(pool.dice, lane), start, out, halt)
    stop_if_halted(halt)
    return out[skipped:]


def face_at(at: Address, throw: int, die: int, sides: int) -> int:
    """One face of one trial, for replays."""
    handful, within = divmod(die, dice.handful_size(sides))
    word, lane = divmod(int(at.trial) % RUN, QUARTER)
    block = dice.philox(_counter(at, lane, throw, handful), at.seed)
    return dice.face_in(block[word], sides, within)


@lru_cache(maxsize=256)
def _numbers(pool: Pool) -> tuple[_Numbers, Array]:
    numbers = _Numbers(pool.dice, pool.keep, pool.sides, pool.explosions, pool.top, pool.lowest)
    return numbers, np.flatnonzero(rules.rerolled_faces(pool))


@kept_by_thread
def _tray(count: int, lane: Any) -> _Tray:
    words, fractions = scratch(np.uint32, 1, RUN)[0], scratch(np.uint16, 1, RUN)[0]
    return _Tray(words, fractions, scratch(lane, -(-count // 4) * 4, RUN), scratch(lane, 16, RUN))


@inline
def _counter(at: Address, lane: int, throw: int, handful: int) -> Block:
    run = at.trial // u64(RUN)
    ours = u64(1 << 31 | at.side << 30 | at.roll << 16 | throw)  # The top bit is never Oracle's.
    return ours, u64(lane), run, u64(handful)


@helper
def _throw(tray: _Tray, at: Address, throw: int, handful: int, sides: int) -> None:
    words = tray.words
    for i in range(QUARTER):
        a, b, c, d = dice.philox(_counter(at, i, throw, handful), at.seed)
        words[i], words[QUARTER + i], words[2 * QUARTER + i], words[3 * QUARTER + i] = a, b, c, d
    dice.grab_handfuls(words, sides, tray.fractions[:RUN])


@helper
def _reroll(values: Array, again: Array, sides: int, tray: _Tray) -> None:
    second, chosen = tray.spare[0][:RUN], tray.spare[1]
    narrow = values.dtype.type
    for die in range(len(values)):
        row = values[die]
        dice.read_die(tray.fractions, sides, die, second)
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
def _explode(values: Array, pool: _Numbers, tray: _Tray, at: Address, handful: int) -> None:
    narrow = values.dtype.type
    latest, faces = tray.spare[1 : 1 + len(values)], tray.spare[0][:RUN]
    for die in range(len(values)):
        for i in range(RUN):
            latest[die, i] = values[die, i]
    for nth in range(1, pool.explosions + 1):
        if not _any_explode(latest, pool.sides):
            break
        _throw(tray, at, REROLL + nth, handful, pool.sides)
        for die in range(len(values)):
            value, last = values[die], latest[die]
            dice.read_die(tray.fractions, pool.sides, die, faces)
            for i in range(RUN):
                last[i] = faces[i] & narrow(-narrow(rules.explodes(last[i], narrow(pool.sides))))
                value[i] += last[i]


@helper
def _roll_dice(pool: _Numbers, again: Array, tray: _Tray, at: Address) -> None:
    size = dice.handful_size(pool.sides)
    for handful in range(-(-pool.dice // size)):
        values = tray.values[handful * size : min((handful + 1) * size, pool.dice)]
        _throw(tray, at, FIRST_THROW, handful, pool.sides)
        for die in range(len(values)):
            dice.read_die(tray.fractions, pool.sides, die, values[die][:RUN])
        if len(again):
            _throw(tray, at, REROLL, handful, pool.sides)
            _reroll(values, again, pool.sides, tray)
        if pool.explosions:
            _explode(values, pool, tray, at, handful)
    for die in range(pool.dice if pool.lowest else 0):
        row = tray.values[die]
        for i in range(RUN):
            row[i] = rules.upside_down(row[i], pool.top)


@helper
def _find_bar(values: Array, pool: _Numbers, bar: Array, reach: Array) -> None:
    """Bit by bit, the highest value that `keep` dice reach."""
    narrow = values.dtype.type
    bit, keep = 1, narrow(pool.keep)
    while 2 * bit <= pool.top:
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


def _signature(lane: Any) -> Any:
    numbers = types.NamedTuple((*[types.int64] * 5, types.boolean), _Numbers)
    tray = types.NamedTuple((array(np.uint32), array(np.uint16), *[array(lane, 2)] * 2), _Tray)
    address = types.NamedTuple((types.uint64, types.uint64, types.int64, types.int64), Address)
    return numbers, array(np.int64), tray, address, array(lane), array(np.uint8)


@twin_kernels(_signature, np.uint8, np.int32, meanwhile=[count_values])
def _roll(pool: _Numbers, again: Array, tray: _Tray, at: Address, out: Array, halt: Array) -> None:
    for first in range(0, len(out), RUN):
        if halt[0]:
            return
        _roll_dice(pool, again, tray, Address(at.seed, at.trial + u64(first), at.side, at.roll))
        _find_bar(tray.values, pool, tray.spare[0][:RUN], tray.spare[1][:RUN])
        _add_kept(tray.values, pool.keep, tray.spare[0], out[first : first + RUN])
