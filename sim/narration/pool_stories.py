"""Replay a pool question or an action, roll by roll."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

import numpy as np

from sim.engine.ir.formula import names_in
from sim.engine.kannagara.action.spending import strategy_for
from sim.engine.kannagara.action.states import occasion_of, telling_rows
from sim.engine.kannagara.action.steps import Action, Condition, Roll, Step, play, value
from sim.engine.kannagara.pool import (
    DICE_HELPED,
    Choices,
    DiceSum,
    PoolQuestion,
    Stakes,
    contest,
    meets,
)
from sim.engine.kannagara.pools.kegare_rolling import choices_for
from sim.engine.kannagara.pools.kegare_solver import dice_to_throw
from sim.engine.kannagara.throwing import KEGARE, Address
from sim.engine.measures import DEGREE, Outcome
from sim.narration.pool_dice import PoolDice, keep_text, total_of
from sim.narration.result import Replay
from sim.narration.typed_dice import RAN_OUT, Die, OutOfDiceError, Typed, faces_text
from sim.scenario.planning.describe import pool_text, roll_text, sum_text
from sim.wording import listing


def replay_rolls(plan: PoolQuestion | Action, seed: int, trial: int, typed: Typed | None) -> Replay:
    """Tell one trial, with the seed's dice unless some were typed."""
    dice = PoolDice(seed, trial, typed)
    narrator = (
        _ActionNarrator(plan, dice) if isinstance(plan, Action) else _PoolNarrator(plan, dice)
    )
    try:
        narrator.play()
    except OutOfDiceError:
        return Replay(lines=[*narrator.replay.lines, RAN_OUT])
    dice.check_all_used()
    if narrator.replay.outcome:
        narrator.say(f"Outcome: {narrator.replay.outcome}.")
    return narrator.replay


class _Narrator:
    """Tells how the dice of a roll come to its total."""

    def __init__(self, dice: PoolDice) -> None:
        self.dice, self.replay = dice, Replay()
        self.say = self.replay.lines.append

    def add_up(self, label: str, roll: DiceSum, hands: list[list[Die]], modifier: int = 0) -> int:
        """Tell the roll, and return its total with a further modifier added."""
        modified = roll._replace(modifier=roll.modifier + modifier)
        if roll.lone_pool and roll.lone_pool.times == 1:
            self.say(f"{label} ({roll_text(roll)}): {faces_text(hands[0])}")
            return self.keep(modified, hands[0])
        self.say(f"{label} ({roll_text(roll)}):")
        totals = list(map(total_of, roll.pools, hands))
        for pool, dice, total in zip(roll.pools, hands, totals, strict=True):
            self.say(f"  {pool_text(pool)}: {faces_text(dice)}. {keep_text(pool, dice)}: {total}.")
        whole = int(modified.total(p.times * t for p, t in zip(roll.pools, totals, strict=True)))
        words = (f"({total})" if total < 0 else str(total) for total in totals)
        self.say(f"  {sum_text(modified, words)}: the total is {whole}.")
        return whole

    def keep(self, roll: DiceSum, dice: list[Die]) -> int:
        """Tell which dice of a lone pool are kept, and return the total."""
        (pool,), modifier = roll.pools, roll.modifier
        total, added = total_of(pool, dice) + modifier, f", {modifier:+}" if modifier else ""
        self.say(f"  {keep_text(pool, dice)}{added}: the total is {total}.")
        return total

    def spend(
        self,
        roll: DiceSum,
        dice: list[Die],
        stakes: Stakes,
        chosen: tuple[Choices, int],
        at: Address,
    ) -> tuple[int, int]:
        """Tell how kegare and helpers are spent, and return the total and the points spent.

        `chosen` is the choices, and the row of them that applies.
        """
        (pool,), dice, spent = roll.pools, list(dice), 0

        def lowest(count: int) -> list[int]:
            return sorted(range(len(dice)), key=lambda k: dice[k].face)[:count]

        def change(which: list[int], new: list[Die], deed: str) -> None:
            for k, die in zip(which, new, strict=True):
                dice[k] = die
            self.say(f"{deed}: the dice now show {faces_text(dice)}")
            self.keep(roll, dice)

        while spent < stakes.points and total_of(pool, dice) < stakes.needed:
            faces = [die.face for die in dice]
            if not (count := dice_to_throw(pool, faces, *chosen, stakes.points - spent)):
                self.say("Keep the kegare: no dice are chosen.")
                break
            which = sorted(lowest(count))
            deed = f"Spend a point of kegare, and roll {faces_text(dice[k] for k in which)} again"
            try:
                thrown = self.dice.throw_again(pool, at, which, KEGARE + spent)
            except OutOfDiceError:  # Say which dice are to be typed next.
                self.say(f"{deed}.")
                raise
            change(which, thrown, deed)
            spent += 1
        for _ in range(stakes.helpers):
            if total_of(pool, dice) < stakes.needed:
                which = lowest(DICE_HELPED)
                old = faces_text(dice[k] for k in which)
                deed = f"A helper spends a point, and turns {old} to the top"
                change(which, [Die(pool.sides)] * len(which), deed)
                spent += 1
        return total_of(pool, dice) + roll.modifier, spent

    def tell_degree(self, degrees: Sequence[tuple[str, object]], number: int) -> None:
        """`number` counts from 1, and is 0 if no degree was reached."""
        if degrees:
            self.replay.measures["degree"] = number
            self.say(f"Degree of success: {degrees[number - 1][0] if number else 'none'}.")


class _PoolNarrator(_Narrator):
    def __init__(self, question: PoolQuestion, dice: PoolDice) -> None:
        super().__init__(dice)
        self.question = question

    def play(self) -> None:
        question, totals = self.question, list[int]()
        for nth in range(question.rolls):
            totals.append(self._roll(nth))
            if question.rolls > 1:
                self.say(f"  That makes {sum(totals)} so far.")
            if self._meets(sum(totals)):
                break
        self._conclude(totals)

    def _roll(self, nth: int) -> int:
        question = self.question
        sides = [question.pool, question.versus] if question.versus and not nth else [question.pool]
        pools = [
            (pool, self.dice.start._replace(side=side, pool=number, roll=nth))
            for side, roll in enumerate(sides)
            for number, pool in enumerate(roll.pools)
        ]
        hands, ours = self.dice.roll(pools), len(question.pool.pools)
        label = f"Roll {nth + 1}" if question.rolls > 1 else "Roll"
        total = self.add_up(label, sides[0], hands[:ours])
        if len(sides) > 1:
            theirs = self.add_up("Against", sides[1], hands[ours:])
            outcome = contest(np.array(total), np.array(theirs))
            self.replay.outcome = Outcome(int(outcome)).name.lower()
        return total if question.kegare is None else self._spend(hands[0], total)

    def _spend(self, dice: list[Die], total: int) -> int:
        """The total after kegare and helpers."""
        question, spent = self.question, 0
        if question.may_spend:
            chosen = choices_for(question), 0
            total, spent = self.spend(question.pool, dice, question.stakes, chosen, self.dice.start)
        self.replay.measures["kegare"] = spent
        return total

    def _meets(self, total: int) -> bool:
        return bool(meets(np.array(total), self.question.difficulty))

    def _conclude(self, totals: list[int]) -> None:
        replay, difficulty = self.replay, self.question.difficulty
        replay.measures["total"] = totals[0]
        if self.question.rolls > 1:
            replay.measures |= {"action_total": sum(totals), "rolls": len(totals)}
        if difficulty is not None:
            success = replay.measures["success"] = self._meets(sum(totals))
            verb = "meets" if success else "falls short of"
            self.say(f"{sum(totals)} {verb} difficulty {difficulty}.")
            replay.outcome = replay.outcome or ("success" if success else "failure")
        self.tell_degree(self.question.degrees, int(self.question.degree_of(np.array(sum(totals)))))


class _ActionNarrator(_Narrator):
    """Plays one trial of an action, as the engine's `Player`, and tells each step."""

    def __init__(self, action: Action, dice: PoolDice) -> None:
        super().__init__(dice)
        self.action, self.rolls, self.spent = action, 0, 0
        self.counters = dict(zip(action.counters, action.start, strict=True))

    def play(self) -> None:
        if self.counters:
            self.say(f"At the start, {self._values(list(self.counters))}.")
        play(self.action.steps, self)
        success = self._holds(self.action.success)
        self.say(f"At the end, {self._verdict(self.action.success)}.")
        self.replay.outcome = "success" if success else "failure"
        self.replay.measures |= {"success": success, "rolls": self.rolls, **self.counters}
        self.replay.measures |= {"kegare": self.spent} if self.action.kegare else {}
        degree = value(self.action.results.get(DEGREE, 0), self.counters)
        self.tell_degree(self.action.degrees, degree)

    def within_step(self) -> AbstractContextManager[None]:
        return nullcontext()

    def keep_if(self, when: Condition, step: Step) -> bool:
        if not self._holds(when):
            self.say(f"Go past {step.label}: {self._verdict(when)}.")
        return self._holds(when)

    def roll(self, roll: Roll, nth: int, step: Step) -> None:
        state = [*self.counters.values(), self.rolls, self.spent]
        occasion = occasion_of(self.action, roll, nth, state)
        modifier = value(roll.modifier, self.counters)
        dice, total = occasion.dice, 0
        at = self.dice.start._replace(pool=roll.number, roll=nth, in_action=True)
        if dice.terms:
            numbered = enumerate(dice.pools, roll.number)
            hands = self.dice.roll([(pool, at._replace(pool=number)) for number, pool in numbered])
            self.rolls += 1
            who = f" by {roll.persona}" if roll.persona else ""
            total = self.add_up(f"Roll {self.rolls}, {step.label}{who}", dice, hands, modifier)
            if occasion.stakes:
                telling = telling_rows(self.action, roll, np.array(state)[:, None])
                choices, (row,) = strategy_for(self.action).choices(occasion, telling)
                modified = dice._replace(modifier=dice.modifier + modifier)
                total, spent = self.spend(modified, hands[0], occasion.stakes, (choices, row), at)
                self.spent += spent
        else:
            self.say(f"Play {step.label}, which rolls no dice.")
        if new := roll.new_counters(self.counters, total - modifier):
            self.counters |= new
            self.say(f"  Now {self._values(list(new))}.")

    def _holds(self, condition: Condition) -> bool:
        return bool(value(condition.formula, self.counters))

    def _verdict(self, condition: Condition) -> str:
        """Say whether it holds, with the counters that decide that."""
        names = list(dict.fromkeys(name.word for name in names_in(condition.formula)))
        verdict = f"`{condition.text}` {'holds' if self._holds(condition) else 'does not hold'}"
        return f"{verdict}, as {self._values(names)}" if names else verdict

    def _values(self, names: list[str]) -> str:
        return listing((f"{name} is {self.counters[name]}" for name in names), most=len(names))
