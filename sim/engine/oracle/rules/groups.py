"""When a group of effects acts, and on whom. Groups with and without a trigger share all this."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from sim.engine.ir import signed
from sim.engine.ir.signed import Number
from sim.engine.ir.tracer import Value, any_of, minus, never, no, unless
from sim.engine.oracle.plan import HEROES, Effect, Status
from sim.engine.oracle.rules.scope import About, Scope
from sim.engine.oracle.rules.state import Fighter, Key, State

_GROUPS_A_SOURCE = 64  # More than a combatant or a status can have.


class Group(NamedTuple):
    owner: Key | None  # None for the party's own powers
    effect: Effect
    slot: int  # among its owner's own effects, or among its status's
    status: Status | None = None

    @property
    def number(self) -> int:
        """From 1, and different for all the groups of one owner."""
        return (self.status.number + 1 if self.status else 0) * _GROUPS_A_SOURCE + self.slot + 1

    def about(self, it: Key | None = None) -> About:
        return About(self.effect, self.owner, it)


class Activity(NamedTuple):
    """Whether a group is active, or can fire."""

    group: Group
    active: Value
    recipients: list[tuple[Fighter, Value]]  # each with whether it is one, if the group is active


def groups_of(fighter: Fighter, statuses: Iterable[Status]) -> Iterator[Group]:
    """Those of its specialties, and then those that these statuses would lend it."""
    for index, effect in enumerate(fighter.plan.effects):
        yield Group(fighter.key, effect, index)
    for status in statuses:
        for index, effect in enumerate(status.effects):
            yield Group(fighter.key, effect, index, status)


def borne(fighter: Fighter, statuses: Mapping[str, Status]) -> list[Status]:
    """The statuses that it may bear now."""
    return [status for name, status in statuses.items() if not never(fighter.statuses.get(name, 0))]


def uses_left(group: Group, state: State) -> Value:
    return (state.fighter(group.owner).uses if group.owner else state.uses).get(group.slot, 0)


def activity(group: Group, scope: Scope, allowed: Value = 1) -> Activity:
    """It is active if its owner stands, `when` holds, and it has a recipient and a use left."""
    effect, active = group.effect, allowed
    if effect.held is not None:
        active &= effect.held > 0
    if group.owner:
        owner = scope.state.fighter(group.owner)
        active &= _is_present(owner, effect, scope)
        if group.status:
            active &= owner.statuses.get(group.status.name, 0) > 0
    if effect.uses is not None and effect.wild is None:
        active &= uses_left(group, scope.state) > 0
    if not never(active):
        active &= scope.when(effect.when, group.about())
    if never(active):
        return Activity(group, 0, [])
    recipients = _recipients(group, scope)
    return Activity(group, active & any_of(flag for _, flag in recipients), recipients)


def _is_present(owner: Fighter, effect: Effect, scope: Scope) -> Value:
    """Whether it stands or, if that is enough for this power, was felled in step 5."""
    if effect.even_if_felled and scope.exchange:
        harm = scope.exchange.harms[owner.key]
        return owner.stands | unless(harm.before.stands, harm.after.stands)
    return owner.stands


def _recipients(group: Group, scope: Scope) -> list[tuple[Fighter, Value]]:
    power, found = group.effect.power, []
    deeds = [deed for deed, _ in power.amounts] if power else []
    only_heals = power and deeds == ["heal"] and not (power.give or power.cure)
    for fighter, flag in _candidates(group, scope):
        if not never(flag):
            flag &= scope.holds(group.effect.only, group.about(fighter.key))
            flag &= fighter.wounded if only_heals else 1
        if not never(flag):
            found.append((fighter, flag))
    return found


def _candidates(group: Group, scope: Scope) -> list[tuple[Fighter, Value]]:
    """Those whom its `to` names."""
    us, me = group.owner or (HEROES, -1)
    side, enemies = scope.state.sides[us], scope.state.sides[1 - us]
    # Any other group is active only while its owner stands.
    i_stand = side[me].stands if group.effect.even_if_felled else 1
    match group.effect.to:
        case "self":
            return [(side[me], i_stand)]
        case "side":
            return [(ally, i_stand if ally.position == me else ally.stands) for ally in side]
        case "allies":
            return [(ally, ally.stands) for ally in side if ally.position != me]
        case "fallen":
            return [(ally, no(ally.stands)) for ally in side if ally.position != me]
        case "target":
            return [(e, e.stands & scope.aims[us].at(me, e.position)) for e in enemies]
        case "attackers":
            return [(e, e.stands & scope.aims[1 - us].at(e.position, me)) for e in enemies]
    return [(enemy, enemy.stands) for enemy in enemies]


def spend(state: State, spent: Iterable[tuple[Group, Value]]) -> State:
    """Takes these many uses from these groups."""
    by_owner: dict[Key | None, dict[int, Value]] = {}
    for group, amount in spent:
        if group.effect.uses is not None:
            by_owner.setdefault(group.owner, {})[group.slot] = amount
    if not by_owner:
        return state

    def left(uses: Mapping[int, Value], owner: Key | None) -> dict[int, Value]:
        amounts = by_owner.get(owner, {})
        return {index: minus(had, amounts.get(index, 0)) for index, had in uses.items()}

    state = state.with_each(lambda fighter: fighter._replace(uses=left(fighter.uses, fighter.key)))
    return state._replace(uses=left(state.uses, None))


class Boost(NamedTuple):
    """What one group adds to one recipient's roll. Both numbers are 0 where it doesn't reach it."""

    group: Group
    dice: Number
    armor: Number


def boosts(activities: Iterable[Activity], scope: Scope) -> dict[Key, list[Boost]]:
    """By recipient."""
    found: dict[Key, list[Boost]] = {}
    for group, active, recipients in activities:
        effect = group.effect
        if not effect.boosts:
            continue
        for fighter, flag in recipients:
            dice, armor = (
                signed.only_if(active & flag, scope.number(formula, group.about(fighter.key)))
                for formula in (effect.bonus_dice, effect.armor)
            )
            found.setdefault(fighter.key, []).append(Boost(group, dice, armor))
    return found
