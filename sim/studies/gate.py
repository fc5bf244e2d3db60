"""What `check`, `tune` and `balance` share: the goals of a file, and how cells are held to them.

All three keep one rule: a pass means that every goal was judged, in every cell, and shown to hold.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np
import polars as pl

from sim.analysis.figures import (
    FIGURES,
    SKILL_GAP,
    Figure,
    goal_figures,
    headline,
    is_share,
    section_of,
)
from sim.analysis.goals import FAIL, UNDECIDED, Goal, verdict_of
from sim.analysis.intervals import column_names
from sim.analysis.seats import seat_figure
from sim.analysis.step_figures import step_figure
from sim.engine.oracle.plan import Adventure
from sim.engine.plans import Plan
from sim.errors import Problem, ScenarioError
from sim.execution.jobs import Driver
from sim.execution.options import option
from sim.execution.scoreboard import Judge, Panel, Scoreboard, doublings
from sim.execution.session import StudyOutput
from sim.scenario.cells import Cell, Cells
from sim.scenario.loading.axes import split_assignment
from sim.scenario.planning.variants import SECTIONS, Levels, Variants, variants_of, with_heroes_at
from sim.scenario.schema.studies import BEST, CARELESS
from sim.scenario.schema.validation import problem_in
from sim.scenario.syntax import scalars
from sim.scenario.syntax.names import match
from sim.scenario.syntax.scalars import Percentage, Span
from sim.studies.pool_findings import dice_findings
from sim.studies.sweep import Sweep
from sim.wording import listing

GivenGoals: TypeAlias = str | Sequence[str] | Mapping[str, Any] | None

# By the first word of a goal's name, what reads the rest of it.
_READERS = {"steps": step_figure, "combatants": seat_figure}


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


def read_goals(cell: Cell, given: Mapping[str, Span] | None) -> dict[str, Span]:
    """The `given` goals, or else the cell's `expect`, by their proper names."""
    goals, problems = {}, list[Problem]()
    for typed, span in (given or cell.scenario.expect).items():
        try:
            name = _proper_name(typed, cell)
            _check_span(name, span)
            if name in goals:
                raise ValueError(f"{name} has two ranges; give it one")
            goals[name] = span
        except ValueError as error:
            at = ("expect", *typed.split(".", 1))
            in_file = problem_in(cell.scenario.tree, (), at, str(error))
            problems.append(Problem(str(error), f"--goal {typed}") if given else in_file)
    if problems:
        raise ScenarioError(*problems)
    return goals


def _proper_name(typed: str, cell: Cell) -> str:
    """Raises ValueError unless the cell has such a figure."""
    first, dot, rest = typed.partition(".")
    if figure := _figure_of_a_part(cell.plan, typed):
        return figure.name
    if not (section := match(first, SECTIONS)):
        names = [*goal_figures(cell.plan), *(f"{name}.{rest}" for name in SECTIONS if dot)]
        names += [SKILL_GAP] if {"win", "success"} & set(names) else []
        return scalars.choice(typed, tuple(names), "figure")
    if not dot:
        raise ValueError(f"say what of the {section}, as in {section}.win")
    if getattr(cell.scenario, section) is None:
        raise ValueError(f"the file has no `{section}` to hold to this")
    choices = ["win", "spread", SKILL_GAP]
    if section == "parties":
        choices.append("worth")
    elif not isinstance(cell.plan, Adventure):
        choices.append("success")
    return f"{section}.{scalars.choice(rest, tuple(choices), 'figure')}"


def _figure_of_a_part(plan: Plan, typed: str) -> Figure | None:
    """The figure of a step or a combatant, if that is what is named."""
    first, dot, rest = typed.partition(".")
    if not (part := match(first, _READERS)) or not (dot or isinstance(plan, Adventure)):
        return None
    if not isinstance(plan, Adventure) or (part == "steps" and not plan.in_steps):
        whose = "an `adventure`" if part == "steps" else "a `fight` or an `adventure`"
        raise ValueError(f"only {whose} has {part} to hold to this")
    return _READERS[part](plan, rest)


def _figure(plan: Plan, name: str) -> Figure:
    """The figure of the question that has this proper name."""
    return _figure_of_a_part(plan, name) or goal_figures(plan)[name]


def _check_span(name: str, span: Span) -> None:
    """Raises ValueError if the range may not mean what it would be taken to mean."""
    bare = [abs(end) for end in span if math.isfinite(end) and not isinstance(end, Percentage)]
    if not is_share(name):
        if any(isinstance(end, Percentage) for end in span):
            raise ValueError(f"{name} is not a share: write its range without %, such as 2..4")
    elif any(end > 1 for end in bare):
        raise ValueError(f"{name} is a share: write its range in percent, such as 70%..95%")
    elif 1 in bare and not 0.01 < span.low < 1:  # In 0.7..1, the 1 can only be 100%.
        raise ValueError(f"{name} is a share, so 1 could mean 1% or 100%; write the one you mean")


class Topic(NamedTuple):
    """Some goals, and what they are about: the builds, the parties, or the file's question."""

    name: str  # `builds`, `parties`, or else the name of the topic's one goal
    variants: Variants
    figure: Figure  # what each variant is scored by
    goals: list[Goal]


def topics_in(spans: Mapping[str, Span]) -> list[str]:
    """The names of these goals' topics. Builds come first, then parties, and then the others."""
    names = list(dict.fromkeys(map(_topic_name, spans)))
    return [name for name in SECTIONS if name in names] + [n for n in names if n not in SECTIONS]


def topic_of(cells: Cells, cell: Cell, name: str, spans: Mapping[str, Span]) -> Topic:
    """The topic of this name, with those of the goals that are about it."""
    section = name if name in SECTIONS else section_of(name)
    if _is_a_gap(name):
        best, careless = (
            variants_of(cells, with_heroes_at(level, cells, cell), section)
            for level in (BEST, CARELESS)
        )
        variants = best._replace(each=best.each + careless.each)
    else:
        variants = variants_of(cells, cell, section)
    if section:
        figure = FIGURES[variants.figure]
    elif name == SKILL_GAP:
        figure = headline(goal_figures(cell.plan))
    else:
        figure = _figure(cell.plan, name)
    if figure.needs_detail:
        plans = (cast(Adventure, cell.plan)._replace(detail=True),)
        variants = variants._replace(each=[variants.each[0]._replace(plans=plans)])
    goals = [Goal.about(variants, goal, spans[goal]) for goal in spans if _topic_name(goal) == name]
    return Topic(name, variants, figure, goals)


def _topic_name(goal: str) -> str:
    return goal if _is_a_gap(goal) else section_of(goal) or goal


def _is_a_gap(goal: str) -> bool:
    return goal in (SKILL_GAP, f"{section_of(goal)}.{SKILL_GAP}")


def levels_record(topics: Iterable[Topic]) -> dict[str, Any]:
    """The levels at which builds and parties were played, as a run's record keeps them."""
    found: dict[str, dict[Levels, None]] = defaultdict(dict)
    for topic in (topic for topic in topics if topic.name in SECTIONS):
        found[topic.name][topic.variants.each[0].levels] = None
    return {"levels": {name: " or ".join(map(str, levels)) for name, levels in found.items()}}


class Gate:
    """The cells of a sweep, each with its goals. Making it validates both."""

    def __init__(
        self,
        cells: Cells,
        given: Mapping[str, Span] | None = None,
        each: Callable[[int, Cell], None] | None = None,
    ) -> None:
        """The `given` goals hold for every cell. Without any, each cell has its own `expect`.

        `each` is called with every cell and its number.
        """
        self._cells, self._given, self._each = cells, given, each
        self.goals: list[list[str]] = []  # the names, by cell
        # Cells that hold a figure of their question to the same range are judged together.
        self._figures: dict[tuple[Figure, Span], list[int]] = defaultdict(list)
        self.topics: list[tuple[int, Topic]] = []  # the others, which need plans of their own
        self.sweep = Sweep(cells, self._collect)
        if any(figure.needs_detail for figure, _ in self._figures):
            self.sweep.plans = self.sweep.plans.with_field("detail", True)

    def play(self, driver: Driver, stop_at_a_failure: bool) -> StudyOutput:
        """The sweep's tables with a verdict for each cell, and `goals` with one for each range.

        The findings are only those that hold for any command, and should come after its own.
        """
        # The figures of the question and those of the other topics share the chance of an error.
        families = bool(self._figures) + bool(self.topics)
        sampler = self.sweep.play(driver, doublings(driver.options)[:1])
        among = families * sum(map(len, self._figures.values()))
        board = Scoreboard(driver.options, among, sampler=sampler)
        parts = self._judged(driver, board, self._figure_panels(board), stop_at_a_failure)
        tables = self.sweep.tables(sampler)
        warnings = self.sweep.warnings(tables["summary"])
        if self.topics:
            variants = (variant for _, topic in self.topics for variant in topic.variants.each)
            plans = {(plan, variant.levels) for variant in variants for plan in variant.all_plans}
            board = Scoreboard(driver.options, families * len(plans))
            parts += self._judged(driver, board, self._topic_panels(board), stop_at_a_failure)
            warnings += board.warnings()
        goals = pl.concat(parts).sort("cell", maintain_order=True)
        of_parts = dict.fromkeys(figure.name for figure, _ in self._figures if figure.rate)
        summary = with_goal_columns(tables["summary"], goals, of_parts)
        failed, in_doubt = (
            np.isin(summary["cell"], goals.filter(verdict=verdict)["cell"])
            for verdict in (FAIL, UNDECIDED)
        )
        tables["summary"] = summary.with_columns(verdict=verdict_of(failed, in_doubt))
        tables["goals"] = goals if self.topics else goals.drop("subject", "outside")
        findings = _unreached_findings(goals) + dice_findings(self.sweep.plans)
        return StudyOutput(tables, findings, warnings, levels_record(t for _, t in self.topics))

    def _collect(self, cell: Cell) -> None:
        number, spans = len(self.goals), read_goals(cell, self._given)
        self.goals.append(list(spans))
        for name in topics_in(spans):
            if name in SECTIONS or _is_a_gap(name):
                self.topics.append((number, topic_of(self._cells, cell, name, spans)))
            else:
                self._figures[_figure(cell.plan, name), spans[name]].append(number)
        if self._each:
            self._each(number, cell)

    def _figure_panels(self, board: Scoreboard) -> list[Panel]:
        panels = []
        for (figure, span), cells in self._figures.items():
            entries = np.array([[board.enter_plans([cell], figure)] for cell in cells])
            panels.append(Panel([Goal(figure.name, span)], entries, np.array(cells)))
        return panels

    def _topic_panels(self, board: Scoreboard) -> list[Panel]:
        panels = []
        for cell, (_, variants, figure, goals) in self.topics:
            entries = [board.enter(variants, variant, figure) for variant in variants.each]
            panels.append(Panel(goals, np.array([entries]), np.array([cell])))
        return panels

    def _judged(
        self, driver: Driver, board: Scoreboard, panels: list[Panel], stop_at_a_failure: bool
    ) -> list[pl.DataFrame]:
        """A table for each goal of each panel."""
        judge = Judge(board, panels, len(self.goals), stop_at_a_failure)
        if panels:
            judge.play_all(driver, board.checkpoints[0])
            judge.settle(driver)
        return [
            goal.table(judged).insert_column(0, pl.Series("cell", panel.owners))
            for panel in panels
            for goal, judged in zip(panel.goals, judge.judgements(panel), strict=True)
        ]


def with_goal_columns(
    summary: pl.DataFrame, goals: pl.DataFrame, names: Iterable[str]
) -> pl.DataFrame:
    """The summary with the value of each of these goals. Of builds or parties, it is the worst."""
    for name in names:
        renamed = dict(zip(column_names(name), column_names("value"), strict=True))
        own = goals.filter(figure=name).drop_nulls("value").select("cell", **renamed)
        summary = summary.join(own, on="cell", how="left", maintain_order="left")
    return summary


def _unreached_findings(goals: pl.DataFrame) -> list[str]:
    """Name the goals about a step or a combatant that no trial came to, in some cell."""
    names = goals.filter(pl.col("value").is_null())["figure"].unique(maintain_order=True)
    if not (unreached := [name for name in names if name.partition(".")[0] in _READERS]):
        return []
    where = "Where" if goals["cell"].n_unique() > 1 else "As"
    return [f"{where} no trial comes to it, {listing(unreached)} has no value, and can't pass."]
