"""The engine's unit of work: one plan and a range of trials, or one plan exactly."""

from collections.abc import Iterator, Sequence

import numpy as np

from sim.engine.budget import Budget
from sim.engine.dice import Lanes
from sim.engine.keep import sampler as pools
from sim.engine.keep.plan import Action
from sim.engine.keep.solver import solve as solve_pool
from sim.engine.measures import Measure
from sim.engine.oracle import sampler as oracle
from sim.engine.oracle.solver import solve as solve_oracle
from sim.engine.plans import Plan
from sim.engine.tally import Tally, Trials, merged


def sample(
    plan: Plan, seed: int, trials: range, halt: Lanes, keep: Sequence[Measure] = ()
) -> Trials:
    """`keep` names the measures wanted trial by trial. Only those make memory grow with trials."""
    tallies, rows = list[Tally](), []
    for batch in _batches(plan, trials):
        if isinstance(plan, Action):
            played = pools.sample(plan, seed, batch, halt, keep)
        else:
            played = oracle.sample(plan, seed, batch, halt, keep)
        if len(batch) == len(trials):
            return played
        tallies = [merged(tallies), played.tally] if len(tallies) > 64 else [*tallies, played.tally]
        rows += [played.rows] * bool(keep)
    kept = rows[0] if rows else {}
    return Trials(merged(tallies), {m: np.concatenate([part[m] for part in rows]) for m in kept})


def solve(plan: Plan, halt: Lanes) -> Tally:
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
