"""Lists of combatants, in which a selector such as {tagged: undead} may stand for many.

Loading replaces each selector with its names, so only the JSON Schema has to know of them.
"""

from typing import Annotated, Any

from pydantic import AfterValidator

from sim.errors import quoted
from sim.scenario.schema.definitions import CombatantName
from sim.scenario.schema.fields import Many

SELECTORS = {
    "tagged": "All the combatants with this tag.",
    "file": "All that this included file defines.",
}


class OrSelector:
    """Marks the type of a list's items where a selector may stand for several of them."""

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        keys = {key: {"type": "string", "description": text} for key, text in SELECTORS.items()}
        selector = {"type": "object", "properties": keys, "additionalProperties": False}
        return {"anyOf": [handler(schema), selector | {"minProperties": 1, "maxProperties": 1}]}


def _each_once(names: list[str]) -> list[str]:
    if not names:
        raise ValueError("name at least one combatant")
    seen = set()
    for name in names:
        if name in seen:
            raise ValueError(f"{quoted(name)} is listed twice")
        seen.add(name)
    return names


Roster = Annotated[Many[Annotated[CombatantName, OrSelector()]], AfterValidator(_each_once)]
