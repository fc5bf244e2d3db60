"""An adventure step by step: where parties go, where they are lost, and what they have left."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import polars as pl

from sim.analysis.figures import counter_means
from sim.analysis.step_figures import BLOCKS, BRANCHING, with_stops
from sim.report.blocks import Block, Layout, Table, Words
from sim.report.charts import CHANCE, Bars, Chart, Scale
from sim.report.numbers import interval_text
from sim.report.thinning import evenly
from sim.store.result import Result
from sim.studies.fight_findings import MOST_COUNTERS
from sim.wording import counted, percent

Step: TypeAlias = dict[str, Any]  # a row of the table of steps

_MOST_BARS, _MOST_KILLERS = 30, 12  # in a chart
_VAGUE = 0.01  # A share whose interval reaches further than this is shown with its reach.
_SAME = 0.005  # Means that differ by less are shown alike.
_STILL_GOING = "The parties that are still going after each step"
_OF_THOSE_THERE = "Each is for the parties that play the step."
_GOING_ON = "A party that is stopped in a list of steps with a `failure` leaves only that list."
_HEADINGS = {
    "entered": "enter",
    "won": "won",
    "stopped": "stopped",
    "any_hero_falls": "hero falls",
    "turns_mean": "turns",
}


def _steps(result: Result) -> list[Step]:
    """The rows of the table of steps. Those of an early result have no figure but `passed`."""
    table = result.tables["steps"]
    return (with_stops(table) if "entered" in table else table).to_dicts()


def tables(result: Result, layout: Layout) -> Iterator[Block]:
    steps = _steps(result)
    if "entered" not in steps[0]:
        yield _passed_only(steps, result.info["method"] == "exact")
        return
    shown = _chosen(steps, layout.most_rows, _weight)
    yield _way(shown)
    note = (
        "`enter` is a share of all parties, and the rest is for each time that the step is played. "
        "Any bars show where parties are stopped."
    )
    if any(step["taken"] is not None for step in shown):
        note += " A branch has its share in brackets."
    if _some_go_on(steps):
        note += f" {_GOING_ON}"
    if len(shown) < len(steps):
        note += f" The table `steps` has the {len(steps) - len(shown):,} that are left out here."
    yield Words(note, aside=True)
    yield _supplies(steps, _changing_counters(result), layout)


def _passed_only(steps: Sequence[Step], exact: bool) -> Table:
    headers = ["step", "passed"] if exact else ["step", "passed", "95% interval"]
    rows = [
        [_label(step), percent(step["passed"]), interval_text(step, "passed")][: len(headers)]
        for step in steps
    ]
    return Table(_STILL_GOING, headers, rows, bars=[step["passed"] for step in steps])


def _way(steps: Sequence[Step]) -> Table:
    names = [n for n in _HEADINGS if n == "entered" or any(step[n] is not None for step in steps)]
    rows = [[_branch_label(step), *(_figure_text(step, name) for name in names)] for step in steps]
    stops = [step["stops"] for step in steps]
    bars = [each / max(stops) if each else 0 for each in stops]
    headers = ["step", *(_HEADINGS[name] for name in names)]
    return Table("The way through", headers, rows, bars=bars, depths=list(map(_depth, steps)))


def _supplies(steps: Sequence[Step], counters: Sequence[str], layout: Layout) -> Table:
    """Only steps that were played, and of a long adventure, those that matter most."""
    played = [step for step in steps if step["entered"]]
    shown = _chosen(played, layout.most_rows // 2, _weigher_of_changes(played, counters))
    names = ["dice_lost_mean", "dice_left_mean", *counters]
    rows = [[_label(step), *(_mean_text(step[name]) for name in names)] for step in shown]
    headers = ["step", "dice lost", "dice left", *(name.removesuffix("_mean") for name in counters)]
    caption = "What a party has after each step that it plays, on average"
    if len(shown) < len(played):
        caption += f", for {len(shown)} of {counted(len(played), 'step')}"
    return Table(caption, headers, rows, depths=list(map(_depth, shown)))


def _changing_counters(result: Result) -> list[str]:
    steps, means = result.tables["steps"], counter_means(result.summary.columns)
    spans = {name: steps.select(pl.max(name) - pl.min(name)).item() for name in means}
    return [name for name, span in spans.items() if span and span > _SAME]


def _chosen(steps: Sequence[Step], most: int, weight: Callable[[Step], float]) -> list[Step]:
    """At most so many of the weightiest, each with the steps around it, in the file's order."""
    kept: set[str] = set()
    for step in sorted(steps, key=weight, reverse=True):
        wanted = kept | {*_around(step), step["path"]}
        kept = wanted if len(wanted) <= most else kept
    return [step for step in steps if step["path"] in kept]


def _weight(step: Step) -> float:
    """Steps that stop parties come first, and then fights, tasks and branches that many enter."""
    is_eventful = step["kind"] in ("fight", "task") or step["taken"] is not None
    return float(100 * step["stops"] + step["entered"] * (1 if is_eventful else 0.01))


def _weigher_of_changes(steps: Sequence[Step], counters: Sequence[str]) -> Callable[[Step], float]:
    """The outermost steps come first, and then those that change the dice or a counter most."""
    leaves = [step for step in steps if step["kind"] not in BLOCKS and step["entered"] > 0.5]
    changes = {step["path"]: step["entered"] * abs(step["dice_lost_mean"]) for step in steps}
    for name in counters:
        largest = max(step[name] for step in steps)
        for before, step in pairwise(leaves):
            changes[step["path"]] += abs(step[name] - before[name]) / largest
    return lambda step: changes[step["path"]] + 100 * (not _depth(step))


def _some_go_on(steps: Sequence[Step]) -> bool:
    """Whether steps stop parties more often than adventures end."""
    return sum(step["stops"] for step in steps) > 1 - float(steps[-1]["passed"]) + _SAME


def _around(step: Step) -> list[str]:
    """The paths of the steps that hold this one, the outermost first."""
    numbers = step["path"].split(".")
    return [".".join(numbers[:length]) for length in range(1, len(numbers))]


def _depth(step: Step) -> int:
    return len(_around(step))


def _label(step: Step) -> str:
    path = step.get("path") or str(step["step"])
    return f"{path}{'' if '.' in path else '.'} {step['what']}"


def _branch_label(step: Step) -> str:
    if step["taken"] is None:
        return _label(step)
    share = percent(round(step["taken"], 12), 0)
    row = f"{step['row']}: " if step["row"] else ""
    return f"{_label(step)} ({row}{share})"


def _figure_text(step: Step, name: str) -> str:
    """A share that rests on few plays says how far off it may be, in points.

    Of a step in which nothing goes wrong, such as a rest, only who enters is shown.
    """
    is_quiet = step["kind"] != "task" and step["turns_mean"] is None and step["won"] == 1
    if (value := step[name]) is None or (is_quiet and name != "entered" and value in (0, 1)):
        return ""
    if name == "turns_mean":
        return _mean_text(value)
    reach = max(step[f"{name}_hi"] - value, value - step[f"{name}_lo"])
    if reach <= _VAGUE:
        return percent(round(value, 12))
    return f"{percent(value, 0)} ±{100 * reach:.0f}"


def _mean_text(mean: float) -> str:
    return f"{round(mean, 1) + 0:,.1f}"


def charts(result: Result) -> Iterator[Chart]:
    steps = _steps(result)
    is_early = "entered" not in steps[0]
    outermost = steps if is_early else [step for step in steps if not _depth(step)]
    passed = [step["passed"] for step in outermost]
    shown = [outermost[k] for k in evenly(passed, passed, _MOST_BARS)]
    bars = Bars([CHANCE.point(step, "passed", _label(step)) for step in shown], CHANCE)
    yield Chart("survival", _STILL_GOING, bars, _left_out(len(shown), len(passed), "along the way"))
    if not is_early:
        yield from _killers(steps)
        yield from _branches(steps)
        yield from _along_the_way(steps, _changing_counters(result)[:MOST_COUNTERS])


def _killers(steps: Sequence[Step]) -> Iterator[Chart]:
    rooms = [step for step in steps if step["stops"] and step["kind"] != "retreat"]
    worst = sorted(rooms, key=lambda step: step["stops"], reverse=True)[:_MOST_KILLERS]
    scale = Scale("of all parties")
    if points := [scale.point(step, "stops", _label(step)) for step in rooms if step in worst]:
        note = _left_out(len(worst), len(rooms), "with most stops")
        note = f"{note} {_GOING_ON}".lstrip() if _some_go_on(steps) else note
        title = f"Where parties are {'stopped' if _some_go_on(steps) else 'lost'}"
        yield Chart("lost", title, Bars(points, scale), note)


def _branches(steps: Sequence[Step]) -> Iterator[Chart]:
    """Forks come before random tables, and a fork or a table that recurs is drawn once."""
    by_path, seen = {step["path"]: step for step in steps}, dict[tuple[str, ...], list[Step]]()
    for kind in reversed(BRANCHING):
        for fork in (step for step in steps if step["kind"] == kind and step["entered"]):
            ways = [step for step in steps if _around(step)[-1:] == [fork["path"]]]
            seen.setdefault(tuple(step["what"] for step in (fork, *ways)), ways)
    scale, points = Scale("of those there"), list[Any]()
    for ways in seen.values():
        if len(points) + len(ways) <= _MOST_BARS:
            fork = by_path[_around(ways[0])[-1]]["what"]
            points += (scale.point(w, "taken", f"{w['path']} {fork}: {w['what']}") for w in ways)
    if points:
        branches = sum(step["taken"] is not None for step in steps)
        note = f"Of {branches:,} branches, {len(points)} are shown, and any that recur only once."
        note = note if len(points) < branches else ""
        yield Chart("branches", "Which way parties go", Bars(points, scale), note)


def _along_the_way(steps: Sequence[Step], counters: Sequence[str]) -> Iterator[Chart]:
    """A fork or a table is one stage of the way, whichever branch is taken."""
    forks = {step["path"] for step in steps if step["kind"] in BRANCHING}
    road = [step for step in steps if step["entered"] and forks.isdisjoint(_around(step))]
    for deepest in reversed(range(max(map(_depth, steps)) + 1)):
        stages = [
            step
            for step in road
            if _depth(step) == deepest or (_depth(step) < deepest and step["kind"] != "steps")
        ]
        if len(stages) <= _MOST_BARS:
            break
    for name in ("dice_left_mean", *counters) if len(stages) > 1 else ():
        noun = name.removesuffix("_mean")
        title = "The party's dice" if noun == "dice_left" else noun
        scale = Scale("mean", share=False)
        means = [step[name] for step in stages]
        shown = evenly(means, means, _MOST_BARS)
        points = [scale.point(stages[k], name, _label(stages[k])) for k in shown]
        note = f"{_OF_THOSE_THERE} {_left_out(len(shown), len(stages), 'along the way')}".rstrip()
        yield Chart(f"along-{noun}", f"{title}, after each step", Bars(points, scale), note)


def _left_out(shown: int, total: int, which: str) -> str:
    return f"Of {counted(total, 'step')}, {shown} {which} are shown." if shown < total else ""
