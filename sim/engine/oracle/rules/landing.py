"""How deeds change the state: wounds and falling, then fleeing and heals, and then the rest."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from sim.engine.ir.tracer import Value, any_of, least, minus, never, no, same, total, unless
from sim.engine.oracle.plan import HEROES, LimitError
from sim.engine.oracle.rules.events import Recovered, Wounded
from sim.engine.oracle.rules.firing import fire
from sim.engine.oracle.rules.groups import groups_in
from sim.engine.oracle.rules.harm import Harm, Strike, Toll
from sim.engine.oracle.rules.order import is_ahead, shared_out
from sim.engine.oracle.rules.powers import Firing, deeds, work_out
from sim.engine.oracle.rules.scope import Scene
from sim.engine.oracle.rules.settling import settle, without_statuses
from sim.engine.oracle.rules.state import Fighter, Key, State
from sim.engine.oracle.vocabulary import DEEDS, TRIGGERS, check_played

check_played(TRIGGERS, "falling", ["would_fall", "falls"])
check_played(DEEDS, "recovery", ["flee", "heal"])


def land_at_once(scene: Scene, firings: Sequence[Firing]) -> None:
    """Land all the deeds of some powers, one kind after another."""
    if firings:
        before = scene.state
        settle(scene, wound_and_heal(scene, firings), fallen_since=before)


def wound_and_heal(scene: Scene, firings: Sequence[Firing]) -> list[Firing]:
    """The first half of landing at once. Returns the firings, with those of any who fell."""
    firings = [*firings, *wound(scene, Strike(scene.now(), firings).harms())]
    recover(scene, firings)
    return firings


def wound(
    scene: Scene,
    harms: Mapping[Key, Harm],
    toll: Toll | None = None,
    strikes_first: bool = False,
) -> list[Firing]:
    """Land some wounds, and all the falling that follows.

    Returns the `falls` powers that fired. Their wounds have landed. Step 5 keeps a `toll`.
    """
    firings: list[Firing] = []
    landing, bursting = scene.landing, set[Key | None]()
    for wave in count():
        if not harms:
            break
        scene.landing = (*landing, wave)
        felled = _suffer(scene, harms, toll is not None and not wave, strikes_first and not wave)
        _get_up(scene, felled)
        fallen = {
            key: unless(flag, scene.state.fighter(key).stands) for key, flag in felled.items()
        }
        fired = _fire_on_falling(scene, "falls", fallen)
        firings += fired
        # A trace can't tell that nobody falls twice, but each wave needs one more who bursts.
        bursting |= {f.group.owner for found in deeds(fired, "wound").values() for f, _ in found}
        harms = Strike(scene.now(), fired).harms() if len(bursting) > wave else {}
        if toll:
            toll.bursts.append(harms)
            toll.got_up |= {} if wave else {key: unless(felled[key], fallen[key]) for key in felled}
    scene.landing = landing
    return firings


def _suffer(
    scene: Scene, harms: Mapping[Key, Harm], is_step_5: bool, strikes_first: bool
) -> dict[Key, Value]:
    """Returns whether each victim has lost its last die, if any power could care."""
    state = scene.state
    after = {key: harm.suffered_by(state.fighter(key)) for key, harm in harms.items()}
    lost = (now.dice < harms[key].before.dice for key, now in after.items() if now.is_hero)
    scene.state = state.with_these(after)._replace(hurt=any_of([state.hurt, *lost]))
    scene.events.append(Wounded(harms, scene.state, is_step_5, strikes_first))
    if not scene.game.mentions.triggers & {"would_fall", "falls"}:
        return {}
    return {key: unless(harms[key].before.stands, now.stands) for key, now in after.items()}


def _get_up(scene: Scene, felled: Mapping[Key, Value]) -> None:
    if fired := _fire_on_falling(scene, "would_fall", felled):
        recover(scene, fired)
        settle(scene, fired, interrupts=True)


def _fire_on_falling(scene: Scene, trigger: str, who: Mapping[Key, Value]) -> list[Firing]:
    if trigger not in scene.game.mentions.triggers:
        return []
    scope = scene.now()
    groups = groups_in(scope, lambda effect: effect.trigger == trigger)
    return work_out(scope, fire(groups, scope, who, one_each=trigger == "would_fall"))


class Heal(NamedTuple):
    healer: Key | None  # None for a rest, and for a power without an owner
    patient: Key
    dice: Value
    raises: bool = False  # whether it works on one who has fallen
    catches: bool = False  # whether it works on one who would fall, so that it hasn't


def recover(scene: Scene, firings: Sequence[Firing], other_heals: Iterable[Heal] = ()) -> None:
    """What follows any wounds: fleeing, and then heals."""
    before, fleeing = scene.state, {}
    for key, found in deeds(firings, "flee").items():
        who, flees = before.fighter(key), total(amount for _, amount in found) > 0
        if who.side == HEROES and not any(foe.plan.is_rival for foe in before.foes):
            cause = "a hero could receive this `flee`, but only foes can flee"
            raise LimitError(cause, found[0].firing.group.effect)
        has_fled = who.fled | (flees & who.stands) if scene.game.mentions.raises else 0
        fleeing[key] = who._replace(dice=who.dice * no(flees), fled=has_fled)
    heals = [heal for heal in other_heals if not never(heal.dice)]
    for patient, found in deeds(firings, "heal").items():
        for firing, amount in found:
            owner = firing.group.owner
            catches = firing.power.trigger == "would_fall" and patient == owner
            heals.append(Heal(owner, patient, amount, firing.reaches_fallen, catches))
    if fleeing or heals:
        fled = before.with_these(fleeing)
        scene.state = _healed(scene, fled, heals)
        scene.events.append(Recovered(before, fled, heals, scene.state))


def _healed(scene: Scene, state: State, heals: Iterable[Heal]) -> State:
    by_patient: dict[Key, list[Heal]] = {}
    for heal in heals:
        by_patient.setdefault(heal.patient, []).append(heal)
    healed, raised = {}, state.raised
    for key, own in by_patient.items():
        who = state.fighter(key)
        anyway = total(heal.dice for heal in own if heal.raises or heal.catches)
        if_up = total(heal.dice for heal in own if not (heal.raises or heal.catches))
        after = who._replace(dice=least(who.dice + if_up * who.stands + anyway, who.rating))
        if any(heal.raises for heal in own) and not same(who.stands, 1):
            rises = unless(after.stands, who.stands)
            after = without_statuses(after, rises, scene.game)._replace(fell=who.fell | rises)
            if who.is_hero:
                raised |= rises & who.stood
                after = after._replace(stood=who.stood | rises)
        healed[key] = after
    return state.with_these(healed)._replace(raised=raised)


def dice_restored(recovery: Recovered) -> Iterator[tuple[Key, Value]]:
    """By healer. A patient's dice are credited to heroes first, and then in the side's order."""
    offers: dict[Key, dict[Key, Value]] = {}
    for healer, patient, dice, _, _ in recovery.heals:
        if healer is not None:
            offered = offers.setdefault(patient, {})
            offered[healer] = offered.get(healer, 0) + dice
    for patient, offered in offers.items():
        regained = minus(recovery.after.fighter(patient).dice, recovery.fled.fighter(patient).dice)
        healers = list(map(recovery.before.fighter, offered))
        yield from zip(offered, _credited(regained, healers, list(offered.values())), strict=True)


def _credited(regained: Value, healers: Sequence[Fighter], offers: Sequence[Value]) -> list[Value]:
    return shared_out(regained, offers, lambda one, other: is_ahead(healers[one], healers[other]))


def ever_fell(fighter: Fighter) -> Value:
    return fighter.fell | fighter.is_down
