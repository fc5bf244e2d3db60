"""`sim check`: each range with its verdict."""

from collections.abc import Iterator

import polars as pl

from sim.report.blocks import Block, Table, Words
from sim.report.charts import Chart
from sim.report.layout import Layout
from sim.report.numbers import interval_text
from sim.report.views import tune
from sim.scenario.syntax.scalars import Span
from sim.store.result import Result
from sim.study.findings import settings_text
from sim.study.stats.figures import is_share, shown
from sim.study.stats.goals import span_text

_MOST_PASSES = 24  # Of more ranges than this, only those that don't pass are listed.


def tables(result: Result, layout: Layout) -> Iterator[Block]:
    goals, rows = result.tables.get("goals", pl.DataFrame()), []
    paths = [path for axis in result.info["axes"] for path in axis]
    if len(goals) > _MOST_PASSES:
        goals = goals.filter(pl.col("verdict") != "pass")
        if len(goals) > layout.most_rows:
            note = f"Showing {layout.most_rows} of the {len(goals):,} ranges that don't pass."
            yield Words(note, aside=True)
        goals = goals.sort("verdict", maintain_order=True).head(layout.most_rows)  # Fails first.
    for goal in goals.iter_rows(named=True):
        name, cell = goal["figure"], result.summary.row(goal["cell"], named=True)
        found = [shown(name, goal["value"]), span_text(name, Span(goal["low"], goal["high"]))]
        if goal["verdict"] == "undecided":
            found[0] += f" ({interval_text(goal, 'value', is_share(name))})"
        trials = f"{cell['trials']:,}" if cell["trials"] else "exact"
        rows.append([goal["verdict"], name, *found, trials, settings_text(cell, paths)])
    if rows:
        headers = ["verdict", "figure", "found", "expected", "trials", "cell" if paths else ""]
        yield Table("", headers, rows, (0, 1, 5))


def charts(result: Result, layout: Layout) -> Iterator[Chart]:
    if "goals" in result.tables and result.info["axes"]:
        yield from tune.charts(result, layout)
