"""A sweep: a table with bars for one axis, a grid for two, and a digest beyond that."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from sim.report.blocks import Block, Table, Words
from sim.report.charts import MOST_LINES, Bars, Chart, Drawing, HeatMap, Lines, Point, scale_of
from sim.report.layout import Layout
from sim.report.numbers import figure_label, figure_text, figures_in, interval_text
from sim.scenario.syntax.yaml_tree import written
from sim.store.result import Result
from sim.study.stats.figures import headline, is_share, shown
from sim.wording import percent, plain

MOST_COLUMNS = 24
_MOST_POINTS, _MOST_ACROSS = 400, 60


class Axes:
    """The axes of a sweep, and a figure (by default the headline one) laid out along them."""

    def __init__(self, result: Result, figure: str | None = None) -> None:
        self.summary, self.paths = result.summary, result.info["axes"]
        self.sizes: list[int] = result.info["axis_sizes"]
        self.figure = figure or headline(self.summary.columns).name
        self.names = [" & ".join(self._short(path) for path in paths) for paths in self.paths]

    def labels(self, axis: int) -> list[str]:
        stride = int(np.prod(self.sizes[axis + 1 :]))
        rows = self.summary.select(self.columns(axis)).gather_every(stride).head(self.sizes[axis])
        return [" & ".join(map(written, row)) for row in rows.iter_rows()]

    def columns(self, axis: int) -> list[pl.Series]:
        """As series, since Polars would read some paths as patterns."""
        return [self.summary.get_column(path) for path in self.paths[axis]]

    def values(self, column: str | None = None) -> Any:
        return self.summary[column or self.figure].to_numpy().reshape(self.sizes)

    def _short(self, path: str) -> str:
        return path.removeprefix("combatants.").removeprefix("pool.").removeprefix("rules.")


def tables(result: Result, layout: Layout) -> Iterator[Block]:
    axes, exact = Axes(result), result.info["method"] == "exact"
    if len(axes.sizes) == 2 and axes.sizes[0] <= layout.most_rows and axes.sizes[1] <= MOST_COLUMNS:
        yield _grid(axes)
        if not exact:
            yield from _noise(axes)
    elif len(axes.summary) <= layout.most_rows:
        yield listed(axes, axes.summary["cell"].to_list(), "", exact)
    else:
        yield from _digest(axes, exact)


def listed(
    axes: Axes, cells: Sequence[int], caption: str, exact: bool, more: Sequence[str] = ()
) -> Table:
    """Some cells, a row each. `more` names figures to show besides the usual ones."""
    figure, present = axes.figure, figures_in(axes.summary)
    usual = [name for name in ("loss", "turns_mean", "mean", "successes_mean") if name in present]
    others = [name for name in dict.fromkeys([*more, *usual]) if name != figure]
    del others[max(2, len(more)) :]
    verdicts = ["verdict"] if "verdict" in axes.summary else []
    labels, rows = [axes.labels(axis) for axis in range(len(axes.sizes))], []
    for cell in cells:
        row, at = axes.summary.row(cell, named=True), np.unravel_index(cell, axes.sizes)
        numbers = [figure_text(row, figure)]
        if not exact:
            numbers.append(interval_text(row, figure))
        numbers += [figure_text(row, name) for name in others] + [row[name] for name in verdicts]
        rows.append([*(names[int(k)] for names, k in zip(labels, at, strict=True)), *numbers])
    headers = [*axes.names, figure] if exact else [*axes.names, figure, "95% interval"]
    headers += [figure_label(name) for name in others] + verdicts
    text = [*range(len(labels)), *[len(headers) - 1] * len(verdicts)]
    bars = np.nan_to_num(_scaled(axes).ravel()[list(cells)]).tolist()
    return Table(caption, headers, rows, text, bars)


def _scaled(axes: Axes) -> Any:
    values = axes.values()
    if is_share(axes.figure):
        return values
    low = min(np.nanmin(values), 0)
    return (values - low) / ((np.nanmax(values) - low) or 1)


def _grid(axes: Axes) -> Table:
    rows = [
        [label, *("" if np.isnan(value) else shown(axes.figure, value) for value in values)]
        for label, values in zip(axes.labels(0), axes.values(), strict=True)
    ]
    shades = [
        [None if np.isnan(shade) else shade for shade in row] for row in _scaled(axes).tolist()
    ]
    caption = f"{axes.figure}, by {axes.names[0]} (down) and {axes.names[1]} (across)"
    return Table(caption, [axes.names[0], *axes.labels(1)], rows, shades=shades)


def _noise(axes: Axes) -> list[Block]:
    value, low, high = (axes.values(axes.figure + end) for end in ("", "_lo", "_hi"))
    reach = float(np.nanmax(np.maximum(value - low, high - value)))
    text = percent(reach, 2) if is_share(axes.figure) else f"{max(reach, 0.001):.3f}"
    return [Words(f"Every 95% interval lies within ±{text}.", aside=True)]


def _digest(axes: Axes, exact: bool) -> Iterator[Block]:
    rows = []
    for axis, name in enumerate(axes.names):
        means, labels = averaged(axes.values(), [axis]), axes.labels(axis)
        ends = (
            f"{shown(axes.figure, means[k])} at {labels[k]}"
            for k in (np.nanargmin(means), np.nanargmax(means))
        )
        rows.append([name, f"{len(labels):,}", *ends])
    caption = f"{axes.figure} along each axis, averaged over the others"
    yield Table(caption, ["axis", "values", "lowest", "highest"], rows, (0, 2, 3))
    order = axes.summary.drop_nulls(axes.figure).sort(axes.figure, "cell")["cell"]
    cells = [order[round(k * (len(order) - 1) / 8)] for k in range(9)]
    yield listed(axes, cells, "Nine cells, evenly spaced from the lowest to the highest", exact)
    yield Words(f"All {len(axes.summary):,} cells are in --format csv.", aside=True)


def averaged(values: Any, kept: Sequence[int]) -> Any:
    """Over all other axes, and leaving out cells that have no such figure."""
    values = np.moveaxis(values, kept, range(len(kept)))
    values = values.reshape(*values.shape[: len(kept)], -1)
    known = np.count_nonzero(~np.isnan(values), axis=-1)
    return np.nansum(values, axis=-1) / np.where(known, known, np.nan)


def charts(result: Result, layout: Layout) -> Iterator[Chart]:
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
    if others and axes.sizes[others[0]] > MOST_LINES:
        return
    scale, name = scale_of(axes.figure), plain(axes.names[along])
    rows = list(_points(axes, [*others, along], _MOST_POINTS))
    if not others and isinstance(rows[0]["label"], str) and len(rows) <= 60 and not goal:
        drawing: Drawing = Bars(rows, scale)
    else:
        by = plain(axes.names[others[0]]) if others else None
        drawing = Lines(rows, name, scale, by, [end for end in goal or () if end is not None])
    yield Chart(f"{axes.figure}-by-axis-{along + 1}", _title(axes, shown), drawing)


def _heat_map(axes: Axes, down: int, across: int) -> Chart:
    rows, scale = list(_points(axes, [down, across], _MOST_ACROSS)), scale_of(axes.figure)
    names = [plain(axes.names[axis]) for axis in (down, across)]
    return Chart(f"{axes.figure}-map", _title(axes, [down, across]), HeatMap(rows, scale, *names))


def _title(axes: Axes, shown: list[int]) -> str:
    title = f"{axes.figure}, by {' and '.join(axes.names[axis] for axis in shown)}"
    return title if len(shown) == len(axes.sizes) else f"{title}, averaged over the rest"


def _points(axes: Axes, shown: list[int], most: int) -> Iterator[Point]:
    """A row for each combination of one or two axes. Of a long axis, evenly spaced values do."""
    scale, figure = scale_of(axes.figure), axes.figure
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
