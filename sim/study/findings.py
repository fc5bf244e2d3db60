"""A run's answer in a sentence or two."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from sim.engine.kannagara.plan import Action
from sim.engine.oracle.plan import Task
from sim.scenario.cells import Cell, Cells
from sim.scenario.planning.describe import side_text
from sim.scenario.planning.kannagara import pool_text
from sim.scenario.syntax.yaml_tree import written
from sim.study.stats.figures import headline, shown
from sim.wording import counted, how_often, percent


def settings_text(row: Mapping[str, Any], paths: Sequence[str]) -> str:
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
    if isinstance(plan, Action):
        return _pool(row, plan)
    if isinstance(plan, Task):
        needed = counted(plan.successes, "success", "successes")
        return [f"{plan.who.name} rolls the {needed} needed {_often(row, 'success')}."]
    heroes, one = side_text(plan.heroes), len(plan.heroes) == 1
    if cell.scenario.kind == "fight":
        feat = f"beat{'s' * one} {side_text(plan.fights[0].foes)}"
    else:
        feat = f"get{'s' * one} through {counted(len(plan.steps), 'step')}"
    length = f"in {row['turns_mean']:.1f} turns on average"
    return [f"{heroes} {feat} {_often(row, 'win')}, {length}."]


def _pool(row: Mapping[str, Any], action: Action) -> list[str]:
    total = f"the mean total is {row['mean']:.2f}, with sd {row['sd']:.2f}"
    findings = [f"{pool_text(action.pool)}: {total}."]
    if action.difficulty is not None:
        subject = "it succeeds" if action.rolls == 1 else f"up to {action.rolls} rolls succeed"
        findings.append(f"At difficulty {action.difficulty}, {subject} {_often(row, 'success')}.")
    if action.versus is not None:
        findings.append(f"It beats {pool_text(action.versus)} {_often(row, 'win')}.")
    return findings


def _often(row: Mapping[str, Any], name: str) -> str:
    return how_often(row[name], row["trials"])
