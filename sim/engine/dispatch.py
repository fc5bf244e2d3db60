"""The engine's unit of work: plans and a range of trials, or one plan exactly."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import pairwise, repeat
from typing import Any, assert_never, cast

import numpy as np

from sim.engine.backends import native
from sim.engine.kannagara.action import playing as actions
from sim.engine.kannagara.action.outcomes import solve as solve_action
from sim.engine.kannagara.action.steps import Action
from sim.engine.kannagara.pool import PoolQuestion
from sim.engine.kannagara.pools import rolling as pools
from sim.engine.kannagara.pools.totals import solve as solve_pool
from sim.engine.oracle import sampler as oracle
from sim.engine.oracle.compile.merging import with_merged_specialties
from sim.engine.oracle.compile.shape import shape_keys
from sim.engine.oracle.plan import Adventure, Task
from sim.engine.oracle.solver import solve as solve_oracle
from sim.engine.plans import Plan
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.columns import Columns
from sim.engine.runtime.halt import Budget
from sim.engine.runtime.stack import Stack
from sim.engine.runtime.tally import SPREAD, Tally, Trials, merged


def sample(plan: Plan, seed: int, trials: range, halt: Array, record: Sequence[int] = ()) -> Trials:
    """`record` names the measures wanted trial by trial. Only their memory grows with trials."""
    if isinstance(plan, Task | Adventure):
        stack, by_plan = oracle.sample(_as_columns([plan]), seed, trials, halt, record)
        return Trials(stack.lines, by_plan[0] if record else {})
    sampler: Any = pools if isinstance(plan, PoolQuestion) else actions
    tallies, rows = list[Tally](), []
    for batch in _batches(trials, sampler.most_trials(plan)):
        played: Trials = sampler.sample(plan, seed, batch, halt, record)
        if len(batch) == len(trials):
            return played
        tallies = [merged(tallies), played.tally] if len(tallies) > 64 else [*tallies, played.tally]
        if record:
            rows.append(played.rows)
    kept = rows[0] if rows else {}
    return Trials(merged(tallies), {m: np.concatenate([part[m] for part in rows]) for m in kept})


def batch_keys(plans: Sequence[Plan]) -> Array:
    """A number for each plan. Those with the same are *alike*, and can be sampled together.

    Oracle plans must be all of one type. Others are played one by one, so any are alike.
    """
    if isinstance(plans[0], Task | Adventure):
        return shape_keys(_as_columns(plans))
    return np.zeros(len(plans), np.int64)


def best_together(plan: object) -> int:
    """How many plans that are alike with this one can share each throw of the dice."""
    return SPREAD if isinstance(plan, Task | Adventure) else 1


@contextmanager
def part_of_a_run(trials: int) -> Iterator[None]:
    """What is sampled inside belongs to a run of so many trials, which may repay compiling."""
    before = native.TRIALS_AHEAD.set(trials)
    try:
        yield
    finally:
        native.TRIALS_AHEAD.reset(before)


def made_alike(plans: Sequence[Plan], trials: int) -> Sequence[Plan]:
    """Plans with the same tallies, of which more may be alike, if that pays for so many trials."""
    if isinstance(plans[0], Adventure):
        return with_merged_specialties(cast(Columns[Adventure], _as_columns(plans)), trials)
    return plans


def sample_alike(
    alike: Sequence[Plan], seed: int, trials: range, halt: Array, record: Sequence[int] = ()
) -> tuple[Stack, list[Mapping[int, Array]]]:
    """What `sample` gives for each plan: their tallies, and their rows if any are recorded.

    Oracle plans are played together, and are quickest in multiples of `best_together`.
    """
    if isinstance(alike[0], Task | Adventure):
        return oracle.sample(_as_columns(alike), seed, trials, halt, record)
    played = [sample(plan, seed, trials, halt, record) for plan in alike]
    return Stack.of([one.tally for one in played]), [one.rows for one in played if record]


def sample_each(
    plans: Sequence[Plan], seed: int, trials: range, halt: Array, record: Sequence[int] = ()
) -> Iterator[Trials]:
    """What `sample` gives for each plan. Neighbours that are alike are sampled together."""
    ends = np.flatnonzero(np.diff(batch_keys(plans))) + 1
    for start, stop in pairwise([0, *ends.tolist(), len(plans)]):
        tallies, rows = sample_alike(plans[start:stop], seed, trials, halt, record)
        yield from map(Trials, tallies.split(), rows or repeat({}))


def solve(plan: Plan, halt: Array) -> Tally:
    """Raises TooLargeError if the answer would take more than a few seconds."""
    budget = Budget(halt)
    match plan:
        case PoolQuestion():
            return solve_pool(plan, budget)
        case Action():
            return solve_action(plan, budget)
        case Task() | Adventure():
            return solve_oracle(plan, budget)
        case _:
            assert_never(plan)


def _as_columns(plans: Sequence[Plan]) -> oracle.Alike:
    return cast(oracle.Alike, Columns.of(plans))


def _batches(trials: range, size: int) -> Iterator[range]:
    """No batch crosses a multiple of 2**32, because lanes hold only the low bits of a trial."""
    start = trials.start
    while start < trials.stop:
        stop = min(start + size, trials.stop, (start >> 32) + 1 << 32)
        yield range(start, stop)
        start = stop
