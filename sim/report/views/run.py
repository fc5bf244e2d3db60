"""`sim run` and `sim pool`: one cell in full, or a sweep of many."""

from collections.abc import Iterator

from sim.report.blocks import Block
from sim.report.charts import Chart
from sim.report.layout import Layout
from sim.report.views import cell, sweep
from sim.store.result import Result


def tables(result: Result, layout: Layout) -> Iterator[Block]:
    return sweep.tables(result, layout) if result.info["axes"] else cell.tables(result, layout)


def charts(result: Result, layout: Layout) -> Iterator[Chart]:
    return sweep.charts(result, layout) if result.info["axes"] else cell.charts(result, layout)
