"""The views of compare, rulings, tune, check and diff."""

from collections.abc import Iterator

import polars as pl

from sim.report.blocks import Block, Table, Words, change_text, figure_text
from sim.report.sweep_view import MOST_COLUMNS, Axes, listed
from sim.scenario.syntax.scalars import Span
from sim.scenario.syntax.yaml_tree import written
from sim.store.result import Result
from sim.study.findings import settings_text
from sim.study.stats.figures import headline, is_share, shown
from sim.study.stats.goals import span_text
from sim.wording import listing, percent


def compare_view(result: Result, most_rows: int) -> Iterator[Block]:
    summary, figure = result.summary, headline(result.summary.columns).name
    rows = [
        [str(b["rank"]), str(b["tier"]), b["build"], figure_text(b, figure), change_text(b, "gain")]
        for b in summary.iter_rows(named=True)
    ]
    headers, matchups = ["rank", "tier", "build", figure, "gain"], result.tables["matchups"]
    if several := len(matchups) > len(summary):
        for row, build in zip(rows, summary.iter_rows(named=True), strict=True):
            row.append(f"{percent(build['worst'])} v {build['worst_opponent']}")
    baseline = percent(result.info["baseline"][figure])
    caption = f"Builds, with their gain in points over no specialty ({baseline})"
    yield Table(caption, headers + ["worst"] * several, rows, (2, 5), summary[figure].to_list())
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


def largest(table: pl.DataFrame, column: str, most: int) -> pl.DataFrame:
    return table.sort(pl.col(column).abs(), descending=True, maintain_order=True).head(most)


def rulings_view(result: Result, most_rows: int) -> Iterator[Block]:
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


def tune_view(result: Result, most_rows: int) -> Iterator[Block]:
    cells, exact = result.summary["cell"].to_list(), result.info["method"] == "exact"
    if len(cells) > most_rows:
        cells = result.summary.filter(pl.col("verdict") != "fail")["cell"].to_list()[:most_rows]
        note = f"Showing up to {most_rows} cells that don't fail. All are in --format csv."
        yield Words(note, aside=True)
    aimed_at = result.tables["goals"]["figure"].unique(maintain_order=True).to_list()
    if cells:
        yield listed(Axes(result), cells, "", exact, aimed_at)


def check_view(result: Result, most_rows: int) -> Iterator[Block]:
    goals, rows = result.tables.get("goals", pl.DataFrame()), []
    paths = [path for axis in result.info["axes"] for path in axis]
    if len(goals) > MOST_COLUMNS:
        goals = goals.filter(pl.col("verdict") != "pass").head(most_rows)
    for goal in goals.iter_rows(named=True):
        name, cell = goal["figure"], result.summary.row(goal["cell"], named=True)
        found = shown(name, goal["value"]), span_text(name, Span(goal["low"], goal["high"]))
        trials = f"{cell['trials']:,}" if cell["trials"] else "exact"
        rows.append([goal["verdict"], name, *found, trials, settings_text(cell, paths)])
    if rows:
        headers = ["verdict", "figure", "found", "expected", "trials", "cell" if paths else ""]
        yield Table("", headers, rows, (0, 1, 5))


def diff_view(result: Result, most_rows: int) -> Iterator[Block]:
    settings, paths = result.tables["settings"].fill_null("-"), result.info["paths"]
    if len(settings):
        yield Table("Settings", ["path", "old", "new"], settings.head(most_rows).rows(), (0, 1, 2))
    moves, rows = result.summary.filter("real") if paths else result.summary, []
    if len(moves) > most_rows:
        main = moves.filter(figure=headline(result.summary["figure"]).name)
        moves = largest(main if len(main) else moves, "change", most_rows)
    for move in moves.iter_rows(named=True):
        name, where = move["figure"], [written(move[path]) for path in paths]
        numbers = [shown(name, move[version]) for version in ("old", "new")]
        numbers.append(change_text(move, "change", is_share(name)))
        verdict = "real" if move["real"] else "noise" if move["change"] else "none"
        rows.append([*where, name, *numbers, verdict])
    if rows:
        caption = f"{len(rows)} of {len(result.summary):,} figures; shares change in points"
        text = [*range(len(paths) + 1), len(paths) + 4]
        yield Table(caption, [*paths, "figure", "old", "new", "change", ""], rows, text)
