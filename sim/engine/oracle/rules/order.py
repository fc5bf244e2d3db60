"""A side's order, which breaks every tie: as listed, or shuffled afresh for each fight."""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise

from sim.engine.ir.tracer import (
    Value,
    equal,
    highest,
    least,
    minus,
    most,
    no,
    select,
    total,
    unless,
    where,
)
from sim.engine.oracle.rules.dice import AIMING, Dice, Occasion, Stream
from sim.engine.oracle.rules.state import Fighter, Side


def shuffled(side: Side, fresh: bool, step: int, dice: Dice) -> list[Fighter]:
    """Each member in turn takes a random place among those before it.

    If the side is `fresh`, members of one name are alike, and so keep their order among themselves.
    """
    kinds: dict[object, list[Fighter]] = {}
    for member in side:
        kinds.setdefault(member.plan.name if fresh else member.position, []).append(member)
    largest, *others = sorted(kinds.values(), key=len, reverse=True)
    places: dict[int, Value] = {member.position: k for k, member in enumerate(largest)}
    for kind in others:
        for count, member in enumerate(kind):
            stream = Stream(member.key, AIMING, Occasion("shuffle", step))
            new = dice.pick(stream, len(places) + 1)
            places = {position: place + (place >= new) for position, place in places.items()}
            for earlier in (other.position for other in kind[:count]):
                places[earlier], new = least(places[earlier], new), most(places[earlier], new)
            places[member.position] = new
    return [member._replace(place=places[member.position]) for member in side]


def lined_up(values: Sequence[Value], side: Side) -> list[Value]:
    """Values that go by position, in the side's order."""
    if _as_listed(side):
        return list(values)
    places = [member.place for member in side]
    return [select(place, places, values) for place in range(len(side))]


def by_position(values: Sequence[Value], side: Side) -> list[Value]:
    """The reverse of `lined_up`."""
    if _as_listed(side):
        return list(values)
    return [select(member.place, range(len(side)), values) for member in side]


def sort_keys(wanted: str, members: Side) -> list[Value]:
    """Keys that put the `weakest` or the `strongest` first, or else leave it to the order."""
    if wanted == "weakest":
        return [member.dice for member in members]
    if wanted == "strongest":
        return largest_first([member.dice for member in members])
    return [0] * len(members)


def largest_first(values: Sequence[Value]) -> list[Value]:
    top = max(map(highest, values))
    return [minus(top, value) for value in values]


def first_in_line(keys: Sequence[Value], eligible: Sequence[Value], members: Side) -> list[Value]:
    """Flags the eligible member with the least key. `members` may be a part of a side."""
    if len(members) == 1:
        return list(eligible)
    keys = _tie_broken(keys, members)
    beyond = max(map(highest, keys))
    best = reduce(least, [where(may, key, beyond) for key, may in zip(keys, eligible, strict=True)])
    flags = [may & equal(key, best) for key, may in zip(keys, eligible, strict=True)]
    if not _as_listed(members):  # No two keys are equal, then.
        return flags
    found: Value = 0
    for k, flag in enumerate(flags):
        flags[k], found = unless(flag, found), found | flag
    return flags


def places_in_line(keys: Sequence[Value], eligible: Sequence[Value], members: Side) -> list[Value]:
    """The eligible are numbered from 1 by their keys, and the others get 0."""
    keys = _tie_broken(keys, members)

    def not_behind(other: int, member: int) -> Value:
        sooner = keys[other] < keys[member] if other > member else no(keys[other] > keys[member])
        return eligible[other] & sooner

    everyone = range(len(members))
    return [total(not_behind(other, k) for other in everyone) * eligible[k] for k in everyone]


def numbered(eligible: Sequence[Value]) -> list[Value]:
    """The eligible are numbered from 1 as they come, and the others get 0."""
    places = []
    so_far: Value = 0
    for may in eligible:
        so_far += may
        places.append(so_far * may)
    return places


def _as_listed(members: Side) -> bool:
    places = [member.place for member in members]
    return all(isinstance(place, int) for place in places) and all(
        a < b for a, b in pairwise(places)
    )


def _tie_broken(keys: Sequence[Value], members: Side) -> Sequence[Value]:
    if _as_listed(members):
        return keys
    places = max(highest(member.place) for member in members) + 1
    return [key * places + member.place for key, member in zip(keys, members, strict=True)]
