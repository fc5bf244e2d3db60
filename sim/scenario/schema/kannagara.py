"""The keys of Kannagara's questions."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from sim.scenario.schema import fields
from sim.scenario.schema.fields import (
    Flag,
    Many,
    Reads,
    Section,
    whole,
)
from sim.scenario.syntax import limits
from sim.scenario.syntax.notation import parse_notation


def _notation(value: Any, known: fields.DefinedNames) -> str:
    parse_notation(fields.NAME.read(value, known))
    return str(value)


Characteristic = Annotated[int, whole(0, limits.POOL_DICE)]


PoolNumber = Annotated[int | str, fields.whole_or_name(0, limits.POOL_DICE, fields.NAME)]


class Roll(Section):
    """One roll of a pool."""

    shorthand = "dice"
    persona: Annotated[str, fields.defined("persona")] | None = Field(
        None, description="Whose characteristics `roll` and `keep` may name."
    )
    roll: PoolNumber | None = Field(None, description="A number, or a characteristic.")
    keep: PoolNumber | None = Field(None, description="A number, or a characteristic.")
    sides: Annotated[int, whole(2, limits.SIDES)] = Field(6, description="Of each die.")
    reroll: Many[Annotated[int, whole(1, limits.SIDES)]] = Field(
        [], description="Faces that are rolled once more."
    )
    explode: Flag = Field(False, description="A die on its top face is rolled again and added to.")
    modifier: Annotated[int, whole(-1_000_000, 1_000_000)] = Field(
        0, description="Added to the total."
    )
    dice: Annotated[str, Reads(_notation, {"type": "string"})] | None = Field(
        None, description="Notation such as 4d6kh3, in place of roll and keep."
    )

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        clash = sorted(self.model_fields_set & {"roll", "keep", "sides", "explode", "modifier"})
        if self.dice is not None and clash:
            raise ValueError(
                f"dice notation takes the place of {' and '.join(clash)}; give only one"
            )
        if self.dice is None and None in (self.roll, self.keep):
            raise ValueError("a pool needs both roll and keep, or else dice")
        return self


class Pool(Roll):
    """A Kannagara roll: keep some of the dice, and add them up."""

    difficulty: Annotated[int, whole(-limits.TOTAL, limits.TOTAL)] | None = Field(
        None, description="Success is a total that meets or beats this."
    )
    rolls: Annotated[int, whole(1, limits.ROLLS)] = Field(
        1, description="A larger action: up to this many rolls add up."
    )
    versus: Roll | None = Field(None, description="Another pool to roll against.")
