"""Hold figures to ranges: pass, fail, or undecided while an interval straddles a bound."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from sim.analysis.figures import MEAN, Figure, is_share
from sim.analysis.intervals import Estimate, rounding_error
from sim.analysis.tables import TallyTable
from sim.engine.runtime.arrays import Array
from sim.scenario.syntax.scalars import Span

GOAL_SCHEMA = {"cell": pl.Int64, "figure": pl.String, "low": pl.Float64, "high": pl.Float64}


def span_text(name: str, span: Span) -> str:
    """A figure's range as a user would write it."""
    share = is_share(name)
    ends = ("" if math.isinf(end) else f"{100 * end:g}%" if share else f"{end:g}" for end in span)
    return "..".join(ends)


def verdicts(estimate: Estimate, low: Any, high: Any, size: Any) -> Array:
    """Pass, fail or undecided, for intervals to judge by and their ranges from `low` to `high`.

    `size` is that of the numbers behind the estimates. An exact 0.875 must pass 87.5%..90%.
    """
    low, high = low - rounding_error(size), high + rounding_error(size)
    outside = (estimate.high < low) | (estimate.low > high)
    inside = (estimate.low >= low) & (estimate.high <= high)
    return np.select([outside, inside], ["fail", "pass"], "undecided")


def judge(
    goals: pl.DataFrame, table: TallyTable, figures: Sequence[Figure], among: int
) -> pl.DataFrame:
    """The goals of the table's cells, each with its `value`, that interval, and its `verdict`."""
    goals = goals.filter(pl.col("cell").is_in(table.cells.tolist()))
    names = set(goals["figure"].unique())
    figures = [f for f in figures if f.name in names or (f == MEAN and "sd" in names)]
    columns, sizes = table.figures(figures, among), table.sizes(figures)
    if "sd" in names:
        columns |= table.sd(among).columns("sd")
    at = np.searchsorted(table.cells, goals["cell"].to_numpy())
    found, size = np.zeros((3, len(goals))), np.zeros(len(goals))
    for name in names:
        rows = (goals["figure"] == name).to_numpy()
        found[:, rows] = [columns[name + end][at[rows]] for end in ("", "_lo", "_hi")]
        size[rows] = sizes[name][at[rows]]
    estimate = Estimate(*found)
    verdict = verdicts(estimate, goals["low"].to_numpy(), goals["high"].to_numpy(), size)
    return goals.with_columns(
        **estimate.columns("value"), verdict=pl.Series(verdict, dtype=pl.String)
    )


def with_verdicts(summary: pl.DataFrame, verdicts: pl.DataFrame) -> pl.DataFrame:
    """A cell fails if any of its ranges does, and passes if all do."""
    severity = pl.col("verdict").replace_strict({"fail": 0, "undecided": 1, "pass": 2})
    worst = pl.col("verdict").sort_by(severity)
    by_cell = verdicts.group_by("cell").agg(worst.first())
    joined = summary.join(by_cell, on="cell", how="left", maintain_order="left")
    return joined.with_columns(pl.col("verdict").fill_null("pass"))
