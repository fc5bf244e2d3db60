"""`sim tune`: the cells of a sweep, with their verdicts."""

from collections.abc import Iterator

import polars as pl

from sim.report.blocks import Block, Words
from sim.report.charts import Chart
from sim.report.layout import Layout
from sim.report.views import sweep
from sim.store.result import Result


def tables(result: Result, layout: Layout) -> Iterator[Block]:
    cells, exact = result.summary["cell"].to_list(), result.info["method"] == "exact"
    if len(cells) > layout.most_rows:
        cells = result.summary.filter(pl.col("verdict") != "fail")["cell"].to_list()[
            : layout.most_rows
        ]
        note = f"Showing up to {layout.most_rows} cells that don't fail. All are in --format csv."
        yield Words(note, aside=True)
    aimed_at = result.tables["goals"]["figure"].unique(maintain_order=True).to_list()
    if cells:
        yield sweep.listed(sweep.Axes(result), cells, "", exact, aimed_at)


def charts(result: Result, layout: Layout) -> Iterator[Chart]:
    return sweep.charts(result, layout)
