"""Charts as Altair objects and Vega-Lite specifications. Nothing else imports Altair."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any, assert_never

import altair as alt
from rich.cells import cell_len

from sim.report.charts import Bars, Chart, HeatMap, Histogram, Lines, Point, Scale
from sim.wording import plain

# From Okabe and Ito's palette, which stays apart under every common colour blindness.
_COLOURS = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7", "#000000"]
_BLUE, _INK = _COLOURS[0], "#222222"
_LINE, _LETTER, _WIDTH, _HEIGHT = 14, 7, 560, 260  # in pixels
_LABEL_LETTERS, _TITLE_LETTERS = 26, 40  # on one line. Long text is wrapped, and never cut.
_SPLIT = {"labelExpr": "split(datum.label, '\\n')"}
_AS_LINES = {**_SPLIT, "labelLineHeight": _LINE}
_CENTRED = {"labelOffset": {"expr": f"{-_LINE / 2} * (length(split(datum.label, '\\n')) - 1)"}}


def to_altair(chart: Chart, on_page: bool = False) -> Any:
    """A chart stands alone, with its title. On a page it has a caption, and fills the width."""
    drawn = _drawn(chart)
    if on_page:
        fit = {"type": "fit-x", "contains": "padding"}
        drawn = drawn.properties(width="container", autosize=fit)
    else:
        title = {"text": _lines_of(chart.title, 70), "subtitle": _lines_of(chart.note, 90) or ""}
        drawn = drawn.properties(width=max(_WIDTH, least_width(chart)), title=title)
    text = {"labelFontSize": 12, "titleFontSize": 12, "titleFontWeight": "normal"}
    text |= {"labelLimit": 0, "titleLimit": 0}
    return drawn.configure(
        font="sans-serif",
        aria=False,  # The tables say it better, and Vega-Lite would build it from titles.
        view={"stroke": None},
        padding={"left": 5, "top": 5, "right": 18, "bottom": 5},
        axis={"gridColor": "#e8e8e8", **text},
        legend={"orient": "top", **text},
        title={"anchor": "start", "fontSize": 15, "offset": 12},
    )


def to_spec(chart: Chart, on_page: bool = False) -> dict[str, Any]:
    """The chart as Vega-Lite's JSON."""
    return dict(to_altair(chart, on_page).to_dict(validate=False))


def least_width(chart: Chart) -> int:
    """The pixels that a chart needs. A narrower screen scrolls it."""
    match drawing := chart.drawing:
        case Bars():
            return _label_width(point["label"] for point in drawing.points) + 150
        case HeatMap():
            heat_map = _HeatMapShape(drawing)
            return _label_width(heat_map.down) + 40 + heat_map.column * len(heat_map.across)
    return 0


def _drawn(chart: Chart) -> Any:
    match drawing := chart.drawing:
        case Bars():
            return _bars(drawing)
        case Histogram():
            return _histogram(drawing)
        case Lines():
            return _lines(drawing)
        case HeatMap():
            return _heat_map(drawing)
        case _:
            assert_never(drawing)


def _base(points: Sequence[Point]) -> Any:
    return alt.Chart({"values": list(points)}).encode(tooltip="tip:N")


def _in_order(values: Iterable[Any]) -> Any:
    return alt.Scale(domain=list(dict.fromkeys(values)))


def _lines_of(text: str | None, letters: int = _TITLE_LETTERS) -> list[str] | None:
    return textwrap.wrap(plain(text), letters) if text else None


def _wrapped(points: Sequence[Point], field: str, letters: int = _LABEL_LETTERS) -> list[Point]:
    """The points, with line breaks in a field's text. Texts that differed still do."""
    broken = {
        text: "\n".join(textwrap.wrap(text, letters, drop_whitespace=False))
        for text in {point.get(field) for point in points}
        if isinstance(text, str)
    }
    return [p | {field: broken[p[field]]} if p.get(field) in broken else p for p in points]


def _label_width(labels: Iterable[Any]) -> int:
    lines = (line for label in labels for line in textwrap.wrap(str(label), _LABEL_LETTERS))
    return _LETTER * max(map(cell_len, lines), default=0)


def _thickness(labels: Iterable[Any]) -> int:
    """The pixels that the label with the most lines takes up."""
    return _LINE * max((str(label).count("\n") + 1 for label in labels), default=1)


def _dashes(bounds: Sequence[float]) -> Any:
    points = [{"value": bound, "tip": "goal"} for bound in bounds]
    return _base(points).mark_rule(color=_INK, strokeDash=[5, 4])


def _guide(scale: Scale) -> dict[str, Any]:
    """The settings of an axis or a legend. Changes of shares are in points."""
    if scale.signed and scale.share:
        return {"title": _lines_of(scale.title), "labelExpr": "format(100 * datum.value, '~f')"}
    return {"title": _lines_of(scale.title), "format": "~%" if scale.share else "~f"}


def _whole_axis(title: str) -> dict[str, Any]:
    whole = "datum.value % 1 ? '' : format(datum.value, ',')"
    return {
        "title": _lines_of(title),
        "tickMinStep": 1,
        "grid": False,
        "ticks": False,
        "labelExpr": whole,
    }


def _colour(points: Sequence[Point], title: str | None = None) -> Any:
    if not (groups := list(dict.fromkeys(p["group"] for p in points if "group" in p))):
        return alt.value(_BLUE)
    columns = min(max(280 // (_label_width(groups) + 30), 1), 7)  # as many as a phone fits
    legend = {"title": _lines_of(title), "symbolOpacity": 1, "columns": columns}
    return alt.Color(
        "group:N", scale=alt.Scale(domain=groups, range=_COLOURS), legend=legend | _SPLIT
    )


def _bars(bars: Bars) -> Any:
    dots, points = bars.dots, _wrapped(bars.points, "label")
    points = [p | {"end": p["high"] if dots else max(p["high"], 0)} for p in points]
    labels = [p["label"] for p in points]
    names = {"ticks": False, "labelPadding": 8, **_AS_LINES, **_CENTRED}
    base = _base(points).encode(y=alt.Y("label:N", title=None, scale=_in_order(labels), axis=names))
    x = alt.X("value:Q", axis=_guide(bars.scale) | {"tickCount": 3}, scale={"zero": not dots})
    mark = base.mark_circle(size=110, opacity=1) if dots else base.mark_bar(height=16)
    layers = [
        mark.encode(x=x, color=_colour(points)),
        base.mark_rule(color=_INK, strokeWidth=1.5).encode(x="low:Q", x2="high:Q"),
        base.mark_text(align="left", dx=9 if dots else 5).encode(x="end:Q", text="text:N"),
    ]
    if bars.bounds:
        layers.append(_dashes(bars.bounds).encode(x="value:Q"))
    return alt.layer(*layers).properties(height=(_thickness(labels) + 10) * len(points))


def _histogram(histogram: Histogram) -> Any:
    points = [p | {"from": p["label"] - 0.45, "to": p["last"] + 0.45} for p in histogram.points]
    points = [p | {"middle": (p["from"] + p["to"]) / 2} for p in points]
    x = alt.X("from:Q", axis=_whole_axis(histogram.along), scale={"zero": False, "nice": False})
    y = alt.Y("value:Q", axis=_guide(histogram.scale))
    return alt.layer(
        _base(points).mark_rect(color=_BLUE).encode(x=x, x2="to:Q", y=y, y2=alt.datum(0)),
        _base(points).mark_rule(color=_INK).encode(x="middle:Q", y="low:Q", y2="high:Q"),
    ).properties(height=_HEIGHT)


def _lines(lines: Lines) -> Any:
    points = _wrapped(lines.points, "group", _TITLE_LETTERS)
    if all(type(p["label"]) is int for p in points):
        x = alt.X("label:Q", axis=_whole_axis(lines.along), scale={"zero": False, "nice": False})
    else:
        slant = {"title": _lines_of(lines.along), "labelAngle": -30}
        x = alt.X("label:O", axis=slant, scale=_in_order(p["label"] for p in points))
    base = _base(points).encode(x=x, color=_colour(points, lines.by))
    y = alt.Y("value:Q", axis=_guide(lines.scale), scale={"zero": lines.scale.share})
    layers = [
        base.mark_line().encode(y=y),
        base.mark_area(opacity=0.25).encode(y=alt.Y("low:Q", stack=None), y2="high:Q"),
        base.mark_circle(size=45 if len(points) <= 120 else 8, opacity=1).encode(y=y),
    ]
    if lines.bounds:
        layers.append(_dashes(lines.bounds).encode(y="value:Q"))
    return alt.layer(*layers).properties(height=_HEIGHT)


class _HeatMapShape:
    """The labels and the sizes of a heat map. Every name gets room; numbers may be thinned out."""

    def __init__(self, heat_map: HeatMap) -> None:
        longest = max(cell_len(str(point["label"])) for point in heat_map.points)
        letters = max(_LABEL_LETTERS, longest // 3 + 6)
        self.points = _wrapped(_wrapped(heat_map.points, "group"), "label", letters)
        self.down = list(dict.fromkeys(point["group"] for point in self.points))
        self.across = list(dict.fromkeys(point["label"] for point in self.points))
        self.shows_numbers = len(self.across) <= 16
        self.angle = 0 if longest <= 6 and self.shows_numbers else -90
        self.row = _thickness(self.down) + (10 if self.shows_numbers else 2)
        self.column = max(_thickness(self.across) + 2, 46 if self.shows_numbers else 0)
        self.thins_labels = not self.shows_numbers and isinstance(self.across[0], int)
        if self.thins_labels:
            self.angle, self.column = 0, 0


def _heat_map(heat_map: HeatMap) -> Any:
    scale, shape = heat_map.scale, _HeatMapShape(heat_map)
    values = [point["value"] for point in shape.points]
    low, high = (0, 1) if scale.share else heat_map.span or (min(values), max(values))
    domain, colours = [low, high], ["#f0f6fc", "#084594"]
    if scale.signed:
        low, high = 0, max(*map(abs, values), 0.01)
        domain, colours = [-high, 0, high], ["#b35806", "#f7f7f7", "#084594"]
    points = [p | {"dark": abs(p["value"] - low) > 0.58 * (high - low)} for p in shape.points]
    names = {"ticks": False, "domain": False, "labelPadding": 4, **_AS_LINES, **_CENTRED}
    across = {"orient": "top", "labelAngle": shape.angle, "labelOverlap": shape.thins_labels}
    across |= {"title": _lines_of(heat_map.across), "labelSeparation": 6}
    down = {"title": _lines_of(heat_map.down, max(shape.row * len(shape.down) // _LETTER, 20))}
    base = _base(points).encode(
        x=alt.X("label:O", scale=_in_order(shape.across), axis=names | across),
        y=alt.Y("group:O", scale=_in_order(shape.down), axis=names | down),
    )
    ramp = alt.Scale(domain=domain, range=colours, interpolate="rgb")
    legend = None if shape.shows_numbers else _guide(scale)
    layers = [base.mark_rect().encode(color=alt.Color("value:Q", scale=ramp, legend=legend))]
    if shape.shows_numbers:
        ink = alt.condition("datum.dark", alt.value("white"), alt.value(_INK))
        layers.append(base.mark_text(fontSize=11).encode(text="text:N", color=ink))
    return alt.layer(*layers).properties(height=shape.row * len(shape.down))
