"""What `sim balance` says in words."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from sim.analysis.figures import shown
from sim.analysis.goals import span_text
from sim.engine.runtime.arrays import Array
from sim.execution.variant_goals import section_of
from sim.scenario.syntax.scalars import Span
from sim.scenario.syntax.yaml_tree import written
from sim.studies.balance.judging import Panel, knobs_that_affect
from sim.studies.balance.search import MOST_SETTINGS, Answer, Search
from sim.studies.balance.settings import Settings
from sim.studies.findings import axis_name
from sim.wording import counted, listing, percent, points

_SINGULAR = {"builds": "build", "parties": "party"}


def short_name(path: str, labels: Mapping[str, str]) -> str:
    """What sentences and tables call a swept path."""
    name = axis_name([path], labels)
    return name if path in labels else name.removeprefix("specialties.")


def goal_value(name: str, value: float) -> str:
    """A goal's figure. A spread or a worth is in points."""
    if not section_of(name):
        return shown(name, value)
    if name.endswith(".worth"):
        return f"{points(value)} points"
    return f"{100 * value:.1f} points" if name.endswith(".spread") else percent(value)


def goal_range(name: str, low: float, high: float) -> str:
    return span_text("win" if section_of(name) else name, Span(low, high))


def balance_findings(
    search: Search, answers: list[Answer], tables: Mapping[str, pl.DataFrame], is_exact: bool
) -> Iterator[str]:
    settings, panels, best = search.settings, search.searching.panels, answers[0]
    change, outcome = _change_text(settings, best.setting), _outcome(panels, best, tables)
    among = counted(search.considered, "setting")
    if best.verdict == "pass" and not change:
        yield f"Nothing needs to change: as written, {outcome}."
        return
    if best.verdict == "pass":
        yield f"Make {change}, and {outcome}."
        fewest = f"none {'meets' if is_exact else 'is shown to meet'} the goals with fewer changes"
        if close := [answer for answer in answers if answer.verdict == "undecided"]:
            simpler = _change_text(settings, close[0].setting, "to make ") or "the file as it is"
            fewest = f"a simpler one is too close to call: {simpler}"
        yield f"Of {among}, {fewest}.{'' if is_exact else ' The answer held on fresh dice.'}"
    else:
        meets = "meets" if all(a.verdict == "fail" for a in answers) else "is shown to meet"
        nearest = f"to make {change}" if change else "the file as it is"
        yield f"None of {among} {meets} the goals. The nearest is {nearest}: {outcome}."
        yield " ".join(_obstacles(settings, panels, best, tables))
    if not search.is_full:
        yield (
            f"The search was local, as {settings.count:,} settings is more than "
            f"{MOST_SETTINGS:,}. A better one may exist: sweep fewer values to be sure."
        )


def _change_text(settings: Settings, setting: Array, verb: str = "") -> str:
    pairs = (pair for knob in settings.knobs for pair in zip(knob.paths, knob.in_file, strict=True))
    before, labels, said = {path.text: value for path, value in pairs}, settings.cells.labels, []
    for path, value in settings.changes(setting):
        now = "" if before[path.text] is None else f" (now {written(before[path.text])})"
        said.append(f"{short_name(path.text, labels)} {written(value)}{now}")
    return verb + listing(said, 12) if said else ""


def _outcome(panels: list[Panel], answer: Answer, tables: Mapping[str, pl.DataFrame]) -> str:
    return listing(_panel_text(panel, answer, tables) for panel in panels)


def _panel_text(panel: Panel, answer: Answer, tables: Mapping[str, pl.DataFrame]) -> str:
    if not panel.is_section:
        value = tables["goals"].filter(figure=panel.name)["value"][0]
        return f"{panel.name} is {shown(panel.name, value)}"
    table = tables[panel.name]
    after = table["after"].to_numpy()
    if len(table) == 1:
        return f"the one {_SINGULAR[panel.name]} has {panel.variants.figure} {percent(after[0])}"
    extent = f"{percent(after.min())} to {percent(after.max())}"
    if "hero" in table and table["hero"].n_unique() > 1:
        return f"each hero's builds lie within {100 * answer.spread:.1f} points ({extent} in all)"
    width = f"{100 * (after.max() - after.min()):.1f} points"
    return f"all {len(table):,} {panel.name} lie within {width} ({extent})"


def _obstacles(
    settings: Settings, panels: list[Panel], best: Answer, tables: Mapping[str, pl.DataFrame]
) -> Iterator[str]:
    """The goals that the nearest setting misses, and what the sweep can't reach."""
    missed = tables["goals"].filter(pl.col("verdict") != "pass").to_dicts()
    yield f"In the way: {'; '.join(_miss_text(goal, tables) for goal in missed)}."
    blamed = {name for goal in missed for name in _blamed(goal, tables)}
    unmoved = [
        label
        for variants in (panel.variants for panel in panels if panel.is_section)
        for label, variant in zip(variants.labels, variants.each, strict=True)
        if label in blamed and not knobs_that_affect(variant, variants, settings)
    ]
    if unmoved:
        yield f"No swept path affects {listing(unmoved)}."
    knobs = zip(settings.knobs, best.setting, strict=True)
    if at_ends := [knob.paths[0].text for knob, at in knobs if at and at in knob.ends]:
        names = (short_name(path, settings.cells.labels) for path in at_ends)
        yield f"The values swept go no further for {listing(names)}."


def _miss_text(goal: Mapping[str, Any], tables: Mapping[str, pl.DataFrame]) -> str:
    name, who = goal["figure"], _blamed(goal, tables)
    where = f", from {who[0]} up to {who[1]}" if len(who) > 1 else f" for {who[0]}" if who else ""
    others = f", like {counted(goal['outside'] - 1, 'other')}" if goal["outside"] > 1 else ""
    stands = "outside" if goal["verdict"] == "fail" else "too close to call against"
    wanted = goal_range(name, goal["low"], goal["high"])
    return f"{name} is {goal_value(name, goal['value'])}{where}, which is {stands} {wanted}{others}"


def _blamed(goal: Mapping[str, Any], tables: Mapping[str, pl.DataFrame]) -> list[str]:
    """The subject that fares worst; or for a spread, its two ends."""
    section = section_of(goal["figure"])
    if section is None or not goal["figure"].endswith(".spread"):
        return [goal["subject"]] if goal["subject"] else []
    table = tables[section].filter(hero=goal["subject"]) if goal["subject"] else tables[section]
    names = table.sort("after", maintain_order=True)[_SINGULAR[section]]
    return [names[0], names[-1]]
