"""A pool as it is really rolled."""

import math
from typing import NamedTuple


class Pool(NamedTuple):
    dice: int
    keep: int
    lowest: bool = False
    sides: int = 6
    reroll: frozenset[int] = frozenset()
    explode: bool = False
    modifier: int = 0

    @property
    def explosions(self) -> int:
        """The most rolls added to one die. The chance of wanting more is below 1e-15."""
        return math.ceil(15 / math.log10(self.sides)) if self.explode else 0

    @property
    def top(self) -> int:
        """The most that one die can come to."""
        return self.sides * (1 + self.explosions)


class Kegare(NamedTuple):
    points: int = 0
    helpers: int = 0


class PoolQuestion(NamedTuple):
    pool: Pool
    difficulty: int | None = None
    rolls: int = 1
    versus: Pool | None = None
    kegare: Kegare | None = None


Action = PoolQuestion  # Its former name.


def kannagara(roll: int, keep: int) -> Pool:
    """Keeping more than you roll adds dice, and makes you keep the lowest."""
    if roll >= keep:
        return Pool(roll, keep)
    return Pool(roll + 2 * (keep - roll), keep, lowest=True)
