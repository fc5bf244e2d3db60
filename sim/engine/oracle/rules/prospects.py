"""What attackers can tell about their enemies before anybody rolls, for the tactic `smart`.

For each enemy in turn we suppose that the whole side attacks it, and ask the usual rules for the
dice that everyone would then roll. That happens in a copy of the scene, so nothing is spent.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import gcd
from typing import NamedTuple

from sim.engine.ir import signed
from sim.engine.ir.signed import Number
from sim.engine.ir.tracer import Value, least, minus, most, never, total, where
from sim.engine.oracle.rules.aiming import Aim
from sim.engine.oracle.rules.groups import (
    Activity,
    activity,
    any_active,
    boosts,
    groups_in,
    is_ready,
)
from sim.engine.oracle.rules.rolling import Roller, pool_of, read_face
from sim.engine.oracle.rules.scope import Scope
from sim.engine.oracle.rules.smart import ONE, Mark, Prospects, past
from sim.engine.oracle.rules.state import Fighter, Key
from sim.engine.oracle.rules.wards import Blow, wards_in

_MOST_DICE = 30  # that are counted in one roll
_DEFENDS_SPREAD, _HITS_SPREAD = 14, 18  # how far one roll's stray from their mean, in twelfths
_TYPICAL_BLOW = 2  # What wards make of so many wounds stands for what they make of any.


class _Roll(NamedTuple):
    """What a roll is expected to show, in twelfths."""

    hits: Value
    defends: Value
    armor: Value  # in whole points
    own: Sequence[Activity]


def prospects_of(
    scope: Scope,
    us: int,
    early: Sequence[Activity],
    willing: list[Value],
    can_act: Mapping[Key, Value],
    weights: Sequence[dict[str, Number]],
) -> Prospects:
    attackers, marks, hits = scope.state.sides[us], [], []
    for enemy in scope.state.sides[1 - us]:
        supposed = _all_against(scope, enemy, willing, can_act)
        theirs, *ours = _rolls(supposed, early, [enemy, *attackers])
        guard = _guard(theirs)
        pairs = zip(attackers, ours, strict=True)
        hits.append([_hits_on(enemy, guard, *each, supposed) for each in pairs])
        traits = _traits(enemy, theirs, can_act[enemy.key])
        shared = 0 if scope.scene.game.rulings.per_attacker else guard
        marks.append(Mark(shared, enemy.dice + least(enemy.toughness, _MOST_DICE), traits))
    return Prospects(marks, list(zip(*hits, strict=True)), weights)


def _all_against(
    scope: Scope, enemy: Fighter, willing: list[Value], can_act: Mapping[Key, Value]
) -> Scope:
    """A copy of the scope. Enemies who have yet to aim are supposed to attack nobody special."""
    enemies, aims = scope.side_of(enemy), list(scope.scene.aims)

    def all_at(number: int, among: int, attacks: list[Value]) -> Aim:
        return Aim(list(range(1, among + 1)), [number] * len(attacks), attacks)

    aims[1 - enemy.side] = all_at(enemy.position + 1, len(enemies), willing)
    aims[enemy.side] = aims[enemy.side] or all_at(
        0, len(willing), [can_act[e.key] for e in enemies]
    )
    return Scope(replace(scope.scene, aims=aims, events=[], warded={}), scope.state)


def _rolls(scope: Scope, early: Sequence[Activity], fighters: Sequence[Fighter]) -> list[_Roll]:
    later = groups_in(scope, lambda e: e.in_fights and not (e.power or e.ward or e.is_early))
    groups = [*early, *(activity(group, scope, is_ready(group, scope)) for group in later)]
    boosted, die, rolls = boosts(groups, scope), scope.scene.game.rulings.faces, []
    common = gcd(ONE, len(die))
    for fighter in fighters:
        own = [each for each in groups if each.group.owner == fighter.key]
        boost = boosted.get(fighter.key, ())
        _, pool = pool_of(Roller(fighter, own, boost, 1, lambda: 1, fighter.stands), scope)
        faces = [read_face(face, die, own) for face in range(1, len(die) + 1)]
        hits, defends, wilds = map(total, zip(*faces, strict=True))
        hits += wilds * _takes_wilds(fighter, own, "hit", "unblockable")
        defends += wilds * _takes_wilds(fighter, own, "defend")
        hits, defends = (
            least(pool, _MOST_DICE)
            * least(shown, 2 * len(die))
            * (ONE // common)
            // (len(die) // common)
            for shown in (hits, defends)
        )
        armor = signed.at_least_zero(signed.total([fighter.armor, *(each.armor for each in boost)]))
        rolls.append(_Roll(hits, defends, least(armor, _MOST_DICE), own))
    return rolls


def _takes_wilds(fighter: Fighter, own: Sequence[Activity], *kinds: str) -> Value:
    """Whether its wilds count as one of these kinds."""
    takes: Value = 0
    for group, active, _ in own:
        if group.effect.wild in kinds:
            has_uses = 1 if group.effect.uses is None else fighter.uses.get(group.slot, 0) > 0
            takes |= active & has_uses
    return takes


def _guard(roll: _Roll) -> Value:
    """The defends that its armor is expected to let it use."""
    armor = roll.armor * ONE
    return minus(armor, past(armor, roll.defends, _DEFENDS_SPREAD))


def _hits_on(enemy: Fighter, guard: Value, attacker: Fighter, roll: _Roll, scope: Scope) -> Value:
    """An attack that no defend stops counts as one that brings as many hits more as they would."""
    pierces = any_active(roll.own, lambda effect: effect.pierce)
    if scope.scene.game.rulings.per_attacker:
        hits = where(pierces, roll.hits, least(past(roll.hits, guard, _HITS_SPREAD), roll.hits))
    else:
        hits = roll.hits + guard * pierces
    wards = wards_in(scope)
    if never(hits) or not wards.cover(enemy.key):
        return hits
    kinds: dict[str, Value] = dict.fromkeys(("attack", *attacker.plan.deals), 1)
    for group, active, _ in roll.own:
        kinds |= {kind: kinds.get(kind, 0) | active for kind in group.effect.deals}
    blow, scene = Blow(attacker.key, None, _TYPICAL_BLOW, 0, kinds), scope.scene
    scene.state, scene.warded = scope.state, {}  # Forget what wards spent on the last attacker.
    amount = _TYPICAL_BLOW * minus(1, wards.drop(blow, enemy.key))
    (passed,) = wards.pass_through({enemy.key: [blow]}, {enemy.key: [amount]}).amounts[enemy.key]
    return hits * least(passed, 2 * _TYPICAL_BLOW) // _TYPICAL_BLOW


def _traits(enemy: Fighter, roll: _Roll, can_act: Value) -> dict[str, Value]:
    has_powers = any(effect.power and effect.in_fights for effect in enemy.plan.effects)
    return {
        "dice": least(enemy.dice, 12) * 10,
        "armor": least(roll.armor, 6) * 10,
        "punch": least(roll.hits * 5 // most(enemy.dice, 1), 80) * can_act,
        "powers": 10 * has_powers,
    }
