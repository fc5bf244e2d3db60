"""`sim balance`: the fewest changes that would make a game meet its goals."""

import math
from collections import defaultdict
from typing import Any

import numpy as np
import polars as pl

from sim.analysis.goals import PASS
from sim.analysis.intervals import Estimate
from sim.errors import ScenarioError
from sim.execution.jobs import Driver
from sim.execution.options import Options
from sim.execution.session import StudyOutput, Subject, carry_out
from sim.scenario.cells import Cells
from sim.scenario.export import resolved
from sim.scenario.loading.axes import Assignments
from sim.scenario.loading.includes import Source
from sim.scenario.planning.variants import SECTIONS, Variants, ending_with
from sim.scenario.syntax.yaml_tree import written
from sim.store.result import Result
from sim.studies.balance.judging import demands_of
from sim.studies.balance.knobs import Settings, changes_text
from sim.studies.balance.remedies import balance_findings, file_findings
from sim.studies.balance.search import Answer, Search
from sim.studies.check import validate_sections
from sim.studies.gate import GivenGoals, goals_record, read_given_goals
from sim.studies.order import order_findings

_NO_SWEEP = "there is nothing that may change: give --sweep PATH=VALUES"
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

    Without a goal, the scenario's `expect` serves. Given a `sweep`, the goals must hold in every
    cell of the file's own. `info["met"]` says whether the summary's first setting passes, and
    `info["yaml"]` is that setting to paste into the file. Figures are known to `precision`, 0.5% by
    default, and close calls get more trials, but never more than `trials`.
    """
    cells, given = Cells(scenario, set, sweep, most_cells=math.inf), read_given_goals(goal)
    if not cells.axes:
        raise ScenarioError(_NO_SWEEP)
    settings = Settings(cells)
    if not (demands := demands_of(settings, given)):
        raise ScenarioError(_NO_GOAL)

    def work(driver: Driver) -> StudyOutput:
        search = Search(driver, settings, demands)
        answers = search.run()
        if (best := answers[0]).verdict == PASS:
            _check_answer(settings, best, by_expect=not given)
        tables = {"summary": _summary(search, answers, options), **_before_and_after(search, best)}
        findings = list(balance_findings(search, answers, tables, options.exact))
        findings += file_findings(settings, best, given)
        findings += order_findings(
            p for d in demands for v in d.topic.variants.each for p in v.plans
        )
        details = {
            "met": best.verdict == PASS,
            "changes": settings.to_set(best.setting),
            "yaml": settings.to_paste(best.setting),
            "as_written": settings.values(settings.unchanged),
            "search": "full" if search.is_full else "local",
            "settings": search.considered,
            "plans": len(search.searching.board.sampler.sums),
        }
        warnings = [*cells.notes, *search.confirming.board.warnings()]
        return StudyOutput(tables, findings, warnings, details)

    subject = Subject.of(cells)._replace(scenario=resolved(settings.as_written))
    return carry_out("balance", subject, options, work, goals_record(given))


def _check_answer(settings: Settings, answer: Answer, by_expect: bool) -> None:
    """Raises ScenarioError rather than pass a file that `sim check` would not."""
    if by_expect and not answer.setting.any() and (swept := settings.swept_by_file):
        cause = "the file's own value meets `expect`, but `check` holds every cell of this sweep"
        raise swept[0].error(f"{cause} to it; give --sweep with other paths that may change")
    for case in settings.cases:
        try:
            validate_sections(settings.cells, settings.cell(answer.setting, case))
        except ScenarioError as error:
            raise ending_with(error, settings.where(answer.setting, case)) from None


def _summary(search: Search, answers: list[Answer], options: Options) -> pl.DataFrame:
    values = [search.settings.values(answer.setting) for answer in answers]
    changed, steps = search.settings.distances(np.array([a.setting for a in answers])).T
    has_spread = search.demands[0].topic.variants.section
    columns = {
        **{path: _of_one_type([row[path] for row in values]) for path in values[0]},
        "changed": changed,
        "steps": steps,
        "spread": [answer.spread if has_spread else None for answer in answers],
        "verdict": [answer.verdict for answer in answers],
        "method": [options.record()["method"]] * len(answers),
        "trials": [None if options.exact else answer.trials for answer in answers],
    }
    return pl.DataFrame(columns, schema_overrides={"spread": pl.Float64, "trials": pl.Int64})


def _of_one_type(values: list[Any]) -> list[Any]:
    """The file's own value may be a word among numbers."""
    if len({type(value) for value in values if value is not None}) <= 1:
        return values
    return [None if value is None else written(value) for value in values]


def _before_and_after(search: Search, best: Answer) -> dict[str, pl.DataFrame]:
    """The goals, the builds and the parties: as the file has them, and in the best setting."""
    both = np.array([search.settings.unchanged, best.setting])
    search.confirm(both[:1], close_calls=False)
    judge, parts = search.confirming.judge(both, "Confirming"), defaultdict(list)
    for demand, panel in zip(search.demands, judge.panels, strict=True):
        case = {"case": pl.lit(changes_text(demand.case))} if demand.case else {}
        for goal, judged in zip(panel.goals, judge.judgements(panel), strict=True):
            extents: dict[str, float] = {}
            for when, values in zip(("before", "after"), judged.estimate.value, strict=True):
                extents |= {f"{when}_least": values.min(), f"{when}_most": values.max()}
            parts["goals"].append(goal.table(judged)[1:].with_columns(**extents, **case))
        if section := demand.topic.variants.section:
            moves = _moves(demand.topic.variants, judge.board.scores(panel.entries)[0])
            parts[section].append(moves.with_columns(**case))
    return {name: pl.concat(tables) for name, tables in parts.items()}


def _moves(variants: Variants, scores: Estimate) -> pl.DataFrame:
    """`scores` has a row for before the change, and a row for after."""
    columns = {SECTIONS[str(variants.section)]: variants.labels}
    if heroes := [variant.hero for variant in variants.each if variant.hero]:
        columns["hero"] = heroes
    for row, when in enumerate(("before", "after")):
        columns |= Estimate(*(part[row] for part in scores)).columns(when)
    table = pl.DataFrame(columns).with_columns(change=pl.col("after") - pl.col("before"))
    return table.sort("before", descending=True, maintain_order=True)
