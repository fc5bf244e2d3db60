"""The charts of compare, rulings and diff."""

from collections.abc import Iterator

import polars as pl

from sim.report.page import marks
from sim.report.page.marks import Chart, Scale
from sim.report.study_views import largest
from sim.scenario.syntax.yaml_tree import written
from sim.store.result import Result
from sim.study.stats.figures import headline, is_share
from sim.wording import percent, plain

_MOST_ROWS, _MOST_ACROSS = 120, 40


def compare_charts(result: Result) -> Iterator[Chart]:
    figure, builds = headline(result.summary.columns).name, _best_and_worst(result.summary)
    scale, tables, shown = Scale(figure), result.tables, builds["build"].to_list()
    rows = [
        scale.point(build, figure, build["build"], group="lower" if build["tier"] > 1 else "tier 1")
        for build in builds.to_dicts()
    ]
    yield Chart("builds", "Builds, best first", marks.bars(rows, scale, dots=True))
    if len(tables["matchups"]) > len(result.summary):
        matchups = tables["matchups"].filter(pl.col("build").is_in(shown))
        yield _grid("matchups", "Each build against each opponent", matchups, figure, scale)
    if "specialties" in tables:
        yield from _specialties(tables["specialties"], tables["synergies"])
    if "round_robin" in tables:
        best, title = shown[:_MOST_ACROSS], "How often each build (down) beats each other (across)"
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
    return marks.heat_map(name, title, rows, scale)


def _specialties(worths: pl.DataFrame, synergies: pl.DataFrame) -> Iterator[Chart]:
    scale = Scale("points over no specialty", signed=True)
    rows = [scale.point(row, "worth", row["specialty"]) for row in worths.to_dicts()]
    yield Chart("specialties", "What each specialty is worth alone", marks.bars(rows, scale))
    if len(synergies):
        title = "Synergy: the points that a pair is worth beyond the sum of its two"
        yield _grid("synergy", title, synergies, "synergy", Scale("points", signed=True))


def rulings_charts(result: Result) -> Iterator[Chart]:
    figure, real = headline(result.summary.columns).name, result.summary.filter("real")
    scale, rows = Scale(f"change in {figure}, points", signed=True), []
    for row in (real if len(real) else result.summary).to_dicts():
        group = "ruling" if row["path"].startswith("rules.") else "tactic"
        rows.append(
            scale.point(row, "change", f"{_short(row['path'])}: {row['value']}", group=group)
        )
    title = f"What each alternative would change, from {percent(result.info['baseline'][figure])}"
    yield Chart("tornado", title, marks.bars(rows, scale))


def _short(path: str) -> str:
    """`heroes target` for fight.tactics.heroes.target."""
    words = [word for word in path.split(".")[1:] if word != "tactics"]
    return " ".join(words).replace("steps", "step")


def diff_charts(result: Result) -> Iterator[Chart]:
    moves, paths = result.summary, result.info["paths"]
    figure = headline(moves["figure"]).name
    if paths:
        moves = largest(moves.filter(figure=figure), "change", _MOST_ACROSS)
    else:
        moves = moves.filter(pl.Series(is_share(n) == is_share(figure) for n in moves["figure"]))
    scale = Scale("change, points" if is_share(figure) else "change", is_share(figure), signed=True)
    rows = []
    for move in moves.to_dicts():
        label = ", ".join(written(move[path]) for path in paths) or move["figure"]
        rows.append(scale.point(move, "change", label, group="real" if move["real"] else "noise"))
    title = f"How far {figure} moved, by {' and '.join(paths)}" if paths else "How far each moved"
    yield Chart("changes", title, marks.bars(rows, scale))
