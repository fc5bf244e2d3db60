"""A run's answer in a sentence or two."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from sim.analysis.figures import headline, shown
from sim.engine.kannagara.action.plan import Action
from sim.engine.kannagara.plan import PoolQuestion
from sim.engine.oracle.plan import Task
from sim.scenario.cells import Cell, Cells
from sim.scenario.planning.describe import side_text
from sim.scenario.syntax.yaml_tree import written
from sim.studies.kannagara.findings import kannagara_findings
from sim.studies.trends import Axis, trends
from sim.wording import counted, how_often


def settings_text(row: Mapping[str, Any], paths: Sequence[str]) -> str:
    """The swept values of a row, as --set would give them."""
    return ", ".join(f"{path}={written(row[path])}" for path in paths)


def axis_name(paths: Sequence[str], labels: Mapping[str, str]) -> str:
    """What tables, charts and sentences call an axis: the designer's label, or a short path."""
    names = (labels.get(p) or re.sub(r"^(combatants|pool|rules)\.", "", p) for p in paths)
    return " & ".join(dict.fromkeys(names))


def main_figure(summary: pl.DataFrame) -> str:
    """The column that a sweep leads with. Of a larger action, that is not one roll's mean."""
    name = headline(summary.columns).name
    return "action_total_mean" if name == "mean" and "action_total_mean" in summary else name


def with_action_totals(summary: pl.DataFrame) -> pl.DataFrame:
    """Beside larger actions, a cell of one roll has that roll's total as its action's."""
    ends = [
        end
        for end in ("", "_lo", "_hi")
        if {f"action_total_mean{end}", "mean"} <= {*summary.columns}
    ]
    return summary.with_columns(pl.coalesce(f"action_total_mean{e}", f"mean{e}") for e in ends)


def run_findings(summary: pl.DataFrame, cells: Cells) -> list[str]:
    """The answer of one cell; or the range of a sweep, and how it moves along its axes."""
    if not cells.axes:
        return _one_cell(summary.row(0, named=True), cells.first)
    summary = with_action_totals(summary)
    figure, paths = main_figure(summary), [column.path.text for column in cells.columns]
    values = summary[figure]
    if values.n_unique() == 1 and len(values) > 1:
        return [f"In all {len(values):,} cells, {figure} is {shown(figure, values[0])}."]
    ends = [summary.row(index or 0, named=True) for index in (values.arg_min(), values.arg_max())]
    low, high = (f"{shown(figure, row[figure])} ({settings_text(row, paths)})" for row in ends)
    extent = f"Over {counted(len(summary), 'cell')}, {figure} runs from {low} to {high}."
    return [extent, *trends(summary, figure, list(_axes(summary, cells)))]


def _axes(summary: pl.DataFrame, cells: Cells) -> Iterator[Axis]:
    stride = len(summary)
    for columns in cells.axes:
        paths, size = [column.path.text for column in columns], len(columns[0].values)
        stride //= size
        values = [summary[path].gather_every(stride).head(size) for path in paths]
        name = axis_name(paths, cells.labels)
        if len(values) == 1 and values[0].dtype.is_integer():
            yield Axis(name, values[0].to_list(), is_numeric=True)
        else:
            labels = [" & ".join(map(written, row)) for row in zip(*values, strict=True)]
            yield Axis(name, labels, is_numeric=False)


def _one_cell(row: Mapping[str, Any], cell: Cell) -> list[str]:
    plan = cell.plan
    if isinstance(plan, PoolQuestion | Action):
        return kannagara_findings(row, cell)
    if isinstance(plan, Task):
        needed = counted(plan.successes, "success", "successes")
        return [f"{plan.who.name} rolls the {needed} needed {_often(row, 'success')}."]
    heroes, one = side_text(plan.heroes), len(plan.heroes) == 1
    if cell.scenario.kind == "fight":
        feat = f"{'beats' if one else 'beat'} {side_text(plan.fights[0].foes)}"
    else:
        feat = f"{'gets' if one else 'get'} through {counted(len(plan.steps), 'step')}"
    length = f"in {row['turns_mean']:.1f} turns on average"
    return [f"{heroes} {feat} {_often(row, 'win')}, {length}."]


def _often(row: Mapping[str, Any], name: str) -> str:
    return how_often(row[name], row["trials"])
