"""A sweep's summary as an array, with a dimension for each axis."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sim.errors import Place, ScenarioError, quoted, suggestion
from sim.report.blocks import Layout
from sim.report.numbers import figures_in
from sim.scenario.syntax.names import fold
from sim.store.result import Result
from sim.studies.findings import main_figure, swept_axes, with_action_totals

_WIDE = 120  # characters of column headings, beyond which a grid is better turned on its side


class Grid(NamedTuple):
    """Which axis runs down, which across, and which make a panel for each of their values."""

    down: int
    across: int
    others: list[int]


class Axes:
    """The axes of a sweep, and one figure laid out along them."""

    def __init__(self, result: Result, figure: str | None = None) -> None:
        self.summary, self.paths = with_action_totals(result.summary), result.info["axes"]
        self.sizes: list[int] = result.info["axis_sizes"]
        self.exact = result.info["method"] == "exact"
        self.figure = self._find_figure(figure) if figure else main_figure(self.summary)
        self._axes = swept_axes(self.summary, self.paths, self.sizes, result.info.get("labels", {}))
        self.names = [axis.name for axis in self._axes]
        self.labels = [list(map(str, axis.values)) for axis in self._axes]

    def values(self, column: str | None = None) -> Any:
        """The figure, or another column. A cell that lacks it holds NaN."""
        return self.summary[column or self.figure].cast(pl.Float64).to_numpy().reshape(self.sizes)

    def is_numeric(self, axis: int) -> bool:
        return self._axes[axis].is_numeric

    def cell_labels(self, cell: int) -> list[str]:
        """A cell's value on each axis."""
        indexes = np.unravel_index(cell, self.sizes)
        return [labels[int(k)] for labels, k in zip(self.labels, indexes, strict=True)]

    def grid(self, layout: Layout) -> Grid:
        """For two axes or more. What the reader hasn't chosen goes to the longest axes."""
        down, across = self.chosen(layout)
        longest = sorted(range(len(self.sizes)), key=lambda axis: -self.sizes[axis])
        free = [axis for axis in longest if axis not in (down, across)]
        if down is None and across is None:
            down, across = sorted(free[:2])
            if self._width(across) > max(_WIDE, self._width(down)):
                down, across = across, down
        down = free[0] if down is None else down
        across = free[0] if across is None else across
        return Grid(down, across, sorted(set(longest) - {down, across}))

    def chosen(self, layout: Layout) -> tuple[int | None, int | None]:
        """The axes that --rows and --columns name."""
        down = None if layout.rows is None else self._find_axis(layout.rows, "--rows")
        across = None if layout.columns is None else self._find_axis(layout.columns, "--columns")
        if down is not None and down == across:
            raise ScenarioError(f"--rows and --columns both name the axis {self.names[down]}")
        return down, across

    def panels(self, grid: Grid, values: Any) -> Any:
        """An array of the sweep's shape, as one of panels, rows and columns."""
        ordered = values.transpose(*grid.others, grid.down, grid.across)
        return ordered.reshape(-1, self.sizes[grid.down], self.sizes[grid.across])

    def panel_titles(self, grid: Grid) -> Iterator[str]:
        """For each panel, the end of its caption, such as ", at difficulty 12"."""
        settings = ([f"{self.names[a]} {label}" for label in self.labels[a]] for a in grid.others)
        for combination in product(*settings):
            yield f", at {', '.join(combination)}" if combination else ""

    def _width(self, axis: int) -> int:
        return sum(max(len(label), 5) + 2 for label in self.labels[axis])

    def _find_figure(self, name: str) -> str:
        known = figures_in(self.summary)
        if "sd" in self.summary:
            known.append("sd")
        return _only({each: [each] for each in known}, name, "--figure", "figure")

    def _find_axis(self, name: str, option: str) -> int:
        """By its path, by its label, or by the end of its path."""
        axis_of = {path: axis for axis, paths in enumerate(self.paths) for path in paths}
        forms = {}
        for path, axis in axis_of.items():
            steps = path.split(".")
            forms[path] = [".".join(steps[k:]) for k in range(len(steps))]
            if path == self.paths[axis][0]:
                forms[path].append(self.names[axis])
        return axis_of[_only(forms, name, option, "swept path")]


def _only(forms: Mapping[str, list[str]], given: str, option: str, noun: str) -> str:
    """The one choice that can be written as `given`."""
    found = [choice for choice in forms if fold(choice) == fold(given)]
    found = found or [choice for choice in forms if fold(given) in map(fold, forms[choice])]
    if len(found) == 1:
        return found[0]
    if found:
        cause = f"{quoted(given)} could be {' or '.join(found)}"
    else:
        cause = f"this result has no {noun} {quoted(given)}{suggestion(given, forms)}"
    raise ScenarioError.at(Place(option), cause)


def span_along(values: Any, axis: int) -> tuple[Any, Any]:
    """The lowest and the highest figure at each value of an axis."""
    rest = tuple(other for other in range(values.ndim) if other != axis)
    return np.fmin.reduce(values, rest), np.fmax.reduce(values, rest)
