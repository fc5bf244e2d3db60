"""From tallies to tables, with Polars."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from sim.engine.measures import FIRST_COMBATANT, Measure, MeasureInfo
from sim.engine.oracle.detail import FIRST_DETAIL
from sim.engine.oracle.plan import Adventure
from sim.engine.tally import Tally
from sim.scenario.planning.describe import step_text
from sim.study.stats import intervals
from sim.study.stats.figures import MEAN, Figure

_MEASURE, _VALUE, _WEIGHT = pl.col("measure"), pl.col("value"), pl.col("weight")
_SIDE_COLUMNS = {"side": pl.String, "name": pl.String, "number": pl.Int64}
NO_COMBATANTS = pl.DataFrame(
    schema={"cell": pl.Int64, **_SIDE_COLUMNS, "falls": pl.Float64, "dice_left_mean": pl.Float64}
)


class TallyTable:
    """The tallies of some cells as one long table, in order of cell, measure and value."""

    def __init__(
        self, cells: Sequence[int], tallies: Sequence[Tally], trials: Sequence[int] | None
    ):
        """`trials` is None for exact tallies."""
        self.cells = np.asarray(cells, np.int64)
        self.trials = None if trials is None else np.asarray(trials, np.int64)
        lines, sizes = np.concatenate(tallies), [len(tally) for tally in tallies]
        keys = lines[:, :2].astype(np.int64)
        self.lines = pl.DataFrame(
            {
                "cell": np.repeat(self.cells, sizes),
                "measure": keys[:, 0],
                "value": keys[:, 1],
                "weight": lines[:, 2],
                "all": np.repeat(
                    np.ones(len(sizes)) if self.trials is None else self.trials, sizes
                ),
            }
        ).sort("cell", "measure", "value")

    def figures(self, figures: Sequence[Figure], among: int | None = None) -> dict[str, Any]:
        """Columns x, x_lo and x_hi, with NaN where a cell has no such figure.

        With `among`, the intervals are to judge by, among so many judgements.
        """
        columns: dict[str, Any] = {}
        for figure in figures:
            mean, variance = self.moments(figure)
            columns |= self._estimate(figure, mean, variance, among).columns(figure.name)
            if figure == MEAN:
                columns["sd"] = self._sd(variance)
        return columns

    def sizes(self, figures: Sequence[Figure]) -> dict[str, Any]:
        """For each figure, the size of the numbers behind it, which sets its rounding error."""
        sizes = {}
        for figure in figures:
            mean, variance = self.moments(figure)
            sizes[figure.name] = mean if figure.is_share else np.sqrt(mean**2 + variance)
        return sizes | {"sd": sizes[MEAN.name]} if MEAN in figures else sizes

    def sd(self, among: int | None = None) -> intervals.Estimate:
        """The sd of a pool's total, with an interval from that of the mean squared deviation."""
        (_, second), (_, fourth) = self.moments(MEAN), self.moments(MEAN, 4)
        if self.trials is None:
            return intervals.certain(self._sd(second))
        third = self.moments(MEAN, 6)[1] - 3 * second * fourth + 2 * second**3
        variance = intervals.of_mean(second, fourth - second**2, self.trials, among, third)
        return intervals.Estimate(*(self._sd(np.maximum(part, 0)) for part in variance))

    def _sd(self, variance: Any) -> Any:
        bessel = 1 if self.trials is None else self.trials / np.maximum(self.trials - 1, 1)
        return np.sqrt(variance * bessel)

    def moments(self, figure: Figure, power: int = 2) -> tuple[Any, Any]:
        """The mean and one central moment. NumPy adds in a fixed order, so the last bits repeat."""
        at = np.flatnonzero(self.lines["measure"].to_numpy() == figure.measure)
        cell, value, weight = (self.lines[c].to_numpy()[at] for c in ("cell", "value", "weight"))
        cell, value = np.searchsorted(self.cells, cell), figure.of(value).astype(np.float64)
        total = np.bincount(cell, weight, len(self.cells))
        total = np.where(total > 0, total, np.nan)
        mean = np.bincount(cell, value * weight, len(total)) / total
        return mean, np.bincount(cell, (value - mean[cell]) ** power * weight, len(total)) / total

    def distributions(self, measures: Sequence[MeasureInfo]) -> pl.DataFrame:
        """A row for each value of each measure that is a number."""
        names = {int(m.code): m.name for m in measures if m.kind == "number"}
        return self.lines.filter(_MEASURE.is_in(list(names))).select(
            "cell",
            _MEASURE.replace_strict(names, return_dtype=pl.String),
            "value",
            count=pl.lit(None, pl.Int64) if self.trials is None else _WEIGHT,
            share=(_WEIGHT / pl.col("all")).clip(0, 1),
        )

    def combatants(self, plans: Sequence[Adventure], with_steps: bool) -> pl.DataFrame:
        """A row for each seat of each cell. `plans` are those of the table's cells."""
        lines = self.lines.filter(_MEASURE >= FIRST_COMBATANT, _MEASURE < FIRST_DETAIL)
        is_dice = _MEASURE % 2 == 0  # The other measure of a seat counts those revived.
        by_seat = (
            lines.with_columns(
                seat=(_MEASURE - FIRST_COMBATANT) // 2,
                falls=_WEIGHT * (is_dice == (_VALUE == 0)),
                dice_left_mean=_WEIGHT * _VALUE * is_dice,
            )
            .group_by("cell", "seat", maintain_order=True)
            .agg(pl.col("falls", "dice_left_mean").sum() / pl.col("all").first())
        )
        return by_seat.select(
            "cell", *_rosters(plans, with_steps), pl.col("falls").clip(0, 1), "dice_left_mean"
        )

    def steps(self, plans: Sequence[Adventure]) -> pl.DataFrame:
        """The chance to get past each step."""
        rows = [
            (cell, number, step_text(step))
            for cell, plan in zip(self.cells.tolist(), plans, strict=True)
            for number, step in enumerate(plan.steps, 1)
        ]
        steps = pl.DataFrame(
            rows, {"cell": pl.Int64, "step": pl.Int64, "what": pl.String}, orient="row"
        )
        ends = self.lines.filter(int(Measure.STEPS_PASSED) == _MEASURE).select(
            "cell", "weight", step=_VALUE
        )
        ended = steps.join(ends, on=["cell", "step"], how="left", maintain_order="left")
        passed = ended.select(_WEIGHT.fill_null(0).cum_sum(reverse=True).over("cell")).to_series()
        if self.trials is None:
            estimate = intervals.certain(passed.to_numpy().clip(0, 1))
        else:
            trials = np.repeat(self.trials, [len(plan.steps) for plan in plans])
            estimate = intervals.of_share(passed.to_numpy() / trials, trials)
        return steps.hstack(pl.DataFrame(estimate.columns("passed")))

    def _estimate(
        self, figure: Figure, mean: Any, variance: Any, among: int | None
    ) -> intervals.Estimate:
        if self.trials is None:
            return intervals.certain(mean)
        if figure.is_share:
            return intervals.of_share(mean, self.trials, among)
        third = None if among is None else self.moments(figure, 3)[1]
        return intervals.of_mean(mean, variance, self.trials, among, third)


def _rosters(plans: Sequence[Adventure], with_steps: bool) -> list[pl.Series]:
    """Who sits in each seat of each plan. Most cells of a sweep share one roster."""
    starts: dict[object, range] = {}
    rows: list[tuple[str, str, int, int | None]] = []
    chosen: list[int] = []
    for plan in plans:
        sides = [plan.heroes, *(getattr(step, "foes", ()) for step in plan.steps)]
        names = tuple(tuple(seat.name for seat in side) for side in sides)
        if names not in starts:
            first, seen = len(rows), Counter[tuple[str, str]]()
            for step, side in enumerate(names):
                for name in side:
                    who = ("foes" if step else "heroes", name)
                    seen[who] += 1
                    rows.append((*who, seen[who], step or None))
            starts[names] = range(first, len(rows))
        chosen += starts[names]
    table = pl.DataFrame(rows, _SIDE_COLUMNS | {"step": pl.Int64}, orient="row")[chosen]
    return table.get_columns()[: None if with_steps else -1]
