"""Hold builds and parties to the ranges of `expect.builds` and `expect.parties`."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sim.analysis.goals import GOAL_SCHEMA, verdicts
from sim.analysis.intervals import Estimate
from sim.analysis.readings import Reading
from sim.engine.oracle.plan import Adventure
from sim.engine.runtime.arrays import Array
from sim.execution.jobs import Driver
from sim.execution.progress import tracked
from sim.execution.scoreboard import Scoreboard
from sim.scenario.cells import Cell, Cells
from sim.scenario.planning.variants import SECTIONS, Variants, variants_of
from sim.scenario.syntax import scalars
from sim.scenario.syntax.scalars import Span

_ROW_SCHEMA = {
    **GOAL_SCHEMA,
    **dict.fromkeys(("value", "value_lo", "value_hi"), pl.Float64),
    "verdict": pl.String,
    "subject": pl.String,
    "outside": pl.Int64,
}


def section_of(goal: str) -> str | None:
    """`builds` or `parties` for a goal about those, such as builds.spread."""
    section, dot, _ = goal.partition(".")
    return section if dot and section in SECTIONS else None


def read_variant_goal(name: str, span: Span, cell: Cell) -> str:
    """The proper name of a goal such as builds.spread. Raises ValueError if it doesn't fit."""
    first, _, second = name.partition(".")
    section = scalars.choice(first, SECTIONS, "section")
    if getattr(cell.scenario, section) is None:
        raise ValueError(f"the file has no `{section}` to hold to this")
    choices = ["win", "spread"]
    if section == "parties":
        choices.append("worth")
    elif not isinstance(cell.plan, Adventure):
        choices.append("success")
    name = f"{section}.{scalars.choice(second, tuple(choices), 'figure')}"
    if any(1 < abs(end) < math.inf for end in span):
        raise ValueError(f"{name} is a share: write its range in percent, such as 5%..15%")
    return name


class Goal(NamedTuple):
    """A range that holds for each subject of a reading."""

    name: str
    span: Span
    reading: Reading

    @classmethod
    def of(cls, name: str, span: Span, variants: Variants) -> "Goal":
        return cls(name, span, Reading.of(name.rpartition(".")[2], variants))

    def judge(self, scores: Estimate) -> tuple[Estimate, Array]:
        """The estimate and the verdict, by setting and subject."""
        estimate = self.reading.estimate(scores)
        return estimate, verdicts(estimate, *self.span, np.fmax(np.abs(estimate.value), 1))

    def row(self, scores: Estimate) -> dict[str, Any]:
        """For one setting: the subject that fares worst, and how many are shown to lie outside."""
        estimate, verdict = self.judge(scores)
        beyond = np.maximum(self.span.low - estimate.value, estimate.value - self.span.high)[0]
        worst = np.lexsort((-beyond, verdict[0] == "pass", verdict[0] != "fail"))[0]
        return {
            "figure": self.name,
            **self.span._asdict(),
            **Estimate(*(float(part[0, worst]) for part in estimate)).columns("value"),
            "verdict": str(verdict[0, worst]),
            "subject": self.reading.subjects[worst],
            "outside": int((verdict == "fail").sum()),
        }


class _Case(NamedTuple):
    """One section of one cell."""

    cell: int
    variants: Variants
    goals: list[Goal]


class VariantChecker:
    """The goals about builds and parties, of any number of cells."""

    def __init__(self, cells: Cells) -> None:
        self._cells, self._cases = cells, list[_Case]()
        self.warnings: list[str] = []

    def __bool__(self) -> bool:
        return bool(self._cases)

    def add(self, number: int, cell: Cell, goals: Mapping[str, Span]) -> None:
        """`goals` have their proper names. Raises ScenarioError if a variant can't be played."""
        for section in SECTIONS:
            if own := [goal for goal in goals.items() if section_of(goal[0]) == section]:
                variants = checked(variants_of(self._cells, cell, section))
                self._cases.append(_Case(number, variants, [Goal.of(*g, variants) for g in own]))

    def play(self, driver: Driver, stop_at_a_failure: bool, shares: int) -> pl.DataFrame:
        """A row for each goal. They get one of so many `shares` of the 5% chance of an error."""
        variants = (variant for case in self._cases for variant in case.variants.each)
        plans = {plan for variant in variants for order in variant.orders for plan in order}
        board = Scoreboard(driver.options, shares * len(plans))
        entries = [
            np.array(
                [[board.enter(variant, case.variants.figure) for variant in case.variants.each]]
            )
            for case in self._cases
        ]
        doubtful = [(case.goals, own) for case, own in zip(self._cases, entries, strict=True)]
        wanted = [own.ravel() for own in entries]
        for trials in board.checkpoints:
            board.play(driver, np.concatenate(wanted).tolist(), trials)
            wanted = [_in_doubt(board, *case, stop_at_a_failure) for case in doubtful]
            doubtful = [case for case, own in zip(doubtful, wanted, strict=True) if len(own)]
            if not doubtful:
                break
        self.warnings = board.warnings("matchup")
        rows = [
            {"cell": case.cell, **goal.row(board.scores(own))}
            for case, own in zip(self._cases, entries, strict=True)
            for goal in case.goals
        ]
        return pl.DataFrame(rows, _ROW_SCHEMA)


def checked(variants: Variants) -> Variants:
    """Raises ScenarioError unless every one of them can be played."""
    for variant in tracked(variants.each, len(variants.each), f"Planning {variants.section}"):
        variants.check(variant)
    return variants


def _in_doubt(
    board: Scoreboard, goals: Iterable[Goal], entries: Array, stop_at_a_failure: bool
) -> Array:
    """The entries that need more trials. One subject that fails settles its goal."""
    scores, wanted = board.scores(entries), np.zeros(entries.shape, np.bool_)
    for goal in goals:
        _, verdict = goal.judge(scores)
        if "fail" not in verdict:
            wanted |= goal.reading.deciding(scores, verdict == "undecided")
        elif stop_at_a_failure:
            return entries[0, :0]
    return entries[wanted]
