"""The sections that tell a study what to try, and what must hold."""

from typing import Annotated, Any

from pydantic import Field, ValidationInfo, field_validator

from sim.scenario.schema import patterns
from sim.scenario.schema.definitions import CombatantName
from sim.scenario.schema.fields import Many, Name, Named, Reads, Section, whole
from sim.scenario.schema.personae import Ranges, Spend
from sim.scenario.schema.questions import Side
from sim.scenario.schema.rosters import OrSelector
from sim.scenario.syntax import limits, scalars

Span = Annotated[Any, Reads(lambda value, _: scalars.span(value), patterns.SPAN)]


class Builds(Section):
    """What `sim compare` tries."""

    # These two come first, since they decide how `for` and `against` are read.
    spend: Spend | None = Field(
        None, description="For a persona: the points to share out, exactly."
    )
    ranges: Ranges = Field(
        {},
        alias="among",
        description="For a persona: characteristics, each with a range such as 0..6.",
    )
    who: CombatantName = Field(alias="for", description="The hero whose builds are compared.")
    pick: Annotated[int, whole(1, limits.GROUPS)] | None = Field(
        None, description="Specialties in each build; rules.max_specialties by default."
    )
    among: Many[Annotated[Name, OrSelector()]] | None = Field(
        None,
        alias="from",
        description="A class or a list of specialties; its own class by default.",
    )
    against: Many[Side] = Field([], description="Each of these replaces the foes in turn.")
    named: Named[dict[str, Any] | None] = Field(
        {}, description="In place of pick and from: builds by name, each a set of changes."
    )

    @field_validator("who", "against", mode="wrap", json_schema_input_type=Any)
    @classmethod
    def _unless_for_a_persona(cls, value: Any, read: Any, info: ValidationInfo) -> Any:
        """A persona's builds are checked by `PersonaLineup`, which knows the question."""
        is_hero = info.data.get("spend", 0) is None and info.data.get("ranges") == {}
        return read(value) if is_hero else value
