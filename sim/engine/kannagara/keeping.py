"""How kernels add up the dice that are kept, with one trial in each lane.

A few dice are sorted in the processor's registers. More dice are not sorted at all. Call the worst
die that is kept the *bar*: the total is `keep` times the bar, plus what each die shows above it.
"""

from typing import Any

import numpy as np

from sim.engine.kannagara import throwing
from sim.engine.kannagara.pool import Pool, throws_that_count, upside_down
from sim.engine.kannagara.throwing import FEW_DICE, NOT_COUNTED, RUN, Address, Buffers, PoolNumbers
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.jit import helper, inline, register_bytes, variable
from sim.engine.runtime.simd import Vector, copy_lanes, filled, least, load, most, store

_LANES = register_bytes()
inline(throws_that_count)  # Their module does without Numba, so they are marked here.
inline(upside_down)


def lanes_for(pool: Pool, at: Address, trials: Array | int) -> tuple[Address, slice, Buffers]:
    """Where a kernel starts, which of its lanes are wanted, and its working memory.

    `trials` is how many to play from `at.trial` on or, in an action, the number of each.
    """
    buffers = throwing.buffers_for(pool.dice, throwing.dtype_for(pool))
    if isinstance(trials, int):
        start, skipped = throwing.start_of_run(at)
        return start, slice(skipped, skipped + trials), buffers
    chosen = np.pad(trials.astype(np.uint32), (0, -len(trials) % RUN))
    return at, slice(0, len(trials)), buffers._replace(chosen=chosen)


@helper
def score_dice(pool: PoolNumbers, values: Array) -> None:
    """In a pool that counts its dice, replace what each die shows by its score."""
    above = values.dtype.type(pool.counted_above)
    for die in range(0 if pool.counted_above == NOT_COUNTED else pool.dice):
        row = values[die]
        if pool.counts_each_throw:
            for i in range(RUN):
                row[i] = throws_that_count(variable(row[i]), pool.sides, above, pool.counts_at_most)
        else:
            for i in range(RUN):
                row[i] = row[i] > above


@helper
def keep_dice(pool: PoolNumbers, buffers: Buffers, out: Array) -> None:
    """Add up the scores in `buffers.values` for `Pool.total`. This may overwrite the scores."""
    if pool.dice <= FEW_DICE:
        keep_few_dice(pool, buffers, out)
    else:
        _turn_over(pool, buffers.values)
        _find_bar(buffers.values, pool, buffers.spare[0][:RUN], buffers.spare[1][:RUN])
        _add_kept(buffers.values, pool.keep, buffers.spare[0], out)


@helper
def keep_few_dice(pool: PoolNumbers, buffers: Buffers, out: Array) -> None:
    """`keep_dice` for eight dice or fewer, by a sorting network of 19 comparisons."""
    values, totals = buffers.values, buffers.spare[0]
    _turn_over(pool, values)
    for i in range(0, len(out), _LANES):
        a, b, c, d = _sorted_four(values, variable(0), i)
        e, f, g, h = _sorted_four(values, variable(4), i)
        (a, e), (b, f), (c, g), (d, h) = _sorted(a, e), _sorted(b, f), _sorted(c, g), _sorted(d, h)
        (c, e), (d, f) = _sorted(c, e), _sorted(d, f)
        (b, c), (d, e), (f, g) = _sorted(b, c), _sorted(d, e), _sorted(f, g)
        total = filled(0, values, _LANES)
        for place, score in enumerate((a, b, c, d, e, f, g, h)):
            if place < pool.keep:
                total = total + score
        store(totals, i, total)
    copy_lanes(totals, 0, out, 0, len(out))


@inline
def _sorted(a: Vector, b: Vector) -> tuple[Vector, Vector]:
    """The two in order, with the higher first."""
    return most(a, b), least(a, b)


@inline
def _sorted_four(values: Array, die: int, i: int) -> tuple[Vector, Vector, Vector, Vector]:
    a, b = _sorted(load(values, (die, i), _LANES), load(values, (die + 1, i), _LANES))
    c, d = _sorted(load(values, (die + 2, i), _LANES), load(values, (die + 3, i), _LANES))
    (a, c), (b, d) = _sorted(a, c), _sorted(b, d)
    b, c = _sorted(b, c)
    return a, b, c, d


@helper
def _turn_over(pool: PoolNumbers, values: Array) -> None:
    """Turn the scores upside down, if the lowest are kept."""
    for die in range(pool.dice if pool.lowest else 0):
        row = values[die]
        for i in range(RUN):
            row[i] = upside_down(row[i], pool.top_score)


@helper
def _find_bar(values: Array, pool: PoolNumbers, bar: Array, reach: Array) -> None:
    """Find the highest value that `keep` dice reach, one bit at a time."""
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
        bar[i] = narrow(bar[i] | step) if reach[i] >= keep else bar[i]


@helper
def _add_kept(values: Array, keep: int, bar: Array, out: Array) -> None:
    for i in range(len(out)):
        out[i] = out.dtype.type(keep) * bar[i]
    for die in range(0, len(values), 4):
        a, b, c, d = values[die], values[die + 1], values[die + 2], values[die + 3]
        for i in range(len(out)):
            low = bar[i]
            out[i] += max(a[i], low) + max(b[i], low) + max(c[i], low) + max(d[i], low) - 4 * low
