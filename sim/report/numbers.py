"""A result's numbers as tables show them."""

import math
import re
from collections.abc import Mapping
from typing import Any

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
    return "" if value is None else shown(name, value)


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
    if share:
        return f"{text} ±{max(100 * half_width, 0.01):.2f}"
    return f"{text} ±{max(half_width, 0.001):.3f}"


def figures_in(summary: pl.DataFrame) -> list[str]:
    """The names of the figures that a summary has."""
    return [name for name in summary.columns if name in FIGURES or f"{name}_lo" in summary]
