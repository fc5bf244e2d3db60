"""What a power that has fired does: whom it picks, and how much it does to each.

Nothing here changes a fighter. A `Firing` lists a power's deeds, which land later.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from sim.engine.ir import signed
from sim.engine.ir.formula import Name
from sim.engine.ir.signed import Number
from sim.engine.ir.tracer import (
    Value,
    any_of,
    equal,
    highest,
    least,
    most,
    never,
    total,
    unless,
    where,
)
from sim.engine.oracle.plan import MOST_COUNT, CombatantPlan, Effect, Power
from sim.engine.oracle.rules.dice import PICKING, Stream
from sim.engine.oracle.rules.events import Fired, PowerRolled
from sim.engine.oracle.rules.firing import fire, line_up
from sim.engine.oracle.rules.groups import (
    Activity,
    groups_in,
    has_more_to_summon,
    is_wanted,
    reserve,
)
from sim.engine.oracle.rules.order import by_place, first_few, lined_up_by, numbered
from sim.engine.oracle.rules.rolling import add_up, face_runs, within_limit
from sim.engine.oracle.rules.scope import About, Scope
from sim.engine.oracle.rules.state import Fighter, Group, Key, party_counter
from sim.engine.oracle.rules.wards import wards_in
from sim.engine.oracle.vocabulary import DEEDS, PARTY_COUNTER, Members, check_played

check_played(DEEDS, "firing", ["table"])


class Share(NamedTuple):
    """What a power does to one recipient. Its amounts are 0 where that one receives nothing."""

    recipient: Key
    receives: Value
    avoids: Value  # whether it was picked, but `unless` held
    amounts: Mapping[str, Value]  # by deed
    gives: Mapping[str, Value]  # by status: whether it receives that, and isn't immune


class Change(NamedTuple):
    """An `add` or a `set`. The amount is 0 where it doesn't happen."""

    deed: str
    holder: Key | None  # None for the party's own counters
    what: Name
    happens: Value
    amount: Number


class Firing(NamedTuple):
    group: Group
    power: Power
    fires: Value
    shares: list[Share]
    changes: list[Change]
    summons: list[tuple[CombatantPlan, Value]]
    kinds: tuple[str, ...]  # of its blows
    reaches_fallen: bool


class _Cast(NamedTuple):
    """A power whose roll is thrown, and which knows how many it can reach."""

    fired: Activity
    power: Power
    about: About
    up_to: Value | None


def work_out(
    scope: Scope, activities: Iterable[Activity], wilds: Mapping[tuple[Key | None, str], Value] = {}
) -> list[Firing]:
    """The deeds of powers that land together. Each is followed by its rows and its `then`s."""
    fired = [each for each in activities if not never(each.active)]
    rivals: dict[object, list[Activity]] = {}
    for each in fired:
        rivals.setdefault(_spreads_with(each.group), []).append(each)
    picked: dict[tuple[Key | None, str], tuple[_Cast, Members]] = {}
    firings: list[Firing] = []
    for group, _, _ in fired:
        if (group.owner, group.name) not in picked:
            casts = [
                _cast(scope, each, {"wilds_used": wilds.get((each.group.owner, group.name), 0)})
                for each in rivals[_spreads_with(group)]
            ]
            for cast, chosen in zip(casts, _spread_out(scope, casts), strict=True):
                picked[cast.fired.group.owner, group.name] = cast, chosen
        firings += _deeds(scope, *picked[group.owner, group.name], None)
    return firings


def _spreads_with(group: Group) -> object:
    """Powers for which this is equal spread out over their recipients."""
    power = group.effect.power
    assert power
    harms = {"hit", "wound"} & set(power.deeds)
    spreads = group.owner and power.up_to is not None and not harms and not group.effect.innate
    return group.owner[0] if spreads and group.owner else (group.owner,), group.name


def _cast(scope: Scope, fired: Activity, given: Mapping[str, Value]) -> _Cast:
    group, power = fired.group, fired.group.effect.power
    assert power
    about = About(group, given=given)
    if power.roll is not None:
        about = about._replace(given={**given, "roll_hits": _roll(scope, fired, about)})
    up_to = None if power.up_to is None else scope.amount(power.up_to, about._replace(key="up_to"))
    return _Cast(fired, power, about, up_to)


def _roll(scope: Scope, fired: Activity, about: About) -> Value:
    effect, about, faces = (
        fired.group.effect,
        about._replace(key="roll"),
        scope.scene.game.rulings.faces,
    )
    assert effect.power and effect.power.roll is not None
    formula, stream = effect.power.roll, scope.stream(about.owner, about)
    pool = within_limit(scope.amount(formula, about) * fired.active, [formula], effect, scope)
    runs = face_runs(tuple(face._replace(defends=0, wilds=0) for face in faces))
    counts = scope.scene.dice.roll(stream, 0, pool, runs)
    hits = add_up(counts, [faces[run.start - 1].hits for run in runs], highest(pool))
    scope.scene.events.append(PowerRolled(fired.group, stream, hits))
    return hits


def _spread_out(scope: Scope, casts: Sequence[_Cast]) -> list[Members]:
    """Whom each picks. Whoever an earlier owner took goes to the end of the later ones' lines."""
    if len(casts) == 1:
        return [_pick(scope, casts[0], {})]
    by_owner = {cast.fired.group.owner: cast for cast in casts}
    chosen: dict[Key | None, dict[Key, Value]] = {key: {} for key in by_owner}
    taken: dict[Key, Value] = {}
    for offers in by_place(scope.state.fighter(key) for key in by_owner if key):
        # One pick serves whoever has this place, except that a random one needs its owner's dice.
        for some in [[each] for each in offers] if casts[0].power.pick == "random" else [offers]:
            cast = _whichever([(by_owner[owner.key], now) for owner, now in some])
            for member, flag in _pick(scope, cast, taken):
                taken[member.key] = taken.get(member.key, 0) | flag
                for owner, now in some:
                    own = chosen[owner.key]
                    own[member.key] = own.get(member.key, 0) | (flag & now)
    return [
        [(member, chosen[key][member.key]) for member, _ in cast.fired.recipients]
        for key, cast in by_owner.items()
    ]


def _whichever(offers: Sequence[tuple[_Cast, Value]]) -> _Cast:
    """One cast that stands for whichever of these has its flag set. At most one has."""
    members: dict[Key, Fighter] = {}
    flags: dict[Key, Value] = {}
    fires: Value = 0
    up_to: Value = 0
    for cast, now in offers:
        assert cast.up_to is not None
        fires, up_to = fires | (cast.fired.active & now), most(up_to, cast.up_to * now)
        for member, flag in cast.fired.recipients:
            members[member.key], flags[member.key] = member, flags.get(member.key, 0) | (flag & now)
    first, recipients = offers[0][0], [(members[key], flags[key]) for key in sorted(members)]
    fired = first.fired._replace(active=fires, recipients=recipients)
    return first._replace(fired=fired, up_to=up_to)


def _pick(scope: Scope, cast: _Cast, taken: Mapping[Key, Value]) -> Members:
    """The first `up_to` of a power's line of recipients."""
    members = [fighter for fighter, _ in cast.fired.recipients]
    flags, fires = [flag for _, flag in cast.fired.recipients], cast.fired.active
    last = [taken.get(member.key, 0) for member in members]
    if cast.up_to is not None and cast.power.pick == "random":
        stream = scope.stream(cast.about.owner, cast.about._replace(key="pick"))
        flags = _at_random(scope, stream, flags, last, cast.up_to * fires)
    elif cast.up_to is not None:
        keys, line = lined_up_by(cast.power.pick, members)
        beyond = max(map(highest, keys)) + 1
        keys = [key + beyond * late for key, late in zip(keys, last, strict=True)]
        flags = first_few(cast.up_to, keys, flags, line)
    return [(member, flag & fires) for member, flag in zip(members, flags, strict=True)]


def _at_random(
    scope: Scope, stream: Stream, eligible: Sequence[Value], last: Sequence[Value], up_to: Value
) -> list[Value]:
    """Draw one at a time from those who are left. Those who go `last` wait for all the others."""
    left = list(eligible)
    for draw in range(min(highest(up_to), len(left))):
        sooner = list(map(unless, left, last))
        any_sooner = any_of(sooner)
        pool = [where(any_sooner, a, b) for a, b in zip(sooner, left, strict=True)]
        draws, its_dice = up_to > draw, stream._replace(purpose=PICKING, round=draw)
        drawn = (scope.scene.dice.pick_once(its_dice, total(pool) * draws) + 1) * draws
        left = [
            unless(may, equal(drawn, n) & draws)
            for may, n in zip(left, numbered(pool), strict=True)
        ]
    return list(map(unless, eligible, left))


def _deeds(scope: Scope, cast: _Cast, picked: Members, first: Firing | None) -> list[Firing]:
    """`first` is the power that this one follows, if it is a `then` or a row."""
    (group, fires, _), power, about, _ = cast
    shares = [_share(scope, cast, f.key, flag) for f, flag in picked if not never(flag)]
    summons = [
        (who, scope.amount(formula, about._replace(key=("summon", who.name))) * fires)
        for who, formula in power.summon
    ]
    inherits = first is not None and group.effect.follows_its_first
    kinds = power.deals or (first.kinds if first and inherits else ())
    if not kinds and group.effect.to == "target" and group.owner:
        kinds = scope.state.fighter(group.owner).plan.deals
    reaches_fallen = first.reaches_fallen if first and inherits else group.effect.to == "fallen"
    changes = list(_changes(scope, cast, shares))
    firing = Firing(group, power, fires, shares, changes, summons, kinds, reaches_fallen)
    scope.scene.events.append(Fired(firing))
    return [firing, *_followers(scope, firing, about)]


def _share(scope: Scope, cast: _Cast, recipient: Key, picked: Value) -> Share:
    power, about = cast.power, cast.about._replace(it=recipient)
    avoids = picked & scope.holds(power.unless, about._replace(key="unless"))
    if never(receives := unless(picked, avoids)):
        return Share(recipient, 0, avoids, {}, {})
    amounts = {
        deed: scope.amount(formula, about._replace(key=deed)) * receives
        for deed, formula in power.amounts
    }
    immune = {name: wards_in(scope).keep_off(name, recipient, receives) for name in power.give}
    gives = {name: unless(receives, flag) for name, flag in immune.items()}
    return Share(recipient, receives, avoids, amounts, gives)


def _changes(scope: Scope, cast: _Cast, shares: Sequence[Share]) -> Iterator[Change]:
    """Each recipient's are changed for each who receives, and any others once for the firing."""
    for deed, changes in (("set", cast.power.set), ("add", cast.power.add)):
        for what, formula in changes:
            holder, kept_as = cast.fired.group.owner, what
            if what.word == PARTY_COUNTER:
                name = party_counter(scope.state, holder, what.argument)
                holder, kept_as = None, what._replace(argument=name)
            holders: list[tuple[Key | None, Value]] = [(holder, cast.fired.active)]
            if what.subject == "it":
                holders = [(s.recipient, s.receives) for s in shares if not never(s.receives)]
            for holder, happens in holders:
                about = cast.about._replace(it=holder, key=(deed, *what))
                amount = signed.only_if(happens, scope.number(formula, about, MOST_COUNT))
                yield Change(deed, holder, kept_as, happens, amount)


def _followers(scope: Scope, first: Firing, about: About) -> Iterator[Firing]:
    power = first.power
    if not (power.rows or power.then):
        return
    shares = [share for share in first.shares if not never(share.receives)]
    receivers = [(scope.state.fighter(share.recipient), share.receives) for share in shares]
    reached = total(flag for _, flag in receivers)
    amount = total(amount for share in shares for amount in share.amounts.values())
    given = {**about.given, "reached": reached, "amount": amount}
    for fighter, receives in receivers if power.table is not None else ():
        assert power.table is not None
        value = scope.number(power.table, about._replace(it=fighter.key, key="table"), MOST_COUNT)
        for number, (low, high, powers) in enumerate(power.rows):
            chosen = receives & is_within(value, low, high)
            for k, effect in enumerate(powers):
                path = (fighter.key, "row", number, k)
                yield from _follow(scope, first, effect, path, chosen, [(fighter, 1)], given)
    for k, effect in enumerate(power.then):
        yield from _follow(scope, first, effect, ("then", k), least(reached, 1), receivers, given)


def is_within(value: Number, low: int, high: int) -> Value:
    within: Value = signed.CUT[">="](value, low) & signed.CUT["<="](value, high)
    return within


def _follow(
    scope: Scope,
    first: Firing,
    effect: Effect,
    path: tuple[object, ...],
    allowed: Value,
    receivers: Members,
    given: Mapping[str, Value],
) -> list[Firing]:
    leader = first.group.effect
    assert effect.power
    effect = effect._replace(
        source=leader.source,
        part=leader.part,
        innate=leader.innate,
        uses=leader.uses,
        power=effect.power._replace(
            even_if_felled=first.power.even_if_felled, repeat=first.power.repeat
        ),
    )
    group = first.group._replace(effect=effect, path=(*first.group.path, *path))
    about, ready = About(group, given=given), allowed & has_more_to_summon(group, scope)
    ready = 0 if never(ready) else ready & is_wanted(group, scope, about)
    fired = line_up(group, scope, ready, about, receivers if effect.follows_its_first else None)
    if never(fired.active):
        return []
    reserve(scope.scene, group, fired.active)
    cast = _cast(scope, fired, given)
    return _deeds(scope, cast, _pick(scope, cast, {}), first)


class Deed(NamedTuple):
    firing: Firing
    amount: Value


def deeds(firings: Iterable[Firing], deed: str) -> dict[Key, list[Deed]]:
    """All the deeds of one kind, by recipient."""
    found: dict[Key, list[Deed]] = {}
    for firing in firings:
        for share in firing.shares:
            if not never(amount := share.amounts.get(deed, 0)):
                found.setdefault(share.recipient, []).append(Deed(firing, amount))
    return found


def fire_all(scope: Scope, trigger: str) -> list[Firing]:
    """Fire everybody's powers that have this trigger, and work out their deeds."""
    if trigger not in scope.scene.game.mentions.triggers:
        return []
    return work_out(scope, fire(groups_in(scope, lambda effect: effect.trigger == trigger), scope))
