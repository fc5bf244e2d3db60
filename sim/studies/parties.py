"""`sim parties`: which party is best, and what each hero is worth to one."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from sim.analysis import ranking
from sim.analysis.figures import FIGURES
from sim.analysis.paired import Scores
from sim.analysis.readings import worth_weights
from sim.engine.runtime.arrays import Array
from sim.execution.jobs import Driver
from sim.execution.options import Number, Options
from sim.execution.paired import score
from sim.execution.session import StudyOutput, carry_out, method_columns
from sim.execution.sharpness import most_trials, read_margin, with_trials
from sim.execution.variant_goals import checked
from sim.scenario.cells import Cells
from sim.scenario.loading.axes import Assignments
from sim.scenario.loading.includes import Source
from sim.scenario.planning.variants import Variants, variants_of
from sim.store.result import Result
from sim.studies.order import order_findings
from sim.wording import counted, listing, percent

ADDS, COSTS = "adds", "costs"
_LONGER = 4  # times as many trials, each time that the best parties play on
_LOOKS = 3  # after the usual trials, and after four and sixteen times as many
_LOPSIDED = 0.05


def parties(
    options: Options, scenario: Source, *, set: Assignments = None, margin: Number = "1%"
) -> Result:
    """Rank the scenario's `parties`. The table `members` has what each hero is worth.

    Each `win` is known to `precision`, 0.5% unless told, and the parties that may be best play on.
    With `trials`, every party plays just so many.
    """
    cells, trifle = Cells(scenario, set, swept=False), read_margin(margin)
    variants = variants_of(cells, cells.first, "parties")
    notes = list(cells.notes)
    if cells.sets(kind := cells.first.scenario.kind, "heroes"):
        notes.append(f"--set {kind}.heroes changes nothing: each party takes the heroes' place.")

    def work(driver: Driver) -> StudyOutput:
        scores, played, warnings = _play(driver, checked(variants), trifle)
        summary = _summary(variants, scores, trifle).with_columns(**method_columns(options))
        if not options.exact:
            summary = summary.with_columns(trials=played)
        summary = summary[ranking.best_first(scores, len(summary))]
        members = _members(variants, scores, trifle)
        findings = [_best_finding(summary), *_worth_findings(members)]
        findings += order_findings(party.plans[0] for party in variants.each)
        warnings = [*notes, *warnings, *_lopsided_warnings(summary, kind)]
        return StudyOutput({"summary": summary, "members": members}, findings, warnings)

    return carry_out("parties", cells, options, work, {"margin": trifle})


def _play(driver: Driver, variants: Variants, margin: float) -> tuple[Scores, Array, list[str]]:
    """The scores, each party's trials, and warnings. Those that may be the best play on."""
    options, plans = driver.options, [party.plans for party in variants.each]
    scored = score(driver, plans, FIGURES["win"])
    trials, most = options.fixed_trials, most_trials(options)
    played, playing = np.full(len(plans), trials), np.arange(len(plans))
    scores = latest = scored.mean._replace(looks=_LOOKS if most > trials else 1)
    while trials < most and len(close := ranking.contenders(latest, margin)):
        playing, trials = playing[close], trials * _LONGER
        longer = with_trials(options, trials)
        latest = score(driver, [plans[k] for k in playing], FIGURES["win"], options=longer).mean
        latest = latest._replace(looks=_LOOKS)
        scores, played[playing] = scores.sharpened(playing, latest, _LONGER), trials
    return scores, played, scored.warnings


def _summary(variants: Variants, scores: Scores, margin: float) -> pl.DataFrame:
    columns = {
        "party": variants.labels,
        "members": [list(party.parts) for party in variants.each],
        **ranking.standings(scores, len(variants.each), "win", margin),
    }
    return pl.DataFrame(columns)


def _members(variants: Variants, scores: Scores, margin: float) -> pl.DataFrame:
    """A row a hero, best first."""
    names, weights = worth_weights([party.parts for party in variants.each])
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


def _best_finding(summary: pl.DataFrame) -> str:
    best, worst = summary.row(0, named=True), summary.row(-1, named=True)
    if len(summary) == 1:
        return f"The only party is {best['party']}, with win {percent(best['win'])}."
    sharing = len(summary.filter(tier=1)) - 1
    company = f"it shares its tier with {counted(sharing, 'other')}"
    return (
        f"{best['party']} is the best of {len(summary):,} parties, with win "
        f"{percent(best['win'])}; {company if sharing else 'it is alone in its tier'}. "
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


def _lopsided_warnings(summary: pl.DataFrame, kind: str) -> Iterator[str]:
    wins = summary["win"].to_numpy()
    if len(wins) > 1 and (middle := float(np.median(wins))) >= 1 - _LOPSIDED:
        yield f"This {kind} is too easy to separate parties: half win {percent(middle)} or more."
    if len(wins) > 1 and wins[0] <= _LOPSIDED:
        yield f"This {kind} is too hard to separate parties: the best wins {percent(wins[0])}."
