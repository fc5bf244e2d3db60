"""`sim balance`: the change to make, the best few settings, and the builds before and after."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from sim.analysis.figures import section_of
from sim.analysis.goals import span_text
from sim.report.blocks import Block, Code, Layout, Table, Words
from sim.report.charts import Bars, Chart, Point, Scale, scale_of
from sim.report.thinning import MOST_IN_A_CHART, extremes, extremes_note, see_table
from sim.scenario.planning.variants import SECTIONS
from sim.scenario.syntax.yaml_tree import written
from sim.store.result import Result
from sim.studies.balance.balancing import goal_value, short_name
from sim.studies.sweep import FIGHTING
from sim.wording import counted, percent, points


def tables(result: Result, layout: Layout) -> Iterator[Block]:
    info = result.info
    if info["yaml"]:
        what = "To paste" if info["met"] else "The nearest, to paste"
        yield Code(f"{what} in place of the entries of these names", info["yaml"])
        yield _settings(result)
    yield _goals(result.tables["goals"])
    for section, noun in SECTIONS.items():
        if section in result.tables:
            yield from _before_and_after(result.tables[section], section, noun, layout)
    searched = f"{counted(info['settings'], 'setting')} searched"
    yield Words(f"{searched}, by playing {counted(info['plans'], 'distinct plan')}.", aside=True)


def _settings(result: Result) -> Table:
    """Each setting lists only the paths that it changes, as a column for each would not fit."""
    own, labels, rows = result.info["as_written"], result.info["labels"], []
    for row in result.summary.to_dicts():
        changed = (path for path in own if written(row[path]) != written(own[path]))
        change = ", ".join(f"{short_name(path, labels)}={written(row[path])}" for path in changed)
        spread = "" if row["spread"] is None else f"{100 * row['spread']:.1f}"
        rows.append([change or "none", str(row["steps"]), spread, row["verdict"]])
    headers = ["change", "steps", "spread" if rows[0][2] else "", "verdict"]
    caption = "The best settings" if result.info["met"] else "The nearest settings"
    return Table(caption, headers, rows, (0, 3))


def _goals(goals: pl.DataFrame) -> Table:
    rows = [
        [
            _label(goal, "figure"),
            span_text(goal["figure"], goal["low"], goal["high"]),
            *(_extent(goal, when) for when in ("before", "after")),
            goal["verdict"],
        ]
        for goal in goals.to_dicts()
    ]
    return Table("The goals", ["figure", "goal", "before", "after", "verdict"], rows, (0, 1, 4))


def _label(row: dict[str, Any], column: str) -> str:
    return str(row[column]) + (f" ({row['case']})" if "case" in row else "")


def _extent(goal: dict[str, Any], when: str) -> str:
    """From the least to the most, over all that the goal holds for."""
    ends = (goal_value(goal["figure"], goal[f"{when}_{end}"]) for end in ("least", "most"))
    return " to ".join(dict.fromkeys(end.removesuffix(" points") for end in ends))


def _ends(table: pl.DataFrame, most: int) -> pl.DataFrame:
    both = table.select("before", "after").to_numpy()
    return table[extremes(both.min(axis=1), both.max(axis=1), most)]


def _before_and_after(
    table: pl.DataFrame, section: str, noun: str, layout: Layout
) -> Iterator[Block]:
    shown = _ends(table, layout.most_rows // 2)
    rows = [
        [_label(row, noun), percent(row["before"]), percent(row["after"]), points(row["change"])]
        for row in shown.to_dicts()
    ]
    headers, bars = [noun, "before", "after", "change"], shown["after"].to_list()
    yield Table(f"The {section}, before and after", headers, rows, bars=bars)
    yield from see_table(extremes_note(len(shown), len(table), section), section)


def charts(result: Result, layout: Layout) -> Iterator[Chart]:
    goals = result.tables["goals"]
    headline = "win" if result.info["question"] in FIGHTING else "success"
    for section, noun in SECTIONS.items():
        if section in result.tables:
            table, scale = result.tables[section], Scale(headline)
            shown = _ends(table, MOST_IN_A_CHART)
            dots = [_moved_dot(row, _label(row, noun), scale) for row in shown.to_dicts()]
            own = goals.filter(pl.col("figure").is_in([f"{section}.win", f"{section}.success"]))
            title = f"The {section}, before (hollow) and after the change"
            note = extremes_note(len(shown), len(table), section)
            yield Chart(section, title, Bars(dots, scale, dots=True, bounds=_bounds(own)), note)
    for (name,), own in goals.partition_by("figure", as_dict=True).items():
        if not section_of(name):
            scale, rows = scale_of(name), own.with_columns(after="value", before="before_least")
            rows = _ends(rows.drop_nulls(["before", "after"]), MOST_IN_A_CHART)
            dots = [_moved_dot(row, row.get("case", name), scale) for row in rows.to_dicts()]
            title = f"{scale.title}, before (hollow) and after the change"
            if dots:
                yield Chart(name, title, Bars(dots, scale, dots=True, bounds=_bounds(own)))


def _moved_dot(row: dict[str, Any], label: str, scale: Scale) -> Point:
    text = " → ".join(dict.fromkeys(scale.text(row[when]) for when in ("before", "after")))
    return scale.point(row, "after", label) | {"before": row["before"], "text": text}


def _bounds(goals: pl.DataFrame) -> list[float]:
    ends = pl.concat([goals["low"], goals["high"]])
    return ends.filter(ends.is_finite()).unique(maintain_order=True).to_list()
