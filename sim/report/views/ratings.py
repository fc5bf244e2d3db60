"""`sim ratings`: the counts and the costs, as a rulebook would print them, and the rule's test."""

from collections.abc import Iterator
from itertools import groupby

import polars as pl

from sim.report.blocks import Block, Layout, Table, Words
from sim.report.charts import Bars, Chart, HeatMap, Scale
from sim.report.numbers import evenly, figure_text
from sim.report.views.ranked import ends
from sim.store.result import Result
from sim.wording import plain

_MOST_GROUPS = 12  # in the table
_MOST_ROWS, _MOST_DOTS = 120, 40  # of charts


def tables(result: Result, layout: Layout) -> Iterator[Block]:
    costs, budgets, mixed = (result.tables[name] for name in ("costs", "budgets", "mixed"))
    yield from _counts(result, layout.most_rows)
    rows = [
        [f"{cost:,}", ", ".join(monster for monster, _ in same)]
        for cost, same in groupby(costs.select("monster", "cost").rows(), key=lambda row: row[1])
    ]
    yield Table("What each monster costs", ["cost", "monsters"], rows, (1,))
    rows = [[str(size), f"{budget:,}", party] for size, budget, party in budgets.rows()]
    yield Table("The budget of a fair fight", ["heroes", "budget", "party"], rows, (2,))
    if len(mixed):
        shown = ends(mixed, "win", _MOST_GROUPS)
        rows = [[str(g["size"]), g["group"], figure_text(g, "win")] for g in shown.to_dicts()]
        which = (
            "The hardest and easiest mixed groups" if len(shown) < len(mixed) else "Mixed groups"
        )
        caption = f"{which} at that budget, sampled {mixed['trials'][0]:,} times each"
        yield Table(caption, ["heroes", "group", "win"], rows, (1,), shown["win"].to_list())


def _counts(result: Result, most_rows: int) -> Iterator[Block]:
    costs, sizes = result.tables["costs"], result.tables["budgets"]["size"]
    counts, shown = (
        result.summary.partition_by("monster", as_dict=True),
        _some(costs, "cost", most_rows),
    )
    rows = []
    for monster, verdict in shown.select("monster", "verdict").rows():
        own = counts[monster,].select("most", "at_limit").rows()
        cells = [f"{most}+" if at_limit else str(most) for most, at_limit in own]
        rows.append([monster, *cells, verdict or ""])
    headers = ["monster", *map(str, sizes), "note" if any(row[-1] for row in rows) else ""]
    caption = f"The most that so many heroes beat {100 * result.info['goal']:g}% of the time"
    yield Table(caption, headers, rows, (0, len(sizes) + 1))
    if len(shown) < len(costs):
        yield Words(f"{_note(len(shown), len(costs))} --format markdown has all.", aside=True)


def _some(table: pl.DataFrame, sorted_by: str, most: int) -> pl.DataFrame:
    values = table[sorted_by].to_numpy()
    return table[evenly(values, values, most)]


def _note(shown: int, total: int, noun: str = "monsters") -> str:
    return f"Of {total:,} {noun}, {shown:,} are shown, evenly spaced." if shown < total else ""


def charts(result: Result, layout: Layout) -> Iterator[Chart]:
    costs, mixed = result.tables["costs"], result.tables["mixed"]
    shown = _some(costs, "cost", _MOST_ROWS)
    scale, note = Scale("cost", share=False), _note(len(shown), len(costs))
    points = [
        scale.point(row, "cost", row["monster"], group=row["verdict"] or "as the rule says")
        for row in shown.to_dicts()
    ]
    yield Chart("costs", "What each monster costs", Bars(points, scale), note)
    if len(mixed):
        groups, scale = _some(mixed, "win", _MOST_DOTS), Scale("win")
        points = [scale.point(g, "win", f"{g['size']} v {g['group']}") for g in groups.to_dicts()]
        dots = Bars(points, scale, dots=True, bounds=[result.info["goal"]])
        title = "Mixed groups at the budget of so many heroes, which the fit never saw"
        yield Chart("mixed", title, dots, _note(len(groups), len(mixed), "groups"))
    counts, scale = result.summary.partition_by("monster", as_dict=True), Scale("most", share=False)
    points = [
        scale.point(row, "most", row["size"], group=plain(monster))
        for monster in shown["monster"]
        for row in counts[monster,].to_dicts()
    ]
    heat_map = HeatMap(points, scale, across="heroes")
    yield Chart("counts", "The most that make a fair fight", heat_map, note)
