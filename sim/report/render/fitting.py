"""Room for a chart's labels, in pixels. Long text is wrapped, and never cut."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from rich.cells import cell_len

from sim.wording import plain

LINE, LETTER = 14, 7
LABEL_LETTERS, TITLE_LETTERS = 26, 40  # on one line
_MOST_WITH_NUMBERS = 16  # columns of a heat map


def lines_of(text: str | None, letters: int = TITLE_LETTERS) -> list[str] | None:
    """A title as Vega takes it."""
    return textwrap.wrap(plain(text), letters) if text else None


def broken(label: Any, letters: int = LABEL_LETTERS) -> Any:
    """Text with line breaks put in. Labels that differed still do, and numbers stay numbers."""
    if not isinstance(label, str):
        return label
    return "\n".join(textwrap.wrap(label, letters, drop_whitespace=False))


def width_of(labels: Iterable[Any]) -> int:
    """Of the longest line."""
    lines = (line for label in labels for line in str(label).split("\n"))
    return LETTER * max(map(cell_len, lines), default=0)


def height_of(label: Any) -> int:
    return LINE * (str(label).count("\n") + 1)


class Rows:
    """Labelled rows, each as tall as its own label needs."""

    def __init__(self, labels: Iterable[Any], gap: int) -> None:
        self.places: list[dict[str, Any]] = []
        self.height = 0
        for label in map(broken, labels):
            top, self.height = self.height, self.height + height_of(label) + gap
            middle = (top + self.height) / 2
            where = {"top": top, "middle": middle, "bottom": self.height}
            self.places.append({"name": label, "first_line": top + (gap + LINE) / 2, **where})
        self.label_width = width_of(place["name"] for place in self.places)


class Columns:
    """The columns of a heat map. Every name gets room, while numbers may be thinned out."""

    def __init__(self, labels: Sequence[Any]) -> None:
        letters = max(LABEL_LETTERS, width_of(labels) // LETTER // 3 + 6)  # for about three lines
        self.names = {label: broken(label, letters) for label in labels}
        self.show_numbers = len(labels) <= _MOST_WITH_NUMBERS
        self.thinned = not self.show_numbers and isinstance(labels[0], int)
        across, upright = width_of(labels) + 6, max(map(height_of, self.names.values())) + 2
        self.level = self.thinned or (self.show_numbers and across <= max(50, 500 / len(labels)))
        self.level = self.level and across <= LETTER * LABEL_LETTERS
        width = max(across if self.level else upright, 46 if self.show_numbers else 0)
        self.width = 0 if self.thinned else width * len(labels)
