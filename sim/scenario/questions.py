"""What a scenario asks, and the model of a whole file."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from sim.scenario import fields, limits, scalars
from sim.scenario.content import Combatant, CombatantName, Group, Rules, Specialties
from sim.scenario.fields import DISTINCT, Flag, Many, Name, Named, Reads, Section, one_of, whole
from sim.scenario.notation import parse_notation
from sim.scenario.tree import Map, place_of, placed

QUESTIONS = ("pool", "task", "fight", "adventure")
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


def _notation(value: Any, known: fields.Known) -> str:
    parse_notation(fields.NAME.read(value, known))
    return str(value)


Counts = Annotated[dict[CombatantName, Annotated[int, whole(0, limits.COMBATANTS)]], DISTINCT]
Member = Annotated[Counts, BeforeValidator(counted, json_schema_input_type=str | Counts)]
Side = Annotated[Many[Member], AfterValidator(_within_limits)]
Characteristic = Annotated[int, whole(0, limits.POOL_DICE)]
PoolNumber = Annotated[int | str, fields.whole_or_name(0, limits.POOL_DICE, fields.NAME)]
Volleys = Annotated[int, whole(0, limits.TURNS)]
Span = Annotated[Any, Reads(lambda value, _: scalars.span(value), {"type": "string"})]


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


class Builds(Section):
    """What `sim compare` tries."""

    who: CombatantName = Field(alias="for", description="The hero whose builds are compared.")
    pick: Annotated[int, whole(1, limits.GROUPS)] | None = Field(
        None, description="Specialties in each build; rules.max_specialties by default."
    )
    among: Many[Name] | None = Field(
        None,
        alias="from",
        description="A class or a list of specialties; its own class by default.",
    )
    against: Many[Side] = Field([], description="Each of these replaces the foes in turn.")
    named: Named[dict[str, Any] | None] = Field(
        {}, description="In place of pick and from: builds by name, each a set of changes."
    )


class File(Section):
    """A Wildkeep scenario. It asks one question: pool, task, fight or adventure."""

    name: Name | None = Field(None, description="A title for the results.")
    include: Many[str] = Field([], description="Files whose definitions this one uses.")
    rules: Rules = Field(default_factory=Rules, description="Rulings on what is left open.")
    specialties: Named[Many[Group]] = Field(
        {}, description="Each is one or more groups of effects."
    )
    classes: Named[Specialties] = Field({}, description="The specialties that each may take.")
    combatants: Named[Combatant] = Field({}, description="Heroes and monsters, by name.")
    personae: Named[Named[Characteristic]] = Field({}, description="Kannagara characteristics.")
    pool: Pool | None = Field(None, description="Ask about a Kannagara roll.")
    task: Task | None = Field(None, description="Ask about an Oracle task.")
    fight: Fight | None = Field(None, description="Ask about an Oracle fight.")
    adventure: Adventure | None = Field(None, description="Ask about fights and rests in a row.")
    sweep: Many[dict[str, Any]] = Field([], description="Paths and the values to try for each.")
    builds: Builds | None = Field(None, description="What `sim compare` tries.")
    expect: Named[Span] = Field({}, description="Ranges for `sim check`, such as win: 70%..95%.")
