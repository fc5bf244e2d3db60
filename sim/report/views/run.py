"""`sim run` and `sim pool`: one cell in full, or a sweep of many."""

from collections.abc import Iterator

from sim.report.axes import Axes
from sim.report.blocks import Block
from sim.report.charts import Chart
from sim.report.layout import Layout
from sim.report.views import cell, sweep, sweep_charts
from sim.store.result import Result


def tables(result: Result, layout: Layout) -> Iterator[Block]:
    if result.info["axes"]:
        return sweep.tables(Axes(result, layout.figure), layout)
    return cell.tables(result)


def charts(result: Result, layout: Layout) -> Iterator[Chart]:
    if result.info["axes"]:
        return sweep_charts.charts(Axes(result, layout.figure), layout)
    return cell.charts(result)
