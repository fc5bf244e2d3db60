"""Warnings about Kannagara's questions: what can't succeed, and what has no effect."""

from collections.abc import Sequence

from sim.engine.kannagara.action.steps import Action, rolls_in
from sim.engine.kannagara.pool import DiceSum, Pool, PoolQuestion
from sim.engine.plans import Plan
from sim.scenario.planning.describe import is_kannagara, roll_text


def is_endless(roll: DiceSum, downwards: bool = False) -> bool:
    """Whether exploding dice leave the roll without a greatest total, or without a least."""

    def further(pool: Pool) -> tuple[int, int]:
        """The pool's span, with the end that its explosions decide twice as far out."""
        (least, most), by = pool.span, 2 if pool.explode and pool.scores()[-1] > 1 else 1
        return (least * by, most) if pool.times < 0 else (least, most * by)

    end = 0 if downwards else 1
    return roll.span_given(map(further, roll.pools))[end] != roll.span[end]


def kannagara_warnings(plans: Sequence[Plan]) -> list[str]:
    """The warnings about a study's plans. A whole table of difficulties gets only one."""
    if not is_kannagara(plans):
        return []
    warnings = []
    if any(map(_has_idle_difficulty, plans)):
        warnings.append(
            "A step's `difficulty` only says when to spend the action's `kegare`, and it has none. "
            "To test a roll, compare `total` in the step's `set`."
        )
    hopeless = [why for plan in plans if (why := _why_hopeless(plan))]
    if len(plans) == 1:
        warnings += [why[0].upper() + why[1:] for why in hopeless]
    elif hopeless:
        such = "" if len(set(hopeless)) == 1 else "success is out of reach. For one, "
        warnings.append(f"In {len(hopeless):,} of {len(plans):,} cells, {such}{hopeless[0]}")
    return warnings


def _has_idle_difficulty(plan: Plan) -> bool:
    if not isinstance(plan, Action) or plan.kegare is not None:
        return False
    return any(roll.difficulty is not None for roll in rolls_in(plan.steps))


def _why_hopeless(plan: Plan) -> str | None:
    if isinstance(plan, Action) and not plan.may_succeed:
        return f"no dice can make `{plan.success.text}` hold, so this action never succeeds."
    if not isinstance(plan, PoolQuestion) or plan.difficulty is None:
        return None
    most = max(plan.pool.span[1], plan.pool.span[1] * plan.rolls)
    if most >= plan.difficulty or is_endless(plan.pool):
        return None
    rolls = f"{plan.rolls} rolls of " if plan.rolls > 1 else ""
    what = f"{rolls}{roll_text(plan.pool)}"
    return f"no total can meet difficulty {plan.difficulty}: the most is {most}, for {what}."
