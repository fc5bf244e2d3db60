"""A side's order, which breaks every tie: as listed, or shuffled afresh for each fight."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import pairwise

from sim.engine.ir.tracer import (
    Value,
    add,
    equal,
    highest,
    least,
    minus,
    most,
    never,
    no,
    select,
    total,
    unless,
    where,
)
from sim.engine.oracle.plan import HEROES
from sim.engine.oracle.rules.dice import PICKING, Dice, Stream
from sim.engine.oracle.rules.state import LEFT_OUT, Fighter, Side


def shuffled(side: Side, alike: bool, occasion: object, dice: Dice) -> list[Fighter]:
    """Each member in turn takes a random place among those before it. The summoned stay last.

    If members of one name are `alike`, they keep their order among themselves, which changes no
    odds and leaves the solver fewer orders to follow. Those left out of the fight go to the end.
    """
    kinds: dict[object, list[Fighter]] = {}
    for member in side:
        if member.plan.guest != "summoned":
            name = (member.plan.name, member.plan.guest) if alike else member.position
            kinds.setdefault(name, []).append(member)
    if len(kinds) < 2:
        return list(side)
    largest, *others = sorted(kinds.values(), key=len, reverse=True)
    places: dict[int, Value] = {member.position: k for k, member in enumerate(largest)}
    taking_part = total(member.away != LEFT_OUT for member in largest)
    for kind in others:
        for count, member in enumerate(kind):
            takes_part = member.away != LEFT_OUT
            taking_part += takes_part
            picked = dice.pick(
                Stream(member.key, PICKING, ("shuffle", occasion)), taking_part * takes_part
            )
            new, last = where(takes_part, picked, len(places)), len(places)
            places = {k: add(place, place >= new, last) for k, place in places.items()}
            for earlier in (other.position for other in kind[:count]):
                places[earlier], new = least(places[earlier], new), most(places[earlier], new)
            places[member.position] = new
    return [member._replace(place=places.get(member.position, member.place)) for member in side]


def is_ahead(one: Fighter, other: Fighter) -> Value:
    """Heroes come before foes, and each side goes in its order."""
    return one.place < other.place if one.side == other.side else int(one.side < other.side)


def in_order(members: Iterable[Fighter], first: int = HEROES) -> list[tuple[Fighter, Value]]:
    """Some fighters one after another, for a rule in which each depends on those before it.

    Each comes with whether it is its turn. Where a shuffle decides the order, every member is
    offered every place, so the rule must change nothing unless that flag is set.
    """
    return [offer for offers in by_place(members, first) for offer in offers]


def by_place(members: Iterable[Fighter], first: int = HEROES) -> list[list[tuple[Fighter, Value]]]:
    """For each place in the order of some fighters: who could have it, and whether each has."""
    everyone, places = list(members), []
    for side in ([m for m in everyone if m.side == side] for side in (first, 1 - first)):
        ranks = [total(is_ahead(other, member) for other in side) for member in side]
        for place in range(len(side)):
            offers = ((m, equal(rank, place)) for m, rank in zip(side, ranks, strict=True))
            places.append([(member, now) for member, now in offers if not never(now)])
    return places


def shared_out(
    stock: Value, wants: Sequence[Value], comes_first: Callable[[int, int], Value]
) -> list[Value]:
    """Each takes what it wants, from what those before it have left of a stock."""
    wanting = [] if never(stock) else [k for k, want in enumerate(wants) if not never(want)]
    shares: list[Value] = [0] * len(wants)
    for k in wanting:
        ahead = total(wants[other] * comes_first(other, k) for other in wanting if other != k)
        shares[k] = least(wants[k], minus(stock, ahead))
    return shares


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


def lined_up_by(wanted: str, members: Side) -> tuple[list[Value], Side]:
    """Keys that put the `weakest` or the `strongest` first, and the members who break their ties.

    `first` goes by the list and not by any shuffle. The summoned are last, in their order.
    """
    if wanted == "weakest":
        return [member.dice for member in members], members
    if wanted == "strongest":
        return largest_first([member.dice for member in members]), members
    assert wanted == "first", wanted
    listed = [m if m.plan.guest == "summoned" else m._replace(place=m.position) for m in members]
    return [0] * len(members), listed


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


def first_few(
    how_many: Value, keys: Sequence[Value], eligible: Sequence[Value], members: Side
) -> list[Value]:
    """Flags so many of the eligible members, those with the least keys."""
    if highest(how_many) <= 1:
        return [flag & how_many for flag in first_in_line(keys, eligible, members)]
    places = places_in_line(keys, eligible, members)
    return [may & (place <= how_many) for may, place in zip(eligible, places, strict=True)]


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
