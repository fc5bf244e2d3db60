"""The parts of a report. All their text is plain, and each renderer escapes it in its own way."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias


class Title(NamedTuple):
    text: str


class Words(NamedTuple):
    """A paragraph. An aside is set smaller or dimmer than a finding."""

    text: str
    aside: bool = False


class Table(NamedTuple):
    """Rows of text, each perhaps with a bar at its end, or with its cells shaded."""

    caption: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: Sequence[int] = (0,)  # The others hold numbers.
    bars: Sequence[float] | None = None  # 0 to 1, one for each row
    shades: Sequence[Sequence[float | None]] | None = None  # 0 to 1, for each cell after the first


class Code(NamedTuple):
    """YAML to be copied, whose lines are never wrapped."""

    caption: str
    text: str


Block: TypeAlias = Title | Words | Table | Code


def shade_colour(shade: float) -> tuple[str, str]:
    """The background for a shade from 0 to 1, in blues that suit the colour-blind, and the
    colour of text on it.
    """
    pale, deep = (240, 246, 252), (8, 69, 148)
    colour = "".join(f"{round(a + (b - a) * shade):02x}" for a, b in zip(pale, deep, strict=True))
    return f"#{colour}", "#ffffff" if shade > 0.58 else "#000000"
