"""`sim diff`: the settings that changed, and the figures that moved."""

from collections.abc import Iterator

import polars as pl

from sim.report.blocks import Block, Table, Words
from sim.report.charts import Bars, Chart, Scale
from sim.report.layout import Layout
from sim.report.numbers import change_text, figure_text, largest
from sim.scenario.syntax.yaml_tree import written
from sim.store.result import Result
from sim.study.stats.figures import headline, is_share, shown

_MOST_BARS = 40


def tables(result: Result, layout: Layout) -> Iterator[Block]:
    settings, paths = result.tables["settings"].fill_null("-"), result.info["paths"]
    if len(settings):
        yield Table(
            "Settings", ["path", "old", "new"], settings.head(layout.most_rows).rows(), (0, 1, 2)
        )
    if len(settings) > layout.most_rows:
        yield Words(f"The first {layout.most_rows} of {len(settings):,} are shown.", aside=True)
    moves, rows = result.summary.filter("real") if paths else result.summary, []
    if len(moves) > layout.most_rows:
        main = moves.filter(figure=headline(result.summary["figure"]).name)
        moves = largest(main if len(main) else moves, "change", layout.most_rows)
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
    if len(unmatched := result.tables.get("unmatched", pl.DataFrame())):
        yield from _unmatched(unmatched, paths, layout.most_rows)


def _unmatched(cells: pl.DataFrame, paths: list[str], most: int) -> Iterator[Block]:
    """The cells that only one version has."""
    figure = headline(cells.columns).name
    for version, caption in (("new", "Cells that came"), ("old", "Cells that went")):
        if len(found := cells.filter(version=version)):
            rows = [
                [*(written(cell[path]) for path in paths), figure_text(cell, figure)]
                for cell in found.head(most).iter_rows(named=True)
            ]
            cut = f": the first {most} of {len(found):,}" if len(found) > most else ""
            yield Table(caption + cut, [*paths, figure], rows, range(len(paths)))


def charts(result: Result, layout: Layout) -> Iterator[Chart]:
    moves, paths = result.summary, result.info["paths"]
    figure = headline(moves["figure"]).name
    note = ""
    if paths:
        moves = moves.filter(figure=figure)
        if len(moves) > _MOST_BARS:
            note = f"Of {len(moves):,} cells, the {_MOST_BARS} that moved most are shown."
        moves = largest(moves, "change", _MOST_BARS)
    else:
        moves = moves.filter(pl.Series(is_share(n) == is_share(figure) for n in moves["figure"]))
    scale = Scale("change, points" if is_share(figure) else "change", is_share(figure), signed=True)
    rows = []
    for move in moves.to_dicts():
        label = ", ".join(written(move[path]) for path in paths) or move["figure"]
        rows.append(scale.point(move, "change", label, group="real" if move["real"] else "noise"))
    title = f"How far {figure} moved, by {' and '.join(paths)}" if paths else "How far each moved"
    yield Chart("changes", title, Bars(rows, scale), note)
