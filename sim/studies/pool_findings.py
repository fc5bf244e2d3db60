"""What a study says about a pool or an action, and the difficulty that answers a `chance`."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby, pairwise
from typing import Any, cast

import numpy as np
import polars as pl

from sim.analysis import intervals
from sim.analysis.figures import FIGURES, SUCCESS
from sim.analysis.tables import TallyTable
from sim.engine.kannagara.action.spending import strategy_for
from sim.engine.kannagara.action.steps import Action
from sim.engine.kannagara.pool import DiceSum, PoolQuestion, kannagara
from sim.engine.kannagara.pools.kegare_rolling import choices_for
from sim.engine.kannagara.pools.totals import Totals, pool_totals, solve
from sim.engine.measures import Measure
from sim.engine.plans import Plan
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.halt import Budget, TooLargeError, new_halt
from sim.scenario.cells import Cell
from sim.scenario.planning.describe import dice_used, roll_text
from sim.scenario.schema import kannagara as schema
from sim.wording import counted, how_often, listing, percent

_MOST_WORK = 100_000_000  # Nobody asked about one more die, so that mustn't keep them waiting.
_MARGIN = 0.001  # Far out in the tails, either die may lead by a hair.


def kannagara_findings(row: Mapping[str, Any], cell: Cell) -> list[str]:
    """The findings of one cell, from its row of the summary."""
    plan, question = cell.plan, cell.scenario.question
    if isinstance(plan, Action):
        return [*_action_findings(row, plan), *_degree_findings(row, plan), *_way_findings(plan)]
    assert isinstance(plan, PoolQuestion) and isinstance(question, schema.Pool)
    advice = _one_more_die(plan) if question.is_kannagara else []
    return [*_pool_findings(row, plan), *_degree_findings(row, plan), *_way_findings(plan), *advice]


def _degree_findings(row: Mapping[str, Any], plan: PoolQuestion | Action) -> list[str]:
    shares = [f"{name} {percent(row[name])}" for name, _ in plan.degrees]
    none = percent(max(1 - sum(row[name] for name, _ in plan.degrees), 0))
    return [f"Degrees of success: {', '.join(shares)}, and none {none}."] if shares else []


def _way_findings(plan: PoolQuestion | Action) -> list[str]:
    """Say at which level kegare is spent, and what that means."""
    if not (plan.kegare and plan.kegare.points):
        return []
    if not plan.kegare.at_best:
        return [
            "Kegare is spent as written: at every chance, on the dice in the lower half of their "
            "faces. With --play best it is spent as well as it can be."
        ]
    if isinstance(plan, Action) and strategy_for(plan).decisions is not None:
        return ["Kegare is spent at best: on the rolls and the dice where it adds most to success."]
    if isinstance(plan, PoolQuestion) and choices_for(plan).table.size:
        return ["Kegare is spent at best: on the dice that give the best chance of success."]
    return [
        "Kegare is spent at best, but there are too many cases to choose each exactly. "
        "It is spent at every chance, by the best of a few rules of thumb."
    ]


def _pool_findings(row: Mapping[str, Any], question: PoolQuestion) -> list[str]:
    """What the roll comes to, and how it does against its difficulty or its rival."""
    findings = [f"{roll_text(question.pool)}: {_totals(row, question)}."]
    if question.difficulty is not None:
        subject = "it succeeds" if question.rolls == 1 else f"up to {question.rolls} rolls succeed"
        often = how_often(row["success"], row["trials"])
        findings.append(f"At difficulty {question.difficulty}, {subject} {often}.")
    if question.chance is not None:
        often = f"at least {percent(question.chance)} of the time"
        low, high = row["difficulty_lo"], row["difficulty_hi"]
        found = low if low == high else f"{low} {'or' if high == low + 1 else 'to'} {high}"
        findings.append(f"The highest difficulty that is met {often} is {found}.")
    if question.kegare and question.may_spend:
        points, helpers, _ = question.kegare
        means = [f"{counted(points, 'point')} of kegare"] if points else []
        means += [counted(helpers, "helper")] if helpers else []
        findings.append(f"With {listing(means)}, it spends {row['kegare_mean']:.2f} on average.")
    if question.versus is not None:
        often = how_often(row["win"], row["trials"])
        subject = "It" if question.rolls == 1 else "Its first roll"
        findings.append(f"{subject} beats {roll_text(question.versus)} {often}.")
    return findings


def _action_findings(row: Mapping[str, Any], action: Action) -> list[str]:
    """How often it succeeds, and where its counters end."""
    dice = listing(dice_used([action])) or "dice"
    findings = [
        f"The action succeeds {how_often(row['success'], row['trials'])}, "
        f"in {row['rolls_mean']:.2f} rolls of {dice} on average."
    ]
    if action.kegare and action.may_spend:
        stock = counted(action.kegare.points, "point")
        findings.append(f"With {stock} of kegare, it spends {row['kegare_mean']:.2f} on average.")
    if action.counters:
        ends = listing(f"{name} at {row[f'{name}_mean']:.2f}" for name in action.counters)
        findings.append(f"On average it ends with {ends}.")
    return findings


def dice_findings(plans: Sequence[Plan]) -> list[str]:
    """Name the dice, since other games take 6k3 to mean d10, and say how kegare is spent."""
    dice = dice_used(plans)
    if not dice:
        return []
    stocks = (plan.kegare for plan in cast(Sequence[PoolQuestion | Action], plans))
    at_best = {stock.at_best for stock in stocks if stock and stock.points}
    findings = [f"The dice are {listing(dice)}."]
    if len(at_best) > 1:
        findings.append("Kegare is spent as written in some cells, and at best in others.")
    elif at_best:
        findings.append(f"Kegare is spent {'at best' if True in at_best else 'as written'}.")
    return findings


def _totals(row: Mapping[str, Any], question: PoolQuestion) -> str:
    mean = round(row["mean"], 2) + 0.0  # Never -0.00.
    if question.rolls > 1:
        whole = f"{row['action_total_mean']:.2f} on average, in {row['rolls_mean']:.2f} rolls"
        return (
            f"the action's total is {whole}. One roll's mean is {mean:.2f}, with sd {row['sd']:.2f}"
        )
    total = "final total" if question.may_spend else "total"
    return f"the mean {total} is {mean:.2f}, with sd {row['sd']:.2f}"


def has_chance(plans: Iterable[Plan]) -> bool:
    """Whether any of them asks which difficulty is met with some `chance`."""
    return any(isinstance(plan, PoolQuestion) and plan.chance is not None for plan in plans)


def difficulties(plans: Sequence[Plan], tallies: Iterable[TallyTable]) -> pl.DataFrame:
    """A row for each cell: its `difficulty` with an interval, or nulls if it has no `chance`."""
    rows: list[tuple[int | None, ...]] = []
    for table in tallies:
        starts = np.searchsorted(table.owner, range(len(table.cells) + 1))
        for cell, (start, stop) in zip(table.cells.tolist(), pairwise(starts), strict=True):
            plan = cast(PoolQuestion, plans[cell])
            if plan.chance is None:
                rows.append((None, None, None))
                continue
            measure = Measure.ACTION_TOTAL if plan.rolls > 1 else Measure.TOTAL
            lines = start + np.flatnonzero(table.measure[start:stop] == measure)
            totals, weights = table.value[lines], table.weight[lines]
            rows.append(_difficulty(plan, totals, weights, exact=table.trials is None))
    schema = dict.fromkeys(intervals.column_names("difficulty"), pl.Int64)
    return pl.DataFrame(rows, schema, orient="row")


def _difficulty(plan: PoolQuestion, totals: Array, weights: Array, exact: bool) -> tuple[int, ...]:
    """The estimate, the highest that is surely met so often, and the highest that may be."""
    assert plan.chance is not None
    least, most = (end * plan.rolls for end in plan.pool.span)
    if plan.chance == 1:  # No sample can show that a total never comes up, but the dice do.
        return least, least, least
    met = weights[::-1].cumsum()[::-1] / weights.sum()
    # The greatest total that could come up ends the list, though no trial may have met it.
    totals, met = np.append(totals, most), np.append(met, 0)
    shares = intervals.certain(met) if exact else intervals.of_share(met, weights.sum())
    enough = plan.chance - intervals.rounding_error(plan.chance)  # Half of all 3d6 meet 11.
    return tuple(int(totals[share >= enough].max(initial=least)) for share in shares)


def _one_more_die(question: PoolQuestion) -> list[str]:
    """Weigh one more die to roll against one more to keep, exactly, if that is quick."""
    pool, modifier = question.pool.lone_pool, question.pool.modifier
    if pool is None or pool.times != 1:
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
    shares, _ = TallyTable(range(len(options)), tallies, None).moments(figure)
    return f" {verb} {' and '.join(map(percent, shares))} of the time."


def _which_is_better(rolling: Totals, keeping: Totals, modifier: int) -> str:
    size = int(max(rolling.values[-1], keeping.values[-1])) + 1
    lead = _at_least(rolling, size) - _at_least(keeping, size)
    parts = []
    for die, ahead in (("roll", lead > _MARGIN), ("keep", lead < -_MARGIN)):
        if len(difficulties := np.flatnonzero(ahead) + modifier):
            noun = "difficulty" if len(difficulties) == 1 else "difficulties"
            parts.append(f"the die to {die} is better at {noun} {_runs(difficulties)}")
    elsewhere = f"Elsewhere they differ by {100 * _MARGIN:g} points or less."
    if not parts:
        return f"At no difficulty do they differ by more than {100 * _MARGIN:g} points."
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
