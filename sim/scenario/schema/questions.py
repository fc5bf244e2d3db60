"""The keys of the Oracle System's questions: task, fight and adventure."""

from collections.abc import Iterator
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from sim.engine.oracle.vocabulary import TARGETS
from sim.scenario.schema import fields, hints
from sim.scenario.schema.definitions import Counters, Weights
from sim.scenario.schema.fields import (
    Flag,
    Many,
    Name,
    Named,
    Notes,
    Section,
    Stray,
    Tags,
    one_of,
    whole,
)
from sim.scenario.schema.formulas import OracleCondition, Sited, misused_names
from sim.scenario.schema.powers import Context, PartyPower, Power, StatusNames
from sim.scenario.schema.rosters import CombatantName, Members, Rows, Side, head_counts
from sim.scenario.schema.sites import FIXED, Site
from sim.scenario.schema.validation import Steps, refuse
from sim.scenario.syntax import limits
from sim.scenario.syntax.names import match
from sim.wording import listing

Volleys = Annotated[int, whole(0, limits.TURNS)]
OUTSIDE_TURNS = Site(why="this is judged outside turns", has_owner=False)
IN_A_STEP = OUTSIDE_TURNS.also("step")
_A_SIDE = "A name, {name: count}, or a list of those."


class Task(Section):
    """An Oracle roll outside combat."""

    who: CombatantName = Field(description="The combatant who tries.")
    successes: Annotated[int, whole(0, 10_000)] = Field(1, description="How many are needed.")
    tags: Tags = Field([], description="What `task` conditions look for.")


class Tactic(Section):
    """How one side fights."""

    shorthand = "target"
    target: Annotated[str, one_of(*TARGETS)] = Field("spread", description="Whom they attack.")
    weights: Weights | None = Field(None, description="What else counts, if they are `smart`.")
    flee_at: Annotated[int, fields.dice(0, 1_000_000)] = Field(
        0, description="They flee when their dice add up to this or less."
    )
    order: Annotated[str, one_of("listed", "shuffled")] = Field(
        "shuffled",
        description="Their order, which breaks ties: random in each fight, or as written.",
    )


class Tactics(Section):
    """How each side fights."""

    heroes: Tactic = Field(default_factory=Tactic, description="How the heroes fight.")
    foes: Tactic = Field(default_factory=Tactic, description="How the foes fight.")


class Under(Section):
    """Statuses that each side has from the start of a fight."""

    heroes: StatusNames = Field([], description="For the heroes' side.")
    foes: StatusNames = Field([], description="For the foes.")


def _plain_counts(heroes: Members) -> Members:
    if any(isinstance(count, str) for counts in heroes for count in counts.values()):
        raise ValueError("a count of heroes is a whole number, not a formula")
    return heroes


class _Party(Section):
    heroes: Annotated[Side, AfterValidator(_plain_counts)] = Field(description=_A_SIDE)
    tactics: Tactics = Field(default_factory=Tactics, description="Targets, and when to flee.")
    volleys: Volleys = Field(0, description="Opening turns in which only ranged weapons attack.")


class Room(Section):
    """The keys that a lone fight shares with a fight in an adventure."""

    tags: Tags | None = Field(None, description="What here(TAG) looks for.")
    foes: Side | None = Field(None, description=f"Makes this step a fight. {_A_SIDE}")
    allies: Side | None = Field(None, description="They join the heroes for this fight alone.")
    under: Under | None = Field(None, description="Statuses that each side starts with.")
    win_when: OracleCondition | None = Field(
        None, description="The heroes win as a turn ends with this, and in no other way."
    )
    lose_when: OracleCondition | None = Field(
        None, description="The heroes lose as a turn ends with this."
    )


def endings(room: Room, site: Site) -> Iterator[Sited]:
    """The formulas that can end a fight."""
    for key in ("win_when", "lose_when"):
        why, no_chance = f"{key} knows only what is always known", f"{key} can throw none"
        yield (key,), getattr(room, key), site._replace(why=why, no_chance=no_chance)


def _sides(room: Room, site: Site) -> list[Sited]:
    return [*head_counts(room.foes, site, "foes"), *head_counts(room.allies, FIXED, "allies")]


class Fight(Room, _Party):
    """An Oracle fight."""

    foes: Side = Field(description=_A_SIDE)

    @model_validator(mode="after")
    def _makes_sense(self, info: Any) -> Self:
        formulas = [*_sides(self, OUTSIDE_TURNS), *endings(self, OUTSIDE_TURNS)]
        refuse(misused_names(formulas, info.context))
        return self


class TaskStep(Section):
    """A task in an adventure."""

    who: Annotated[str, one_of("best", "each", "together")] = Field(
        "best", description="The hero who would roll most dice, every hero, or all as one."
    )
    successes: Annotated[int, whole(0, 10_000)] = Field(1, description="How many are needed.")
    tags: Tags = Field([], description="What `task` conditions look for.")
    tries: Annotated[int, whole(1, limits.TRIES)] = Field(1, description="The most for one hero.")


def _few_enough(powers: Any) -> Any:
    if len(powers) > limits.GROUPS:
        raise ValueError(f"{len(powers):,} powers is over the limit of {limits.GROUPS}")
    return powers


Powers = Annotated[Many[Power], AfterValidator(_few_enough)]
# The key that makes each kind of step, what that kind is called, and the keys that go with it.
_KINDS_OF_STEP = {
    "foes": ("fight", {"tactics", "volleys", "success", "failure", *Room.model_fields}),
    "rest": ("rest", {"revive", "refresh", "only"}),
    "task": ("task", {"success", "failure"}),
    "retreat": ("retreat", set[str]()),
    "do": ("step with `do`", set[str]()),
    "steps": ("list of steps", {"success", "failure"}),
    "table": ("table", {"rows"}),
    "choose": ("choice", set[str]()),
}
_EMPTY_FAILURE = (
    "this has no value; write `failure: []` to go on after a defeat, "
    "or leave it out for a defeat to end the adventure"
)
_OF_ANY_STEP = {"name", "when", "tags", "repeat", "until", "prefer", "notes"}


class Step(Room):
    """A fight, a rest, a task, a retreat, something that happens, or more steps."""

    key_hints = hints.STEP_KEYS
    name: Name | None = Field(None, description="What tables and replays call it.")
    when: OracleCondition | None = Field(None, description="Unless this holds, it is skipped.")
    repeat: Annotated[int, whole(1, limits.REPEATS)] | None = Field(
        None, description="It is played up to this many times."
    )
    until: OracleCondition | None = Field(None, description="It isn't repeated once this holds.")
    prefer: OracleCondition | None = Field(
        None, description="In a `choose`, the players take the step for which this is highest."
    )
    tactics: Tactics | None = Field(None, description="Replace the adventure's, for this fight.")
    volleys: Volleys | None = Field(None, description="Replace the adventure's, for this fight.")
    rest: Annotated[int | str, fields.whole_or("full", 0, 10_000)] | None = Field(
        None, description="Makes this step a rest: the dice regained, or `full`."
    )
    revive: Flag = Field(False, description="Whether the fallen regain dice too.")
    refresh: Flag = Field(False, description="Whether uses are fresh again, and statuses end.")
    only: OracleCondition | None = Field(None, description="Who, `it`, gains from the rest.")
    task: TaskStep | None = Field(None, description="Makes this step a task.")
    success: Powers | None = Field(
        None,
        description="What follows a good try, a won fight, or a list of steps played to its end.",
    )
    failure: Powers | None = Field(
        None,
        description="What follows a failed try, a fight not won, or a list of steps cut short.",
    )
    retreat: Flag | None = Field(None, description="Makes this step the party's turning back.")
    do: Powers | None = Field(None, description="Makes this step some powers, one at a time.")
    steps: Many["Step"] | None = Field(None, description="Makes this step a list of steps.")
    table: OracleCondition | None = Field(None, description="A formula that chooses one of rows.")
    rows: Rows["Step"] | None = Field(None, description="A step for each number or range.")
    choose: Many["Step"] | None = Field(None, description="The players pick one of these steps.")
    notes: Notes = None

    @classmethod
    def tidy(cls, value: Any) -> Any:
        """A key without a value is usually left out, but here that could change who wins."""
        step = super().tidy(value)
        if isinstance(value, dict) and ("foes" in step or "steps" in step):
            key = next((key for key in value if match(key, ["failure"])), None)
            if key is not None and value[key] is None:
                step[key] = Stray(_EMPTY_FAILURE, key)
        return step

    def inner_steps(self) -> list[tuple[Steps, "Step"]]:
        """The steps that are directly inside it, each with its path from here."""
        if self.rows:
            return [(("rows", row), step) for row, step in self.rows.items()]
        key = "steps" if self.choose is None else "choose"
        return [((key, k), step) for k, step in enumerate(self.choose or self.steps or ())]

    def with_inner_steps(self, at: Steps) -> Iterator[tuple[Steps, "Step"]]:
        """It and all the steps inside it at any depth, each with its path. Its own is `at`."""
        yield at, self
        for within, step in self.inner_steps():
            yield from step.with_inner_steps((*at, *within))

    def powers(self) -> Iterator[tuple[Steps, Power, Context]]:
        """Its own powers, each with its path and its context."""
        has_owner = self.task is not None and self.task.who != "together"
        for key in ("do", "success", "failure"):
            for number, power in enumerate(getattr(self, key) or ()):
                yield (key, number), power, Context(key, has_owner)

    def formulas(self) -> Iterator[Sited]:
        """Its own formulas, except those of its sides and its powers."""
        yield from endings(self, IN_A_STEP)
        for key in ("when", "until", "table", "prefer"):
            yield (key,), getattr(self, key), IN_A_STEP
        yield ("only",), self.only, IN_A_STEP._replace(has_it=True)

    @model_validator(mode="after")
    def _makes_sense(self, info: Any) -> Self:
        self._check_its_kind()
        faults = list(misused_names([*self.formulas(), *_sides(self, IN_A_STEP)], info.context))
        for path, power, context in self.powers():
            faults += [((*path, *at), cause) for at, cause in power.faults(context, info.context)]
        refuse(faults)
        return self

    def _check_its_kind(self) -> None:
        keys = [key for key in _KINDS_OF_STEP if getattr(self, key) is not None]
        if self.rows is not None and not keys:
            raise ValueError("rows need a table, such as `table: d6`")
        if len(keys) != 1:
            hint = "put them one after another under `steps`" if keys else "`do: []` does nothing"
            if not keys and (self.refresh or self.revive):
                hint = "refresh and revive go beside a rest, such as `rest: full` or `rest: 0`"
            kinds = listing(_KINDS_OF_STEP, len(_KINDS_OF_STEP))
            raise ValueError(f"a step has exactly one of {kinds}; {hint}")
        kind, own = _KINDS_OF_STEP[keys[0]]
        if stray := sorted(self.model_fields_set - {*_OF_ANY_STEP, keys[0], *own}):
            raise ValueError(f"a {kind} has no {stray[0]}")
        if keys[0] in ("steps", "table", "choose") and not self.inner_steps():
            raise ValueError(f"a {kind} needs at least one {'row' if kind == 'table' else 'step'}")
        if self.until is not None and self.repeat is None:
            raise ValueError("until ends a repeat; add the most times, as in `repeat: 5`")


def all_steps(steps: list[Step]) -> Iterator[tuple[Steps, Step]]:
    """Every step of an adventure, nested ones too, with its path: two parts for each level."""
    for number, step in enumerate(steps):
        yield from step.with_inner_steps(("steps", number))


def _checked_steps(steps: list[Step]) -> list[Step]:
    """Refuse what can be seen only in an adventure's steps as a whole."""
    found = list(all_steps(steps))
    if len(found) > limits.STEPS:
        raise ValueError(f"{len(found):,} steps is over the limit of {limits.STEPS:,}")
    if any(len(path) // 2 - 1 > limits.STEP_DEPTH for path, _ in found):
        raise ValueError(f"steps are nested deeper than the limit of {limits.STEP_DEPTH} levels")
    stray = (path for path, step in found if step.prefer is not None and path[-2] != "choose")
    refuse(((*path[1:], "prefer"), "prefer is for the steps of a `choose`") for path in stray)
    if not any(step.foes or step.task or step.do for _, step in found):
        raise ValueError("an adventure needs at least one fight or task, or a step with `do`")
    return steps


class Adventure(_Party):
    """Fights, tasks and rests in a row. Wounds carry over."""

    counters: Counters = Field({}, description="The party's own counters, and what they start at.")
    powers: Annotated[Named[PartyPower], AfterValidator(_few_enough)] = Field(
        {}, description="The party's own powers, by name."
    )
    steps: Annotated[Many[Step], AfterValidator(_checked_steps)] = Field(description="In order.")
