"""Play one trial with plain numbers, through the same rules, and keep all that happened."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol, cast

from sim.engine import dice
from sim.engine.oracle.plan import FOES, HEROES, Adventure, CombatantPlan, Rest
from sim.engine.oracle.rules import adventure as rules
from sim.engine.oracle.rules.adventure import AdventureState, Numbers
from sim.engine.oracle.rules.state import Fighter, Throw
from sim.engine.oracle.rules.turn import Phase, Sides, Turn, goes_on, play_turn
from sim.engine.oracle.tracing.dice import stream_of
from sim.engine.vm.dice_ops import Address, face_at, word_at
from sim.engine.vm.tracer import Value


class Faces(Protocol):
    def __call__(self, who: Fighter, again: bool, die: int) -> int:
        """The face of a fighter's nth die, or of its nth reroll."""


class KnownDice:
    """One turn's dice: from the seed, unless `faces` are given. It remembers what it rolled."""

    merges = False

    def __init__(self, at: Address, sides: int, faces: Faces | None = None) -> None:
        self.at, self.sides, self.faces = at, sides, faces or self._seeded
        self._rolled: dict[tuple[int, int, bool], list[int]] = {}

    def roll(self, who: Fighter, throw: Throw, runs: Sequence[range]) -> list[Value]:
        numbers = range(cast(int, throw.first), cast(int, throw.last))
        faces = [self.faces(who, throw.again, die) for die in numbers]
        self.rolled(who, throw.again).extend(faces)
        return [sum(face in run for face in faces) for run in runs]

    def pick(self, who: Fighter, among: Value) -> Value:
        return int(dice.below(word_at(self.at, stream_of(who, None), 0), among))

    def rolled(self, who: Fighter, again: bool = False) -> list[int]:
        return self._rolled.setdefault((who.side, who.position, again), [])

    def _seeded(self, who: Fighter, again: bool, die: int) -> int:
        return face_at(self.at, stream_of(who, Throw(0, 0, again)), die, self.sides)


class Begun(NamedTuple):
    step: int
    sides: Sides


class Played(NamedTuple):
    number: int
    phase: Phase
    before: Sides
    turn: Turn
    dice: KnownDice


class Passed(NamedTuple):
    """A step is over, well or badly."""

    step: int
    journey: AdventureState


def seated(seats: Sequence[CombatantPlan], side: int) -> list[Fighter]:
    return [
        rules.enter(seat, side, position, Numbers.of(seat)) for position, seat in enumerate(seats)
    ]


def replay(
    plan: Adventure, dice_for: Callable[[int, int, Sides], KnownDice | None]
) -> Iterator[Begun | Played | Passed]:
    """`dice_for` is given the fight, the turn and the sides. Without dice, the replay stops."""
    journey, fights = AdventureState(seated(plan.heroes, HEROES)), 0
    for number, step in enumerate(plan.steps):
        if isinstance(step, Rest):
            journey = rules.after_rest(journey, step)
            yield Passed(number, journey)
            continue
        sides: Sides = ([rules.refreshed(hero) for hero in journey.heroes], seated(step.foes, FOES))
        yield Begun(number, sides)
        for count in range(1, plan.rulings.max_turns + 1):
            if (known := dice_for(fights, count, sides)) is None:
                return
            phase = Phase.of(count, step.volleys)
            turn = play_turn(sides, phase, step, plan.rulings, known)
            yield Played(count, phase, sides, turn, known)
            sides, journey = turn.after, journey._replace(hurt=journey.hurt | turn.hurt)
            if not goes_on(sides, step):
                break
        journey, fights = rules.after_fight(journey, sides, step), fights + 1
        yield Passed(number, journey)
        if not journey.goes_on:
            return
