"""The kernels that follow a Markov chain: chance flows along its transitions, turn by turn."""

import numpy as np
from numba import int64

from sim.engine.runtime.arrays import Array
from sim.engine.runtime.jit import array, kernel
from sim.engine.runtime.tally import Tally

NEGLIGIBLE = 1e-20  # A chain that goes on with less chance than this is followed no further.


def _flow_signature() -> list[tuple[object, ...]]:
    chain = (array(np.int64), array(np.uint32), array(np.float64))
    return [(array(np.float64, 2), array(np.bool_), *chain, int64, int64, array(np.float64))]


@kernel(_flow_signature, makes_arrays=True)
def flow(
    mass: Array,
    going: Array,
    source: Array,
    target: Array,
    chance: Array,
    turns: int,
    budget: int,
    visits: Array,
) -> tuple[int, int]:
    """Play some turns in place. Returns the rows of `mass` now in use, and the work done.

    Adds to `visits` the chance of each turn that starts in each state.
    """
    work, oldest, newest = 0, 0, len(mass) - turns
    for _ in range(turns):
        left, first = 0.0, newest
        for t in range(newest - 1, oldest - 1, -1):  # Downwards, so that nothing moves twice.
            now, later, here = mass[t], mass[t + 1], 0.0
            for s in range(len(going)):
                here += now[s] * going[s]
            work += len(going)
            if here > 0:
                for k in range(len(source)):
                    later[target[k]] += now[source[k]] * chance[k]
                for s in range(len(going)):
                    visits[s] += now[s] * going[s]
                    now[s] *= not going[s]
                left, first, work = left + here, t, work + 2 * len(source)
        oldest, newest = first + 1, newest + 1
        if left < NEGLIGIBLE or work > budget:
            break
    return newest, work


@kernel(lambda: [(array(np.uint16, 2), array(np.float64), array(np.int64, 2))], makes_arrays=True)
def tally_states(states: Array, chances: Array, wanted: Array) -> Tally:
    """The tally of some fields; `wanted` has a line (field, measure) for each."""
    highest = 0
    for k in range(len(wanted)):
        for value in states[wanted[k, 0]]:
            highest = max(highest, value)
    lines, used = np.empty((len(wanted) * min(highest + 1, len(chances)), 3)), 0
    for k in range(len(wanted)):
        sums, values = np.zeros(highest + 1), states[wanted[k, 0]]
        for i in range(len(chances)):
            sums[values[i]] += chances[i]
        for value in range(len(sums)):
            if sums[value] > 0:
                lines[used, 0], lines[used, 1], lines[used, 2] = wanted[k, 1], value, sums[value]
                used += 1
    return lines[:used]
