"""Tallies of values that may lie far apart, as multiplied dice and an action's counters do."""

import numpy as np

from sim.engine.runtime.arrays import Array
from sim.engine.runtime.tally import Tally, counted, weighed

_WIDEST_HISTOGRAM = 1 << 16  # Values that lie further apart than this are sorted.


def count(measure: int, values: Array) -> Tally:
    """The tally of a value a trial."""
    least, most = int(values.min()), int(values.max())
    if most - least > _WIDEST_HISTOGRAM:
        return _lines(measure, *np.unique(values, return_counts=True))
    if values.itemsize == 1 and least >= 0:
        return counted(measure, values.view(np.uint8))
    # Bytes are counted fastest. A difference that wraps around comes right again as a byte.
    offsets = (
        (values - least).astype(np.uint8) if most - least < 256 else values.astype(np.int32) - least
    )
    tally = counted(measure, offsets)
    tally[:, 1] += least
    return tally


def weigh(measure: int, values: Array, chances: Array) -> Tally:
    """The tally of values that each have a chance."""
    if int(values.max()) - int(values.min()) <= _WIDEST_HISTOGRAM:
        return weighed(measure, values, chances)
    distinct, which = np.unique(values, return_inverse=True)
    sums = np.bincount(which, chances)
    return _lines(measure, distinct[sums > 0], sums[sums > 0])


def _lines(measure: int, values: Array, weights: Array) -> Tally:
    return np.column_stack([np.full(len(values), measure), values, weights])
