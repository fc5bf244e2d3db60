"""Hold the cells of a sweep to ranges, sampling each only while its verdict is in doubt.

A cell is looked at after fixed doublings of its trials. The 5% chance of a wrong verdict is shared
among all looks at all ranges of all cells, so looking again and again doesn't add to it.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from sim.analysis.figures import figures_of, is_share
from sim.analysis.goals import GOAL_SCHEMA, judge, with_verdicts
from sim.analysis.tables import TallyTable
from sim.errors import Problem, ScenarioError
from sim.execution.jobs import Driver
from sim.execution.options import option
from sim.execution.scoreboard import doublings
from sim.execution.variant_goals import VariantChecker, read_variant_goal
from sim.scenario.cells import Cell, Cells
from sim.scenario.loading.axes import split_assignment
from sim.scenario.planning.variants import SECTIONS
from sim.scenario.schema.validation import problem_in
from sim.scenario.syntax import scalars
from sim.scenario.syntax.names import match
from sim.scenario.syntax.scalars import Span
from sim.studies.sweep import Sweep

GivenGoals: TypeAlias = str | Sequence[str] | Mapping[str, Any] | None


def read_given_goals(goal: GivenGoals) -> dict[str, Span]:
    """The ranges of --goal, by name."""
    if not isinstance(goal, Mapping):
        given = [goal] if isinstance(goal, str) else goal or []
        pairs = [split_assignment(text, "--goal") for text in given]
        if len(goal := dict(pairs)) < len(pairs):
            raise ScenarioError("--goal: a figure has two goals; give one range for each")
    texts = {
        n: "..".join(map(str, v)) if isinstance(v, tuple | list) else v for n, v in goal.items()
    }
    return {str(name): option("goal", scalars.span, text) for name, text in texts.items()}


def goals_record(goals: Mapping[str, Span]) -> dict[str, Any]:
    """The given goals as a run's record keeps them. JSON has no infinity."""
    ends = {name: [None if math.isinf(end) else end for end in s] for name, s in goals.items()}
    return {"goals": ends}


def read_goal(name: str, span: Span, cell: Cell) -> tuple[str, Span]:
    """The figure's proper name, and the range. Raises ValueError if it doesn't fit the cell."""
    if "." in name:
        return read_variant_goal(name, span, cell), span
    if section := match(name, SECTIONS):
        raise ValueError(f"say what of the {section}, as in {section}.win")
    names = [figure.name for figure in figures_of([cell.plan])]
    if "mean" in names:
        names.append("sd")
    name = scalars.choice(name, tuple(names), "figure")
    if is_share(name) and any(1 < abs(end) < math.inf for end in span):
        raise ValueError(f"{name} is a share: write its range in percent, such as 70%..95%")
    return name, span


def read_goals(cell: Cell, given: Mapping[str, Span] | None) -> dict[str, Span]:
    """The `given` goals, or else the cell's `expect`, by their proper names."""
    goals, problems = {}, list[Problem]()
    for name, span in (given or cell.scenario.expect).items():
        try:
            figure, span = read_goal(name, span, cell)
            if figure in goals:
                raise ValueError(f"{figure} has two ranges; give it one")
            goals[figure] = span
        except ValueError as error:
            in_file = problem_in(
                cell.scenario.tree, (), ("expect", *name.split(".", 1)), str(error)
            )
            problems.append(Problem(str(error), f"--goal {name}") if given else in_file)
    if problems:
        raise ScenarioError(*problems)
    return goals


class GoalChecker:
    """A sweep, and in `goals` a row for each range of each cell."""

    def __init__(
        self,
        cells: Cells,
        given: Mapping[str, Span] | None = None,
        each: Callable[[Cell], None] | None = None,
    ) -> None:
        """The `given` goals hold for every cell. Without any, each cell has its own `expect`.

        `each` is shown every cell.
        """
        self._given, self._each = given, each
        self._rows, self._seen = list[tuple[int, str, float, float]](), 0
        self.variants = VariantChecker(cells)
        self.sweep = Sweep(cells, self._collect)
        self.goals = pl.DataFrame(self._rows, GOAL_SCHEMA, orient="row")

    def play(self, driver: Driver, stop_at_a_failure: bool) -> dict[str, pl.DataFrame]:
        """The sweep's tables, and `goals` with a verdict in each row.

        If any is about builds or parties, `goals` gains `subject`, the one that fares worst, and
        `outside`, how many are shown to lie outside the range.
        """
        checkpoints = doublings(driver.options.trials)
        own = self.goals.filter(~pl.col("figure").str.contains(".", literal=True))
        shares = 2 if self.variants and len(own) else 1

        def verdicts(table: TallyTable) -> pl.DataFrame:
            return judge(own, table, self.sweep.figures, shares * len(checkpoints) * len(own))

        def unsettled(table: TallyTable) -> Sequence[bool]:
            judged = verdicts(table)
            undecided, failed = (
                np.isin(table.cells, judged.filter(verdict=verdict)["cell"].to_numpy())
                for verdict in ("undecided", "fail")
            )
            return list(undecided & ~failed if stop_at_a_failure else undecided)

        sampler = self.sweep.play(driver, checkpoints, unsettled)
        tables = self.sweep.tables(sampler)
        goals = pl.concat(map(verdicts, sampler.tables()))
        if self.variants:
            others = self.variants.play(driver, stop_at_a_failure, shares)
            goals = pl.concat([goals, others], how="diagonal").sort("cell", maintain_order=True)
        return tables | {"summary": with_verdicts(tables["summary"], goals), "goals": goals}

    def _collect(self, cell: Cell) -> None:
        goals = read_goals(cell, self._given)
        self._rows += [(self._seen, name, *span) for name, span in goals.items()]
        self.variants.add(self._seen, cell, goals)
        if self._each:
            self._each(cell)
        self._seen += 1
