"""The kernel for a roll whose `roll` and `keep` differ from trial to trial.

Every lane throws as many dice as any needs, and blanks those that it doesn't. A lane that keeps
fewer than the most is given that many more dice on their top face, whose worth is taken off again.
So all lanes keep the same number, as `rolling.keep_dice` needs.
"""

from typing import Any

import numpy as np

from sim.engine.arrays import Array
from sim.engine.halt import stop_if_halted
from sim.engine.jit import array, helper, twin_kernels
from sim.engine.kannagara import rolling, rules
from sim.engine.kannagara.plan import Pool, dice_thrown
from sim.engine.kannagara.rolling import RUN, Address, Buffers, Lanes, PoolNumbers
from sim.engine.tally import count_values

_THROWN, _PADDED, _LOWEST = range(3)  # Rows of what the kernel is told of each lane.


def roll_varying(
    die: Pool, roll: Array, keep: Array, at: Address, trials: Lanes, halt: Array
) -> Array:
    """What the kept dice add up to in each trial. They are the dice that `roll_kept` rolls."""
    thrown, lowest, most_kept = dice_thrown(roll, keep), roll < keep, int(keep.max())
    if not most_kept:
        return keep
    padded = die._replace(dice=int((thrown - keep).max()) + most_kept, keep=most_kept)
    start, skipped, chosen = rolling.lanes_of(at, trials)
    dtype, lanes = rolling.dtype_for(padded), slice(skipped, skipped + len(roll))
    each = np.zeros((3, -(-lanes.stop // RUN) * RUN), dtype)
    each[_THROWN, lanes], each[_PADDED, lanes], each[_LOWEST, lanes] = (
        thrown,
        most_kept - keep,
        lowest,
    )
    each[_PADDED] += each[_THROWN]
    pool, again = rolling.numbers_of(padded._replace(dice=int(thrown.max())))
    buffers = rolling.buffers_for(padded.dice, dtype)._replace(chosen=chosen)
    out = np.empty(lanes.stop, dtype)
    _roll[dtype](pool, rolling.numbers_of(padded)[0], again, buffers, each, start, out, halt)
    stop_if_halted(halt)
    highest = out[lanes].astype(keep.dtype) - (most_kept - keep) * die.top
    total: Array = highest + lowest * (rules.upside_down(highest, keep * die.top) - highest)
    return total


@helper
def _pad(values: Array, pool: PoolNumbers, each: Array, first: int) -> None:
    thrown, padded, lowest = each[_THROWN][first:], each[_PADDED][first:], each[_LOWEST][first:]
    narrow = values.dtype.type
    top, blank = narrow(pool.top_score), narrow(0)
    for die in range(pool.dice):
        row, number = values[die], narrow(die)
        for i in range(RUN):
            face = row[i]
            score = narrow(rules.upside_down(face, top)) if lowest[i] else face
            filler = top if number < padded[i] else blank
            row[i] = score if number < thrown[i] else filler


def _signature(dtype: Any) -> Any:
    pools, again, buffers = [rolling.NUMBERS_TYPE] * 2, array(np.int64), rolling.buffers_type(dtype)
    return (
        *pools,
        again,
        buffers,
        array(dtype, 2),
        rolling.ADDRESS_TYPE,
        array(dtype),
        array(np.uint8),
    )


@twin_kernels(_signature, np.uint8, np.int32, meanwhile=[count_values])
def _roll(
    pool: PoolNumbers,
    padded: PoolNumbers,
    again: Array,
    whole: Buffers,
    each: Array,
    at: Address,
    out: Array,
    halt: Array,
) -> None:
    for first in range(0, len(out), RUN):
        if halt[0]:
            return
        rolling.roll_run(pool, again, whole, at, first)
        _pad(whole.values, padded, each, first)
        rolling.keep_dice(padded, whole, out[first : first + RUN])
