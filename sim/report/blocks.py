"""The parts of a report. All their text is plain, and each renderer escapes it in its own way."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from sim.study.stats.figures import is_share, shown
from sim.wording import percent, points


class Title(NamedTuple):
    text: str


class Words(NamedTuple):
    text: str
    aside: bool = False


class Table(NamedTuple):
    caption: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: Sequence[int] = (0,)  # The others hold numbers.
    bars: Sequence[float] | None = None  # 0 to 1, one for each row
    shades: Sequence[Sequence[float | None]] | None = None  # 0 to 1, for each cell after the first


Block: TypeAlias = Title | Words | Table


def figure_text(row: Mapping[str, Any], name: str) -> str:
    return "" if row[name] is None else shown(name, row[name])


def interval_text(row: Mapping[str, Any], name: str, share: bool | None = None) -> str:
    """With digits enough to tell the ends apart."""
    if row[name] is None:
        return ""
    low, high = row[f"{name}_lo"], row[f"{name}_hi"]
    digits = math.ceil(-math.log10((high - low) / 2)) if high > low else 0
    if is_share(name) if share is None else share:
        return " to ".join(percent(end, max(digits - 2, 2)) for end in (low, high))
    return " to ".join(f"{end:.{max(digits, 3)}f}" for end in (low, high))


def change_text(row: Mapping[str, Any], name: str, share: bool = True) -> str:
    """A difference, with the reach of its interval if it has one."""
    if (change := row[name]) is None:
        return ""
    text = points(change) if share else f"{change:+.3f}"
    if not (reach := max(row[f"{name}_hi"] - change, change - row[f"{name}_lo"])):
        return text
    return f"{text} ±{max(100 * reach, 0.01):.2f}" if share else f"{text} ±{max(reach, 0.001):.3f}"


def shade_colour(shade: float) -> tuple[str, str]:
    """A background from pale to deep blue, which the colour-blind can read too, and its ink."""
    pale, deep = (240, 246, 252), (8, 69, 148)
    colour = "".join(f"{round(a + (b - a) * shade):02x}" for a, b in zip(pale, deep, strict=True))
    return f"#{colour}", "#ffffff" if shade > 0.58 else "#000000"
