"""Warnings about input that is valid, but can never act or is seldom what its writer meant."""

import difflib
from collections.abc import Container, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from sim.engine.ir.formula import Formula, Name, Operation, evaluate, names_in
from sim.engine.oracle.compile.programs import programs_for
from sim.engine.oracle.compile.shape import shape_of
from sim.engine.oracle.names import PARTY_COUNTER
from sim.engine.oracle.plan import Adventure, CombatantPlan, Effect, Rest, Task, statuses_in
from sim.engine.plans import Plan
from sim.errors import quoted
from sim.scenario.loading.axes import SweptPath
from sim.scenario.loading.paths import Change
from sim.scenario.loading.resolving import Scenario
from sim.scenario.planning.checking import conditions, is_a_tag, is_plain
from sim.scenario.planning.combatants import challenge_of, joins_rating, specialties_of, wields
from sim.scenario.schema.definitions import Combatant
from sim.scenario.schema.formulas import tree
from sim.scenario.schema.groups import Group
from sim.scenario.schema.powers import AMOUNTS, Power
from sim.scenario.syntax.names import fold, match
from sim.scenario.syntax.yaml_tree import written

ELSEWHERE = "it is for another kind of roll"  # Lock-picking in a fight is no mistake.
_NEVER_HOLDS = "its conditions never hold here, or it never has a recipient"
_ATTACKING, _WOUNDED = Name("attacking"), Name("wounded")
_HAS_FALLEN = Operation("==", (Name("dice"), 0))


def idle_warnings(scenario: Scenario, plan: Plan) -> list[str]:
    if not isinstance(plan, Adventure | Task):
        return []
    kinds = {who.name: who for who in plan.combatants}.values()
    warnings = [warning for who in kinds for warning in _warnings_about(who, scenario, plan)]
    if isinstance(plan, Adventure):
        warnings += _idle_steps(plan)
        if not is_plain(plan):
            warnings += dict.fromkeys(doubts(scenario, plan))
    return warnings


def _warnings_about(who: CombatantPlan, scenario: Scenario, plan: Adventure | Task) -> list[str]:
    sheet = scenario.combatants[who.name]
    if not (names := specialties_of(sheet)):
        return []
    whys = idle(sheet, who, scenario, [plan])
    # One specialty that is for something else is no mistake, but all of them may be a typo.
    if isinstance(plan, Task) and all(whys.get(name) == ELSEWHERE for name in names):
        tags = " or ".join(map(quoted, [*getattr(scenario.question, "tags", ()), "any"]))
        return [f"None of {who.name}'s specialties acts in this task: none has when.task {tags}."]
    wholly = [
        f"{who.name}'s specialty {quoted(specialty)} can never act: {why}."
        for specialty, why in whys.items()
        if why != ELSEWHERE
    ]
    return [*wholly, *_idle_powers(who, plan, whys)]


def _idle_powers(who: CombatantPlan, plan: Adventure | Task, told: Container[str]) -> Iterator[str]:
    """Powers that never fire, in specialties whose other groups do act.

    One that waits for some tag or status is for other company, as is common in a library.
    """
    prospect = _Prospect(who, plan)
    for index, effect in enumerate(who.effects):
        asked = {name.word for part in (effect.when, effect.only) for name in names_in(part)}
        if effect.power is None or effect.source in told or asked & {"tagged", "has"}:
            continue
        if why := prospect.why_idle(index):
            power = f"a power with `trigger: {effect.trigger}`"
            yield f"In {who.name}'s specialty {quoted(effect.source)}, {power} never fires: {why}."


def _idle_steps(plan: Adventure) -> Iterator[str]:
    for number, step in enumerate(plan.steps, 1):
        if isinstance(step, Rest) and step.revive and step.dice == 0:
            yield f"Step {number} revives nobody: with `rest: 0`, the fallen regain no dice."
    if plan.effects:
        acting = {source for _, source, _ in programs_for(shape_of(plan), exact=False).acting}
        for source in dict.fromkeys(effect.source for effect in plan.effects):
            if source not in acting:
                yield f"The power {quoted(source)} can never fire: {_NEVER_HOLDS}."


def idle(
    sheet: Combatant, who: CombatantPlan, scenario: Scenario, plans: Sequence[Adventure | Task]
) -> dict[str, str]:
    """Those of its specialties and traits that act in none of the plans, each with the reason."""
    challenge, reasons = challenge_of(scenario.question), {}
    prospects = [_Prospect(who, plan) for plan in plans]
    for name in specialties_of(sheet):
        groups = [group for group in scenario.specialties[name] if challenge.suits(group)]
        armed = [group for group in groups if wields(sheet.weapon, group.when.weapon)]
        effects = [k for k, effect in enumerate(who.effects) if effect.source == name]
        if not armed:
            reasons[name] = f"it needs a {groups[0].when.weapon} weapon" if groups else ELSEWHERE
        elif len(effects) == len(armed) and not any(_is_settled(g, scenario) for g in armed):
            whys = [prospect.why_idle(k) for k in effects for prospect in prospects]
            if all(whys):
                reasons[name] = str(whys[0])
    return reasons


def _is_settled(group: Group, scenario: Scenario) -> bool:
    """Whether it has already acted, on its owner's toughness or rating."""
    hit_points = scenario.rules.bonus_die == "hit_point" and group.bonus_dice != 0
    return bool(group.toughness) or (hit_points and joins_rating(group))


class _Prospect:
    """What one combatant can expect of a plan."""

    def __init__(self, who: CombatantPlan, plan: Adventure | Task) -> None:
        self.who, self.plan = who, plan

    def why_idle(self, index: int) -> str | None:
        effect = self.who.effects[index]
        why = next(self._impossible_conditions(effect), None) or self._why_no_wilds(index)
        if why or is_plain(self.plan):
            return why
        places = [k for k, other in enumerate(self.plan.combatants) if other.name == self.who.name]
        acting = programs_for(shape_of(self.plan), exact=False).acting
        return None if any((k, effect.source, index) in acting for k in places) else _NEVER_HOLDS

    @cached_property
    def _lent(self) -> list[Effect]:
        """The effects of statuses, and those that reach beyond their owners."""
        if isinstance(self.plan, Task):
            return []
        lent = [effect for status in statuses_in(self.plan).values() for effect in status.effects]
        return lent + [e for who in self.plan.combatants for e in who.effects if e.to != "self"]

    @cached_property
    def _always_attacks(self) -> bool:
        who, plan = self.who, self.plan
        if isinstance(plan, Task):
            return True
        waits = not who.ranged and any(fight.volleys for fight in plan.fights)
        diverted = any(e.cannot_act or e.trigger == "action" for e in (*who.effects, *self._lent))
        return not (waits or diverted or who.healing.uses) and plan.rulings.engage is None

    def _why_no_wilds(self, index: int) -> str | None:
        effect, bearing = self.who.effects[index], [*self.who.effects, *self._lent]
        if not effect.only_takes_wilds:
            return None
        faces = [*self.plan.rulings.faces, *(face for e in bearing for _, face in e.faces)]
        if not any(face.wilds for face in faces):
            return "the die has no wild"
        no_armor = not self.who.armor and all(
            isinstance(e.armor, int) and e.armor <= 0 for e in bearing
        )
        if effect.wild == "defend" and no_armor:
            return "defends need armor"
        needs_target = effect.wild in ("hit", "unblockable") or effect.to == "target"
        for earlier in self.who.effects[:index]:
            if (needs_target or self._always_attacks) and _takes_every_wild(earlier, effect):
                return f"{quoted(earlier.source)} comes first and takes every wild"
        return None

    def _impossible_conditions(self, effect: Effect) -> Iterator[str]:
        who, plan, needed = self.who, self.plan, conditions(effect)
        if Operation("not", (_ATTACKING,)) in needed and self._always_attacks:
            yield "its owner always attacks"
        if isinstance(plan, Task):
            if (Operation("not", (_WOUNDED,)) if who.wounds else _WOUNDED) in needed:
                yield f"its owner is {'wounded' if who.wounds else 'not wounded'}"
            return
        if _HAS_FALLEN in needed and not effect.even_if_felled:
            yield "the fallen fire no powers, except at turn_end with `even_if_felled: true`"
        is_hero = any(hero.name == who.name for hero in plan.heroes)
        if not (is_hero or effect.in_fights):
            yield ELSEWHERE if effect.task else "only heroes act outside fights"
        enemies = [fight.foes for fight in plan.fights if is_hero]
        enemies += [plan.heroes for fight in plan.fights if who in fight.foes]
        for tag in (part.argument for part in needed if isinstance(part, Name) and is_a_tag(part)):
            if not any(tag in enemy.tags for side in enemies for enemy in side):
                yield f"no enemy has the tag {quoted(tag)}"
        if Name("outnumbered") in needed and all(len(side) == 1 for side in enemies):
            yield "its owner is never outnumbered"


def _takes_every_wild(earlier: Effect, later: Effect) -> bool:
    """Whenever the later one is active and its owner attacks."""
    unlimited = earlier.per_turn is None and earlier.uses is None
    implied = earlier.task == later.task and conditions(earlier) <= {*conditions(later), _ATTACKING}
    return earlier.wild in ("hit", "unblockable") and unlimited and implied


_NEARLY = 0.8  # A library may ask about tags that nobody has yet, so only near misses are doubted.


def doubts(scenario: Scenario, plan: Adventure) -> Iterator[str]:
    """Warnings about the specialties, statuses, powers and latecomers that take part."""
    tags = {fold(tag): tag for who in scenario.combatants.values() for tag in who.tags}
    for what, power in _powers(scenario, plan):
        formulas = [tree(value) for _, value, _ in power.formulas() if isinstance(value, str)]
        names = [name for formula in formulas for name in names_in(formula)]
        found = [*_of_the_keys(power, names), *_of_the_tags(names, tags, scenario)]
        if any(map(_has_a_bare_alternative, formulas)):
            found.append("a number alone after `or` is always true; write turn == 1 or turn == 2")
        yield from (f"In {what}, {doubt}." for doubt in found)
    for name, arrives in {who.name: who.arrives for who in plan.combatants}.items():
        if isinstance(arrives, int) and arrives > 1:
            yield f"{name} is there from the start; for later, write `arrives: turn == {arrives}`."
        elif arrives is not None and _never_holds(arrives, plan):
            yield f"{name} never arrives: its `arrives` holds in no turn of this {scenario.kind}."


def _never_holds(arrives: Formula, plan: Adventure) -> bool:
    """It is sure only of a formula about the turn, and about counters that nothing adds to."""
    effects = [*plan.effects, *(e for who in plan.combatants for e in who.effects)]
    effects += [effect for status in statuses_in(plan).values() for effect in status.effects]
    changing = {counter for e in effects if e.power for counter, _ in e.power.add}
    counters = {Name(PARTY_COUNTER, "", name): start for name, start in plan.counters}
    known: dict[Name, Any] = {name: n for name, n in counters.items() if name not in changing}
    known[Name("turn")] = np.arange(1, plan.rulings.max_turns + 1)
    if any(name not in known for name in names_in(arrives)):
        return False
    return not np.any(evaluate(arrives, known.__getitem__))


def _powers(scenario: Scenario, plan: Adventure) -> Iterator[tuple[str, Power]]:
    """Each group and power in play, with what a warning calls it."""
    for name in dict.fromkeys(effect.source for who in plan.combatants for effect in who.effects):
        yield from ((f"the specialty {quoted(name)}", g) for g in scenario.specialties[name])
    for name in statuses_in(plan):
        yield from ((f"the status {quoted(name)}", g) for g in scenario.statuses[name].effects)
    for name, power in getattr(scenario.question, "powers", {}).items():
        yield f"the power {quoted(name)}", power
    for number, step in enumerate(getattr(scenario.question, "steps", ()), 1):
        yield from ((f"step {number}", p) for p in (*(step.success or ()), *(step.failure or ())))


def _of_the_keys(power: Power, names: list[Name]) -> Iterator[str]:
    attacks = isinstance(power, Group) and power.trigger in ("action", "wild")
    if attacks and power.to is None and (harms := power.given("wound", "hit")):
        yield f"the {harms[0]} goes to its owner; add `to: enemies`, or `to: self` if that is meant"
    if power.roll is not None and not any(match(name.word, ["roll_hits"]) for name in names):
        yield "the roll changes nothing, as no amount uses roll_hits"
    subjects = {fold(name.subject) for name in names_in(tree(power.only or 0))}
    if subjects == {""} and power.to not in (None, "self"):
        yield "`only` asks nothing about the recipient; write it.dice or it.tagged(TAG) for that"
    for deed in power.given(*AMOUNTS):
        if isinstance(amount := getattr(power, deed), int) and amount < 0:
            yield f"`{deed}: {amount}` does nothing, as an amount below 0 counts as 0"


def _of_the_tags(names: list[Name], tags: dict[str, str], scenario: Scenario) -> Iterator[str]:
    for tag in dict.fromkeys(name.argument for name in names if match(name.word, ["tagged"])):
        if fold(tag) in tags:
            continue
        if status := match(tag, scenario.statuses):
            yield f"nobody has the tag {quoted(tag)}; for the status, write has({status})"
        elif near := difflib.get_close_matches(fold(tag), tags, n=1, cutoff=_NEARLY):
            yield f"nobody has the tag {quoted(tag)}, which is nearly {quoted(tags[near[0]])}"


def _has_a_bare_alternative(formula: Formula) -> bool:
    """Whether a part of it is like `turn == 1 or 2`."""
    if not isinstance(formula, Operation):
        return False
    first, last = formula.operands[0], formula.operands[-1]
    compares = isinstance(first, Operation) and first.operator == "=="
    if formula.operator == "or" and compares and isinstance(last, int) and last != 0:
        return True
    return any(map(_has_a_bare_alternative, formula.operands))


def in_definitions(scenario: Scenario) -> Iterator[str]:
    """Tags are free text, so a list without its brackets passes for one tag."""
    tags = dict.fromkeys(tag for who in scenario.combatants.values() for tag in who.tags)
    for tag in [tag for tag in tags if "," in tag][:5]:
        yield f"{quoted(tag)} is one tag; a list of tags is written [{tag}]."


def in_changes(
    set: Sequence[Change], columns: Sequence[SweptPath], used_tags: bool
) -> Iterator[str]:
    """About --set and the sweep. `used_tags` says whether there was a {tagged: ...} selector."""
    # +1D reads like one die more, as it is in a specialty.
    for path, value in [*set, *((column.path, column.values[-1]) for column in columns)]:
        if path.steps[0] == "combatants" and str(value).startswith("+"):
            yield f"{path.text}={value} replaces the value; it doesn't add to it."
    for swept in (column.path for column in columns):
        in_the_file = swept.place is None or swept.place.file != "--sweep"
        for path, value in set:
            setting = f"--set {path.text}={written(value)}"
            if path.lies_within(swept):
                yield f"{setting} also applies within every swept value of {swept.text}."
            elif swept.lies_within(path) and in_the_file:
                yield f"The file's sweep of {swept.text} still applies within {setting}."
        if used_tags and swept.steps[0] == "combatants" and "tags" in swept.steps[2:]:
            yield f"{{tagged: ...}} chooses once, so sweeping {swept.text} won't change it."
