"""`sim ratings`: how many of each monster make a fair fight, and a rule that says so."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from sim.execution.jobs import Driver
from sim.execution.options import Options
from sim.execution.session import StudyOutput, carry_out
from sim.scenario.cells import Cells
from sim.scenario.loading.axes import Assignments
from sim.scenario.loading.includes import Source
from sim.scenario.planning.encounters import Encounters
from sim.scenario.planning.variants import Levels, group_text
from sim.scenario.schema.studies import Ratings
from sim.scenario.syntax.scalars import Span
from sim.store.result import Result
from sim.studies.ratings.costs import fit_rule, judged_costs, play_mixed_groups
from sim.studies.ratings.counts import CountFinder, ease
from sim.wording import counted, listing, percent

NO_LIMIT = "no limit found"
_NAMED = 6  # monsters in one sentence
_WORDS = {
    "win": "won {} of the time",
    "unhurt": "won unhurt {} of the time",
    "any_hero_falls": "with a hero falling at most {} of the time",
    "loss": "lost at most {} of the time",
    "both_fall": "with both sides falling at most {} of the time",
    "retreat": "fled at most {} of the time",
    "unfinished": "unfinished at most {} of the time",
}


def ratings(options: Options, scenario: Source, *, set: Assignments = None) -> Result:
    """Rate the monsters in the scenario's `ratings`, for each size of party.

    The tables `costs` and `budgets` are a rule for game masters, and `mixed` is its test. Each
    share is known to `precision`, 0.5% by default, and close calls get more trials. None gets more
    than `trials`, if that is given.
    """
    cells = Cells(scenario, set, swept=False)
    encounters, notes = Encounters(cells, cells.first), list(cells.notes)
    if cells.sets("fight", "foes"):
        notes.append("--set fight.foes changes nothing: each monster takes the foes' place.")

    def work(driver: Driver) -> StudyOutput:
        finder, goals = CountFinder(encounters, driver), encounters.asked.goals
        tables = _rated(driver, encounters, finder.table())
        findings = list(filter(None, _findings(tables, encounters.asked)))
        grades = {grade: _bounds(goal) for grade, goal in goals.items()}
        details: dict[str, Any] = {"goal": grades.get("fair", {}).get("win"), "grades": grades}
        details["levels"] = {"heroes": str(Levels.of(encounters.scenario))}
        return StudyOutput(tables, findings, notes + finder.board.warnings(), details)

    return carry_out("ratings", cells, options, work)


def goal_text(bounds: Mapping[str, float]) -> str:
    """A grade's goal in words, such as "won 75% of the time"."""
    return " and ".join(_WORDS[name].format(f"{100 * share:g}%") for name, share in bounds.items())


def _bounds(goal: Mapping[str, Span]) -> dict[str, float]:
    """Each range has one end that is not open."""
    return {name: low if low > 0 else high for name, (low, high) in goal.items()}


def _rated(driver: Driver, encounters: Encounters, counts: pl.DataFrame) -> dict[str, pl.DataFrame]:
    asked = encounters.asked
    rule = fit_rule(counts, np.array(asked.sizes))
    keys = [(grade, size) for grade in asked.goals for size in asked.sizes]
    costs = {m: cost for m, cost in zip(asked.monsters, rule.costs.tolist(), strict=True) if cost}
    budgets = {key: each for key, each in zip(keys, rule.budgets.tolist(), strict=True) if each}
    allowed = [
        budgets[key] // costs[monster] if key in budgets and monster in costs else None
        for monster in asked.monsters
        for key in keys
    ]
    summary = counts.insert_column(-3, pl.Series("by_rule", allowed, pl.Int64))
    mixed = play_mixed_groups(driver, encounters, costs, budgets)
    rated = judged_costs(costs, summary, mixed, asked.goals)
    unrated = [
        {"monster": m, "groups": 0, "verdict": _why_no_cost(summary.filter(monster=m))}
        for m in asked.monsters
        if m not in costs
    ]
    rows = [
        (
            size,
            budgets.get((grade, size)),
            group_text(h.name for h in encounters.party(size)),
            grade,
        )
        for grade, size in keys
    ]
    schema = {"size": pl.Int64, "budget": pl.Int64, "party": pl.String, "grade": pl.String}
    return {
        "summary": summary,
        "costs": pl.concat([rated, pl.DataFrame(unrated, rated.schema)]),
        "budgets": pl.DataFrame(rows, schema, orient="row"),
        "mixed": mixed,
    }


def _why_no_cost(counts: pl.DataFrame) -> str:
    if counts["at_limit"].any():
        return NO_LIMIT
    if counts["most"].max():
        return "not comparable with the others"
    return f"beyond {counted(counts['size'][-1], 'hero', 'heroes')}"


def _findings(tables: Mapping[str, pl.DataFrame], asked: Ratings) -> Iterator[str]:
    """The rule, what its fights cost the heroes, how well it holds, and where it doesn't."""
    summary, costs = tables["summary"], tables["costs"].drop_nulls("cost")
    if costs.is_empty():
        yield "No cost could be measured. Try other sizes of party, or another goal."
    else:
        grades = [
            f"{'An' if grade[0] in 'aeiou' else 'A'} {grade} fight, {goal_text(_bounds(goal))}, "
            f"is {_budget_text(own)}"
            for grade, goal in asked.goals.items()
            if len(own := tables["budgets"].filter(grade=grade).drop_nulls("budget"))
        ]
        joint = ": " if len(grades) == 1 else ". The costs are "
        yield f"{'. '.join(grades)}{joint}{_costs_text(costs)}."
        yield " ".join(_falls_text(summary.filter(grade=grade), grade) for grade in asked.goals)
        yield _mixed_finding(tables["mixed"], asked)
        ruled = summary.drop_nulls("by_rule")
        right = f"{(ruled['by_rule'] == ruled['most']).sum():,} of {len(ruled):,}"
        yield " ".join(
            [f"Of one kind alone, the rule's count is right in {right} cases.", *_named(costs)]
        )
    if unrated := _named(tables["costs"].filter(pl.col("cost").is_null())):
        yield " ".join(["Some monsters have no cost, as none could be measured.", *unrated])


def _named(costs: pl.DataFrame) -> list[str]:
    """The monsters that have a verdict."""
    by_verdict = costs.drop_nulls("verdict").group_by("verdict", maintain_order=True)
    return [
        f"{verdict.capitalize()}: {listing(names, _NAMED)}."
        for verdict, names in by_verdict.agg("monster").rows()
    ]


def _budget_text(budgets: pl.DataFrame) -> str:
    rows = budgets.select("size", "budget").rows()
    (first_size, first), (last_size, last) = rows[0], rows[-1]
    if len(rows) > 1 and all(budget == first // first_size * size for size, budget in rows):
        return f"{counted(first // first_size, 'point')} a hero, for {first_size} to {last_size}"
    text = f"{counted(first, 'point')} for {counted(first_size, 'hero', 'heroes')}"
    if len(rows) > _NAMED:
        return f"from {text} to {last:,} for {last_size}"
    return listing([text, *(f"{budget:,} for {size}" for size, budget in rows[1:])])


def _costs_text(costs: pl.DataFrame) -> str:
    """Of many monsters, a few from the cheapest to the dearest."""
    places = np.linspace(0, len(costs) - 1, min(len(costs), _NAMED)).round().astype(int)
    pairs = costs[places].select("monster", "cost").rows()
    form = "{} ({:,})" if any(name[-1].isdigit() for name, _ in pairs) else "{} {:,}"
    named = ", ".join(form.format(*pair) for pair in pairs)
    return named if len(costs) <= _NAMED else f"{named}, and {len(costs) - _NAMED:,} more below"


def _falls_text(summary: pl.DataFrame, grade: str) -> str:
    fights = summary.filter(pl.col("most") > 0, ~pl.col("at_limit"))
    if fights.is_empty():
        return ""
    worst = fights.sort("any_hero_falls", maintain_order=True).row(-1, named=True)
    against = group_text([worst["monster"]] * worst["most"])
    return (
        f"In the largest {grade} fights a hero falls {_extent(fights['any_hero_falls'])} of the "
        f"time, most often when {counted(worst['size'], 'hero meets', 'heroes meet')} {against}."
    )


def _mixed_finding(mixed: pl.DataFrame, asked: Ratings) -> str:
    if mixed.is_empty():
        return "No mixed group fits these budgets, so the rule is untested on any."
    off = np.mean([abs(ease(group, asked.goals[group["grade"]])) for group in mixed.to_dicts()])
    budget = "those budgets" if len(asked.goals) > 1 else "that budget"
    tried, at_best = mixed.drop_nulls("win_best"), ""
    if (tried["win_best"] > tried["win"]).any():
        gain = 100 * (tried["win_best"] - tried["win"]).to_numpy().mean()
        at_best = (
            f" In the {len(tried)} that were also played at best, they win "
            f"{_extent(tried['win_best'])}, which is {gain:.1f} points more on average."
        )
    return (
        f"In {counted(len(mixed), 'mixed group')} at {budget}, which the fit never saw, the heroes "
        f"win {_extent(mixed['win'])} of the time. On average the groups are {100 * off:.1f} "
        f"points from the goal.{at_best}"
    )


def _extent(shares: pl.Series) -> str:
    return " to ".join(dict.fromkeys(map(percent, shares.sort()[[0, -1]])))
