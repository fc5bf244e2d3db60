"""The sections that tell a study what to try, and what must hold."""

import math
import re
from typing import Annotated, Any, ClassVar

from pydantic import (
    AfterValidator,
    Field,
    ValidationInfo,
    WithJsonSchema,
    WrapValidator,
    field_validator,
    model_validator,
)

from sim.errors import quoted
from sim.scenario.schema import patterns
from sim.scenario.schema.definitions import Specialties
from sim.scenario.schema.fields import (
    DefinedNames,
    Flag,
    Many,
    Name,
    Named,
    Reads,
    Section,
    listed,
    one_of,
    whole,
)
from sim.scenario.schema.kannagara import PersonaName
from sim.scenario.schema.rosters import OrSelector, Roster, Side
from sim.scenario.syntax import limits, scalars
from sim.scenario.syntax.scalars import Span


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


_Range = Annotated[Any, Reads(lambda value, _: scalars.span(value), patterns.SPAN)]


def _one_range_or_several(value: Any, read_several: Any) -> Any:
    return read_several(value) if isinstance(value, dict) else scalars.span(value)


def _flattened(ranges: dict[str, Any]) -> dict[str, Any]:
    """Each range under the name that --goal gives it: `win`, or `steps.Cave.won`."""
    flat: dict[str, Any] = {}
    for name, value in ranges.items():
        several = isinstance(value, dict)
        found = (
            {f"{name}.{k}": v for k, v in _flattened(value).items()} if several else {name: value}
        )
        if twice := found.keys() & flat.keys():
            raise ValueError(f"{min(twice)} has two ranges; give it one")
        flat |= found
    return flat


def _ranges_schema(**about: str) -> patterns.JsonSchema:
    keys = {key: patterns.SPAN | {"description": text} for key, text in about.items()}
    return {"type": "object", "properties": keys, "additionalProperties": patterns.SPAN}


_ONE_OR_SEVERAL = {"anyOf": [patterns.SPAN, _ranges_schema()]}


def _ranges_of_each(description: str) -> patterns.JsonSchema:
    return {"type": "object", "description": description, "additionalProperties": _ONE_OR_SEVERAL}


_GAP = "Of each: its win at best, less its win when careless."
_EXPECT_SCHEMA = {
    "type": "object",
    "properties": {
        "builds": _ranges_schema(
            win="Of every build.", spread="A hero's best less its worst.", skill_gap=_GAP
        ),
        "parties": _ranges_schema(
            win="Of every party.",
            worth="Of every member.",
            spread="The best less the worst.",
            skill_gap=_GAP,
        ),
        "steps": _ranges_of_each("By a step's name or path, such as Cave: {won: 60%..80%}."),
        "combatants": _ranges_of_each("By a combatant's name, such as Varl: {falls: ..20%}."),
    },
    "additionalProperties": _ONE_OR_SEVERAL,
}
_Ranges = Annotated[Named[_Range], WrapValidator(_one_range_or_several)]
Expect = Annotated[
    Named[Annotated[Named[_Ranges], WrapValidator(_one_range_or_several)]],
    AfterValidator(_flattened),
    WithJsonSchema(_EXPECT_SCHEMA),
]


def _at_least_two(specialties: list[str]) -> list[str]:
    if len(specialties) < 2:
        raise ValueError("list specialties that don't go together, as in never: [[axe, shield]]")
    return specialties


def _one_list_or_several(value: Any, read: Any) -> Any:
    """One list needs no outer brackets."""
    is_one = isinstance(value, list) and value and all(isinstance(item, str) for item in value)
    return read([value] if is_one else value)


Never = Annotated[
    Many[Annotated[Specialties, AfterValidator(_at_least_two)]], WrapValidator(_one_list_or_several)
]


LEVELS = CARELESS, AS_WRITTEN, BEST = "careless", "as_written", "best"
Level = Annotated[str, one_of(*LEVELS)]


class Play(Section):
    """How well the game is played. A level alone is that of the heroes."""

    shorthand = "heroes"
    heroes: Level | None = Field(
        None, description="By default, builds are played at best, and all else as_written."
    )
    foes: Level = Field(AS_WRITTEN, description="How well the foes play.")


def heroes_level(play: Play, is_build: bool = False) -> str:
    """The level at which the heroes, or a persona, are played."""
    return play.heroes or (BEST if is_build else AS_WRITTEN)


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
    heroes: Roster = Field(alias="for", description="The hero or heroes whose builds are compared.")
    pick: Annotated[int, whole(1, limits.GROUPS)] | None = Field(
        None, description="Specialties in each build; as many as the hero may take by default."
    )
    among: Many[Annotated[Name, OrSelector()]] | None = Field(
        None,
        alias="from",
        description="A class or a list of specialties; its own class by default.",
    )
    never: Never = Field([], description="No build holds all of one of these lists.")
    order: Annotated[str, one_of("listed", "best")] = Field(
        "listed", description="The order of a build's specialties: as listed, or the best."
    )
    against: Many[Side] = Field([], description="Each of these replaces the foes in turn.")
    named: Named[dict[str, Any] | None] = Field(
        {}, description="In place of pick and from: builds by name, each a set of changes."
    )

    @field_validator("heroes", "against", mode="wrap", json_schema_input_type=Any)
    @classmethod
    def _unless_for_a_persona(cls, value: Any, read: Any, info: ValidationInfo) -> Any:
        """A persona's builds are checked by `PersonaLineup`, which knows the question."""
        is_hero = info.data.get("spend", 0) is None and info.data.get("ranges") == {}
        return read(value) if is_hero else value


class Parties(Section):
    """What `sim parties` tries."""

    size: Annotated[int, whole(1, limits.COMBATANTS)] = Field(description="Heroes in each party.")
    members: Roster = Field(alias="from", description="The heroes to choose from.")
    repeats: Flag = Field(True, description="Whether a party may have the same hero twice.")


def _sizes(value: Any, _: object) -> list[int]:
    sizes = set[int]()
    for item in listed(value):
        numbers = scalars.whole_range(item) or [item]
        sizes |= {scalars.whole(n, 1, limits.COMBATANTS) for n in numbers[: limits.COMBATANTS + 1]}
    if not sizes:
        raise ValueError("give at least one size of party, as in 2..6")
    return sorted(sizes)


def _chance(value: Any, _: object) -> float:
    chance = scalars.real(value)
    if not 0 < chance < 1:
        raise ValueError(f"must be between 0% and 100%, such as 75%, not {value}")
    return chance


_NUMBER_OR_TEXT = {"type": ["number", "string"]}
_SIZES_SCHEMA = {"anyOf": [_NUMBER_OR_TEXT, {"type": "array", "items": _NUMBER_OR_TEXT}]}


def _bound(end: str) -> Any:
    """A share that a fight must reach, or not pass. It may be written as a range with one end."""

    def read(value: Any, _: object) -> float:
        if not isinstance(value, str) or not re.search(r"\.\.|[<>]", value):
            return _chance(value, _)
        low, high = scalars.span(value)
        wanted, other = (low, high) if end == "least" else (high, low)
        if math.isfinite(other):
            raise ValueError(f"give only the {end} that it may be, such as 50%")
        return _chance(float(wanted), _)

    return Reads(read, _NUMBER_OR_TEXT)


AtLeast = Annotated[float, _bound("least")]
AtMost = Annotated[float, _bound("most")]


class Fairness(Section):
    """The shares that a fight must keep to. All that are given must hold."""

    at_least: ClassVar[tuple[str, ...]] = ("win", "unhurt")

    win: AtLeast | None = Field(None, description="The heroes win at least so often.")
    unhurt: AtLeast | None = Field(None, description="They win unhurt at least so often.")
    any_hero_falls: AtMost | None = Field(None, description="A hero falls at most so often.")
    loss: AtMost | None = Field(None, description="They lose at most so often.")
    both_fall: AtMost | None = Field(None, description="Both sides fall at most so often.")
    retreat: AtMost | None = Field(None, description="They retreat at most so often.")
    unfinished: AtMost | None = Field(None, description="Turns run out at most so often.")

    @property
    def spans(self) -> dict[str, Span]:
        shares = {name: share for name, share in self.by_key().items() if share is not None}
        return {
            name: Span(share, math.inf) if name in self.at_least else Span(-math.inf, share)
            for name, share in shares.items()
        }

    @model_validator(mode="after")
    def _names_a_share(self) -> "Fairness":
        if not self.spans:
            raise ValueError("name a share, as in {any_hero_falls: 25%}")
        return self


class Ratings(Section):
    """What `sim ratings` tries."""

    monsters: Roster = Field(description="The monsters to rate.")
    sizes: Annotated[list[int], Reads(_sizes, _SIZES_SCHEMA)] = Field(
        [2, 3, 4, 5, 6], description="The sizes of party, such as 2..6."
    )
    win: AtLeast | None = Field(
        None, description="How often the heroes should win a fair fight; 75% by default."
    )
    goal: Fairness | None = Field(
        None, description="In place of win: what is fair, such as {any_hero_falls: 25%}."
    )
    grades: Named[Fairness] = Field(
        {}, description="In place of win: several goals by name, such as easy, fair and deadly."
    )

    @property
    def goals(self) -> dict[str, dict[str, Span]]:
        """The ranges of each grade. A lone goal is the grade `fair`."""
        if self.grades:
            return {name: grade.spans for name, grade in self.grades.items()}
        by_win = {"win": Span(self.win or 0.75, math.inf)}
        return {"fair": self.goal.spans if self.goal else by_win}

    @model_validator(mode="after")
    def _has_one_kind_of_goal(self) -> "Ratings":
        if sum(map(bool, (self.win, self.goal, self.grades))) > 1:
            raise ValueError("give only one of win, goal and grades")
        return self
