"""Choosing what to show of more than fits. The extremes are always kept."""

from typing import Any

import numpy as np


def extremes(lows: Any, highs: Any, most: int) -> list[int]:
    """The indexes, in order, of up to `most` items: those that reach lowest and highest."""
    lowest_first = np.argsort(lows, kind="stable")
    highest_first = np.argsort(-np.asarray(highs), kind="stable")
    in_turn = np.column_stack([lowest_first[:most], highest_first[:most]]).ravel().tolist()
    return sorted(list(dict.fromkeys(in_turn))[:most])


def evenly(lows: Any, highs: Any, most: int) -> list[int]:
    """As `extremes`, for items along a scale: evenly spaced ones, the lowest and the highest."""
    if len(lows) <= most:
        return list(range(len(lows)))
    spaced = np.linspace(0, len(lows) - 1, most - 2).round().astype(int).tolist()
    return sorted({*spaced, *extremes(lows, highs, 2)})


def extremes_note(shown: int, total: int, noun: str) -> str:
    """The sentence that owns up to `extremes`, if it left any out."""
    if shown == total:
        return ""
    return f"Of {total:,} {noun}, the {shown:,} with the lowest and highest figures are shown."
