"""Replay a task, a fight or an adventure, with dice from the seed or typed ones."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sim.engine import measures
from sim.engine.backends.dice_ops import Address
from sim.engine.measures import Measure, Outcome
from sim.engine.oracle.cast import Cast
from sim.engine.oracle.plan import FOES, HEROES, Adventure, Path, Task, path_text
from sim.engine.oracle.replay import KnownDice, Replayer
from sim.engine.oracle.rules import adventure, events
from sim.engine.oracle.rules.dice import Stream
from sim.engine.oracle.rules.events import Event
from sim.engine.oracle.rules.groups import Activity
from sim.engine.oracle.rules.state import Key
from sim.narration import typed_dice
from sim.narration.hands import Hands
from sim.narration.result import Replay, TurnTaken
from sim.narration.rolls import as_int, dice_rolled, rerolled_faces, whose
from sim.narration.teller import Teller, successes
from sim.narration.typed_dice import RAN_OUT, OutOfDiceError, Typed
from sim.wording import counted


class _Roll(NamedTuple):
    """What a hand of typed dice is checked against."""

    stream: Stream
    who: str
    own: Sequence[Activity] = ()


class Narrator:
    """Tells one trial of one plan."""

    def __init__(self, plan: Adventure | Task, seed: int, trial: int, given: Typed | None) -> None:
        self.plan, self.story = plan, Replay()
        self._hands = None if given is None else Hands(given)
        at = Address(np.uint64(seed), np.uint64(trial), 0, 0)
        self._stage = Replayer(plan, at, self._hands.face if self._hands else None, self._tell)
        kind = "task" if isinstance(plan, Task) else "adventure" if plan.in_steps else "fight"
        self._teller, self._labels = Teller(self.story.lines, kind), _labels(plan, self._stage.cast)
        self._teller.names = self._labels[None]
        self._path: Path = (1,)

    def tell(self) -> Replay:
        plan, story = self.plan, self.story
        try:
            found = adventure.play(plan, self._stage)
        except OutOfDiceError:
            self._stage.flush()
            story.lines.append(RAN_OUT)
            return story
        self._stage.flush()
        if isinstance(plan, Task):
            self._check_all_used("a task is one roll")
            success, count = bool(found[Measure.SUCCESS]), as_int(found[Measure.SUCCESSES])
            story.outcome = "success" if success else "failure"
            story.measures = {"success": success, "successes": count}
            story.lines.append(f"That is {successes(count)}. Outcome: {story.outcome}.")
            return story
        turns = counted(self._stage.turns, "turn")
        self._check_all_used(f"it is over after {turns}")
        found[Measure.TURNS] = self._stage.turns
        if not plan.in_steps:
            del found[Measure.STEPS_PASSED]
        story.outcome = Outcome(as_int(found.pop(Measure.OUTCOME))).name.lower()
        names = {measures.counter(k): name for k, (name, _) in enumerate(plan.counters)}
        story.measures = {
            names.get(m) or Measure(m).name.lower(): int(as_int(v)) for m, v in found.items()
        }
        story.lines.append(f"Outcome: {story.outcome}, after {turns}.")
        return story

    def _tell(self, happened: Sequence[Event], known: KnownDice) -> None:
        if self._hands and known.in_turn:
            names = {
                roll.stream.first: roll.who for event in happened for roll in self._rolls(event)
            }
            self._hands.check_turn(self._where(known), names)
        for number, event in enumerate(happened):
            if isinstance(event, events.StepBegun):
                self._teller.catch_up()
                self._path = event.path
                self._teller.names = self._labels[None] | self._labels.get(event.path, {})
            if self._hands:
                for stream, who, own in self._rolls(event):
                    rolled = len(known.rolled.get(stream, ()))
                    self._hands.check(self._where(known), who, stream, rolled, own)
            self._teller.tell(event, happened[number + 1 :], known)
        self._teller.catch_up()
        if known.in_turn:
            self._record_turn(happened, known)

    def _where(self, known: KnownDice) -> str:
        in_turn = known.in_turn or isinstance(self.plan, Task)
        return f"turn {max(self._stage.turns, 1)}" if in_turn else f"step {path_text(self._path)}"

    def _rolls(self, event: Event) -> Iterator[_Roll]:
        names = self._teller.names
        match event:
            case events.Rolled() | events.Tried():
                thrown = event.throw if isinstance(event, events.Rolled) else event.reading.throw
                yield _Roll(thrown.stream, names[thrown.stream.who], thrown.roller.own)
            case events.Rerolled():
                yield _Roll(event.stream, f"{names[event.stream.who]}'s reroll")
            case events.PowerRolled() | events.Threw():
                thrower = whose(event.group, names) if event.group else "the game master"
                yield _Roll(event.stream, thrower)

    def _record_turn(self, happened: Sequence[Event], known: KnownDice) -> None:
        names, faces = self._teller.names, dict[str, list[int]]()
        for event in happened:
            if isinstance(event, events.Rolled) and event.throw.stream in known.rolled:
                rolled = dice_rolled(event.throw, known)
                shown = [face for die in rolled for face in (die.face, *die.extra)]
                faces[names[event.throw.stream.who]] = shown
            elif isinstance(event, events.Rerolled) and event.stream in known.rolled:
                shown = faces[names[event.stream.who]]
                for face in rerolled_faces(event, known):
                    shown.remove(face)
                shown += known.rolled[event.stream]
            elif isinstance(event, events.TurnBegun):
                number = as_int(event.clock.turn)
            elif isinstance(event, events.TurnEnded):
                left = {names[who.key]: as_int(who.dice) for who in event.state.everyone}
                self.story.turns.append(TurnTaken(self._path[0], number, faces, left))

    def _check_all_used(self, why: str) -> None:
        if self._hands and self._hands.unused:
            turns = counted(self._hands.given, "turn")
            raise typed_dice.refusal(f"{why}, but dice for {turns} were given")


def _labels(plan: Adventure | Task, cast: Cast) -> dict[Path | None, dict[Key, str]]:
    """Everyone's name, by the path of its fight, and numbered as in the table of combatants."""
    if isinstance(plan, Task):
        return {None: {(HEROES, 0): plan.who.name}}
    seats, labels = cast.seats(plan), dict[Path | None, dict[Key, str]]()
    everyone, seen = Counter((s.side, s.who.name) for s in seats), Counter[tuple[int, str]]()
    for path, side, position, who in seats:
        seen[side, who.name] += 1
        text = f"{who.name} {seen[side, who.name]}" if everyone[side, who.name] > 1 else who.name
        is_ambiguous = side == FOES and (HEROES, who.name) in everyone
        labels.setdefault(path, {})[side, position] = f"enemy {text}" if is_ambiguous else text
    return labels
