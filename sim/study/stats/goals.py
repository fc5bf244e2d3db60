"""Hold figures to ranges: pass, fail, or undecided while an interval straddles a bound."""

import math
from collections.abc import Sequence

import numpy as np
import polars as pl

from sim.scenario.syntax.scalars import Span
from sim.study.stats.figures import Figure, is_share
from sim.study.stats.intervals import Estimate, z_for
from sim.study.stats.tables import TallyTable

_ROUNDING = 1e-12  # An exact 0.875 must pass 87.5%..90%.
GOAL_SCHEMA = {"cell": pl.Int64, "figure": pl.String, "low": pl.Float64, "high": pl.Float64}


def span_text(name: str, span: Span) -> str:
    """A figure's range as a user would write it."""
    share = is_share(name)
    ends = ("" if math.isinf(end) else f"{100 * end:g}%" if share else f"{end:g}" for end in span)
    return "..".join(ends)


def judge(
    goals: pl.DataFrame, table: TallyTable, figures: Sequence[Figure], comparisons: int
) -> pl.DataFrame:
    """The goals of the table's cells, each with its `value`, that interval, and its `verdict`."""
    z = z_for(comparisons)
    columns = table.figures(figures, z)
    if "sd" in columns:
        columns |= table.sd(z).columns("sd")
    goals = goals.filter(pl.col("cell").is_in(table.cells.tolist()))
    at = np.searchsorted(table.cells, goals["cell"].to_numpy())
    found = np.zeros((3, len(goals)))
    for name in goals["figure"].unique():
        rows = (goals["figure"] == name).to_numpy()
        found[:, rows] = [columns[name + end][at[rows]] for end in ("", "_lo", "_hi")]
    low, high = pl.col("low") - _ROUNDING, pl.col("high") + _ROUNDING
    below, above = pl.col("value_lo"), pl.col("value_hi")
    return goals.with_columns(**Estimate(*found).columns("value")).with_columns(
        verdict=pl.when((above < low) | (below > high))
        .then(pl.lit("fail"))
        .when((below >= low) & (above <= high))
        .then(pl.lit("pass"))
        .otherwise(pl.lit("undecided"))
    )


def with_verdicts(summary: pl.DataFrame, verdicts: pl.DataFrame) -> pl.DataFrame:
    """A cell fails if any of its ranges does, and passes if all do."""
    severity = pl.col("verdict").replace_strict({"fail": 0, "undecided": 1, "pass": 2})
    worst = pl.col("verdict").sort_by(severity)
    by_cell = verdicts.group_by("cell").agg(worst.first())
    joined = summary.join(by_cell, on="cell", how="left", maintain_order="left")
    return joined.with_columns(pl.col("verdict").fill_null("pass"))
