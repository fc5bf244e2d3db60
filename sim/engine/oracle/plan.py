"""A task or an adventure with every name looked up. A lone fight is an adventure of one step."""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from sim.engine.ir.formula import Formula, Name

HEROES, FOES = 0, 1

MOST_DICE = 1_000  # in one roll
MOST_COUNT = 100  # that a counter can hold
MOST_STEPS = 2_000_000  # that one plan may be traced into

BETWEEN_FIGHTS = ("before_fight", "after_fight", "success", "failure")  # triggers


class LimitError(Exception):
    """A plan is over a limit. Its arguments are the cause, and the effect at fault or None."""


class Face(NamedTuple):
    hits: int = 0
    defends: int = 0
    wilds: int = 0


class Power(NamedTuple):
    """What a group with a trigger does. A task step's are triggered by `success` or `failure`."""

    trigger: str
    amounts: tuple[tuple[str, Formula], ...] = ()  # by deed: wound, heal, flee, hit, block, weaken
    give: tuple[str, ...] = ()
    cure: tuple[str, ...] = ()
    add: tuple[tuple[Name, Formula], ...] = ()  # by counter, named as in a formula
    pick: str = "weakest"
    up_to: Formula | None = None
    roll: Formula | None = None
    repeat: int = 1
    even_if_felled: bool = False  # at turn_end, by the blows of this turn


class Effect(NamedTuple):
    """One group of a specialty or a status, or one power of an adventure or a task step."""

    source: str  # the name of what it is a part of
    when: Formula = 1
    task: str | None = None  # If it has this tag, or `any`, it acts in tasks and not in fights.
    to: str = "self"
    only: Formula = 1
    uses: int | None = None
    per_adventure: bool = False  # whether its uses are not fresh in each fight
    bonus_dice: Formula = 0
    armor: Formula = 0
    wild: str | None = None
    per_turn: int | None = None
    faces: tuple[tuple[int, Face], ...] = ()
    reroll: frozenset[int] = frozenset()
    ignore_wounds: bool = False
    cannot_act: bool = False
    threat: Formula = 0
    prefer: Formula = 0
    power: Power | None = None
    held: int | None = None  # Where a sweep's specialties are merged: 1 if this cell has it, or 0.

    @property
    def trigger(self) -> str | None:
        return self.power.trigger if self.power else None

    @property
    def even_if_felled(self) -> bool:
        return self.power is not None and self.power.even_if_felled

    @property
    def in_fights(self) -> bool:
        return self.task is None and self.trigger not in BETWEEN_FIGHTS

    @property
    def is_early(self) -> bool:
        """Whether it is active is decided before anyone chooses what to do."""
        return self.cannot_act or self.threat != 0 or self.prefer != 0

    @property
    def boosts(self) -> bool:
        return self.bonus_dice != 0 or self.armor != 0

    @property
    def takes_wilds(self) -> bool:
        return self.wild is not None or self.trigger == "wild"

    @property
    def only_takes_wilds(self) -> bool:
        """Whether it does nothing in a turn in which it takes none."""
        others = (self.boosts, self.faces, self.reroll, self.ignore_wounds)
        return self.takes_wilds and not self.is_early and not any(others)


class Status(NamedTuple):
    number: int  # in the order that the statuses are defined
    name: str
    effects: tuple[Effect, ...] = ()
    turns: int | None = None
    until: Formula = 0
    lasts_adventure: bool = False


class Healing(NamedTuple):
    uses: int = 0
    dice: int = 1
    at: int = 1
    ally: bool = False


class CombatantPlan(NamedTuple):
    """All that is settled about a combatant before the dice roll. It can join any side as it is."""

    name: str
    rating: int
    wounds: int = 0
    armor: int = 0
    toughness: int = 0
    wields: tuple[str, ...] = ()  # its weapon's kind, and perhaps `favorite`
    tags: tuple[str, ...] = ()
    healing: Healing = Healing()
    effects: tuple[Effect, ...] = ()
    statuses: tuple[Status, ...] = ()  # all that it can give, and all that those can
    counters: tuple[tuple[str, int], ...] = ()  # those that don't start at 0
    back_rank: bool = False
    target: str | None = None  # its own tactic
    arrives: Formula | None = None
    companions: tuple["CombatantPlan", ...] = ()
    is_companion: bool = False
    is_rival: bool = False  # a hero in a duel, who sits among the foes but is treated as a hero

    @property
    def ranged(self) -> bool:
        return "ranged" in self.wields


def side_of(members: Iterable[CombatantPlan]) -> tuple[CombatantPlan, ...]:
    """These combatants, each followed by its own companions and by no others."""
    owners = (member for member in members if not member.is_companion)
    return tuple(each for owner in owners for each in (owner, *owner.companions))


class Rulings(NamedTuple):
    faces: tuple[Face, ...]
    keep_dice: bool = False
    bonus_hits_only: bool = False
    per_attacker: bool = False
    spill: bool = False
    first_strike: int | None = None  # HEROES or FOES
    engage: int | None = None
    max_turns: int = 100


class Tactic(NamedTuple):
    target: str = "spread"
    flee_at: int = 0
    shuffled: bool = False


class Fight(NamedTuple):
    foes: tuple[CombatantPlan, ...]
    tactics: tuple[Tactic, Tactic] = (Tactic(), Tactic())
    volleys: int = 0
    name: str | None = None
    when: Formula = 1


class Rest(NamedTuple):
    dice: int | None  # None is a full rest
    revive: bool = False
    name: str | None = None
    when: Formula = 1


class TaskStep(NamedTuple):
    each: bool  # whether every hero tries, or only the best
    successes: int
    tags: tuple[str, ...]
    tries: int
    success: tuple[Effect, ...]
    failure: tuple[Effect, ...]
    name: str | None = None
    when: Formula = 1


class Retreat(NamedTuple):
    name: str | None = None
    when: Formula = 1


Step: TypeAlias = Fight | Rest | TaskStep | Retreat


class Adventure(NamedTuple):
    rulings: Rulings
    heroes: tuple[CombatantPlan, ...]
    steps: tuple[Step, ...]
    counters: tuple[tuple[str, int], ...] = ()  # the party's own
    powers: tuple[Effect, ...] = ()  # the party's own
    statuses: tuple[Status, ...] = ()  # all that those and the task steps can give
    detail: bool = False  # whether to count what each combatant and each specialty did

    @property
    def fights(self) -> list[Fight]:
        return [step for step in self.steps if isinstance(step, Fight)]

    @property
    def combatants(self) -> list[CombatantPlan]:
        """The heroes, and then each fight's foes."""
        return [*self.heroes, *(foe for fight in self.fights for foe in fight.foes)]

    @property
    def effects(self) -> list[Effect]:
        """The powers that aren't a combatant's: the party's own, and those of task steps."""
        tasks = (step for step in self.steps if isinstance(step, TaskStep))
        return [*self.powers, *(power for task in tasks for power in task.success + task.failure)]


class Task(NamedTuple):
    """The plan of `who` has only the effects that are for this task."""

    rulings: Rulings
    who: CombatantPlan
    successes: int = 1

    @property
    def combatants(self) -> list[CombatantPlan]:
        return [self.who]


def statuses_in(plan: Adventure) -> dict[str, Status]:
    """All that anyone could be given, by name, in the order of their definitions."""
    found = {*plan.statuses, *(status for who in plan.combatants for status in who.statuses)}
    return {status.name: status for status in sorted(found, key=lambda status: status.number)}
