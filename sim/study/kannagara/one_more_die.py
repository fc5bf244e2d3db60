"""What one more die to roll is worth, against one more to keep. It is always solved exactly."""

from itertools import groupby

import numpy as np

from sim.engine.arrays import Array
from sim.engine.budget import Budget, TooLargeError
from sim.engine.halt import new_halt
from sim.engine.kannagara.plan import DiceSum, PoolQuestion, kannagara
from sim.engine.kannagara.solver import Totals, pool_totals, solve
from sim.engine.measures import Measure
from sim.engine.tally import Tally
from sim.wording import listing, percent

_MOST_WORK = 100_000_000  # Nobody asked for this advice, so it mustn't keep them waiting.
_NO_DIFFERENCE = 1e-12


def one_more_die(question: PoolQuestion) -> list[str]:
    """For a pool that is given by numbers to roll and keep. Nothing, if it is too large."""
    (pool, *others), modifier = question.pool
    if others or pool.times != 1:
        return []
    roll, keep = 2 * pool.keep - pool.dice if pool.lowest else pool.dice, pool.keep
    options = [kannagara(roll + 1, keep), kannagara(roll, keep + 1)]
    options = [
        o._replace(sides=pool.sides, reroll=pool.reroll, explode=pool.explode) for o in options
    ]
    budget = Budget(new_halt())
    budget.left = _MOST_WORK
    try:
        now, rolling, keeping = (pool_totals(each, budget) for each in (pool, *options))
        asked = [question._replace(pool=DiceSum((o,), modifier), versus=None) for o in options]
        tallies = [solve(each, budget) for each in asked if each.difficulty is not None]
    except TooLargeError:
        return []
    before = "Before any kegare, one" if question.may_spend else "One"
    gains = [f"{_mean(each) - _mean(now):.2f}" for each in (rolling, keeping)]
    findings = [
        f"{before} more die to roll ({roll + 1}k{keep}) adds {gains[0]} to a roll's mean, "
        f"and one more to keep ({roll}k{keep + 1}) adds {gains[1]}."
    ]
    if tallies:
        chances = " and ".join(percent(_success(tally)) for tally in tallies)
        findings[0] += f" At difficulty {question.difficulty} they succeed {chances} of the time."
    if question.rolls == 1 and not question.may_spend:
        findings.append(_which_is_better(rolling, keeping, modifier))
    return findings


def _mean(totals: Totals) -> float:
    return float(totals.values @ totals.chances)


def _success(tally: Tally) -> float:
    lines = tally[tally[:, 0] == Measure.SUCCESS]
    return float(lines[:, 1] @ lines[:, 2] / lines[:, 2].sum())


def _which_is_better(rolling: Totals, keeping: Totals, modifier: int) -> str:
    size = int(max(rolling.values[-1], keeping.values[-1])) + 1
    lead = _at_least(rolling, size) - _at_least(keeping, size)
    to_roll, to_keep = (np.flatnonzero(s * lead > _NO_DIFFERENCE) + modifier for s in (1, -1))
    if not len(to_roll):
        return "The die to keep is as good or better at every difficulty."
    if not len(to_keep):
        return "The die to roll is as good or better at every difficulty."
    noun = "difficulty" if len(to_roll) == 1 else "difficulties"
    first = f"The die to roll is better at {noun} {_runs(to_roll)}"
    return f"{first}, and the die to keep at {_runs(to_keep)}."


def _at_least(totals: Totals, size: int) -> Array:
    """The chance to meet each difficulty from 0 up."""
    return np.bincount(totals.values, totals.chances, size)[::-1].cumsum()[::-1]


def _runs(numbers: Array) -> str:
    """Such as "3 to 5 and 9"."""
    groups = groupby(enumerate(numbers.tolist()), lambda pair: pair[1] - pair[0])
    runs = [[number for _, number in group] for _, group in groups]
    return listing(str(run[0]) if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs)
