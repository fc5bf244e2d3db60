"""The views of compare, rulings, tune, check and diff."""

from collections.abc import Iterator

import polars as pl

from sim.report.blocks import Block, Table, Words, change_text, figure_text
from sim.report.sweep_view import MOST_COLUMNS, Axes, listed
from sim.scenario.scalars import Span
from sim.store.result import Result
from sim.study.figures import headline, is_share, shown
from sim.study.findings import settings_text
from sim.study.goals import span_text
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
    matrix = _matrix(
        table, "win", "Round robin: how often each build (down) beats each other (across)"
    )
    numbers = [str(k + 1) for k in range(len(matrix.rows))]
    rows = [[f"{k}. {row[0]}", *row[1:]] for k, row in zip(numbers, matrix.rows, strict=True)]
    return matrix._replace(headers=["build", *numbers], rows=rows)


def _specialties(result: Result) -> Iterator[Block]:
    rows = [
        [
            s["specialty"],
            change_text(s, "worth"),
            change_text(s, "ban_loss"),
            ": ".join(filter(None, (s["verdict"], s["reason"]))),
        ]
        for s in result.tables["specialties"].iter_rows(named=True)
    ]
    yield Table(
        "Specialties, in points",
        ["specialty", "worth alone", "lost if banned", "verdict"],
        rows,
        (0, 3),
    )
    margin = result.info["margin"]
    clear = result.tables["synergies"].filter(
        (pl.col("synergy_lo") > margin) | (pl.col("synergy_hi") < -margin)
    )
    if len(clear):
        strongest = clear.sort(pl.col("synergy").abs(), descending=True, maintain_order=True).head(
            10
        )
        rows = [
            [f"{p['specialty']} + {p['other']}", change_text(p, "synergy")]
            for p in strongest.iter_rows(named=True)
        ]
        yield Table(
            "The strongest synergies: points beyond the sum of the two", ["pair", "synergy"], rows
        )


def rulings_view(result: Result, most_rows: int) -> Iterator[Block]:
    figure, real = headline(result.summary.columns).name, result.summary.filter("real")
    if len(real):
        rows = [
            [r["path"], r["value"], figure_text(r, figure), change_text(r, "change")]
            for r in real.iter_rows(named=True)
        ]
        sizes = abs(real["change"].to_numpy())
        yield Table(
            "",
            ["path", "value", figure, "change, points"],
            rows,
            (0, 1),
            (sizes / sizes.max()).tolist(),
        )
    idle = (
        result.summary.filter(~pl.col("real"))
        .group_by("path", maintain_order=True)
        .agg("value")
        .rows()
    )
    if idle:
        names = listing((f"{path}={'|'.join(values)}" for path, values in sorted(idle)), most=1000)
        yield Words(
            f"No effect{'' if result.info['method'] == 'exact' else ' beyond noise'}: {names}."
        )


def tune_view(result: Result, most_rows: int) -> Iterator[Block]:
    axes, cells = Axes(result), result.summary["cell"]
    if len(cells) > most_rows:
        cells = result.summary.filter(pl.col("verdict") != "fail")["cell"]
        yield Words(
            f"Showing up to {most_rows} cells that don't fail. All are in --format csv.", aside=True
        )
    aimed_at = result.tables["goals"]["figure"].unique(maintain_order=True).to_list()
    if len(cells):
        yield listed(
            axes, cells.head(most_rows).to_list(), "", result.info["method"] == "exact", aimed_at
        )


def check_view(result: Result, most_rows: int) -> Iterator[Block]:
    goals, paths = (
        result.tables.get("goals", pl.DataFrame()),
        [p for axis in result.info["axes"] for p in axis],
    )
    if len(goals) > MOST_COLUMNS:
        goals = goals.filter(pl.col("verdict") != "pass").head(most_rows)
    rows = []
    for goal in goals.iter_rows(named=True):
        name, cell = goal["figure"], result.summary.row(goal["cell"], named=True)
        found = [shown(name, goal["value"]), span_text(name, Span(goal["low"], goal["high"]))]
        trials = f"{cell['trials']:,}" if cell["trials"] else "exact"
        rows.append(
            [goal["verdict"], name, *found, trials, *[settings_text(cell, paths)] * bool(paths)]
        )
    if rows:
        yield Table(
            "",
            ["verdict", "figure", "found", "expected", "trials", *["cell"] * bool(paths)],
            rows,
            (0, 1, 5),
        )


def diff_view(result: Result, most_rows: int) -> Iterator[Block]:
    settings, paths = result.tables["settings"].fill_null("-"), result.info["paths"]
    if len(settings):
        yield Table("Settings", ["path", "old", "new"], settings.head(most_rows).rows(), (0, 1, 2))
    moves = result.summary.filter("real") if paths else result.summary
    if len(moves) > most_rows:
        moves = moves.filter(figure=headline(moves["figure"].to_list() + ["mean"]).name)
        moves = moves.sort(pl.col("change").abs(), descending=True, maintain_order=True).head(
            most_rows
        )
    rows = []
    for move in moves.iter_rows(named=True):
        name = move["figure"]
        numbers = [
            shown(name, move["old"]),
            shown(name, move["new"]),
            change_text(move, "change", is_share(name)),
        ]
        verdict = "real" if move["real"] else "noise" if move["change"] else "none"
        rows.append([*(str(move[path]) for path in paths), name, *numbers, verdict])
    if rows:
        caption = (
            f"Figures, with changes of shares in points ({len(rows)} of {len(result.summary):,})"
        )
        text = [*range(len(paths) + 1), len(paths) + 4]
        yield Table(caption, [*paths, "figure", "old", "new", "change", ""], rows, text)
