"""The parts of a report. All their text is plain, and each renderer escapes it in its own way."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from sim.study.figures import is_share, shown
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
    if row[name] is None:
        return ""
    ends = (row[f"{name}_lo"], row[f"{name}_hi"])
    share = is_share(name) if share is None else share
    return " to ".join(percent(end, 2) if share else f"{end:.3f}" for end in ends)


def change_text(row: Mapping[str, Any], name: str, share: bool = True) -> str:
    """A difference, with the reach of its interval if it has one."""
    if row[name] is None:
        return ""
    reach = max(row[f"{name}_hi"] - row[name], row[name] - row[f"{name}_lo"])
    if share:
        return points(row[name]) + f" ±{max(100 * reach, 0.01):.2f}" * (reach > 0)
    return f"{row[name]:+.3f}" + f" ±{max(reach, 0.001):.3f}" * (reach > 0)


def shade_colour(shade: float) -> tuple[str, str]:
    """A background from pale to deep blue, which reads the same to the colour-blind, and its ink."""
    pale, deep = (240, 246, 252), (8, 69, 148)
    colour = "".join(f"{round(a + (b - a) * shade):02x}" for a, b in zip(pale, deep, strict=True))
    return f"#{colour}", "#ffffff" if shade > 0.58 else "#000000"
