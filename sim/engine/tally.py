"""Tallies: every statistic is a histogram, so work can be split any way and added up again.

A tally has a line (measure, value, weight) for each value that came up. Weights are whole counts
when sampled, and chances when solved.
"""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sim.engine.arrays import Array
from sim.engine.jit import array, helper, kernel

Tally: TypeAlias = NDArray[Any]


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
    least = int(values.min())
    sums = np.bincount(values.astype(np.int64) - least, weights)
    return from_histogram(measure, sums.astype(weights.dtype, copy=False), least)


def from_histogram(measure: int, weights: Array, least: int = 0) -> Tally:
    """The tally of values that count up from `least`."""
    (seen,) = weights.nonzero()
    lines = np.empty((len(seen), 3), weights.dtype)
    lines[:, 0], lines[:, 1], lines[:, 2] = measure, seen + least, weights[seen]
    return lines


def counted(measure: int, values: Array) -> Tally:
    return count_rows(values.reshape(1, -1), np.array([[0, measure]], np.int64), cells=1)[0]


def count_rows(table: Array, wanted: Array, cells: int) -> list[Tally]:
    """The tally of some rows, for each cell of a table. `wanted` has lines (row, measure)."""
    # Fights in wide lanes are slow anyway, and a third kernel takes long to compile.
    if table.itemsize == 2:
        table = table[wanted[:, 0]].astype(np.int32)
        wanted = np.column_stack([np.arange(len(wanted)), wanted[:, 1]])
    starts = np.zeros(cells + 1, np.int64)
    lines = count_values(table, wanted, starts)
    return [lines[start:stop] for start, stop in pairwise(starts.tolist())]


@helper
def _count_few(row: Array, least: int, counts: Array) -> None:
    """A vector pass for each value, over stretches that stay in the nearest cache."""
    for start in range(0, len(row), 8192):
        stretch = row[start : start + 8192]
        for offset in range(counts.shape[1] - 1):
            value, found = row.dtype.type(least + offset), np.uint16(0)
            for i in range(len(stretch)):
                found = np.uint16(found + np.uint16(stretch[i] == value))
            counts[0, offset] += found
    counts[0, -1] = len(row)
    for offset in range(counts.shape[1] - 1):
        counts[0, -1] -= counts[0, offset]


@helper
def _count_many(row: Array, least: int, counts: Array) -> None:
    """Four histograms take turns, so that a run of equal values doesn't wait on one counter."""
    fours = len(row) // 4
    for i in range(fours):
        for k in range(4):
            counts[k, np.uint64(row[4 * i + k] - least)] += 1
    for i in range(4 * fours, len(row)):
        counts[0, row[i] - least] += 1


@helper
def _count_pairs(row: Array, least: int, counts: Array, square: Array) -> None:
    """Two bytes at a time, as one index into a square of counters."""
    pairs = row[: len(row) // 2 * 2].view(np.uint16)
    for i in range(len(pairs)):
        square[pairs[i]] += 1
    for one in range(counts.shape[1]):
        for other in range(counts.shape[1]):
            both = square[256 * (least + one) + least + other]
            counts[0, one] += both
            counts[1, other] += both
    counts[0, row[-1] - least] += len(row) % 2


@helper
def _span(row: Array) -> tuple[int, int]:
    least = most = row[0]
    for i in range(len(row)):
        least, most = min(least, row[i]), max(most, row[i])
    return int(np.int64(least)), int(np.int64(most) - np.int64(least) + 1)


def _signatures() -> list[Any]:
    return [
        (array(dtype, 2), array(np.int64, 2), array(np.int64)) for dtype in (np.uint8, np.int32)
    ]


@kernel(_signatures)
def count_values(table: Array, wanted: Array, starts: Array) -> Tally:
    """Fills in `starts`: where each cell's lines begin, and where the last one's end."""
    cells = len(starts) - 1
    rows = table.reshape(len(table) * cells, table.shape[1] // cells)
    spans, room = np.empty((cells * len(wanted), 2), np.int64), 0
    for n in range(len(spans)):
        cell, k = divmod(n, len(wanted))
        spans[n, 0], spans[n, 1] = _span(rows[wanted[k, 0] * cells + cell])
        room += spans[n, 1]
    lines, used = np.empty((room, 3), np.int64), 0
    for n in range(len(spans)):
        (cell, k), least, span = divmod(n, len(wanted)), spans[n, 0], spans[n, 1]
        row, counts = rows[wanted[k, 0] * cells + cell], np.zeros((4, span), np.int64)
        if span * table.itemsize <= 16:
            _count_few(row, least, counts)
        elif table.itemsize == 1 and len(row) > 512 * (least + span):
            _count_pairs(
                row.view(np.uint8), least, counts, np.zeros(256 * (least + span), np.int32)
            )
        else:
            _count_many(row, least, counts)
        for v in range(span):
            count = counts[0, v] + counts[1, v] + counts[2, v] + counts[3, v]
            lines[used, 0], lines[used, 1], lines[used, 2] = wanted[k, 1], least + v, count
            used += count > 0
        starts[cell + 1] = used
    return lines[:used]
