"""The highest difficulty that a roll meets at least so often: the answer to a pool's `chance`."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from sim.analysis import intervals
from sim.analysis.tables import TallyTable
from sim.engine.kannagara.plan import PoolQuestion
from sim.engine.measures import Measure
from sim.engine.plans import Plan
from sim.engine.runtime.arrays import Array

_COLUMNS = dict.fromkeys(("difficulty", "difficulty_lo", "difficulty_hi"), pl.Int64)


def with_difficulties(
    summary: pl.DataFrame, plans: Sequence[Plan], tallies: Iterable[TallyTable]
) -> pl.DataFrame:
    """The summary, with `difficulty` and its interval if any cell has a `chance`."""
    asked = {
        cell: plan
        for cell, plan in enumerate(plans)
        if isinstance(plan, PoolQuestion) and plan.chance is not None
    }
    if not asked:
        return summary
    rows: list[tuple[int | None, ...]] = []
    for table in tallies:
        cells, measures, values, weights = (
            table.lines[name].to_numpy() for name in ("cell", "measure", "value", "weight")
        )
        starts = np.searchsorted(cells, table.cells)
        for cell, start, stop in zip(table.cells, starts, [*starts[1:], len(cells)], strict=True):
            if (plan := asked.get(cell)) is None:
                rows.append((None, None, None))
                continue
            measure = Measure.ACTION_TOTAL if plan.rolls > 1 else Measure.TOTAL
            lines = start + np.flatnonzero(measures[start:stop] == measure)
            rows.append(_difficulty(plan, values[lines], weights[lines], table.trials is None))
    return summary.hstack(pl.DataFrame(rows, _COLUMNS, orient="row"))


def _difficulty(plan: PoolQuestion, totals: Array, weights: Array, exact: bool) -> tuple[int, ...]:
    """Its estimate, the highest that is surely met so often, and the highest that may be."""
    assert plan.chance is not None
    least, most = (end * plan.rolls for end in plan.pool.span)
    if plan.chance == 1:  # No sample can show that a total never comes up, but the dice do.
        return least, least, least
    met = weights[::-1].cumsum()[::-1] / weights.sum()
    # The greatest total that could come up ends the list, though no trial may have met it.
    totals, met = np.append(totals, most), np.append(met, 0)
    shares = intervals.certain(met) if exact else intervals.of_share(met, weights.sum())
    enough = plan.chance - intervals.rounding_error(plan.chance)  # Half of all 3d6 meet 11.
    return tuple(int(totals[share >= enough].max(initial=least)) for share in shares)
