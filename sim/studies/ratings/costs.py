"""A rule for game masters: a cost for each monster, and a budget for each grade and size.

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
_ROUNDS = 200
_BOUND_WEIGHT = 1e-6  # of a count that is only a bound: none is fair, or no limit was found
_MISCOUNT_WEIGHT = 4  # of allowing too many or too few, beside missing the point between counts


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
