"""A rule for game masters: a cost for each monster, and a budget for each grade and size.

A budget over a cost should be the count at which a fight is just fair, so their logarithms are
fitted by least squares. Of the ways to scale and round them, the simplest that fits nearly as well
as any is taken. The fit sees only groups of one kind, so the rule is then tested on mixed groups.
"""

import math
import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl

from sim.analysis import intervals
from sim.analysis.figures import FIGURES
from sim.engine.oracle.plan import Adventure
from sim.engine.plans import Plan
from sim.engine.runtime.arrays import Array
from sim.errors import ScenarioError
from sim.execution.jobs import Driver
from sim.execution.play.levels import at_level
from sim.execution.progress import tracked
from sim.execution.sampler import Sampler, always_sampling
from sim.scenario.planning.encounters import Encounters
from sim.scenario.planning.variants import Levels, group_text
from sim.scenario.schema.studies import BEST
from sim.scenario.syntax.scalars import Span
from sim.studies.ratings.counts import ease, shares_shown

_CHEAPEST = np.arange(0.7, 4.5, 0.1)  # costs to try for the weakest monster, before rounding
_NEARLY = 0.02  # of the typical relative error: what a simpler rule may lose
_ROUNDS = 200
_BOUND_WEIGHT = 1e-6  # of a count that is only a bound: none is fair, or no limit was found
_MISCOUNT_WEIGHT = 4  # of allowing too many or too few, beside missing the point between counts
TOUGHER, WEAKER, UNEVEN = "tougher than its cost", "weaker than its cost", "depends on the party"
_LEAST_GROUPS = 40  # in all, and at least two for each monster
_SEARCHED = 4  # groups that are also played at best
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


class Rule(NamedTuple):
    """Whole numbers, with 0 for a cost or a budget that no measured count sets."""

    costs: Array  # by monster
    budgets: Array  # by grade and then size


class _Counts(NamedTuple):
    """Logarithms of counts, by monster and budget."""

    even_at: Array
    least: Array  # Budget over cost must lie from this to `most` to buy the right count.
    most: Array
    weights: Array

    def errors(self, rule: Rule) -> Array:
        bought = np.log(rule.budgets / rule.costs[:, None])
        miscount = np.maximum(np.maximum(self.least - bought, bought - self.most), 0)
        squares = self.weights * (bought - self.even_at) ** 2 + _MISCOUNT_WEIGHT * miscount**2
        return np.asarray(squares)

    def error(self, rule: Rule) -> float:
        return float(np.sqrt(self.errors(rule).mean()))


def fit_rule(summary: pl.DataFrame, sizes: Array) -> Rule:
    """`summary` has each monster's rows together, by grade and then by size."""
    shape = summary["monster"].n_unique(), -1
    even_at, most, at_limit = (
        summary[name].to_numpy().reshape(shape) for name in ("even_at", "most", "at_limit")
    )
    measured = (most > 0) & ~at_limit
    monsters, columns = _linked(measured)
    rule = Rule(np.zeros(len(monsters), np.int64), np.zeros(len(columns), np.int64))
    if monsters.any():
        counts = _Counts(
            even_at=np.log(np.maximum(even_at, 0.01)),
            least=np.log(np.maximum(most, 1e-9)),
            most=np.where(at_limit, np.inf, np.log(most + 0.95)),
            weights=np.where(measured, 1.0, _BOUND_WEIGHT),
        )
        grade, size = np.divmod(np.flatnonzero(columns), len(sizes))
        counts = _Counts(*(part[np.ix_(monsters, columns)] for part in counts))
        rule.costs[monsters], rule.budgets[columns] = _fitted(counts, grade, sizes[size])
    return rule


def _linked(measured: Array) -> tuple[Array, Array]:
    """Flags the monsters and the budgets that measured counts put on one scale."""
    columns = measured[measured.sum(axis=1).argmax()]
    for _ in range(measured.shape[1]):
        monsters = measured[:, columns].any(axis=1)
        columns = measured[monsters].any(axis=0)
    return np.asarray(monsters), columns


def _fitted(counts: _Counts, grades: Array, sizes: Array) -> Rule:
    """`grades` and `sizes` are those of each budget."""
    costs, budgets = _unrounded(counts)
    per_hero = np.array([np.mean((budgets / sizes)[grades == grade]) for grade in grades])
    rules = []
    for scale in _CHEAPEST / costs.min():
        for rounded in (_whole(scale * per_hero) * sizes, _whole(scale * budgets)):
            rules.append(_best_costs(counts, Rule(_whole(scale * costs), rounded)))
    best = min(map(counts.error, rules))
    rule = next(rule for rule in rules if counts.error(rule) <= best + _NEARLY)
    factor = np.gcd.reduce(np.concatenate(rule))
    return Rule(rule.costs // factor, rule.budgets // factor)


def _unrounded(counts: _Counts) -> tuple[Array, Array]:
    costs = np.zeros(len(counts.even_at))
    for _ in range(_ROUNDS):
        budgets = np.average(counts.even_at + costs[:, None], axis=0, weights=counts.weights)
        costs = np.average(budgets - counts.even_at, axis=1, weights=counts.weights)
    return np.exp(costs), np.exp(budgets)


def _best_costs(counts: _Counts, rule: Rule) -> Rule:
    """For each monster, the best cost near its own, now that the budgets are whole."""
    nearby = np.array([np.maximum(rule.costs + step, 1) for step in (0, -1, 1, -2, 2, -3, 3)])
    errors = [counts.errors(rule._replace(costs=costs)).sum(axis=1) for costs in nearby]
    return rule._replace(costs=nearby[np.argmin(errors, axis=0), np.arange(len(rule.costs))])


def _whole(numbers: Array) -> Array:
    return np.asarray(np.maximum(np.round(numbers), 1), np.int64)


def play_mixed_groups(
    driver: Driver, encounters: Encounters, costs: Mapping[str, int], budgets: Budgets
) -> pl.DataFrame:
    """A row a group. They are always sampled: unlike foes are soon too much for the solver."""
    options, levels = always_sampling(driver.options), Levels.of(encounters.scenario)
    groups = list(_groups(costs, budgets, random.Random(options.seed))) if budgets else []
    rows, plans = [], []
    for (grade, size), group in tracked(groups, len(groups), "Planning mixed groups"):
        with suppress(ScenarioError):  # too large for the engine
            plans.append(encounters.plan(size, group))
            cost = sum(costs[monster] for monster in group)
            rows.append((size, group_text(group), group, cost, budgets[grade, size], grade))
    played, trials = at_level(driver, plans, *levels), options.fixed_trials
    table, shown = pl.DataFrame(rows, _SCHEMA, orient="row"), shares_shown(encounters.asked.goals)
    for name, shares in zip(shown, _shares(driver, played, shown), strict=True):
        table = table.with_columns(**intervals.of_share(shares, trials).columns(name))
    wins = table["win"].to_numpy()
    best = wins.copy() if levels.heroes == BEST else np.full(len(wins), np.nan)
    if encounters.scenario.play.heroes is None and plans:
        tried = _few_to_search(plans, wins)
        found = at_level(driver, [plans[k] for k in tried], BEST, levels.foes)
        # Best play could have been the same, so it is never shown to be worse.
        best[tried] = np.maximum(_shares(driver, found, ["win"])[0], wins[tried])
    table = table.with_columns(**intervals.of_share(best, trials).columns("win_best"))
    table = table.fill_nan(None).with_columns(trials=pl.lit(trials, pl.Int64))
    return table.select(pl.exclude("grade"), "grade").sort("win", maintain_order=True)


def _shares(driver: Driver, plans: Sequence[Plan], names: Sequence[str]) -> Array:
    """A row for each share, on other dice than the counts were found on."""
    options = always_sampling(driver.options)
    sampler = Sampler(plans, options.with_fresh_dice(), str)
    driver.play(sampler, options.fixed_trials, progress="Rolling mixed groups")
    return sampler.means(*(FIGURES[n] for n in names)) if plans else np.empty((len(names), 0))


def _few_to_search(plans: Sequence[Adventure], wins: Array) -> Array:
    """A search is costly, the more so in a large fight. So take a few of the smaller half.

    They are evenly spaced from the hardest to the easiest.
    """
    by_size = np.argsort([len(plan.combatants) for plan in plans], kind="stable")
    small = by_size[: max(len(plans) // 2, _SEARCHED)]
    places = np.unique(np.linspace(0, len(small) - 1, _SEARCHED).round().astype(int))
    return np.asarray(small[np.argsort(wins[small], kind="stable")][places])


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
