"""`sim ratings`: the counts and the costs, as a rulebook would print them, and the rule's test."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import polars as pl

from sim.report.blocks import Block, Layout, Table, Words
from sim.report.charts import Bars, Chart, HeatMap, Scale
from sim.report.numbers import figure_text
from sim.report.thinning import ends, evenly
from sim.store.result import Result
from sim.studies.ratings.rating import goal_text
from sim.wording import percent, plain

_MOST_GROUPS = 12  # in the table
_MOST_ROWS, _MOST_DOTS = 120, 40  # of charts


def tables(result: Result, layout: Layout) -> Iterator[Block]:
    costs, mixed, grades = result.tables["costs"], result.tables["mixed"], _grades(result)
    shown = _some(costs, "cost", layout.most_rows)
    for grade, bounds in grades.items():
        yield _counts(_of_grade(result.summary, grade), shown, grade, goal_text(bounds))
    if len(shown) < len(costs):
        yield Words(f"{_note(len(shown), len(costs))} --format markdown has all.", aside=True)
    by_cost = groupby(
        costs.to_dicts(), lambda row: f"{row['cost']:,}" if row["cost"] else row["verdict"]
    )
    rows = [[cost, ", ".join(row["monster"] for row in same)] for cost, same in by_cost]
    yield Table("What each monster costs", ["cost", "monsters"], rows, (1,))
    budgets = [_of_grade(result.tables["budgets"], grade) for grade in grades]
    rows = [
        [
            str(size),
            *(f"{own['budget'][k]:,}" if own["budget"][k] else "" for own in budgets),
            party,
        ]
        for k, (size, party) in enumerate(budgets[0].select("size", "party").rows())
    ]
    yield Table("The budget of a fight", ["heroes", *grades, "party"], rows, (len(grades) + 1,))
    if len(mixed):
        yield _mixed(mixed, with_grades=len(grades) > 1)


def _grades(result: Result) -> dict[str, dict[str, float]]:
    """A saved result may have no grades, but only a goal for `win`."""
    return result.info.get("grades") or {"fair": {"win": result.info["goal"]}}


def _of_grade(table: pl.DataFrame, grade: str) -> pl.DataFrame:
    return table.filter(grade=grade) if "grade" in table else table


def _counts(summary: pl.DataFrame, monsters: pl.DataFrame, grade: str, goal: str) -> Table:
    counts, sizes = summary.partition_by("monster", as_dict=True), summary["size"].unique().sort()
    rows = [
        [monster, *map(_count_text, counts[monster,].to_dicts()), verdict or ""]
        for monster, verdict in monsters.select("monster", "verdict").rows()
    ]
    headers = ["monster", *map(str, sizes), "note" if any(row[-1] for row in rows) else ""]
    caption = f"{grade.capitalize()}, {goal}: the most for so many heroes"
    if "any_hero_falls" in summary:
        caption += " (and how often a hero falls)"
    return Table(caption, headers, rows, (0, len(sizes) + 1))


def _count_text(row: dict[str, Any]) -> str:
    if row["at_limit"]:
        return "no limit found"
    falls = row.get("any_hero_falls")
    return str(row["most"]) + ("" if falls is None else f" ({_whole_percent(falls)})")


def _whole_percent(share: float) -> str:
    return "<1%" if share < 0.01 else ">99%" if share > 0.99 else percent(share, 0)


def _mixed(mixed: pl.DataFrame, with_grades: bool) -> Table:
    """The hardest and the easiest groups, and any that best play does better against."""
    searched = mixed.filter(pl.col("win_best") > pl.col("win") if "win_best" in mixed else False)
    shown = pl.concat([ends(mixed, "win", _MOST_GROUPS), searched]).unique(maintain_order=True)
    shown = shown.sort("win", maintain_order=True)
    words = ["group", "grade"] if with_grades else ["group"]
    shares = {"win": "win", "any_hero_falls": "a hero falls", "win_best": "win at best"}
    shares = {name: heading for name, heading in shares.items() if name in mixed}
    if searched.is_empty():
        shares.pop("win_best", None)
    rows = [
        [str(g["size"]), *(g[name] for name in words), *(figure_text(g, name) for name in shares)]
        for g in shown.to_dicts()
    ]
    is_all = len(shown) == len(mixed)
    which = "Mixed groups" if is_all else "Some mixed groups, from hardest to easiest,"
    caption = f"{which} that fill a budget, sampled {mixed['trials'][0]:,} times each"
    headers = ["heroes", *words, *shares.values()]
    return Table(caption, headers, rows, range(1, len(words) + 1), shown["win"].to_list())


def _some(table: pl.DataFrame, sorted_by: str, most: int) -> pl.DataFrame:
    values = table[sorted_by].fill_null(strategy="max").to_numpy()
    return table[evenly(values, values, most)]


def _note(shown: int, total: int, noun: str = "monsters") -> str:
    return f"Of {total:,} {noun}, {shown:,} are shown, evenly spaced." if shown < total else ""


def charts(result: Result, layout: Layout) -> Iterator[Chart]:
    costs, mixed = result.tables["costs"], result.tables["mixed"]
    shown = _some(costs, "cost", _MOST_ROWS)
    scale, note = Scale("cost", share=False), _note(len(shown), len(costs))
    points = [
        scale.point(row, "cost", row["monster"], group=row["verdict"] or "as the rule says")
        for row in shown.drop_nulls("cost").to_dicts()
    ]
    if points:
        yield Chart("costs", "What each monster costs", Bars(points, scale), note)
    if len(mixed):
        groups, scale = _some(mixed, "win", _MOST_DOTS), Scale("win")
        points = [scale.point(g, "win", f"{g['size']} v {g['group']}") for g in groups.to_dicts()]
        bounds = [goal["win"] for goal in _grades(result).values() if "win" in goal]
        dots = Bars(points, scale, dots=True, bounds=bounds)
        title = "Mixed groups at the budget of so many heroes, which the fit never saw"
        yield Chart("mixed", title, dots, _note(len(groups), len(mixed), "groups"))
    scale = Scale("most", share=False)
    for number, grade in enumerate(_grades(result), 1):
        counts = _of_grade(result.summary, grade).partition_by("monster", as_dict=True)
        points = [
            scale.point(row, "most", row["size"], group=plain(monster))
            for monster in shown["monster"]
            for row in counts[monster,].filter(~pl.col("at_limit")).to_dicts()
        ]
        name, title = f"counts-{number}" if number > 1 else "counts", f"The most that are {grade}"
        if points:
            yield Chart(name, title, HeatMap(points, scale, across="heroes"), note)
