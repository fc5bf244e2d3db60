"""How kernels add up the dice that are kept, a lane a trial.

A few dice are sorted in the processor's registers. More are not sorted: `rules` explains the bar.
"""

from typing import Any

from sim.engine.arrays import Array
from sim.engine.jit import helper, inline
from sim.engine.kannagara import rules
from sim.engine.kannagara.throwing import FEW_DICE, RUN, Buffers, PoolNumbers


@helper
def keep_dice(pool: PoolNumbers, buffers: Buffers, out: Array) -> None:
    """What `rules.pool_total` needs, from the scores in `buffers.values`, which it may change."""
    if pool.dice <= FEW_DICE:
        keep_few_dice(pool, buffers.values, out)
    else:
        _turn_over(pool, buffers.values)
        _find_bar(buffers.values, pool, buffers.spare[0][:RUN], buffers.spare[1][:RUN])
        _add_kept(buffers.values, pool.keep, buffers.spare[0], out)


@helper
def keep_few_dice(pool: PoolNumbers, values: Array, out: Array) -> None:
    """`keep_dice` for eight dice or fewer, by a sorting network of 19 comparisons."""
    _turn_over(pool, values)
    kept = (
        _mask(values, pool.keep > 0),
        _mask(values, pool.keep > 1),
        _mask(values, pool.keep > 2),
        _mask(values, pool.keep > 3),
        _mask(values, pool.keep > 4),
        _mask(values, pool.keep > 5),
        _mask(values, pool.keep > 6),
        _mask(values, pool.keep > 7),
    )
    rows = values[0], values[1], values[2], values[3], values[4], values[5], values[6], values[7]
    for i in range(len(out)):
        a, b, c, d = _sorted_four(rows[0][i], rows[1][i], rows[2][i], rows[3][i])
        e, f, g, h = _sorted_four(rows[4][i], rows[5][i], rows[6][i], rows[7][i])
        (a, e), (b, f), (c, g), (d, h) = _sorted(a, e), _sorted(b, f), _sorted(c, g), _sorted(d, h)
        (c, e), (d, f) = _sorted(c, e), _sorted(d, f)
        (b, c), (d, e), (f, g) = _sorted(b, c), _sorted(d, e), _sorted(f, g)
        first_four = (a & kept[0]) + (b & kept[1]) + (c & kept[2]) + (d & kept[3])
        out[i] = first_four + (e & kept[4]) + (f & kept[5]) + (g & kept[6]) + (h & kept[7])


@inline
def _mask(like: Array, wanted: bool) -> Any:
    """All ones, or all zeros."""
    return like.dtype.type(-int(wanted))


@inline
def _sorted(a: Any, b: Any) -> tuple[Any, Any]:
    """Highest first."""
    return max(a, b), min(a, b)


@inline
def _sorted_four(a: Any, b: Any, c: Any, d: Any) -> tuple[Any, Any, Any, Any]:
    (a, b), (c, d) = _sorted(a, b), _sorted(c, d)
    (a, c), (b, d) = _sorted(a, c), _sorted(b, d)
    b, c = _sorted(b, c)
    return a, b, c, d


@helper
def _turn_over(pool: PoolNumbers, values: Array) -> None:
    """If the lowest are kept."""
    for die in range(pool.dice if pool.lowest else 0):
        row = values[die]
        for i in range(RUN):
            row[i] = rules.upside_down(row[i], pool.top_score)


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
        bar[i] = narrow(bar[i] | step) if reach[i] >= keep else bar[i]


@helper
def _add_kept(values: Array, keep: int, bar: Array, out: Array) -> None:
    for i in range(len(out)):
        out[i] = rules.kept_total(out.dtype.type(keep), bar[i], 0)
    for die in range(0, len(values), 4):
        a, b, c, d = values[die], values[die + 1], values[die + 2], values[die + 3]
        for i in range(len(out)):
            low = bar[i]
            out[i] += max(a[i], low) + max(b[i], low) + max(c[i], low) + max(d[i], low) - 4 * low
