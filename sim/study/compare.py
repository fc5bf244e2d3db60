"""`sim compare`: which builds are best, and what each specialty is worth."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from sim.engine.oracle.plan import Task
from sim.errors import ScenarioError
from sim.scenario import scalars
from sim.scenario.cells import Cells
from sim.scenario.document import Source
from sim.scenario.idle import ELSEWHERE
from sim.scenario.sweep import Assignments
from sim.store.result import Result
from sim.study import ranking
from sim.study.builds import Lineup
from sim.study.figures import FIGURES, SUCCESS
from sim.study.intervals import Estimate
from sim.study.options import Number, Options, Out, option, read_options
from sim.study.pairing import Scores, score
from sim.study.round_robin import round_robin as play_round_robin
from sim.study.saving import Findings, Study, method_columns
from sim.study.specialties import Appraisal, yardsticks
from sim.study.workers import hired
from sim.wording import counted, listing, percent, points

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
    """Rank the scenario's `builds`. Differences within `margin`, a share such as 0.01, don't count."""
    options = read_options(trials, precision, seed, method, threads, scheduler, out, force)
    cells, trifle = Cells(scenario, set, swept=False), option("margin", _margin, margin)
    lineup = Lineup(cells)
    if round_robin and isinstance(lineup.plan, Task):
        raise ScenarioError("--round-robin: builds can't be set against each other in a task")

    def work(folder: Path | None) -> Findings:
        found = _compare(lineup, trifle, round_robin, options)
        return found._replace(warnings=cells.notes + found.warnings)

    settings = {"margin": trifle, "round_robin": bool(round_robin)}
    return Study("compare", cells, options, settings, TABLES).carry_out(work)


def _margin(value: object) -> float:
    margin = scalars.real(value)
    if not 0 <= margin < 1:
        raise ValueError(
            f"must be a share from 0 to under 1, such as 1% for one point, not {value}"
        )
    return margin


def _compare(lineup: Lineup, margin: float, round_robin: bool, options: Options) -> Findings:
    builds, figure = lineup.builds, SUCCESS if isinstance(lineup.plan, Task) else FIGURES["win"]
    measuring = {picked: lineup.with_only(picked) for picked in yardsticks(lineup.specialties)}
    variants = [lineup.plans(build) for build in (*builds, *measuring.values())]
    more: dict[str, Any] = {}
    with hired(options) as workers:
        mean, each = score(variants, figure, options, workers)
        order = ranking.best_first(mean, len(builds))
        tables = {
            "summary": _summary(lineup, figure.name, mean, each, margin)[order].with_columns(
                **method_columns(options)
            ),
            "matchups": _matchups(lineup, figure.name, each, order),
        }
        if round_robin:
            tables["round_robin"], more["cycles"] = play_round_robin(
                lineup, order, margin, options, workers
            )
    warnings = _lopsided(lineup, each)
    if lineup.specialties:
        at = {frozenset(picked): len(builds) + k for k, picked in enumerate(measuring)}
        picks = [tuple(build.who.specialties) for build in builds]
        appraisal = Appraisal(lineup.specialties, picks, at, mean, margin)
        idle = [(build, lineup.idle(build)) for build in measuring.values()]
        never = {
            name: lineup.idle(measuring[name,])[name]
            for name in lineup.specialties
            if all(name in reasons for build, reasons in idle if name in build.who.specialties)
        }
        tables |= {"specialties": appraisal.worths(never), "synergies": appraisal.synergies()}
    else:
        whys = (
            (b.name, name, why)
            for b in builds
            for name, why in lineup.idle(b).items()
            if why != ELSEWHERE
        )
        warnings += [
            f"In the build {build}, {name} can never act: {why}." for build, name, why in whys
        ]
    more["baseline"] = {figure.name: float(mean.means[len(builds)])}
    return Findings(tables, _findings(tables, figure.name, more.get("cycles")), warnings, more)


def _summary(
    lineup: Lineup, figure: str, mean: Scores, each: Sequence[Scores], margin: float
) -> pl.DataFrame:
    """The variant after the builds is the hero with no specialty."""
    builds, opponents = lineup.builds, list(lineup.opponents)
    count = len(builds)
    by_opponent = np.array([scores.means[:count] for scores in each])
    dominators = ranking.dominators(mean, each, count, margin)
    return pl.DataFrame(
        {
            "build": [build.name for build in builds],
            "specialties": pl.Series(
                [build.who.specialties for build in builds], dtype=pl.List(pl.String)
            ),
            **Estimate(*(part[:count] for part in mean.estimate())).columns(figure),
            "rank": ranking.ranks(mean, count),
            "tier": ranking.tiers(mean, count, margin),
            **Estimate(*(part[:count, count] for part in mean.leads())).columns("gain"),
            "worst": by_opponent.min(axis=0),
            "worst_opponent": [opponents[k] for k in by_opponent.argmin(axis=0)],
            "dominated_by": pl.Series(
                [None if k is None else builds[k].name for k in dominators], dtype=pl.String
            ),
        }
    )


def _matchups(
    lineup: Lineup, figure: str, each: Sequence[Scores], order: list[int]
) -> pl.DataFrame:
    estimates = np.array([scores.estimate() for scores in each])[
        :, :, order
    ]  # opponent, part, build
    return pl.DataFrame(
        {
            "build": [lineup.builds[build].name for build in order for _ in each],
            "opponent": list(lineup.opponents) * len(order),
            **Estimate(*estimates.transpose(1, 2, 0).reshape(3, -1)).columns(figure),
        }
    )


def _lopsided(lineup: Lineup, each: Sequence[Scores]) -> list[str]:
    warnings = []
    for name, scores in zip(lineup.opponents, each, strict=True):
        chances = np.sort(scores.means[: len(lineup.builds)])
        middle, best = chances[(len(chances) - 1) // 2], chances[-1]
        if middle >= 0.95:
            warnings.append(
                f"{name} is too weak to separate builds: most beat it {percent(middle)} of the time or more."
            )
        elif best <= 0.05:
            warnings.append(
                f"{name} is too strong to separate builds: the best beats it {percent(best)} of the time."
            )
    return warnings


def _findings(
    tables: dict[str, pl.DataFrame], figure: str, cycles: list[list[str]] | None
) -> list[str]:
    summary = tables["summary"]
    best, sharing = summary.row(0, named=True), len(summary.filter(tier=1)) - 1
    company = (
        f"{counted(sharing, 'other')} can't be told from it"
        if sharing
        else "it is alone in its tier"
    )
    findings = [
        f"The best of {counted(len(summary), 'build')} is {best['build']}, with {figure} {percent(best[figure])} "
        f"({points(best['gain'])} points over no specialty); {company}."
    ]
    verdicts = []
    for verdict in ("compulsory", "useless", "harmful", "not exercised") * (
        "specialties" in tables
    ):
        if names := tables["specialties"].filter(verdict=verdict)["specialty"].to_list():
            verdicts.append(f"{verdict.capitalize()}: {listing(names, 20)}.")
    if dominated := summary.drop_nulls("dominated_by")["build"].to_list():
        verdicts.append(f"Dominated: {listing(dominated[::-1], 4)}.")
    findings += [" ".join(verdicts)] * bool(verdicts)
    if cycles is not None:
        loops = [" beats ".join([*cycle, cycle[0]]) for cycle in cycles]
        findings += [f"Rock-paper-scissors: {loop}." for loop in loops] or [
            "There is no rock-paper-scissors cycle."
        ]
    return findings
