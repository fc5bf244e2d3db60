"""`sim play`: the odds at each level of skill, and the best way as YAML."""

from collections.abc import Iterator
from typing import Any

from sim.report.blocks import Block, Code, Layout, Table
from sim.report.charts import Bars, Chart, Scale
from sim.report.numbers import figure_label, figure_text, interval_text
from sim.store.result import Result

_FIGURES = ("any_hero_falls", "turns_mean")


def _level(row: dict[str, Any], side: str) -> str:
    return str(row[side]).replace("_", " ")


def tables(result: Result, layout: Layout) -> Iterator[Block]:
    summary = result.summary
    is_sampled = "sample" in summary["method"]
    rows = [
        [
            *(_level(row, side) for side in ("heroes", "foes")),
            figure_text(row, "win"),
            *[interval_text(row, "win") if row["trials"] else ""] * is_sampled,
            *(figure_text(row, name) for name in _FIGURES),
        ]
        for row in summary.to_dicts()
    ]
    headers = ["heroes", "foes", "win", *["95% interval"] * is_sampled]
    yield Table(
        "", [*headers, *map(figure_label, _FIGURES)], rows, (0, 1), summary["win"].to_list()
    )
    if result.info["yaml"]:
        caption = "To play this way, give the entries of these names these keys"
        yield Code(caption, result.info["yaml"])


def charts(result: Result, layout: Layout) -> Iterator[Chart]:
    scale, bars = Scale("win"), []
    for row in result.summary.to_dicts():
        against = "" if row["foes"] == "as_written" else ", against cunning foes"
        bars.append(scale.point(row, "win", _level(row, "heroes") + against))
    yield Chart("levels", "The chance to win at each level of skill", Bars(bars, scale))
    scale = Scale("points lost if it goes back to as written", signed=True)
    advice = result.tables["advice"].to_dicts()
    if bars := [scale.point(row, "worth", f"{row['who']}, {row['choice']}") for row in advice]:
        yield Chart("advice", "What each choice is worth", Bars(bars, scale))
