"""`sim compare`: the builds, their matchups, and what each specialty is worth."""

from collections.abc import Iterator

import polars as pl

from sim.report.blocks import Block, Table
from sim.report.charts import Bars, Chart, HeatMap, Scale
from sim.report.layout import Layout
from sim.report.numbers import change_text, figure_text, largest
from sim.store.result import Result
from sim.study.stats.figures import headline
from sim.wording import percent, plain

_MOST_ROWS, _MOST_ACROSS = 120, 40


def tables(result: Result, layout: Layout) -> Iterator[Block]:
    summary, figure = result.summary, headline(result.summary.columns).name
    rows = [
        [str(b["rank"]), str(b["tier"]), b["build"], figure_text(b, figure), change_text(b, "gain")]
        for b in summary.iter_rows(named=True)
    ]
    headers, matchups = ["rank", "tier", "build", figure, "gain"], result.tables["matchups"]
    if several := len(matchups) > len(summary):
        headers.append("worst")
        for row, build in zip(rows, summary.iter_rows(named=True), strict=True):
            row.append(f"{percent(build['worst'])} v {build['worst_opponent']}")
    baseline = percent(result.info["baseline"][figure])
    caption = f"Builds, with their gain in points over no specialty ({baseline})"
    yield Table(caption, headers, rows, (2, 5), summary[figure].to_list())
    if several:
        yield _matrix(matchups, figure, f"{figure} against each opponent")
    if "specialties" in result.tables:
        yield from _specialties(result)
    if "round_robin" in result.tables:
        yield _round_robin(result.tables["round_robin"])


def _matrix(table: pl.DataFrame, figure: str, caption: str) -> Table:
    opponents = table["opponent"].unique(maintain_order=True).to_list()
    shares = table[figure].to_numpy().reshape(-1, len(opponents)).tolist()
    builds = table["build"].gather_every(len(opponents))
    rows = [[build, *map(percent, row)] for build, row in zip(builds, shares, strict=True)]
    return Table(caption, ["build", *opponents], rows, shades=shares)


def _round_robin(table: pl.DataFrame) -> Table:
    caption = "Round robin: how often each build (down) beats each other (across)"
    matrix, rows, shades = _matrix(table, "win", caption), [], []
    for k, (name, *cells) in enumerate(matrix.rows):
        rows.append([f"{k + 1}. {name}", *cells[:k], "", *cells[k + 1 :]])
    for k, row in enumerate(matrix.shades or []):
        shades.append([*row[:k], None, *row[k + 1 :]])
    return Table(caption, ["build", *(str(k + 1) for k in range(len(rows)))], rows, shades=shades)


def _specialties(result: Result) -> Iterator[Block]:
    rows = []
    for row in result.tables["specialties"].iter_rows(named=True):
        numbers = change_text(row, "worth"), change_text(row, "ban_loss")
        verdict = ": ".join(filter(None, (row["verdict"], row["reason"])))
        rows.append([row["specialty"], *numbers, verdict])
    headers = ["specialty", "worth alone", "lost if banned", "verdict"]
    yield Table("Specialties, in points", headers, rows, (0, 3))
    margin, synergies = result.info["margin"], result.tables["synergies"]
    clear = synergies.filter((pl.col("synergy_lo") > margin) | (pl.col("synergy_hi") < -margin))
    rows = [
        [f"{pair['specialty']} + {pair['other']}", change_text(pair, "synergy")]
        for pair in largest(clear, "synergy", 10).iter_rows(named=True)
    ]
    if rows:
        caption = "The strongest synergies: points beyond the sum of the two"
        yield Table(caption, ["pair", "synergy"], rows)


def charts(result: Result, layout: Layout) -> Iterator[Chart]:
    figure, builds = headline(result.summary.columns).name, _best_and_worst(result.summary)
    scale, tables, names = Scale(figure), result.tables, builds["build"].to_list()
    rows = [
        scale.point(build, figure, build["build"], group="lower" if build["tier"] > 1 else "tier 1")
        for build in builds.to_dicts()
    ]
    yield Chart("builds", "Builds, best first", Bars(rows, scale, dots=True))
    if len(tables["matchups"]) > len(result.summary):
        matchups = tables["matchups"].filter(pl.col("build").is_in(names))
        yield _grid("matchups", "Each build against each opponent", matchups, figure, scale)
    if "specialties" in tables:
        yield from _specialty_charts(tables["specialties"], tables["synergies"])
    if "round_robin" in tables:
        best, title = names[:_MOST_ACROSS], "How often each build (down) beats each other (across)"
        duels = tables["round_robin"].filter(
            pl.all_horizontal(pl.col("build", "opponent").is_in(best))
        )
        yield _grid("round-robin", title, duels, "win", Scale("win"))


def _best_and_worst(summary: pl.DataFrame) -> pl.DataFrame:
    if len(summary) <= _MOST_ROWS:
        return summary
    return pl.concat([summary.head(_MOST_ROWS // 2), summary.tail(_MOST_ROWS // 2)])


def _grid(name: str, title: str, table: pl.DataFrame, figure: str, scale: Scale) -> Chart:
    """The table's first column runs down, and its second across."""
    down, across = table.columns[:2]
    rows = [scale.point(r, figure, r[across], group=plain(r[down])) for r in table.to_dicts()]
    return Chart(name, title, HeatMap(rows, scale))


def _specialty_charts(worths: pl.DataFrame, synergies: pl.DataFrame) -> Iterator[Chart]:
    scale = Scale("points over no specialty", signed=True)
    rows = [scale.point(row, "worth", row["specialty"]) for row in worths.to_dicts()]
    yield Chart("specialties", "What each specialty is worth alone", Bars(rows, scale))
    if len(synergies):
        title = "Synergy: the points that a pair is worth beyond the sum of its two"
        yield _grid("synergy", title, synergies, "synergy", Scale("points", signed=True))
