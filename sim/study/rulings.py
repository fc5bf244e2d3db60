"""`sim rulings`: which of the open rules matter here."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sim.engine.oracle.plan import Adventure as AdventurePlan
from sim.engine.oracle.plan import Task
from sim.engine.plans import Plan
from sim.errors import ScenarioError
from sim.scenario.cells import Cells
from sim.scenario.loading.axes import Assignments
from sim.scenario.loading.includes import Source
from sim.scenario.loading.paths import find_path
from sim.scenario.planning.idle import idle_warnings
from sim.scenario.schema.definitions import READINGS
from sim.scenario.schema.questions import TARGETS, Adventure, Fight
from sim.store.result import Result
from sim.study.execution.jobs import Driver
from sim.study.execution.options import Number, Out, read_options
from sim.study.execution.paired import score
from sim.study.execution.session import Study, StudyOutput, method_columns
from sim.study.stats.figures import FIGURES, SUCCESS, Figure
from sim.study.stats.intervals import Estimate
from sim.study.stats.paired import Scores
from sim.wording import listing, percent


class Alternative(NamedTuple):
    """The scenario with one ruling or tactic changed."""

    path: str
    value: str
    plan: Plan


def rulings(
    scenario: Source,
    *,
    set: Assignments = None,
    trials: Number | None = None,
    precision: Number | None = None,
    seed: Number = 0,
    method: str = "sample",
    threads: Number | None = None,
    scheduler: str | None = None,
    out: Out = None,
    force: bool = False,
) -> Result:
    """Try each other ruling and tactic, one at a time, and rank them by their effect."""
    options = read_options(trials, precision, seed, method, threads, scheduler, out, force)
    cells = Cells(scenario, set, swept=False)
    if not isinstance(cells.first.plan, Task | AdventurePlan):
        cause = f"Kannagara's {cells.first.scenario.kind} has no open rulings"
        raise ScenarioError(f"{cause}; try a fight, an adventure or a task")
    figure = SUCCESS if isinstance(cells.first.plan, Task) else FIGURES["win"]
    warnings = [*cells.notes, *idle_warnings(*cells.first)]
    alternatives = list(_alternatives(cells, warnings))

    def work(driver: Driver) -> StudyOutput:
        plans = [[cells.first.plan], *([alternative.plan] for alternative in alternatives)]
        scored = score(driver, plans, figure)
        scores = scored.mean
        summary = _summary(alternatives, scores, figure).with_columns(**method_columns(options))
        as_written = Estimate(*(float(part[0]) for part in scores.estimate()))
        findings = _findings(summary, figure, as_written.value)
        details = {"baseline": as_written.columns(figure.name)}
        return StudyOutput({"summary": summary}, findings, warnings + scored.warnings, details)

    return Study("rulings", cells, options, {}, ["summary"]).carry_out(work)


def _choices(cells: Cells) -> Iterator[tuple[str, Any, tuple[Any, ...]]]:
    """The path of each choice, its value now, and all its values."""
    rules, question = cells.first.scenario.rules, cells.first.scenario.question
    for key, values in READINGS.items():
        yield f"rules.{key}", getattr(rules, key), values
    yield "rules.engage", rules.engage, ("any", 1, 2)
    if not isinstance(question, Fight | Adventure):
        return
    tactics = {cells.first.scenario.kind: question.tactics}
    for number, step in enumerate(getattr(question, "steps", []), 1):
        tactics |= {f"adventure.steps.{number}": step.tactics} if step.tactics else {}
    for owner, chosen in tactics.items():
        for side in ("heroes", "foes"):
            yield f"{owner}.tactics.{side}.target", getattr(chosen, side).target, TARGETS


def _alternatives(cells: Cells, warnings: list[str]) -> Iterator[Alternative]:
    for path, now, values in _choices(cells):
        for value in (str(value) for value in values if value != now):
            try:
                varied = cells.varied([(find_path(path, cells.tree), value)])
                yield Alternative(path, value, varied.plan)
            except ScenarioError as error:
                warnings.append(f"{path}={value} was not tried: {error.problems[0]}.")


def _summary(alternatives: list[Alternative], scores: Scores, figure: Figure) -> pl.DataFrame:
    change = Estimate(*(part[1:, 0] for part in scores.leads()))
    _, low, high = (part[1:, 0] for part in scores.leads(among=len(alternatives)))
    columns = {
        "path": [alternative.path for alternative in alternatives],
        "value": [alternative.value for alternative in alternatives],
        **Estimate(*(part[1:] for part in scores.estimate())).columns(figure.name),
        **change.columns("change"),
        "real": (low > 0) | (high < 0),
    }
    return pl.DataFrame(columns)[np.argsort(-abs(change.value), kind="stable")]


def _findings(summary: pl.DataFrame, figure: Figure, baseline: float) -> list[str]:
    real = summary.filter("real")
    as_written = f"As written, {figure.name} is {percent(baseline)}"
    if real.is_empty():
        return [f"{as_written}, and no other ruling or tactic is shown to change that."]
    top = real.row(0, named=True)
    most = f"{as_written}; {top['path']}={top['value']} would make it {percent(top[figure.name])}."
    weighty = real.filter(pl.col("change").abs() > 0.01, pl.col("path").str.starts_with("rules."))
    names = [path.removeprefix("rules.") for path in weighty["path"].unique(maintain_order=True)]
    if not names:
        return [most, "No ruling moves it by more than a point."]
    why = f"{'each' if len(names) > 1 else 'that'} moves it by more than a point"
    return [most, f"The rulebook must settle {listing(names)}: {why}."]
