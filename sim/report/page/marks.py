"""The kinds of chart, with Altair.

A chart's rows have fixed field names, such as `label` and `value`. Users' text is only ever data
or a title, so no name can be read as a field or an expression.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import altair as alt

from sim.report.blocks import interval_text
from sim.study.stats.figures import is_share
from sim.wording import percent, plain, points

# From Okabe and Ito's palette, which stays apart under every common colour blindness.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7", "#000000"]
BLUE = COLOURS[0]
_INK, _ROW_PIXELS, _HEIGHT = "#222222", 24, 260

Row: TypeAlias = dict[str, Any]


class Chart(NamedTuple):
    name: str  # of its image files
    title: str
    drawing: Any
    least_width: int = 0  # in pixels; a narrower screen scrolls it

    def spec(self, **properties: Any) -> dict[str, Any]:
        text = {"labelFontSize": 12, "titleFontSize": 12, "titleFontWeight": "normal"}
        drawing = self.drawing.properties(**properties).configure(
            font="sans-serif",
            aria=False,  # The tables say it better, and Vega-Lite would build it from titles.
            view={"stroke": None},
            padding={"left": 5, "top": 5, "right": 18, "bottom": 5},
            axis={"gridColor": "#e8e8e8", "labelLimit": 190, "titleLimit": 320, **text},
            legend={"orient": "top", "columns": 4, **text},
            title={"anchor": "start", "fontSize": 15, "offset": 12},
        )
        return dict(drawing.to_dict(validate=False))


class Scale(NamedTuple):
    """What the numbers of a chart are."""

    title: str
    share: bool = True
    signed: bool = False

    def text(self, value: float) -> str:
        if self.signed:
            return points(value) if self.share else f"{value:+.2f}"
        if self.share and 0 < min(value, 1 - value) < 1e-4:  # More digits wouldn't fit.
            return "<0.01%" if value < 0.5 else ">99.99%"
        return percent(value) if self.share else f"{value:.2f}"

    def guide(self) -> dict[str, Any]:
        """For an axis or a legend. Changes of shares are in points."""
        if self.signed and self.share:
            return {"title": self.title, "labelExpr": "format(100 * datum.value, '~f')"}
        return {"title": self.title, "format": "~%" if self.share else "~f"}

    def point(self, row: Mapping[str, Any], name: str, label: Any, **more: Any) -> Row:
        """One figure of a table's row, with its interval if it has one."""
        value = row[name]
        low, high = row.get(f"{name}_lo", value), row.get(f"{name}_hi", value)
        label = plain(label) if isinstance(label, str) else label
        tip = f"{', '.join(map(str, [*more.values(), label]))}: {self.text(value)}"
        if low != high:
            tip += f" ({interval_text(row, name, self.share)})"
        numbers = {"value": value, "low": low, "high": high, "text": self.text(value)}
        return {"label": label, "tip": tip, **numbers, **more}


def scale_of(figure: str) -> Scale:
    return Scale(figure, is_share(figure))


def _base(rows: Sequence[Row]) -> Any:
    return alt.Chart({"values": list(rows)}).encode(tooltip="tip:N")


def _in_order(values: Iterable[Any]) -> Any:
    return alt.Scale(domain=list(dict.fromkeys(values)))


def _colour(rows: Sequence[Row], title: str | None = None) -> Any:
    if not (groups := list(dict.fromkeys(row["group"] for row in rows if "group" in row))):
        return alt.value(BLUE)
    scale = alt.Scale(domain=groups, range=COLOURS)
    return alt.Color("group:N", scale=scale, legend={"title": title, "symbolOpacity": 1})


def bars(rows: Sequence[Row], scale: Scale, dots: bool = False) -> Any:
    """A row each, with its interval and its number. Dots suit values that are far from 0."""
    rows = [row | {"end": row["high"] if dots else max(row["high"], 0)} for row in rows]
    order = _in_order(row["label"] for row in rows)
    names = {"ticks": False, "labelPadding": 8}
    base = _base(rows).encode(y=alt.Y("label:N", title=None, scale=order, axis=names))
    x = alt.X("value:Q", axis=scale.guide() | {"tickCount": 3}, scale={"zero": not dots})
    mark = base.mark_circle(size=110, opacity=1) if dots else base.mark_bar(height=16)
    return alt.layer(
        mark.encode(x=x, color=_colour(rows)),
        base.mark_rule(color=_INK, strokeWidth=1.5).encode(x="low:Q", x2="high:Q"),
        base.mark_text(align="left", dx=9 if dots else 5).encode(x="end:Q", text="text:N"),
    ).properties(height=_ROW_PIXELS * len(rows))


def columns(rows: Sequence[Row], along: str, scale: Scale) -> Any:
    """A histogram of whole numbers. A row covers `label` to `last`."""
    rows = [row | {"from": row["label"] - 0.45, "to": row["last"] + 0.45} for row in rows]
    rows = [row | {"middle": (row["from"] + row["to"]) / 2} for row in rows]
    x = alt.X("from:Q", axis=_whole_axis(along), scale={"zero": False, "nice": False})
    y = alt.Y("value:Q", axis=scale.guide())
    return alt.layer(
        _base(rows).mark_rect(color=BLUE).encode(x=x, x2="to:Q", y=y, y2=alt.datum(0)),
        _base(rows).mark_rule(color=_INK).encode(x="middle:Q", y="low:Q", y2="high:Q"),
    ).properties(height=_HEIGHT)


def _whole_axis(title: str) -> dict[str, Any]:
    whole = "datum.value % 1 ? '' : format(datum.value, ',')"
    return {"title": title, "tickMinStep": 1, "grid": False, "ticks": False, "labelExpr": whole}


def lines(rows: Sequence[Row], along: str, scale: Scale, by: str | None = None) -> Any:
    """With a band for the intervals, and a line for each `group`."""
    if all(type(row["label"]) is int for row in rows):
        x = alt.X("label:Q", axis=_whole_axis(along), scale={"zero": False, "nice": False})
    else:
        slant = {"title": along, "labelAngle": -30, "labelOverlap": True}
        x = alt.X("label:O", axis=slant, scale=_in_order(row["label"] for row in rows))
    base = _base(rows).encode(x=x, color=_colour(rows, by))
    y = alt.Y("value:Q", axis=scale.guide(), scale={"zero": scale.share})
    return alt.layer(
        base.mark_line().encode(y=y),
        base.mark_area(opacity=0.25).encode(y=alt.Y("low:Q", stack=None), y2="high:Q"),
        base.mark_circle(size=45 if len(rows) <= 120 else 8, opacity=1).encode(y=y),
    ).properties(height=_HEIGHT)


def with_goal(drawing: Any, low: float | None, high: float | None) -> Any:
    """Dashes across a chart of lines, at each bound."""
    bounds = [{"value": end, "tip": "goal"} for end in (low, high) if end is not None]
    dashes = _base(bounds).mark_rule(color=_INK, strokeDash=[5, 4]).encode(y="value:Q")
    return alt.layer(drawing, dashes)


def heat_map(
    name: str, title: str, rows: Sequence[Row], scale: Scale, axes: Sequence[str | None] = ()
) -> Chart:
    """`group` runs down and `label` across. A small map shows its numbers."""
    down, across = (list(dict.fromkeys(row[key] for row in rows)) for key in ("group", "label"))
    down_title, across_title = axes or (None, None)
    small, values = len(across) <= 16 and len(down) <= 120, [row["value"] for row in rows]
    low, high = (0, 1) if scale.share else (min(values), max(values))
    colours = ["#f0f6fc", "#084594"]
    if scale.signed:
        high = max(*map(abs, values), 0.01)
        low, colours = -high, ["#b35806", "#f7f7f7", "#084594"]
    rows = [row | {"dark": _is_dark(row["value"], low, high, scale.signed)} for row in rows]
    slant = 0 if max(len(str(label)) for label in across) <= 5 else -40
    plain_axis = {"ticks": False, "domain": False, "labelOverlap": not small}
    base = _base(rows).encode(
        x=alt.X(
            "label:O",
            scale=_in_order(across),
            title=across_title,
            axis=plain_axis | {"labelAngle": slant},
        ),
        y=alt.Y("group:O", scale=_in_order(down), title=down_title, axis=plain_axis),
    )
    domain = [low, 0, high] if scale.signed else [low, high]
    ramp = alt.Scale(domain=domain, range=colours, interpolate="rgb")
    colour = alt.Color("value:Q", scale=ramp, legend=None if small else scale.guide())
    layers = [base.mark_rect().encode(color=colour)]
    if small:
        ink = alt.condition("datum.dark", alt.value("white"), alt.value(_INK))
        layers.append(base.mark_text(fontSize=11).encode(text="text:N", color=ink))
    drawing = alt.layer(*layers).properties(height=_ROW_PIXELS * len(down) if small else 420)
    labels = min(7 * max(len(str(label)) for label in down), 190) + 30
    return Chart(name, title, drawing, labels + 50 * len(across) if small else 0)


def _is_dark(value: float, low: float, high: float, signed: bool) -> bool:
    return (abs(value) / high if signed else (value - low) / ((high - low) or 1)) > 0.58
