"""Steps 3 and 4 of a turn: everybody rolls, powers reroll dice, and the wilds are handed out."""

from collections.abc import Sequence
from functools import partial

from sim.engine.ir.tracer import (
    Value,
    least,
    minus,
    never,
    total,
)
from sim.engine.oracle.rules import rolling
from sim.engine.oracle.rules.dice import Stream
from sim.engine.oracle.rules.events import (
    Read,
    Rerolled,
    Rolled,
)
from sim.engine.oracle.rules.firing import fire, line_up
from sim.engine.oracle.rules.groups import (
    Activity,
    boosts,
    groups_in,
    is_ready,
    is_wanted,
    judge,
    price_of,
    reserve,
    spend,
)
from sim.engine.oracle.rules.order import in_order
from sim.engine.oracle.rules.powers import Firing, fire_all, work_out
from sim.engine.oracle.rules.rolling import Roller, Throw
from sim.engine.oracle.rules.scope import About, Scene, Scope
from sim.engine.oracle.rules.state import (
    Fighter,
    Group,
    Key,
)
from sim.engine.oracle.vocabulary import DEEDS, check_played

check_played(DEEDS, "rolling", ["reroll"])


def roll(
    scope: Scope, early: Sequence[Activity], can_act: dict[Key, Value], actions: Sequence[Activity]
) -> list[Firing]:
    """Steps 3 and 4. Returns the powers that land after them."""
    scene = scope.scene
    groups = [*early, *judge(scope, lambda effect: not effect.is_early)]
    boosted = boosts(groups, scope)
    for group in groups_in(scope, lambda effect: effect.trigger == "wild"):
        assert group.owner
        ready, about = can_act[group.owner] & is_ready(group, scope), About(group)
        if not (never(ready) or price_of(group.effect)):  # One with a price is asked later.
            ready &= is_wanted(group, scope, about)
        groups.append(line_up(group, scope, ready, about))
    own: dict[Key | None, list[Activity]] = {}
    for each in sorted(groups, key=lambda each: each.group.order):
        own.setdefault(each.group.owner, []).append(each)
    throws = {}
    for fighter in scene.dice.rolling_order(scope.state):
        key, its_aim = fighter.key, scene.aims[fighter.side]
        assert its_aim
        attacking, targeted = (
            its_aim.attacks[fighter.position],
            partial(_is_targeted, scene, fighter),
        )
        roller = Roller(
            fighter, own.get(key, ()), boosted.get(key, ()), attacking, targeted, fighter.stands
        )
        throws[key] = rolling.throw(roller, Stream(key), scope)
        scene.events.append(Rolled(throws[key]))
    firings = _reroll(scope, throws)
    wild_powers, wilds = _read(scope, throws)
    groups_after = groups_in(scope, lambda effect: effect.trigger == "after_roll")
    return firings + work_out(scope, [*actions, *wild_powers, *fire(groups_after, scope)], wilds)


def _is_targeted(scene: Scene, fighter: Fighter) -> Value:
    aim = scene.aims[1 - fighter.side]
    assert aim
    return aim.attackers[fighter.position] > 0


def _reroll(scope: Scope, throws: dict[Key, Throw]) -> list[Firing]:
    """The on_roll powers fire, and the dice that they name are thrown again."""
    scene = scope.scene
    if "on_roll" not in scene.game.mentions.triggers:
        return []
    scene.readings = {key: rolling.as_it_lies(thrown) for key, thrown in throws.items()}
    firings = fire_all(scope, "on_roll")
    for fighter in scope.state.everyone:
        key, thrown = fighter.key, throws[fighter.key]
        shares = [(f, s) for f in firings if f.power.reroll for s in f.shares if s.recipient == key]
        left = [list(hand) for hand in thrown.hands]
        owners = dict.fromkeys(firing.group.owner for firing, _ in shares)
        for owner, now in in_order((scope.state.fighter(k) for k in owners if k), 1 - fighter.side):
            for firing, share in (each for each in shares if each[0].group.owner == owner.key):
                _take_dice(thrown, left, firing, share.receives & now)
        if shares:
            taken = [list(map(minus, *both)) for both in zip(thrown.hands, left, strict=True)]
            stream = Stream(key, occasion=("on_roll",))
            throws[key] = rolling.rerolled(thrown, taken, stream, scene.dice)
            scene.events.append(
                Rerolled(thrown, list(map(total, zip(*taken, strict=True))), stream)
            )
    return firings


def _take_dice(thrown: Throw, left: list[list[Value]], firing: Firing, takes: Value) -> None:
    """Take the dice that a power rerolls from those left: lowest face first, bonus dice last."""
    room = (firing.power.most if firing.power.most is not None else thrown.pool) * takes
    for run in range(len(thrown.runs)):
        for k, hand in enumerate(left):
            dice = least(hand[run], room) * thrown.is_named(k, run, firing.power.reroll)
            hand[run], room = minus(hand[run], dice), minus(room, dice)


def _read(
    scope: Scope, throws: dict[Key, Throw]
) -> tuple[list[Activity], dict[tuple[Key | None, str], Value]]:
    """Hand out the wilds. Returns the wild powers that fire, and how many each has taken."""
    scene = scope.scene
    permitted = _afford_wild_powers(scope, throws)
    scene.readings = {
        key: rolling.read(throws[key], lambda group, _: permitted.get((group.owner, group.name), 1))
        for key in sorted(throws)
    }
    powers, wilds = [], {}
    for reading in scene.readings.values():
        scene.events.append(Read(reading))
        takers = list(zip(reading.roller.own, reading.wilds_taken, strict=True))
        spend(scene, [(each.group, n) for each, n in takers if each.group.effect.takes_wilds])
        for each, taken in takers:
            if each.group.effect.power and not never(taken):
                powers.append(each._replace(active=taken > 0))
                wilds[each.group.owner, each.group.name] = taken
    return powers, wilds


def _afford_wild_powers(
    scope: Scope, throws: dict[Key, Throw]
) -> dict[tuple[Key | None, str], Value]:
    """Whether the `when` of each wild power with a price holds, as its place comes."""
    permitted: dict[tuple[Key | None, str], Value] = {}

    def permit(now: Value, group: Group, has_wilds: Value) -> Value:
        if not price_of(group.effect):
            return 1
        wanted = 0 if never(has_wilds) else is_wanted(group, scope, About(group))
        reserve(scope.scene, group, wanted & has_wilds & now)
        name = group.owner, group.name
        permitted[name] = permitted.get(name, 0) | (wanted & now)
        return wanted

    rollers = (throws[key].roller for key in sorted(throws))
    payers = [r.fighter for r in rollers if any(price_of(each.group.effect) for each in r.own)]
    for payer, now in in_order(payers):
        rolling.read(throws[payer.key], partial(permit, now))
    return permitted
