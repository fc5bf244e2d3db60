"""What is valid, but seldom what its writer meant. Each would give a number that looks right."""

import difflib
from collections.abc import Iterator
from typing import Any

import numpy as np

from sim.engine.ir.formula import Formula, Name, Operation, evaluate, names_in
from sim.engine.oracle.names import PARTY_COUNTER
from sim.engine.oracle.plan import Adventure, statuses_in
from sim.errors import quoted
from sim.scenario.loading.resolving import Scenario
from sim.scenario.schema.formulas import tree
from sim.scenario.schema.groups import Group
from sim.scenario.schema.powers import AMOUNTS, Power
from sim.scenario.syntax.names import fold, match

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
