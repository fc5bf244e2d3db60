"""Replay a pool. This sorts the dice as a player would, so it also checks the kernel's shortcut."""

from collections.abc import Iterator

import numpy as np

from sim.engine.kannagara import rules
from sim.engine.kannagara.plan import Pool, PoolQuestion
from sim.engine.kannagara.rolling import FIRST_THROW, REROLL, Address, face_at
from sim.engine.measures import Outcome
from sim.narration import typed_dice
from sim.narration.result import Replay
from sim.narration.typed_dice import Die
from sim.scenario.planning.kannagara import pool_text
from sim.wording import counted


def replay_pool(
    action: PoolQuestion, seed: int, trial: int, given: list[list[list[Die]]] | None
) -> Replay:
    story, totals = Replay(), list[int]()
    for roll in range(action.rolls):
        if given is not None and roll == len(given):
            story.lines.append("The dice ran out here.")
            return story
        pools = [action.pool, *([action.versus] if action.versus and not roll else [])]
        if given is None:
            at = Address(np.uint64(seed), np.uint64(trial), 0, roll)
            hands = [list(_seeded(pool, at._replace(side=side))) for side, pool in enumerate(pools)]
        else:
            hands = _checked(given[roll], pools, f"roll {roll + 1}")
        label = f"Roll {roll + 1}" if action.rolls > 1 else "Roll"
        ours, *theirs = map(_tell, [story] * 2, (label, "Against"), pools, hands)
        totals.append(ours)
        if theirs:
            contest = rules.contest(np.array(ours), np.array(theirs[0]))
            story.outcome = Outcome(int(contest)).name.lower()
        if action.rolls > 1:
            story.lines.append(f"  That makes {sum(totals)} so far.")
        if rules.meets(np.array(sum(totals)), action.difficulty):
            break
    if given is not None and len(given) > len(totals):
        raise typed_dice.refusal(
            f"the action ends with roll {len(totals)}, but {len(given)} were given"
        )
    return _concluded(story, action, totals)


def _concluded(story: Replay, action: PoolQuestion, totals: list[int]) -> Replay:
    story.measures["total"] = totals[0]
    if action.rolls > 1:
        story.measures |= {"action_total": sum(totals), "rolls": len(totals)}
    if action.difficulty is not None:
        success = bool(rules.meets(np.array(sum(totals)), action.difficulty))
        story.measures["success"] = success
        verb = "meets" if success else "falls short of"
        story.lines.append(f"{sum(totals)} {verb} difficulty {action.difficulty}.")
        story.outcome = story.outcome or ("success" if success else "failure")
    if story.outcome:
        story.lines.append(f"Outcome: {story.outcome}.")
    return story


def _tell(story: Replay, label: str, pool: Pool, dice: list[Die]) -> int:
    values = sorted((die.face + sum(die.extra) for die in dice), reverse=not pool.lowest)
    kept = values[: pool.keep]
    total = sum(kept) + pool.modifier
    summed = " ".join(map(str, kept)) or "none"
    summed += f", {pool.modifier:+}" if pool.modifier else ""
    story.lines.append(f"{label} ({pool_text(pool)}): {' '.join(map(str, dice))}")
    story.lines.append(f"  Keep {summed}: the total is {total}.")
    return total


def _seeded(pool: Pool, at: Address) -> Iterator[Die]:
    for number in range(pool.dice):
        first = face_at(at, FIRST_THROW, number, pool.sides)
        die = Die(first, face_at(at, REROLL, number, pool.sides) if first in pool.reroll else None)
        face = die.face
        while len(die.extra) < pool.explosions and rules.explodes(face, pool.sides):
            face = face_at(at, REROLL + len(die.extra) + 1, number, pool.sides)
            die = die._replace(extra=(*die.extra, face))
        yield die


def _checked(hands: list[list[Die]], pools: list[Pool], where: str) -> list[list[Die]]:
    if len(hands) != len(pools):
        expected = counted(len(pools), "pool")
        raise typed_dice.refusal(f"{where}: expected the dice of {expected}, but got {len(hands)}")
    for dice, pool in zip(hands, pools, strict=True):
        typed_dice.check_count(len(dice), pool.dice, where, "the pool")
        typed_dice.check_faces(dice, pool.sides, where)
        for die in dice:
            typed_dice.check_reroll(die, die.first in pool.reroll, where)
            _check_explosions(die, pool, where)
    return hands


def _check_explosions(die: Die, pool: Pool, where: str) -> None:
    bursts = [pool.explode and rules.explodes(face, pool.sides) for face in (die.face, *die.extra)]
    if bursts != [True] * len(die.extra) + [False]:
        how = f"a {pool.sides} explodes, as in {pool.sides}+1" if pool.explode else "none explodes"
        raise typed_dice.refusal(f"{where}: {die} can't be rolled; {how}")
