"""Charts as Altair objects and Vega-Lite specifications. Nothing else imports Altair.

Sizes are in pixels. A long label is wrapped, and never cut.
"""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any, assert_never

import altair as alt
from rich.cells import cell_len

from sim.report.charts import Bars, Chart, HeatMap, Histogram, Lines, Point, Scale
from sim.wording import plain

_LINE, _LETTER = 14, 7  # the height of a line of text, and the width of a letter
_LABEL_LETTERS, _TITLE_LETTERS = 26, 40  # on one line
_MOST_WITH_NUMBERS = 16  # columns of a heat map
# From Okabe and Ito's palette, which stays apart under every common colour blindness.
_COLOURS = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7", "#000000"]
_BLUE, _INK, _GREY, _PALE = _COLOURS[0], "#222222", "#777777", "#cccccc"
_WIDTH, _HEIGHT = 560, 260
_AS_LINES = {"labelExpr": "split(datum.label, '\\n')"}


def _lines_of(text: str | None, letters: int = _TITLE_LETTERS) -> list[str] | None:
    """A title as Vega takes it."""
    return textwrap.wrap(plain(text), letters) if text else None


def _broken(label: Any, letters: int = _LABEL_LETTERS) -> Any:
    """Text with line breaks put in. Labels that differed still do, and numbers stay numbers."""
    if not isinstance(label, str):
        return label
    return "\n".join(textwrap.wrap(label, letters, drop_whitespace=False))


def _width_of(labels: Iterable[Any]) -> int:
    """The width of the longest line of these labels."""
    lines = (line for label in labels for line in str(label).split("\n"))
    return _LETTER * max(map(cell_len, lines), default=0)


def _height_of(label: Any) -> int:
    return _LINE * (str(label).count("\n") + 1)


class _Rows:
    """Labelled rows, each as tall as its own label needs."""

    def __init__(self, labels: Iterable[Any], gap: int) -> None:
        self.places: list[dict[str, Any]] = []
        self.height = 0
        for label in map(_broken, labels):
            top, self.height = self.height, self.height + _height_of(label) + gap
            middle = (top + self.height) / 2
            where = {"top": top, "middle": middle, "bottom": self.height}
            self.places.append({"name": label, "first_line": top + (gap + _LINE) / 2, **where})
        self.label_width = _width_of(place["name"] for place in self.places)


class _Columns:
    """The columns of a heat map. Every name gets room, while numbers may be thinned out."""

    def __init__(self, labels: Sequence[Any]) -> None:
        for_three_lines = _width_of(labels) // _LETTER // 3 + 6
        letters = max(_LABEL_LETTERS, for_three_lines)
        self.names = {label: _broken(label, letters) for label in labels}
        self.show_numbers = len(labels) <= _MOST_WITH_NUMBERS
        self.thinned = not self.show_numbers and isinstance(labels[0], int)
        across, upright = _width_of(labels) + 6, max(map(_height_of, self.names.values())) + 2
        self.level = self.thinned or (self.show_numbers and across <= max(50, 500 / len(labels)))
        self.level = self.level and across <= _LETTER * _LABEL_LETTERS
        width = max(across if self.level else upright, 46 if self.show_numbers else 0)
        self.width = 0 if self.thinned else width * len(labels)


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
            return _bar_rows(drawing).label_width + 110 + _room_for_numbers(drawing)
        case HeatMap():
            rows, columns, _ = _heat_map_shape(drawing)
            heading = _width_of(place["name"] for place in _heading(drawing.down))
            return max(rows.label_width, heading) + 25 + columns.width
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


def _chart(points: Sequence[Point]) -> Any:
    # Altair copies a list of points at every step, and leaves a tuple alone.
    return alt.Chart({"values": tuple(points)})


def _base(points: Sequence[Point]) -> Any:
    return _chart(points).encode(tooltip="tip:N")


def _in_order(values: Iterable[Any]) -> Any:
    return alt.Scale(domain=list(dict.fromkeys(values)))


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
    columns = min(max(280 // (_width_of(groups) + 30), 1), 7)  # as many as a phone fits
    legend = {"title": _lines_of(title), "symbolOpacity": 1, "columns": columns}
    return alt.Color(
        "group:N", scale=alt.Scale(domain=groups, range=_COLOURS), legend=legend | _AS_LINES
    )


def _down(field: str) -> Any:
    """A position that the data gives in pixels."""
    return alt.Y(f"{field}:Q", scale=None, axis=None)


def _row_names(places: Sequence[Point]) -> Any:
    """The names as text marks. On an axis, every row would have to be as tall as the tallest."""
    style = {"align": "right", "dx": -6, "fontSize": 12, "lineHeight": _LINE}
    names = _chart(places).mark_text(lineBreak="\n", **style)
    return names.encode(x=alt.value(0), y=_down("first_line"), text="name:N")


def _bar_rows(bars: Bars) -> _Rows:
    return _Rows((point["label"] for point in bars.points), gap=10)


def _room_for_numbers(bars: Bars) -> int:
    """The pixels kept free at the right. Vega's own fitting cuts long numbers on a phone."""
    return _width_of(point["text"] for point in bars.points)


def _right_end(point: Point, is_dot: bool) -> Any:
    """The right end of all that is drawn for a point, which is where its number goes."""
    if "before" in point:
        return max(point["high"], point["before"])
    return point["high"] if is_dot else max(point["high"], 0)


def _bars(bars: Bars) -> Any:
    dots, rows = bars.dots, _bar_rows(bars)
    points = [
        point | {"middle": place["middle"], "end": _right_end(point, dots)}
        for point, place in zip(bars.points, rows.places, strict=True)
    ]
    base = _base(points).encode(y=_down("middle"))
    scale = {"zero": not dots, "range": [0, {"expr": f"width - {_room_for_numbers(bars)}"}]}
    x = alt.X("value:Q", axis=_guide(bars.scale) | {"tickCount": 3}, scale=scale)
    if dots:
        mark = base.mark_circle(size=110, opacity=1)
    else:
        mark = base.mark_bar(orient="horizontal", size=16).encode(x2=alt.datum(0))
    layers = [
        mark.encode(x=x, color=_colour(points)),
        base.mark_rule(color=_INK, strokeWidth=1.5).encode(x="low:Q", x2="high:Q"),
        base.mark_text(align="left", dx=9 if dots else 5).encode(x="end:Q", text="text:N"),
        _row_names(rows.places),
    ]
    if moved := [point for point in points if "before" in point]:
        earlier = _base(moved).encode(x="before:Q", y=_down("middle"))
        layers[:0] = [
            earlier.mark_rule(color=_PALE).encode(x2="value:Q"),
            earlier.mark_point(size=70, color=_GREY, fill="white", opacity=1),
        ]
    if bars.bounds:
        layers.append(_dashes(bars.bounds).encode(x="value:Q"))
    return alt.layer(*layers).properties(height=rows.height)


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
    points = [
        p | {"group": _broken(p["group"], _TITLE_LETTERS)} if "group" in p else p
        for p in lines.points
    ]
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


def _heat_map_shape(heat_map: HeatMap) -> tuple[_Rows, _Columns, list[Point]]:
    """Its rows, its columns, and its points with their places in those."""
    groups = list(dict.fromkeys(point["group"] for point in heat_map.points))
    columns = _Columns(list(dict.fromkeys(point["label"] for point in heat_map.points)))
    rows = _Rows(groups, gap=10 if columns.show_numbers else 2)
    places = {
        group: {key: place[key] for key in ("top", "middle", "bottom")}
        for group, place in zip(groups, rows.places, strict=True)
    }
    placed = [
        p | places[p["group"]] | {"label": columns.names[p["label"]]} for p in heat_map.points
    ]
    return rows, columns, placed


def _heat_map(heat_map: HeatMap) -> Any:
    scale, (rows, columns, points) = heat_map.scale, _heat_map_shape(heat_map)
    values = [point["value"] for point in points]
    low, high = (0, 1) if scale.share else heat_map.span or (min(values), max(values))
    domain, colours = [low, high], ["#f0f6fc", "#084594"]
    if scale.signed:
        low, high = 0, max(*map(abs, values), 0.01)
        domain, colours = [-high, 0, high], ["#b35806", "#f7f7f7", "#084594"]
    points = [p | {"dark": abs(p["value"] - low) > 0.58 * (high - low)} for p in points]
    axis = _column_names(columns, heat_map.across)
    base = _base(points).encode(
        x=alt.X("label:O", scale=_in_order(columns.names.values()), axis=axis)
    )
    ramp = alt.Scale(domain=domain, range=colours, interpolate="rgb")
    legend = None if columns.show_numbers else _guide(scale)
    colour = alt.Color("value:Q", scale=ramp, legend=legend)
    layers = [
        base.mark_rect().encode(y=_down("top"), y2="bottom:Q", color=colour),
        _row_names([*_heading(heat_map.down), *rows.places]),
    ]
    if columns.show_numbers:
        ink = alt.condition("datum.dark", alt.value("white"), alt.value(_INK))
        numbers = base.mark_text(fontSize=11).encode(y=_down("middle"), text="text:N", color=ink)
        layers.append(numbers)
    return alt.layer(*layers).properties(height=rows.height)


def _heading(title: str | None) -> list[Point]:
    """What the rows are values of, placed above their names."""
    if not title:
        return []
    name = _broken(f"{plain(title)} ↓")
    return [{"name": name, "first_line": 4 - _height_of(name)}]


def _column_names(columns: _Columns, title: str | None) -> dict[str, Any]:
    centred = f"{-_LINE / 2} * (length(split(datum.label, '\\n')) - 1)"
    return _AS_LINES | {
        "title": _lines_of(title),
        "orient": "top",
        "ticks": False,
        "domain": False,
        "labelAngle": 0 if columns.level else -90,
        "labelLineHeight": _LINE,
        "labelOffset": {"expr": centred},
        "labelOverlap": columns.thinned,
        "labelPadding": 4,
        "labelSeparation": 6,
    }
