"""Replay a task, a fight or an adventure, with dice from the seed or typed ones."""

from collections import Counter
from typing import Any

import numpy as np

from sim.engine.measures import Measure, Outcome
from sim.engine.oracle import replay
from sim.engine.oracle.plan import HEROES, Adventure, Fight, Rulings, Task
from sim.engine.oracle.replay import Begun, KnownDice, Passed, Played
from sim.engine.oracle.rules import adventure
from sim.engine.oracle.rules.rolling import Reading, rerolls
from sim.engine.oracle.rules.state import Fighter
from sim.engine.oracle.rules.turn import Sides, succeeds, try_task
from sim.engine.vm.dice_ops import Address
from sim.narration import turns, typed_dice
from sim.narration.result import Replay, TurnTaken
from sim.narration.typed_dice import Die
from sim.scenario.planning.describe import step_text
from sim.wording import counted, dice, listing


class Narrator:
    def __init__(
        self, rulings: Rulings, seed: int, trial: int, given: list[list[list[Die]]] | None
    ):
        self.rulings, self.given = rulings, given
        self.start = Address(np.uint64(seed), np.uint64(trial), 0, 0)
        self.story = Replay()
        self.names: list[list[str]] = []
        self._turns = 0
        self._hands: dict[tuple[int, int], list[Die]] = {}

    def task(self, task: Task) -> Replay:
        (who,), self.names = replay.seated([task.who], HEROES), [[task.who.name]]
        known = self._dice_for(0, 1, [[who]])
        assert known is not None  # Typed dice hold at least one turn.
        successes: Any
        successes, reading = try_task(who, task.rulings, known)
        self._check(who, reading, known)
        self._check_all_used("a task is one roll")
        success = bool(succeeds(successes, task.successes))
        self.story.outcome = "success" if success else "failure"
        self.story.measures = {"success": success, "successes": successes}
        needed, rolled = (counted(n, "success", "successes") for n in (task.successes, successes))
        self.story.lines += [
            f"{task.who.name} ({dice(task.who.rating - task.who.wounds)}) needs {needed}",
            *(f"  {line}" for line in turns.roll_lines(who, reading, known, task.rulings)),
            f"That is {rolled}. Outcome: {self.story.outcome}.",
        ]
        return self.story

    def adventure(self, plan: Adventure, in_steps: bool) -> Replay:
        labels, lines, step = _labels(plan), self.story.lines, 0
        for event in replay.replay(plan, self._dice_for):
            if isinstance(event, Played):
                self._tell(event, step)
                continue
            step, self.names = event.step + 1, [labels[0], labels[event.step + 1]]
            fights = isinstance(plan.steps[event.step], Fight)
            if in_steps and (isinstance(event, Begun) or not fights):
                lines += [""] * bool(lines) + [f"Step {step}: {step_text(plan.steps[event.step])}"]
            if isinstance(event, Passed) and not fights:
                lines.append(turns.dice_left_line([event.journey.heroes], labels))
        if not isinstance(event, Passed):
            lines.append("The dice ran out here.")
            return self.story
        self._check_all_used(f"it is over after {counted(self._turns, 'turn')}")
        return self._concluded(event, in_steps)

    def _concluded(self, last: Passed, in_steps: bool) -> Replay:
        found: dict[Measure, Any] = adventure.measures(last.journey) | {Measure.TURNS: self._turns}
        if not in_steps:
            del found[Measure.STEPS_PASSED]
        self.story.outcome = Outcome(found.pop(Measure.OUTCOME)).name.lower()
        self.story.measures = {measure.name.lower(): int(value) for measure, value in found.items()}
        turns = counted(self._turns, "turn")
        self.story.lines.append(f"Outcome: {self.story.outcome}, after {turns}.")
        return self.story

    def _tell(self, played: Played, step: int) -> None:
        faces, left = {}, dict[str, Any]()
        for who in (who for side in played.before for who in side if who.stands):
            reading = played.turn.readings[who.side][who.position]
            self._check(who, reading, played.dice)
            rolled = turns.dice_rolled(who, reading, played.dice)
            faces[self._name(who)] = [die.face for die in rolled]
        left |= {self._name(who): who.dice for side in played.turn.after for who in side}
        self.story.turns.append(TurnTaken(step, played.number, faces, left))
        self.story.lines += turns.turn_lines(played, self.names, self.rulings)

    def _name(self, who: Fighter) -> str:
        return self.names[who.side][who.position]

    def _dice_for(self, fight: int, turn: int, sides: Sides) -> KnownDice | None:
        at, die_sides = self.start._replace(fight=fight, turn=turn), len(self.rulings.faces)
        if self.given is not None and self._turns == len(self.given):
            return None
        self._turns += 1
        if self.given is None:
            return KnownDice(at, die_sides)
        hands = self.given[self._turns - 1]
        standing = {(w.side, w.position): self._name(w) for side in sides for w in side if w.stands}
        if len(hands) != len(standing):
            expected = f"expected the dice of {listing(standing.values())}, parted by /"
            given = counted(len(hands), "set")
            raise typed_dice.refusal(f"turn {self._turns}: {expected}, but got {given}")
        self._hands = dict(zip(standing, hands, strict=True))
        for hand in hands:
            typed_dice.check_faces(hand, die_sides, f"turn {self._turns}")
        return KnownDice(at, die_sides, self._typed_face)

    def _typed_face(self, who: Fighter, again: bool, die: int) -> int:
        """Any face will do for one that is missing: `_check` then refuses the turn."""
        hand = self._hands[who.side, who.position]
        faces = [d.again for d in hand if d.again] if again else [d.first for d in hand]
        return faces[die] if die < len(faces) else 1

    def _check(self, who: Fighter, reading: Reading, known: KnownDice) -> None:
        if self.given is None:
            return
        hand, where = self._hands[who.side, who.position], f"turn {self._turns}"
        typed_dice.check_count(len(hand), len(known.rolled(who)), where, self._name(who))
        for die in hand:
            rerolled = bool(rerolls(die.first, turns.effects_of(who, reading)))
            typed_dice.check_reroll(die, rerolled, f"{where}, {self._name(who)}")
            if die.extra:
                raise typed_dice.refusal(f"{where}: {die} was given, but Oracle dice don't explode")

    def _check_all_used(self, why: str) -> None:
        if self.given is not None and len(self.given) > self._turns:
            turns = counted(len(self.given), "turn")
            raise typed_dice.refusal(f"{why}, but dice for {turns} were given")


def _labels(plan: Adventure) -> list[list[str]]:
    """The heroes' names, then those of each step's foes, numbered as in the table of combatants."""
    seated = (plan.heroes, *(getattr(step, "foes", ()) for step in plan.steps))
    sides = [[seat.name for seat in side] for side in seated]
    everyone = Counter((name, k > 0) for k, side in enumerate(sides) for name in side)
    seen = Counter[tuple[str, bool]]()

    def label(name: str, foe: bool) -> str:
        seen[name, foe] += 1
        number = f" {seen[name, foe]}" * (everyone[name, foe] > 1)
        return f"{'enemy ' * (foe and (name, False) in everyone)}{name}{number}"

    return [[label(name, k > 0) for name in side] for k, side in enumerate(sides)]
