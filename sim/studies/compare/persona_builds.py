"""`sim compare` for a persona: how best to share out its points."""

import math
from collections.abc import Iterator

import numpy as np
import polars as pl

from sim.analysis.figures import SUCCESS
from sim.analysis.intervals import Estimate
from sim.errors import ScenarioError
from sim.execution.jobs import Driver
from sim.execution.options import Options
from sim.execution.pairing import Plans, score_levels
from sim.execution.session import StudyOutput, carry_out, method_columns
from sim.scenario.cells import Cells
from sim.scenario.planning.personae import PersonaLineup
from sim.scenario.planning.variants import variants_of, with_heroes_at
from sim.scenario.schema.studies import AS_WRITTEN, CARELESS
from sim.store.result import Result
from sim.studies.pool_findings import dice_findings
from sim.studies.standings import (
    NOT_EXERCISED,
    Standings,
    lopsided_warnings,
    skill_findings,
    tier_text,
)
from sim.wording import counted, listing, percent, points

NOT_WORTH_A_POINT = "not worth a point"
_CHARACTERISTICS = {
    "characteristic": pl.String,
    **dict.fromkeys(("least", "best"), pl.Int64),
    **dict.fromkeys(("worth", "worth_lo", "worth_hi"), pl.Float64),
    "verdict": pl.String,
}


def compare_personae(cells: Cells, options: Options, margin: float, round_robin: bool) -> Result:
    """Rank every way to share out the points. Differences within `margin` don't count."""
    if round_robin:
        raise ScenarioError("--round-robin: a persona's builds can't be set against each other")
    lineup, written = PersonaLineup(cells.first.scenario), variants_of(cells, cells.first, "builds")
    level = written.each[0].levels.heroes
    plans = {name: _plans_at(name, cells) for name in dict.fromkeys([level, AS_WRITTEN, CARELESS])}

    def work(driver: Driver) -> StudyOutput:
        by_level = score_levels(driver, plans, level, SUCCESS, ranked=len(lineup.builds))
        standings = Standings(written, by_level, level)
        values = {name: [build.values[name] for build in lineup.builds] for name in lineup.ranges}
        tables = {
            "summary": standings.summary(margin, values).with_columns(**method_columns(options)),
            "matchups": standings.matchups(),
            "characteristics": _characteristics(lineup, standings, margin),
        }
        baseline = standings.baseline
        findings = [
            *_findings(lineup, tables, baseline),
            *skill_findings(written, standings.by_level, margin),
        ]
        findings += dice_findings(plans[level][-1])
        warnings = [*cells.notes, *lopsided_warnings(written, standings.by_opponent)]
        details = {"baseline": {SUCCESS.name: baseline}, "as_written": lineup.as_written.name}
        return StudyOutput(tables, findings, warnings, details)

    settings = {"margin": margin, "round_robin": False}
    return carry_out("compare", cells, options, work, settings)


def _plans_at(level: str, cells: Cells) -> list[Plans]:
    """The plans of the builds, and then of the persona as written, at this level of play."""
    lineup = PersonaLineup(with_heroes_at(level, cells, cells.first).scenario)
    return [lineup.plans(build) for build in (*lineup.builds, lineup.as_written)]


def _characteristics(lineup: PersonaLineup, standings: Standings, margin: float) -> pl.DataFrame:
    """A row for each characteristic, with its `worth`.

    That is the lead of the best build with more than the least of it, over the best with the least.
    Both are picked by their results, so the chance of an error is shared among all pairs.
    """
    order, rows = standings.order, []
    for name in lineup.ranges:
        values = [lineup.builds[build].values[name] for build in order]
        least = min(values)
        without = order[values.index(least)]
        more = [build for build, value in zip(order, values, strict=True) if value > least]
        worth, verdict = [None] * 3, None
        if more:
            leads = standings.scores.leads(np.array(more), without, math.comb(len(order), 2))
            worth = [leads.value[0], leads.low.max(), leads.high.max()]
            verdict = _verdict(Estimate(*worth), margin) if standings.has_room else "undecided"
        if not lineup.is_exercised(name):
            verdict = NOT_EXERCISED
        rows.append((name, least, values[0], *worth, verdict))
    return pl.DataFrame(rows, _CHARACTERISTICS, orient="row")


def _verdict(worth: Estimate, margin: float) -> str:
    if worth.high <= margin:
        return NOT_WORTH_A_POINT
    return "worth points" if worth.low > margin else "undecided"


def _findings(
    lineup: PersonaLineup, tables: dict[str, pl.DataFrame], baseline: float
) -> Iterator[str]:
    summary, spend = tables["summary"], counted(lineup.asked.spend, "point")
    best = summary.row(0, named=True)
    yield (
        f"The best of {counted(len(summary), 'way')} to spend {spend} is {best['build']}, with "
        f"success {percent(best['success'])}; {tier_text(summary)}. "
        f"{lineup.asked.who} as written ({lineup.as_written.name}) has {percent(baseline)}."
    )
    for row in tables["characteristics"].filter(verdict=NOT_WORTH_A_POINT).iter_rows(named=True):
        beyond = f" beyond its least, {row['least']}" if row["least"] else ""
        yield (
            f"{row['characteristic']} is not worth a point{beyond}: the best build with more of it "
            f"scores {points(row['worth'])} against the best without."
        )
    if idle := tables["characteristics"].filter(verdict=NOT_EXERCISED)["characteristic"].to_list():
        yield f"Not worth a point here, as no roll or formula names it: {listing(idle, 20)}."
