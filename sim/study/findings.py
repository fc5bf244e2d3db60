"""A run's answer in a sentence or two."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from sim.engine.keep.plan import Action, Pool
from sim.engine.oracle.plan import Task
from sim.scenario.cells import Cell, Cells
from sim.study.aggregate import side_text
from sim.study.figures import headline, shown
from sim.wording import counted, dice, listing, percent


def pool_text(pool: Pool) -> str:
    """What is really rolled: 7 dice, lowest 4."""
    parts = [dice(pool.dice) + (f" of {pool.sides} sides" if pool.sides != 6 else "")]
    parts.append(
        "all kept"
        if pool.keep == pool.dice
        else f"{'lowest' if pool.lowest else 'highest'} {pool.keep}"
    )
    parts += [f"reroll {listing(map(str, sorted(pool.reroll)))}"] * bool(pool.reroll)
    return ", ".join(
        parts + ["exploding"] * pool.explode + [f"{pool.modifier:+}"] * bool(pool.modifier)
    )


def settings_text(row: Mapping[str, Any], paths: Sequence[str]) -> str:
    return ", ".join(
        f"{path}={str(row[path]).lower() if isinstance(row[path], bool) else row[path]}"
        for path in paths
    )


def run_findings(summary: pl.DataFrame, cells: Cells) -> list[str]:
    if not cells.axes:
        return _one_cell(summary.row(0, named=True), cells.first)
    figure, paths = headline(summary.columns), [column.path.text for column in cells.columns]
    values = summary[figure.name]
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
        return [f"{plan.who.name} rolls the {needed} needed {percent(row['success'])} of the time."]
    heroes, one = side_text(plan.heroes), len(plan.heroes) == 1
    if cell.scenario.kind == "fight":
        feat = f"beat{'s' * one} {side_text(plan.fights[0].foes)}"
    else:
        feat = f"get{'s' * one} through {counted(len(plan.steps), 'step')}"
    return [
        f"{heroes} {feat} {percent(row['win'])} of the time, in {row['turns_mean']:.1f} turns on average."
    ]


def _pool(row: Mapping[str, Any], action: Action) -> list[str]:
    findings = [
        f"{pool_text(action.pool)}: the mean total is {row['mean']:.2f}, with sd {row['sd']:.2f}."
    ]
    if action.difficulty is not None:
        subject = "It meets" if action.rolls == 1 else f"Up to {action.rolls} rolls meet"
        findings.append(
            f"{subject} difficulty {action.difficulty} {percent(row['success'])} of the time."
        )
    if action.versus is not None:
        findings.append(f"It beats {pool_text(action.versus)} {percent(row['win'])} of the time.")
    return findings
