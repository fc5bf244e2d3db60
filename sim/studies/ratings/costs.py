"""A rule for game masters: a cost for each monster, and a budget for each size of party.

A budget over a cost should be the count at which a fight is just fair, so their logarithms are
fitted by least squares. Of the ways to scale and round them, the simplest that fits nearly as well
as any is taken.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from sim.engine.runtime.arrays import Array

_CHEAPEST = np.arange(0.7, 4.5, 0.1)  # costs to try for the weakest monster, before rounding
_NEARLY = 0.02  # of the typical relative error: what a simpler rule may lose
_ROUNDS = 50
_BOUND_WEIGHT = 0.05  # of a count that is only a bound: none is fair, or all are
_MISCOUNT_WEIGHT = 4  # of allowing too many or too few, beside missing the point between counts


class Rule(NamedTuple):
    """Whole numbers."""

    costs: Array  # by monster
    budgets: Array  # by size

    @property
    def allowed(self) -> Array:
        """At [monster, size], how many the budget buys."""
        return np.asarray(self.budgets // self.costs[:, None])


class _Counts(NamedTuple):
    """Logarithms of counts, by monster and size."""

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
    """`summary` has each monster's rows together, by size."""
    even_at, most, at_limit = (
        summary[name].to_numpy().reshape(-1, len(sizes)) for name in ("even_at", "most", "at_limit")
    )
    counts = _Counts(
        even_at=np.log(even_at),
        least=np.log(np.maximum(most, 1e-9)),
        most=np.where(at_limit, np.inf, np.log(most + 0.95)),
        weights=np.where(at_limit | (most == 0), _BOUND_WEIGHT, 1.0),
    )
    costs, budgets = _unrounded(counts)
    rules = []
    for scale in _CHEAPEST / costs.min():
        per_hero = _whole(np.mean(scale * budgets / sizes))
        for rounded in (per_hero * sizes, _whole(scale * budgets)):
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
