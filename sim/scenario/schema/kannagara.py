"""The keys of Kannagara's questions: pool and action."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from sim.errors import quoted
from sim.scenario.schema import fields
from sim.scenario.schema.fields import Flag, Many, Name, Named, Reads, Section, whole
from sim.scenario.schema.formulas import Condition, number_or_formula
from sim.scenario.syntax import limits, scalars
from sim.scenario.syntax.notation import parse_notation

_TAKEN_BY_RESULTS = (
    *("cell", "method", "trials", "verdict", "mean", "sd", "difficulty", "most", "change", "gain"),
    *("win", "tie", "loss", "both_fall", "retreat", "unfinished", "unhurt", "any_hero_falls"),
    *("builds", "parties"),
)
_KEYS_OF_A_ROLL = (
    *("roll", "keep", "dice", "sides", "reroll", "explode"),
    *("modifier", "difficulty", "set"),
)


def _notation(value: Any, known: fields.DefinedNames) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError(f"expected dice such as 3d6+2, not {scalars.described(value)}")
    parse_notation(str(value))
    return str(value)


def _chance(value: Any, known: fields.DefinedNames) -> str:
    if not 0 < scalars.real(value) <= 1:
        raise ValueError(
            f"expected a chance above 0% and up to 100%, such as 70%, not {quoted(value)}"
        )
    return f"{100 * scalars.real(value):.12g}%"


def _degrees(degrees: dict[str, Any]) -> dict[str, Any]:
    """Each degree becomes a column of the summary."""
    if len(degrees) > limits.DEGREES:
        raise ValueError(f"{len(degrees):,} degrees is over the limit of {limits.DEGREES}")
    for name in degrees:
        if not re.fullmatch(r"\w[\w '-]*", name):
            raise ValueError(f"a degree can't be called {quoted(name)}: use letters and digits")
        if name in _TAKEN_BY_RESULTS or name.endswith(("_lo", "_hi", "_mean")):
            raise ValueError(f"a degree can't be called {quoted(name)}: results use that name")
    return degrees


Characteristic = Annotated[int, whole(0, limits.POOL_DICE)]
PoolNumber = Annotated[int | str, fields.whole_or_name(0, limits.POOL_DICE, fields.NAME)]
PersonaName = Annotated[str, fields.defined("persona")]
Sides = Annotated[int, whole(2, limits.SIDES)]
Faces = Many[Annotated[int, whole(1, limits.SIDES)]]
Total = Annotated[int, whole(-limits.TOTAL, limits.TOTAL)]
Points = Annotated[int, whole(0, limits.KEGARE)]
Amount = Annotated[int | str, number_or_formula(-limits.TOTAL, limits.TOTAL, is_dice=False)]
DiceAmount = Annotated[int | str, number_or_formula(-limits.TOTAL, limits.POOL_DICE)]


class Dice(Section):
    """The keys that a pool and a step of an action share."""

    sides: Sides = Field(6, description="Of each die.")
    reroll: Faces = Field([], description="Faces that are rolled once more.")
    explode: Flag = Field(False, description="A die on its top face is rolled again and added to.")
    dice: Annotated[str, Reads(_notation, {"type": "string"})] | None = Field(
        None, description="Notation such as 4d6kh3 or 2d6+1d4+3, in place of roll and keep."
    )

    @property
    def is_kannagara(self) -> bool:
        """Whether it is given by numbers to roll and to keep, and not in the usual notation."""
        return self.dice is None or parse_notation(self.dice).is_kannagara

    def _refuse_beside_notation(self, *keys: str) -> None:
        replaced = {*keys, *(() if self.is_kannagara else ("sides", "explode"))}
        if self.dice is not None and (clash := sorted(self.model_fields_set & replaced)):
            raise ValueError(
                f"dice notation takes the place of {' and '.join(clash)}; give only one"
            )


class Roll(Dice):
    """One roll of a pool."""

    shorthand = "dice"
    persona: PersonaName | None = Field(
        None, description="Whose characteristics `roll` and `keep` may name."
    )
    roll: PoolNumber | None = Field(None, description="A number, or a characteristic.")
    keep: PoolNumber | None = Field(None, description="A number, or a characteristic.")
    modifier: Annotated[int, whole(-limits.MODIFIER, limits.MODIFIER)] = Field(
        0, description="Added to the total."
    )

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        self._refuse_beside_notation("roll", "keep", "modifier")
        if self.dice is None and None in (self.roll, self.keep):
            raise ValueError("a pool needs both roll and keep, or else dice")
        return self


class Pool(Roll):
    """A Kannagara roll: keep some of the dice, and add them up."""

    difficulty: Total | None = Field(
        None, description="Success is a total that meets or beats this."
    )
    chance: Annotated[str, Reads(_chance, {"type": ["string", "number"]})] | None = Field(
        None, description="In place of difficulty: find the highest that is met this often."
    )
    rolls: Annotated[int, whole(1, limits.ROLLS)] = Field(
        1, description="A larger action: up to this many rolls add up."
    )
    versus: Roll | None = Field(None, description="Another pool to roll against.")
    kegare: Points | None = Field(
        None, description="Points to spend while the total falls short. Each rerolls some dice."
    )
    helpers: Points | None = Field(
        None, description="After that, each helper turns the two lowest dice to their top face."
    )
    degrees: Annotated[Named[Total], AfterValidator(_degrees)] = Field(
        {}, description="Degrees of success, each with the total that reaches it."
    )

    @model_validator(mode="after")
    def _difficulty_or_chance(self) -> Self:
        if self.chance is not None and self.difficulty is not None:
            raise ValueError("chance finds a difficulty, so give only one of the two")
        if (self.kegare or self.helpers) and self.difficulty is None:
            raise ValueError("kegare and helpers are spent to meet a difficulty, so give one")
        if self.difficulty is not None and "success" in self.degrees:
            raise ValueError("a degree can't be called 'success' beside a difficulty; rename it")
        return self


class ActionStep(Dice):
    """A roll, a change to the counters, or a list of steps."""

    name: Name | None = Field(None, description="What a replay calls it.")
    persona: PersonaName | None = Field(
        None, description="Whose characteristics its formulas name, and those of its steps."
    )
    repeat: Annotated[int, whole(0, limits.ACTION_ROLLS)] = Field(
        1, description="It is played up to this many times."
    )
    when: Condition | None = Field(None, description="A formula that must hold before each time.")
    steps: Many["ActionStep"] | None = Field(None, description="In place of a roll: in order.")
    roll: DiceAmount | None = Field(None, description="A formula. Below 0 counts as 0.")
    keep: DiceAmount | None = Field(None, description="A formula. Below 0 counts as 0.")
    modifier: Amount = Field(0, description="A formula that is added to the total.")
    difficulty: Amount | None = Field(
        None, description="A formula. The action's kegare may be spent on a total below it."
    )
    sets: Named[Amount] = Field(
        {}, alias="set", description="Counters, and formulas for them that also know `total`."
    )

    @model_validator(mode="after")
    def _roll_or_steps(self) -> Self:
        self._refuse_beside_notation("roll", "keep")
        given = self._roll_keys_given()
        if self.steps is not None:
            if given:
                raise ValueError(f"a list of steps has no {given[0]}; put it on one of its rolls")
            if not self.steps:
                raise ValueError("a list of steps needs at least one")
        elif not given or (self.roll is None) != (self.keep is None):
            raise ValueError("a step needs both roll and keep, or else dice, set or steps")
        elif self.roll is None and self.dice is None and given != ["set"]:
            raise ValueError(f"a step that rolls no dice has no {given[0]}; give roll and keep")
        return self

    def _roll_keys_given(self) -> list[str]:
        """Those of its keys that a list of steps can't use, and that are not at their defaults."""
        values, declared = self.by_key(), self.keys()
        return [key for key in _KEYS_OF_A_ROLL if values[key] != declared[key].default]


class Action(Section):
    """A Kannagara action: rolls that are put together, and keep score in counters."""

    persona: PersonaName | None = Field(None, description="Whose characteristics formulas name.")
    counters: Named[Amount] = Field({}, description="What each counter starts at.")
    steps: Many[ActionStep] = Field(description="In order.")
    success: Condition = Field(description="A formula that is tested after the last step.")
    degrees: Annotated[Named[Condition], AfterValidator(_degrees)] = Field(
        {}, description="Degrees of success, each with a formula. The last that holds counts."
    )
    kegare: Points | None = Field(
        None, description="Points that the steps share, to spend towards their difficulties."
    )

    @model_validator(mode="after")
    def _has_a_step(self) -> Self:
        if not self.steps:
            raise ValueError("an action needs at least one step")
        if "success" in self.degrees:
            raise ValueError("a degree can't be called 'success' in an action; rename it")
        return self
