"""How far each figure moves between two plans that meet the same dice."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sim.analysis import intervals
from sim.analysis.figures import MEAN, Figure
from sim.analysis.intervals import Estimate
from sim.analysis.tables import TallyTable
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.tally import Tally, Trials, from_histogram

# A paired tally holds three tallies in one. A line's measure is stored as 3 * measure + its part.
_PARTS = 3
_OLD, _NEW, _DIFFERENCES = range(_PARTS)


class FigurePair(NamedTuple):
    """One figure, as each version measures it. A counter may have another code in each."""

    old: Figure
    new: Figure


def shared_figures(old: Sequence[Figure], new: Sequence[Figure]) -> list[FigurePair]:
    """The figures that both versions have, in the new one's order."""
    by_name = {figure.name: figure for figure in old}
    return [FigurePair(by_name[figure.name], figure) for figure in new if figure.name in by_name]


def move_columns(
    figure: Any, old: Any, new: Any, shown: Estimate, judged: Estimate
) -> dict[str, Any]:
    """How a figure moved. The change comes with one interval to show, and one to judge by."""
    change = shown.columns("change")
    return {"figure": figure, "old": old, "new": new, **change, "real": judged.is_real}


def unpaired_move(figure: Any, old: Estimate, new: Estimate, among: int) -> dict[str, Any]:
    """As `move_columns`, for estimates that count as independent. See `intervals` for `among`."""
    judged = intervals.of_difference(intervals.widened(old, among), intervals.widened(new, among))
    return move_columns(figure, old.value, new.value, intervals.of_difference(old, new), judged)


def paired_tally(old: Trials, new: Trials, figures: Sequence[FigurePair]) -> Tally:
    """The old tally, the new one, and a tally of how far each figure differs trial by trial."""
    parts = [(_OLD, old.tally), (_NEW, new.tally)]
    for number, (was, now) in enumerate(figures):
        if old is not new and was.measure in old.rows and now.measure in new.rows:
            before, after = was.of(old.rows[was.measure]), now.of(new.rows[now.measure])
            parts.append((_DIFFERENCES, _differences(number, before, after)))
    return np.concatenate([tally * (_PARTS, 1, 1) + (part, 0, 0) for part, tally in parts])


def _differences(number: int, before: Array, after: Array) -> Tally:
    if before.dtype == np.bool_:
        return np.array([[number, 1, np.count_nonzero(before != after)]], np.int64)
    sizes = np.abs(np.subtract(after, before, dtype=np.int64))
    if sizes.max() < len(sizes):
        return from_histogram(number, np.bincount(sizes))
    values, counts = np.unique(sizes, return_counts=True)
    return np.column_stack([np.full(len(values), number), values, counts])


def _part(paired: Tally, part: int) -> Tally:
    lines: Tally = paired[paired[:, 0] % _PARTS == part]
    lines[:, 0] //= _PARTS
    return lines


class Contrast(NamedTuple):
    """Two versions of the same cells."""

    old: TallyTable
    new: TallyTable
    squares: Array  # by figure and cell: the mean squared difference of one trial

    @classmethod
    def exact(cls, old: Sequence[Tally], new: Sequence[Tally], figures: int) -> "Contrast":
        cells, squares = range(len(old)), np.zeros((figures, len(old)))
        return cls(TallyTable(cells, old, None), TallyTable(cells, new, None), squares)

    @classmethod
    def sampled(cls, paired: Sequence[Tally], figures: int, trials: int) -> "Contrast":
        """From the paired tally of each cell."""
        cells, squares = range(len(paired)), np.zeros((figures, len(paired)))
        for cell, tally in enumerate(paired):
            figure, size, count = _part(tally, _DIFFERENCES).T
            squares[:, cell] = np.bincount(figure, size.astype(np.float64) ** 2 * count, figures)
        old, new = (
            TallyTable(cells, [_part(tally, part) for tally in paired], [trials] * len(paired))
            for part in (_OLD, _NEW)
        )
        return cls(old, new, squares / trials)

    def moves(self, figures: Sequence[FigurePair]) -> pl.DataFrame:
        """A row for each figure of each cell. All the rows share one chance of a false `real`."""
        was = self.old.figures([pair.old for pair in figures])
        now = self.new.figures([pair.new for pair in figures])
        squares = {pair.new.name: row for pair, row in zip(figures, self.squares, strict=True)}
        names = [*squares, "sd"] if MEAN.name in squares else list(squares)
        old_sizes = self.old.sizes([pair.old for pair in figures])
        new_sizes = self.new.sizes([pair.new for pair in figures])
        frames = []
        for name in names:
            moved, square = now[name] - was[name], squares.get(name)
            if self.old.trials is None:
                size = np.maximum(old_sizes[name], new_sizes[name])
                shown = judged = intervals.certain(intervals.without_rounding_error(moved, size))
            else:
                shown = self._sampled_change(moved, square, None)
                judged = self._sampled_change(moved, square, len(self.old.cells) * len(names))
            columns = move_columns(name, was[name], now[name], shown, judged)
            frames.append(pl.DataFrame({"cell": self.old.cells, **columns}, nan_to_null=True))
        return pl.concat(frames).drop_nulls("change")

    def _sampled_change(self, moved: Array, square: Array | None, among: int | None) -> Estimate:
        if square is None:  # sd is not a mean of trials, so its bounds are the two versions'.
            was, now = self.old.sd(among), self.new.sd(among)
            return Estimate(moved, now.low - was.high, now.high - was.low)
        return intervals.of_mean(moved, square - moved**2, self.old.trials, among)
