"""The keys of `builds` when it shares out a persona's points."""

from typing import Annotated, Any

from pydantic import Field

from sim.errors import quoted
from sim.scenario.schema.fields import DefinedNames, Many, Named, Reads, Section, whole
from sim.scenario.schema.kannagara import PersonaName
from sim.scenario.syntax import limits, scalars


def _values(value: Any, known: DefinedNames) -> range:
    """A range such as 0..6, or one number."""
    values = scalars.whole_range(value)
    if values is None:
        try:
            number = scalars.whole(value, 0, limits.POOL_DICE)
        except ValueError:
            cause = f"expected a range such as 0..6, not {scalars.described(value)}"
            raise ValueError(cause) from None
        return range(number, number + 1)
    if min(values[0], values[-1]) < 0 or max(values[0], values[-1]) > limits.POOL_DICE:
        cause = f"a characteristic runs from 0 to the limit of {limits.POOL_DICE:,}"
        raise ValueError(f"{cause}, so {quoted(value)} is too wide")
    return values if values.step > 0 else values[::-1]


Spend = Annotated[int, whole(0, limits.POOL_DICE)]
Ranges = Named[Annotated[range, Reads(_values, {"type": ["string", "integer"]})]]


class PersonaBuilds(Section):
    """Every way to share out some points among a persona's characteristics."""

    who: PersonaName = Field(alias="for", description="The persona whose points are shared out.")
    spend: Spend = Field(description="The characteristics in `among` add up to exactly this.")
    among: Ranges = Field(description="Characteristics, each with a range such as 0..6.")
    against: Many[dict[str, Any]] = Field(
        [], description="Each of these has keys that replace the question's."
    )
