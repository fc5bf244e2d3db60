"""`sim compare` for a persona: the ways to spend its points, and what each is worth."""

from collections.abc import Iterator

import polars as pl

from sim.report.blocks import Block, Layout, Table, Words
from sim.report.charts import MOST_LINES, Bars, Chart, HeatMap, Lines, Scale
from sim.report.numbers import change_text, figure_text
from sim.store.result import Result
from sim.wording import percent, plain

_SUCCESS = Scale("success")
_MOST_OPPONENTS = 12  # across a table


def tables(result: Result, layout: Layout) -> Iterator[Block]:
    builds = _best_and_worst(result.summary, layout.most_rows)
    names = result.tables["characteristics"]["characteristic"].to_list()
    rows = [
        [
            *(str(b[key]) for key in ("rank", "tier", *names)),
            figure_text(b, "success"),
            change_text(b, "gain"),
        ]
        for b in builds.iter_rows(named=True)
    ]
    written = f"{result.info['as_written']} ({percent(result.info['baseline']['success'])})"
    caption = f"Builds, with their gain in percentage points over {written}"
    headers = ["rank", "tier", *names, "success", "gain"]
    yield Table(caption, headers, rows, (), builds["success"].to_list())
    if len(result.tables["matchups"]) > len(result.summary):
        yield _matrix(_matchups_of(result, builds))
    if left_out := _left_out(result, builds):
        yield Words(left_out, aside=True)
    yield _characteristics(result.tables["characteristics"])


def charts(result: Result, layout: Layout) -> Iterator[Chart]:
    builds = _best_and_worst(result.summary, layout.most_rows)
    note = _left_out(result, builds)
    points = [
        _SUCCESS.point(
            build, "success", build["build"], group="lower" if build["tier"] > 1 else "tier 1"
        )
        for build in builds.iter_rows(named=True)
    ]
    yield Chart("builds", "Builds, best first", Bars(points, _SUCCESS, dots=True), note)
    yield _best_by_value(result)
    if len(result.tables["matchups"]) > len(result.summary):
        points = [
            _SUCCESS.point(row, "success", row["opponent"], group=plain(row["build"]))
            for row in _matchups_of(result, builds).iter_rows(named=True)
        ]
        yield Chart("matchups", "Each build at each test", HeatMap(points, _SUCCESS), note)


def _best_and_worst(summary: pl.DataFrame, most: int) -> pl.DataFrame:
    if len(summary) <= most:
        return summary
    return pl.concat([summary.head(most - most // 4), summary.tail(most // 4)])


def _matchups_of(result: Result, builds: pl.DataFrame) -> pl.DataFrame:
    """Of these builds, at the hardest and the easiest tests if there are many."""
    matchups = result.tables["matchups"]
    by_opponent = matchups.group_by("opponent", maintain_order=True).agg(pl.col("success").mean())
    opponents = _best_and_worst(by_opponent.sort("success", "opponent"), _MOST_OPPONENTS)
    return matchups.filter(
        pl.col("build").is_in(builds["build"].to_list()),
        pl.col("opponent").is_in(opponents["opponent"].to_list()),
    )


def _left_out(result: Result, builds: pl.DataFrame) -> str:
    opponents, parts = len(result.tables["matchups"]) // len(result.summary), []
    if len(builds) < len(result.summary):
        parts.append(f"the {len(builds)} best and worst of {len(result.summary):,} builds")
    if opponents > _MOST_OPPONENTS:
        parts.append(f"the {_MOST_OPPONENTS} hardest and easiest of {opponents:,} tests")
    return f"Shown are {', and '.join(parts)}. The saved tables have all." if parts else ""


def _matrix(matchups: pl.DataFrame) -> Table:
    opponents = matchups["opponent"].unique(maintain_order=True).to_list()
    shares = matchups["success"].to_numpy().reshape(-1, len(opponents)).tolist()
    builds = matchups["build"].gather_every(len(opponents))
    rows = [[build, *map(percent, row)] for build, row in zip(builds, shares, strict=True)]
    return Table("success at each test", ["build", *opponents], rows, shades=shares)


def _characteristics(table: pl.DataFrame) -> Table:
    rows = [
        [
            row["characteristic"],
            str(row["least"]),
            str(row["best"]),
            change_text(row, "worth"),
            row["verdict"] or "",
        ]
        for row in table.iter_rows(named=True)
    ]
    caption = "Characteristics: the best build with more than the least, against the best without"
    return Table(
        caption, ["characteristic", "least", "in the best", "worth", "verdict"], rows, (0, 4)
    )


def _best_by_value(result: Result) -> Chart:
    by_worth = result.tables["characteristics"].sort(
        "worth", descending=True, nulls_last=True, maintain_order=True
    )
    names, points = by_worth["characteristic"].to_list(), []
    for name in names[:MOST_LINES]:
        best = {build[name]: build for build in result.summary.reverse().iter_rows(named=True)}
        points += [
            _SUCCESS.point(best[value], "success", value, group=plain(name))
            for value in sorted(best)
        ]
    note = f"These are the {MOST_LINES} that are worth most." if len(names) > MOST_LINES else ""
    lines = Lines(points, "points in it", _SUCCESS, "characteristic")
    return Chart("characteristics", "The best build with so many points in each", lines, note)
