"""Whether a power fires, and who is in line to receive it."""

from collections.abc import Mapping, Sequence

from sim.engine.ir.tracer import (
    Value,
    any_of,
    never,
    no,
    unless,
)
from sim.engine.oracle.plan import Power
from sim.engine.oracle.rules.dice import PARTY
from sim.engine.oracle.rules.groups import (
    Activity,
    candidates,
    is_ready,
    is_wanted,
    price_of,
    reserve,
    spend,
    suitable,
)
from sim.engine.oracle.rules.order import in_order
from sim.engine.oracle.rules.scope import About, Scope
from sim.engine.oracle.rules.state import Group, Key
from sim.engine.oracle.rules.wards import wards_in
from sim.engine.oracle.vocabulary import Members


def line_up(
    group: Group, scope: Scope, ready: Value, about: About, members: Members | None = None
) -> Activity:
    """Whether a power that is ready and wanted fires, and on whom it could land."""
    if never(ready):
        return Activity(group, 0, [])
    members = candidates(group, scope) if members is None else members
    assert group.effect.power
    power = group.effect.power
    deeds = set(power.deeds) - {"add", "set"}
    if deeds == {"heal"}:
        members = [(f, flag & f.wounded) for f, flag in members]
    elif deeds == {"give"}:
        wards = wards_in(scope)
        members = [
            (f, flag & any_of(no(wards.keep_off(name, f.key, flag & ready)) for name in power.give))
            for f, flag in members
        ]
    elif deeds == {"reroll"}:
        members = [(f, flag & _has_dice_for(power, f.key, scope)) for f, flag in members]
    recipients = suitable(group, scope, [each for each in members if not never(each[1])], about)
    return Activity(group, ready & any_of(flag for _, flag in recipients), recipients)


def _has_dice_for(power: Power, who: Key, scope: Scope) -> Value:
    thrown = scope.scene.readings[who].throw
    return any_of(
        (dice > 0) & thrown.is_named(k, run, power.reroll)
        for k, hand in enumerate(thrown.hands)
        for run, dice in enumerate(hand)
    )


def fire(
    groups: Sequence[Group],
    scope: Scope,
    allowed: Mapping[Key, Value] | Value = 1,
    one_each: bool = False,
) -> list[Activity]:
    """Fire the powers of one moment that can, and spend their uses.

    With `one_each`, only the first of an owner's that can fire does.
    """
    by_owner: dict[Key | None, list[Group]] = {}
    for group in groups:
        by_owner.setdefault(group.owner, []).append(group)
    # Only those who pay from the party's counters can get in each other's way.
    payers = [k for k, own in by_owner.items() if k and any(price_of(g.effect) for g in own)]
    turns: list[tuple[Key | None, Value]] = [(key, 1) for key in by_owner if key not in payers]
    turns += [(f.key, now) for f, now in in_order(map(scope.state.fighter, payers))]
    found: dict[tuple[Key | None, str], Activity] = {}
    for owner, now in turns:
        free = allowed.get(owner or PARTY, 0) if isinstance(allowed, Mapping) else allowed
        for group in by_owner[owner]:
            about, ready = About(group), 0 if never(free) else free & is_ready(group, scope)
            ready = 0 if never(ready) else ready & is_wanted(group, scope, about)
            fired = line_up(group, scope, ready, about)
            if never(fired.active):
                continue
            reserve(scope.scene, group, fired.active & now)
            free = unless(free, fired.active) if one_each else free
            so_far = found.get((owner, group.name))
            active = (so_far.active if so_far else 0) | (fired.active & now)
            found[owner, group.name] = fired._replace(active=active)
    activities = [found[key] for g in groups if (key := (g.owner, g.name)) in found]
    spend(scope.scene, [(group, active) for group, active, _ in activities])
    return activities
