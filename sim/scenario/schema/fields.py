"""The building blocks of the model: types that read what people write and say what is wrong."""

import copy
import re
import types
import typing
from collections.abc import Callable, Mapping
from functools import cache
from typing import Annotated, Any, ClassVar, NamedTuple, TypeVar, get_args, get_origin

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.fields import FieldInfo
from pydantic_core import core_schema

from sim.errors import quoted, suggestion
from sim.scenario.schema import patterns
from sim.scenario.schema.hints import Hints, hint_for
from sim.scenario.syntax import limits, scalars
from sim.scenario.syntax.names import match
from sim.scenario.syntax.yaml_tree import Items, Map, Text, place_of, placed, repeated_keys, twice

T = TypeVar("T")


class DefinedNames(NamedTuple):
    """What a scenario defines, so that every name is checked along with everything else."""

    specialty: tuple[str, ...] = ()
    status: tuple[str, ...] = ()
    character_class: tuple[str, ...] = ()
    combatant: tuple[str, ...] = ()
    persona: tuple[str, ...] = ()
    definition: tuple[str, ...] = ()
    meanings: tuple[int | str | None, ...] = ()  # of the definitions; None if it can't be read
    hiding: tuple[str, ...] = ()  # the counters that have the name of something built in
    armor: tuple[str, ...] = ()
    sides: int = 6


class Stray(NamedTuple):
    """Replaces the value of an unknown or repeated key, so that validation can report it."""

    cause: str
    key: str


class Reads:
    """Marks a type with the function that reads it, and with how a JSON Schema describes it."""

    def __init__(
        self,
        read: Callable[[Any, DefinedNames], Any],
        schema: dict[str, Any],
        names: str | None = None,
    ) -> None:
        """`names` is the field of DefinedNames from which a value may be picked."""
        self.read, self.schema, self.names = read, schema, names

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return core_schema.with_info_plain_validator_function(
            lambda value, info: self.read(value, info.context or DefinedNames())
        )

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        return dict(self.schema)


class OrJustOne:
    """Marks a list whose only item may be written without the brackets."""

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return core_schema.no_info_before_validator_function(listed, handler(source))

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        many = handler(schema)
        return {"anyOf": [many, many["items"]]} if "items" in many else many


def bare_type(kind: Any) -> Any:
    """A type without its validators, and without `| None`."""
    optional = get_origin(kind) in (typing.Union, types.UnionType) and type(None) in get_args(kind)
    return bare_type(get_args(kind)[0]) if optional or get_origin(kind) is Annotated else kind


def listed(value: Any) -> Any:
    """A value as a list: one item needs no brackets, and no value is an empty list."""
    if isinstance(value, list):
        return value
    return [] if value is None else placed(Items([value]), place_of(value))


def whole(low: int, high: int) -> Reads:
    """A whole number in this range."""
    return Reads(lambda value, _: scalars.whole(value, low, high), patterns.whole(low, high))


def whole_or(word: str, low: int, high: int) -> Reads:
    """A whole number in this range, or the word."""

    def read(value: Any, known: DefinedNames) -> int | str:
        try:
            return match(value, [word]) or scalars.whole(value, low, high)
        except ValueError as error:
            raise ValueError(f"{error} (or write {word})") from None

    return Reads(read, patterns.whole(low, high, patterns.choice(word)))


def dice(low: int, high: int) -> Reads:
    """A number of dice in this range: 3, 3D, 3d6 or 3 dice."""

    def read(value: Any, known: DefinedNames) -> int:
        return scalars.dice_count(value, low, high, known.sides)

    return Reads(read, patterns.dice(low, high))


def one_of(*choices: str, hints: Hints | None = None) -> Reads:
    """One of these words, in any spelling. `hints` are for other words that people try."""

    def read(value: Any, known: DefinedNames) -> str:
        if hints and isinstance(value, str) and (hint := hint_for(value, hints)):
            raise ValueError(f"unknown value {quoted(value)}; {hint}")
        return scalars.choice(value, choices)

    return Reads(read, patterns.choice(*choices))


def defined(what: str) -> Reads:
    """The name of something that the scenario defines."""

    def read(value: Any, known: DefinedNames) -> str:
        return scalars.choice(value, getattr(known, what), what.removeprefix("character_"))

    return Reads(read, patterns.TEXT, what)


def whole_or_name(low: int, high: int, name: Reads) -> Reads:
    """A whole number in this range, or else what `name` reads."""

    def read(value: Any, known: DefinedNames) -> Any:
        numeric = re.fullmatch(r"[+-]?[0-9.][0-9._ekm]*", scalars.simplified(value))
        return scalars.whole(value, low, high) if numeric else name.read(value, known)

    return Reads(read, patterns.whole(low, high, {"type": ["string", "boolean"]}), name.names)


def _name(value: Any, known: DefinedNames) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError(f"expected a name, not {scalars.described(value)}")
    if len(value) > limits.NAME_LENGTH:
        raise ValueError(f"a name is over the limit of {limits.NAME_LENGTH} characters")
    return str(value).strip()


NAME = Reads(_name, patterns.TEXT)

Name = Annotated[str, NAME]
Flag = Annotated[bool, Reads(lambda value, _: scalars.flag(value), patterns.flag(scalars.FLAGS))]
Many = Annotated[list[T], OrJustOne()]
Notes = Annotated[Any, Field(description="Your own remarks. They change no number.")]


def parted(names: list[str]) -> list[str]:
    """The names, split at their commas: `undead, large` is a list that lacks its brackets."""
    return [part.strip() for name in names for part in name.split(",") if part.strip()]


def _tags(names: list[str]) -> list[str]:
    if blank := next((name for name in names if re.match(r"\$[^\W\d]", name)), None):
        raise ValueError(f"the blank {quoted(blank)} needs a value under `with`")
    return parted(names)


Tags = Annotated[Many[Name], AfterValidator(_tags)]  # or kinds of blow


def _distinct_names(value: Any) -> Any:
    if isinstance(value, dict) and (problem := next(repeated_keys(value), None)):
        raise ValueError(problem.cause)
    return {} if value is None else value


DISTINCT = BeforeValidator(_distinct_names)
Named = Annotated[dict[Name, T], DISTINCT]


class Section(BaseModel):
    """A mapping with fixed keys, in any spelling that `match` allows."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)
    shorthand: ClassVar[str | None] = None  # the key that a bare value stands for
    key_hints: ClassVar[Hints] = {}  # for keys that it lacks, but that people try

    @classmethod
    @cache
    def keys(cls) -> Mapping[str, FieldInfo]:
        """Its fields, by the keys that a file writes."""
        return {field.alias or name: field for name, field in cls.model_fields.items()}

    @classmethod
    @cache
    def keys_by_field(cls) -> Mapping[str, str]:
        """For the name of each field, the key that a file writes."""
        return {name: field.alias or name for name, field in cls.model_fields.items()}

    def by_key(self) -> dict[str, Any]:
        """Its values, defaults included, under the keys that a file writes."""
        return {key: getattr(self, name) for name, key in self.keys_by_field().items()}

    def given_keys(self) -> set[str]:
        """The keys that were not left at their defaults."""
        return {self.keys_by_field()[name] for name in self.model_fields_set}

    @model_validator(mode="before")
    @classmethod
    def _read(cls, value: Any) -> Any:
        return cls.tidy(value)

    @classmethod
    def tidy(cls, value: Any) -> Any:
        """The same mapping with our spelling of its keys. A key with no value is left out."""
        if isinstance(value, str) and cls.shorthand:
            return placed(Map({cls.shorthand: value}), place_of(value))
        if not isinstance(value, dict):
            return Map() if value is None else value
        tidied, spelled, keys = placed(Map(), place_of(value)), dict[str, str](), cls.keys()
        for key, item in value.items():
            ours = key if key in keys else match(key, keys)
            if isinstance(item, Stray):
                tidied[key] = item
            elif ours is None:
                hint = hint_for(key, cls.key_hints)
                advice = f"; {hint}" if hint else suggestion(key, keys)
                tidied[key] = Stray(f"unknown key {quoted(key)}{advice}", key)
            elif spelled.setdefault(ours, key) is not key:
                tidied[f"{key} "] = Stray(twice(key, spelled[ours]).cause, key)
            elif item is not None:
                tidied[placed(Text(ours), place_of(key))] = item
        return tidied

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: Any, handler: Any) -> Any:
        described = handler(schema)
        if cls.shorthand:
            definition = handler.resolve_ref_schema(described)
            definition["type"] = ["object", "string", "number", "boolean"]
            definition["if"] = {"type": "object"}
            definition["else"] = copy.deepcopy(definition["properties"][cls.shorthand])
        return described
