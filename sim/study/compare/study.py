"""`sim compare`: which builds are best, and what each specialty is worth."""

from typing import Any

import numpy as np
import polars as pl

from sim.engine.arrays import Array
from sim.engine.oracle.plan import Adventure, Task
from sim.scenario.cells import Cells
from sim.scenario.loading.axes import Assignments
from sim.scenario.loading.includes import Source
from sim.scenario.planning.builds import Lineup
from sim.store.result import Result
from sim.study.compare.findings import (
    as_written_finding,
    build_findings,
    cycle_findings,
    idle_build_warnings,
    lopsided_warnings,
)
from sim.study.compare.round_robin import check_round_robin, play_round_robin
from sim.study.compare.specialties import Appraisal
from sim.study.execution.jobs import Driver
from sim.study.execution.options import Number, Out, read_options
from sim.study.execution.paired import Scored, score
from sim.study.execution.progress import tracked
from sim.study.execution.session import Study, StudyOutput, method_columns
from sim.study.execution.sharpness import read_margin
from sim.study.kannagara.personae import compare_personae
from sim.study.stats import ranking
from sim.study.stats.figures import FIGURES, SUCCESS
from sim.study.stats.intervals import Estimate
from sim.study.stats.paired import Scores

TABLES = ("summary", "matchups", "specialties", "synergies", "round_robin")


def compare(
    scenario: Source,
    *,
    set: Assignments = None,
    margin: Number = "1%",
    round_robin: bool = False,
    trials: Number | None = None,
    precision: Number | None = None,
    seed: Number = 0,
    method: str = "sample",
    threads: Number | None = None,
    scheduler: str | None = None,
    out: Out = None,
    force: bool = False,
) -> Result:
    """Rank the scenario's `builds`. Differences within `margin`, such as 0.01, don't count."""
    options = read_options(trials, precision, seed, method, threads, scheduler, out, force)
    cells, trifle = Cells(scenario, set, swept=False), read_margin(margin)
    if not isinstance(cells.first.plan, Adventure | Task):
        return compare_personae(cells, options, trifle, round_robin)
    lineup = Lineup(cells)
    if round_robin:
        check_round_robin(lineup)
    notes = list(cells.notes)
    if lineup.asked.against and cells.sets("fight", "foes"):
        notes.append("--set fight.foes changes nothing: builds.against takes the foes' place.")

    def work(driver: Driver) -> StudyOutput:
        found = _compare(lineup, trifle, round_robin, driver)
        return found._replace(warnings=notes + found.warnings)

    settings = {"margin": trifle, "round_robin": bool(round_robin)}
    return Study("compare", cells, options, settings, TABLES).carry_out(work)


def _compare(lineup: Lineup, margin: float, round_robin: bool, driver: Driver) -> StudyOutput:
    builds, figure = lineup.builds, SUCCESS if isinstance(lineup.plan, Task) else FIGURES["win"]
    played = [*builds, *lineup.yardsticks]
    variants = [lineup.plans(build) for build in tracked(played, len(played), "Planning builds")]
    scored = score(driver, variants, figure, ranked=len(builds))
    mean, warnings = scored.mean, scored.warnings
    order = ranking.best_first(mean, len(builds))
    duels = play_round_robin(lineup, order, margin, driver) if round_robin else None
    estimates = np.array(
        [scores.estimate() for scores in scored.each()]
    )  # by opponent, part, build
    summary = _summary(lineup, figure.name, scored, estimates[:, 0], margin)[order]
    tables = {
        "summary": summary.with_columns(**method_columns(driver.options)),
        "matchups": _matchups(lineup, figure.name, estimates, order),
    }
    warnings += lopsided_warnings(lineup, estimates[:, 0])
    if lineup.specialties:
        tables |= _appraised(lineup, mean, margin)
    else:
        warnings += idle_build_warnings(lineup)
    findings = build_findings(tables, figure.name)
    if lineup.asked.named and lineup.hero.specialties:
        findings.append(as_written_finding(lineup, figure.name, float(mean.means[-1])))
    details: dict[str, Any] = {"baseline": {figure.name: float(mean.means[len(builds)])}}
    if duels:
        tables["round_robin"], details["cycles"] = duels.table, duels.cycles
        findings, warnings = findings + cycle_findings(duels.cycles), warnings + duels.warnings
    return StudyOutput(tables, findings, warnings, details)


def _appraised(lineup: Lineup, mean: Scores, margin: float) -> dict[str, pl.DataFrame]:
    """The tables about single specialties. The yardsticks were played after the builds."""
    measuring = lineup.yardsticks
    at = {frozenset(b.sheet.specialties): k for k, b in enumerate(measuring, len(lineup.builds))}
    picks = [tuple(build.sheet.specialties) for build in lineup.builds]
    appraisal = Appraisal(lineup.specialties, picks, at, mean, margin)
    idle, never = [(build.sheet.specialties, lineup.idle(build)) for build in measuring], {}
    for name in lineup.specialties:
        reasons = [why.get(name) for picked, why in idle if name in picked]
        if all(reasons):
            never[name] = str(reasons[0])
    return {"specialties": appraisal.worths(never), "synergies": appraisal.synergies()}


def _summary(
    lineup: Lineup, figure: str, scored: Scored, by_opponent: Array, margin: float
) -> pl.DataFrame:
    """The variant after the builds is the hero with no specialty."""
    builds, opponents = lineup.builds, list(lineup.opponents)
    count, mean = len(builds), scored.mean
    betters = ranking.dominators(mean, scored.each(), len(opponents), count, margin)
    columns = {
        "build": [build.name for build in builds],
        "specialties": [build.sheet.specialties for build in builds],
        **Estimate(*(part[:count] for part in mean.estimate())).columns(figure),
        "rank": ranking.ranks(mean, count),
        "tier": ranking.tiers(mean, count, margin),
        **Estimate(*(part[:count, count] for part in mean.leads())).columns("gain"),
        "worst": by_opponent.min(axis=0),
        "worst_opponent": [opponents[k] for k in by_opponent.argmin(axis=0)],
        "dominated_by": [None if k is None else builds[k].name for k in betters],
    }
    kinds = {"specialties": pl.List(pl.String), "dominated_by": pl.String()}
    return pl.DataFrame(columns, schema_overrides=kinds)


def _matchups(lineup: Lineup, figure: str, estimates: Array, order: list[int]) -> pl.DataFrame:
    columns = {
        "build": [lineup.builds[build].name for build in order for _ in estimates],
        "opponent": list(lineup.opponents) * len(order),
        **Estimate(*estimates[:, :, order].transpose(1, 2, 0).reshape(3, -1)).columns(figure),
    }
    return pl.DataFrame(columns)
