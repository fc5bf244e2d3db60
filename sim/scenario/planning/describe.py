"""Parts of an Oracle plan in words."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import assert_never

from sim.engine.oracle.plan import CombatantPlan, Fight, Rest, Retreat, Step, TaskStep
from sim.wording import dice, listing


def side_text(side: Sequence[CombatantPlan]) -> str:
    counts = Counter(who.name for who in side)
    return listing(name if count == 1 else f"{name} x{count}" for name, count in counts.items())


def hurt_text(combatants: Iterable[CombatantPlan]) -> str:
    """A sentence on those who have wounds before anything happens, or nothing if none has."""
    hurt = dict.fromkeys(
        f"{who.name} starts with {who.wounds} of {dice(who.rating)} lost"
        for who in combatants
        if who.wounds
    )
    return f"{listing(hurt)}." if hurt else ""


def step_text(step: Step) -> str:
    """Its name, or else what happens in it."""
    return step.name or step_summary(step)


def step_summary(step: Step) -> str:
    match step:
        case Fight():
            return side_text(step.foes)
        case Rest():
            rest = "full rest" if step.dice is None else f"rest, {dice(step.dice)}"
            return f"{rest}, the fallen revive" if step.revive else rest
        case TaskStep():
            task = "task for each hero" if step.each else "task"
            return f"{task} ({', '.join(step.tags)})" if step.tags else task
        case Retreat():
            return "retreat" if step.when == 1 else "retreat, if need be"
        case _:
            assert_never(step)
