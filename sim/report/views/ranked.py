"""What the views of builds and of parties share: a ranking, thinned if it is long."""

from collections.abc import Iterator

import polars as pl

from sim.report.blocks import Block, Words
from sim.report.charts import Bars, Point, Scale
from sim.report.numbers import extremes

MOST_IN_A_CHART = 80


def ends(table: pl.DataFrame, column: str, most: int) -> pl.DataFrame:
    """All the rows if there are at most so many; or else half as many, the highest and lowest."""
    values = table[column].to_numpy()
    return table[extremes(values, values, most // 2)] if len(table) > most else table


def left_out(shown: int, total: int, noun: str, table: str = "summary") -> Iterator[Block]:
    """A note that says how many rows `ends` left out, if any."""
    if shown < total:
        text = f"Of {total:,} {noun}, the {shown:,} best and worst are shown."
        yield Words(f"{text} The table `{table}` has all.", aside=True)


def other_levels(summary: pl.DataFrame, figure: str) -> dict[str, str]:
    """By its heading, each column for another level of play, unless it only repeats the figure."""
    columns = {"as written": f"{figure}_as_written", "careless": f"{figure}_careless"}
    return {
        heading: name
        for heading, name in columns.items()
        if name in summary and (summary[name] != summary[figure]).any()
    }


def tiered_dots(summary: pl.DataFrame, label: str, figure: str) -> Bars:
    """A dot for each row, with the first tier in a colour of its own."""
    scale = Scale(figure)
    points: list[Point] = [
        scale.point(row, figure, row[label], group="lower" if row["tier"] > 1 else "tier 1")
        for row in summary.to_dicts()
    ]
    return Bars(points, scale, dots=True)
