"""The parts of a report, and how the reader wants them laid out.

All their text is plain, and each renderer escapes it in its own way.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias


class Layout(NamedTuple):
    """How to lay a result out. It changes no number."""

    most_rows: int = 60  # of one table, unless `rows` or `columns` asks for the whole grid
    rows: str | None = None  # the swept path that runs down a grid
    columns: str | None = None  # the one that runs across
    figure: str | None = None

    @property
    def asks_for_grid(self) -> bool:
        return self.rows is not None or self.columns is not None

    @property
    def is_chosen(self) -> bool:
        """Whether the reader gave --rows, --columns or --figure."""
        return self.asks_for_grid or self.figure is not None


PAGE = Layout(most_rows=200)  # A page can be longer than a terminal's output.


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
    depths: Sequence[int] | None = None  # how far each row's first cell is indented, from 0


class Code(NamedTuple):
    """YAML to be copied, whose lines are never wrapped."""

    caption: str
    text: str


Block: TypeAlias = Title | Words | Table | Code


def shade_colour(shade: float) -> tuple[str, str]:
    """For a shade from 0 to 1: a blue that suits the colour-blind, and the colour of text on it."""
    pale, deep = (240, 246, 252), (8, 69, 148)
    colour = "".join(f"{round(a + (b - a) * shade):02x}" for a, b in zip(pale, deep, strict=True))
    return f"#{colour}", "#ffffff" if shade > 0.58 else "#000000"
