"""The charts of a sweep: lines along an axis, and a heat map of two."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from sim.report.page import marks
from sim.report.page.marks import Chart, Row
from sim.report.sweep_view import Axes, averaged
from sim.store.result import Result
from sim.wording import plain

_MOST_POINTS, _MOST_ACROSS = 400, 60


def sweep_charts(result: Result) -> Iterator[Chart]:
    goals = _goals(result)
    for figure in goals or [None]:
        axes = Axes(result, figure)
        longest = sorted(range(len(axes.sizes)), key=lambda axis: -axes.sizes[axis])
        if len(longest) <= 2:
            yield from _lines(axes, longest, goals.get(axes.figure))
        else:
            for axis in range(len(longest)):
                yield from _lines(axes, [axis], None)
        if len(longest) > 1:
            yield _heat_map(axes, *sorted(longest[:2]))


def _goals(result: Result) -> dict[str, list[float | None]]:
    if "goals" not in result.tables:
        return {}
    ranges = result.tables["goals"].select("figure", "low", "high").unique(maintain_order=True)
    return {name: [None if np.isinf(end) else end for end in ends] for name, *ends in ranges.rows()}


def _lines(axes: Axes, shown: list[int], goal: list[float | None] | None) -> Iterator[Chart]:
    """Along the first of the axes that are `shown`, with a line for each value of the second."""
    along, *others = shown
    if others and axes.sizes[others[0]] > len(marks.COLOURS):
        return
    scale, name = marks.scale_of(axes.figure), plain(axes.names[along])
    rows = list(_points(axes, [*others, along], _MOST_POINTS))
    if not others and isinstance(rows[0]["label"], str) and len(rows) <= 60 and not goal:
        drawing = marks.bars(rows, scale)
    else:
        drawing = marks.lines(rows, name, scale, plain(axes.names[others[0]]) if others else None)
        drawing = marks.with_goal(drawing, *goal) if goal else drawing
    yield Chart(f"{axes.figure}-by-axis-{along + 1}", _title(axes, shown), drawing)


def _heat_map(axes: Axes, down: int, across: int) -> Chart:
    rows, scale = list(_points(axes, [down, across], _MOST_ACROSS)), marks.scale_of(axes.figure)
    names = [plain(axes.names[axis]) for axis in (down, across)]
    return marks.heat_map(f"{axes.figure}-map", _title(axes, [down, across]), rows, scale, names)


def _title(axes: Axes, shown: list[int]) -> str:
    title = f"{axes.figure}, by {' and '.join(axes.names[axis] for axis in shown)}"
    return title if len(shown) == len(axes.sizes) else f"{title}, averaged over the rest"


def _points(axes: Axes, shown: list[int], most: int) -> Iterator[Row]:
    """A row for each combination of one or two axes. Of a long axis, evenly spaced values do."""
    scale, figure = marks.scale_of(axes.figure), axes.figure
    ends = [name for name in (figure, f"{figure}_lo", f"{figure}_hi") if name in axes.summary]
    grids = {name: averaged(axes.values(name), shown) for name in ends}
    labels = [_labels(axes, axis) for axis in shown]
    picks = [np.unique(np.linspace(0, axes.sizes[axis] - 1, most).round()) for axis in shown]
    for at in product(*(pick.astype(int).tolist() for pick in picks)):
        row = {name: float(grid[at]) for name, grid in grids.items()}
        if not np.isnan(row[figure]):
            group = {"group": plain(str(labels[0][at[0]]))} if len(shown) == 2 else {}
            yield scale.point(row, figure, labels[-1][at[-1]], **group)


def _labels(axes: Axes, axis: int) -> list[Any]:
    """Numbers stay numbers, so that they are spaced as such."""
    column, *linked = axes.columns(axis)
    numbers = column.dtype.is_integer() and not linked
    return [int(label) if numbers else label for label in axes.labels(axis)]
