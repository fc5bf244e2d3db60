"""`sim compare` for a persona: how best to share out its points."""

import math
from collections.abc import Iterator

import numpy as np
import polars as pl

from sim.analysis.figures import SUCCESS
from sim.analysis.intervals import Estimate
from sim.analysis.paired import Scores
from sim.engine.runtime.arrays import Array
from sim.errors import ScenarioError
from sim.execution.jobs import Driver
from sim.execution.options import Options
from sim.execution.paired import score
from sim.execution.progress import tracked
from sim.execution.session import StudyOutput, carry_out, method_columns
from sim.scenario.cells import Cells
from sim.scenario.planning.personae import PersonaLineup
from sim.store.result import Result
from sim.studies.compare.specialties import NOT_EXERCISED
from sim.studies.compare.tables import Comparison
from sim.studies.kannagara.findings import sides_findings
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
    lineup = PersonaLineup(cells.first.scenario)
    played = [*lineup.builds, lineup.as_written]
    variants = [lineup.plans(build) for build in tracked(played, len(played), "Planning builds")]

    def work(driver: Driver) -> StudyOutput:
        builds = lineup.builds
        scored = score(driver, variants, SUCCESS, ranked=len(builds))
        compared = Comparison(
            [b.name for b in builds], list(lineup.opponents), scored, SUCCESS.name
        )
        values = {name: [build.values[name] for build in builds] for name in lineup.ranges}
        tables = {
            "summary": compared.summary(margin, values).with_columns(**method_columns(options)),
            "matchups": compared.matchups(),
            "characteristics": _characteristics(lineup, scored.mean, compared.order, margin),
        }
        baseline = compared.baseline
        findings = [*_findings(lineup, tables, baseline), *sides_findings(variants[-1])]
        warnings = [*cells.notes, *_lopsided_warnings(lineup, compared.by_opponent, margin)]
        details = {"baseline": {SUCCESS.name: baseline}, "as_written": lineup.as_written.name}
        return StudyOutput(tables, findings, warnings, details)

    settings = {"margin": margin, "round_robin": False}
    return carry_out("compare", cells, options, work, settings)


def _characteristics(
    lineup: PersonaLineup, mean: Scores, order: list[int], margin: float
) -> pl.DataFrame:
    """`worth` is the best build that has more than the least of it, less the best that hasn't.

    Those builds are picked by their results, so the error rate is shared among all pairs.
    """
    leads, rows = mean.leads(among=math.comb(len(order), 2)), []
    for name in lineup.ranges:
        values = [lineup.builds[build].values[name] for build in order]
        least = min(values)
        without = order[values.index(least)]
        more = [build for build, value in zip(order, values, strict=True) if value > least]
        worth, verdict = [None] * 3, None
        if more:
            worth = [
                leads.value[more[0], without],
                *(end[more, without].max() for end in leads[1:]),
            ]
            verdict = _verdict(Estimate(*worth), margin)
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
    best, sharing = summary.row(0, named=True), int((summary["tier"] == 1).sum()) - 1
    company = f"it shares its tier with {counted(sharing, 'other')}"
    yield (
        f"The best of {counted(len(summary), 'way')} to spend {spend} is {best['build']}, with "
        f"success {percent(best['success'])}; {company if sharing else 'it is alone in its tier'}. "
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


def _lopsided_warnings(lineup: PersonaLineup, by_opponent: Array, margin: float) -> Iterator[str]:
    opponents = np.array(list(lineup.opponents))
    if len(hard := opponents[by_opponent.max(axis=1) <= margin]):
        yield f"Too hard to tell builds apart, as hardly any succeeds: {listing(hard)}."
    if len(easy := opponents[by_opponent.min(axis=1) >= 1 - margin]):
        yield f"Too easy to tell builds apart, as hardly any fails: {listing(easy)}."
