"""Bring the trials that go on to the front of a table, so that kernels need no masks.

A table has a column a trial. Those that stop trade columns with those at the back that go on, so
the columns end up shuffled, and each must carry its trial number.
"""

import numpy as np

from sim.engine.runtime.arrays import Array
from sim.engine.runtime.jit import helper, inline, variable
from sim.engine.runtime.simd import bits, convert, lane_sum, load, store

SPARE = 64  # lanes that a row of flags, and a list of columns, need after their last

# For each byte, the places of its bits that are set, lowest first, and how many those are.
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
_SET_PLACES = np.argsort(1 - _BITS, kind="stable").astype(np.uint16)
_SET_COUNTS = _BITS.sum(axis=1, dtype=np.uint64)


@helper
def row_sum(row: Array, count: int) -> int:
    """Of its first `count` lanes."""
    whole, found = count - count % 64, 0
    for i in range(0, whole, 64):
        found += lane_sum(convert(load(row, i, 64), np.uint32))
    for i in range(whole, count):
        found += row[i]
    return found


@helper
def varies(row: Array, count: int) -> bool:
    """Whether its first `count` lanes differ. If they don't, they need no swapping."""
    whole = count - count % 64
    for i in range(0, whole, 64):
        if bits(load(row, i, 64) != row[0]):
            return True
    for i in range(whole, count):  # noqa: SIM110 (Numba has no any)
        if row[i] != row[0]:
            return True
    return False


@helper
def _find(going: Array, wanted: int, start: int, stop: int, found: Array) -> int:
    """List the columns from `start` to `stop` whose flag is as wanted, and return how many."""
    count = np.uint64(0)
    for i in range(start, stop, 64):
        word = bits(load(going, i, 64) == wanted)
        if stop - i < 64:
            word &= (np.uint64(1) << np.uint64(stop - i)) - np.uint64(1)
        for shift in range(0, 64, 8):
            byte = word >> np.uint64(shift) & np.uint64(0xFF)
            store(found, count, convert(load(_SET_PLACES, (byte, 0), 8), found) + (i + shift))
            count += _SET_COUNTS[byte]
    return int(np.int64(count))


@inline
def find_swaps(going: Array, count: int, swaps: Array) -> tuple[int, Array, Array]:
    """How many of the first `count` columns go on, and the two lists of columns to `swap`.

    `swaps` has a row for each list.
    """
    end = row_sum(going, count)
    back = swaps[0][: _find(going, variable(1), end, count, swaps[0])]
    gaps = swaps[1][: _find(going, variable(0), variable(0), end, swaps[1])]
    return end, gaps, back


@inline
def swap(row: Array, these: Array, those: Array) -> None:
    """In four far-apart runs at once: a load stalls behind a store to a neighbouring byte."""
    quarter = np.uint64(len(these) // 4)
    for i in range(quarter):
        for k in (i, i + quarter, i + quarter + quarter, i + quarter + quarter + quarter):
            one, other = these[k], those[k]
            row[one], row[other] = row[other], row[one]
    for i in range(len(these) - len(these) % 4, len(these)):
        row[these[i]], row[those[i]] = row[those[i]], row[these[i]]
