"""`sim tune`: the cells of a sweep with their verdicts, and the nearest misses."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from sim.analysis.figures import is_share
from sim.analysis.tables import rows_of_shares
from sim.report.axes import Axes
from sim.report.blocks import Block, Layout, Table, Words
from sim.report.charts import Chart
from sim.report.numbers import figure_label, figure_text, interval_text
from sim.report.views import sweep
from sim.store.result import Result

_MARKS = {"pass": "* ", "undecided": "? ", "fail": ""}
_JUDGED_BY = (
    "The intervals are those that the verdicts rest on. They are wider than 95% intervals, "
    "so that all of them hold at once."
)


def tables(result: Result, layout: Layout) -> Iterator[Block]:
    goals = result.tables["goals"]
    axes = Axes(result, layout.figure or goals["figure"][0])
    if layout.asks_for_grid:
        yield from sweep.grids(axes, layout, [_MARKS[v] for v in axes.summary["verdict"]])
        yield Words("* meets every goal. ? is too close to a bound to call.", aside=True)
    else:
        yield from _verdicts(axes, goals, layout)
    if len(axes.sizes) > 1:
        yield from _nearest_misses(axes, goals, layout)
    if not axes.exact and not layout.asks_for_grid:
        yield Words(_JUDGED_BY, aside=True)


def _verdicts(axes: Axes, goals: pl.DataFrame, layout: Layout) -> Iterator[Block]:
    summary, most = axes.summary, layout.most_rows
    if len(summary) <= most:
        yield _listed(axes, goals, range(len(summary)), "")
        return
    hopeful = summary.filter(pl.col("verdict") != "fail")
    passes_first = hopeful.sort("verdict", "cell")["cell"].to_list()
    if passes_first:
        yield _listed(axes, goals, sorted(passes_first[:most]), "")
    shown = f"{min(len(hopeful), most):,} of the {len(hopeful):,} that don't fail are shown"
    note = f"Of {len(summary):,} cells, {shown if passes_first else 'all fail'}."
    yield Words(f"{note} {sweep.HOW_TO_SEE_ALL}", aside=True)


def _nearest_misses(axes: Axes, goals: pl.DataFrame, layout: Layout) -> Iterator[Block]:
    """The nearest cell along the tuned axis, wherever none along it passes."""
    tuned = _tuned_axis(axes, layout)
    lines = np.moveaxis(np.arange(len(axes.summary)).reshape(axes.sizes), tuned, -1)
    lines = lines.reshape(-1, axes.sizes[tuned])
    lines = lines[~(axes.summary["verdict"] == "pass").to_numpy()[lines].any(axis=1)]
    if not len(lines):
        return
    rank = _rank_by_nearness(axes.summary, goals)
    cells = lines[np.arange(len(lines)), rank[lines].argmin(axis=1)].tolist()
    caption = f"The nearest miss, wherever no value of {axes.names[tuned]} passes"
    shown = cells if layout.asks_for_grid else cells[: layout.most_rows]
    yield _listed(axes, goals, shown, caption)
    if len(shown) < len(cells):
        note = f"The first {len(shown)} of {len(cells):,} are shown. --rows PATH shows all."
        yield Words(note, aside=True)


def _tuned_axis(axes: Axes, layout: Layout) -> int:
    """The axis that the designer would turn: a number, in the columns, or else the longest."""
    down, across = axes.chosen(layout)

    def merit(axis: int) -> tuple[int, ...]:
        return axes.is_numeric(axis), axis == across, axis != down, axes.sizes[axis], axis

    return max(range(len(axes.sizes)), key=merit)


def _rank_by_nearness(summary: pl.DataFrame, goals: pl.DataFrame) -> np.ndarray:
    """Each cell's place, by how many goals it misses, and then by how far."""
    value = pl.col("value")
    gap = (value - value.clip("low", "high")).abs()
    # A share misses by points, and any other figure by a part of its size.
    unit = pl.when(rows_of_shares(goals)).then(1).otherwise(value.abs().clip(1))
    misses = goals.group_by("cell").agg(missed=(gap > 0).sum(), gap=(gap / unit).sum())
    by_cell = summary.select("cell").join(misses, "cell", "left", maintain_order="left")
    return np.lexsort((by_cell["gap"].to_numpy(), by_cell["missed"].to_numpy())).argsort()


def _listed(axes: Axes, goals: pl.DataFrame, cells: Sequence[int], caption: str) -> Table:
    """A row a cell, with each figure that has a goal, and the interval that it was judged by."""
    judged = {
        (goal["cell"], goal["figure"]): interval_text(goal, "value", is_share(goal["figure"]))
        for goal in goals.filter(pl.col("cell").is_in(list(cells))).iter_rows(named=True)
    }
    aimed_at = goals["figure"].unique(maintain_order=True).to_list()
    rows = [axes.summary.row(cell, named=True) for cell in cells]
    headers, columns = list[str](), list[list[str]]()
    wanted = list(dict.fromkeys([axes.figure, *aimed_at]))
    usual = [name for name in sweep.usual_figures(axes) if name not in wanted]
    for name in wanted + usual[: max(3 - len(wanted), 0)]:
        headers.append(figure_label(name))
        columns.append([figure_text(row, name) for row in rows])
        if name in aimed_at and not axes.exact:
            headers.append("interval")
            columns.append([judged.get((cell, name), "") for cell in cells])
    lines = [
        [*axes.cell_labels(row["cell"]), *numbers, row["verdict"]]
        for row, numbers in zip(rows, zip(*columns, strict=True), strict=True)
    ]
    headers = [*axes.names, *headers, "verdict"]
    bars = sweep.bar_lengths(axes, cells)
    return Table(caption, headers, lines, [*range(len(axes.names)), len(headers) - 1], bars)


def charts(result: Result, layout: Layout) -> Iterator[Chart]:
    """Each figure that has a goal, with the goal's bounds."""
    ranges = result.tables["goals"].select("figure", "low", "high").unique(maintain_order=True)
    for figure in [layout.figure] if layout.figure else dict.fromkeys(ranges["figure"]):
        axes = Axes(result, figure)
        ends = {end for _, *span in ranges.filter(figure=axes.figure).rows() for end in span}
        if axes.summary[axes.figure].count():  # No trial may have come to a goal's step.
            yield from sweep.charts(axes, layout, sorted(filter(math.isfinite, ends)))
