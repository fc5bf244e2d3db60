"""The answer to a pool or an action, in a few sentences."""

from collections.abc import Mapping, Sequence
from typing import Any

from sim.engine.kannagara.action.plan import Action
from sim.engine.kannagara.plan import PoolQuestion
from sim.engine.plans import Plan
from sim.scenario.cells import Cell
from sim.scenario.planning.pool_words import dice_used, roll_text
from sim.scenario.schema import kannagara as schema
from sim.studies.kannagara.one_more_die import one_more_die
from sim.wording import counted, how_often, listing, percent


def kannagara_findings(row: Mapping[str, Any], cell: Cell) -> list[str]:
    """The findings of one cell, from its row of the summary."""
    plan, question = cell.plan, cell.scenario.question
    if isinstance(plan, Action):
        return action_findings(row, plan)
    assert isinstance(plan, PoolQuestion) and isinstance(question, schema.Pool)
    advice = one_more_die(plan) if question.is_kannagara else []
    return [*pool_findings(row, plan), *advice]


def pool_findings(row: Mapping[str, Any], question: PoolQuestion) -> list[str]:
    """What the roll comes to, and how it does against its difficulty or its rival."""
    findings = [f"{roll_text(question.pool)}: {_totals(row, question)}."]
    if question.difficulty is not None:
        subject = "it succeeds" if question.rolls == 1 else f"up to {question.rolls} rolls succeed"
        often = how_often(row["success"], row["trials"])
        findings.append(f"At difficulty {question.difficulty}, {subject} {often}.")
    if question.chance is not None:
        often = f"at least {percent(question.chance)} of the time"
        findings.append(f"The highest difficulty that is met {often} is {row['difficulty']}.")
    if question.kegare and question.may_spend:
        points, helpers = question.kegare
        means = [f"{counted(points, 'point')} of kegare"] if points else []
        means += [counted(helpers, "helper")] if helpers else []
        findings.append(f"With {listing(means)}, it spends {row['kegare_mean']:.2f} on average.")
    if question.versus is not None:
        often = how_often(row["win"], row["trials"])
        findings.append(f"It beats {roll_text(question.versus)} {often}.")
    return findings


def action_findings(row: Mapping[str, Any], action: Action) -> list[str]:
    """How often it succeeds, and where its counters end."""
    dice = listing(dice_used([action]))
    findings = [
        f"The action succeeds {how_often(row['success'], row['trials'])}, "
        f"in {row['rolls_mean']:.2f} rolls of {dice} on average."
    ]
    if action.counters:
        ends = listing(f"{name} at {row[f'{name}_mean']:.2f}" for name in action.counters)
        findings.append(f"On average it ends with {ends}.")
    return findings


def sides_findings(plans: Sequence[Plan]) -> list[str]:
    """For a result that doesn't spell out each roll. Players of other games read 6k3 as d10."""
    dice = dice_used(plans)
    return [f"The dice are {listing(dice)}."] if dice else []


def _totals(row: Mapping[str, Any], question: PoolQuestion) -> str:
    mean = round(row["mean"], 2) + 0.0  # Never -0.00.
    if question.rolls > 1:
        whole = f"{row['action_total_mean']:.2f} on average, in {row['rolls_mean']:.2f} rolls"
        return (
            f"the action's total is {whole}. One roll's mean is {mean:.2f}, with sd {row['sd']:.2f}"
        )
    total = "final total" if question.may_spend else "total"
    return f"the mean {total} is {mean:.2f}, with sd {row['sd']:.2f}"
