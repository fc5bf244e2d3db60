"""Tallies: every statistic is a histogram, so work can be split any way and added up again.

A tally has a line (measure, value, weight) for each value that came up. Weights are whole counts
when sampled, and chances when solved.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba import int64
from numpy.typing import NDArray

from sim.engine.runtime.arrays import Array
from sim.engine.runtime.jit import array, kernel_for_each, vector_helper
from sim.engine.runtime.simd import (
    convert,
    filled,
    lane_sum,
    least,
    least_lane,
    load,
    most,
    most_lane,
    store,
)

Tally: TypeAlias = NDArray[Any]


SPREAD = 64  # cells that can lie side by side in a table
_LANES = 128
_STRETCH = 64 * _LANES  # stays in the nearest cache, and no lane's count outgrows a byte


class Trials(NamedTuple):
    """A range of trials: their tally and, if asked for, each measure trial by trial."""

    tally: Tally
    rows: Mapping[int, Array]


def merged(tallies: Iterable[Tally]) -> Tally:
    lines = np.concatenate(list(tallies))
    lines = lines[np.lexsort((lines[:, 1], lines[:, 0]))]
    starts = np.flatnonzero(np.append(True, (lines[1:, :2] != lines[:-1, :2]).any(axis=1)))
    sums = lines[starts]
    sums[:, 2] = np.add.reduceat(lines[:, 2], starts)
    return sums


def weighed(measure: int, values: Array, weights: Array) -> Tally:
    """The tally of values that each carry a weight."""
    lowest = int(values.min())
    sums = np.bincount(values.astype(np.int64) - lowest, weights)
    return from_histogram(measure, sums.astype(weights.dtype, copy=False), lowest)


def from_histogram(measure: int, weights: Array, lowest: int = 0) -> Tally:
    """The tally of values that count up from `lowest`."""
    (seen,) = weights.nonzero()
    lines = np.empty((len(seen), 3), weights.dtype)
    lines[:, 0], lines[:, 1], lines[:, 2] = measure, seen + lowest, weights[seen]
    return lines


def counted(measure: int, values: Array) -> Tally:
    """The tally of values that each count once."""
    wanted = np.array([[0, measure]], np.int64)
    lines = count_rows(values.reshape(1, -1), wanted, 1, len(values), len(values))
    return np.ascontiguousarray(lines[:, 1:])


def count_rows(table: Array, wanted: Array, cells: int, width: int, trials: int) -> Array:
    """The tallies of some rows of a table. Each cell has `width` columns, its trials first.

    `wanted` has lines (row, measure). The result has lines (cell, measure, value, count).
    """
    count, spans = _count_rows[table.dtype.type], np.empty((cells * len(wanted), 2), np.int64)
    needed = count(table, wanted, width, trials, spans, np.empty((0, 4), np.int64))
    lines = np.empty((needed, 4), np.int64)
    return lines[: count(table, wanted, width, trials, spans, lines)]


@vector_helper
def _span(row: Array) -> tuple[int, int]:
    """The least value, and how many there are from that to the largest."""
    whole = len(row) - len(row) % _LANES
    lows = highs = filled(row[0], row, _LANES)
    for i in range(0, whole, _LANES):
        lows, highs = least(lows, load(row, i, _LANES)), most(highs, load(row, i, _LANES))
    low, high = least_lane(lows), most_lane(highs)
    for i in range(whole, len(row)):
        low, high = min(low, row[i]), max(high, row[i])
    return low, high - low + 1


@vector_helper
def _count(row: Array, lines: Array, low: int) -> None:
    """Adds to the last column of a line for each value from `low` up."""
    # While the values are few, a vector pass for each beats counting lane by lane.
    whole = len(row) - len(row) % _LANES if len(lines) * row.itemsize <= 48 else 0
    left = whole
    for first in range(0, whole, _STRETCH):
        for offset in range(len(lines) - 1):
            found = filled(0, row, _LANES)
            for i in range(first, min(first + _STRETCH, whole), _LANES):
                found = found + convert(load(row, i, _LANES) == low + offset, row)
            count = lane_sum(convert(found, np.uint16))
            lines[offset, 3] += count
            left -= count
    lines[len(lines) - 1, 3] += left
    for i in range(whole, len(row)):
        lines[np.uint64(row[i] - low), 3] += 1


def _signature(dtype: Any) -> Any:
    return array(dtype, 2), array(np.int64, 2), int64, int64, array(np.int64, 2), array(np.int64, 2)


@kernel_for_each(_signature, np.uint8, np.uint16, np.int32)
def _count_rows(
    table: Array, wanted: Array, width: int, trials: int, spans: Array, lines: Array
) -> int:
    """Given no `lines`, fills in `spans`. Returns how many lines it needs, or else has used."""
    used = 0
    for n in range(len(spans)):
        cell, k = n // len(wanted), n % len(wanted)
        row = table[wanted[k, 0]][cell * width : cell * width + trials]
        if not len(lines):
            spans[n, 0], spans[n, 1] = _span(row)
            used += spans[n, 1]
            continue
        own = lines[used : used + spans[n, 1]]
        for offset in range(len(own)):
            own[offset, 3] = 0
        _count(row, own, spans[n, 0])
        for offset in range(len(own)):
            count = own[offset, 3]
            lines[used, 0], lines[used, 1] = cell, wanted[k, 1]
            lines[used, 2], lines[used, 3] = spans[n, 0] + offset, count
            used += count > 0
    return used


def count_spread_rows(table: Array, wanted: Array, cells: int, trials: int) -> Array:
    """As `count_rows`, if SPREAD cells lie side by side for each trial, in under 2**16 trials."""
    return _count_spread_rows[table.dtype.type](table, wanted, cells, trials)


@vector_helper
def _count_spread(row: Array, counts: Array, low: int) -> None:
    """`counts` has a row for each value from `low` up, and a column for each cell."""
    if len(counts) * row.itemsize > 64:
        for i in range(len(row)):
            counts[np.uint64(row[i] - low), i & SPREAD - 1] += 1
        return
    for first in range(0, len(row), 255 * SPREAD):  # so that no lane's count outgrows a byte
        for offset in range(len(counts)):
            found = filled(0, row, SPREAD)
            for i in range(first, min(first + 255 * SPREAD, len(row)), SPREAD):
                found = found + convert(load(row, i, SPREAD) == low + offset, row)
            store(counts, (offset, 0), load(counts, (offset, 0), SPREAD) + convert(found, counts))


@kernel_for_each(
    lambda dtype: (array(dtype, 2), array(np.int64, 2), int64, int64),
    *(np.uint8, np.uint16, np.int32),
    makes_arrays=True,
)
def _count_spread_rows(table: Array, wanted: Array, cells: int, trials: int) -> Array:
    groups, width, needed, used = -(-cells // SPREAD), trials * SPREAD, 0, 0
    spans = np.empty((groups * len(wanted), 2), np.int64)
    for n in range(len(spans)):
        group, k = n // len(wanted), n % len(wanted)
        spans[n, 0], spans[n, 1] = _span(table[wanted[k, 0]][group * width : (group + 1) * width])
        needed += SPREAD * min(spans[n, 1], trials)
    lines = np.empty((needed + 1, 4), np.int64)
    for n in range(len(spans)):
        group, k = n // len(wanted), n % len(wanted)
        counts = np.zeros((spans[n, 1], SPREAD), np.uint16)
        _count_spread(table[wanted[k, 0]][group * width : (group + 1) * width], counts, spans[n, 0])
        for lane in range(min(SPREAD, cells - group * SPREAD)):
            for offset in range(len(counts)):
                lines[used, 0], lines[used, 1] = group * SPREAD + lane, wanted[k, 1]
                lines[used, 2], lines[used, 3] = spans[n, 0] + offset, counts[offset, lane]
                used += counts[offset, lane] > 0
    return lines[:used]
