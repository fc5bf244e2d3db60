"""One hero's part of a comparison: its builds, ranked, and what its specialties are worth."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from sim.engine.runtime.arrays import Array
from sim.execution.paired import Scored
from sim.scenario.planning.builds import TOO_LATE, Build, Lineup
from sim.scenario.planning.lint import ELSEWHERE
from sim.studies.compare.specialties import NOT_EXERCISED, Appraisal
from sim.studies.compare.tables import Comparison

DOMINATED, PARTLY_EXERCISED = "dominated", "partly exercised"


class Entrants(NamedTuple):
    """What one hero plays, each in the order of specialties that it plays in."""

    lineup: Lineup
    builds: list[Build]
    yardsticks: list[Build]


class HeroResult(NamedTuple):
    entrants: Entrants
    tables: dict[str, pl.DataFrame]
    order: list[int]  # of its builds, best first
    by_opponent: Array  # by opponent and build
    baseline: float  # with no specialty
    as_written: float | None  # if its builds are named, and inherit specialties
    idle: list[dict[str, str]]  # for each build, the specialties that can't act, and why


def hero_result(entrants: Entrants, scored: Scored, figure: str, margin: float) -> HeroResult:
    """`scored` has its builds, and then its yardsticks."""
    lineup, builds, _ = entrants
    comparison = Comparison([b.name for b in builds], list(lineup.opponents), scored, figure)
    picks = pl.Series([build.sheet.specialties for build in builds], dtype=pl.List(pl.String))
    summary, idle = comparison.summary(margin, {"specialties": picks}), _idle_in_builds(entrants)
    unused = [_not_exercised(lineup, builds[k], idle[k]) for k in comparison.order]
    tables = {"summary": _with_verdicts(summary, unused), "matchups": comparison.matchups()}
    if lineup.specialties:
        tables |= _appraised(entrants, scored, margin)
    inherits = lineup.asked.named and lineup.hero.specialties
    as_written = float(scored.mean.means[-1]) if inherits else None
    found = comparison.order, comparison.by_opponent, comparison.baseline
    return HeroResult(entrants, tables, *found, as_written, idle)


def _idle_in_builds(entrants: Entrants) -> list[dict[str, str]]:
    """Traits are left out: they are the same in every build that is picked."""
    return [
        {name: why for name, why in entrants.lineup.idle(b).items() if name in b.sheet.specialties}
        for b in entrants.builds
    ]


def _not_exercised(lineup: Lineup, build: Build, idle: dict[str, str]) -> str | None:
    """A build is not to be judged by a question that never calls for what it has."""
    but_for_them = build.sheet.model_copy(update={"specialties": lineup.hero.specialties})
    has_other_gear = but_for_them.by_key() != lineup.hero.by_key()
    if idle and len(idle) == len(build.sheet.specialties) and not has_other_gear:
        return NOT_EXERCISED
    for_tasks = {effect.source for effect in build.plan.effects if effect.task}
    if any(why in (ELSEWHERE, TOO_LATE) or name in for_tasks for name, why in idle.items()):
        return PARTLY_EXERCISED
    return None


def _with_verdicts(summary: pl.DataFrame, unused: Sequence[str | None]) -> pl.DataFrame:
    verdict, better = pl.col("verdict"), pl.col("dominated_by")
    return summary.with_columns(verdict=pl.Series(unused, dtype=pl.String)).with_columns(
        dominated_by=pl.when(verdict.is_null()).then(better),
        verdict=verdict.fill_null(pl.when(better.is_not_null()).then(pl.lit(DOMINATED))),
    )


def _appraised(entrants: Entrants, scored: Scored, margin: float) -> dict[str, pl.DataFrame]:
    """The tables about single specialties."""
    lineup, builds, yardsticks = entrants
    at = {frozenset(b.sheet.specialties): k for k, b in enumerate(yardsticks, len(builds))}
    picks = [tuple(build.sheet.specialties) for build in builds]
    appraisal = Appraisal(lineup.specialties, picks, at, scored.mean, margin)
    idle, never = [(build.sheet.specialties, lineup.idle(build)) for build in yardsticks], {}
    for name in lineup.specialties:
        reasons = [why.get(name) for picked, why in idle if name in picked]
        if all(reasons):
            never[name] = str(reasons[0])
    return {"specialties": appraisal.worths(never), "synergies": appraisal.synergies()}
