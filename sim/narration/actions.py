"""Replay an action, roll by roll."""

from contextlib import AbstractContextManager, nullcontext

from sim.engine.ir.formula import names_in
from sim.engine.kannagara.action import rules
from sim.engine.kannagara.action.plan import Action, Condition, Roll, Step
from sim.narration.pool_dice import (
    DiceRanOutError,
    PoolDice,
    Typed,
    faces_text,
    keep_text,
    total_of,
)
from sim.narration.result import Replay
from sim.scenario.planning.pool_words import pool_text
from sim.wording import listing


def replay_action(action: Action, seed: int, trial: int, typed: Typed | None) -> Replay:
    """One trial, with the seed's dice unless some were typed."""
    narrator = _Narrator(action, PoolDice(seed, trial, typed))
    try:
        rules.play(action.steps, narrator)
    except DiceRanOutError:
        return Replay(lines=[*narrator.lines, "The dice ran out here."])
    narrator.dice.check_all_used()
    success = narrator.holds(action.success)
    outcome = "success" if success else "failure"
    lines = [*narrator.lines, f"At the end, {narrator.verdict(action.success)}."]
    measures = {"success": success, "rolls": narrator.rolls, **narrator.counters}
    return Replay(outcome=outcome, measures=measures, lines=[*lines, f"Outcome: {outcome}."])


class _Narrator:
    """A `rules.Player` of one trial, which says what happens."""

    def __init__(self, action: Action, dice: PoolDice) -> None:
        self.dice, self.rolls = dice, 0
        self.counters = dict(zip(action.counters, action.start, strict=True))
        self.lines = (
            [f"At the start, {self._values(list(self.counters))}."] if self.counters else []
        )

    def within_step(self) -> AbstractContextManager[None]:
        return nullcontext()

    def keep_if(self, when: Condition, step: Step) -> bool:
        if not self.holds(when):
            self.lines.append(f"Go past {step.label}: {self.verdict(when)}.")
        return self.holds(when)

    def roll(self, roll: Roll, nth: int, step: Step) -> None:
        numbers = (roll.roll, roll.keep, roll.modifier)
        rolled, kept, modifier = (rules.value(number, self.counters) for number in numbers)
        pool = roll.pool(rolled, kept)
        at = self.dice.start._replace(pool=roll.number, roll=nth, in_action=True)
        (dice,) = self.dice.roll([(pool, at)])
        self.rolls += 1
        who, added = (
            f" by {roll.persona}" if roll.persona else "",
            f", {modifier:+}" if modifier else "",
        )
        total = total_of(pool, dice)
        self.lines += [
            f"Roll {self.rolls}, {step.label}{who} ({pool_text(pool)}): {faces_text(dice)}",
            f"  {keep_text(pool, dice)}{added}: the total is {total + modifier}.",
        ]
        if new := rules.new_counters(roll, self.counters, total):
            self.counters |= new
            self.lines.append(f"  Now {self._values(list(new))}.")

    def holds(self, condition: Condition) -> bool:
        return bool(rules.value(condition.formula, self.counters))

    def verdict(self, condition: Condition) -> str:
        """Whether it holds, with the counters that decide that."""
        names = list(dict.fromkeys(name.word for name in names_in(condition.formula)))
        verdict = f"`{condition.text}` {'holds' if self.holds(condition) else 'does not hold'}"
        return f"{verdict}, as {self._values(names)}" if names else verdict

    def _values(self, names: list[str]) -> str:
        return listing((f"{name} is {self.counters[name]}" for name in names), most=len(names))
