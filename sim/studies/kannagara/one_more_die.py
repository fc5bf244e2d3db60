"""What one more die to roll is worth, against one more to keep. It is always solved exactly."""

from itertools import groupby

import numpy as np

from sim.analysis.figures import FIGURES, SUCCESS, Figure
from sim.engine.kannagara.plan import DiceSum, PoolQuestion, kannagara
from sim.engine.kannagara.solver import Totals, pool_totals, solve
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.halt import Budget, TooLargeError, new_halt
from sim.engine.runtime.tally import Tally
from sim.wording import listing, percent

_MOST_WORK = 100_000_000  # Nobody asked for this advice, so it mustn't keep them waiting.
_TRIFLE = 0.001  # Far out in the tails, either die may lead by a hair.


def one_more_die(question: PoolQuestion) -> list[str]:
    """For a pool that is given by numbers to roll and keep. Nothing, if it is too large."""
    (pool, *others), modifier = question.pool
    if others or pool.times != 1:
        return []
    roll, keep = 2 * pool.keep - pool.dice if pool.lowest else pool.dice, pool.keep
    options = [
        option._replace(sides=pool.sides, reroll=pool.reroll, explode=pool.explode)
        for option in (kannagara(roll + 1, keep), kannagara(roll, keep + 1))
    ]
    budget = Budget(new_halt())
    budget.left = _MOST_WORK
    try:
        now, rolling, keeping = (pool_totals(each, budget) for each in (pool, *options))
        outcomes = _outcomes(question, [DiceSum((each,), modifier) for each in options], budget)
    except TooLargeError:
        return []
    gains = [f"{_mean(each) - _mean(now):.2f}" for each in (rolling, keeping)]
    mean = "the mean before any kegare" if question.may_spend else "a roll's mean"
    findings = [
        f"One more die to roll ({roll + 1}k{keep}) adds {gains[0]} to {mean}, "
        f"and one more to keep ({roll}k{keep + 1}) adds {gains[1]}.{outcomes}"
    ]
    if question.rolls == 1 and not question.may_spend:
        findings.append(_which_is_better(rolling, keeping, modifier))
    return findings


def _outcomes(question: PoolQuestion, options: list[DiceSum], budget: Budget) -> str:
    """A sentence on how each option does in the question itself, if that has an outcome."""
    if question.difficulty is not None:
        figure, verb = SUCCESS, f"At difficulty {question.difficulty} they succeed"
    elif question.versus is not None:
        figure, verb = FIGURES["win"], "They win"
    else:
        return ""
    tallies = [solve(question._replace(pool=option), budget) for option in options]
    return f" {verb} {' and '.join(percent(_share(t, figure)) for t in tallies)} of the time."


def _share(tally: Tally, figure: Figure) -> float:
    _, values, chances = tally[tally[:, 0] == figure.measure].T
    return float(chances[figure.of(values)].sum() / chances.sum())


def _which_is_better(rolling: Totals, keeping: Totals, modifier: int) -> str:
    size = int(max(rolling.values[-1], keeping.values[-1])) + 1
    lead = _at_least(rolling, size) - _at_least(keeping, size)
    parts = []
    for die, ahead in (("roll", lead > _TRIFLE), ("keep", lead < -_TRIFLE)):
        if len(difficulties := np.flatnonzero(ahead) + modifier):
            noun = "difficulty" if len(difficulties) == 1 else "difficulties"
            parts.append(f"the die to {die} is better at {noun} {_runs(difficulties)}")
    elsewhere = f"Elsewhere they differ by {100 * _TRIFLE:g} points or less."
    return f"{', and '.join(parts).capitalize()}. {elsewhere}"


def _mean(totals: Totals) -> float:
    return float(totals.values @ totals.chances)


def _at_least(totals: Totals, size: int) -> Array:
    """The chance to meet each difficulty from 0 up."""
    return np.bincount(totals.values, totals.chances, size)[::-1].cumsum()[::-1]


def _runs(numbers: Array) -> str:
    """Such as "3 to 5 and 9"."""
    groups = groupby(enumerate(numbers.tolist()), lambda pair: pair[1] - pair[0])
    runs = [[number for _, number in group] for _, group in groups]
    return listing(str(run[0]) if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs)
