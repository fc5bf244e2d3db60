"""`sim parties`: which party is best, and what each hero is worth to one."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from sim.analysis import ranking
from sim.analysis.figures import FIGURES
from sim.analysis.paired import Scores
from sim.engine.runtime.arrays import Array
from sim.execution.jobs import Driver
from sim.execution.options import Number, Options
from sim.execution.pairing import all_as_played, at_each_level, score_beside_written, score_levels
from sim.execution.sampler import for_close_calls, refine, with_trials
from sim.execution.session import StudyOutput, carry_out, method_columns
from sim.scenario.cells import Cells
from sim.scenario.loading.axes import Assignments
from sim.scenario.loading.includes import Source
from sim.scenario.planning.variants import Variants, variants_of
from sim.scenario.schema.studies import AS_WRITTEN, CARELESS
from sim.store.result import Result
from sim.studies.standings import (
    hanging_on_skill,
    in_each_hand,
    level_columns,
    lopsided_warnings,
    rank_columns,
    read_margin,
    skill_findings,
    tier_text,
)
from sim.wording import listing, percent

ADDS, COSTS = "adds", "costs"
_LONGER = 4  # times as many trials, each time that the best parties play on


def parties(
    options: Options, scenario: Source, *, set: Assignments = None, margin: Number = "1%"
) -> Result:
    """Rank the scenario's `parties`. The table `members` has what each hero is worth.

    Each `win` is known to `precision`, 0.5% by default, and parties that are too close to call
    against the leader get more trials. With `trials`, every party plays just so many.
    """
    cells, margin = Cells(scenario, set, swept=False), read_margin(margin)
    written, notes = variants_of(cells, cells.first, "parties"), list(cells.notes)
    if cells.sets(kind := cells.first.scenario.kind, "heroes"):
        notes.append(f"--set {kind}.heroes changes nothing: each party takes the heroes' place.")

    def work(driver: Driver) -> StudyOutput:
        variants = all_as_played(driver, written)
        by_level, played, warnings = _play(driver, variants, margin)
        levels = variants.each[0].levels
        scores = by_level[levels.heroes]
        names = {"party": variants.labels, "members": [list(v.parts) for v in variants.each]}
        summary = pl.DataFrame(names | rank_columns(scores, "win", margin))
        summary = summary.with_columns(**method_columns(options))
        summary = summary.with_columns(**level_columns(by_level, "win", len(summary)))
        if not options.exact:
            summary = summary.with_columns(trials=played)
        summary, members = summary[ranking.best_first(scores)], _members(variants, scores, margin)
        findings = [_best_finding(summary), *_worth_findings(members)]
        findings += [
            *skill_findings(variants, by_level, margin),
            *_in_other_hands(variants, by_level, margin),
        ]
        if len(summary) > 1:
            warnings += lopsided_warnings(variants, scores.means[None])
        tables, details = (
            {"summary": summary, "members": members},
            {"levels": {"parties": str(levels)}},
        )
        return StudyOutput(tables, findings, notes + warnings, details)

    return carry_out("parties", cells, options, work, {"margin": margin})


def _play(
    driver: Driver, variants: Variants, margin: float
) -> tuple[dict[str, Scores], Array, list[str]]:
    """The scores at each level, each party's trials, and warnings."""
    options, level, win = driver.options, variants.each[0].levels.heroes, FIGURES["win"]
    plans, usual, count = (
        at_each_level(driver, variants.each),
        options.fixed_trials,
        len(variants.each),
    )
    scored = score_levels(driver, plans, level, win, ranked=0)
    longer = [n for k in (1, 2) if (n := usual * _LONGER**k) <= for_close_calls(options).trials]
    scores = {name: each.mean._replace(looks=1 + len(longer)) for name, each in scored.items()}
    played = np.full(count, usual)

    def play(parties: Array, trials: int) -> None:
        own, as_written = (
            [plans[name][party] for party in parties] for name in (level, AS_WRITTEN)
        )
        more = with_trials(options, trials)
        latest = score_beside_written(driver, own, as_written, win, level, options=more)
        for name, each in dict(zip((level, AS_WRITTEN), latest, strict=True)).items():
            scores[name] = scores[name].extended(parties, each.mean, _LONGER)
        played[parties] = trials

    def in_doubt(parties: Array) -> Array:
        return np.asarray(parties[ranking.contenders(scores[level].chosen(parties), margin)])

    refine(longer, in_doubt(np.arange(count)), play, in_doubt)
    if plans[CARELESS] == plans[AS_WRITTEN]:
        scores[CARELESS] = scores[AS_WRITTEN]
    return scores, played, scored[level].warnings


def _members(variants: Variants, scores: Scores, margin: float) -> pl.DataFrame:
    """A row a hero, best first."""
    names, weights = ranking.worth_weights([party.parts for party in variants.each])
    sheets, rows = variants.planner.scenario.combatants, []
    for name, own in zip(names, weights, strict=True):
        by_party = dict(enumerate(own))
        sure = scores.contrast(by_party, among=len(names))
        verdict = ADDS if sure.low > margin else COSTS if sure.high < -margin else None
        worth = scores.contrast(by_party).columns("worth")
        rows.append(
            {"name": name, **worth, "class": sheets[name].character_class, "verdict": verdict}
        )
    table = pl.DataFrame(rows, schema_overrides={"class": pl.String, "verdict": pl.String})
    return table.sort("worth", descending=True, maintain_order=True)


def _in_other_hands(
    variants: Variants, by_level: Mapping[str, Scores], margin: float
) -> Iterator[str]:
    """The heroes whose verdict hangs on skill, with those whose worth moves most first."""
    words = {ADDS: "above average", COSTS: "below average", None: "average"}
    tables = {level: _members(variants, scores, margin) for level, scores in by_level.items()}
    members = pl.concat(table.with_columns(level=pl.lit(level)) for level, table in tables.items())
    moved = members.with_columns(moved=(pl.col("worth").max() - pl.col("worth").min()).over("name"))
    moved = moved.filter(pl.col("moved") > margin, pl.col("verdict").n_unique().over("name") > 1)
    said = []
    for own in moved.sort("moved", descending=True, maintain_order=True).partition_by("name"):
        verdicts = {level: words[verdict] for level, verdict in own["level", "verdict"].rows()}
        said.append(f"{own['name'][0]} is {in_each_hand(verdicts)}.")
    if said:
        yield hanging_on_skill(said)


def _best_finding(summary: pl.DataFrame) -> str:
    best, worst = summary.row(0, named=True), summary.row(-1, named=True)
    if len(summary) == 1:
        return f"The only party is {best['party']}, with win {percent(best['win'])}."
    return (
        f"{best['party']} is the best of {len(summary):,} parties, with win "
        f"{percent(best['win'])}; {tier_text(summary)}. "
        f"The worst is {worst['party']}, with {percent(worst['win'])}."
    )


def _worth_findings(members: pl.DataFrame) -> Iterator[str]:
    """The heroes that add most, and those that cost most."""
    said = []
    for verdict, verb in ((ADDS, "adds {} points to a party"), (COSTS, "costs a party {} points")):
        heroes = members.filter(verdict=verdict).sort(pl.col("worth").abs(), descending=True)
        names = [
            f"{h['name']} ({h['class']})" if h["class"] else h["name"] for h in heroes.to_dicts()
        ]
        amounts = [f"{100 * abs(worth):.1f}" for worth in heroes["worth"]]
        if names:
            amounts[0] = verb.format(amounts[0])
            said.append(f"{listing(map(' '.join, zip(names, amounts, strict=True)), 4)}.")
    if said:
        yield " ".join(said)
    elif len(members) > 1:
        yield "No hero is shown to add more than the margin to a party, or to cost it more."
