"""A run's answer in a sentence or two, and what a designer would say of a sweep.

Nothing is claimed that noise could explain. Two cells differ only if their intervals lie apart,
once those are widened to hold for all the cells at once.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple, cast

import numpy as np
import polars as pl

from sim.analysis.figures import headline, is_share, shown
from sim.analysis.intervals import Z95, column_names, z_for
from sim.engine.oracle.plan import Adventure, Task
from sim.scenario.cells import Cell, Cells
from sim.scenario.planning.describe import hurt_text
from sim.scenario.syntax.yaml_tree import written
from sim.studies.fight_findings import fight_findings
from sim.studies.pool_findings import kannagara_findings
from sim.studies.sweep import axis_sizes
from sim.wording import counted, how_often, listing

_ROUNDING = 1e-9  # of exact answers, relative to their size
_LEAD = 1.25  # An axis matters most if it moves the figure this many times as far as any other.
_MOST_OPTIONS = 12  # of an axis whose values are compared in pairs
_MOST_SENTENCES = 2  # of each kind


class Axis(NamedTuple):
    """An axis of a sweep. More and less have a meaning only on a numeric one."""

    name: str
    values: Sequence[Any]
    is_numeric: bool


def settings_text(row: Mapping[str, Any], paths: Sequence[str]) -> str:
    """The swept values of a row, as --set would give them."""
    return ", ".join(f"{path}={written(row[path])}" for path in paths)


def swept_text(row: Mapping[str, Any], paths: Iterable[str], labels: Mapping[str, str]) -> str:
    """As `settings_text`, under the designer's labels, and without paths that the row lacks."""
    present = (path for path in paths if row.get(path) is not None)
    return ", ".join(f"{labels.get(path, path)}={written(row[path])}" for path in present)


def axis_name(paths: Sequence[str], labels: Mapping[str, str]) -> str:
    """What tables, charts and sentences call an axis: the designer's label, or a short path."""
    names = (labels.get(p) or re.sub(r"^(combatants|pool|rules)\.", "", p) for p in paths)
    return " & ".join(dict.fromkeys(names))


def main_figure(summary: pl.DataFrame) -> str:
    """The figure that a sweep leads with. For a larger action, that is the whole action's total."""
    name = headline(summary.columns).name
    return "action_total_mean" if name == "mean" and "action_total_mean" in summary else name


def with_action_totals(summary: pl.DataFrame) -> pl.DataFrame:
    """In a sweep that has larger actions, fill in the action's total of each single roll."""
    if "mean" not in summary or "action_total_mean" not in summary:
        return summary
    pairs = zip(column_names("action_total_mean"), column_names("mean"), strict=True)
    return summary.with_columns(pl.coalesce(pair) for pair in pairs)


def run_findings(tables: Mapping[str, pl.DataFrame], cells: Cells) -> list[str]:
    """The answer of one cell; or the range of a sweep, and how it moves along its axes."""
    summary, first = tables["summary"], cells.first
    if not cells.axes and isinstance(first.plan, Adventure):
        return fight_findings(tables, first.plan)
    if not cells.axes:
        answer = _task_findings if isinstance(first.plan, Task) else kannagara_findings
        return answer(summary.row(0, named=True), first)
    summary = with_action_totals(summary)
    figure, paths = main_figure(summary), [column.path.text for column in cells.columns]
    values = summary[figure]
    if values.n_unique() == 1 and len(values) > 1:
        return [f"In all {len(values):,} cells, {figure} is {shown(figure, values[0])}."]
    ends = [summary.row(index or 0, named=True) for index in (values.arg_min(), values.arg_max())]
    low, high = (f"{shown(figure, row[figure])} ({settings_text(row, paths)})" for row in ends)
    extent = f"Over {counted(len(summary), 'cell')}, {figure} runs from {low} to {high}."
    linked = [[column.path.text for column in axis] for axis in cells.axes]
    axes = swept_axes(summary, linked, axis_sizes(cells), cells.labels)
    return [extent, *trends(summary, figure, axes)]


def swept_axes(
    summary: pl.DataFrame,
    paths: Sequence[Sequence[str]],
    sizes: Sequence[int],
    labels: Mapping[str, str],
) -> list[Axis]:
    """The axes of a sweep, from its summary. `paths` has the paths that move along each axis."""
    cells, axes = np.arange(len(summary)).reshape(sizes), []
    for number, linked in enumerate(paths):
        along = np.moveaxis(cells, number, 0).reshape(sizes[number], -1)[:, 0]
        # As series, since Polars would read some paths as patterns.
        columns = [summary[path].gather(along) for path in linked]
        is_numeric = len(columns) == 1 and columns[0].dtype.is_integer()
        texts = (" & ".join(map(written, row)) for row in zip(*columns, strict=True))
        values = columns[0].to_list() if is_numeric else list(texts)
        axes.append(Axis(axis_name(linked, labels), values, is_numeric))
    return axes


def _task_findings(row: Mapping[str, Any], cell: Cell) -> list[str]:
    plan = cast(Task, cell.plan)
    needed = counted(plan.successes, "success", "successes")
    often = how_often(row["success"], row["trials"])
    return [f"{plan.who.name} rolls the {needed} needed {often}. {hurt_text([plan.who])}".rstrip()]


def trends(summary: pl.DataFrame, figure: str, axes: Sequence[Axis]) -> list[str]:
    """Sentences about how a figure moves over a sweep. There may be none."""
    surface = _Surface(summary, figure, axes)
    return [
        *surface.what_matters(),
        *_strongest(surface.where_more_is_worse()),
        *_strongest(surface.crossings()),
    ]


def _strongest(found: Iterator[tuple[float, str]]) -> list[str]:
    ranked = sorted(found, key=lambda finding: -finding[0])
    return [sentence for _, sentence in ranked[:_MOST_SENTENCES]]


class _Surface:
    """A figure as an array with a dimension for each axis. Numeric axes are in rising order."""

    def __init__(self, summary: pl.DataFrame, figure: str, axes: Sequence[Axis]) -> None:
        orders = [np.argsort(a.values) if a.is_numeric else np.arange(len(a.values)) for a in axes]
        self.figure = figure
        self.axes = [
            axis._replace(values=[axis.values[k] for k in order])
            for axis, order in zip(axes, orders, strict=True)
        ]

        def laid_out(column: str) -> Any:
            values = summary[column if column in summary else figure].cast(pl.Float64).to_numpy()
            return values.reshape(list(map(len, orders)))[np.ix_(*orders)]

        self.value, low, high = map(laid_out, column_names(figure))
        widest = np.maximum(high - self.value, self.value - low)
        self.noise = widest * z_for(len(summary)) / Z95 + _ROUNDING * abs(self.value)
        self.varied = [k for k, axis in enumerate(axes) if len(axis.values) > 1]

    def what_matters(self) -> Iterator[str]:
        """An axis moves the figure by its range along that axis, on average over the others."""
        if len(self.varied) < 2:
            return
        moves, idle = {}, []
        for k in self.varied:
            lowest_top = np.fmin.reduce(self.value + self.noise, k)
            if (np.fmax.reduce(self.value - self.noise, k) > lowest_top).any():
                moves[k] = np.nanmean(np.fmax.reduce(self.value, k) - np.fmin.reduce(self.value, k))
            else:
                idle.append(self.axes[k].name)
        if len(moves) > 1:
            first, second = sorted(moves, key=lambda k: -moves[k])[:2]
            if moves[first] > _LEAD * moves[second] + np.nanmean(self.noise):
                yield (
                    f"{self.axes[first].name} matters most: on average it moves {self.figure} by "
                    f"{self._amount(moves[first])}, and {self.axes[second].name} by "
                    f"{self._amount(moves[second])}."
                )
        if idle and moves:
            verb = "makes" if len(idle) == 1 else "make"
            yield f"{listing(idle)} {verb} no difference that shows."

    def where_more_is_worse(self) -> Iterator[tuple[float, str]]:
        """For each numeric axis along which the figure ever falls, its most striking step."""
        for k in (k for k in self.varied if self.axes[k].is_numeric):
            value, noise = np.moveaxis(self.value, k, 0), np.moveaxis(self.noise, k, 0)
            steps = _real(value[1:] - value[:-1], noise[1:] + noise[:-1])
            rise, fall, name = steps.clip(0).sum(), -steps.clip(None, 0).sum(), self.axes[k].name
            if not fall:
                continue
            index = steps.argmin()
            if not rise:
                lead = f"More {name} is worse: {self.figure} falls most"
            elif rise >= fall:
                lead = f"More {name} can be worse: {self.figure} falls"
            else:
                lead = f"More {name} is mostly worse, but {self.figure} rises"
                index = steps.argmax()
            step, *rest = np.unravel_index(index, steps.shape)
            before, after = (
                f"{shown(self.figure, value[(at, *rest)])} at {self.axes[k].values[at]}"
                for at in (step, step + 1)
            )
            # A figure that turns round is more striking than any plain fall.
            weight = np.inf if rise else -steps.min()
            yield weight, f"{lead} from {before} to {after}{self._where(rest, k)}."

    def crossings(self) -> Iterator[tuple[float, str]]:
        """For each axis of options and each numeric one, the two options that swap most clearly."""
        options = [k for k in self.varied if not self.axes[k].is_numeric]
        for k in (k for k in options if len(self.axes[k].values) <= _MOST_OPTIONS):
            for along in (along for along in self.varied if self.axes[along].is_numeric):
                pairs = combinations(range(len(self.axes[k].values)), 2)
                found = [swap for pair in pairs if (swap := self._crossing(k, along, pair))]
                if found:
                    yield max(found)

    def _crossing(self, k: int, along: int, pair: tuple[int, int]) -> tuple[float, str] | None:
        value, noise = (np.moveaxis(a, (k, along), (0, 1)) for a in (self.value, self.noise))
        one, other = pair
        lead = _real(value[one] - value[other], noise[one] + noise[other])
        clarity = np.minimum(lead.max(axis=0), -lead.min(axis=0))
        if clarity.max() <= 0:
            return None
        rest = np.unravel_index(clarity.argmax(), clarity.shape)
        line = lead[(slice(None), *rest)]
        decided = np.flatnonzero(line)
        swap = np.flatnonzero(np.diff(np.sign(line[decided])))[0]
        before, after = decided[swap : swap + 2]
        first, second = (self.axes[k].values[i] for i in (pair if line[before] > 0 else pair[::-1]))
        axis = self.axes[along]
        return clarity.max(), (
            f"For {self.axes[k].name}, {first} and {second} cross: {self.figure} is higher with "
            f"{first} at {axis.name} {axis.values[before]}, and with {second} at "
            f"{axis.values[after]}{self._where(rest, k, along)}."
        )

    def _where(self, indexes: Sequence[Any], *without: int) -> str:
        """The values of the other axes, in brackets."""
        others = [axis for k, axis in enumerate(self.axes) if k not in without]
        said = [f"{axis.name} {axis.values[i]}" for axis, i in zip(others, indexes, strict=True)]
        return f" ({', '.join(said)})" if said else ""

    def _amount(self, size: float) -> str:
        return f"{100 * size:.1f} points" if is_share(self.figure) else f"{round(size, 2):g}"


def _real(differences: Any, noise: Any) -> Any:
    """The differences that are beyond noise. The others, and missing ones, become 0."""
    return np.where(abs(differences) > noise, differences, 0)
