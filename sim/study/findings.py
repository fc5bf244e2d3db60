"""A run's answer in a sentence or two."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from sim.engine.kannagara.plan import PoolQuestion
from sim.engine.oracle.plan import Task
from sim.scenario.cells import Cell, Cells
from sim.scenario.planning.describe import side_text
from sim.scenario.syntax.yaml_tree import written
from sim.study.kannagara.findings import pool_findings
from sim.study.stats.figures import headline, shown
from sim.wording import counted, how_often, percent


def settings_text(row: Mapping[str, Any], paths: Sequence[str]) -> str:
    """The swept values of a row, as --set would give them."""
    return ", ".join(f"{path}={written(row[path])}" for path in paths)


def unfinished_warnings(shares: Any, noun: str) -> list[str]:
    """`shares` has the share of unfinished fights in each cell, or whatever else `noun` names."""
    shares = np.nan_to_num(shares)
    if not (over := int((shares > 0.001).sum())):
        return []
    where = f"In {counted(over, noun)}, up to " if shares.size > 1 else ""
    return [
        f"{where}{percent(shares.max())} of fights are unfinished at rules.max_turns, "
        "and count as neither won nor lost."
    ]


def run_findings(summary: pl.DataFrame, cells: Cells) -> list[str]:
    if not cells.axes:
        return _one_cell(summary.row(0, named=True), cells.first)
    figure, paths = headline(summary.columns), [column.path.text for column in cells.columns]
    values = summary[figure.name]
    if values.n_unique() == 1 and len(values) > 1:
        return [f"In all {len(values):,} cells, {figure.name} is {shown(figure.name, values[0])}."]
    ends = [summary.row(index or 0, named=True) for index in (values.arg_min(), values.arg_max())]
    low, high = (
        f"{shown(figure.name, row[figure.name])} ({settings_text(row, paths)})" for row in ends
    )
    return [f"Over {counted(len(summary), 'cell')}, {figure.name} runs from {low} to {high}."]


def _one_cell(row: Mapping[str, Any], cell: Cell) -> list[str]:
    plan = cell.plan
    if isinstance(plan, PoolQuestion):
        return pool_findings(row, plan)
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
