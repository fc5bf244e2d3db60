"""Pools in words, and warnings about Kannagara's questions."""

from collections.abc import Iterator, Sequence

from sim.engine.kannagara.action.steps import Action, rolls_in
from sim.engine.kannagara.pool import DiceSum, Pool, PoolQuestion
from sim.engine.plans import Plan
from sim.wording import listing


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


def is_endless(roll: DiceSum, downwards: bool = False) -> bool:
    """Whether exploding dice leave the roll without a greatest total, or without a least."""

    def further(pool: Pool) -> tuple[int, int]:
        """The pool's span, with the end that its explosions decide twice as far out."""
        (least, most), by = pool.span, 2 if pool.explode and pool.scores()[-1] > 1 else 1
        return (least * by, most) if pool.times < 0 else (least, most * by)

    end = 0 if downwards else 1
    return roll.span_given(map(further, roll.pools))[end] != roll.span[end]


def dice_used(plans: Sequence[Plan]) -> list[str]:
    """Each kind of die in these plans' pools, such as "d6", smallest first."""
    if not _is_kannagara(plans):
        return []
    kinds = {(pool.sides, _die_text(pool)) for plan in plans for pool in _pools_of(plan)}
    return [text for _, text in sorted(kinds)]


def kannagara_warnings(plans: Sequence[Plan]) -> list[str]:
    """Warn of what can't succeed or has no effect. A table of difficulties gets one warning."""
    if not _is_kannagara(plans):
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


def _is_kannagara(plans: Sequence[Plan]) -> bool:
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
