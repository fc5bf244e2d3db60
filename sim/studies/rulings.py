"""`sim rulings`: which of the open rules matter here."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sim.analysis.figures import Figure, figures_of, headline
from sim.analysis.intervals import Estimate
from sim.analysis.paired import Scores
from sim.catalog import STUDIES
from sim.engine.oracle.plan import Adventure
from sim.engine.oracle.vocabulary import TARGETS
from sim.engine.plans import Plan
from sim.errors import ScenarioError
from sim.execution.jobs import Driver
from sim.execution.options import Options
from sim.execution.pairing import Scored, score
from sim.execution.play.choices import MOST_PAIRS
from sim.execution.play.levels import at_own_levels
from sim.execution.session import StudyOutput, carry_out, method_columns
from sim.scenario.cells import Cells
from sim.scenario.loading.axes import Assignments
from sim.scenario.loading.includes import Source
from sim.scenario.loading.paths import find_path
from sim.scenario.planning.lint import warnings_about
from sim.scenario.planning.variants import Levels
from sim.scenario.schema.definitions import READINGS
from sim.scenario.schema.questions import all_steps
from sim.scenario.schema.studies import AS_WRITTEN, heroes_level
from sim.scenario.schema.validation import path_text
from sim.store.result import Result
from sim.wording import listing, percent

_TACTICS = {"target": TARGETS, "order": ("listed", "shuffled")}


class Alternative(NamedTuple):
    """The scenario with one ruling or tactic changed."""

    path: str
    value: str
    plan: Plan


def rulings(options: Options, scenario: Source, *, set: Assignments = None) -> Result:
    """Try each other ruling and tactic, one at a time, and rank them by their effect."""
    cells = Cells(scenario, set, swept=False)
    if cells.first.scenario.kind not in (STUDIES["rulings"].questions or ()):
        cause = f"Kannagara's {cells.first.scenario.kind} has no open rulings"
        raise ScenarioError(f"{cause}; try a fight, an adventure or a task")
    figure = headline([each.name for each in figures_of([cells.first.plan])])
    warnings = [*cells.notes, *warnings_about(*cells.first)]
    alternatives = list(_alternatives(cells, warnings))

    def work(driver: Driver) -> StudyOutput:
        tried, scored = _scored(driver, cells.first.plan, alternatives, figure)
        scores = scored.mean
        summary = _summary(tried, scores, figure).with_columns(**method_columns(options))
        as_written = Estimate(*map(float, scores.estimate().at(0)))
        findings = _findings(summary, figure, as_written.value, Levels.of(cells.first.scenario))
        details = {"baseline": as_written.columns(figure.name)}
        return StudyOutput({"summary": summary}, findings, warnings + scored.warnings, details)

    return carry_out("rulings", cells, options, work)


def _scored(
    driver: Driver, as_written: Plan, alternatives: list[Alternative], figure: Figure
) -> tuple[list[Alternative], Scored]:
    """The alternatives that were played, and their scores. A shuffle may be too large to solve."""

    def play(tried: list[Alternative]) -> Scored:
        plans = at_own_levels(driver, [as_written, *(each.plan for each in tried)])
        return score(driver, [[plan] for plan in plans], figure)

    unshuffled = [each for each in alternatives if each.value != "shuffled"]
    try:
        return alternatives, play(alternatives)
    except ScenarioError:
        if not driver.options.exact or unshuffled == alternatives:
            raise
    scored = play(unshuffled)
    left_out = "`order: shuffled` was not tried: it is too large to solve exactly."
    return unshuffled, scored._replace(warnings=[left_out, *scored.warnings])


def _choices(cells: Cells) -> Iterator[tuple[str, Any, tuple[Any, ...]]]:
    """The path of each choice, its value now, and all its values."""
    rules, question = cells.first.scenario.rules, cells.first.scenario.question
    for key, values in READINGS.items():
        yield f"rules.{key}", getattr(rules, key), values
    yield "rules.engage", rules.engage, ("any", 1, 2)
    if not hasattr(question, "tactics"):
        return
    play = cells.first.scenario.play
    levels = {"heroes": heroes_level(play), "foes": play.foes}
    tactics = {cells.first.scenario.kind: question.tactics}
    for path, step in all_steps(getattr(question, "steps", [])):
        tactics |= {path_text(("adventure", *path)): step.tactics} if step.tactics else {}
    for owner, chosen in tactics.items():
        for side in ("heroes", "foes"):
            for key, values in _TACTICS.items():
                if key != "target" or levels[side] == AS_WRITTEN:  # Other levels choose their own.
                    now = getattr(getattr(chosen, side), key)
                    yield f"{owner}.tactics.{side}.{key}", now, values


def _alternatives(cells: Cells, warnings: list[str]) -> Iterator[Alternative]:
    plan = cells.first.plan
    is_crowded = isinstance(plan, Adventure) and any(
        (len(plan.heroes) + len(fight.allies)) * len(fight.foes) > MOST_PAIRS
        for fight in plan.fights
    )
    for path, now, values in _choices(cells):
        # Smart aiming weighs every pair, so in a crowd it would take far longer than all the rest.
        if is_crowded:
            values = tuple(value for value in values if value != "smart")
        for value in (str(value) for value in values if value != now):
            try:
                varied = cells.varied([(find_path(path, cells.tree), value)])
                yield Alternative(path, value, varied.plan)
            except ScenarioError as error:
                warnings.append(f"{path}={value} was not tried: {error.problems[0]}.")


def _summary(alternatives: list[Alternative], scores: Scores, figure: Figure) -> pl.DataFrame:
    tried = np.arange(1, len(scores.means))
    change = scores.leads(tried, 0)
    columns = {
        "path": [alternative.path for alternative in alternatives],
        "value": [alternative.value for alternative in alternatives],
        **scores.estimate().at(tried).columns(figure.name),
        **change.columns("change"),
        "real": scores.leads(tried, 0, among=len(tried)).is_real,
    }
    return pl.DataFrame(columns)[np.argsort(-abs(change.value), kind="stable")]


def _findings(summary: pl.DataFrame, figure: Figure, baseline: float, levels: Levels) -> list[str]:
    real = summary.filter("real")
    # Beside another level of play, "as written" would be taken for a level too.
    opening = "As written" if levels == Levels() else "Under the file's rulings"
    as_written = f"{opening}, {figure.name} is {percent(baseline)}"
    if real.is_empty():
        return [f"{as_written}, and no other ruling or tactic is shown to change that."]
    top = real.row(0, named=True)
    most = f"{as_written}; {top['path']}={top['value']} would make it {percent(top[figure.name])}."
    weighty = real.filter(pl.col("change").abs() > 0.01)["path"].unique(maintain_order=True)
    if weighty.is_empty():
        return [most, "No ruling or tactic moves it by more than a point."]
    rules = [path.removeprefix("rules.") for path in weighty if path.startswith("rules.")]
    tactics = [short_name(path) for path in weighty if not path.startswith("rules.")]
    if not rules:
        return [most, f"No ruling matters much, but the tactics do. Look at {_movers(tactics)}"]
    too = [f"The tactics matter too. Look at {_movers(tactics)}"] if tactics else []
    return [most, f"The rulebook must settle {_movers(rules)}", *too]


def _movers(names: list[str]) -> str:
    subject = "each" if len(names) > 1 else "that"
    return f"{listing(names)}: {subject} moves it by more than a point."


def short_name(path: str) -> str:
    """`heroes target` for fight.tactics.heroes.target. A step's has its path, as in `step 1.2`."""
    owner, _, tactic = path.partition(".tactics.")
    if not tactic:
        return " ".join(path.split(".")[1:])
    where = re.sub(r"\.(steps|choose)\.", ".", owner).partition(".")[2]
    where = re.sub(r'\.rows\.("([^"]*)"|[^.]*)', lambda row: f" (row {row[2] or row[1]})", where)
    return (f"step {where} " if where else "") + tactic.replace(".", " ")
