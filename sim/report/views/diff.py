"""`sim diff`: the settings that changed, and the figures that moved."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from sim.analysis.figures import is_share
from sim.report.blocks import Block, Layout, Table, Words
from sim.report.charts import Bars, Chart, Scale
from sim.report.numbers import change_text, largest
from sim.scenario.syntax.yaml_tree import written
from sim.store.result import SEVERAL, Result
from sim.studies.diff.matchups import SECTIONS, by_opponent, leading_figure, unmatched_figure
from sim.studies.diff.sentences import figure_shown, limit_text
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
    for section, kind in SECTIONS.items():
        if section in result.tables:
            rows = result.tables["matchups"].filter(kind=kind)
            means = result.tables[section].rename({kind: "matchup"})
            yield from _moved(f"{section.title()} that moved", means.filter("real"), kind, most)
            if by_opponent(rows, means):
                yield from _moved("By opponent", rows.filter("real"), "matchup", most)
            yield from _lone(rows, kind, most)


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
    moves = result.summary.filter("real") if paths else result.summary
    which = f"{len(moves):,} of {len(result.summary):,} figures{' really moved' if paths else ''}"
    if len(moves) > most and not paths:
        of_steps = pl.col("figure").str.starts_with("steps.")
        shares = moves.filter(of_steps, ~pl.col("figure").str.ends_with("_mean"))
        moves = pl.concat([moves.filter(~of_steps), largest(shares, "change", most // 2)])
        which = f"{len(moves):,} of {len(result.summary):,} figures"
    elif len(moves) > most:
        main = moves.filter(figure=leading_figure(result.summary["figure"].to_list()))
        moves = largest(main if len(main) else moves, "change", most)
        which += f", and the largest {len(moves)}{' of ' + main['figure'][0] if len(main) else ''}"
        which += " are shown"
    for move in moves.iter_rows(named=True):
        verdict = "real" if move["real"] else "noise" if move["change"] else "none"
        rows.append([*_where(move, paths), *_move(move), verdict])
    if rows:
        caption = f"{which}; {_IN_POINTS}"
        text = [*range(len(paths) + 1), len(paths) + 4]
        yield Table(
            caption, [*_axis_names(result), "figure", "old", "new", "change", ""], rows, text
        )


def _unmatched(
    cells: pl.DataFrame, paths: list[str], axes: list[str], most: int
) -> Iterator[Block]:
    """The cells that only one version has."""
    figure = unmatched_figure(cells, paths)
    for version, caption in (("new", "Cells that came"), ("old", "Cells that went")):
        if len(found := cells.filter(version=version)):
            rows = [
                [*_where(cell, paths), _value(figure, cell[figure])]
                for cell in found.head(most).iter_rows(named=True)
            ]
            cut = f": the first {most} of {len(found):,}" if len(found) > most else ""
            yield Table(caption + cut, [*axes, figure], rows, range(len(paths)))


def _moved(caption: str, matchups: pl.DataFrame, noun: str, most: int) -> Iterator[Block]:
    """Rows of the table `matchups`: the largest moves of shares first, then those of means."""
    if matchups.is_empty():
        return
    shares = pl.Series(map(is_share, matchups["figure"]))
    ranked = matchups.sort(shares, pl.col("change").abs(), descending=True, maintain_order=True)
    rows = [[*_named(row), *_move(row)] for row in ranked.head(most).iter_rows(named=True)]
    cut = f": the largest {most} of {len(matchups):,}" if len(matchups) > most else ""
    names = [*_name_headers(matchups, noun), "figure"]
    headers = [*names, "old", "new", "change"]
    yield Table(f"{caption}{cut}; {_IN_POINTS}", headers, rows, range(len(names)))


def _lone(matchups: pl.DataFrame, noun: str, most: int) -> Iterator[Block]:
    """The rows of the table `matchups` that only one version has."""
    lone = matchups.filter(pl.col("change").is_null())
    for version, caption in (("new", "New matchups"), ("old", "Matchups that are gone")):
        if len(found := lone.drop_nulls(version)):
            rows = [
                [*_named(row), row["figure"], _value(row["figure"], row[version])]
                for row in found.head(most).iter_rows(named=True)
            ]
            cut = f": the first {most} of {len(found):,}" if len(found) > most else ""
            names = [*_name_headers(matchups, noun), "figure"]
            yield Table(caption + cut, [*names, version], rows, range(len(names)))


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
    values = (_value(name, row[version]) for version in ("old", "new"))
    if name == "most":
        return [name, *values, f"{row['change']:+.0f}"]
    return [name, *values, change_text(row, "change", is_share(name))]


def _value(figure: str, value: float | None) -> str:
    return "" if value is None else figure_shown(figure, value)


def charts(result: Result, layout: Layout) -> Iterator[Chart]:
    if result.info["question"] == SEVERAL:
        moved = result.tables["matchups"].filter("real")
        shares = pl.Series(map(is_share, moved["figure"]), dtype=pl.Boolean)
        yield from _matchup_chart("changes", "matchups that moved", moved.filter(shares))
        return
    if (result.summary["change"] != 0).any():
        yield from _figure_chart(result.summary, result.info["paths"], _axis_names(result))
    for section, kind in SECTIONS.items():
        if section in result.tables:
            means = result.tables[section].rename({kind: "matchup"})
            yield from _matchup_chart(section, section, means)


def _figure_chart(moves: pl.DataFrame, paths: list[str], axes: list[str]) -> Iterator[Chart]:
    figure, note = leading_figure(moves["figure"].to_list()), ""
    if paths:
        moves, note = _moved_most(moves.filter(figure=figure), "cells")
    else:
        moves = moves.filter(pl.Series(is_share(n) == is_share(figure) for n in moves["figure"]))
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
