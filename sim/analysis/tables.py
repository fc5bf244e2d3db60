"""From the tallies of many cells to their figures and distributions."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from sim.analysis import intervals
from sim.analysis.figures import MEAN, SD, Figure, is_share
from sim.analysis.intervals import Estimate
from sim.engine.measures import MeasureInfo
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.stack import Stack, in_order, widened
from sim.engine.runtime.tally import Tally


def rows_of_shares(table: pl.DataFrame) -> pl.Expr:
    """For a table with a column `figure`: whether each row's figure is a share."""
    return pl.col("figure").is_in([name for name in table["figure"].unique() if is_share(name)])


class TallyTable:
    """The tallies of some cells as one long table, in order of cell, measure and value.

    Its columns are `owner`, an index of `cells`, and `measure`, `value` and `weight`.
    """

    def __init__(
        self,
        cells: Sequence[int] | Array,
        tallies: Stack | Sequence[Tally],
        trials: Sequence[int] | Array | None,
    ):
        """`trials` is None for exact tallies."""
        self.cells = np.asarray(cells, np.int64)
        self.trials = None if trials is None else np.asarray(trials, np.int64)
        self.whole = np.ones(len(cells)) if self.trials is None else self.trials  # a cell's weight
        stack = in_order(tallies if isinstance(tallies, Stack) else Stack.of(tallies))
        self.owner = stack.owners()
        self.measure, self.value = (stack.lines[:, k].astype(np.int64) for k in (0, 1))
        self.weight = widened(stack.lines[:, 2])

    @cached_property
    def lines(self) -> pl.DataFrame:
        columns = {"measure": self.measure, "value": self.value, "weight": self.weight}
        return pl.DataFrame({"cell": self.cells[self.owner], **columns})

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

    def to_judge(self, figure: Figure, among: int) -> Array:
        """Four rows: each cell's figure, the ends of its interval to judge by, and its size."""
        if figure == SD:
            return np.array([*self.sd(among), self.sizes([MEAN])[SD.name]])
        if figure.rate:
            estimate = self.rate(figure, among)
            return np.array([*estimate, np.nan_to_num(estimate.value)])
        estimate = self._estimate(figure, *self.moments(figure), among)
        return np.array([*estimate, self.sizes([figure])[figure.name]])

    def total(self, measure: int, power: int = 1) -> Array:
        """For each cell, the sum over its trials of a measure, or of a power of it."""
        order, measures = self._by_measure
        at = order[slice(*np.searchsorted(measures, [measure, measure + 1]))]
        amounts = self.value[at].astype(np.float64) ** power * self.weight[at]
        return np.bincount(self.owner[at], amounts, len(self.cells)).astype(np.float64)

    @cached_property
    def _by_measure(self) -> tuple[Array, Array]:
        order = np.argsort(self.measure, kind="stable")
        return order, self.measure[order]

    def rate(self, figure: Figure, among: int | None = None) -> Estimate:
        """A figure of a step or a combatant. Where it had no occasion, it is NaN and unbounded.

        The occasions within one trial may all go the same way. So the interval counts one
        independent sample for as many occasions as one trial could have.
        """
        assert figure.rate
        parts, over, most, top = figure.rate
        occasions = np.sum([*map(self.total, over)], axis=0) if over else most * self.whole
        some = np.where(occasions > 0, occasions, 1)
        mean = (sum(self.total(measure) for measure, _ in parts) / some).clip(0, top)
        independent = np.maximum(some / most, 1)
        if self.trials is None:
            is_all = figure.is_share & (mean > 1 - intervals.TOLERANCE)
            estimate = intervals.certain(np.where(is_all, 1, mean))
        elif top is None:
            variance, third = self._moments_of_a_sum(parts, some)
            estimate = intervals.of_mean(mean, variance, independent, among, third)
        else:  # No number from 0 to `top` varies more than one that is always 0 or `top`.
            _, low, high = intervals.of_share(mean / top, independent, among)
            estimate = Estimate(mean, top * low, top * high)
        unknown = (np.nan, 0, top or np.inf)
        pairs = zip(estimate, unknown, strict=True)
        return Estimate(*(np.where(occasions > 0, part.clip(0), none) for part, none in pairs))

    def _moments_of_a_sum(
        self, parts: Sequence[tuple[int, int]], occasions: Array
    ) -> tuple[Array, Array]:
        """The second and third central moments, if all the parts should rise and fall together."""
        sd, skew = np.zeros((2, len(occasions)))
        for measure, entries in parts:
            mean, square, cube = (self.total(measure, k) / (entries * occasions) for k in (1, 2, 3))
            variance = np.maximum(square - mean**2, 0)
            third = cube - 3 * mean * variance - mean**3
            sd += entries * np.sqrt(variance)
            skew += entries * third / np.where(variance > 1e-9, variance, np.inf)
        return sd**2, skew * sd**2

    def sizes(self, figures: Sequence[Figure]) -> dict[str, Any]:
        """For each figure, the size of the numbers behind it, which sets its rounding error."""
        sizes = {}
        for figure in figures:
            mean, variance = self.moments(figure)
            sizes[figure.name] = mean if figure.is_share else np.sqrt(mean**2 + variance)
        return sizes | {"sd": sizes[MEAN.name]} if MEAN in figures else sizes

    def sd(self, among: int | None = None) -> Estimate:
        """The sd of a pool's total, with an interval from that of the mean squared deviation."""
        (_, second), (_, fourth) = self.moments(MEAN), self.moments(MEAN, 4)
        if self.trials is None:
            return intervals.certain(self._sd(second))
        third = self.moments(MEAN, 6)[1] - 3 * second * fourth + 2 * second**3
        variance = intervals.of_mean(second, fourth - second**2, self.trials, among, third)
        return Estimate(*(self._sd(np.maximum(part, 0)) for part in variance))

    def _sd(self, variance: Any) -> Any:
        bessel = 1 if self.trials is None else self.trials / np.maximum(self.trials - 1, 1)
        return np.sqrt(variance * bessel)

    def moments(self, figure: Figure, power: int = 2) -> tuple[Any, Any]:
        """The mean and one central moment. NumPy adds in a fixed order, so the last bits repeat."""
        at = np.flatnonzero(self.measure == figure.measure)
        cell, weight = self.owner[at].astype(np.intp), self.weight[at]
        value = figure.of(self.value[at]).astype(np.float64)
        total = np.bincount(cell, weight, len(self.cells))
        total = np.where(total > 0, total, np.nan)
        mean = np.bincount(cell, value * weight, len(total)) / total
        return mean, np.bincount(cell, (value - mean[cell]) ** power * weight, len(total)) / total

    def distributions(self, measures: Sequence[MeasureInfo]) -> pl.DataFrame:
        """A row for each value of each measure that is a number."""
        numbers = sorted(measure for measure in measures if measure.kind == "number")
        codes = np.array([measure.code for measure in numbers], np.int64)
        at = np.flatnonzero(np.isin(self.measure, codes))
        owner, weight = self.owner[at], self.weight[at]
        names = pl.Series([measure.name for measure in numbers], dtype=pl.String)
        no_counts = pl.repeat(None, len(at), dtype=pl.Int64, eager=True)
        return pl.DataFrame(
            {
                "cell": self.cells[owner],
                "measure": names.gather(np.searchsorted(codes, self.measure[at])),
                "value": self.value[at],
                "count": no_counts if self.trials is None else weight,
                "share": (weight / self.whole[owner]).clip(0, 1),
            }
        )

    def _estimate(self, figure: Figure, mean: Any, variance: Any, among: int | None) -> Estimate:
        if self.trials is None:
            return intervals.certain(mean)
        if figure.is_share:
            return intervals.of_share(mean, self.trials, among)
        third = None if among is None else self.moments(figure, 3)[1]
        return intervals.of_mean(mean, variance, self.trials, among, third)
