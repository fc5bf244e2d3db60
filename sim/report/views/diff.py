"""`sim diff`: the settings that changed, and the figures that moved."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from sim.analysis.figures import FAIR_COUNT, is_share
from sim.analysis.tables import rows_of_shares
from sim.report.blocks import Block, Layout, Table, Words
from sim.report.charts import Bars, Chart, Scale
from sim.report.numbers import change_text, value_text
from sim.report.thinning import largest
from sim.scenario.syntax.yaml_tree import written
from sim.store.result import SEVERAL, Result
from sim.studies.diff.matchups import SECTIONS, by_opponent, leading_figure, unmatched_figure
from sim.studies.diff.sentences import limit_text
from sim.studies.findings import axis_name
from sim.wording import listing

_MOST_BARS = 40
_IN_POINTS = "shares change in points"


def tables(result: Result, layout: Layout) -> Iterator[Block]:
    most = layout.most_rows
    if result.info["question"] == SEVERAL:
        yield from _pull_request(result, most)
        return
    yield from _settings(result.tables["settings"], most)
    yield from _figures(result, most)
    if len(unmatched := result.tables.get("unmatched", pl.DataFrame())):
        yield from _unmatched(unmatched, result.info["paths"], _axis_names(result), most)
    for section, kind, means in _sections(result):
        rows = result.tables["matchups"].filter(kind=kind)
        yield from _moved(f"{section.title()} that moved", means.filter("real"), kind, most)
        if by_opponent(rows, means):
            yield from _moved("By opponent", rows.filter("real"), "matchup", most)
        yield from _lone(rows, kind, most)


def _sections(result: Result) -> Iterator[tuple[str, str, pl.DataFrame]]:
    """Each section that was compared, the word for one of its matchups, and its table."""
    for section, kind in SECTIONS.items():
        if section in result.tables:
            yield section, kind, result.tables[section].rename({kind: "matchup"})


def _pull_request(result: Result, most: int) -> Iterator[Block]:
    """What moved most, then what is new, and only then the rest."""
    rows, limit = result.tables["matchups"], result.info.get("fail_over")
    if limit is None:
        yield from _moved("Moved", rows.filter("real"), "matchup", most)
    else:
        caption = f"Moved by over {limit_text(limit, rows)}"
        yield from _moved(caption, rows.filter("over"), "matchup", most)
    yield from _lone(rows, "matchup", most)
    yield from _files(result.tables["files"])
    if limit is not None:
        yield from _moved("Moved by less", rows.filter("real", over=False), "matchup", most)
    yield from _settings(result.tables["settings"], most)


def _settings(settings: pl.DataFrame, most: int) -> Iterator[Block]:
    """A change to an included file is listed once, however many scenarios include that."""
    if "file" in settings:
        count, first = pl.len(), pl.col("file").first()
        where = pl.when(count == 1).then(first).otherwise(pl.format("{} scenarios", count))
        settings = settings.group_by("path", "old", "new", maintain_order=True).agg(**{"in": where})
    if len(settings):
        rows = settings.fill_null("-").head(most).rows()
        yield Table("Settings", settings.columns, rows, range(settings.width))
    if len(settings) > most:
        yield Words(f"The first {most} of {len(settings):,} are shown.", aside=True)


def _figures(result: Result, most: int) -> Iterator[Block]:
    paths, rows = result.info["paths"], []
    moves, which = (_of_a_sweep if paths else _of_one_cell)(result.summary, most)
    for move in moves.iter_rows(named=True):
        verdict = "real" if move["real"] else "noise" if move["change"] else "none"
        rows.append([*_where(move, paths), *_move(move), verdict])
    if rows:
        headers = [*_axis_names(result), "figure", "old", "new", "change", ""]
        text_columns = [*range(len(paths) + 1), len(headers) - 1]
        yield Table(f"{which}; {_IN_POINTS}", headers, rows, text_columns)


def _of_one_cell(summary: pl.DataFrame, most: int) -> tuple[pl.DataFrame, str]:
    """The rows to show, and their caption. Of many steps, only the largest moves of shares stay."""
    moves, of_steps = summary, pl.col("figure").str.starts_with("steps.")
    if len(summary) > most:
        shares = summary.filter(of_steps, rows_of_shares(summary))
        moves = pl.concat([summary.filter(~of_steps), largest(shares, "change", most // 2)])
    return moves, f"{len(moves):,} of {len(summary):,} figures"


def _of_a_sweep(summary: pl.DataFrame, most: int) -> tuple[pl.DataFrame, str]:
    """The real moves, and their caption. Of many, only the largest of the main figure stay."""
    moves = summary.filter("real")
    caption = f"{len(moves):,} of {len(summary):,} figures really moved"
    if len(moves) <= most:
        return moves, caption
    figure = leading_figure(summary["figure"].to_list())
    main = moves.filter(figure=figure)
    moves = largest(main if len(main) else moves, "change", most)
    which = f" of {figure}" if len(main) else ""
    return moves, f"{caption}, and the largest {len(moves)}{which} are shown"


def _unmatched(
    cells: pl.DataFrame, paths: list[str], axes: list[str], most: int
) -> Iterator[Block]:
    """The cells that only one version has."""
    figure = unmatched_figure(cells, paths)
    for version, caption in (("new", "Cells that came"), ("old", "Cells that went")):
        if len(found := cells.filter(version=version)):
            rows = [
                [*_where(cell, paths), value_text(figure, cell[figure])]
                for cell in found.head(most).iter_rows(named=True)
            ]
            yield Table(
                _cut(caption, "first", most, found), [*axes, figure], rows, range(len(paths))
            )


def _moved(caption: str, matchups: pl.DataFrame, noun: str, most: int) -> Iterator[Block]:
    """Rows of the table `matchups`: the largest moves of shares first, then those of means."""
    if matchups.is_empty():
        return
    shares = rows_of_shares(matchups)
    ranked = matchups.sort(shares, pl.col("change").abs(), descending=True, maintain_order=True)
    rows = [[*_named(row), *_move(row)] for row in ranked.head(most).iter_rows(named=True)]
    names = [*_name_headers(matchups, noun), "figure"]
    headers = [*names, "old", "new", "change"]
    caption = _cut(caption, "largest", most, matchups)
    yield Table(f"{caption}; {_IN_POINTS}", headers, rows, range(len(names)))


def _lone(matchups: pl.DataFrame, noun: str, most: int) -> Iterator[Block]:
    """The rows of the table `matchups` that only one version has."""
    lone = matchups.filter(pl.col("change").is_null())
    for version, caption in (("new", "New matchups"), ("old", "Matchups that are gone")):
        if len(found := lone.drop_nulls(version)):
            rows = [
                [*_named(row), row["figure"], value_text(row["figure"], row[version])]
                for row in found.head(most).iter_rows(named=True)
            ]
            names = [*_name_headers(matchups, noun), "figure"]
            yield Table(
                _cut(caption, "first", most, found), [*names, version], rows, range(len(names))
            )


def _files(files: pl.DataFrame) -> Iterator[Block]:
    """The scenarios that came, went or were renamed, and those with something left out."""
    rows = []
    for file, status, old_file, note in files.iter_rows():
        if note or status not in ("changed", "unchanged"):
            what = f"renamed from {old_file}" if status == "renamed" else status
            rows.append([file, what, note or ""])
    if rows:
        headers = ["scenario", "status", "note" if files["note"].count() else ""]
        yield Table("Scenarios", headers, rows, (0, 1, 2))


def _cut(caption: str, which: str, most: int, rows: pl.DataFrame) -> str:
    """The caption, which says how many rows are shown if that is not all."""
    return f"{caption}: the {which} {most} of {len(rows):,}" if len(rows) > most else caption


def _name_headers(matchups: pl.DataFrame, noun: str) -> list[str]:
    return ["scenario", noun] if "file" in matchups else [noun]


def _named(row: dict[str, Any]) -> list[str]:
    if "file" not in row:
        return [row["matchup"]]
    kind = "" if row["kind"] == "cell" else f"{row['kind']} "
    return [row["file"], kind + row["matchup"]]


def _axis_names(result: Result) -> list[str]:
    return [axis_name([path], result.record.labels) for path in result.info["paths"]]


def _where(row: dict[str, Any], paths: list[str]) -> list[str]:
    """A cell's swept values. It has none for a path that only the other version sweeps."""
    return ["-" if row[path] is None else written(row[path]) for path in paths]


def _move(row: dict[str, Any]) -> list[str]:
    name = row["figure"]
    values = (value_text(name, row[version]) for version in ("old", "new"))
    if name == FAIR_COUNT:
        return [name, *values, f"{row['change']:+.0f}"]
    return [name, *values, change_text(row, "change", is_share(name))]


def charts(result: Result, layout: Layout) -> Iterator[Chart]:
    if result.info["question"] == SEVERAL:
        moved = result.tables["matchups"].filter("real")
        shares = moved.filter(rows_of_shares(moved))
        yield from _matchup_chart("changes", "matchups that moved", shares)
        return
    if (result.summary["change"] != 0).any():
        yield from _figure_chart(result.summary, result.info["paths"], _axis_names(result))
    for section, _, means in _sections(result):
        yield from _matchup_chart(section, section, means)


def _figure_chart(moves: pl.DataFrame, paths: list[str], axes: list[str]) -> Iterator[Chart]:
    figure, note = leading_figure(moves["figure"].to_list()), ""
    if paths:
        moves, note = _moved_most(moves.filter(figure=figure), "cells")
    else:
        moves = moves.filter(rows_of_shares(moves) == is_share(figure))
        moves, note = _moved_most(moves, "figures") if len(moves) > _MOST_BARS else (moves, "")
    labels = [", ".join(_where(move, paths)) or move["figure"] for move in moves.to_dicts()]
    title = f"How far {figure} moved, by {listing(axes)}" if paths else "How far each moved"
    if labels:
        yield Chart("changes", title, _bars(moves, labels, is_share(figure)), note)


def _matchup_chart(name: str, what: str, matchups: pl.DataFrame) -> Iterator[Chart]:
    moves, note = _moved_most(matchups, what)
    labels, figures = [": ".join(_named(row)) for row in moves.to_dicts()], moves["figure"]
    if figures.n_unique() > 1:
        labels = [f"{label} ({figure})" for label, figure in zip(labels, figures, strict=True)]
    if labels:
        title = f"Changes in {listing(dict.fromkeys(figures))}, of the {what}"
        yield Chart(name, title, _bars(moves, labels, is_share(figures[0])), note)


def _moved_most(moves: pl.DataFrame, what: str) -> tuple[pl.DataFrame, str]:
    """The rows that a chart has room for, and its note on the rest."""
    if len(moves) <= _MOST_BARS:
        return largest(moves, "change", _MOST_BARS), ""
    shown = largest(moves.filter(pl.col("change") != 0), "change", _MOST_BARS)
    return shown, f"Of {len(moves):,} {what}, the {len(shown)} that moved most are shown."


def _bars(moves: pl.DataFrame, labels: list[str], share: bool) -> Bars:
    scale = Scale("change, points" if share else "change", share, signed=True)
    points = [
        scale.point(move, "change", label, group="real" if move["real"] else "noise")
        for move, label in zip(moves.to_dicts(), labels, strict=True)
    ]
    return Bars(points, scale)
