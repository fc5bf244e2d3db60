"""Play one trial with plain numbers, through the same rules, and tell all that happens."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, TypeAlias, cast

from sim.engine.backends.dice_ops import Address, face_at, pick_at
from sim.engine.ir.tracer import Value
from sim.engine.oracle.compile.dice import stream_number
from sim.engine.oracle.plan import CombatantPlan, Fight
from sim.engine.oracle.rules.adventure import Entrant, Event
from sim.engine.oracle.rules.dice import Dice, Stream
from sim.engine.oracle.rules.state import Clock, Game, State
from sim.engine.oracle.rules.turn import Turn, ending, goes_on


class Faces(Protocol):
    def __call__(self, stream: Stream, die: int) -> int:
        """The face of a stream's nth die."""


class KnownDice(Dice):
    """Dice from the seed, unless `faces` are given. They remember what they rolled."""

    def __init__(self, at: Address, sides: int, faces: Faces | None) -> None:
        super().__init__()
        self.at, self.sides, self.faces = at, sides, faces or self._seeded
        self.rolled: dict[Stream, list[int]] = {}

    def _roll(
        self, stream: Stream, first: Value, last: Value, runs: Sequence[range]
    ) -> list[Value]:
        faces = [self.faces(stream, die) for die in range(cast(int, first), cast(int, last))]
        self.rolled.setdefault(stream, []).extend(faces)
        return [sum(face in run for face in faces) for run in runs]

    def _pick(self, stream: Stream, among: Value) -> Value:
        return pick_at(self.at, stream_number(stream), cast(int, among))

    def _seeded(self, stream: Stream, die: int) -> int:
        return face_at(self.at, stream_number(stream), die, self.sides)


class FightBegun(NamedTuple):
    state: State
    fight: Fight


Happening: TypeAlias = Event | FightBegun | Turn


class Replayer:
    """The `Stage` of one trial. `tell` is given each thing that happens, and the dice of it."""

    def __init__(
        self,
        trial: Address,
        sides: int,
        faces: Faces | None,
        tell: Callable[[Happening, KnownDice], None],
    ) -> None:
        self._trial, self._sides, self._faces, self._tell = trial, sides, faces, tell
        self._fights = 0
        self.turns = 0
        self.dice = self._dice_at(0, 1)  # Programs that run once have a first turn's address.

    def entrants(self, plans: Sequence[CombatantPlan], side: int) -> list[Entrant]:
        return list(map(Entrant.of, plans))

    def note(self, event: Event) -> None:
        self._tell(event, self.dice)

    def fight(self, state: State, going: Value, fight: Fight, game: Game) -> tuple[State, Value]:
        if going:
            self._tell(FightBegun(state, fight), self.dice)
        number = 0
        while going and number < game.rulings.max_turns:
            number += 1
            clock = Clock(number, int(number <= fight.volleys), int(number == fight.volleys + 1))
            known = self._dice_at(self._fights, number)
            turn = Turn(state, clock, fight, game, known)
            self.turns += 1
            self._tell(turn, known)
            state, going = turn.after, goes_on(turn.after, fight)
        self._fights += 1
        return state, ending(state, fight)

    def _dice_at(self, fight: int, turn: int) -> KnownDice:
        return KnownDice(self._trial._replace(loop=fight, turn=turn), self._sides, self._faces)
