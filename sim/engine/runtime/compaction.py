"""Bring the trials that go on to the front of a table, so that kernels need no masks.

A table has a column for each trial. The columns of trials that stop are refilled from the back, so
the columns end up shuffled, and each must carry its trial number.

Moving a column takes a load and a store for each row, however narrow. So a table with many rows is
kept in *bundles*, which hold a trial's values from eight rows side by side, and move as one.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from sim.engine.runtime.arrays import Array
from sim.engine.runtime.jit import inline, register_bytes, variable, vector_helper
from sim.engine.runtime.simd import (
    bits,
    convert,
    filled,
    lane_sum,
    load,
    pointer_to,
    primitive,
    riffled,
    store,
)

SPARE = 64  # lanes that a row of flags, and a list of columns, need after their last
BUNDLE = 8  # rows
BUNDLED = register_bytes()  # lanes that are put into bundles, or taken out, at a time

# For each byte, the places of its bits that are set, lowest first, and how many those are.
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
_SET_PLACES = np.argsort(1 - _BITS, kind="stable").astype(np.uint16)
_SET_COUNTS = _BITS.sum(axis=1, dtype=np.uint64)


@vector_helper
def row_sum(row: Array, count: int) -> int:
    """The sum of a row's first `count` lanes, which must be below 2**32."""
    whole, sums = count - count % 64, filled(0, np.uint32, 64)
    for i in range(0, whole, 64):
        sums = sums + convert(load(row, i, 64), np.uint32)
    found: int = lane_sum(sums)
    for i in range(whole, count):
        found += row[i]
    return found


@vector_helper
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


@vector_helper
def find(going: Array, wanted: int, start: int, stop: int, found: Array) -> int:
    """List the columns from `start` to `stop` whose flag is as wanted, and return how many."""
    count = np.uint64(0)
    for i in range(start, stop, 64):
        word = bits(load(going, i, 64) == wanted)
        if stop - i < 64:
            word &= (np.uint64(1) << np.uint64(stop - i)) - np.uint64(1)
        for shift in range(0, 64 if word else 0, 8):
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
    back = swaps[0][: find(going, variable(1), end, count, swaps[0])]
    gaps = swaps[1][: find(going, variable(0), variable(0), end, swaps[1])]
    return end, gaps, back


@inline
def swap(row: Array, these: Array, those: Array) -> None:
    """Swap pairs of lanes, in four distant runs at once, as a store delays a load next to it."""
    quarter = np.uint64(len(these) // 4)
    for i in range(quarter):
        for k in (i, i + quarter, i + quarter + quarter, i + quarter + quarter + quarter):
            one, other = these[k], those[k]
            row[one], row[other] = row[other], row[one]
    for i in range(len(these) - len(these) % 4, len(these)):
        row[these[i]], row[those[i]] = row[those[i]], row[these[i]]


def _bundling(into_bundles: bool) -> Any:
    """A primitive of (table, rows, lane, bundles, first), for BUNDLED lanes from `lane` on.

    `rows` lists eight rows of the table, and `first` is the number of a bundle.
    """

    def typer(_: Any, table: Any, rows: Any, lane: Any, bundles: Any, first: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
            kind = ir.VectorType(context.get_value_type(table.dtype), BUNDLED)
            listed = context.make_array(rows)(context, builder, values[1]).data
            start, apart, together = builder.mul(values[4], cgutils.intp_t(BUNDLE)), [], []
            for k in range(BUNDLE):
                at = builder.load(builder.gep(listed, [cgutils.intp_t(k)])), values[2]
                apart.append(pointer_to(context, builder, table, values[0], at, kind))
                place = [builder.add(start, cgutils.intp_t(k * BUNDLED))]
                together.append(pointer_to(context, builder, bundles, values[3], place, kind))
            sources, targets = (apart, together) if into_bundles else (together, apart)
            vectors = [builder.load(source, align=1) for source in sources]
            # Riffling on, until the deck comes round, undoes the first three riffles.
            riffles = 3 if into_bundles or table.dtype.bitwidth == 16 else 4
            for vector, target in zip(riffled(builder, vectors, riffles), targets, strict=True):
                builder.store(vector, target, align=1)

        return types.void(table, rows, types.intp, bundles, types.intp), emit

    return primitive(typer)


@vector_helper
def place_in_bundles(lanes: Array, count: int, itemsize: int) -> None:
    """Change the first so many of these lanes into the places of their bundles.

    Riffles stay within 16-byte pieces of a vector, so they leave its bundles in another order.
    """
    pairs = 2 - itemsize  # 1 if a piece holds two bundles, and 0 if it holds one
    for i in range(0, count, 64):
        lane = load(lanes, i, 64)
        piece, vector = (lane & BUNDLED - 1) >> 3 + pairs, lane >> pairs & 7
        place = vector * (BUNDLED // BUNDLE) + (piece << pairs) + (lane & pairs)
        store(lanes, i, (lane & -BUNDLED) + place)


bundle, unbundle = _bundling(into_bundles=True), _bundling(into_bundles=False)
