"""Solve a pool. A distribution here is an array of chances, indexed by value.

For each possible bar, j < keep dice lie above it and at least keep - j on it. What those j show
above the bar is a j-fold convolution, summed over j by Horner's rule.
"""

import math
from typing import NamedTuple

import numpy as np

from sim.engine.kannagara import rules
from sim.engine.kannagara.kegare_solver import solve_with_kegare
from sim.engine.kannagara.plan import DiceSum, Pool, PoolQuestion
from sim.engine.kannagara.tallies import weigh
from sim.engine.measures import Measure
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.halt import Budget
from sim.engine.runtime.tally import Tally, from_histogram

NEGLIGIBLE = 1e-20  # With exploding dice, a bar less likely than this is skipped.
_PAIR_WORK = 400  # Above its time, so that the budget bounds its memory too.


class Totals(NamedTuple):
    """The chance of each total."""

    values: Array  # ascending
    chances: Array


def solve(question: PoolQuestion, budget: Budget) -> Tally:
    """The exact tally of every measure of the question."""
    if question.may_spend:
        return solve_with_kegare(question, budget)
    one = _roll_totals(question.pool, budget)
    parts = [weigh(Measure.TOTAL, *one)]
    if question.kegare is not None:
        parts.append(from_histogram(Measure.KEGARE, np.ones(1)))
    if question.versus is not None:
        theirs = _roll_totals(question.versus, budget)
        lead = _sum(one, Totals(-theirs.values[::-1], theirs.chances[::-1]), budget)
        parts.append(weigh(Measure.OUTCOME, rules.contest(lead.values, np.array(0)), lead.chances))
    final = one
    if question.rolls > 1:
        final, rolls = _larger_action(one, question, budget)
        parts += [weigh(Measure.ACTION_TOTAL, *final), weigh(Measure.ROLLS, *rolls)]
    if question.difficulty is not None:
        success = rules.meets(final.values, question.difficulty)
        parts.append(weigh(Measure.SUCCESS, success, final.chances))
    return np.concatenate(parts)


def pool_totals(pool: Pool, budget: Budget) -> Totals:
    """The distribution of one pool's total."""
    die = _one_die(pool)
    if pool.counted:
        above = np.arange(len(die)) > pool.counted.highest_below
        die = np.array([die[~above].sum(), die[above].sum()])
    if pool.lowest:
        die = die[rules.upside_down(np.arange(len(die)), pool.top_score)]
    kept = _highest(die, pool, budget) if pool.keep else np.ones(1)
    possible = np.flatnonzero(kept)
    values = rules.pool_total(possible, pool)
    ascending = np.argsort(values)
    return Totals(values[ascending], kept[possible[ascending]])


def _roll_totals(roll: DiceSum, budget: Budget) -> Totals:
    totals, *others = (pool_totals(pool, budget) for pool in roll.pools)
    for other in others:
        totals = _sum(totals, other, budget)
    return Totals(totals.values + roll.modifier, totals.chances)


def _larger_action(one: Totals, question: PoolQuestion, budget: Budget) -> tuple[Totals, Totals]:
    """The sum when the action stops, and the rolls that it took."""
    so_far, stops = one, []
    for roll in range(1, question.rolls + 1):
        done = rules.meets(so_far.values, question.difficulty) | (roll == question.rolls)
        stops.append(Totals(so_far.values[done], so_far.chances[done]))
        if not so_far.chances[~done].any():
            break
        so_far = _sum(Totals(so_far.values[~done], so_far.chances[~done]), one, budget)
    rolls = Totals(np.arange(len(stops)) + 1, np.array([stop.chances.sum() for stop in stops]))
    return Totals(*map(np.concatenate, zip(*stops, strict=True))), rolls


def _sum(one: Totals, other: Totals, budget: Budget) -> Totals:
    """By convolution or, where multiplied dice leave wide gaps, pair by pair."""
    pairs = len(one.values) * len(other.values)
    if _width(one) * _width(other) // 4 + 20 * (_width(one) + _width(other)) <= _PAIR_WORK * pairs:
        chances = _convolve(_spread(one), _spread(other), budget)
        possible = np.flatnonzero(chances)
        return Totals(possible + one.values[0] + other.values[0], chances[possible])
    budget.spend(_PAIR_WORK * pairs)
    values, which = np.unique(np.add.outer(one.values, other.values).ravel(), return_inverse=True)
    return Totals(values, np.bincount(which, np.outer(one.chances, other.chances).ravel()))


def _width(totals: Totals) -> int:
    return int(totals.values[-1] - totals.values[0]) + 1


def _spread(totals: Totals) -> Array:
    return np.bincount(totals.values - totals.values[0], totals.chances)


def _convolve(one: Array, other: Array, budget: Budget) -> Array:
    budget.spend(len(one) * len(other) // 4 + 20 * (len(one) + len(other)) + 5000)
    return np.convolve(one, other)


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
    kept = np.zeros(pool.keep * pool.top_score + 1)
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
