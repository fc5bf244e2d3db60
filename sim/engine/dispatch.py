"""The engine's unit of work: plans and a range of trials, or one plan exactly."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import cast

import numpy as np

from sim.engine.arrays import Array
from sim.engine.budget import Budget
from sim.engine.kannagara import sampler as pools
from sim.engine.kannagara.plan import Action
from sim.engine.kannagara.solver import solve as solve_pool
from sim.engine.measures import Measure
from sim.engine.oracle import sampler as oracle
from sim.engine.oracle.plan import Adventure, Task
from sim.engine.oracle.solver import solve as solve_oracle
from sim.engine.plans import Plan
from sim.engine.tally import Tally, Trials, merged

_MOST_TOGETHER = 64  # Each cell of a table has a counter for every turn, however few its trials.


def sample(
    plan: Plan, seed: int, trials: range, halt: Array, record: Sequence[Measure] = ()
) -> Trials:
    """`keep` names the measures wanted trial by trial. Only those make memory grow with trials."""
    tallies, rows = list[Tally](), []
    for batch in _batches(plan, trials):
        if isinstance(plan, Action):
            played = pools.sample(plan, seed, batch, halt, record)
        else:
            (played,) = oracle.sample([plan], seed, batch, halt, record)
        if len(batch) == len(trials):
            return played
        tallies = [merged(tallies), played.tally] if len(tallies) > 64 else [*tallies, played.tally]
        rows += [played.rows] * bool(record)
    kept = rows[0] if rows else {}
    return Trials(merged(tallies), {m: np.concatenate([part[m] for part in rows]) for m in kept})


def sample_each(
    plans: Sequence[Plan], seed: int, trials: range, halt: Array, record: Sequence[Measure] = ()
) -> Iterator[Trials]:
    """What `sample` gives for each plan.

    Small neighbours that are alike share their calls to the kernels, since between short calls
    threads queue for Python's lock.
    """
    for batch_key, group in groupby(plans, lambda plan: _batch_key(plan, trials)):
        if batch_key is None:
            yield from (sample(plan, seed, trials, halt, record) for plan in group)
            continue
        alike = cast(list[Adventure | Task], list(group))
        room = min(oracle.most_trials(alike[0]) // len(trials), _MOST_TOGETHER)
        for first in range(0, len(alike), room):
            yield from oracle.sample(alike[first : first + room], seed, trials, halt, record)


def _batch_key(plan: Plan, trials: range) -> object:
    """None for a plan that must be sampled alone."""
    if isinstance(plan, Action) or next(_batches(plan, trials)) != trials:
        return None
    return oracle.batch_key(plan)


def solve(plan: Plan, halt: Array) -> Tally:
    """Raises TooLargeError if the answer would take more than a few seconds."""
    budget = Budget(halt)
    return solve_pool(plan, budget) if isinstance(plan, Action) else solve_oracle(plan, budget)


def _batches(plan: Plan, trials: range) -> Iterator[range]:
    """No batch crosses a multiple of 2**32, because lanes hold only the low bits of a trial."""
    size = pools.most_trials(plan) if isinstance(plan, Action) else oracle.most_trials(plan)
    start = trials.start
    while start < trials.stop:
        stop = min(start + size, trials.stop, (start >> 32) + 1 << 32)
        yield range(start, stop)
        start = stop
