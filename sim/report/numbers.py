"""A result's numbers as tables show them, and which to show when there are too many."""

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from sim.analysis.figures import FIGURES, is_share, shown
from sim.wording import percent, points

_LABELS = {
    "both_fall": "both fall",
    "any_hero_falls": "a hero falls",
    "unhurt": "win unhurt",
    "kegare_mean": "kegare spent, mean",
    "action_total_mean": "action's total, mean",
}


def figure_label(name: str) -> str:
    """A figure's name as a heading."""
    return _LABELS.get(name) or re.sub("_mean$", ", mean", name)


def figure_text(row: Mapping[str, Any], name: str) -> str:
    """A figure's value, or nothing if the row lacks it."""
    return value_text(name, row[name])


def value_text(name: str, value: float | None) -> str:
    """As `figure_text`. A whole number, such as a difficulty, has no decimals."""
    if value is None:
        return ""
    return str(value) if isinstance(value, int) and not is_share(name) else shown(name, value)


def interval_text(row: Mapping[str, Any], name: str, share: bool | None = None) -> str:
    """The interval of a figure, with enough digits to tell its ends apart."""
    if row[name] is None:
        return ""
    low, high = row[f"{name}_lo"], row[f"{name}_hi"]
    if isinstance(low, int) and isinstance(high, int):
        return f"{low} to {high}"
    digits = math.ceil(-math.log10((high - low) / 2)) if high > low else 0
    if is_share(name) if share is None else share:
        return " to ".join(percent(end, max(digits - 2, 2)) for end in (low, high))
    return " to ".join(f"{end:.{max(digits, 3)}f}" for end in (low, high))


def change_text(row: Mapping[str, Any], name: str, share: bool = True) -> str:
    """A difference, with the half-width of its interval if it has one."""
    if (change := row[name]) is None:
        return ""
    text = points(change) if share else f"{change:+.3f}"
    if not (half_width := max(row[f"{name}_hi"] - change, change - row[f"{name}_lo"])):
        return text
    return (
        f"{text} ±{max(100 * half_width, 0.01):.2f}"
        if share
        else f"{text} ±{max(half_width, 0.001):.3f}"
    )


def largest(table: pl.DataFrame, column: str, most: int) -> pl.DataFrame:
    """The `most` rows that are furthest from 0 in a column."""
    return table.sort(pl.col(column).abs(), descending=True, maintain_order=True).head(most)


def figures_in(summary: pl.DataFrame) -> list[str]:
    """The names of the figures that a summary has."""
    return [name for name in summary.columns if name in FIGURES or f"{name}_lo" in summary]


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
