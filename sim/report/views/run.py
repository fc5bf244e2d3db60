"""`sim run` and `sim pool`: one cell in full, or a sweep of many."""

from collections.abc import Iterator

from sim.report.axes import Axes
from sim.report.blocks import Block, Words
from sim.report.charts import Chart
from sim.report.layout import Layout
from sim.report.views import cell, sweep, sweep_charts
from sim.store.result import Result

_DETAIL_OF_A_SWEEP = (
    "What each one did is in the tables combatants and uses. "
    "To print it for one cell, give its values with --set."
)


def tables(result: Result, layout: Layout) -> Iterator[Block]:
    if not result.info["axes"]:
        yield from cell.tables(result)
        return
    yield from sweep.tables(Axes(result, layout.figure), layout)
    if "uses" in result.tables:
        yield Words(_DETAIL_OF_A_SWEEP, aside=True)


def charts(result: Result, layout: Layout) -> Iterator[Chart]:
    if result.info["axes"]:
        return sweep_charts.charts(Axes(result, layout.figure), layout)
    return cell.charts(result)
