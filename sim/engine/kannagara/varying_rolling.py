"""The kernel for a roll whose `roll` and `keep` differ from trial to trial.

Every lane throws as many dice as any needs, and blanks those that it doesn't. A lane that keeps
fewer than the most is given that many more dice on their top face, whose worth is taken off again.
So all lanes keep the same number, as `keep_dice` needs.
"""

from typing import Any

import numpy as np

from sim.engine.arrays import Array
from sim.engine.halt import stop_if_halted
from sim.engine.jit import array, helper, kernel_for_each
from sim.engine.kannagara import rules, throwing
from sim.engine.kannagara.keeping import keep_dice
from sim.engine.kannagara.plan import Pool, dice_thrown
from sim.engine.kannagara.throwing import RUN, Address, Buffers, Lanes, PoolNumbers

_THROWN, _KEEP, _LOWEST = range(3)  # Rows of what the kernel is told of each lane.


def roll_varying(
    die: Pool, roll: Array, keep: Array, at: Address, trials: Lanes, halt: Array
) -> Array:
    """What the kept dice add up to in each trial. They are the dice that `roll_kept` rolls."""
    thrown, most_kept = dice_thrown(roll, keep), int(keep.max())
    if not most_kept:
        return keep
    padded = die._replace(dice=int((thrown - keep).max()) + most_kept, keep=most_kept)
    start, skipped, chosen = throwing.lanes_of(at, trials)
    dtype, lanes = throwing.dtype_for(padded), slice(skipped, skipped + len(roll))
    each = np.empty(
        (3, -(-lanes.stop // RUN) * RUN), dtype
    )  # Nobody reads the other lanes' totals.
    each[_THROWN, lanes], each[_KEEP, lanes], each[_LOWEST, lanes] = thrown, keep, roll < keep
    pool, again = throwing.numbers_of(padded._replace(dice=int(thrown.max())))
    buffers = throwing.buffers_for(padded.dice, dtype)._replace(chosen=chosen)
    out = np.empty(lanes.stop, dtype)
    _roll[dtype](pool, throwing.numbers_of(padded)[0], again, buffers, each, start, out, halt)
    stop_if_halted(halt)
    return out[lanes]


@helper
def _pad(values: Array, pool: PoolNumbers, each: Array, first: int) -> None:
    thrown, keep, lowest = each[_THROWN][first:], each[_KEEP][first:], each[_LOWEST][first:]
    narrow = values.dtype.type
    top, blank = narrow(pool.top_score), narrow(0)
    for die in range(pool.dice):
        row, number = values[die], narrow(die)
        for i in range(RUN):
            face, padded = row[i], narrow(thrown[i] + pool.keep - keep[i])
            score = narrow(rules.upside_down(face, top)) if lowest[i] else face
            filler = top if number < padded else blank
            row[i] = score if number < thrown[i] else filler


@helper
def _unpad(kept: Array, pool: PoolNumbers, each: Array, first: int) -> None:
    keep, lowest, narrow = each[_KEEP][first:], each[_LOWEST][first:], kept.dtype.type
    for i in range(len(kept)):
        most = narrow(keep[i] * pool.top_score)
        highest = narrow(kept[i] - pool.keep * pool.top_score + most)
        kept[i] = narrow(rules.upside_down(highest, most)) if lowest[i] else highest


def _signature(dtype: Any) -> Any:
    pool, again, buffers = throwing.NUMBERS_TYPE, array(np.int64), throwing.buffers_type(dtype)
    each, out, halt = array(dtype, 2), array(dtype), array(np.uint8)
    return pool, pool, again, buffers, each, throwing.ADDRESS_TYPE, out, halt


@kernel_for_each(_signature, *throwing.DTYPES)
def _roll(
    pool: PoolNumbers,
    padded: PoolNumbers,
    again: Array,
    buffers: Buffers,
    each: Array,
    at: Address,
    out: Array,
    halt: Array,
) -> None:
    for first in range(0, len(out), RUN):
        if halt[0]:
            return
        throwing.throw_run(pool, again, buffers, at, first)
        _pad(buffers.values, padded, each, first)
        keep_dice(padded, buffers, out[first : first + RUN])
        _unpad(out[first : first + RUN], padded, each, first)
