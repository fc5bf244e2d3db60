"""Parts of an Oracle plan in words."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import assert_never

from sim.engine.oracle.plan import Block, CombatantPlan, Do, Fight, Rest, Retreat, Step, TaskStep
from sim.wording import counted, dice, listing


def side_text(side: Sequence[CombatantPlan]) -> str:
    """Such as "orc and rat x3". Those whose number isn't fixed are "some" of their kind."""
    counts = Counter(who.name for who in side)
    some = {who.name for who in side if who.count is not None}
    texts = (f"some {n}" if n in some else n if k == 1 else f"{n} x{k}" for n, k in counts.items())
    return listing(texts) if side else "nobody"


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
    return step.header.name or step_summary(step)


def step_summary(step: Step) -> str:
    match step:
        case Fight():
            return side_text(step.foes)
        case Rest():
            rest = "full rest" if step.dice is None else f"rest, {dice(step.dice)}"
            return rest + ", refresh" * step.refresh + ", the fallen revive" * step.revive
        case TaskStep():
            task = {"each": "task for each hero", "together": "task for all"}.get(step.who, "task")
            return f"{task} ({', '.join(step.tags)})" if step.tags else task
        case Retreat():
            return "retreat" if step.header.when == 1 else "retreat, if need be"
        case Do():
            deeds = (deed for effect in step.powers if effect.power for deed in effect.power.deeds)
            return f"event ({', '.join(dict.fromkeys(deeds))})" if step.powers else "nothing"
        case Block():
            kinds = {"steps": "step", "table": "row", "choose": "way"}
            whole = {"steps": "", "table": "table of ", "choose": "choice of "}[step.key]
            return whole + counted(len(step.steps), kinds[step.key])
        case _:
            assert_never(step)
