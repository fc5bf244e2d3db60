"""`sim check`: each range with its verdict."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl

from sim.analysis.figures import is_share, shown
from sim.analysis.goals import span_text
from sim.report.blocks import Block, Layout, Table, Words
from sim.report.charts import Chart
from sim.report.numbers import interval_text
from sim.report.views import tune
from sim.store.result import Result
from sim.studies.findings import swept_text

_MOST_PASSES = 24  # Of more ranges than this, only those that don't pass are listed.


class Range(NamedTuple):
    """One range of one cell, as text."""

    verdict: str
    figure: str
    found: str
    expected: str
    trials: str
    cell: str
    file: str
    subject: str  # the build, party or member that fares worst


def ranges(result: Result, goals: pl.DataFrame) -> Iterator[Range]:
    """These rows of the result's table `goals`."""
    paths = result.info.get("paths") or [path for axis in result.info["axes"] for path in axis]
    cells = {(row.get("file"), row.get("cell")): row for row in result.summary.to_dicts()}
    for goal in goals.iter_rows(named=True):
        name, cell = goal["figure"], cells[goal.get("file"), goal["cell"]]
        found = "unknown" if goal["value"] is None else shown(name, goal["value"])
        if goal["verdict"] == "undecided" and goal["value"] is not None:
            found += f" ({interval_text(goal, 'value', is_share(name))})"
        yield Range(
            verdict=goal["verdict"],
            figure=name,
            found=found,
            expected=span_text(name, goal["low"], goal["high"]),
            trials=_trials(name, cell),
            cell=swept_text(cell, paths, result.info["labels"]),
            file=goal.get("file", ""),
            subject=_subject(goal),
        )


def tables(result: Result, layout: Layout) -> Iterator[Block]:
    if "files" in result.tables:
        yield Table("", ["file", "verdict", ""], result.tables["files"].rows(), (0, 1, 2))
    goals = result.tables.get("goals", pl.DataFrame())
    if len(goals) > _MOST_PASSES:
        passes, goals = len(goals.filter(verdict="pass")), goals.filter(pl.col("verdict") != "pass")
        if passes and len(goals):
            yield Words("The ranges that pass are not listed.", aside=True)
        if len(goals) > layout.most_rows:
            note = f"Showing {layout.most_rows} of the {len(goals):,} ranges that don't pass."
            yield Words(note, aside=True)
        goals = goals.sort("verdict", maintain_order=True).head(layout.most_rows)  # Fails first.
    if rows := list(ranges(result, goals)):
        filled = [k for k in range(len(Range._fields)) if any(row[k] for row in rows)]
        headers = [Range._fields[k].replace("subject", "worst") for k in filled]
        text = [k for k, name in enumerate(headers) if name not in ("found", "expected", "trials")]
        yield Table("", headers, [[row[k] for k in filled] for row in rows], text)


def charts(result: Result, layout: Layout) -> Iterator[Chart]:
    if "goals" in result.tables and result.info["axes"]:
        goals = result.tables["goals"]
        own = goals.filter(pl.col("figure").is_in(result.summary.columns))
        yield from tune.charts(Result(result.tables | {"goals": own}, result.info), layout)


def _trials(figure: str, cell: dict[str, Any]) -> str:
    """Only a figure of the cell's own question has one number of trials."""
    if not cell["trials"]:
        return "exact"
    return "" if figure not in cell else f"{cell['trials']:,}"


def _subject(goal: dict[str, Any]) -> str:
    others = (goal.get("outside") or 0) - 1
    return (goal.get("subject") or "") + (f" (and {others:,} more outside)" if others > 0 else "")
