"""`sim rulings`: how far each other ruling or tactic moves the answer."""

from collections.abc import Iterator

import polars as pl

from sim.analysis.figures import headline
from sim.report.blocks import Block, Layout, Table, Words
from sim.report.charts import Bars, Chart, Scale
from sim.report.numbers import change_text, figure_text
from sim.store.result import Result
from sim.studies.rulings import short_name
from sim.wording import listing, percent


def tables(result: Result, layout: Layout) -> Iterator[Block]:
    figure, real = headline(result.summary.columns).name, result.summary.filter("real")
    if len(real):
        rows = [
            [row["path"], row["value"], figure_text(row, figure), change_text(row, "change")]
            for row in real.iter_rows(named=True)
        ]
        headers, sizes = ["path", "value", figure, "change, points"], abs(real["change"].to_numpy())
        yield Table("", headers, rows, (0, 1), (sizes / sizes.max()).tolist())
    if idle := result.summary.filter(~pl.col("real")).group_by("path").agg("value").rows():
        names = listing((f"{path}={'|'.join(values)}" for path, values in sorted(idle)), most=1000)
        exact = result.info["method"] == "exact"
        yield Words(f"No effect on {figure}{'' if exact else ' beyond noise'}: {names}.")


def charts(result: Result, layout: Layout) -> Iterator[Chart]:
    figure, real = headline(result.summary.columns).name, result.summary.filter("real")
    scale, rows = Scale(f"change in {figure}, points", signed=True), []
    for row in (real if len(real) else result.summary).to_dicts():
        group = "ruling" if row["path"].startswith("rules.") else "tactic"
        rows.append(
            scale.point(row, "change", f"{short_name(row['path'])}: {row['value']}", group=group)
        )
    title = f"What each alternative would change, from {percent(result.info['baseline'][figure])}"
    yield Chart("tornado", title, Bars(rows, scale))
