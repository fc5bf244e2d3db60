"""Specialties that can never act in a scenario, and why."""

from collections.abc import Iterator, Sequence

from sim.engine.oracle.plan import Adventure, CombatantPlan, Effect, Task
from sim.engine.plans import Plan
from sim.errors import quoted
from sim.scenario.loading.resolving import Scenario
from sim.scenario.planning.combatants import suits, wields
from sim.scenario.schema.definitions import Combatant, Group

ELSEWHERE = "it is for another kind of roll"  # Lock-picking in a fight is no mistake.


def idle_warnings(scenario: Scenario, plan: Plan) -> list[str]:
    if not isinstance(plan, Adventure | Task):
        return []
    seats = {seat.name: seat for seat in plan.seats}.values()
    return [warning for seat in seats for warning in _seat_warnings(seat, scenario, plan)]


def _seat_warnings(seat: CombatantPlan, scenario: Scenario, plan: Adventure | Task) -> list[str]:
    who = scenario.combatants[seat.name]
    if not who.specialties:
        return []
    whys = idle(who, seat, scenario, [plan])
    # One specialty that is for something else is no mistake, but all of them may be a typo.
    if isinstance(plan, Task) and all(whys.get(name) == ELSEWHERE for name in who.specialties):
        tags = " or ".join(map(quoted, [*getattr(scenario.question, "tags", ()), "any"]))
        return [f"None of {seat.name}'s specialties acts in this task: none has when.task {tags}."]
    return [
        f"{seat.name}'s specialty {quoted(specialty)} can never act: {why}."
        for specialty, why in whys.items()
        if why != ELSEWHERE
    ]


def idle(
    who: Combatant, seat: CombatantPlan, scenario: Scenario, plans: Sequence[Adventure | Task]
) -> dict[str, str]:
    """Those of its specialties that act in none of the plans."""
    task, reasons = getattr(scenario.question, "tags", None), {}
    for name in who.specialties:
        groups = [group for group in scenario.specialties[name] if suits(group, task)]
        armed = [group for group in groups if wields(who.weapon, group.when.weapon)]
        effects = [k for k, effect in enumerate(seat.effects) if effect.specialty == name]
        whys = [_why_idle(seat, k, plan) for k in effects for plan in plans]
        if not armed:
            reasons[name] = f"it needs a {groups[0].when.weapon} weapon" if groups else ELSEWHERE
        elif len(effects) == len(armed) and all(whys) and not _settled(armed, seat, name):
            reasons[name] = str(whys[0])
    return reasons


def _settled(groups: Sequence[Group], seat: CombatantPlan, name: str) -> bool:
    """Whether it has already acted, on the seat's toughness or rating."""
    bonus = sum(effect.bonus_dice for effect in seat.effects if effect.specialty == name)
    return any(g.toughness for g in groups) or bonus != sum(g.bonus_dice for g in groups)


def _why_idle(seat: CombatantPlan, index: int, plan: Adventure | Task) -> str | None:
    effect = seat.effects[index]
    if why := next(_impossible_conditions(seat, effect, plan), None):
        return why
    if effect.bonus_dice or effect.armor or effect.faces or effect.reroll or effect.ignore_wounds:
        return None
    faces = [*plan.rulings.faces, *(face for other in seat.effects for _, face in other.faces)]
    if not any(face.wilds for face in faces):
        return "the die has no wild"
    if effect.wild == "defend" and not seat.armor and all(e.armor <= 0 for e in seat.effects):
        return "defends need armor"
    needs_target = effect.wild in ("hit", "unblockable") or _always_attacks(seat, plan)
    for earlier in seat.effects[:index]:
        if needs_target and _takes_every_wild(earlier, effect):
            return f"{quoted(earlier.specialty)} comes first and takes every wild"
    return None


def _takes_every_wild(earlier: Effect, later: Effect) -> bool:
    """Whenever the later one is active and its owner attacks."""
    unlimited = earlier.per_turn is None and earlier.uses is None
    attacking = later.when._replace(attacking=True)
    implied = all(
        ours in (None, theirs) for ours, theirs in zip(earlier.when, attacking, strict=True)
    )
    return earlier.wild in ("hit", "unblockable") and unlimited and implied


def _always_attacks(seat: CombatantPlan, plan: Adventure | Task) -> bool:
    if isinstance(plan, Task):
        return True
    waits = not seat.ranged and any(fight.volleys for fight in plan.fights)
    return not waits and not seat.healing.uses and plan.rulings.engage is None


def _impossible_conditions(
    seat: CombatantPlan, effect: Effect, plan: Adventure | Task
) -> Iterator[str]:
    when = effect.when
    if when.attacking is False and _always_attacks(seat, plan):
        yield "its owner always attacks"
    if isinstance(plan, Task):
        if when.wounded is not None and when.wounded != bool(seat.wounds):
            yield f"its owner is {'wounded' if seat.wounds else 'not wounded'}"
        return
    enemies = [fight.foes for fight in plan.fights if seat in plan.heroes]
    enemies += [plan.heroes for fight in plan.fights if seat in fight.foes]
    if when.against and not any(when.against in enemy.tags for side in enemies for enemy in side):
        yield f"no enemy has the tag {quoted(when.against)}"
    if when.outnumbered and all(len(side) == 1 for side in enemies):
        yield "its owner is never outnumbered"
