"""The orders of a hero's specialties that could give different odds."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import combinations, permutations

from sim.engine.oracle.plan import CombatantPlan, Effect
from sim.scenario.schema.groups import Group

MOST_RIVALS = 6  # in one build, which can then have 720 orders


def rivals_in(
    specialties: Sequence[str], who: CombatantPlan, definitions: Mapping[str, list[Group]]
) -> list[tuple[str, str]]:
    """The pairs of its specialties of which it could matter which comes first."""
    effects = {name: [e for e in who.effects if e.source == name] for name in specialties}
    has_companion = {name: any(g.companion for g in definitions[name]) for name in specialties}
    return [
        (one, other)
        for one, other in combinations(specialties, 2)
        if (who.companions and has_companion[one] and has_companion[other])
        or any(_compete(a, b) for a in effects[one] for b in effects[other])
    ]


def orders_that_differ(
    specialties: Sequence[str], rivals: Sequence[tuple[str, str]]
) -> list[list[str]]:
    """One order for each way that the rivals can stand to each other. The listed one is first."""
    places = [k for k, name in enumerate(specialties) if any(name in pair for pair in rivals)]
    found: dict[tuple[bool, ...], list[str]] = {}
    for moved in permutations(specialties[k] for k in places):
        at = dict(zip(places, moved, strict=True))
        order = [at.get(k, name) for k, name in enumerate(specialties)]
        found.setdefault(tuple(order.index(a) < order.index(b) for a, b in rivals), order)
    return list(found.values())


def _compete(one: Effect, other: Effect) -> bool:
    if (one.task is None) != (other.task is None):
        return False
    shared = set(_claims(one)) & set(_claims(other))
    if one.wild is not None and one.wild == other.wild and one.uses is other.uses is None:
        shared.discard("wilds")  # Whichever takes a wild, it comes to the same.
    return bool(shared)


def _claims(effect: Effect) -> Iterator[Hashable]:
    """What an effect needs that goes to the first listed, or to the last."""
    if effect.takes_wilds:
        yield "wilds"
    if effect.trigger in ("action", "before_fight", "after_fight"):
        yield effect.trigger
    for number, _ in effect.faces:
        yield "face", number
