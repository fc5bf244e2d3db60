"""The keys of a whole file, and the JSON Schema that describes them to editors.

A new section is a field here and in `Scenario`. Loading, paths and the JSON Schema follow from it.
"""

from typing import Any

from pydantic import Field

from sim.scenario.schema.definitions import Combatant, Definition, Rules, Specialties
from sim.scenario.schema.fields import Many, Name, Named, Section
from sim.scenario.schema.groups import Group, Status
from sim.scenario.schema.kannagara import Action, Characteristic, Pool
from sim.scenario.schema.patterns import JsonSchema, any_spelling
from sim.scenario.schema.questions import Adventure, Fight, Task
from sim.scenario.schema.studies import Builds, Expect, Parties, Play, Ratings

QUESTIONS = ("pool", "task", "fight", "adventure", "action")
# The sections that define things by name, each with its field of DefinedNames.
NAMED_SECTIONS = {
    "define": "definition",
    "specialties": "specialty",
    "statuses": "status",
    "classes": "character_class",
    "combatants": "combatant",
    "personae": "persona",
}
SHARED_SECTIONS = ("rules", *NAMED_SECTIONS)  # what `include` brings in
FILE_ONLY = ("include", "sweep")  # They are used up in loading, so no path can change them.


class Include(Section):
    """A file to bring in, or just its name."""

    shorthand = "file"
    file: str = Field(description="Its path, relative to this file, or `standard`.")
    sheet: Name | None = Field(None, description="For a workbook: the sheet to read.")
    columns: Named[Name] = Field(
        {}, description="For a table: the heading of each key's column, such as dice: HP."
    )

    def written(self) -> Any:
        """In its shortest form, as plain data."""
        given = {key: value for key, value in self.model_dump().items() if value}
        return given if len(given) > 1 else self.file


class File(Section):
    """A Wildkeep scenario. It asks one question: pool, action, task, fight or adventure."""

    name: Name | None = Field(None, description="A title for the results.")
    include: Many[Include] = Field(
        [], description="YAML files and tables to take definitions from."
    )
    rules: Rules = Field(default_factory=Rules, description="Rulings on what is left open.")
    define: Named[Definition] = Field({}, description="Names for numbers and formulas.")
    specialties: Named[Many[Group]] = Field(
        {}, description="Each is one or more groups of effects."
    )
    statuses: Named[Status] = Field({}, description="What powers can give for a time.")
    classes: Named[Specialties] = Field({}, description="The specialties that each may take.")
    combatants: Named[Combatant] = Field({}, description="Heroes and monsters, by name.")
    personae: Named[Named[Characteristic]] = Field({}, description="Kannagara characteristics.")
    pool: Pool | None = Field(None, description="Ask about a Kannagara roll.")
    action: Action | None = Field(None, description="Ask about a Kannagara action of many rolls.")
    task: Task | None = Field(None, description="Ask about an Oracle task.")
    fight: Fight | None = Field(None, description="Ask about an Oracle fight.")
    adventure: Adventure | None = Field(None, description="Ask about fights and rests in a row.")
    play: Play = Field(default_factory=Play, description="How well the game is played.")
    sweep: Many[dict[str, Any]] = Field([], description="Paths and the values to try for each.")
    labels: dict[str, Name] = Field({}, description="For a swept path, its name in tables.")
    builds: Builds | None = Field(None, description="What `sim compare` tries.")
    parties: Parties | None = Field(None, description="What `sim parties` tries.")
    ratings: Ratings | None = Field(None, description="What `sim ratings` tries.")
    expect: Expect = Field({}, description="Ranges for `sim check`, such as win: 70%..95%.")


def json_schema() -> JsonSchema:
    """What `sim schema` prints. It accepts every spelling that the loader does.

    It can't know the names that a scenario defines, nor the rules that tie two keys together.
    """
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
    """Requires the key in any spelling. `required` comes first, as editors explain it best."""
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
