"""When a group of effects acts, and on whom. Groups with and without a trigger share all this."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from sim.engine.ir import signed
from sim.engine.ir.signed import Number
from sim.engine.ir.tracer import Value, any_of, minus, never, unless
from sim.engine.oracle.plan import HEROES, Effect, Status
from sim.engine.oracle.rules.scope import About, Scene, Scope
from sim.engine.oracle.rules.state import Fighter, Game, Group, Key, party_counter
from sim.engine.oracle.vocabulary import GIVER, PARTY_COUNTER, RECIPIENTS, TRIGGERS, Members


class Activity(NamedTuple):
    """Whether a group is active, or fires."""

    group: Group
    active: Value
    recipients: Members  # each with whether it is one, if the group is active


def borne(fighter: Fighter, game: Game) -> list[Status]:
    """The statuses that it may bear now."""
    held = fighter.statuses
    return [s for name, s in game.statuses.items() if not never(held.get(name, 0))] if held else []


def groups_of(fighter: Fighter, statuses: Iterable[Status]) -> Iterator[Group]:
    """Its own groups, and then those that these statuses would lend it."""
    for index, effect in enumerate(fighter.plan.effects):
        yield Group(fighter.key, effect, index)
    for status in statuses:
        for index, effect in enumerate(status.effects):
            yield Group(fighter.key, effect, index, status)


def groups_in(scope: Scope, wanted: Callable[[Effect], object]) -> list[Group]:
    """The groups of some sort that anybody may have now."""
    game = scope.scene.game
    everyone = (groups_of(fighter, borne(fighter, game)) for fighter in scope.state.everyone)
    return [group for groups in everyone for group in groups if wanted(group.effect)]


def is_held(group: Group, scope: Scope) -> Value:
    """Whether its owner has it now, standing or not."""
    held = 1 if group.effect.held is None else group.effect.held > 0
    if group.owner and group.status:
        return held & scope.state.fighter(group.owner).has(group.status.name)
    return held


def is_ready(group: Group, scope: Scope) -> Value:
    """Whether its owner has it, is there to use it, and has a use left."""
    effect, ready = group.effect, is_held(group, scope)
    holder = scope.state.fighter(group.owner) if group.owner else scope.state
    if isinstance(holder, Fighter) and not is_of_falling(effect):
        felled = scope.scene.toll.felled if effect.even_if_felled and scope.scene.toll else {}
        ready &= holder.stands | felled.get(holder.key, 0)
    if effect.uses is not None and effect.wild is None:
        ready &= holder.uses.get(group.slot, 0) > 0
    return ready & has_more_to_summon(group, scope)


def has_more_to_summon(group: Group, scope: Scope) -> Value:
    power = group.effect.power
    if not (power and power.summon and power.most is not None):
        return 1
    holder = scope.state.fighter(group.owner) if group.owner else scope.state
    return holder.brought.get(summoner_name(group), 0) < power.most


def summoner_name(group: Group) -> str:
    """A row fires for each recipient, but all those firings share one `most`."""
    return f"{group.name} {[part for part in group.path if not isinstance(part, tuple)]}"


def is_of_falling(effect: Effect) -> bool:
    return effect.power is not None and TRIGGERS[effect.power.trigger].phase == "falling"


def is_wanted(group: Group, scope: Scope, about: About) -> Value:
    """Whether its `when` holds, and its player chooses to use it."""
    effect = group.effect
    if effect.when == 1 and effect.use_when == 1:
        return 1
    about = about._replace(reserved=_reserved_before(group, scope.scene))
    if never(wanted := scope.when(effect.when, about._replace(key="when"))):
        return 0
    return wanted & scope.when(effect.use_when, about._replace(key="use_when"))


def is_suitable(group: Group, scope: Scope, about: About) -> Value:
    """Whether `about.it` meets the group's `only`, and its player chooses to use it on that one."""
    effect = group.effect
    if effect.only == 1 and effect.use_on == 1:
        return 1
    if never(suits := scope.holds(effect.only, about._replace(key="only"))):
        return 0
    return suits & scope.holds(effect.use_on, about._replace(key="use_on"))


def candidates(group: Group, scope: Scope) -> Members:
    """Those whom its `to` names, except enemies who are hidden and those who have fled."""
    effect, owner = group.effect, scope.state.fighter(group.owner) if group.owner else None
    if effect.to == "self" and owner:  # If it isn't there, the group isn't ready either.
        return [(owner, owner.stands if effect.even_if_felled else 1)]
    if effect.to == GIVER:
        found = [(giver, gave & giver.stands) for giver, gave in scope.givers(group)]
    else:
        found = RECIPIENTS[effect.to].members(scope, owner)
    us, hidden = owner.side if owner else HEROES, {} if effect.hidden else scope.scene.hidden
    found = [
        (f, unless(flag, f.fled if f.side == us else hidden.get(f.key, 0))) for f, flag in found
    ]
    return [(fighter, flag) for fighter, flag in found if not never(flag)]


def suitable(group: Group, scope: Scope, members: Members, about: About) -> Members:
    """Those of the members who are its recipients."""
    found = ((f, flag & is_suitable(group, scope, about._replace(it=f.key))) for f, flag in members)
    return [(fighter, flag) for fighter, flag in found if not never(flag)]


def activity(group: Group, scope: Scope, ready: Value) -> Activity:
    """A group without a trigger is active if it is ready and wanted, and has a recipient."""
    about = About(group)
    if never(ready) or never(ready := ready & is_wanted(group, scope, about)):
        return Activity(group, 0, [])
    recipients = suitable(group, scope, candidates(group, scope), about)
    return Activity(group, ready & any_of(flag for _, flag in recipients), recipients)


def price_of(effect: Effect) -> list[tuple[str, int]]:
    """The fixed numbers that a power takes from the party's counters."""
    adds = effect.power.add if effect.power else ()
    return [
        (name.argument, -amount)
        for name, amount in adds
        if name.word == PARTY_COUNTER and isinstance(amount, int) and amount < 0
    ]


def reserve(scene: Scene, group: Group, fires: Value) -> None:
    """Keep a power's price from those that fire after it, until it lands."""
    scene.reserved += [(group, counter, price * fires) for counter, price in _prices(group, scene)]


def _prices(group: Group, scene: Scene) -> list[tuple[str, int]]:
    prices = price_of(group.effect)
    return [(party_counter(scene.state, group.owner, name), price) for name, price in prices]


def _reserved_before(group: Group, scene: Scene) -> Mapping[str, Value]:
    return {
        counter: signed.at_least_zero(signed.total(n for _, c, n in scene.reserved if c == counter))
        for counter, _ in _prices(group, scene)
    }


def spend(scene: Scene, spent: Iterable[tuple[Group, Value]]) -> None:
    """Take so many uses from each of these groups."""
    state = scene.state
    changed: dict[Key, Fighter] = {}
    for group, amount in spent:
        if group.effect.uses is None or never(amount):
            continue
        if group.owner:
            owner = changed.get(group.owner) or state.fighter(group.owner)
            changed[group.owner] = owner._replace(uses=_less(owner.uses, group.slot, amount))
        else:
            state = state._replace(uses=_less(state.uses, group.slot, amount))
    scene.state = state.with_these(changed)


def _less(uses: Mapping[int, Value], slot: int, amount: Value) -> dict[int, Value]:
    return {**uses, slot: minus(uses.get(slot, 0), amount)}


def reached_by(activities: Iterable[Activity]) -> dict[Key, Value]:
    """Whether any of these groups reaches each combatant."""
    found: dict[Key, Value] = {}
    for _, active, recipients in activities:
        for fighter, flag in recipients:
            found[fighter.key] = found.get(fighter.key, 0) | (active & flag)
    return found


def any_active(own: Sequence[Activity], has: Callable[[Effect], object]) -> Value:
    return any_of(active for group, active, _ in own if has(group.effect))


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
        for fighter, flag in recipients if effect.boosts else ():
            dice, armor = (
                signed.only_if(active & flag, scope.number(formula, About(group, fighter.key)))
                for formula in (effect.bonus_dice, effect.armor)
            )
            found.setdefault(fighter.key, []).append(Boost(group, dice, armor))
    return found


def judge(scope: Scope, wanted: Callable[[Effect], bool]) -> list[Activity]:
    """Judge some groups without a trigger. Each that is active spends a use."""
    groups = groups_in(scope, lambda e: not (e.power or e.ward) and e.in_fights and wanted(e))
    found = [activity(group, scope, is_ready(group, scope)) for group in groups]
    spend(scope.scene, [(g, active) for g, active, _ in found if not g.effect.takes_wilds])
    return found
