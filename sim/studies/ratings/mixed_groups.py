"""Put a rule to the test on mixed groups. Its fit saw only groups of one kind."""

import math
import random
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from sim.analysis import intervals
from sim.analysis.figures import FIGURES
from sim.errors import ScenarioError
from sim.execution.jobs import Driver
from sim.execution.progress import tracked
from sim.execution.sampler import DEFAULT_PRECISION, Sampler
from sim.scenario.planning.encounters import Encounters
from sim.scenario.planning.variants import group_text
from sim.scenario.syntax.scalars import Span
from sim.studies.ratings.counts import ease, shares_shown

TOUGHER, WEAKER, UNEVEN = "tougher than its cost", "weaker than its cost", "depends on the party"
_LEAST_GROUPS = 40  # in all, and at least two for each monster
_MOST_KINDS = 3  # in a group
_TRIES = 30  # for each group that is wanted
_SPENT = 0.95  # of the budget, at least
_FAR = 0.10  # from the goal, in mixed groups
_MISCOUNT = 0.25  # of the right count, if that is also more than one
_FAR_TOO_HARD = 0.25  # from the goal, with one monster too many
_SCHEMA: dict[str, Any] = {
    "size": pl.Int64,
    "group": pl.String,
    "members": pl.List(pl.String),
    "cost": pl.Int64,
    "budget": pl.Int64,
    "grade": pl.String,
}


Budgets: TypeAlias = Mapping[tuple[str, int], int]  # by grade and size


def play_mixed_groups(
    driver: Driver, encounters: Encounters, costs: Mapping[str, int], budgets: Budgets
) -> pl.DataFrame:
    """A row a group. They are always sampled: unlike foes are soon too much for the solver."""
    options = driver.options._replace(exact=False)
    if driver.options.exact:  # An exact run's record has neither a seed nor trials.
        options = options._replace(seed=0, precision=DEFAULT_PRECISION)
    groups = list(_groups(costs, budgets, random.Random(options.seed))) if budgets else []
    rows, plans = [], []
    for (grade, size), group in tracked(groups, len(groups), "Planning mixed groups"):
        with suppress(ScenarioError):  # too large for the engine
            plans.append(encounters.plan(size, group))
            cost = sum(costs[monster] for monster in group)
            rows.append((size, group_text(group), group, cost, budgets[grade, size], grade))
    sampler, trials = Sampler(plans, options.with_fresh_dice(), str), options.fixed_trials
    driver.play(sampler, trials, progress="Rolling mixed groups")
    table = pl.DataFrame(rows, _SCHEMA, orient="row")
    for name in shares_shown(encounters.asked.goals):
        shares = sampler.means(FIGURES[name])[0] if plans else np.empty(0)
        table = table.with_columns(**intervals.of_share(shares, trials).columns(name))
    table = table.with_columns(trials=pl.lit(trials, pl.Int64))
    return table.select(pl.exclude("grade"), "grade").sort("win", maintain_order=True)


def _groups(
    costs: Mapping[str, int], budgets: Budgets, chance: random.Random
) -> Iterator[tuple[tuple[str, int], list[str]]]:
    """Distinct groups at their budget. Each starts from a monster that is little used."""
    wanted = math.ceil(max(_LEAST_GROUPS, 2 * len(costs)) / len(budgets))
    uses = Counter[str]()
    for key, budget in budgets.items():
        affordable = [name for name in costs if costs[name] + min(costs.values()) <= budget]
        found: dict[tuple[str, ...], list[str]] = {}
        turns = Counter[str]()  # so that one that fits into no group doesn't take them all
        for _ in range(wanted * _TRIES if len(affordable) > 1 else 0):
            first = min(affordable, key=lambda m: uses[m] + turns[m] / 4 + chance.random())
            turns[first] += 1
            group = _filled(first, affordable, costs, budget, chance)
            spends_it = sum(costs[name] for name in group) >= _SPENT * budget
            if spends_it and len(set(group)) > 1 and tuple(sorted(group)) not in found:
                found[tuple(sorted(group))] = group
                uses.update(set(group))
            if len(found) == wanted:
                break
        yield from ((key, group) for group in found.values())


def _filled(
    first: str, monsters: list[str], costs: Mapping[str, int], budget: int, chance: random.Random
) -> list[str]:
    """The first and one or two other kinds, added at random while the budget lasts."""
    left = budget - costs[first]
    others = [name for name in monsters if name != first and costs[name] <= left]
    kinds = [first, *chance.sample(others, min(chance.randint(1, _MOST_KINDS - 1), len(others)))]
    group = [first]
    while fitting := [name for name in kinds if costs[name] <= left]:
        group.append(chance.choice(fitting))
        left -= costs[group[-1]]
    chance.shuffle(kinds)
    return sorted(group, key=kinds.index)


def judged_costs(
    costs: Mapping[str, int],
    summary: pl.DataFrame,
    mixed: pl.DataFrame,
    goals: Mapping[str, Mapping[str, Span]],
) -> pl.DataFrame:
    """A row a monster, cheapest first, with a verdict if the rule misjudges it.

    `mixed_win` is the mean `win` of its groups, each weighted by the monster's share of the cost.
    """
    groups, wins = mixed.select("members", "cost").rows(), mixed["win"].to_numpy()
    eases = np.array([ease(group, goals[group["grade"]]) for group in mixed.to_dicts()])
    counts, rows = summary.partition_by("monster", as_dict=True), []
    for monster, cost in costs.items():
        shares = np.array([cost * group.count(monster) / total for group, total in groups])
        mixed_win, strays = None, 0.0
        if shares.any():
            weights = shares / shares.sum()
            mixed_win, own = float(weights @ wins), float(weights @ eases)
            # Its few groups may stray through their other members, as any few groups might.
            by_chance = intervals.z_for(len(costs)) * eases.std() * np.linalg.norm(weights)
            strays = own if abs(own - eases.mean()) > by_chance else 0.0
        verdict = _verdict(counts[monster,], goals, strays)
        rows.append((monster, cost, np.count_nonzero(shares), mixed_win, verdict))
    numbers = {"cost": pl.Int64, "groups": pl.Int64, "mixed_win": pl.Float64}
    table = pl.DataFrame(
        rows, {"monster": pl.String, **numbers, "verdict": pl.String}, orient="row"
    )
    return table.sort("cost", maintain_order=True)


def _verdict(
    counts: pl.DataFrame, goals: Mapping[str, Mapping[str, Span]], strays: float
) -> str | None:
    """By the counts that the rule allows of this monster alone, and by its mixed groups."""
    tougher, weaker = strays < -_FAR, strays > _FAR
    for row in counts.filter(~pl.col("at_limit")).drop_nulls("by_rule").to_dicts():
        extra, slack = row["by_rule"] - row["most"], max(_MISCOUNT * row["most"], 1)
        next_is_deadly = ease(row, goals[row["grade"]], "next_") < -_FAR_TOO_HARD
        tougher |= extra > slack or (extra == 1 and next_is_deadly)
        weaker |= extra < -slack
    if tougher and weaker:
        return UNEVEN
    return TOUGHER if tougher else WEAKER if weaker else None
