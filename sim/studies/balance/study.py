"""`sim balance`: the fewest changes that would make a game meet its goals."""

import math
from typing import Any

import numpy as np
import polars as pl

from sim.analysis.intervals import Estimate
from sim.errors import ScenarioError
from sim.execution.checker import GivenGoals, goals_record, read_given_goals, read_goals
from sim.execution.jobs import Driver
from sim.execution.options import Options
from sim.execution.session import StudyOutput, Subject, carry_out
from sim.scenario.cells import Cells
from sim.scenario.export import resolved
from sim.scenario.loading.axes import Assignments
from sim.scenario.loading.includes import Source
from sim.scenario.syntax.yaml_tree import written
from sim.store.result import Result
from sim.studies.balance.findings import balance_findings
from sim.studies.balance.judging import Panel, panels_of
from sim.studies.balance.pasting import yaml_to_paste
from sim.studies.balance.search import Answer, Search
from sim.studies.balance.settings import Settings
from sim.studies.order import order_findings

_NO_SWEEP = "there is nothing that may change: give --sweep PATH=VALUES, or add a sweep"
_NO_GOAL = "there is nothing to aim for: add `expect`, or give --goal builds.spread=..15%"


def balance(
    options: Options,
    scenario: Source,
    *,
    goal: GivenGoals = None,
    set: Assignments = None,
    sweep: Assignments = None,
) -> Result:
    """Change as few swept paths as will meet every goal, such as `{"builds.spread": "..15%"}`.

    Without a goal, the scenario's `expect` serves. `info["met"]` says whether the summary's first
    setting passes, and `info["yaml"]` is that setting to paste into the file. Figures are known to
    `precision`, 0.5% unless told, and close calls play on. None plays more than `trials`.
    """
    cells, given = Cells(scenario, set, sweep, most_cells=math.inf), read_given_goals(goal)
    if not cells.axes:
        raise ScenarioError(_NO_SWEEP)
    settings = Settings(cells)
    if not (goals := read_goals(settings.as_written, given)):
        raise ScenarioError(_NO_GOAL)
    panels = panels_of(settings, goals)

    def work(driver: Driver) -> StudyOutput:
        search = Search(settings, panels, driver)
        answers = search.run()
        (before,), best = search.confirm(settings.unchanged[None], close_calls=False), answers[0]
        tables = {"summary": _summary(search, answers, options), **_compared(search, before, best)}
        findings = list(balance_findings(search, answers, tables, options.exact))
        findings += order_findings(p for n in panels for v in n.variants.each for p in v.plans)
        changes = settings.changes(best.setting)
        details = {
            "met": best.verdict == "pass",
            "changes": {path.text: written(value) for path, value in changes},
            "yaml": yaml_to_paste(settings.cell(best.setting), (path for path, _ in changes)),
            "as_written": settings.values(settings.unchanged),
            "search": "full" if search.is_full else "local",
            "settings": search.considered,
            "plans": search.searching.board.plans_played,
        }
        warnings = [*cells.notes, *search.confirming.board.warnings("matchup")]
        return StudyOutput(tables, findings, warnings, details)

    subject = Subject.of(cells)._replace(scenario=resolved(settings.as_written))
    return carry_out("balance", subject, options, work, goals_record(given))


def _summary(search: Search, answers: list[Answer], options: Options) -> pl.DataFrame:
    settings, board = search.settings, search.confirming.board
    values = [settings.values(answer.setting) for answer in answers]
    changed, steps = settings.distances(np.array([answer.setting for answer in answers])).T
    has_spread = search.confirming.panels[0].is_section
    columns = {
        **{path: _of_one_type([row[path] for row in values]) for path in values[0]},
        "changed": changed,
        "steps": steps,
        "spread": [answer.spread if has_spread else None for answer in answers],
        "verdict": [answer.verdict for answer in answers],
        "method": [options.record()["method"]] * len(answers),
        "trials": [None if options.exact else max(map(board.trials, a.entries)) for a in answers],
    }
    return pl.DataFrame(columns, schema_overrides={"spread": pl.Float64, "trials": pl.Int64})


def _of_one_type(values: list[Any]) -> list[Any]:
    """The file's own value may be a word among numbers."""
    if len({type(value) for value in values if value is not None}) <= 1:
        return values
    return [None if value is None else written(value) for value in values]


def _compared(search: Search, before: Answer, after: Answer) -> dict[str, pl.DataFrame]:
    """The goals, the builds and the parties: as the file has them, and in the best setting."""
    board, tables, goals = search.confirming.board, {}, []
    old, new = (board.scores(answer.entries[None]) for answer in (before, after))
    for panel in search.confirming.panels:
        for goal in panel.goals:
            row = goal.row(panel.own(new))
            row["subject"] = row["subject"] or None
            for name, scores in (("before", old), ("after", new)):
                values = goal.reading.estimate(panel.own(scores)).value
                row |= {f"{name}_least": values.min(), f"{name}_most": values.max()}
            goals.append(row)
        if panel.is_section:
            tables[panel.name] = _before_and_after(panel, panel.own(old), panel.own(new))
    return {"goals": pl.DataFrame(goals, schema_overrides={"subject": pl.String}), **tables}


def _before_and_after(panel: Panel, old: Estimate, new: Estimate) -> pl.DataFrame:
    columns = {"build" if panel.name == "builds" else "party": panel.variants.labels}
    if heroes := [variant.hero for variant in panel.variants.each if variant.hero]:
        columns["hero"] = heroes
    for name, scores in (("before", old), ("after", new)):
        columns |= Estimate(*(part[0] for part in scores)).columns(name)
    table = pl.DataFrame(columns).with_columns(change=pl.col("after") - pl.col("before"))
    return table.sort("before", descending=True, maintain_order=True)
