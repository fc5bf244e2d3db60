"""Wording that is valid, but doesn't do what it seems to say."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, pairwise

import numpy as np
from numpy.typing import NDArray

from sim.engine.ir.formula import Formula, Name, Operation, evaluate, names_in
from sim.engine.oracle.plan import Adventure, Block, Effect, Fight, Power, Step, path_text, walk
from sim.engine.oracle.vocabulary import (
    EACH,
    NAMES,
    PLAIN_DICE,
    RECIPIENTS,
    TRIGGERS,
    dice_and_sides,
)
from sim.scenario.planning.effects import conditions, names_within
from sim.scenario.schema.meanings import asks_for_the_fallen
from sim.scenario.schema.powers import DEEDS_FOR_THE_STANDING
from sim.scenario.schema.rosters import row_text
from sim.scenario.syntax.formulas import name_text

# Every combination of a table's dice is tried, up to these limits.
_MOST_DICE_TERMS, _MOST_THROWS = 10, 100_000


def slips_in_groups(effects: Sequence[Effect]) -> Iterator[str]:
    """The slips of one specialty, status or step, each as the end of a sentence."""
    for trigger in dict.fromkeys(effect.trigger for effect in effects):
        for dice in _halves_of_a_throw(e.when for e in effects if e.trigger == trigger):
            yield (
                f"each {trigger} power throws its own {dice}, so their chances don't add up; "
                f"for one throw, write one power with `table: {dice}` and its `rows`"
            )
    for first in effects:
        yield from _of_counts(first)
        yield from _of_wasted_uses(first)
        for effect in first.with_followers():
            yield from _of_a_condition(effect.when)
            yield from _of_the_keys(effect)
            if effect.power:
                yield from _of_a_power(effect, effect.power)
                yield from _of_the_recipients(effect, effect.power)
                rows = [(row.low, row.high) for row in effect.power.rows]
                yield from _of_a_table(effect.power.table or 0, rows)


def slips_in_steps(plan: Adventure) -> Iterator[str]:
    """The slips of the steps, each as a sentence. Their powers are left to `slips_in_groups`."""
    yield from (f"In the adventure, {slip}." for slip in _of_neighbours(plan.steps))
    for path, step in walk(plan.steps):
        found = [*_of_a_condition(step.header.when)]
        if isinstance(step, Block) and step.key == "table":
            found += _of_a_table(step.table, step.rows)
        elif isinstance(step, Block):
            found += _of_neighbours(step.steps)
        if isinstance(step, Fight):
            found += _of_the_endings(step)
        where = f"step {path_text(path)}" if plan.in_steps else "the fight"
        yield from (f"In {where}, {slip}." for slip in found)


def _of_neighbours(steps: Sequence[Step]) -> Iterator[str]:
    for pair in pairwise(steps):
        for dice in _halves_of_a_throw(step.header.when for step in pair):
            yield (
                f"each step's `when` throws its own {dice}, so their chances don't add up; "
                f"for one throw, write one step with `table: {dice}` and its `rows`"
            )


def _of_a_table(table: Formula, rows: Iterable[tuple[int, int]]) -> Iterator[str]:
    """Rows that no throw of the table's dice can reach."""
    if values := _values(table):
        for low, high in rows:
            if not any(low <= value <= high for value in values):
                gaps = "" if len(values) > max(values) - min(values) else ", with gaps"
                span = f"from {min(values)} to {max(values)}{gaps}"
                yield f"the row {row_text(low, high)} never comes up, as the table runs {span}"


def _of_the_endings(fight: Fight) -> Iterator[str]:
    for key, formula in (("win_when", fight.win_when), ("lose_when", fight.lose_when)):
        words = {name.word for name in names_within(formula)}
        if isinstance(formula, int) and formula > 1:
            yield f"`{key}: {formula}` holds at once; write `{key}: turn == {formula}`"
        elif "turns" in words and "turn" not in words:
            yield f"`turns` in {key} are those of the fight before; for this one's, write turn"


def _of_counts(effect: Effect) -> Iterator[str]:
    for count in (name for name in names_within(effect) if name.word == "count"):
        asked = [name for name in names_within(count.inner) if NAMES[name.word].of_combatant]
        if asked and all(name.subject != EACH for name in asked):
            meant = name_text(Name(NAMES[asked[0].word].written or asked[0].word, "it"))
            yield (
                f"the condition of count({count.argument}, ...) asks nothing about those who are "
                f"counted; write {meant} for that"
            )


def _of_the_keys(effect: Effect) -> Iterator[str]:
    unless = effect.power.unless if effect.power else 0
    for key, formula in (("only", effect.only), ("unless", unless)):
        subjects = {name.subject for name in names_in(formula) if NAMES[name.word].of_combatant}
        if effect.to != "self" and subjects == {""}:
            example = "it.saves(TAG)" if key == "unless" else "it.dice or it.tagged(TAG)"
            yield f"`{key}` asks nothing about the recipient; write {example} for that"
    is_for_the_standing = effect.to in RECIPIENTS and effect.to not in ("self", "fallen")
    if is_for_the_standing and asks_for_the_fallen(effect.only, "it"):
        is_own_side = "own" in RECIPIENTS[effect.to].sides
        instead = "`to: fallen`" if is_own_side else "`when: target.dice == 0`"
        yield f"`only` asks for the fallen, whom `to: {effect.to}` never reaches; write {instead}"
    if effect.ward and isinstance(takes := effect.ward.takes, int) and takes < 0:
        yield f"`takes: {takes}` stops every blow; for less, write `takes: amount - {-takes}`"


def _of_wasted_uses(effect: Effect) -> Iterator[str]:
    """Powers that spend a use, or their owner's turn, on nothing."""
    if (power := effect.power) is None:
        return
    words = {name.word for name in names_within(effect)}
    takes_several_wilds = power.trigger == "wild" and effect.per_turn is None
    if takes_several_wilds and (effect.uses or 0) > 1 and "wilds_used" not in words:
        yield (
            "two wilds in one turn spend two uses, but the power acts once; add `per_turn: 1`, "
            "or multiply its amount by wilds_used"
        )
    only_cures = set(power.deeds) - {"add", "set"} == {"cure"} and not power.followers
    is_scarce = effect.uses is not None or power.up_to is not None or power.trigger == "action"
    ends_its_own_status = effect.source in power.cure and effect.uses is None
    asks_who_needs_it = words & {"has", "has_mine", "gave"}
    if only_cures and is_scarce and not (asks_who_needs_it or ends_its_own_status):
        yield (
            "the cure is spent even on one who doesn't need it; "
            f"add `only: it.has({power.cure[0]})`"
        )


def _of_a_power(effect: Effect, power: Power) -> Iterator[str]:
    timing, names = TRIGGERS[power.trigger], set(names_within(effect))
    if power.roll is not None and Name("roll_hits") not in names:
        yield "the roll changes nothing, as no amount uses roll_hits"
    has_fallen = Operation("==", (Name("dice"), 0)) in conditions(effect.when)
    if has_fallen and timing.phase == "turn" and not power.even_if_felled:
        yield "`dice == 0` never holds, as the fallen fire no such power; write `trigger: falls`"
    if timing.phase == "step" and Name("turn") in names:
        yield "`turn` is 0 outside a fight; for the length of the last one, write turns"
    is_falling = power.trigger == "would_fall" and not effect.follows_its_first
    deeds = {deed for each in effect.with_followers() if each.power for deed in each.power.deeds}
    if (effect.to == "fallen" or is_falling) and timing.in_turns and "heal" not in deeds:
        for deed in sorted(deeds.intersection(DEEDS_FOR_THE_STANDING)):
            yield f"`{deed}` does nothing to one who stays fallen; add a heal"


def _of_the_recipients(effect: Effect, power: Power) -> Iterator[str]:
    """Deeds and saves that don't go to whom they seem to."""
    to_enemies = effect.to in RECIPIENTS and set(RECIPIENTS[effect.to].sides) == {"enemy"}
    if to_enemies:
        formulas = (*(a for deed, a in power.amounts if deed in ("wound", "hit")), power.unless)
        savers = {name.subject for name in names_within(formulas) if name.word == "saves"}
        if savers == {"target"} and effect.to != "target":
            yield "the target makes the save for everybody; for each one's own, write it.saves(TAG)"
        elif savers == {""} and not any(name.word == "saves" for name in names_in(power.unless)):
            yield "the owner makes the save; for the victim's, write it.saves(TAG)"
        if power.deeds == ["add"] and not power.followers and len(power.add) == 1:
            ((changed, _),) = power.add
            if changed.word in ("rating", "toughness", "armor") and not changed.subject:
                what = changed.word
                yield f"`add` changes the owner's {what}; for the enemy's, write it.{what}"
    for follower in power.followers:
        deeds = set(follower.power.deeds if follower.power and follower.follows_its_first else ())
        if to_enemies and "heal" in deeds and any(follower is each for each in power.then):
            yield "a `then` without `to` heals the enemy; add `to: self`"
        if effect.to == "self" and power.trigger in ("action", "wild") and deeds & {"wound", "hit"}:
            yield "a row or `then` without `to` harms its owner; add `to: enemies`, or `to: self`"


def _of_a_condition(when: Formula) -> Iterator[str]:
    """`d6 == 1 or d6 == 6` looks like one throw, but is two."""
    if not isinstance(when, Operation) or when.operator not in ("and", "or"):
        return
    for operand in when.operands:
        yield from _of_a_condition(operand)
    left, right = (_test_of_a_throw(operand) for operand in when.operands)
    is_one_throw = len(set(names_in(when))) == 1
    if left and right and left[0] == right[0] and left[1] != right[1] and not is_one_throw:
        yield (
            f"`when` throws {left[0]} anew each time that it is written; for one throw, "
            f"write a range such as 3 <= {left[0]} <= 4, or a `table`"
        )


def _halves_of_a_throw(whens: Iterable[Formula]) -> Iterator[str]:
    """`d6 <= 2` here and `d6 >= 3` there look like halves of one throw. Yields such dice."""
    tests = [
        test for when in whens for part in conditions(when) if (test := _test_of_a_throw(part))
    ]
    for (dice, totals), (other_dice, others) in combinations(tests, 2):
        if dice == other_dice and not totals & others:
            yield dice


def _test_of_a_throw(condition: Formula) -> tuple[str, set[int]] | None:
    """For a condition on one throw of plain dice: the dice, and the totals that meet it."""
    names = list(names_in(condition))
    if len(names) != 1 or names[0].word != PLAIN_DICE:
        return None
    totals = _totals_of(names[0])
    return names[0].argument, set(totals[evaluate(condition, lambda _: totals) != 0].tolist())


def _values(formula: Formula) -> set[int] | None:
    """All that a formula of plain dice and numbers can come to. None for any other formula."""
    throws = list(dict.fromkeys(names_in(formula)))
    if not throws or any(name.word != PLAIN_DICE for name in throws):
        return None
    totals = list(map(_totals_of, throws))
    if len(throws) > _MOST_DICE_TERMS or math.prod(map(len, totals)) > _MOST_THROWS:
        return None
    by_throw = dict(zip(throws, np.ix_(*totals), strict=True))
    return set(np.ravel(evaluate(formula, by_throw.__getitem__)).tolist())


def _totals_of(dice: Name) -> NDArray[np.int64]:
    count, sides = dice_and_sides(dice.argument)
    return np.arange(count, count * sides + 1)
