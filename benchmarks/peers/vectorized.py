"""All trials at once in NumPy, with small integers, dropping each fight as it ends."""

from typing import Any

import numpy as np

_RANDOM = np.random.default_rng(0)


def numpy_pools(trials: int, roll: int, keep: int) -> float:
    faces = _RANDOM.integers(1, 7, (roll, trials), np.uint8)
    reaching = ((faces >= face).sum(axis=0, dtype=np.uint8) for face in range(1, 7))
    return float(np.mean(sum(np.minimum(count, keep) for count in reaching)))


def numpy_fights(trials: int, fighters: Any, heroes: int) -> float:
    dice, armor = np.repeat(fighters[:, :1].astype(np.int8), trials, axis=1), fighters[:, 1:]
    wins, sides = 0, (slice(heroes), slice(heroes, None))
    while dice.shape[1]:
        faces = _RANDOM.integers(1, 7, (dice.max(), *dice.shape), np.int8)
        faces *= np.arange(len(faces), dtype=np.int8)[:, None, None] < dice
        hits = (faces > 3).sum(axis=0, dtype=np.int8)
        guard = np.minimum((faces > 1).sum(axis=0, dtype=np.int8) - hits, armor.astype(np.int8))
        taken = np.concatenate(
            [_spread(hits[a], dice[a], dice[b]) for a, b in (sides[::-1], sides)]
        )
        dice = np.maximum(dice - np.maximum(taken - guard, 0), 0)
        ours, theirs = (dice[side].any(axis=0) for side in sides)
        wins, dice = wins + np.count_nonzero(ours & ~theirs), dice.compress(ours & theirs, axis=1)
    return wins / trials


def _spread(hits: Any, attackers: Any, targets: Any) -> Any:
    """The hits aimed at each target. The standing attackers go round the standing targets."""
    if len(targets) == 1:
        return hits.sum(axis=0, dtype=np.int8, keepdims=True)
    order, places = ((side > 0).cumsum(axis=0, dtype=np.int8) for side in (attackers, targets))
    chosen = (order - 1) % places[-1] + 1
    return np.stack([(hits * (chosen == place)).sum(axis=0, dtype=np.int8) for place in places])
