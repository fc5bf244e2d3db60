"""What `sim ratings` says in words."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from sim.studies.ratings.mixed import TOUGHER, UNEVEN, WEAKER
from sim.wording import counted, listing, percent

_NAMED = 6  # monsters in one sentence


def rating_findings(tables: Mapping[str, pl.DataFrame], goal: float) -> list[str]:
    """The rule, how well it holds, and where it doesn't."""
    return [
        f"A fair fight, won {100 * goal:g}% of the time, is {_budget_text(tables['budgets'])}: "
        f"{_costs_text(tables['costs'])}.",
        _mixed_finding(tables["mixed"], goal),
        " ".join(_misjudged(tables["costs"], tables["summary"])),
    ]


def _budget_text(budgets: pl.DataFrame) -> str:
    rows = budgets.select("size", "budget").rows()
    (first_size, first), (last_size, last) = rows[0], rows[-1]
    if len(rows) > 1 and all(budget == first // first_size * size for size, budget in rows):
        return f"{counted(first // first_size, 'point')} a hero"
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


def _mixed_finding(mixed: pl.DataFrame, goal: float) -> str:
    if mixed.is_empty():
        return "No mixed group fits these budgets, so the rule is untested on any."
    wins = mixed["win"].to_numpy()
    groups = counted(len(wins), "mixed group")
    extent = " to ".join(dict.fromkeys(map(percent, (wins.min(), wins.max()))))
    return (
        f"In {groups} at that budget, which the fit never saw, the heroes win {extent} of the "
        f"time. On average that is {100 * np.abs(wins - goal).mean():.1f} points from the goal."
    )


def _misjudged(costs: pl.DataFrame, summary: pl.DataFrame) -> Iterator[str]:
    right = int((summary["by_rule"] == summary["most"]).sum())
    yield f"Of one kind alone, the rule's count is right in {right:,} of {len(summary):,} cases."
    for verdict in (TOUGHER, WEAKER, UNEVEN):
        if names := costs.filter(verdict=verdict)["monster"].to_list():
            yield f"{verdict.capitalize()}: {listing(names, _NAMED)}."


def rating_warnings(summary: pl.DataFrame) -> Iterator[str]:
    by_monster = summary.group_by("monster", maintain_order=True).agg(
        pl.col("most").max(), pl.col("at_limit").any()
    )
    if names := by_monster.filter(most=0)["monster"].to_list():
        yield f"One is too many for every party, so its cost is a guess: {listing(names)}."
    if names := by_monster.filter("at_limit")["monster"].to_list():
        yield f"No fight holds enough to trouble a party, so `most` is too low: {listing(names)}."
