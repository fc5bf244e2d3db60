"""The state that the rules change: the fighters as they stand, and how the adventure is going."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from sim.engine.ir.tracer import Value, equal, minus, no, total
from sim.engine.measures import Outcome
from sim.engine.oracle.mentions import Mentions, mentions_of
from sim.engine.oracle.plan import (
    FOES,
    HEROES,
    Adventure,
    CombatantPlan,
    Effect,
    Rulings,
    Status,
    Task,
    rivals_counter,
    statuses_in,
)

BOTH = (HEROES, FOES)
Key: TypeAlias = tuple[int, int]  # a side, and a position in its list

# The values of `Fighter.away`.
PRESENT, AWAITED, LEFT_OUT = range(3)


class Entrant(NamedTuple):
    """A combatant's plan, and those of its numbers that a trace takes as input."""

    plan: CombatantPlan
    rating: Value
    armor: Value
    dice: Value  # with which it starts

    @staticmethod
    def of(plan: CombatantPlan) -> "Entrant":
        return Entrant(plan, plan.rating, plan.armor, plan.rating - plan.wounds)


class Fighter(NamedTuple):
    """A combatant at one moment of a trial. Whatever its mappings leave out is 0.

    Rules read `rating` and `armor` here and not from the plan, as one program serves many values.
    """

    entrant: Entrant
    side: int
    position: int
    rating: Value
    place: Value  # in its side's order, from 0
    dice: Value = 0
    toughness: Value = 0
    away: Value = PRESENT  # Or it may yet arrive or be summoned, or this fight has fewer of it.
    fled: Value = 0  # Kept only if the fallen can be raised.
    fell: Value = 0  # at some time before it was last raised
    stood: Value = 0  # at some time since the last step began or ended
    drained: Value = 0  # what has been taken from its rating
    armor_gained: Value = 0  # At most one of these two is above 0.
    armor_lost: Value = 0
    uses: Mapping[int, Value] = {}  # left, by the index of each of its plan's effects
    statuses: Mapping[str, Value] = {}  # the turns left of each; 1 for one that doesn't count turns
    givers: Mapping[str, Value] = {}  # by status: the `code` of whoever gave it
    counters: Mapping[str, Value] = {}
    took: Mapping[str, Value] = {}  # by kind of blow
    brought: Mapping[str, Value] = {}  # how many each of its powers has summoned in this fight

    @property
    def plan(self) -> CombatantPlan:
        return self.entrant.plan

    @property
    def armor(self) -> Value:
        return minus(self.entrant.armor + self.armor_gained, self.armor_lost)

    @property
    def key(self) -> Key:
        return self.side, self.position

    @property
    def code(self) -> int:
        """Its key as one number above 0."""
        return 1 + 2 * self.position + self.side

    @property
    def stands(self) -> Value:
        return self.dice > 0

    @property
    def is_down(self) -> Value:
        """Whether it has fallen or fled. One who hasn't come has done neither."""
        return no(self.dice + self.away)

    @property
    def wounded(self) -> Value:
        return self.dice < self.rating

    @property
    def is_listed(self) -> bool:
        """Whether the file lists it on its side, so that it is no companion, ally or summoned."""
        return not (self.plan.is_companion or self.plan.guest)

    @property
    def is_hero(self) -> bool:
        """Whether it counts as a hero in the figures."""
        return self.side == HEROES and self.is_listed

    def has(self, status: str) -> Value:
        return self.statuses.get(status, 0) > 0

    def has_from(self, status: str, giver: "Fighter") -> Value:
        return equal(self.givers.get(status, 0), giver.code)


Side: TypeAlias = Sequence[Fighter]


def standing(side: Side) -> Value:
    return total(fighter.stands for fighter in side)


def dice_left(side: Side) -> Value:
    return total(fighter.dice for fighter in side)


class State(NamedTuple):
    """Whatever its mappings leave out is 0."""

    heroes: Side
    foes: Side = ()  # none outside a fight
    hurt: Value = 0  # a hero has lost a die
    outcome: Value = Outcome.WIN  # so far: the first that isn't a win settles it
    verdict: Value = 0  # WIN or LOSS, once the fight's `win_when` or `lose_when` has held
    steps_passed: Value = 0
    foe_dice_left: Value = 0  # in the last fight played
    fights_left: Value = 0
    raised: Value = 0  # a hero has fallen and been raised since the last step began or ended
    counters: Mapping[str, Value] = {}  # the party's own
    uses: Mapping[int, Value] = {}  # left, by the index of each of `Party.own_powers`
    brought: Mapping[str, Value] = {}  # as for a fighter
    topped: Mapping[str, Value] = {}  # by counter: whether anybody's has reached the limit
    last: Mapping[str, Value] = {}  # how the last task and fight went, by the name for each figure
    marks: Mapping[str, Value] = {}  # what the steps being played must remember across their fights

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.heroes, self.foes

    @property
    def everyone(self) -> list[Fighter]:
        return [*self.heroes, *self.foes]

    @property
    def goes_on(self) -> Value:
        return equal(self.outcome, Outcome.WIN)

    def fighter(self, key: Key) -> Fighter:
        return (self.foes if key[0] else self.heroes)[key[1]]

    def with_each(self, change: Callable[[Fighter], Fighter]) -> "State":
        heroes, foes = ([change(fighter) for fighter in side] for side in self.sides)
        return self._replace(heroes=heroes, foes=foes)

    def with_these(self, changed: Mapping[Key, Fighter]) -> "State":
        return self.with_each(lambda f: changed.get(f.key, f)) if changed else self


class Clock(NamedTuple):
    """Which turn of a fight it is. Outside turns, all are 0."""

    turn: Value = 0
    volley: Value = 0
    first: Value = 0  # the first turn after the volleys


class Game(NamedTuple):
    """What holds all through a step, whatever the dice do."""

    rulings: Rulings
    statuses: Mapping[str, Status]
    mentions: Mentions
    here: frozenset[str] = frozenset()  # the tags of the step and of those around it
    dials: Sequence[Value] = ()

    @staticmethod
    def of(plan: Adventure | Task) -> "Game":
        statuses = statuses_in(plan) if isinstance(plan, Adventure) else {}
        return Game(plan.rulings, statuses, mentions_of(plan), dials=getattr(plan, "dials", ()))


class Group(NamedTuple):
    """An effect in the hands of its owner."""

    owner: Key | None  # None for the powers of the party and of most steps
    effect: Effect
    slot: int  # among its owner's own effects, or among its status's
    status: Status | None = None
    path: tuple[object, ...] = ()  # For a `then` or a row: the way to it from the first power.

    @property
    def name(self) -> str:
        """Tells it from its owner's other groups, and is the same whatever else the owner has."""
        effect = self.effect
        kind = "status" if self.status else "key" if effect.innate else "specialty"
        return f"{kind} {effect.source!r} {effect.part}"

    @property
    def order(self) -> tuple[int, int]:
        """Its owner's own groups come as listed, and then those of its statuses."""
        return self.status.number if self.status else -1, self.slot


def party_counter(state: State, owner: Key | None, name: str) -> str:
    """The name under which the state keeps a counter of the party that this owner is in."""
    return rivals_counter(name) if owner and state.fighter(owner).plan.is_rival else name
