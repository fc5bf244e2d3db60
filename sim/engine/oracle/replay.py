"""Play one trial with plain numbers, through the same rules, and tell all that happens."""

from collections.abc import Callable, Sequence
from typing import Protocol, cast

from sim.engine.backends.dice_ops import Address, face_at, pick_at
from sim.engine.ir.tracer import Value
from sim.engine.oracle.compile.dice import stream_number
from sim.engine.oracle.compile.facts import cast_of
from sim.engine.oracle.plan import Adventure, CombatantPlan, Effect, Path, Step, Task, walk
from sim.engine.oracle.rules.dice import Dice, Stream
from sim.engine.oracle.rules.events import Event
from sim.engine.oracle.rules.stage import as_fight
from sim.engine.oracle.rules.state import Clock, Entrant, Game, State
from sim.engine.oracle.rules.turn import ending, goes_on, play_turn


class Faces(Protocol):
    def __call__(self, stream: Stream, die: int, sides: int, in_turn: bool) -> int:
        """The face of a stream's nth die."""


class KnownDice(Dice):
    """Dice from the seed, unless `faces` are given. They remember what they rolled."""

    def __init__(self, at: Address, sides: int, faces: Faces | None, in_turn: bool = False) -> None:
        super().__init__()
        self.at, self.sides, self.faces, self.in_turn = at, sides, faces, in_turn
        self.rolled: dict[Stream, list[int]] = {}

    def plain(self, stream: Stream, dice: int, sides: int) -> Value:
        if stream not in self.rolled:
            self.rolled[stream] = [self._plain_die(stream, die, sides) for die in range(dice)]
        return sum(self.rolled[stream])

    def pick_once(self, stream: Stream, among: Value) -> Value:
        return pick_at(self.at, stream_number(stream), cast(int, among))

    def _plain_die(self, stream: Stream, die: int, sides: int) -> int:
        if self.faces:
            return self.faces(stream, die, sides, self.in_turn)
        return cast(int, self.pick(stream._replace(round=die), sides)) + 1

    def _roll(
        self, stream: Stream, first: Value, last: Value, runs: Sequence[range]
    ) -> list[Value]:
        faces = [self._face(stream, die) for die in range(cast(int, first), cast(int, last))]
        self.rolled.setdefault(stream, []).extend(faces)
        return [sum(face in run for face in faces) for run in runs]

    def _face(self, stream: Stream, die: int) -> int:
        if self.faces:
            return self.faces(stream, die, self.sides, self.in_turn)
        return face_at(self.at, stream_number(stream), die, self.sides)


class Replayer:
    """The `Stage` of one trial.

    `tell` is given the events of each turn, and those between turns, with their dice. After the
    trial, call `flush` for the last of them.
    """

    def __init__(
        self,
        plan: Adventure | Task,
        trial: Address,
        faces: Faces | None,
        tell: Callable[[Sequence[Event], KnownDice], None],
    ) -> None:
        self._plan, self._trial, self._faces, self._tell = plan, trial, faces, tell
        self._game, self.cast = Game.of(plan), cast_of(plan)
        self._steps = dict(walk(plan.steps)) if isinstance(plan, Adventure) else {}
        self.events: list[Event] = []
        self.turns = 0
        self.dice = self._dice_at(
            0, 1, False
        )  # Programs that run once have a first turn's address.

    def entrants(
        self, plans: Sequence[CombatantPlan], earlier: Sequence[CombatantPlan] = ()
    ) -> list[Entrant]:
        return list(map(Entrant.of, plans))

    def game(self) -> Game:
        return self._game

    def powers(self) -> Sequence[Effect]:
        return self._plan.powers if isinstance(self._plan, Adventure) else ()

    def step(self, path: Path) -> Step:
        return self._steps[path]

    def fight(
        self, number: int, path: Path, state: State, going: Value, game: Game
    ) -> tuple[State, Value]:
        self.flush()
        fight, turn = as_fight(self._steps[path]), 0
        while going and turn < game.rulings.max_turns:
            turn += 1
            clock = Clock(turn, int(turn <= fight.volleys), int(turn == fight.volleys + 1))
            known = self._dice_at(number, turn, True)
            state, events = play_turn(state, clock, fight, game, known)
            self.turns += 1
            self._tell(events, known)
            going = goes_on(state, fight)
        return state, ending(state, fight)

    def flush(self) -> None:
        """Tell what has happened since the last turn."""
        events = self.events[:]
        self.events.clear()
        self._tell(events, self.dice)

    def _dice_at(self, fight: int, turn: int, in_turn: bool) -> KnownDice:
        at = self._trial._replace(loop=fight, turn=turn)
        return KnownDice(at, len(self._game.rulings.faces), self._faces, in_turn)
