"""Exact answers from icepool and dyce. The tests take their outside answers from here too."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

import dyce
import icepool

# What each face shows: hits, defends and wilds.
FACES = ((0, 0, 1), (0, 1, 0), (0, 1, 0), (1, 0, 0), (1, 0, 0), (1, 0, 0))


class Fighter(NamedTuple):
    dice: int
    armor: int = 0
    bonus: int = 0
    bonus_if_wounded: int = 0
    toughness: int = 0
    wild: str = ""  # "hit" or "defend"
    faces: tuple[tuple[int, int, int], ...] = FACES
    rerolls_ones: bool = False
    ignores_wounds: bool = False

    def pool(self, health: int) -> int:
        dice = min(health, self.dice)
        bonus = self.bonus + self.bonus_if_wounded * (dice < self.dice)
        return (self.dice if self.ignores_wounds else dice) + bonus if health else 0

    def reading(self, face: int) -> tuple[int, int]:
        hits, defends, wilds = self.faces[face - 1]
        return hits + wilds * (self.wild == "hit"), defends + wilds * (self.wild == "defend")


def icepool_pool(roll: int, keep: int, sides: int = 6, explosions: int = 0) -> float:
    """A new evaluator, since the shared one remembers its answers."""
    pool = icepool.d(sides).explode(depth=explosions).pool(roll).highest(keep)
    return float(icepool.evaluator.SumEvaluator().evaluate(pool).mean())


def dyce_pool(roll: int, keep: int) -> float:
    return float((roll @ dyce.P(6)).at(slice(-keep, None)).mean())


def icepool_rolls() -> Callable[[Fighter, int], Any]:
    """Each roll is reduced to hits and defends that count, and is worked out only once."""

    @cache
    def roll(who: Fighter, health: int) -> Any:
        die = icepool.d6.reroll([1], depth=1) if who.rerolls_ones else icepool.d6
        read = die.map(lambda face: icepool.Vector(who.reading(face)))
        if not health:
            return icepool.Die([(0, 0)])
        return (who.pool(health) @ read).map(lambda r: (r[0], min(r[1], who.armor)), star=False)

    return roll


def icepool_duel(hero: Fighter, foe: Fighter, roll: Callable[[Fighter, int], Any]) -> Any:
    """A Die of the health that each has left at the end."""

    def turn(ours: int, theirs: int) -> Any:
        if not (ours and theirs):
            return ours, theirs
        return icepool.map(
            lambda a, b: (_after(ours, b[0], a[1]), _after(theirs, a[0], b[1])),
            roll(hero, ours),
            roll(foe, theirs),
            star=False,
        )

    start = icepool.Die([(hero.dice + hero.toughness, foe.dice + foe.toughness)])
    return start.map(turn, star=True, repeat="inf")


def icepool_wins(heroes: Sequence[Fighter], foes: Sequence[Fighter]) -> list[list[float]]:
    """The chance of each hero against each foe."""
    roll = icepool_rolls()
    ends = ([icepool_duel(hero, foe, roll) for foe in foes] for hero in heroes)
    return [[float((end.marginals[0] > 0).mean()) for end in row] for row in ends]


def icepool_on_the_weakest(hero: Fighter, heroes: int, foe: Fighter, foes: int) -> float:
    """With all on the weakest, only one a side is ever hurt: its side's dice say it all."""
    roll = icepool_rolls()

    @cache
    def side(who: Fighter, dice: int) -> Any:
        fresh, front = divmod(dice - 1, who.dice)
        others = fresh @ roll(who, who.dice).marginals[0] if fresh else icepool.Die([0])
        return icepool.map(lambda r, h: (r[0] + h, r[1]), roll(who, front + 1), others, star=False)

    def turn(ours: int, theirs: int) -> Any:
        def wounded(who: Fighter, dice: int, hits: int, guard: int) -> int:
            return max(_after(dice, hits, guard), (dice - 1) // who.dice * who.dice)

        if not (ours and theirs):
            return ours, theirs
        return icepool.map(
            lambda a, b: (wounded(hero, ours, b[0], a[1]), wounded(foe, theirs, a[0], b[1])),
            side(hero, ours),
            side(foe, theirs),
            star=False,
        )

    start = icepool.Die([(heroes * hero.dice, foes * foe.dice)])
    return float((start.map(turn, star=True, repeat="inf").marginals[0] > 0).mean())


def dyce_duel(hero: Fighter, foe: Fighter) -> float:
    """dyce has no chains, so this recurses, and divides out the turns that change nothing."""

    @cache
    def roll(who: Fighter, health: int) -> list[tuple[int, int, int]]:
        packed = dyce.H(6).apply(lambda face: 100 * who.reading(face)[0] + who.reading(face)[1])
        total = (who.pool(health) @ packed).apply(
            lambda r: r // 100 * 100 + min(r % 100, who.armor)
        )
        return [(*divmod(outcome, 100), ways) for outcome, ways in total.items()]

    @cache
    def wins(ours: int, theirs: int) -> Fraction:
        if not (ours and theirs):
            return Fraction(ours > 0)
        moves = [
            (after, a[2] * b[2])
            for a in roll(hero, ours)
            for b in roll(foe, theirs)
            if (after := (_after(ours, b[0], a[1]), _after(theirs, a[0], b[1]))) != (ours, theirs)
        ]
        return sum(wins(*after) * ways for after, ways in moves) / Fraction(
            sum(w for _, w in moves)
        )

    return float(wins(hero.dice, foe.dice))


def _after(health: int, hits: int, guard: int) -> int:
    return max(health - max(hits - guard, 0), 0)
