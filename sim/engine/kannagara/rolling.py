"""The kernels that roll a pool."""

from typing import Any

import numpy as np

from sim.engine.kannagara import throwing
from sim.engine.kannagara.keeping import keep_dice, keep_few_dice
from sim.engine.kannagara.plan import Pool
from sim.engine.kannagara.throwing import (
    FEW_DICE,
    NOT_COUNTED,
    RUN,
    Address,
    Buffers,
    PoolNumbers,
)
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.halt import stop_if_halted
from sim.engine.runtime.jit import array, helper, kernel, kernel_for_each


def roll_kept(pool: Pool, at: Address, trials: int, halt: Array) -> Array:
    """What `rules.pool_total` needs, for each of the trials."""
    (start, skipped), dtype = throwing.start_of_run(at), throwing.dtype_for(pool)
    if not pool.keep:
        return np.zeros(trials, dtype)
    out, (numbers, again) = np.empty(skipped + trials, dtype), throwing.numbers_of(pool)
    buffers = throwing.buffers_for(pool.dice, dtype)
    is_plain = not (pool.reroll or pool.explode or pool.counted)
    if is_plain and pool.dice <= FEW_DICE and dtype is np.uint8:
        _roll_few(numbers, buffers, start, out, halt)
    else:
        _roll[dtype](numbers, again, buffers, start, out, halt)
    stop_if_halted(halt)
    return out[skipped:]


def _signature(dtype: Any, *faces: Any) -> Any:
    buffers, out, halt = throwing.buffers_type(dtype), array(dtype), array(np.uint8)
    return throwing.NUMBERS_TYPE, *faces, buffers, throwing.ADDRESS_TYPE, out, halt


@kernel(lambda: [_signature(np.uint8)])
def _roll_few(pool: PoolNumbers, buffers: Buffers, at: Address, out: Array, halt: Array) -> None:
    """Most pools are a few plain dice, and a kernel for those alone compiles sooner."""
    for first in range(0, len(out), RUN):
        if halt[0]:
            return
        throwing.throw_run(pool, None, buffers, at, first)
        keep_few_dice(pool, buffers, out[first : first + RUN])


@kernel_for_each(lambda dtype: _signature(dtype, array(np.int64)), *throwing.DTYPES)
def _roll(
    pool: PoolNumbers, again: Array, buffers: Buffers, at: Address, out: Array, halt: Array
) -> None:
    for first in range(0, len(out), RUN):
        if halt[0]:
            return
        throwing.throw_run(pool, again, buffers, at, first)
        if pool.counted_above != NOT_COUNTED:
            _count_dice(buffers.values, pool)
        keep_dice(pool, buffers, out[first : first + RUN])


@helper
def _count_dice(values: Array, pool: PoolNumbers) -> None:
    above = values.dtype.type(pool.counted_above)
    for die in range(pool.dice):
        row = values[die]
        for i in range(RUN):
            row[i] = row[i] > above
