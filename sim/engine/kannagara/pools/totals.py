"""Solve a pool question exactly.

The dice are never listed. Call the worst die that is kept the *bar*. For each possible bar, j dice
lie above it, where j < keep, and at least keep - j lie on it. What those j show above the bar is a
j-fold convolution, and we sum over j by Horner's rule.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sim.engine.kannagara.pool import DiceSum, Pool, PoolQuestion, contest, explodes, meets
from sim.engine.kannagara.pools.kegare_rolling import choices_for
from sim.engine.kannagara.pools.kegare_solver import ends_of
from sim.engine.measures import DEGREE, Measure
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.halt import Budget
from sim.engine.runtime.tally import Tally, weighed

WIDEST_HISTOGRAM = 1 << 16  # Values that lie further apart than this are tallied by sorting.
NEGLIGIBLE = 1e-20  # With exploding dice, a bar less likely than this is skipped.
_PAIR_WORK = 400  # More than a pair of totals takes, so that the budget bounds memory too.


class Totals(NamedTuple):
    """The chance of each total."""

    values: Array  # ascending
    chances: Array


def solve(question: PoolQuestion, budget: Budget) -> Tally:
    """The exact tally of every measure of the question."""
    if question.may_spend:
        (pool,), choices = question.pool.pools, choices_for(question)
        kept, spent, chances = ends_of(pool, question.stakes, choices, 0, budget)
        one = _in_order(kept + question.pool.modifier, chances)
    else:
        one, spent, chances = roll_totals(question.pool, budget), np.zeros(1, np.int64), np.ones(1)
    parts = [weigh(Measure.TOTAL, *one)]
    if question.kegare is not None:
        parts.append(weigh(Measure.KEGARE, spent, chances))
    if question.versus is not None:
        theirs = roll_totals(question.versus, budget)
        lead = _sum(one, _times(theirs, -1), budget)
        parts.append(weigh(Measure.OUTCOME, contest(lead.values, np.array(0)), lead.chances))
    final = one
    if question.rolls > 1:
        final, rolls = _several_rolls(one, question, budget)
        parts += [weigh(Measure.ACTION_TOTAL, *final), weigh(Measure.ROLLS, *rolls)]
    return np.concatenate([*parts, *verdicts(question, *final)])


def verdicts(question: PoolQuestion, totals: Array, weights: Array) -> Iterator[Tally]:
    """The tallies of success and of its degree, from final totals that each have a weight."""
    if question.difficulty is not None:
        yield weighed(Measure.SUCCESS, meets(totals, question.difficulty), weights)
    if question.degrees:
        yield weighed(DEGREE, question.degree_of(totals), weights)


def weigh(measure: int, values: Array, chances: Array) -> Tally:
    """The tally of values that each have a chance. The values may lie far apart."""
    if int(values.max()) - int(values.min()) <= WIDEST_HISTOGRAM:
        return weighed(measure, values, chances)
    distinct, which = np.unique(values, return_inverse=True)
    sums = np.bincount(which, chances)
    return np.column_stack([np.full(len(sums), measure), distinct, sums])[sums > 0]


def pool_totals(pool: Pool, budget: Budget) -> Totals:
    """The distribution of one pool's total."""
    scores = np.bincount(pool.scores(), _one_die(pool), pool.top_score + 1)
    kept = _highest(scores[:: -1 if pool.lowest else 1], pool, budget) if pool.keep else np.ones(1)
    possible = np.flatnonzero(kept)
    return _in_order(pool.total(possible), kept[possible])


def roll_totals(roll: DiceSum, budget: Budget) -> Totals:
    """The distribution of a whole roll's total."""

    def highest(a: Totals | int, b: Totals | int) -> Totals:
        return _highest_of_two(_as_totals(a), _as_totals(b), budget)

    arithmetic = {
        "+": lambda a, b: _sum(_as_totals(a), _as_totals(b), budget),
        "*": _times,
        "max": highest,
        "min": lambda a, b: _times(highest(_times(a, -1), _times(b, -1)), -1),
    }
    return _as_totals(roll.total((pool_totals(pool, budget) for pool in roll.pools), arithmetic))


def _as_totals(totals: Totals | int) -> Totals:
    return totals if isinstance(totals, Totals) else Totals(np.array([totals]), np.ones(1))


def _in_order(values: Array, chances: Array) -> Totals:
    distinct, which = np.unique(values, return_inverse=True)
    return Totals(distinct, np.bincount(which, chances))


def _times(totals: Totals | int, factor: int) -> Totals:
    values, chances = _as_totals(totals)
    return _in_order(values * factor, chances)


def _highest_of_two(one: Totals, other: Totals, budget: Budget) -> Totals:
    budget.spend(_PAIR_WORK * (len(one.values) + len(other.values)))
    not_above = np.append(0, other.chances.cumsum())[other.values.searchsorted(one.values, "right")]
    below = np.append(0, one.chances.cumsum())[one.values.searchsorted(other.values, "left")]
    chances = np.append(one.chances * not_above, other.chances * below)
    return _in_order(np.append(one.values, other.values)[chances > 0], chances[chances > 0])


def _several_rolls(one: Totals, question: PoolQuestion, budget: Budget) -> tuple[Totals, Totals]:
    """For rolls that add up: their sum when they stop, and how many they were."""
    so_far, stops = one, []
    for roll in range(1, question.rolls + 1):
        done = meets(so_far.values, question.difficulty) | (roll == question.rolls)
        stops.append(Totals(so_far.values[done], so_far.chances[done]))
        if not so_far.chances[~done].any():
            break
        so_far = _sum(Totals(so_far.values[~done], so_far.chances[~done]), one, budget)
    rolls = Totals(np.arange(len(stops)) + 1, np.array([stop.chances.sum() for stop in stops]))
    return Totals(*map(np.concatenate, zip(*stops, strict=True))), rolls


def _sum(one: Totals, other: Totals, budget: Budget) -> Totals:
    """Add two rolls by convolution, or pair by pair where multiplied dice leave wide gaps."""
    if len(other.values) == 1:
        return Totals(one.values + other.values[0], one.chances * other.chances[0])
    pairs = len(one.values) * len(other.values)
    if _width(one) * _width(other) // 4 + 20 * (_width(one) + _width(other)) <= _PAIR_WORK * pairs:
        chances = _convolve(_spread(one), _spread(other), budget)
        possible = np.flatnonzero(chances)
        return Totals(possible + one.values[0] + other.values[0], chances[possible])
    budget.spend(_PAIR_WORK * pairs)
    values, chances = np.add.outer(one.values, other.values), np.outer(one.chances, other.chances)
    return _in_order(values.ravel(), chances.ravel())


def _width(totals: Totals) -> int:
    return int(totals.values[-1] - totals.values[0]) + 1


def _spread(totals: Totals) -> Array:
    return np.bincount(totals.values - totals.values[0], totals.chances)


def _convolve(one: Array, other: Array, budget: Budget) -> Array:
    budget.spend(len(one) * len(other) // 4 + 20 * (len(one) + len(other)) + 5000)
    return np.convolve(one, other)


def _one_die(pool: Pool) -> Array:
    """The chance that a die comes to each value from 0 up."""
    faces = np.arange(pool.sides + 1)
    fair, again = (faces > 0) / pool.sides, np.isin(faces, list(pool.reroll))
    throw = fair * ~again + fair * fair[again].sum()
    die, reached, banked = np.zeros(pool.top + 1), 1.0, 0
    for nth in range(pool.explosions + 1):
        more = explodes(faces, pool.sides) & (nth < pool.explosions)
        die[banked + faces] += reached * throw * ~more
        reached, banked, throw = reached * throw[more].sum(), banked + pool.sides, fair
    return die


def _highest(die: Array, pool: Pool, budget: Budget) -> Array:
    """The chance of each sum of the highest scores, from the chance of each score of one die."""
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
        kept[pool.keep * bar + np.arange(len(above))] += above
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
