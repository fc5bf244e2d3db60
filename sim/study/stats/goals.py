"""Hold cells to ranges: pass, fail, or undecided while an interval straddles a bound.

A cell is looked at after fixed doublings of its trials. The 5% chance of a wrong verdict is shared
among all looks at all ranges of all cells, so looking again and again doesn't add to it.
"""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from sim.errors import Problem, ScenarioError
from sim.scenario.cells import Cell, Cells
from sim.scenario.schema.validation import problem_in
from sim.scenario.syntax import scalars
from sim.scenario.syntax.scalars import Span
from sim.study.execution.options import Options
from sim.study.execution.sweep import Sweep
from sim.study.stats.figures import figures_of, is_share
from sim.study.stats.intervals import Estimate, z_for
from sim.study.stats.tables import TallyTable

FIRST_LOOK = 10_000
DEFAULT_CAP = FIRST_LOOK * 2**10
_ROUNDING = 1e-12  # An exact 0.875 must pass 87.5%..90%.
_SCHEMA = {"cell": pl.Int64, "figure": pl.String, "low": pl.Float64, "high": pl.Float64}


def read_goal(name: str, span: Span, cell: Cell) -> tuple[str, Span]:
    """Raises ValueError with the cause."""
    names = [figure.name for figure in figures_of([cell.plan])]
    name = scalars.choice(name, (*names, *["sd"] * ("mean" in names)), "figure")
    if is_share(name) and any(1 < abs(end) < math.inf for end in span):
        raise ValueError(f"{name} is a share: write its range in percent, such as 70%..95%")
    return name, span


def span_text(name: str, span: Span) -> str:
    share = is_share(name)
    ends = ("" if math.isinf(end) else f"{100 * end:g}%" if share else f"{end:g}" for end in span)
    return "..".join(ends)


class GoalChecker:
    def __init__(self, cells: Cells, options: Options, given: Mapping[str, Span] | None) -> None:
        """The `given` goals hold for every cell. Without any, each cell has its own `expect`."""
        self.given, self._rows = given, list[tuple[int, str, float, float]]()
        self._seen = 0
        self.sweep = Sweep(cells, options, self._collect)
        self.goals = pl.DataFrame(self._rows, _SCHEMA, orient="row")
        self.checkpoints = [options.trials]
        while self.checkpoints[0] // 2 >= FIRST_LOOK:
            self.checkpoints.insert(0, self.checkpoints[0] // 2)
        self.z = z_for(len(self.checkpoints) * len(self.goals))

    def play(self, folder: Path | None, stop_at_a_failure: bool) -> dict[str, pl.DataFrame]:
        """The sweep's tables, and `goals`: a row for each range of each cell, with its verdict."""

        def unsettled(counts: TallyTable) -> Sequence[bool]:
            verdicts = self._verdicts(counts)
            undecided, failed = (
                np.isin(counts.cells, verdicts.filter(verdict=verdict)["cell"].to_numpy())
                for verdict in ("undecided", "fail")
            )
            return list(undecided & ~failed if stop_at_a_failure else undecided)

        self.sweep.play(folder, self.checkpoints, unsettled, save_trials=False)
        tables = self.sweep.tables()
        goals = pl.concat(map(self._verdicts, self.sweep.sampler.counts()))
        return tables | {"summary": _with_verdicts(tables["summary"], goals), "goals": goals}

    def _collect(self, cell: Cell) -> None:
        problems = list[Problem]()
        for name, span in (self.given or cell.scenario.expect).items():
            try:
                figure, span = read_goal(name, span, cell)
                self._rows.append((self._seen, figure, *span))
            except ValueError as error:
                in_file = problem_in(cell.scenario.tree, (), ("expect", name), str(error))
                problems.append(Problem(str(error), f"--goal {name}") if self.given else in_file)
        if problems:
            raise ScenarioError(*problems)
        self._seen += 1

    def _verdicts(self, counts: TallyTable) -> pl.DataFrame:
        columns = counts.figures(self.sweep.figures, self.z)
        if "sd" in columns:
            columns |= counts.sd(self.z).columns("sd")
        goals = self.goals.filter(pl.col("cell").is_in(counts.cells.tolist()))
        at = np.searchsorted(counts.cells, goals["cell"].to_numpy())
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


def _with_verdicts(summary: pl.DataFrame, verdicts: pl.DataFrame) -> pl.DataFrame:
    """A cell fails if any of its ranges does, and passes if all do."""
    severity = pl.col("verdict").replace_strict({"fail": 0, "undecided": 1, "pass": 2})
    worst = pl.col("verdict").sort_by(severity)
    by_cell = verdicts.group_by("cell").agg(worst.first())
    joined = summary.join(by_cell, on="cell", how="left", maintain_order="left")
    return joined.with_columns(pl.col("verdict").fill_null("pass"))
