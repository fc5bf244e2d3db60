"""Sample an action: play its trials, and tally their counters."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sim.engine import measures
from sim.engine.kannagara import tallies
from sim.engine.kannagara.action.plan import Action
from sim.engine.kannagara.action.playing import dtype_for, play
from sim.engine.kannagara.throwing import RUN, Address
from sim.engine.measures import Measure
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.tally import Trials

_TABLE_BYTES = 1 << 21


def most_trials(action: Action) -> int:
    """How many trials to sample at once."""
    column_bytes = (len(action.counters) + 2) * np.dtype(dtype_for(action)).itemsize
    return max(_TABLE_BYTES // column_bytes // RUN, 1) * RUN


def sample(action: Action, seed: int, trials: range, halt: Array, record: Sequence[int]) -> Trials:
    """`record` names the measures wanted trial by trial."""
    at = Address(np.uint64(seed), np.uint64(trials.start), in_action=True)
    *counters, rolls, success = play(action, at, len(trials), halt, in_order=bool(record))
    rows: dict[Any, Array] = {
        Measure.SUCCESS: success.astype(np.uint8),
        Measure.ROLLS: rolls,
        **{measures.counter(number): row for number, row in enumerate(counters)},
    }
    tally = np.concatenate([tallies.count(measure, row) for measure, row in rows.items()])
    return Trials(tally, {measure: rows[measure] for measure in record if measure in rows})
