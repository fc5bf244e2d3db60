"""Solve a pool. A distribution here is an array of chances, indexed by value.

For each possible bar, j < keep dice lie above it and at least keep - j on it. What those j show
above the bar is a j-fold convolution, summed over j by Horner's rule.
"""

import math
from typing import NamedTuple

import numpy as np

from sim.engine.arrays import Array
from sim.engine.budget import Budget
from sim.engine.kannagara import rules
from sim.engine.kannagara.plan import Pool, PoolQuestion
from sim.engine.measures import Measure
from sim.engine.tally import Tally, weighed

NEGLIGIBLE = 1e-20  # With exploding dice, a bar less likely than this is skipped.


class Totals(NamedTuple):
    values: Array  # ascending, without gaps
    chances: Array


def solve(action: PoolQuestion, budget: Budget) -> Tally:
    one = _totals(action.pool, budget)
    tallies = [weighed(Measure.TOTAL, *one)]
    if action.versus is not None:
        theirs = _totals(action.versus, budget)
        lead = _sum(one, Totals(-theirs.values[::-1], theirs.chances[::-1]), budget)
        tallies.append(
            weighed(Measure.OUTCOME, rules.contest(lead.values, np.array(0)), lead.chances)
        )
    final = one
    if action.rolls > 1:
        final, rolls = _larger_action(one, action, budget)
        tallies += [weighed(Measure.ACTION_TOTAL, *final), weighed(Measure.ROLLS, *rolls)]
    if action.difficulty is not None:
        success = rules.meets(final.values, action.difficulty)
        tallies.append(weighed(Measure.SUCCESS, success, final.chances))
    return np.concatenate(tallies)


def _larger_action(one: Totals, action: PoolQuestion, budget: Budget) -> tuple[Totals, Totals]:
    """The sum when the action stops, and the rolls that it took."""
    so_far, stops = one, []
    for roll in range(1, action.rolls + 1):
        done = rules.meets(so_far.values, action.difficulty) | (roll == action.rolls)
        stops.append(Totals(so_far.values[done], so_far.chances[done]))
        if done.all():
            break
        so_far = _sum(Totals(so_far.values[~done], so_far.chances[~done]), one, budget)
    rolls = Totals(np.arange(len(stops)) + 1, np.array([stop.chances.sum() for stop in stops]))
    return Totals(*map(np.concatenate, zip(*stops, strict=True))), rolls


def _sum(one: Totals, other: Totals, budget: Budget) -> Totals:
    chances = _convolve(one.chances, other.chances, budget)
    return Totals(np.arange(len(chances)) + one.values[0] + other.values[0], chances)


def _convolve(one: Array, other: Array, budget: Budget) -> Array:
    budget.spend(len(one) * len(other) // 4 + 20 * (len(one) + len(other)) + 5000)
    return np.convolve(one, other)


def _totals(pool: Pool, budget: Budget) -> Totals:
    die = _one_die(pool)
    if pool.lowest:
        die = die[rules.upside_down(np.arange(len(die)), pool.top)]
    kept = _highest(die, pool, budget) if pool.keep else np.ones(1)
    possible = np.flatnonzero(kept)
    span = np.arange(possible[0], possible[-1] + 1)[:: -1 if pool.lowest else 1]
    return Totals(rules.pool_total(span, pool), kept[span])


def _one_die(pool: Pool) -> Array:
    faces = np.arange(pool.sides + 1)
    fair, again = (faces > 0) / pool.sides, rules.rerolled_faces(pool)
    throw = fair * ~again + fair * fair[again].sum()
    die, reached, banked = np.zeros(pool.top + 1), 1.0, 0
    for nth in range(pool.explosions + 1):
        more = rules.explodes(faces, pool.sides) & (nth < pool.explosions)
        die[banked + faces] += reached * throw * ~more
        reached, banked, throw = reached * throw[more].sum(), banked + pool.sides, fair
    return die


def _highest(die: Array, pool: Pool, budget: Budget) -> Array:
    kept = np.zeros(pool.keep * pool.top + 1)
    log_factorials = np.array([math.lgamma(n + 1) for n in range(pool.dice + 1)])
    for bar in np.flatnonzero(die).tolist():
        budget.spend(30 * pool.keep * pool.dice + 50_000)
        higher = np.append(0, die[bar + 1 :])
        shares = (die[:bar].sum(), die[bar], higher.sum())
        weights = _dice_above(pool, shares, log_factorials)
        if weights.sum() <= (NEGLIGIBLE if pool.explode else 0):
            continue
        above = weights[-1:]
        for weight in weights[-2::-1]:
            above = _convolve(above, higher / (shares[2] or 1), budget)
            above[0] += weight
        kept[rules.kept_total(pool.keep, bar, np.arange(len(above)))] += above
    return kept


def _dice_above(pool: Pool, shares: tuple[float, float, float], log_factorials: Array) -> Array:
    """For each j < keep: the chance that j dice are above this bar, and enough others on it."""
    over, on = np.ogrid[: pool.keep, : pool.dice + 1]
    under = pool.dice - over - on
    possible = (under >= 0) & (over + on >= pool.keep)
    logs = log_factorials[-1]
    for count, share in zip((np.maximum(under, 0), on, over), shares, strict=True):
        possible = possible & ((count == 0) | (share > 0))
        logs = logs + count * math.log(share or 1) - log_factorials[count]
    weights: Array = np.exp(logs, where=possible, out=np.zeros(possible.shape)).sum(axis=1)
    return weights
