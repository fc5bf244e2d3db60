"""The JSON Schema for editors. It accepts every spelling that the loader does.

It can't know the names that a scenario defines, nor rules that tie two keys together.
"""

from typing import Any

from sim.scenario.schema.file import File
from sim.scenario.schema.patterns import JsonSchema, any_spelling


def json_schema() -> JsonSchema:
    """What `sim schema` prints."""
    schema = File.model_json_schema()
    combatant = schema["$defs"]["Combatant"]
    del combatant["required"]
    combatant["anyOf"] = [_has_key("dice"), _has_key("like")]
    for name, section in schema["$defs"].items():
        _loosen(section, f"#/$defs/{name}")
    _loosen(schema, "#")
    schema["properties"]["$schema"] = {"type": "string", "description": "Where this schema is."}
    schema["patternProperties"]["^x-"] = {"description": "Ignored: a home for YAML anchors."}
    header = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Wildkeep scenario",
    }
    return schema | header


def _loosen(section: JsonSchema, address: str) -> None:
    """Lets its keys have any spelling, and those that aren't required have no value."""
    keys, required = section["properties"], section.pop("required", [])
    section["patternProperties"] = {
        any_spelling([key]): {"$ref": f"{address}/properties/{key}"} for key in keys
    }
    if required:
        section["allOf"] = [_has_key(key) for key in required]
    for key in keys.keys() - required:
        keys[key] = _or_null(keys[key])


def _has_key(key: str) -> JsonSchema:
    """The first choice gives editors their usual message."""
    no_such_key = {"type": "object", "propertyNames": {"not": {"pattern": any_spelling([key])}}}
    return {"anyOf": [{"required": [key]}, {"not": no_such_key}]}


def _or_null(schema: JsonSchema) -> JsonSchema:
    about: dict[str, Any] = {
        key: schema.pop(key) for key in ("title", "description", "default") if key in schema
    }
    choices = schema["anyOf"] if list(schema) == ["anyOf"] else [schema]
    if {"type": "null"} not in choices:
        choices = [*choices, {"type": "null"}]
    return about | {"anyOf": choices}
