"""A sweep's charts: lines along an axis, a heat map of two, and a panel for each further value."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from sim.report import thinning
from sim.report.axes import Axes, Grid, span_along
from sim.report.charts import MOST_LINES, Bars, Chart, HeatMap, Lines, Point, scale_of
from sim.report.layout import Layout
from sim.report.numbers import figure_label
from sim.wording import plain

_MOST_ALONG, _MOST_DOWN, _MOST_ACROSS = 400, 200, 60  # values of one axis
_MOST_PANELS, _MOST_POINTS = 40, 36_000  # in all the panels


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
    panels, titles = thinning.extremes(lows, highs, most), list(axes.panel_titles(grid))
    notes = [_note(axes, axis, kept) for axis, kept in picks.items()]
    notes.append(thinning.extremes_note(len(panels), len(titles), "panels"))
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
    thin = thinning.evenly if axes.is_numeric(axis) else thinning.extremes
    return thin(*span_along(axes.values(), axis), most)


def _note(axes: Axes, axis: int, picks: Sequence[int]) -> str:
    size, noun = axes.sizes[axis], f"values of {axes.names[axis]}"
    if axes.is_numeric(axis) and len(picks) < size:
        which = "evenly spaced ones, and those with the lowest and highest figures"
        return f"Of {size:,} {noun}, {len(picks)} are shown: {which}."
    return thinning.extremes_note(len(picks), size, noun)


def _points(axes: Axes, cells: Any, picks: Mapping[int, Sequence[int]]) -> Iterator[Point]:
    """`picks` has the values to show of two axes: that of the groups, then that of the labels."""
    (group_axis, groups), (label_axis, labels) = picks.items()
    for row in groups:
        group = plain(axes.labels[group_axis][row])
        for column in labels:
            label = _label(axes, label_axis, column)
            yield from _point(axes, int(cells[row, column]), label, group=group)


def _point(axes: Axes, cell: int, label: Any, **more: str) -> Iterator[Point]:
    """Nothing, if the cell lacks the figure."""
    row = axes.summary.row(cell, named=True)
    if row[axes.figure] is not None:
        yield scale_of(axes.figure).point(row, axes.figure, label, **more)


def _label(axes: Axes, axis: int, index: int) -> Any:
    """Numbers stay numbers, so that they are spaced as such."""
    label = axes.labels[axis][index]
    return int(label) if axes.is_numeric(axis) else label
