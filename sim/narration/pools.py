"""Replay a pool question: one roll, a contest, rolls that add up, or a roll with kegare."""

import numpy as np

from sim.engine.kannagara import rules
from sim.engine.kannagara.plan import DiceSum, PoolQuestion
from sim.engine.kannagara.throwing import KEGARE
from sim.engine.measures import Outcome
from sim.narration.pool_dice import (
    DiceRanOutError,
    PoolDice,
    Typed,
    faces_text,
    keep_text,
    total_of,
)
from sim.narration.result import Replay
from sim.narration.typed_dice import Die
from sim.scenario.planning.pool_words import pool_text, roll_text, sum_text


def replay_pool(question: PoolQuestion, seed: int, trial: int, typed: Typed | None) -> Replay:
    """One trial, with the seed's dice unless some were typed."""
    narrator = _Narrator(question, PoolDice(seed, trial, typed))
    try:
        narrator.play()
    except DiceRanOutError:
        return Replay(lines=[*narrator.replay.lines, "The dice ran out here."])
    return narrator.replay


class _Narrator:
    def __init__(self, question: PoolQuestion, dice: PoolDice) -> None:
        self.question, self.dice, self.replay = question, dice, Replay()
        self.say = self.replay.lines.append

    def play(self) -> None:
        question, totals = self.question, list[int]()
        for nth in range(question.rolls):
            totals.append(self._roll(nth))
            if question.rolls > 1:
                self.say(f"  That makes {sum(totals)} so far.")
            if self._meets(sum(totals)):
                break
        self.dice.check_all_used()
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
        total = self._add_up(
            f"Roll {nth + 1}" if question.rolls > 1 else "Roll", sides[0], hands[:ours]
        )
        if len(sides) > 1:
            theirs = self._add_up("Against", sides[1], hands[ours:])
            outcome = rules.contest(np.array(total), np.array(theirs))
            self.replay.outcome = Outcome(int(outcome)).name.lower()
        return total if question.kegare is None else self._spend(hands[0], total)

    def _add_up(self, label: str, roll: DiceSum, hands: list[list[Die]]) -> int:
        first = roll.pools[0]
        if len(hands) == 1 and first.times == 1:
            self.say(f"{label} ({roll_text(roll)}): {faces_text(hands[0])}")
            return self._keep(roll, hands[0])
        self.say(f"{label} ({roll_text(roll)}):")
        totals = list(map(total_of, roll.pools, hands))
        for pool, dice, total in zip(roll.pools, hands, totals, strict=True):
            self.say(f"  {pool_text(pool)}: {faces_text(dice)}. {keep_text(pool, dice)}: {total}.")
        whole = (
            sum(p.times * total for p, total in zip(roll.pools, totals, strict=True))
            + roll.modifier
        )
        terms = [f"({total})" if total < 0 else str(total) for total in totals]
        self.say(f"  {sum_text(roll, terms)}: the total is {whole}.")
        return whole

    def _keep(self, roll: DiceSum, dice: list[Die]) -> int:
        """The total of a roll that is one pool."""
        (pool,), modifier = roll
        total, added = total_of(pool, dice) + modifier, f", {modifier:+}" if modifier else ""
        self.say(f"  {keep_text(pool, dice)}{added}: the total is {total}.")
        return total

    def _spend(self, dice: list[Die], total: int) -> int:
        """The total after kegare and helpers."""
        assert self.question.kegare is not None
        roll, (points, helpers), spent = self.question.pool, self.question.kegare, 0
        pool, dice = roll.pools[0], list(dice)
        for point in range(points):
            low = [k for k, die in enumerate(dice) if rules.is_low(die.face, pool.sides)]
            if self._meets(total) or not low:
                break
            thrown = self.dice.throw_again(pool, low, KEGARE + point)
            self._change(dice, low, thrown, "Spend a point of kegare, and roll {} again")
            total, spent = self._keep(roll, dice), spent + 1
        for _ in range(helpers):
            if self._meets(total):
                break
            lowest = sorted(range(len(dice)), key=lambda k: dice[k].face)[: rules.DICE_HELPED]
            turned = [Die(pool.sides)] * len(lowest)
            self._change(dice, lowest, turned, "A helper spends a point, and turns {} to the top")
            total, spent = self._keep(roll, dice), spent + 1
        self.replay.measures["kegare"] = spent
        return total

    def _change(self, dice: list[Die], which: list[int], new: list[Die], deed: str) -> None:
        """`deed` has a place for the old faces."""
        old = faces_text([dice[k] for k in which])
        for k, die in zip(which, new, strict=True):
            dice[k] = die
        self.say(f"{deed.format(old)}: the dice now show {faces_text(dice)}")

    def _meets(self, total: int) -> bool:
        return bool(rules.meets(np.array(total), self.question.difficulty))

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
        if replay.outcome:
            self.say(f"Outcome: {replay.outcome}.")
