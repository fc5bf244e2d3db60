"""The keys of the Oracle System's questions: task, fight and adventure."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from sim.scenario.schema import fields
from sim.scenario.schema.definitions import CombatantName
from sim.scenario.schema.fields import (
    DISTINCT,
    Flag,
    Many,
    Name,
    Section,
    one_of,
    whole,
)
from sim.scenario.syntax import limits
from sim.scenario.syntax.yaml_tree import Map, place_of, placed

TARGETS = ("spread", "weakest", "strongest", "first", "random")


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


Counts = Annotated[dict[CombatantName, Annotated[int, whole(0, limits.COMBATANTS)]], DISTINCT]
Member = Annotated[Counts, BeforeValidator(counted, json_schema_input_type=str | Counts)]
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


class Step(Section):
    """A fight or a rest."""

    foes: Side | None = Field(None, description="Makes this step a fight.")
    tactics: Tactics | None = Field(None, description="Replace the adventure's, for this fight.")
    volleys: Volleys | None = Field(None, description="Replace the adventure's, for this fight.")
    rest: Annotated[int | str, fields.whole_or("full", 0, 10_000)] | None = Field(
        None, description="Makes this step a rest: the dice regained, or `full`."
    )
    revive: Flag = Field(False, description="Whether the fallen regain dice too.")

    @model_validator(mode="after")
    def _fight_or_rest(self) -> Self:
        if (self.foes is None) == (self.rest is None):
            raise ValueError("a step is either a fight (foes) or a rest (rest)")
        kind, theirs = (
            ("rest", {"tactics", "volleys"}) if self.foes is None else ("fight", {"revive"})
        )
        if stray := sorted(self.model_fields_set & theirs):
            raise ValueError(f"a {kind} has no {stray[0]}")
        return self


def _has_a_fight(steps: list[Step]) -> list[Step]:
    if len(steps) > limits.STEPS:
        raise ValueError(f"{len(steps):,} steps is over the limit of {limits.STEPS}")
    if all(step.foes is None for step in steps):
        raise ValueError("an adventure needs at least one fight")
    return steps


class Adventure(_Party):
    """Fights and rests in a row. Wounds carry over."""

    steps: Annotated[Many[Step], AfterValidator(_has_a_fight)] = Field(description="In order.")
