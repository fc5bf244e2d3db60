"""The keys of the Oracle System's questions: task, fight and adventure."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from sim.errors import quoted
from sim.scenario.schema import fields, patterns
from sim.scenario.schema.definitions import TARGETS as TARGETS
from sim.scenario.schema.definitions import CombatantName, Counters, OwnerlessCondition
from sim.scenario.schema.fields import (
    DISTINCT,
    DefinedNames,
    Flag,
    Many,
    Name,
    Named,
    Reads,
    Section,
    one_of,
    whole,
)
from sim.scenario.schema.powers import PartyPower, Power
from sim.scenario.syntax import limits, scalars
from sim.scenario.syntax.names import match
from sim.scenario.syntax.yaml_tree import Map, place_of, placed

# Loading replaces a selector such as {tagged: undead} with the names that it stands for.
SELECTORS = {
    "tagged": "All the combatants with this tag.",
    "file": "All that this included file defines.",
}


class OrSelector:
    """Tells the JSON Schema that a selector may stand for several of a list's items."""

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


def counted(member: Any) -> Any:
    """A name alone is one of that combatant."""
    return placed(Map({member: "1"}), place_of(member)) if isinstance(member, str) else member


def _within_limits(side: list[dict[str, int]]) -> list[dict[str, int]]:
    size = sum(sum(counts.values()) for counts in side)
    if not size:
        raise ValueError("a side may not be empty")
    if size > limits.COMBATANTS:
        raise ValueError(f"{size:,} combatants is over the limit of {limits.COMBATANTS} a side")
    return side


def _member_name(value: Any, known: DefinedNames) -> str:
    """For 'goblin x2', suggesting the nearest name would drop the count."""
    if isinstance(value, str) and match(value, known.combatant) is None:
        found = re.fullmatch(r"(.+?)(?: [x×] ?|:)([0-9]+)", value[:200])
        if found and (name := match(found[1], known.combatant)):
            hint = f"a count is written {{{name}: {found[2]}}}"
            raise ValueError(f"unknown combatant {quoted(value)}; {hint}")
    return scalars.choice(value, known.combatant, "combatant")


_MemberName = Annotated[str, Reads(_member_name, patterns.TEXT)]
Counts = Annotated[dict[_MemberName, Annotated[int, whole(0, limits.COMBATANTS)]], DISTINCT]
Member = Annotated[
    Counts, BeforeValidator(counted, json_schema_input_type=CombatantName | Counts), OrSelector()
]
Side = Annotated[Many[Member], AfterValidator(_within_limits)]
Volleys = Annotated[int, whole(0, limits.TURNS)]


class Task(Section):
    """An Oracle roll outside combat."""

    who: CombatantName = Field(description="The combatant who tries.")
    successes: Annotated[int, whole(0, 10_000)] = Field(1, description="How many are needed.")
    tags: Many[Name] = Field([], description="What `task` conditions look for.")


class Tactic(Section):
    """How one side fights."""

    shorthand = "target"
    target: Annotated[str, one_of(*TARGETS)] = Field("spread", description="Whom they attack.")
    flee_at: Annotated[int, fields.dice(0, 1_000_000)] = Field(
        0, description="They flee when their dice add up to this or less."
    )
    order: Annotated[str, one_of("listed", "shuffled")] = Field(
        "listed", description="Their order, which breaks ties: as written, or random in each fight."
    )


class Tactics(Section):
    """How each side fights."""

    heroes: Tactic = Field(default_factory=Tactic, description="How the heroes fight.")
    foes: Tactic = Field(default_factory=Tactic, description="How the foes fight.")


class _Party(Section):
    heroes: Side = Field(description="A name, {name: count}, or a list of those.")
    tactics: Tactics = Field(default_factory=Tactics, description="Targets, and when to flee.")
    volleys: Volleys = Field(0, description="Opening turns in which only ranged weapons attack.")


class Fight(_Party):
    """An Oracle fight."""

    foes: Side = Field(description="A name, {name: count}, or a list of those.")


class TaskStep(Section):
    """A task in an adventure."""

    who: Annotated[str, one_of("best", "each")] = Field(
        "best", description="The hero who would roll most dice, or every hero."
    )
    successes: Annotated[int, whole(0, 10_000)] = Field(1, description="How many are needed.")
    tags: Many[Name] = Field([], description="What `task` conditions look for.")
    tries: Annotated[int, whole(1, limits.TRIES)] = Field(1, description="The most for one hero.")


def _few_enough(powers: Any) -> Any:
    if len(powers) > limits.GROUPS:
        raise ValueError(f"{len(powers):,} powers is over the limit of {limits.GROUPS}")
    return powers


Powers = Annotated[Many[Power], AfterValidator(_few_enough)]
# The key that makes each kind of step, what that kind is called, and the keys that go with it.
_KINDS_OF_STEP = {
    "foes": ("fight", {"tactics", "volleys"}),
    "rest": ("rest", {"revive"}),
    "task": ("task", {"success", "failure"}),
    "retreat": ("retreat", set[str]()),
}


class Step(Section):
    """A fight, a rest, a task or a retreat."""

    name: Name | None = Field(None, description="What tables and replays call it.")
    when: OwnerlessCondition | None = Field(None, description="Unless this holds, it is skipped.")
    foes: Side | None = Field(None, description="Makes this step a fight.")
    tactics: Tactics | None = Field(None, description="Replace the adventure's, for this fight.")
    volleys: Volleys | None = Field(None, description="Replace the adventure's, for this fight.")
    rest: Annotated[int | str, fields.whole_or("full", 0, 10_000)] | None = Field(
        None, description="Makes this step a rest: the dice regained, or `full`."
    )
    revive: Flag = Field(False, description="Whether the fallen regain dice too.")
    task: TaskStep | None = Field(None, description="Makes this step a task.")
    success: Powers | None = Field(None, description="What follows a try that succeeds.")
    failure: Powers | None = Field(None, description="What follows each try that fails.")
    retreat: Flag | None = Field(None, description="Makes this step the party's turning back.")

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        keys = [key for key in _KINDS_OF_STEP if getattr(self, key) is not None]
        if len(keys) != 1:
            raise ValueError("a step has exactly one of foes, rest, task and retreat")
        kind, own = _KINDS_OF_STEP[keys[0]]
        if stray := sorted(self.model_fields_set - {"name", "when", keys[0], *own}):
            raise ValueError(f"a {kind} has no {stray[0]}")
        return self


def _has_a_challenge(steps: list[Step]) -> list[Step]:
    if len(steps) > limits.STEPS:
        raise ValueError(f"{len(steps):,} steps is over the limit of {limits.STEPS}")
    if all(step.foes is None and step.task is None for step in steps):
        raise ValueError("an adventure needs at least one fight or task")
    return steps


class Adventure(_Party):
    """Fights, tasks and rests in a row. Wounds carry over."""

    counters: Counters = Field({}, description="The party's own counters, and what they start at.")
    powers: Annotated[Named[PartyPower], AfterValidator(_few_enough)] = Field(
        {}, description="The party's own powers, by name."
    )
    steps: Annotated[Many[Step], AfterValidator(_has_a_challenge)] = Field(description="In order.")
