"""What `sim balance` says in words."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from sim.analysis.figures import section_of, shown
from sim.analysis.goals import span_text
from sim.engine.runtime.arrays import Array
from sim.scenario.planning.variants import SECTIONS
from sim.scenario.syntax.scalars import Span
from sim.scenario.syntax.yaml_tree import written
from sim.studies.balance.judging import Demand, knobs_that_affect
from sim.studies.balance.knobs import Settings
from sim.studies.balance.search import MOST_SETTINGS, Answer, Search
from sim.studies.findings import axis_name
from sim.wording import counted, listing, percent, points

_MOST_MISSES = 6  # in one sentence


def short_name(path: str, labels: Mapping[str, str]) -> str:
    """What sentences and tables call a swept path."""
    name = axis_name([path], labels)
    return name if path in labels else name.removeprefix("specialties.")


def goal_value(name: str, value: float | None) -> str:
    """A goal's figure. A spread or a worth is in points."""
    if value is None:
        return "unknown"
    if section_of(name) and name.endswith(".worth"):
        return f"{points(value)} points"
    if section_of(name) and name.endswith(".spread"):
        return f"{100 * value:.1f} points"
    return shown(name, value)


def balance_findings(
    search: Search, answers: list[Answer], tables: Mapping[str, pl.DataFrame], is_exact: bool
) -> Iterator[str]:
    settings, best = search.settings, answers[0]
    change, outcome = _change_text(settings, best.setting), _outcome(search.demands, best, tables)
    if len(settings.cases) > 1:
        outcome += f", over the {len(settings.cases):,} cases of the file's sweep"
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
        yield " ".join(_obstacles(settings, search.demands, best, tables))
    if not search.is_full:
        yield (
            f"The search was local, as {settings.count:,} settings is more than "
            f"{MOST_SETTINGS:,}. A better one may exist: sweep fewer values to be sure."
        )


def file_findings(settings: Settings, best: Answer, given: Mapping[str, Span]) -> Iterator[str]:
    """What else `sim check` would look at, once the change is made."""
    expect = settings.as_written.scenario.expect
    if given and (others := [name for name in expect if name not in given]):
        yield f"--goal took the place of the file's `expect`, so {listing(others)} went unjudged."
    if not given and best.verdict == "pass" and (swept := settings.swept_by_file):
        paths = listing(path.text for path in swept)
        yield f"Also take {paths} out of the file's sweep, or `check` will try every value."


def _change_text(settings: Settings, setting: Array, verb: str = "") -> str:
    before, labels, said = settings.in_file, settings.cells.labels, []
    for path, value in settings.changes(setting):
        now = "" if before[path.text] is None else f" (now {written(before[path.text])})"
        said.append(f"{short_name(path.text, labels)} {written(value)}{now}")
    return verb + listing(said, 12) if said else ""


def _outcome(demands: list[Demand], answer: Answer, tables: Mapping[str, pl.DataFrame]) -> str:
    said = []
    for name, (variants, _, _) in {demand.topic.name: demand.topic for demand in demands}.items():
        if not variants.section:
            values = tables["goals"].filter(figure=name)["value"].sort()[[0, -1]]
            ends = dict.fromkeys(goal_value(name, value) for value in values)
            said.append(f"{name} is {' to '.join(ends)}")
            continue
        after, count = tables[name]["after"].to_numpy(), len(variants.each)
        extent = " to ".join(dict.fromkeys(map(percent, (after.min(), after.max()))))
        if count == 1:
            said.append(f"the one {SECTIONS[name]} has {variants.figure} {extent}")
        elif len({variant.hero for variant in variants.each}) > 1:
            width = f"{100 * answer.spread:.1f} points"
            said.append(f"each hero's builds lie within {width} ({extent} in all)")
        else:
            cases = tables[name].partition_by("case") if "case" in tables[name] else [tables[name]]
            width = f"{100 * max(np.ptp(case['after'].to_numpy()) for case in cases):.1f} points"
            said.append(f"all {count:,} {name} lie within {width} ({extent})")
    return listing(said)


def _obstacles(
    settings: Settings, demands: list[Demand], best: Answer, tables: Mapping[str, pl.DataFrame]
) -> Iterator[str]:
    """The goals that the nearest setting misses, and what the sweep can't reach."""
    missed = tables["goals"].filter(pl.col("verdict") != "pass").to_dicts()
    said = [_miss_text(goal, tables) for goal in missed[:_MOST_MISSES]]
    said += [f"and {len(missed) - len(said):,} more"] if len(missed) > len(said) else []
    yield f"In the way: {'; '.join(said)}."
    blamed = {name for goal in missed for name in _blamed(goal, tables)}
    unmoved = [
        label
        for variants in (d.topic.variants for d in demands if d.topic.variants.section)
        for label, variant in zip(variants.labels, variants.each, strict=True)
        if label in blamed and not knobs_that_affect(variant, variants, settings)
    ]
    if unmoved:
        yield f"No swept path affects {listing(dict.fromkeys(unmoved))}."
    knobs = zip(settings.knobs, best.setting, strict=True)
    if at_ends := [knob.paths[0].text for knob, at in knobs if at and at in knob.ends]:
        names = (short_name(path, settings.cells.labels) for path in at_ends)
        yield f"The values swept go no further for {listing(names)}."


def _miss_text(goal: Mapping[str, Any], tables: Mapping[str, pl.DataFrame]) -> str:
    name, who = goal["figure"], _blamed(goal, tables)
    where = f", from {who[0]} up to {who[1]}" if len(who) > 1 else f" for {who[0]}" if who else ""
    where += f" with {goal['case']}" if "case" in goal else ""
    others = f", like {counted(goal['outside'] - 1, 'other')}" if goal["outside"] > 1 else ""
    stands = "outside" if goal["verdict"] == "fail" else "too close to call against"
    wanted = span_text(name, goal["low"], goal["high"])
    return f"{name} is {goal_value(name, goal['value'])}{where}, which is {stands} {wanted}{others}"


def _blamed(goal: Mapping[str, Any], tables: Mapping[str, pl.DataFrame]) -> list[str]:
    """The subject that fares worst; or for a spread, its two ends."""
    section = section_of(goal["figure"])
    if section is None or not goal["figure"].endswith(".spread"):
        return [goal["subject"]] if goal["subject"] else []
    table = tables[section].filter(hero=goal["subject"]) if goal["subject"] else tables[section]
    table = table.filter(case=goal["case"]) if "case" in goal else table
    names = table.sort("after", maintain_order=True)[SECTIONS[section]]
    return [names[0], names[-1]]
