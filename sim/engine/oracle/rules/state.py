"""The state that the rules change: the fighters as they stand, and how the adventure is going."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from sim.engine.ir.tracer import Value, equal, total
from sim.engine.measures import Outcome
from sim.engine.oracle.plan import FOES, HEROES, CombatantPlan, Rulings, Status

BOTH = (HEROES, FOES)
Key: TypeAlias = tuple[int, int]  # a side, and a position in its list


class Fighter(NamedTuple):
    """Rules read `rating` and `armor` here, not from the plan: one program serves many values.

    Whatever its mappings leave out is 0, and so it is for those of a State.
    """

    plan: CombatantPlan
    side: int
    position: int
    rating: Value
    armor: Value
    dice: Value
    healing: Value  # uses left
    uses: Mapping[int, Value]  # left, by the index of each of its plan's effects
    statuses: Mapping[str, Value]  # the turns left of each; 1 for one that doesn't count turns
    counters: Mapping[str, Value]
    place: Value  # in its side's order, from 0
    toughness: Value = 0
    reserve: Value = 0  # the dice that it will arrive with; until then it has none
    fell: Value = 0  # at some time before it was last revived

    @property
    def key(self) -> Key:
        return self.side, self.position

    @property
    def stands(self) -> Value:
        return self.dice > 0

    @property
    def wounded(self) -> Value:
        return self.dice < self.rating


Side: TypeAlias = Sequence[Fighter]


def standing(side: Side) -> Value:
    return total(fighter.stands for fighter in side)


def dice_left(side: Side) -> Value:
    return total(fighter.dice for fighter in side)


class State(NamedTuple):
    heroes: Side
    foes: Side = ()  # none outside a fight
    counters: Mapping[str, Value] = {}  # the party's own
    uses: Mapping[int, Value] = {}  # left, by the index of each of the party's own powers
    hurt: Value = 0  # a hero has lost a die
    outcome: Value = Outcome.WIN  # so far: the first that isn't a win settles it
    skipped: Value = 0  # the fight at hand, because its `when` failed
    steps_passed: Value = 0
    foe_dice_left: Value = 0  # in the last fight played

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


class Clock(NamedTuple):
    """Which turn of a fight it is. Outside fights, all are 0."""

    turn: Value = 0
    volley: Value = 0
    first: Value = 0  # the first turn after the volleys


class Game(NamedTuple):
    """What holds for a whole adventure."""

    rulings: Rulings
    statuses: Mapping[str, Status]
