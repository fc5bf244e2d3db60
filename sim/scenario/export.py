"""The model written out: a scenario with every default filled in, and the JSON Schema."""

from collections.abc import Iterator
from typing import Any

from sim.engine.oracle.plan import Adventure, Task
from sim.scenario.cells import Cell
from sim.scenario.schema.fields import Section
from sim.scenario.schema.file import File
from sim.scenario.schema.kannagara import Roll
from sim.scenario.schema.questions import Step
from sim.scenario.schema.validation import Steps


def resolved(cell: Cell, unused: bool = False) -> dict[str, Any]:
    """One cell as a scenario that gives the same numbers; with `unused`, all its combatants too."""
    scenario, plan = cell
    data: dict[str, Any] = {"name": scenario.name} if scenario.name else {}
    if isinstance(plan, Adventure | Task):
        names = scenario.combatants if unused else dict.fromkeys(seat.name for seat in plan.seats)
        combatants = {name: _plain(scenario.combatants[name]) for name in names}
        for who in combatants.values():
            who.pop("like", None)
        data |= {
            "rules": _plain(scenario.rules),
            "specialties": _plain(scenario.specialties),
            "classes": scenario.classes,
            "combatants": combatants,
        }
    else:
        data["personae"] = scenario.personae
    return {key: value for key, value in data.items() if value} | {
        scenario.kind: _plain(scenario.question)
    }


def _plain(value: Any) -> Any:
    if isinstance(value, Section):
        # These have keys that rule each other out, so their defaults can't all be written.
        sparse = isinstance(value, Step) or (isinstance(value, Roll) and value.dice is not None)
        names = {field.alias or name: name for name, field in type(value).model_fields.items()}
        given = {
            k: getattr(value, n)
            for k, n in names.items()
            if not sparse or n in value.model_fields_set
        }
        return {
            key: _plain(_side(item) if key in ("heroes", "foes") else item)
            for key, item in given.items()
            if item is not None
        }
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value


def _side(side: Any) -> Any:
    if not isinstance(side, list):
        return side
    members = [(name, count) for counts in side for name, count in counts.items() if count]
    return dict(members) if len(dict(members)) == len(members) else [dict([m]) for m in members]


def settings(data: Any, at: Steps = ()) -> Iterator[tuple[Steps, Any]]:
    """Each setting of a resolved scenario, with its path."""
    if isinstance(data, dict) and data:
        for key, value in data.items():
            yield from settings(value, (*at, key))
    elif isinstance(data, list) and data and isinstance(data[0], dict):
        alone = at[0] == "specialties" and len(data) == 1
        for number, item in enumerate(data):
            yield from settings(item, at if alone else (*at, number))
    elif data != {}:
        yield at, data


def json_schema() -> dict[str, Any]:
    schema = File.model_json_schema()
    del schema["$defs"]["Combatant"]["required"]  # `like` can supply the dice.
    schema["properties"]["$schema"] = {"type": "string", "description": "Where this schema is."}
    schema["patternProperties"] = {"^x-": {"description": "Ignored: a home for YAML anchors."}}
    header = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Wildkeep scenario",
    }
    return schema | header
