"""Replay a task, a fight or an adventure, with dice from the seed or typed ones."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import assert_never

import numpy as np

from sim.engine.backends.dice_ops import Address
from sim.engine.measures import Measure, Outcome
from sim.engine.oracle.plan import FOES, HEROES, Adventure, Fight, Retreat, Task
from sim.engine.oracle.replay import FightBegun, Happening, KnownDice, Replayer
from sim.engine.oracle.rules import adventure
from sim.engine.oracle.rules.adventure import Entrant, Expedition, StepBegun, StepEnded
from sim.engine.oracle.rules.dice import Stream
from sim.engine.oracle.rules.landing import Landed
from sim.engine.oracle.rules.powers import Firing
from sim.engine.oracle.rules.rolling import Reading, rerolls
from sim.engine.oracle.rules.state import Key, State
from sim.engine.oracle.rules.tasks import Attempt, lone_attempt
from sim.engine.oracle.rules.turn import Turn
from sim.narration import typed_dice
from sim.narration.hands import Hands, OutOfDiceError
from sim.narration.powers import change_lines, landing_lines
from sim.narration.result import Replay, TurnTaken
from sim.narration.rolls import dice_rolled, plain, roll_lines, whose
from sim.narration.turns import dice_left_line, turn_lines
from sim.narration.typed_dice import Die
from sim.scenario.planning.describe import step_summary
from sim.wording import counted, dice

_HEADINGS = {"before_fight": "Before the fight", "after_fight": "After the fight"}


class Narrator:
    """Tells one trial of one plan. `in_steps` is for an adventure, whose steps have headings."""

    def __init__(
        self,
        plan: Adventure | Task,
        seed: int,
        trial: int,
        given: list[list[list[Die]]] | None,
        in_steps: bool,
    ) -> None:
        self.plan, self.in_steps, self.story = plan, in_steps, Replay()
        sides = len(plan.rulings.faces)
        self._hands = None if given is None else Hands(given, sides)
        at = Address(np.uint64(seed), np.uint64(trial), 0, 0)
        self._stage = Replayer(at, sides, self._hands.face if self._hands else None, self._tell)
        self._labels = _labels(plan)
        self._names = self._labels[0]
        self._begun = StepBegun(0, 1, 1)
        self._heading: str | None = None  # over the last powers outside a fight
        self._last: State | None = None  # as it was last told

    def tell(self) -> Replay:
        if isinstance(self.plan, Task):
            return self._task(self.plan)
        try:
            state = Expedition(self.plan, self._stage).play()
        except OutOfDiceError:
            self.story.lines.append("The dice ran out here.")
            return self.story
        turns = counted(self._stage.turns, "turn")
        self._check_all_used(f"it is over after {turns}")
        found = adventure.measures(state) | {Measure.TURNS: self._stage.turns}
        if not self.in_steps:
            del found[Measure.STEPS_PASSED]
        self.story.outcome = Outcome(plain(found.pop(Measure.OUTCOME))).name.lower()
        self.story.measures = {m.name.lower(): int(plain(value)) for m, value in found.items()}
        self.story.lines.append(f"Outcome: {self.story.outcome}, after {turns}.")
        return self.story

    def _task(self, task: Task) -> Replay:
        who = adventure.enter(Entrant.of(task.who), HEROES, 0)
        made = lone_attempt(task, who, self._stage.dice)
        self.story.lines += self._attempt_lines(made, self._stage.dice, "turn 1")
        self._check_all_used("a task is one roll")
        self.story.outcome = "success" if made.succeeds else "failure"
        self.story.measures = {"success": bool(made.succeeds), "successes": plain(made.successes)}
        self.story.lines.append(
            f"That is {_successes(made.successes)}. Outcome: {self.story.outcome}."
        )
        return self.story

    def _tell(self, happening: Happening, known: KnownDice) -> None:
        match happening:
            case StepBegun():
                self._begin_step(happening)
            case FightBegun():
                self._begin_fight(happening)
            case Turn():
                self._turn(happening, known)
            case Landed():
                self._power(happening, known)
            case Attempt():
                lines = self._attempt_lines(happening, known, f"step {self._begun.number + 1}")
                verdict = "enough" if happening.succeeds else "not enough"
                self._add([*lines, f"  That is {_successes(happening.successes)}: {verdict}."])
            case StepEnded():
                self._end_step(happening)
            case _:
                assert_never(happening)

    def _begin_step(self, begun: StepBegun) -> None:
        assert isinstance(self.plan, Adventure)
        self._begun, self._heading, self._last = begun, None, None
        self._names = self._labels[0] | self._labels[begun.number + 1]
        if not (self.in_steps and begun.reached):
            return
        step, lines = self.plan.steps[begun.number], self.story.lines
        what = f"{step.name} ({step_summary(step)})" if step.name else step_summary(step)
        if lines:
            lines.append("")
        lines.append(f"Step {begun.number + 1}: {what}")
        if not begun.played:
            self._add(["Its condition doesn't hold, so it is skipped."])
        elif isinstance(step, Retreat):
            self._add(["The party retreats."])

    def _begin_fight(self, begun: FightBegun) -> None:
        for side, tactic in zip(begun.state.sides, begun.fight.tactics, strict=True):
            if tactic.shuffled and len({who.plan.name for who in side}) > 1:
                line = sorted(side, key=lambda who: plain(who.place))
                order = ", ".join(self._names[who.key] for who in line)
                self.story.lines.append(f"Shuffled into this order: {order}")

    def _turn(self, turn: Turn, known: KnownDice) -> None:
        readings = {Stream(key): reading for key, reading in turn.readings.items()}
        firings = [*turn.opening.landing.firings, *turn.firings, *turn.closing.firings]
        self._check(f"turn {self._stage.turns}", known, readings, firings)
        faces = {
            self._names[stream.who]: [die.face for die in dice_rolled(stream, reading, known)]
            for stream, reading in readings.items()
            if reading.roller.fighter.stands
        }
        left = {self._names[who.key]: plain(who.dice) for who in turn.after.everyone}
        number = plain(turn.clock.turn)
        self.story.turns.append(TurnTaken(self._begun.number + 1, number, faces, left))
        self.story.lines += turn_lines(turn, known, self._names)
        self._last = turn.after

    def _power(self, landed: Landed, known: KnownDice) -> None:
        landing = landed.landing
        self._check(f"step {self._begun.number + 1}", known, {}, landing.firings)
        trigger = landing.firings[0].power.trigger
        if trigger in _HEADINGS and self._heading != trigger:
            self._heading = trigger
            self.story.lines.append(_HEADINGS[trigger])
        self._add(change_lines(self._last, landing.before, self._names) if self._last else ())
        self._add(landing_lines(landing, known, self._names))
        self._add(change_lines(landing.before, landed.after, self._names))
        self._last = None

    def _end_step(self, ended: StepEnded) -> None:
        assert isinstance(self.plan, Adventure)
        if not self._begun.played:
            return
        step = self.plan.steps[ended.number]
        if self._last and self.in_steps and ended.state.goes_on:
            self._add(change_lines(self._last, ended.state, self._names))
        if not isinstance(step, Fight) or self._heading == "after_fight":
            self.story.lines.append(dice_left_line([ended.state.heroes], self._names))

    def _attempt_lines(self, made: Attempt, known: KnownDice, where: str) -> list[str]:
        self._check(where, known, {made.stream: made.reading}, ())
        who, rolled = made.reading.roller.fighter, dice_rolled(made.stream, made.reading, known)
        lines = roll_lines(made.reading, rolled, self.plan.rulings, self._names)
        needs = f"{self._names[who.key]} ({dice(plain(who.dice))}) needs {_successes(made.needed)}"
        return [needs, *(f"  {line}" for line in lines)]

    def _add(self, lines: Iterable[str]) -> None:
        self.story.lines += [f"  {line}" for line in lines]

    def _check(
        self,
        where: str,
        known: KnownDice,
        readings: Mapping[Stream, Reading],
        firings: Iterable[Firing],
    ) -> None:
        if self._hands is None:
            return
        powers = {firing.stream: whose(firing.group, self._names) for firing in firings}

        def name(stream: Stream) -> str:
            return powers.get(stream) or self._names[stream.who]

        def is_rerolled(stream: Stream, face: int) -> bool:
            return stream in readings and bool(rerolls(face, readings[stream].roller.own))

        self._hands.check(where, known.rolled, name, is_rerolled)

    def _check_all_used(self, why: str) -> None:
        if self._hands and self._hands.unused:
            turns = counted(self._hands.given, "turn")
            raise typed_dice.refusal(f"{why}, but dice for {turns} were given")


def _successes(count: object) -> str:
    return counted(plain(count), "success", "successes")


def _labels(plan: Adventure | Task) -> list[dict[Key, str]]:
    """The heroes' names, then those of each step's foes, numbered as in the table of combatants."""
    if isinstance(plan, Task):
        return [{(HEROES, 0): plan.who.name}]
    foes = [(FOES, step.foes if isinstance(step, Fight) else ()) for step in plan.steps]
    sides = [(HEROES, plan.heroes), *foes]
    everyone = Counter((side, who.name) for side, members in sides for who in members)
    seen = Counter[tuple[int, str]]()

    def label(side: int, name: str) -> str:
        seen[side, name] += 1
        text = f"{name} {seen[side, name]}" if everyone[side, name] > 1 else name
        return f"enemy {text}" if side == FOES and (HEROES, name) in everyone else text

    return [{(s, k): label(s, who.name) for k, who in enumerate(members)} for s, members in sides]
