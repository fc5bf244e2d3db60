"""Trial by trial, as one would first write it: compiled by Numba, or rolled by d20."""

from collections.abc import Callable
from typing import Any

import d20
import numba
import numpy as np


@numba.njit
def numba_pools(trials: int, roll: int, keep: int) -> float:
    """Counts the faces, which is several times quicker in Numba than sorting them."""
    total, showing = 0, np.zeros(7, np.int64)
    for _ in range(trials):
        showing[:] = 0
        for _ in range(roll):
            showing[np.random.randint(1, 7)] += 1
        left = keep
        for face in range(6, 0, -1):
            kept = min(left, showing[face])
            total, left = total + kept * face, left - kept
    return total / trials


def d20_pools(trials: int, roll: int, keep: int) -> float:
    expression = d20.parse(f"{roll}d6kh{keep}")
    return sum(d20.roll(expression).total for _ in range(trials)) / trials


@numba.njit
def _numba_roll(dice: int) -> tuple[int, int]:
    hits = defends = 0
    for _ in range(dice):
        face = np.random.randint(1, 7)
        hits, defends = hits + (face > 3), defends + (1 < face < 4)
    return hits, defends


def _d20_roll(dice: int) -> tuple[int, int]:
    faces = [die.number for die in d20.roll(f"{dice}d6").expr.roll.values]
    return sum(face > 3 for face in faces), sum(1 < face < 4 for face in faces)


def _fights(roll: Callable[[int], tuple[int, int]]) -> Callable[..., float]:
    def fights(trials: int, fighters: Any, heroes: int) -> float:
        """The share of wins under the default rules. `fighters` has a row (dice, armor) each."""
        wins, count = 0, len(fighters)
        dice, net, line = np.zeros(count, np.int64), np.zeros(count, np.int64), np.arange(count)
        for _ in range(trials):
            dice[:] = fighters[:, 0]
            while True:
                ours = standing = 0
                for who in range(count):
                    line[standing], net[who] = who, 0
                    standing += dice[who] > 0
                    ours += dice[who] > 0 and who < heroes
                if ours in (0, standing):
                    break
                for k in range(standing):
                    hits, defends = roll(dice[line[k]])
                    target = ours + k % (standing - ours) if k < ours else (k - ours) % ours
                    net[line[target]] += hits
                    net[line[k]] -= min(defends, fighters[line[k], 1])
                for who in range(count):
                    dice[who] -= max(net[who], 0)
            wins += ours > 0
        return wins / trials

    return fights


numba_fights = numba.njit(_fights(_numba_roll))
d20_fights = _fights(_d20_roll)
