"""A sweep's tables and charts.

One axis is a list or a line, and two are a grid or a heat map. Further axes repeat that in panels.
A sweep that is too long to print gets a digest.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from sim.analysis.figures import is_share
from sim.analysis.intervals import column_names
from sim.report.axes import Axes, Grid, span_along
from sim.report.blocks import Block, Layout, Table, Words
from sim.report.charts import MOST_LINES, Bars, Chart, HeatMap, Lines, Point, scale_of
from sim.report.numbers import figure_label, figure_text, figures_in, interval_text, value_text
from sim.report.thinning import evenly, extremes, extremes_note
from sim.wording import percent, plain

HOW_TO_SEE_ALL = "--rows PATH lays them all out, and so does --format csv."
_MOST_COLUMNS = 24  # of a grid that the reader didn't ask for
_ENDS = 5  # the best cells in a digest, and the worst
_MOST_ALONG, _MOST_DOWN, _MOST_ACROSS = 400, 200, 60  # values of one axis in a chart
_MOST_PANELS, _MOST_POINTS = 40, 36_000  # in all the heat maps
_HIGHER_IS_BETTER = (
    "win",
    "success",
    "unhurt",
    "mean",
    "action_total_mean",
    "successes_mean",
    "difficulty",
)


def tables(axes: Axes, layout: Layout) -> Iterator[Block]:
    """Every cell if they fit, or if the reader asks for a grid."""
    cells = len(axes.summary)
    if layout.asks_for_grid or _fits_in_grids(axes, layout):
        yield from grids(axes, layout)
    elif cells <= layout.most_rows:
        yield _listed(axes, range(cells), "")
    else:
        yield from _digest(axes)


def _fits_in_grids(axes: Axes, layout: Layout) -> bool:
    if len(axes.sizes) == 1:
        return False
    columns = axes.sizes[axes.grid(layout).across]
    return columns <= _MOST_COLUMNS and len(axes.summary) // columns <= 2 * layout.most_rows


def grids(axes: Axes, layout: Layout, marks: Sequence[str] | None = None) -> Iterator[Block]:
    """A grid for each value of the further axes. `marks` has a prefix for each cell."""
    texts = [value_text(axes.figure, value) for value in axes.summary[axes.figure]]
    if marks:
        texts = [mark + text for mark, text in zip(marks, texts, strict=True)]
    if len(axes.sizes) == 1:
        yield _strip(axes, texts, across=axes.chosen(layout)[1] is not None)
    else:
        yield from _panels(axes, axes.grid(layout), texts)
    if not axes.exact and f"{axes.figure}_lo" in axes.summary:
        yield _noise(axes)


def _strip(axes: Axes, texts: list[str], across: bool) -> Table:
    """The grid of one axis: a single row or column."""
    name, figure, labels = axes.names[0], figure_label(axes.figure), axes.labels[0]
    shades = _shades(_scaled(axes))
    if across:
        return Table("", [name, *labels], [[figure, *texts]], shades=[shades])
    rows = list(zip(labels, texts, strict=True))
    return Table("", [name, figure], rows, shades=[[shade] for shade in shades])


def _panels(axes: Axes, grid: Grid, texts: list[str]) -> Iterator[Table]:
    down, across = axes.names[grid.down], axes.names[grid.across]
    caption = f"{figure_label(axes.figure)}, by {down} (down) and {across} (across)"
    panels = zip(
        axes.panel_titles(grid),
        axes.panels(grid, np.array(texts, object).reshape(axes.sizes)),
        axes.panels(grid, _scaled(axes)),
        strict=True,
    )
    for title, cells, shades in panels:
        rows = [[label, *row] for label, row in zip(axes.labels[grid.down], cells, strict=True)]
        headers = [down, *axes.labels[grid.across]]
        yield Table(caption + title, headers, rows, shades=list(map(_shades, shades)))


def _shades(values: Any) -> list[float | None]:
    return [None if np.isnan(shade) else shade for shade in values.tolist()]


def bar_lengths(axes: Axes, cells: Sequence[int]) -> list[float]:
    return list(np.nan_to_num(_scaled(axes).ravel()[list(cells)]).tolist())


def _scaled(axes: Axes) -> Any:
    """The figure from 0 to 1, for bars and shades."""
    values = axes.values()
    if is_share(axes.figure):
        return values
    low = min(np.fmin.reduce(values, None), 0)
    return (values - low) / ((np.fmax.reduce(values, None) - low) or 1)


def _noise(axes: Axes) -> Words:
    value, low, high = map(axes.values, column_names(axes.figure))
    widest = float(np.fmax.reduce(np.maximum(value - low, high - value), None))
    if is_share(axes.figure):
        text = percent(widest, 2)
    elif axes.summary[axes.figure].dtype.is_integer():
        text = f"{widest:.0f}"
    else:
        text = f"{max(widest, 0.001):.3f}"
    return Words(f"Every 95% interval lies within ±{text}.", aside=True)


def usual_figures(axes: Axes) -> list[str]:
    """The figures that are worth a column beside the main one."""
    present = figures_in(axes.summary)
    total = "action_total_mean" if "action_total_mean" in present else "mean"
    usual = [name for name in ("loss", "turns_mean", total, "rolls_mean") if name in present]
    return list(dict.fromkeys([*usual, *(name for name in present if name.endswith("_mean"))]))


def _listed(axes: Axes, cells: Sequence[int], caption: str) -> Table:
    """Some cells, a row each, with up to two of the other usual figures."""
    figure = axes.figure
    others = [name for name in usual_figures(axes) if name != figure][:2]
    has_interval = not axes.exact and f"{figure}_lo" in axes.summary
    rows = []
    for cell in cells:
        row = axes.summary.row(cell, named=True)
        interval = [interval_text(row, figure)] if has_interval else []
        more = [figure_text(row, name) for name in others]
        rows.append([*axes.cell_labels(cell), figure_text(row, figure), *interval, *more])
    interval = ["95% interval"] if has_interval else []
    headers = [*axes.names, figure_label(figure), *interval, *map(figure_label, others)]
    return Table(caption, headers, rows, range(len(axes.names)), bar_lengths(axes, cells))


def _digest(axes: Axes) -> Iterator[Block]:
    values, figure = axes.values().ravel(), figure_label(axes.figure)
    order = np.argsort(-values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    top, bottom = ("best", "worst") if axes.figure in _HIGHER_IS_BETTER else ("highest", "lowest")
    yield _listed(axes, order[:_ENDS].tolist(), f"The {top} cells, by {figure}")
    yield _listed(axes, order[-_ENDS:].tolist(), f"The {bottom} cells")
    if len(axes.sizes) > 1:
        yield _along_each_axis(axes)
    yield Words(
        f"{2 * _ENDS} of {len(axes.summary):,} cells are shown. {HOW_TO_SEE_ALL}", aside=True
    )


def _along_each_axis(axes: Axes) -> Table:
    rows = []
    for axis, name in enumerate(axes.names):
        values = np.moveaxis(axes.values(), axis, 0).reshape(axes.sizes[axis], -1)
        means, labels = np.ma.masked_invalid(values).mean(axis=1), axes.labels[axis]
        ends = (means.argmin(), means.argmax())
        said = (f"{value_text(axes.figure, float(means[k]))} at {labels[k]}" for k in ends)
        rows.append([name, f"{len(labels):,}", *said])
    caption = f"{figure_label(axes.figure)} along each axis, averaged over the others"
    return Table(caption, ["axis", "values", "lowest", "highest"], rows, (0, 2, 3))


def charts(axes: Axes, layout: Layout, bounds: Sequence[float] = ()) -> Iterator[Chart]:
    """`bounds` are those of a goal for the figure."""
    if len(axes.sizes) == 1:
        axes.chosen(layout)  # A path that isn't swept is refused here too.
        yield _one_axis(axes, bounds)
        return
    grid = axes.grid(layout)
    if not grid.others:
        yield from _lines(axes, grid, bounds)
    yield from _heat_maps(axes, grid)


def _one_axis(axes: Axes, bounds: Sequence[float]) -> Chart:
    scale, numeric = scale_of(axes.figure), axes.is_numeric(0)
    picks = _picked(axes, 0, _MOST_ALONG if numeric else _MOST_DOWN)
    points = [point for cell in picks for point in _point(axes, cell, _label(axes, 0, cell))]
    name, note = f"{axes.figure}-by-axis-1", _note(axes, 0, picks)
    if numeric:
        return Chart(name, _title(axes, 0), Lines(points, axes.names[0], scale, None, bounds), note)
    return Chart(name, _title(axes, 0), Bars(points, scale, bounds=bounds), note)


def _lines(axes: Axes, grid: Grid, bounds: Sequence[float]) -> Iterator[Chart]:
    """Along the longer numeric axis, if the other has few enough values for a line each."""
    by, along = sorted(grid[:2], key=lambda axis: (axes.is_numeric(axis), axes.sizes[axis]))
    if axes.is_numeric(along) and axes.sizes[by] <= MOST_LINES:
        picks = _picked(axes, along, _MOST_ALONG)
        cells = _cells(axes, Grid(by, along, []))[0]
        points = list(_points(axes, cells, {by: range(axes.sizes[by]), along: picks}))
        lines = Lines(points, axes.names[along], scale_of(axes.figure), axes.names[by], bounds)
        name = f"{axes.figure}-by-axis-{along + 1}"
        yield Chart(name, _title(axes, along, by), lines, _note(axes, along, picks))


def _heat_maps(axes: Axes, grid: Grid) -> Iterator[Chart]:
    picks = {
        grid.down: _picked(axes, grid.down, _MOST_DOWN),
        grid.across: _picked(axes, grid.across, _MOST_ACROSS),
    }
    values, cells = axes.panels(grid, axes.values()), _cells(axes, grid)
    lows, highs = span_along(values, 0)
    most = min(_MOST_POINTS // math.prod(map(len, picks.values())), _MOST_PANELS)
    panels, titles = extremes(lows, highs, most), list(axes.panel_titles(grid))
    notes = [_note(axes, axis, kept) for axis, kept in picks.items()]
    notes.append(extremes_note(len(panels), len(titles), "panels"))
    span = (float(np.fmin.reduce(lows)), float(np.fmax.reduce(highs)))
    names, note = (axes.names[grid.down], axes.names[grid.across]), " ".join(filter(None, notes))
    for panel in panels:
        if points := list(_points(axes, cells[panel], picks)):
            name = f"{axes.figure}-map-{panel + 1}" if grid.others else f"{axes.figure}-map"
            title = _title(axes, grid.down, grid.across) + titles[panel]
            yield Chart(name, title, HeatMap(points, scale_of(axes.figure), *names, span), note)


def _title(axes: Axes, *shown: int) -> str:
    return f"{figure_label(axes.figure)}, by {' and '.join(axes.names[axis] for axis in shown)}"


def _cells(axes: Axes, grid: Grid) -> Any:
    """The cells' numbers, by panel, row and column."""
    return axes.panels(grid, np.arange(len(axes.summary)).reshape(axes.sizes))


def _picked(axes: Axes, axis: int, most: int) -> list[int]:
    thin = evenly if axes.is_numeric(axis) else extremes
    return thin(*span_along(axes.values(), axis), most)


def _note(axes: Axes, axis: int, picks: Sequence[int]) -> str:
    size, noun = axes.sizes[axis], f"values of {axes.names[axis]}"
    if axes.is_numeric(axis) and len(picks) < size:
        which = "evenly spaced ones, and those with the lowest and highest figures"
        return f"Of {size:,} {noun}, {len(picks)} are shown: {which}."
    return extremes_note(len(picks), size, noun)


def _points(axes: Axes, cells: Any, picks: Mapping[int, Sequence[int]]) -> Iterator[Point]:
    """`picks` has the values to show of two axes: that of the groups, then that of the labels."""
    (group_axis, groups), (label_axis, labels) = picks.items()
    for row in groups:
        group = plain(axes.labels[group_axis][row])
        for column in labels:
            label = _label(axes, label_axis, column)
            yield from _point(axes, int(cells[row, column]), label, group=group)


def _point(axes: Axes, cell: int, label: Any, **more: str) -> Iterator[Point]:
    """The cell's point, or nothing if it lacks the figure."""
    row = axes.summary.row(cell, named=True)
    if row[axes.figure] is not None:
        yield scale_of(axes.figure).point(row, axes.figure, label, **more)


def _label(axes: Axes, axis: int, index: int) -> Any:
    """Numbers stay numbers, so that they are spaced as such."""
    label = axes.labels[axis][index]
    return int(label) if axes.is_numeric(axis) else label
