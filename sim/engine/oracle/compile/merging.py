"""Give plans one shape, though their specialties or the sizes of their sides differ.

A combatant gets, in every cell of a sweep, all the effects that it has in any, each marked with
whether it is `held` there. A small fight gets the members of a larger one, marked as taking no
part. The marks are numbers, so one program serves all. It rolls the same dice, and only takes a few
more steps, which is cheaper than tracing if each shape has few trials.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TypeAlias

import numpy as np

from sim.engine.oracle.compile.shape import FEW, rounded_up_amounts, shape_keys
from sim.engine.oracle.mentions import mentions_of
from sim.engine.oracle.plan import Adventure, CombatantPlan, Effect, Fight, Step
from sim.engine.runtime.columns import Columns

Effects: TypeAlias = tuple[Effect, ...]
Side: TypeAlias = tuple[CombatantPlan, ...]

_TRIALS_OF_A_TRACE = 60_000  # About so many take as long as tracing their shape.
_MOST_EFFECTS, _MOST_BONUS = 16, 5  # Merged bonuses add up in the bounds of a roll.


def with_merged_specialties(plans: Columns[Adventure], trials: int) -> Columns[Adventure]:
    """Plans that give the same tallies as these. Each is to be sampled `trials` times at most."""
    shapes = len(np.unique(shape_keys(plans)))
    if plans[0].detail or len(plans) * trials > shapes * _TRIALS_OF_A_TRACE:
        return plans
    unions = _unions(who for side in _sides(plans) if len(side) <= FEW for who in side)

    @cache
    def merged(who: CombatantPlan) -> CombatantPlan:
        return who._replace(effects=_marked(who.effects, unions[who.name]))

    def side(members: Side) -> Side:
        few = len(members) <= FEW
        return tuple(merged(who) if few and who.name in unions else who for who in members)

    def steps(old: tuple[Step, ...]) -> tuple[Step, ...]:
        return tuple(s._replace(foes=side(s.foes)) if isinstance(s, Fight) else s for s in old)

    fields = plans.fields
    changed = {"heroes": fields["heroes"].mapped(side), "steps": fields["steps"].mapped(steps)}
    return Columns(Adventure, (fields | changed).values())


def within(plan: Adventure, larger: Adventure) -> Adventure:
    """A lone fight with the shape of a larger one, whose sides begin with its own.

    Its figures stay the same, except those of single combatants. Where the added members could
    change its dice, it comes back as it is.
    """
    (fight,), (other,) = plan.fights, larger.fights
    mentions, names = mentions_of(larger), {hero.name for hero in larger.heroes}
    # A shuffle goes by who is alike, and the summoned take the places after all others.
    is_safe = len(larger.heroes) in (len(plan.heroes), len(names)) and not other.allies
    is_safe &= len({foe.name for foe in other.foes}) == 1 and not mentions.musters
    if not is_safe or mentions.first:
        return plan

    def marked(own: Side, everyone: Side) -> Side:
        members = (*own, *everyone[len(own) :])
        return tuple(who._replace(takes_part=int(k < len(own))) for k, who in enumerate(members))

    fight = fight._replace(foes=marked(fight.foes, other.foes))
    return plan._replace(heroes=marked(plan.heroes, larger.heroes), steps=(fight,))


def _sides(plans: Columns[Adventure]) -> Iterator[Side]:
    yield from plans.fields["heroes"].values
    for steps in plans.fields["steps"].values:
        yield from (step.foes for step in steps if isinstance(step, Fight))


def _unions(combatants: Iterable[CombatantPlan]) -> dict[str, list[Effect]]:
    """By name, the shapes of all the effects of each combatant that is worth merging."""
    versions: dict[str, dict[Effects, None]] = defaultdict(dict)
    for who in dict.fromkeys(combatants):
        versions[who.name][tuple(map(rounded_up_amounts, who.effects))] = None
    unions = {}
    for name, lists in versions.items():
        specialties = {tuple(effect.source for effect in effects) for effects in lists}
        if len(specialties) > 1 and all(_can_merge(e) for effects in lists for e in effects):
            unions[name] = _union(lists)
    return {name: union for name, union in unions.items() if len(union) <= _MOST_EFFECTS}


def _can_merge(effect: Effect) -> bool:
    """Whether merging this effect leaves the dice unchanged, and the bounds of a roll small.

    Powers and wards are left alone, and an early effect changes which targets are picked.
    """
    small = isinstance(effect.bonus_dice, int) and effect.bonus_dice <= _MOST_BONUS
    is_passive = not (effect.power or effect.ward or effect.explode or effect.is_early)
    return small and is_passive and effect.to == "self"


def _union(lists: Iterable[Effects]) -> list[Effect]:
    """A list that has each of these in it, in order: the order of effects matters."""
    union: list[Effect] = []
    for effects in lists:
        place = 0
        for effect in effects:
            if effect not in union[place:]:
                union.append(effect)
            place = union.index(effect, place) + 1
    return union


def _marked(own: Effects, union: list[Effect]) -> Effects:
    marked, place = [effect._replace(held=0) for effect in union], 0
    for effect in own:
        place = union.index(rounded_up_amounts(effect), place) + 1
        marked[place - 1] = effect._replace(held=1)
    return tuple(marked)
