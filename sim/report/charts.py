"""Charts as plain data. `render.vega` draws them.

A point has fixed field names, such as `label` and `value`. Users' text is only ever data or a
title, so no name can be read as a field or an expression.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from sim.analysis.figures import is_share
from sim.report.numbers import figure_label, interval_text
from sim.wording import percent, plain, points

MOST_LINES = 7  # A reader can tell only so many colours apart.

Point: TypeAlias = dict[str, Any]  # as `Scale.point` makes it


class Scale(NamedTuple):
    """What the numbers of a chart are: shares or plain numbers, and levels or signed changes."""

    title: str
    share: bool = True
    signed: bool = False

    def text(self, value: float) -> str:
        """A value as it is written beside its mark."""
        if self.signed:
            return points(value) if self.share else f"{value:+.2f}"
        if self.share and 0 < min(value, 1 - value) < 1e-4:  # More digits wouldn't fit.
            return "<0.01%" if value < 0.5 else ">99.99%"
        if self.share:
            return percent(value)
        return str(value) if isinstance(value, int) else f"{value:.2f}"

    def point(self, row: Mapping[str, Any], name: str, label: Any, **more: Any) -> Point:
        """One figure of a table's row, with its interval if it has one."""
        value = row[name]
        low, high = row.get(f"{name}_lo", value), row.get(f"{name}_hi", value)
        label = plain(label) if isinstance(label, str) else label
        tip = f"{', '.join(map(str, [*more.values(), label]))}: {self.text(value)}"
        if low != high:
            tip += f" ({interval_text(row, name, self.share)})"
        numbers = {"value": value, "low": low, "high": high, "text": self.text(value)}
        return {"label": label, "tip": tip, **numbers, **more}


CHANCE = Scale("chance")


def scale_of(figure: str) -> Scale:
    """The scale of one of the summary's figures."""
    return Scale(figure_label(figure), is_share(figure))


class Bars(NamedTuple):
    """A row for each point, with its interval and its number, coloured by `group`.

    Among dots, a point with a `before` also has a hollow dot there.
    """

    points: Sequence[Point]
    scale: Scale
    dots: bool = False  # in place of bars, for values that are far from 0
    bounds: Sequence[float] = ()  # of a goal, drawn as dashes


class Histogram(NamedTuple):
    """Shares of whole numbers. A point covers the numbers from its `label` to its `last`."""

    points: Sequence[Point]
    along: str
    scale: Scale


class Lines(NamedTuple):
    """A line for each `group`, with a band for its intervals."""

    points: Sequence[Point]
    along: str
    scale: Scale
    by: str | None = None  # what the groups are values of
    bounds: Sequence[float] = ()  # of a goal, drawn as dashes


class HeatMap(NamedTuple):
    """A grid, in which `group` runs down and `label` across."""

    points: Sequence[Point]
    scale: Scale
    down: str | None = None
    across: str | None = None
    span: tuple[float, float] | None = None  # of the colours, where several maps share them


Drawing: TypeAlias = Bars | Histogram | Lines | HeatMap


class Chart(NamedTuple):
    """A drawing with its caption."""

    name: str  # of its image files
    title: str
    drawing: Drawing
    note: str = ""  # what it leaves out
