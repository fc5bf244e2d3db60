"""A cell written out as a scenario, with its defaults filled in."""

from typing import Any

from sim.engine.oracle.plan import Adventure, Task
from sim.scenario.cells import Cell
from sim.scenario.loading.equality import is_side, members_in_order
from sim.scenario.schema.fields import Section
from sim.scenario.schema.groups import Group
from sim.scenario.schema.kannagara import ActionStep, Roll
from sim.scenario.schema.powers import Power, When
from sim.scenario.schema.questions import Step
from sim.scenario.syntax.yaml_tree import texts_in


def resolved(cell: Cell, unused: bool = False) -> dict[str, Any]:
    """One cell as a scenario that gives the same numbers; with `unused`, all its combatants too."""
    scenario, plan = cell
    data: dict[str, Any] = {"name": scenario.name}
    if isinstance(plan, Adventure | Task):
        for section in ("rules", "define", "specialties", "statuses", "classes"):
            data[section] = plain(getattr(scenario, section))
        names = list(scenario.combatants) if unused else _needed_combatants(cell, data)
        combatants = {name: plain(scenario.combatants[name]) for name in names}
        for who in combatants.values():
            who.pop("like", None)
        data["combatants"] = combatants
    else:
        data["personae"] = plain(scenario.personae)
    if scenario.play.given_keys():
        data["play"] = plain(scenario.play)
    filled = {key: value for key, value in data.items() if value}
    return filled | {scenario.kind: plain(scenario.question)}


def _needed_combatants(cell: Cell, definitions: dict[str, Any]) -> list[str]:
    """Those that the planner read, and those that the file can't be loaded without."""
    scenario, plan = cell
    read = scenario.reads.of([plan])
    named = set(texts_in([definitions, plain(scenario.question)]))
    return [
        name
        for name, who in scenario.combatants.items()
        if read.touches(("combatants", name, "dice")) or name in named or who.counters
    ]


def plain(value: Any) -> Any:
    """A validated value as plain data, which loads as the same value."""
    if isinstance(value, When) and value.given_keys() == {"formula"}:
        return value.formula
    if isinstance(value, Section):
        return {key: plain(item) for key, item in _keys_to_write(value).items()}
    if is_side(value):
        members = members_in_order(value)
        each_once = len(dict(members)) == len(members)
        return dict(members) if each_once else [{name: count} for name, count in members]
    if isinstance(value, range):
        return f"{value[0]}..{value[-1]}" + ("" if value.step == 1 else f" step {value.step}")
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return str(value) if isinstance(value, str) else value


def _keys_to_write(section: Section) -> dict[str, Any]:
    values = {key: value for key, value in section.by_key().items() if value is not None}
    if _has_rival_keys(section):
        return {key: value for key, value in values.items() if key in section.given_keys()}
    return values


def _has_rival_keys(section: Section) -> bool:
    """Whether some of its keys forbid others, so that writing every default would be invalid."""
    if isinstance(section, Group):
        return bool(section.trigger or section.companion)
    if isinstance(section, Roll):
        return section.dice is not None
    return isinstance(section, Step | ActionStep | Power)
