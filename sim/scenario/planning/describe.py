"""Parts of a plan in words: sides, steps and pools."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import assert_never

from sim.engine.kannagara.action.steps import Action, rolls_in
from sim.engine.kannagara.pool import DiceSum, Pool, PoolQuestion
from sim.engine.oracle.plan import Block, CombatantPlan, Do, Fight, Rest, Retreat, Step, TaskStep
from sim.engine.plans import Plan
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


def pool_text(pool: Pool) -> str:
    """What is really rolled, such as "7d6, lowest 4". It leaves out `times`."""
    parts = [f"{pool.dice}{_die_text(pool)}"]
    if pool.keep != pool.dice:
        parts.append(f"{'lowest' if pool.lowest else 'highest'} {pool.keep}")
    if pool.reroll:
        parts.append(f"reroll {listing(map(str, sorted(pool.reroll)))}")
    if pool.explode:
        parts.append("each top face adding a die" if pool.counts_each_throw else "exploding")
    if pool.counted:
        bound, at_most, _ = pool.counted
        parts.append(f"counting {bound} or {'less' if at_most else 'more'}")
    return ", ".join(parts)


def roll_text(roll: DiceSum) -> str:
    """A whole roll, such as "(4d6, highest 3) + 1d4 - 2"."""
    texts = [pool_text(pool) for pool in roll.pools]
    if roll.lone_pool and roll.lone_pool.times == 1 and not roll.modifier:
        return texts[0]
    return sum_text(roll, (f"({text})" if "," in text else text for text in texts))


def sum_text(roll: DiceSum, words: Iterator[str]) -> str:
    """The roll's sum, with the next of these words in place of each pool."""
    parts = []
    for term in roll.terms:
        if isinstance(term, Pool):
            text = next(words)
        else:
            text = f"{term.operator}({', '.join(sum_text(each, words) for each in term.rolls)})"
        parts.append((term.times, text if abs(term.times) == 1 else f"{abs(term.times)} * {text}"))
    if roll.modifier or not parts:
        parts.append((roll.modifier, str(abs(roll.modifier))))
    text = " ".join(f"{'-' if sign < 0 else '+'} {part}" for sign, part in parts)
    return text[2:] if text.startswith("+") else f"-{text[2:]}"


def dice_used(plans: Sequence[Plan]) -> list[str]:
    """Each kind of die in these plans' pools, such as "d6", smallest first."""
    if not is_kannagara(plans):
        return []
    kinds = {(pool.sides, _die_text(pool)) for plan in plans for pool in _pools_of(plan)}
    return [text for _, text in sorted(kinds)]


def is_kannagara(plans: Sequence[Plan]) -> bool:
    """A study's plans are all of one game, so this looks only at the first."""
    return bool(plans) and isinstance(plans[0], PoolQuestion | Action)


def _die_text(pool: Pool) -> str:
    return "dF" if pool.fudge else f"d{pool.sides}"


def _pools_of(plan: Plan) -> Iterator[Pool]:
    if isinstance(plan, PoolQuestion):
        yield from plan.pool.pools
        yield from plan.versus.pools if plan.versus else ()
    elif isinstance(plan, Action):
        yield from (pool for roll in rolls_in(plan.steps) for pool in roll.dice.pools)
