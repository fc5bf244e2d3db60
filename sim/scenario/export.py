"""A cell written out as a scenario, with its defaults filled in."""

from typing import Any

from sim.engine.oracle.plan import Adventure, Task
from sim.scenario.cells import Cell
from sim.scenario.loading.equality import is_side, members_in_order
from sim.scenario.schema.fields import Section
from sim.scenario.schema.kannagara import ActionStep, Roll
from sim.scenario.schema.questions import Step


def resolved(cell: Cell, unused: bool = False) -> dict[str, Any]:
    """One cell as a scenario that gives the same numbers; with `unused`, all its combatants too."""
    scenario, plan = cell
    data: dict[str, Any] = {"name": scenario.name} if scenario.name else {}
    if isinstance(plan, Adventure | Task):
        names = scenario.combatants if unused else dict.fromkeys(seat.name for seat in plan.seats)
        combatants = {name: plain(scenario.combatants[name]) for name in names}
        for who in combatants.values():
            who.pop("like", None)
        data |= {
            "rules": plain(scenario.rules),
            "specialties": plain(scenario.specialties),
            "classes": scenario.classes,
            "combatants": combatants,
        }
    else:
        data["personae"] = scenario.personae
    return {key: value for key, value in data.items() if value} | {
        scenario.kind: plain(scenario.question)
    }


def plain(value: Any) -> Any:
    """A validated value as plain data, which loads as the same value."""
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
    return [plain(item) for item in value] if isinstance(value, list) else value


def _keys_to_write(section: Section) -> dict[str, Any]:
    values = {key: value for key, value in section.by_key().items() if value is not None}
    # These have keys that rule each other out, so their defaults can't all be written.
    if isinstance(section, Step | ActionStep) or (
        isinstance(section, Roll) and section.dice is not None
    ):
        return {key: value for key, value in values.items() if key in section.given_keys()}
    return values
