"""Step 5 of a turn: hits become wounds."""

from collections.abc import Sequence
from typing import NamedTuple

from sim.engine.oracle.plan import Rulings
from sim.engine.oracle.rules.aiming import Aim
from sim.engine.oracle.rules.state import Fighter, Side
from sim.engine.vm.tracer import Value, bounds, minus, total


class Attack(NamedTuple):
    """All that one side throws at the other. Lists go by attacker."""

    aim: Aim
    hits: Sequence[Value]
    unblockable: Sequence[Value]

    def by_those_standing(self, side: Side) -> "Attack":
        def kept(amounts: Sequence[Value]) -> list[Value]:
            return [amount * fighter.stands for amount, fighter in zip(amounts, side, strict=True)]

        return Attack(self.aim, kept(self.hits), kept(self.unblockable))


class Harm(NamedTuple):
    """What one fighter suffered."""

    fighter: Fighter  # afterwards
    hits: Value
    unblocked: Value
    unblockable: Value
    spilled: Value = 0


def strike(attack: Attack, targets: Side, guards: Sequence[Value], rulings: Rulings) -> list[Harm]:
    harms, excess = [], []
    for target, guard in zip(targets, guards, strict=True):
        hits = attack.aim.aimed_at(target.position, attack.hits)
        if rulings.per_attacker:
            each = [minus(amount, guard) for amount in attack.hits]
            unblocked = attack.aim.aimed_at(target.position, each)
        else:
            unblocked = minus(hits, guard)
        unblockable = attack.aim.aimed_at(target.position, attack.unblockable)
        wounded, beyond = _suffer(target, unblocked + unblockable)
        harms.append(Harm(wounded, hits, unblocked, unblockable))
        excess.append(beyond)
    if rulings.spill and len(targets) > 1:
        return _spill(harms, total(excess, at_most=_most_wounds(attack)))
    return harms


def _most_wounds(attack: Attack) -> int:
    return sum(bounds(amount)[1] for amount in (*attack.hits, *attack.unblockable))


def _suffer(fighter: Fighter, wounds: Value) -> tuple[Fighter, Value]:
    """Toughness goes first, then dice. Also gives the wounds beyond what fells the fighter."""
    deep = minus(wounds, fighter.toughness)
    dice, toughness = minus(fighter.dice, deep), minus(fighter.toughness, wounds)
    return fighter._replace(dice=dice, toughness=toughness), minus(deep, fighter.dice)


def _spill(harms: list[Harm], excess: Value) -> list[Harm]:
    after = []
    for harm in harms:
        offered = excess * harm.fighter.stands
        fighter, beyond = _suffer(harm.fighter, offered)
        spilled = minus(offered, beyond)
        after.append(harm._replace(fighter=fighter, spilled=spilled))
        excess = minus(excess, spilled)
    return after
