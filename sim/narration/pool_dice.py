"""The dice of one pool in a replay: where they come from, and what they come to.

This sorts the dice as a player would, so it also checks the kernels' shortcuts.
"""

from collections.abc import Sequence

import numpy as np

from sim.engine.kannagara.pool import Pool, explodes
from sim.engine.kannagara.throwing import FIRST_THROW, REROLL, Address, face_at
from sim.narration import typed_dice
from sim.narration.typed_dice import Die, OutOfDiceError, Typed, faces_text
from sim.wording import counted


class PoolDice:
    """The dice of one trial: those that its seed gives, or else typed ones."""

    def __init__(self, seed: int, trial: int, typed: Typed | None) -> None:
        self.start = Address(np.uint64(seed), np.uint64(trial))
        self._typed, self._rolls = typed, 0

    def roll(self, pools: Sequence[tuple[Pool, Address]]) -> list[list[Die]]:
        """The dice of some pools that are rolled together."""
        if self._typed is None:
            return [[_seeded(pool, at, die) for die in range(pool.dice)] for pool, at in pools]
        return self._next_typed([pool for pool, _ in pools], "the pool")

    def throw_again(self, pool: Pool, at: Address, dice: Sequence[int], throw: int) -> list[Die]:
        """New faces for these dice of a pool."""
        if self._typed is None:
            return [Die(face_at(at, throw, die, pool.sides)) for die in dice]
        return self._next_typed([pool._replace(dice=len(dice))], "the point of kegare")[0]

    def check_all_used(self) -> None:
        if self._typed is not None and len(self._typed) > self._rolls:
            given = typed_dice.but_given(len(self._typed))
            raise typed_dice.refusal(f"the action ends with roll {self._rolls}, {given}")

    def _next_typed(self, pools: Sequence[Pool], who: str) -> list[list[Die]]:
        """The next typed roll. A pool of no dice takes none, unless others are rolled with it."""
        assert self._typed is not None
        left = self._typed[self._rolls :]
        if not any(pool.dice for pool in pools) and (not left or any(left[0])):
            return [[] for _ in pools]
        if not left:
            raise OutOfDiceError
        self._rolls += 1
        hands, where = left[0], f"roll {self._rolls}"
        if len(hands) != len(pools):
            expected = f"the dice of {counted(len(pools), 'pool')}, but got {len(hands)}"
            raise typed_dice.refusal(f"{where}: expected {expected}; put a / between pools")
        for dice, pool in zip(hands, pools, strict=True):
            typed_dice.check_count(len(dice), pool.dice, where, who)
            _check_faces(dice, pool, where)
        return hands


def kept_values(pool: Pool, dice: Sequence[Die]) -> list[int]:
    if pool.counts_each_throw:
        return sorted((face for die in dice for face in (die.face, *die.extra)), reverse=True)
    values = sorted((die.face + sum(die.extra) for die in dice), reverse=not pool.lowest)
    return values[: pool.keep]


def total_of(pool: Pool, dice: Sequence[Die]) -> int:
    """What the pool comes to, before it is multiplied."""
    kept = kept_values(pool, dice)
    if pool.counted is None:
        return sum(kept)
    bound, at_most, _ = pool.counted
    return sum(value <= bound if at_most else value >= bound for value in kept)


def keep_text(pool: Pool, dice: Sequence[Die]) -> str:
    return f"Keep {faces_text(kept_values(pool, dice))}"


def _seeded(pool: Pool, at: Address, number: int) -> Die:
    first = face_at(at, FIRST_THROW, number, pool.sides)
    again = face_at(at, REROLL, number, pool.sides) if first in pool.reroll else None
    die = Die(first + pool.shift, again)
    face = die.face
    while len(die.extra) < pool.explosions and explodes(face, pool.sides):
        face = face_at(at, REROLL + len(die.extra) + 1, number, pool.sides)
        die = die._replace(extra=(*die.extra, face))
    return die


def _check_faces(dice: list[Die], pool: Pool, where: str) -> None:
    if pool.fudge:
        if wrong := [die for die in dice if die not in (Die(-1), Die(0), Die(1))]:
            raise typed_dice.refusal(f"{where}: {wrong[0]} is not a face of a dF; write -1, 0 or 1")
        return
    typed_dice.check_faces(dice, pool.sides, where)
    for die in dice:
        typed_dice.check_reroll(die, die.first in pool.reroll, where)
        _check_explosions(die, pool, where)


def _check_explosions(die: Die, pool: Pool, where: str) -> None:
    bursts = [pool.explode and explodes(face, pool.sides) for face in (die.face, *die.extra)]
    if bursts != [True] * len(die.extra) + [False]:
        how = f"a {pool.sides} explodes, as in {pool.sides}+1" if pool.explode else "none explodes"
        raise typed_dice.refusal(f"{where}: {die} can't be rolled; {how}")
