"""The last deeds of a landing: statuses, counters and ratings change, and the summoned arrive."""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce

from sim.engine.ir import signed
from sim.engine.ir.formula import Name
from sim.engine.ir.tracer import (
    Value,
    any_of,
    equal,
    highest,
    least,
    minus,
    most,
    never,
    no,
    same,
    total,
    unless,
    where,
)
from sim.engine.oracle.plan import (
    HEROES,
    MOST_ARMOR,
    MOST_COUNT,
    MOST_RATING,
    CombatantPlan,
    LimitError,
)
from sim.engine.oracle.rules.events import Arrived, Changed, Summoned
from sim.engine.oracle.rules.groups import summoner_name
from sim.engine.oracle.rules.order import first_in_line, in_order
from sim.engine.oracle.rules.powers import Change, Firing
from sim.engine.oracle.rules.scope import About, Scene
from sim.engine.oracle.rules.state import AWAITED, Fighter, Game, Key, State
from sim.engine.oracle.rules.wards import wards_in
from sim.engine.oracle.vocabulary import DEEDS, check_played

check_played(DEEDS, "settling", ["cure", "give", "set", "add", "summon"])

Gifts = dict[tuple[Key, str], dict[Key | None, Value]]  # by bearer and status, and then by giver


def settle(
    scene: Scene,
    firings: Sequence[Firing],
    fallen_since: State | None = None,
    interrupts: bool = False,
) -> None:
    """Those who have fallen lose their statuses. Then come cures, gives, sets, adds and summons.

    A landing `interrupts` another if it is that of the `would_fall` powers.
    """
    before = scene.state
    if fallen_since:
        fell = (f for f in before.everyone if not same(f.dice, fallen_since.fighter(f.key).dice))
        stripped = {
            f.key: without_statuses(f, no(f.stands), scene.game) for f in fell if f.statuses
        }
        scene.state = before.with_these(stripped)
    if firings:
        _cure(scene, firings)
        _give(scene, _gifts(firings), interrupts)
        _change(scene, firings)
        landed = [firing.group for firing in firings]
        scene.reserved = [each for each in scene.reserved if not _is_among(each[0], landed)]
    scene.events.append(Changed(before, scene.state))
    if scene.can_summon:
        _summon(scene, [firing for firing in firings if firing.summons])


def _is_among(group: object, groups: Iterable[object]) -> bool:
    return any(group is other for other in groups)


def with_statuses(fighter: Fighter, statuses: Mapping[str, Value]) -> Fighter:
    """The fighter with these turns left of its statuses. One that has ended has no giver."""
    givers = {name: code * (statuses.get(name, 0) > 0) for name, code in fighter.givers.items()}
    return fighter._replace(statuses=statuses, givers=givers)


def without_statuses(
    fighter: Fighter, ends: Value, game: Game, kept: Sequence[str] = ("forever",)
) -> Fighter:
    """Where `ends`, the fighter keeps only the statuses whose `lasts` is one of those kept."""
    return with_statuses(
        fighter,
        {
            name: left if game.statuses[name].lasts in kept else left * no(ends)
            for name, left in fighter.statuses.items()
        },
    )


def _touches(scene: Scene, firing: Firing, recipient: Key) -> Value:
    """In a fight, no deed for the fallen touches one whom no heal has raised."""
    return scene.state.fighter(recipient).stands if firing.reaches_fallen and scene.in_turn else 1


def _cure(scene: Scene, firings: Sequence[Firing]) -> None:
    cured: dict[Key, Fighter] = {}
    for firing in (firing for firing in firings if firing.power.cure):
        for share in firing.shares:
            who = cured.get(share.recipient) or scene.state.fighter(share.recipient)
            stays = no(share.receives & _touches(scene, firing, who.key))
            left = {n: t * stays if n in firing.power.cure else t for n, t in who.statuses.items()}
            cured[who.key] = with_statuses(who, left)
    scene.state = scene.state.with_these(cured)


def _gifts(firings: Sequence[Firing]) -> Gifts:
    gifts: Gifts = {}
    for firing in firings:
        for share in firing.shares:
            for status, flag in share.gives.items():
                givers = gifts.setdefault((share.recipient, status), {})
                givers[firing.group.owner] = givers.get(firing.group.owner, 0) | flag
    return gifts


def _give(scene: Scene, gifts: Gifts, interrupts: bool = False, occasion: str = "given") -> None:
    scope, given = scene.now(), dict[Key, Fighter]()
    for (key, name), givers in gifts.items():
        who, status = given.get(key) or scope.state.fighter(key), scene.game.statuses[name]
        on_anyone = status.lasts == "forever" and not scene.in_turn
        if never(gets := any_of(givers.values()) & (1 if on_anyone else who.stands)):
            continue
        about = About(it=key, key=(occasion, name))
        turns = 1 if status.turns is None else most(scope.amount(status.turns, about), 1)
        who = who._replace(
            statuses={**who.statuses, name: where(gets, turns, who.statuses.get(name, 0))}
        )
        if name in scene.game.mentions.givers:
            code = where(gets, _first_giver(scope.state, who, givers), who.givers.get(name, 0))
            who = who._replace(givers={**who.givers, name: code})
        if interrupts:
            scene.just_given[key, name] = scene.just_given.get((key, name), 0) | gets
        given[key] = who
    scene.state = scene.state.with_these(given)


def _first_giver(state: State, bearer: Fighter, givers: Mapping[Key | None, Value]) -> Value:
    """The code of the first who gives a status: the bearer's enemies come before its own side."""
    members = [state.fighter(key) for key in givers if key]
    if not members:
        return 0
    sides = [int(member.side == bearer.side) for member in members]
    flags = first_in_line(sides, [givers[member.key] for member in members], members)
    codes = [member.code * flag for member, flag in zip(members, flags, strict=True)]
    return reduce(most, codes)


def _change(scene: Scene, firings: Sequence[Firing]) -> None:
    by_holder: dict[tuple[Key | None, Name], list[Change]] = {}
    for firing in firings:
        for change in firing.changes:
            if change.holder and change.what.subject == "it":
                touched = _touches(scene, firing, change.holder)
                amount = signed.only_if(touched, change.amount)
                change = change._replace(happens=change.happens & touched, amount=amount)
            by_holder.setdefault((change.holder, change.what._replace(subject="")), []).append(
                change
            )
    state = scene.state
    for (holder, what), changes in by_holder.items():
        who = state.fighter(holder) if holder else None
        if who and what.word == "rating":
            rating = least(most(_changed(who.rating, changes), 1), MOST_RATING)
            state = with_rating(state, who, rating)
        elif who and what.word == "toughness":
            toughness = least(_changed(who.toughness, changes), MOST_COUNT)
            state = state.with_these({who.key: who._replace(toughness=toughness)})
        elif who and what.word == "base_armor":
            armor, own = least(_changed(who.armor, changes), MOST_ARMOR), who.entrant.armor
            who = who._replace(armor_gained=minus(armor, own), armor_lost=minus(own, armor))
            state = state.with_these({who.key: who})
        else:
            name, counters = what.argument, (who or state).counters
            value = least(_changed(counters.get(name, 0), changes), MOST_COUNT)
            counters = {**counters, name: value}
            if who:
                state = state.with_these({who.key: who._replace(counters=counters)})
            else:
                state = state._replace(counters=counters)
            if highest(value) == MOST_COUNT and any(
                signed.bounds(c.amount)[1] > 0 for c in changes
            ):
                topped = state.topped.get(name, 0) | equal(value, MOST_COUNT)
                state = state._replace(topped={**state.topped, name: topped})
    scene.state = state


def _changed(value: Value, changes: Sequence[Change]) -> Value:
    """The highest `set` holds, and then the adds are summed. The result is at least 0."""
    if sets := [change for change in changes if change.deed == "set"]:
        highest_set = reduce(most, (signed.at_least_zero(change.amount) for change in sets))
        value = where(any_of(change.happens for change in sets), highest_set, value)
    adds = signed.total(change.amount for change in changes if change.deed == "add")
    return signed.at_least_zero(signed.add(value, adds))


def with_rating(state: State, who: Fighter, rating: Value) -> State:
    """One who stands gains dice as its rating rises, and has no more dice than its rating."""
    dice = least(who.dice + minus(rating, who.rating) * who.stands, rating)
    drained = least(who.drained + minus(who.rating, rating), MOST_RATING)
    after = who._replace(rating=rating, dice=dice, drained=drained)
    hurt = state.hurt | (dice < who.dice) if who.is_hero else state.hurt
    return state.with_these({who.key: after})._replace(hurt=hurt)


def arrive(scene: Scene, coming: Mapping[Key, Value]) -> None:
    """Those who are awaited and now come get their dice, and the statuses of the room."""
    arrived = {}
    for key, comes in coming.items():
        who = scene.state.fighter(key)
        dice = where(comes, who.entrant.dice, who.dice)
        arrived[key] = who._replace(dice=dice, away=minus(who.away, comes))
        scene.events.append(Arrived(key, comes))
    scene.state = scene.state.with_these(arrived)
    put_under(scene, coming)


def put_under(scene: Scene, who: Mapping[Key, Value]) -> None:
    """Give the statuses of a fight's `under` to those who stand and aren't immune."""
    if not (any(scene.under) and who):
        return
    before, wards = scene.state, wards_in(scene.now())
    gifts: Gifts = {
        (key, name): {None: unless(flag, wards.keep_off(name, key, flag))}
        for key, flag in who.items()
        for name in scene.under[key[0]]
    }
    _give(scene, gifts, occasion="under")
    scene.events.append(Changed(before, scene.state))


def _summon(scene: Scene, firings: Sequence[Firing]) -> None:
    """Each side has places kept for all who could be summoned. They fill up in order."""
    kinds = {(_side_of(firing), who.name) for firing in firings for who, _ in firing.summons}
    owners = dict.fromkeys(firing.group.owner for firing in firings)
    turns: Iterable[tuple[Key | None, Value]] = [(owner, 1) for owner in owners]
    if len(kinds) > len({side for side, _ in kinds}) and None not in owners:
        fighters = (scene.state.fighter(owner) for owner in owners if owner)
        turns = [(fighter.key, now) for fighter, now in in_order(fighters)]
    before = scene.state
    for owner, now in turns:
        for firing in sorted(firings, key=lambda firing: firing.group.order):
            for who, wanted in firing.summons if firing.group.owner == owner else ():
                _keep_places(
                    scene, _side_of(firing), who, _allowed(scene, firing, who, wanted * now)
                )
    waiting = [f for f in scene.state.everyone if (f.side, f.plan.name) in kinds and f.plan.guest]
    coming = {f.key: minus(before.fighter(f.key).away, f.away) for f in waiting}
    scene.state = scene.state.with_these(
        {f.key: f._replace(away=before.fighter(f.key).away) for f in waiting}
    )
    arrive(scene, {key: comes for key, comes in coming.items() if not never(comes)})


def _side_of(firing: Firing) -> int:
    return firing.group.owner[0] if firing.group.owner else HEROES


def _allowed(scene: Scene, firing: Firing, who: CombatantPlan, wanted: Value) -> Value:
    """As many of those wanted as the power's `most` allows."""
    group, power, name = firing.group, firing.power, summoner_name(firing.group)
    if power.most is None:
        most_firings = _most_firings(firing, scene.game)
        scene.events.append(
            Summoned(group, repr(group.path) + name, who, highest(wanted) * most_firings)
        )
        return wanted
    scene.events.append(Summoned(group, name, who, power.most))
    holder = scene.state.fighter(group.owner) if group.owner else scene.state
    so_far = holder.brought.get(name, 0)
    wanted = least(wanted, minus(power.most, so_far))
    holder = holder._replace(brought={**holder.brought, name: least(so_far + wanted, power.most)})
    scene.state = (
        holder if isinstance(holder, State) else scene.state.with_these({holder.key: holder})
    )
    return wanted


def _most_firings(firing: Firing, game: Game) -> int:
    """How often a power without `most` can fire in one fight."""
    power, uses = firing.power, firing.group.effect.uses
    if power.trigger == "before_fight":
        return power.repeat
    if power.trigger == "falls" and not game.mentions.raises:
        return 1
    if uses is None:
        cause = (
            "this `summon` could go on for ever; give it `most`, the most that it brings in a fight"
        )
        raise LimitError(cause, firing.group.effect)
    return highest(uses)


def _keep_places(scene: Scene, side: int, who: CombatantPlan, wanted: Value) -> None:
    """Mark the next few who are awaited as come, and move each to the end of its side's order."""
    members = list(scene.state.sides[side])
    summoned = [k for k, f in enumerate(members) if f.plan.guest == "summoned"]
    pool = [k for k in summoned if members[k].plan.name == who.name]
    reach = total(no(members[k].away) for k in pool) + wanted
    for number, k in enumerate(pool):
        comes = equal(members[k].away, AWAITED) & (reach > number)
        if len(pool) < len(summoned):  # Otherwise they come in the order of their places.
            end = summoned[0] + least(
                total(no(members[j].away) for j in summoned), len(summoned) - 1
            )
            old = members[k].place
            for j in summoned:
                place = where(comes & equal(members[j].place, end), old, members[j].place)
                members[j] = members[j]._replace(place=where(comes, end, old) if j == k else place)
        members[k] = members[k]._replace(away=minus(members[k].away, comes))
    scene.state = scene.state.with_these({member.key: member for member in members})
