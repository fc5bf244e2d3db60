"""What can be wrong with a whole plan, though each of its parts is right."""

from collections.abc import Iterator
from functools import lru_cache

from sim.engine.ir.formula import Formula, Name, Operation
from sim.engine.oracle.compile.programs import programs_for
from sim.engine.oracle.compile.shape import shape_of
from sim.engine.oracle.plan import (
    FOES,
    HEROES,
    Adventure,
    CombatantPlan,
    Effect,
    Fight,
    LimitError,
    Rest,
    Task,
    statuses_in,
)
from sim.errors import quoted

_FEW_PAIRS = 20_000  # Plain fights with no more pairs of combatants than this are quick to trace.


def faults_of(plan: Adventure | Task) -> Iterator[tuple[str | None, str]]:
    """Each fault: the specialty, status or power that is to blame, if one is, and the cause."""
    if isinstance(plan, Task):
        return
    plain = is_plain(plan)
    if not plain:
        yield from _latecomers(plan)
        yield from _fleeing_heroes(plan)
    if plain and sum((len(plan.heroes) + len(f.foes)) ** 2 for f in plan.fights) <= _FEW_PAIRS:
        return
    try:
        programs_for(shape_of(plan), exact=False)
    except LimitError as error:
        cause, effect = error.args
        yield effect.source if effect else None, cause


def is_plain(plan: Adventure | Task) -> bool:
    """Whether it has no power or formula. The limits on its parts then bound the whole."""
    if isinstance(plan, Adventure):
        only_fights = all(step.when == 1 and isinstance(step, Fight | Rest) for step in plan.steps)
        if plan.powers or not only_fights:
            return False
    return all(map(_is_plain_combatant, plan.combatants))


@lru_cache(maxsize=4096)
def _is_plain_combatant(who: CombatantPlan) -> bool:
    return who.arrives is None and all(map(_is_plain_effect, who.effects))


def _is_plain_effect(effect: Effect) -> bool:
    numbers = isinstance(effect.bonus_dice, int) and isinstance(effect.armor, int)
    own = effect.to == "self" and effect.only == 1 and not (effect.power or effect.is_early)
    return numbers and own and all(part in _MAPPED or is_a_tag(part) for part in conditions(effect))


_FLAGS = [Name(word) for word in ("attacking", "wounded", "first_turn", "outnumbered")]
_MAPPED = {*_FLAGS, *(Operation("not", (flag,)) for flag in _FLAGS)}


def is_a_tag(condition: Formula) -> bool:
    """Whether it says that the target has some tag."""
    return isinstance(condition, Name) and (condition.subject, condition.word) == (
        "target",
        "tagged",
    )


def conditions(effect: Effect) -> set[Formula]:
    """The parts of its `when` that must all hold."""
    found, waiting = set(), [effect.when]
    while waiting:
        part = waiting.pop()
        if isinstance(part, Operation) and part.operator == "and":
            waiting += part.operands
        elif part != 1:
            found.add(part)
    return found


def _latecomers(plan: Adventure) -> Iterator[tuple[None, str]]:
    for hero in plan.heroes:
        if hero.arrives is not None:
            yield None, f"{quoted(hero.name)} has `arrives`, which is only for foes"
    for fight in plan.fights:
        if fight.foes and all(foe.arrives is not None for foe in fight.foes):
            late = quoted(fight.foes[0].name)
            yield None, f"some foe must be there from the start, but all beside {late} arrive too"


def _fleeing_heroes(plan: Adventure) -> Iterator[tuple[str, str]]:
    statuses = statuses_in(plan)
    foes = (foe for fight in plan.fights for foe in fight.foes)
    waiting = [(HEROES, effect) for hero in plan.heroes for effect in hero.effects]
    waiting += [(FOES, effect) for foe in foes for effect in foe.effects]
    waiting += [(HEROES, effect) for effect in plan.effects]
    seen = set(waiting)
    while waiting:
        side, effect = waiting.pop()
        if effect.power is None or (side == FOES and not effect.in_fights):
            continue
        reached = 1 - side if effect.to in ("target", "attackers", "enemies") else side
        if reached == HEROES and "flee" in dict(effect.power.amounts):
            yield effect.source, "a hero could receive this `flee`, but only foes can flee"
        given = (statuses[name] for name in effect.power.give if name in statuses)
        lent = {(reached, each) for status in given for each in status.effects} - seen
        seen |= lent
        waiting += lent
