"""Pools as they are really rolled, and the question that is asked about them."""

import math
from typing import Any, NamedTuple


class Counted(NamedTuple):
    """Which dice count, in a pool that counts its dice and doesn't add them."""

    bound: int
    at_most: bool = False  # those that show `bound` or less, not `bound` or more

    @property
    def highest_below(self) -> int:
        """The highest value on the low side of the bound."""
        return self.bound if self.at_most else self.bound - 1


class Pool(NamedTuple):
    """Like dice, of which the highest or the lowest are kept: one term of a sum."""

    dice: int
    keep: int
    lowest: bool = False
    sides: int = 6
    reroll: frozenset[int] = frozenset()
    explode: bool = False
    counted: Counted | None = None
    fudge: bool = False  # its three sides show -1, 0 and 1
    times: int = 1  # what its total is multiplied by

    @property
    def explosions(self) -> int:
        """The most rolls added to one die. The chance of wanting more is below 1e-15."""
        return math.ceil(15 / math.log10(self.sides)) if self.explode else 0

    @property
    def top(self) -> int:
        """The most that one die can come to."""
        return self.sides * (1 + self.explosions)

    @property
    def top_score(self) -> int:
        """The most that one die can add to the kept dice."""
        return 1 if self.counted else self.top

    @property
    def shift(self) -> int:
        """What a die shows, less the number of its face."""
        return -2 if self.fudge else 0

    @property
    def span(self) -> tuple[int, int]:
        """Its least and its greatest total."""
        ends = [1 + self.shift, self.top + self.shift]
        if self.counted:
            ends = [(end > self.counted.highest_below) != self.counted.at_most for end in ends]
        least, most = sorted(end * self.keep * self.times for end in ends)
        return least, most


class DiceSum(NamedTuple):
    """One roll: the totals of some pools, and a whole number."""

    pools: tuple[Pool, ...]
    modifier: int = 0

    @property
    def span(self) -> tuple[int, int]:
        """Its least and its greatest total."""
        least, most = zip(*(pool.span for pool in self.pools), strict=True)
        return sum(least) + self.modifier, sum(most) + self.modifier


class Kegare(NamedTuple):
    """What may be spent on a roll that falls short. The roll is one pool of plain dice."""

    points: int = 0
    helpers: int = 0


class PoolQuestion(NamedTuple):
    """A roll, and what its total is held against."""

    pool: DiceSum
    difficulty: int | None = None
    rolls: int = 1
    versus: DiceSum | None = None
    kegare: Kegare | None = None  # None if the scenario doesn't speak of it
    chance: float | None = None  # in place of a difficulty: how often the one to find is met

    @property
    def may_spend(self) -> bool:
        """Whether there is a point of kegare, or a helper, to fall back on."""
        return self.kegare is not None and self.kegare != Kegare()


def dice_thrown(roll: Any, keep: Any) -> Any:
    """Keeping more than you roll adds twice the difference. For numbers, or arrays of them."""
    return roll + 2 * ((keep - roll) * (keep > roll))


def kannagara(roll: int, keep: int) -> Pool:
    """Keeping more than you roll adds dice, and makes you keep the lowest."""
    return Pool(dice_thrown(roll, keep), keep, lowest=roll < keep)
