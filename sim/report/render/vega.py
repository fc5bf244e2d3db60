"""Charts as Altair objects and Vega-Lite specifications. Nothing else imports Altair."""

from collections.abc import Iterable, Sequence
from typing import Any, assert_never

import altair as alt

from sim.report.charts import Bars, Chart, HeatMap, Histogram, Lines, Point, Scale

# From Okabe and Ito's palette, which stays apart under every common colour blindness.
_COLOURS = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7", "#000000"]
_BLUE, _INK = _COLOURS[0], "#222222"
_ROW_PIXELS, _HEIGHT = 24, 260


def to_altair(chart: Chart, **properties: Any) -> Any:
    """`properties` are Vega-Lite's, such as `width` and `title`."""
    text = {"labelFontSize": 12, "titleFontSize": 12, "titleFontWeight": "normal"}
    return (
        _drawn(chart)
        .properties(**properties)
        .configure(
            font="sans-serif",
            aria=False,  # The tables say it better, and Vega-Lite would build it from titles.
            view={"stroke": None},
            padding={"left": 5, "top": 5, "right": 18, "bottom": 5},
            axis={"gridColor": "#e8e8e8", "labelLimit": 190, "titleLimit": 320, **text},
            legend={"orient": "top", "columns": 4, **text},
            title={"anchor": "start", "fontSize": 15, "offset": 12},
        )
    )


def to_spec(chart: Chart, **properties: Any) -> dict[str, Any]:
    """The chart as Vega-Lite's JSON."""
    return dict(to_altair(chart, **properties).to_dict(validate=False))


def least_width(chart: Chart) -> int:
    """The pixels that a chart needs. A narrower screen scrolls it."""
    if not isinstance(chart.drawing, HeatMap):
        return 0
    down, across = _rows_and_columns(chart.drawing)
    labels = min(7 * max(len(str(label)) for label in down), 190) + 30
    return labels + 50 * len(across) if _shows_numbers(down, across) else 0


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


def _guide(scale: Scale) -> dict[str, Any]:
    """The settings of an axis or a legend. Changes of shares are in points."""
    if scale.signed and scale.share:
        return {"title": scale.title, "labelExpr": "format(100 * datum.value, '~f')"}
    return {"title": scale.title, "format": "~%" if scale.share else "~f"}


def _whole_axis(title: str) -> dict[str, Any]:
    whole = "datum.value % 1 ? '' : format(datum.value, ',')"
    return {"title": title, "tickMinStep": 1, "grid": False, "ticks": False, "labelExpr": whole}


def _colour(points: Sequence[Point], title: str | None = None) -> Any:
    if not (groups := list(dict.fromkeys(p["group"] for p in points if "group" in p))):
        return alt.value(_BLUE)
    scale = alt.Scale(domain=groups, range=_COLOURS)
    return alt.Color("group:N", scale=scale, legend={"title": title, "symbolOpacity": 1})


def _bars(bars: Bars) -> Any:
    dots = bars.dots
    points = [p | {"end": p["high"] if dots else max(p["high"], 0)} for p in bars.points]
    order = _in_order(p["label"] for p in points)
    names = {"ticks": False, "labelPadding": 8}
    base = _base(points).encode(y=alt.Y("label:N", title=None, scale=order, axis=names))
    x = alt.X("value:Q", axis=_guide(bars.scale) | {"tickCount": 3}, scale={"zero": not dots})
    mark = base.mark_circle(size=110, opacity=1) if dots else base.mark_bar(height=16)
    return alt.layer(
        mark.encode(x=x, color=_colour(points)),
        base.mark_rule(color=_INK, strokeWidth=1.5).encode(x="low:Q", x2="high:Q"),
        base.mark_text(align="left", dx=9 if dots else 5).encode(x="end:Q", text="text:N"),
    ).properties(height=_ROW_PIXELS * len(points))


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
    points = lines.points
    if all(type(p["label"]) is int for p in points):
        x = alt.X("label:Q", axis=_whole_axis(lines.along), scale={"zero": False, "nice": False})
    else:
        slant = {"title": lines.along, "labelAngle": -30, "labelOverlap": True}
        x = alt.X("label:O", axis=slant, scale=_in_order(p["label"] for p in points))
    base = _base(points).encode(x=x, color=_colour(points, lines.by))
    y = alt.Y("value:Q", axis=_guide(lines.scale), scale={"zero": lines.scale.share})
    layers = [
        base.mark_line().encode(y=y),
        base.mark_area(opacity=0.25).encode(y=alt.Y("low:Q", stack=None), y2="high:Q"),
        base.mark_circle(size=45 if len(points) <= 120 else 8, opacity=1).encode(y=y),
    ]
    if bounds := [{"value": bound, "tip": "goal"} for bound in lines.bounds]:
        layers.append(_base(bounds).mark_rule(color=_INK, strokeDash=[5, 4]).encode(y="value:Q"))
    return alt.layer(*layers).properties(height=_HEIGHT)


def _rows_and_columns(heat_map: HeatMap) -> tuple[list[Any], list[Any]]:
    down = dict.fromkeys(point["group"] for point in heat_map.points)
    across = dict.fromkeys(point["label"] for point in heat_map.points)
    return list(down), list(across)


def _shows_numbers(down: list[Any], across: list[Any]) -> bool:
    return len(across) <= 16 and len(down) <= 120


def _heat_map(heat_map: HeatMap) -> Any:
    scale, (down, across) = heat_map.scale, _rows_and_columns(heat_map)
    small, values = _shows_numbers(down, across), [p["value"] for p in heat_map.points]
    low, high = (0, 1) if scale.share else (min(values), max(values))
    colours = ["#f0f6fc", "#084594"]
    if scale.signed:
        high = max(*map(abs, values), 0.01)
        low, colours = -high, ["#b35806", "#f7f7f7", "#084594"]
    points = [p | {"dark": _is_dark(p["value"], low, high, scale.signed)} for p in heat_map.points]
    slant = 0 if max(len(str(label)) for label in across) <= 5 else -40
    plain_axis = {"ticks": False, "domain": False, "labelOverlap": not small}
    base = _base(points).encode(
        x=alt.X(
            "label:O",
            scale=_in_order(across),
            title=heat_map.across,
            axis=plain_axis | {"labelAngle": slant},
        ),
        y=alt.Y("group:O", scale=_in_order(down), title=heat_map.down, axis=plain_axis),
    )
    domain = [low, 0, high] if scale.signed else [low, high]
    ramp = alt.Scale(domain=domain, range=colours, interpolate="rgb")
    colour = alt.Color("value:Q", scale=ramp, legend=None if small else _guide(scale))
    layers = [base.mark_rect().encode(color=colour)]
    if small:
        ink = alt.condition("datum.dark", alt.value("white"), alt.value(_INK))
        layers.append(base.mark_text(fontSize=11).encode(text="text:N", color=ink))
    return alt.layer(*layers).properties(height=_ROW_PIXELS * len(down) if small else 420)


def _is_dark(value: float, low: float, high: float, signed: bool) -> bool:
    return (abs(value) / high if signed else (value - low) / ((high - low) or 1)) > 0.58
