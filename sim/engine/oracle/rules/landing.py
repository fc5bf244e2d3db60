"""How deeds change the state: wounds, fleeing and heals, and then statuses and counters."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from sim.engine.ir import signed
from sim.engine.ir.signed import Number
from sim.engine.ir.tracer import Value, any_of, least, minus, most, never, no, same, total
from sim.engine.oracle.plan import MOST_COUNT, Status
from sim.engine.oracle.rules.powers import Firing, deeds
from sim.engine.oracle.rules.state import Fighter, Key, State
from sim.engine.oracle.rules.wounding import suffer


class Heal(NamedTuple):
    healer: Key | None  # None for the party's own powers
    patient: Key
    dice: Value
    revives: bool = False


class Landing(NamedTuple):
    """Some powers, and the state as they found it and after each kind of deed."""

    firings: Sequence[Firing]
    before: State
    wounded: State
    fled: State
    heals: Sequence[Heal]
    healed: State


def wound_and_heal(state: State, firings: Sequence[Firing]) -> Landing:
    """The first half of landing at once. Such wounds never spill."""
    wounded = state
    if wounds := deeds(firings, "wound"):
        amounts = {key: total(amount for _, amount in found) for key, found in wounds.items()}
        wounded = state.with_each(lambda f: suffer(f, amounts[f.key]) if f.key in amounts else f)
    return recover(state, wounded, firings)


def recover(
    before: State, wounded: State, firings: Sequence[Firing], other_heals: Sequence[Heal] = ()
) -> Landing:
    """What follows any wounds: fleeing, and then heals."""
    lost = (new.dice < old.dice for old, new in zip(before.heroes, wounded.heroes, strict=True))
    fled = wounded = wounded._replace(hurt=any_of([wounded.hurt, *lost]))
    if fleeing := deeds(firings, "flee"):
        stays = {key: no(total(amount for _, amount in found)) for key, found in fleeing.items()}
        fled = wounded.with_each(lambda f: f._replace(dice=f.dice * stays.get(f.key, 1)))
    heals = [heal for heal in other_heals if not never(heal.dice)] + [
        Heal(firing.group.owner, patient, amount, firing.group.effect.to == "fallen")
        for patient, found in deeds(firings, "heal").items()
        for firing, amount in found
    ]
    return Landing(firings, before, wounded, fled, heals, with_heals(fled, heals))


def with_heals(state: State, heals: Iterable[Heal]) -> State:
    by_patient: dict[Key, list[Heal]] = {}
    for heal in heals:
        by_patient.setdefault(heal.patient, []).append(heal)

    def healed(fighter: Fighter) -> Fighter:
        if (own := by_patient.get(fighter.key)) is None:
            return fighter
        revived = total(heal.dice for heal in own if heal.revives)
        regained = total(heal.dice for heal in own if not heal.revives) * fighter.stands + revived
        fell = fighter.fell if never(revived) else ever_fell(fighter)
        return fighter._replace(dice=least(fighter.dice + regained, fighter.rating), fell=fell)

    return state.with_each(healed) if by_patient else state


def dice_restored(landing: Landing) -> Iterator[tuple[Key, Value]]:
    """By healer. A patient's dice are credited to heroes first, and then in the side's order."""
    offers: dict[Key, dict[Key, Value]] = {}
    for healer, patient, dice, _ in landing.heals:
        if healer is not None:
            offered = offers.setdefault(patient, {})
            offered[healer] = offered.get(healer, 0) + dice

    def is_ahead(one: Key, other: Key) -> Value:
        a, b = landing.before.fighter(one), landing.before.fighter(other)
        return a.place < b.place if a.side == b.side else a.side < b.side

    for patient, offered in offers.items():
        regained = minus(landing.healed.fighter(patient).dice, landing.fled.fighter(patient).dice)
        for healer, dice in offered.items():
            ahead = total(theirs * is_ahead(other, healer) for other, theirs in offered.items())
            yield healer, least(dice, minus(regained, ahead))


def ever_fell(fighter: Fighter) -> Value:
    return fighter.fell | no(fighter.stands)


def settle(
    state: State, before: State, firings: Sequence[Firing], statuses: Mapping[str, Status]
) -> State:
    """The second half: those who fell since `before` lose their statuses; cures, gives, adds."""
    cured, given = _statuses_by_recipient(firings, "cure"), _statuses_by_recipient(firings, "give")
    additions: dict[Key | None, dict[str, list[Number]]] = {}
    for holder, counter, amount in (each for firing in firings for each in firing.additions):
        additions.setdefault(holder, {}).setdefault(counter, []).append(amount)

    def settled(fighter: Fighter) -> Fighter:
        key, borne = fighter.key, dict(fighter.statuses)
        if not (borne or key in given or key in additions):
            return fighter
        if not same(fighter.dice, before.fighter(key).dice):
            borne = {name: left * fighter.stands for name, left in borne.items()}
        for name, flag in cured.get(key, {}).items():
            if name in borne:
                borne[name] *= no(flag)
        for name, flag in given.get(key, {}).items():
            afresh = (statuses[name].turns or 1) * (flag & fighter.stands)
            borne[name] = most(borne.get(name, 0), afresh)
        counters = _added(fighter.counters, additions.get(key, {}))
        return fighter._replace(statuses=borne, counters=counters)

    counters = _added(state.counters, additions.get(None, {}))
    return state.with_each(settled)._replace(counters=counters)


def _statuses_by_recipient(firings: Sequence[Firing], deed: str) -> dict[Key, dict[str, Value]]:
    found: dict[Key, dict[str, Value]] = {}
    for firing in firings:
        for name in firing.power.give if deed == "give" else firing.power.cure:
            for share in firing.shares:
                flags = found.setdefault(share.recipient, {})
                flags[name] = flags.get(name, 0) | share.chosen
    return found


def _added(counters: Mapping[str, Value], amounts: Mapping[str, list[Number]]) -> dict[str, Value]:
    after = dict(counters)
    for name, numbers in amounts.items():
        after[name] = least(
            signed.at_least_zero(signed.total([after.get(name, 0), *numbers])), MOST_COUNT
        )
    return after


class Landed(NamedTuple):
    """Powers that landed at once, and the state that they left."""

    landing: Landing
    after: State


def land_at_once(state: State, firings: Sequence[Firing], statuses: Mapping[str, Status]) -> Landed:
    if not firings:
        return Landed(Landing(firings, state, state, state, (), state), state)
    landing = wound_and_heal(state, firings)
    return Landed(landing, settle(landing.healed, state, firings, statuses))
