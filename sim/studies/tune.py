"""`sim tune`: which of the swept settings meet some goals."""

import polars as pl

from sim.analysis.figures import shown
from sim.analysis.goals import PASS, UNDECIDED, span_text
from sim.errors import ScenarioError
from sim.execution.jobs import Driver
from sim.execution.options import Options
from sim.execution.session import StudyOutput, carry_out
from sim.scenario.cells import Cells
from sim.scenario.loading.axes import Assignments
from sim.scenario.loading.includes import Source
from sim.store.result import Result
from sim.studies.findings import settings_text
from sim.studies.gate import Gate, GivenGoals, goals_record, read_given_goals, with_goal_columns
from sim.wording import counted, listing


def tune(
    options: Options,
    scenario: Source,
    *,
    goal: GivenGoals = None,
    set: Assignments = None,
    sweep: Assignments = None,
) -> Result:
    """Find the cells that meet every goal, such as `goal={"win": "70%..85%"}`.

    The summary's `verdict` is pass, fail or undecided. `trials` is the most for a cell. Without a
    goal, the scenario's `expect` serves.
    """
    cells, goals = Cells(scenario, set, sweep), read_given_goals(goal)
    if not cells.axes:
        raise ScenarioError("there is nothing to tune: give --sweep PATH=VALUES, or add a sweep")
    gate = Gate(cells, goals)
    if not all(gate.goals):
        where = f" in {cells.describe(gate.goals.index([]))}" if any(gate.goals) else ""
        raise ScenarioError(f"there is nothing to aim for{where}: give, say, --goal win=70%..85%")

    def work(driver: Driver) -> StudyOutput:
        tables, remarks, warnings, levels = gate.play(driver, stop_at_a_failure=True)
        summary, judged = tables["summary"], tables["goals"]
        names = judged["figure"].unique(maintain_order=True)
        missing = [name for name in names if name not in summary]
        summary = tables["summary"] = with_goal_columns(summary, judged, missing)
        findings = _findings(summary, judged, [column.path.text for column in cells.columns])
        details = {"met": PASS in summary["verdict"], **levels}
        return StudyOutput(tables, findings + remarks, warnings, details)

    return carry_out("tune", cells, options, work, goals_record(goals))


def _findings(summary: pl.DataFrame, goals: pl.DataFrame, paths: list[str]) -> list[str]:
    judged = summary.join(goals.filter(pl.col("value").is_null()), "cell", "anti")

    def named(verdict: str) -> list[str]:
        rows = judged.filter(verdict=verdict).iter_rows(named=True)
        texts = [settings_text(row, paths) for row in rows]
        return [f"({text})" for text in texts] if len(paths) > 1 else texts

    ranges = goals.select("figure", "low", "high").unique(maintain_order=True).rows()
    wanted = listing(f"{name} {span_text(name, low, high)}" for name, low, high in ranges)
    passing, undecided = named(PASS), named(UNDECIDED)
    if passing:
        count = f"{len(passing):,} of {counted(len(summary), 'setting')}"
        meet = "meets" if len(passing) == 1 else "meet"
        findings = [f"{count} {meet} {wanted}: {listing(passing)}."]
    else:
        findings = [f"No setting {'is shown to meet' if undecided else 'meets'} {wanted}."]
        findings += _nearest(summary, goals, paths)
    if undecided:
        findings.append(f"Too close to a bound to call: {listing(undecided)}.")
    return findings


def _nearest(summary: pl.DataFrame, goals: pl.DataFrame, paths: list[str]) -> list[str]:
    """For each goal, the nearest miss on each side, among the cells that miss fewest goals."""
    value, low, high = pl.col("value"), pl.col("low"), pl.col("high")
    misses = goals.filter((value < low) | (value > high)).with_columns(
        side=pl.when(value < low).then(pl.lit("below")).otherwise(pl.lit("above")),
        gap=pl.max_horizontal(low - value, value - high),
        missed=pl.len().over("cell"),
    )
    ranked = misses.sort("missed", "gap", "cell")
    nearest = ranked.unique(["figure", "side"], keep="first", maintain_order=True)
    return [
        f"Nearest {miss['side']} on {miss['figure']}: {shown(miss['figure'], miss['value'])}, "
        f"with {settings_text(summary.row(miss['cell'], named=True), paths)}."
        for miss in nearest.sort("figure", "value").iter_rows(named=True)
    ]
