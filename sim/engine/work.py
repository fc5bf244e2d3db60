"""The engine's unit of work: one plan and a range of trials, or one plan exactly."""

from collections.abc import Iterator

import numpy as np

from sim.engine.dice import Lanes
from sim.engine.keep import sampler as pools
from sim.engine.keep.plan import Action
from sim.engine.oracle import sampler as oracle
from sim.engine.plans import Plan
from sim.engine.tally import Tally, Trials, merged


def sample(plan: Plan, seed: int, trials: range, halt: Lanes, keep_rows: bool = False) -> Trials:
    """Without `keep_rows`, memory doesn't depend on the number of trials."""
    tallies, rows = [], []
    for batch in _batches(plan, trials):
        if isinstance(plan, Action):
            played = pools.sample(plan, seed, batch, halt, keep_rows)
        else:
            played = oracle.sample(plan, seed, batch, halt, keep_rows)
        if len(batch) == len(trials):
            return played if keep_rows else Trials(played.tally, {})
        tallies = [merged(tallies), played.tally] if len(tallies) > 64 else [*tallies, played.tally]
        rows += [played.rows] * keep_rows
    measures = rows[0] if rows else {}
    return Trials(merged(tallies), {m: np.concatenate([part[m] for part in rows]) for m in measures})


def solve(plan: Plan) -> Tally:
    """Raises TooLargeError if the answer would take more than a few seconds."""
    from sim.engine.keep.solver import solve as solve_pool
    from sim.engine.oracle.solver import solve as solve_oracle

    return solve_pool(plan) if isinstance(plan, Action) else solve_oracle(plan)


def _batches(plan: Plan, trials: range) -> Iterator[range]:
    """No batch crosses a multiple of 2**32, because lanes hold only the low bits of a trial."""
    size = pools.most_trials(plan) if isinstance(plan, Action) else oracle.most_trials(plan)
    start = trials.start
    while start < trials.stop:
        stop = min(start + size, trials.stop, (start >> 32) + 1 << 32)
        yield range(start, stop)
        start = stop
