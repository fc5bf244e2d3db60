"""`sim balance`: the fewest changes that would make a game meet its goals."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from sim.analysis.figures import SKILL_GAP, section_of, shown
from sim.analysis.goals import FAIL, PASS, UNDECIDED, span_text
from sim.analysis.intervals import Estimate
from sim.engine.runtime.arrays import Array
from sim.errors import ScenarioError
from sim.execution.jobs import Driver
from sim.execution.options import Options
from sim.execution.session import StudyOutput, Subject, carry_out
from sim.scenario.cells import Cells
from sim.scenario.export import resolved
from sim.scenario.loading.axes import Assignments
from sim.scenario.loading.includes import Source
from sim.scenario.planning.variants import SECTIONS, Variants, ending_with
from sim.scenario.syntax.scalars import Span
from sim.scenario.syntax.yaml_tree import written
from sim.store.result import Result
from sim.studies.balance.judging import Demand, demands_of, knobs_that_affect
from sim.studies.balance.knobs import Settings, changes_text
from sim.studies.balance.search import MOST_SETTINGS, Answer, Search
from sim.studies.check import validate_sections
from sim.studies.findings import axis_name
from sim.studies.gate import GivenGoals, goals_record, levels_record, read_given_goals
from sim.wording import counted, listing, percent, points

_NO_SWEEP = "there is nothing that may change: give --sweep PATH=VALUES"
_NO_GOAL = "there is nothing to aim for: add `expect`, or give --goal builds.spread=..15%"
_MOST_MISSES = 6  # in one sentence


def balance(
    options: Options,
    scenario: Source,
    *,
    goal: GivenGoals = None,
    set: Assignments = None,
    sweep: Assignments = None,
) -> Result:
    """Change as few swept paths as will meet every goal, such as `{"builds.spread": "..15%"}`.

    Without a goal, the scenario's `expect` serves. Given a `sweep`, the goals must hold in every
    cell of the file's own. `info["met"]` says whether the summary's first setting passes, and
    `info["yaml"]` is that setting to paste into the file. Figures are known to `precision`, 0.5% by
    default, and close calls get more trials, but never more than `trials`.
    """
    cells, given = Cells(scenario, set, sweep, most_cells=math.inf), read_given_goals(goal)
    if not cells.axes:
        raise ScenarioError(_NO_SWEEP)
    settings = Settings(cells)
    if not (demands := demands_of(settings, given)):
        raise ScenarioError(_NO_GOAL)

    def work(driver: Driver) -> StudyOutput:
        search = Search(driver, settings, demands)
        answers = search.run()
        if (best := answers[0]).verdict == PASS:
            _check_answer(settings, best, by_expect=not given)
        tables = {"summary": _summary(search, answers, options), **_before_and_after(search, best)}
        findings = list(_findings(search, answers, tables, options.exact))
        findings += _file_findings(settings, best, given)
        details = {
            "met": best.verdict == PASS,
            "changes": settings.to_set(best.setting),
            "yaml": settings.to_paste(best.setting),
            "as_written": settings.values(settings.unchanged),
            "search": "full" if search.is_full else "local",
            "settings": search.considered,
            "plans": len(search.searching.board.sampler.sums),
            **levels_record(demand.topic for demand in demands),
        }
        warnings = [*cells.notes, *search.confirming.board.warnings()]
        return StudyOutput(tables, findings, warnings, details)

    subject = Subject.of(cells)._replace(scenario=resolved(settings.as_written))
    return carry_out("balance", subject, options, work, goals_record(given))


def _check_answer(settings: Settings, answer: Answer, by_expect: bool) -> None:
    """Raises ScenarioError rather than pass a file that `sim check` would not."""
    if by_expect and not answer.setting.any() and (swept := settings.swept_by_file):
        cause = "the file's own value meets `expect`, but `check` holds every cell of this sweep"
        raise swept[0].error(f"{cause} to it; give --sweep with other paths that may change")
    for case in settings.cases:
        try:
            validate_sections(settings.cells, settings.cell(answer.setting, case))
        except ScenarioError as error:
            raise ending_with(error, settings.where(answer.setting, case)) from None


def _summary(search: Search, answers: list[Answer], options: Options) -> pl.DataFrame:
    values = [search.settings.values(answer.setting) for answer in answers]
    changed, steps = search.settings.distances(np.array([a.setting for a in answers])).T
    has_spread = search.demands[0].topic.name in SECTIONS
    columns = {
        **{path: _of_one_type([row[path] for row in values]) for path in values[0]},
        "changed": changed,
        "steps": steps,
        "spread": [answer.spread if has_spread else None for answer in answers],
        "verdict": [answer.verdict for answer in answers],
        "method": [options.record()["method"]] * len(answers),
        "trials": [None if options.exact else answer.trials for answer in answers],
    }
    return pl.DataFrame(columns, schema_overrides={"spread": pl.Float64, "trials": pl.Int64})


def _of_one_type(values: list[Any]) -> list[Any]:
    """A column's values, as text if their types differ: the file may have a word among numbers."""
    if len({type(value) for value in values if value is not None}) <= 1:
        return values
    return [None if value is None else written(value) for value in values]


def _before_and_after(search: Search, best: Answer) -> dict[str, pl.DataFrame]:
    """The goals, the builds and the parties: as the file has them, and in the best setting."""
    both = np.array([search.settings.unchanged, best.setting])
    search.confirm(both[:1], close_calls=False)
    judge, parts = search.confirming.judge(both, "Confirming"), defaultdict(list)
    for demand, panel in zip(search.demands, judge.panels, strict=True):
        case = {"case": pl.lit(changes_text(demand.case))} if demand.case else {}
        for goal, judged in zip(panel.goals, judge.judgements(panel), strict=True):
            extents: dict[str, float] = {}
            for when, values in zip(("before", "after"), judged.estimate.value, strict=True):
                extents |= {f"{when}_least": values.min(), f"{when}_most": values.max()}
            row = goal.table(judged)[1:].with_columns(**extents, **case)
            parts["goals"].append(row.fill_nan(None))
        if (section := demand.topic.name) in SECTIONS:
            moves = _moves(demand.topic.variants, judge.board.scores(panel.entries)[0])
            parts[section].append(moves.with_columns(**case))
    return {name: pl.concat(tables) for name, tables in parts.items()}


def _moves(variants: Variants, scores: Estimate) -> pl.DataFrame:
    """`scores` has a row for before the change, and a row for after."""
    columns = {SECTIONS[str(variants.section)]: variants.labels}
    if heroes := [variant.hero for variant in variants.each if variant.hero]:
        columns["hero"] = heroes
    for row, when in enumerate(("before", "after")):
        columns |= scores.at(row).columns(when)
    table = pl.DataFrame(columns).with_columns(change=pl.col("after") - pl.col("before"))
    return table.sort("before", descending=True, maintain_order=True)


def short_name(path: str, labels: Mapping[str, str]) -> str:
    """What sentences and tables call a swept path."""
    name = axis_name([path], labels)
    return name if path in labels else name.removeprefix("specialties.")


def goal_value(name: str, value: float | None) -> str:
    """A goal's figure. A spread, a worth or a gap is in points."""
    if value is None:
        return "unknown"
    if section_of(name) and name.endswith(".worth"):
        return f"{points(value)} points"
    if name.endswith(SKILL_GAP) or (section_of(name) and name.endswith(".spread")):
        return f"{100 * value:.1f} points"
    return shown(name, value)


def _findings(
    search: Search, answers: list[Answer], tables: Mapping[str, pl.DataFrame], is_exact: bool
) -> Iterator[str]:
    settings, best = search.settings, answers[0]
    change, outcome = _change_text(settings, best.setting), _outcome(search.demands, best, tables)
    if len(settings.cases) > 1:
        outcome += f", over the {len(settings.cases):,} cases of the file's sweep"
    among = counted(search.considered, "setting")
    if best.verdict == PASS and not change:
        yield f"Nothing needs to change: as the file stands, {outcome}."
        return
    if best.verdict == PASS:
        yield f"Make {change}, and {outcome}."
        fewest = f"none {'meets' if is_exact else 'is shown to meet'} the goals with fewer changes"
        if close := [answer for answer in answers if answer.verdict == UNDECIDED]:
            simpler = _change_text(settings, close[0].setting, "to make ") or "the file as it is"
            fewest = f"a simpler one is too close to call: {simpler}"
        yield f"Of {among}, {fewest}.{'' if is_exact else ' The answer held on fresh dice.'}"
    else:
        meets = "meets" if all(a.verdict == FAIL for a in answers) else "is shown to meet"
        nearest = f"to make {change}" if change else "the file as it is"
        yield f"None of {among} {meets} the goals. The nearest is {nearest}: {outcome}."
        yield " ".join(_obstacles(settings, search.demands, best, tables))
    if not search.is_full:
        yield (
            f"The search was local, as {settings.count:,} settings is more than "
            f"{MOST_SETTINGS:,}. A better one may exist: sweep fewer values to be sure."
        )


def _file_findings(settings: Settings, best: Answer, given: Mapping[str, Span]) -> Iterator[str]:
    """What else `sim check` would look at, once the change is made."""
    expect = settings.as_written.scenario.expect
    if given and (others := [name for name in expect if name not in given]):
        yield f"--goal took the place of the file's `expect`, so {listing(others)} went unjudged."
    if not given and best.verdict == PASS and (swept := settings.swept_by_file):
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
    for name, variants, _, _ in {demand.topic.name: demand.topic for demand in demands}.values():
        if name not in SECTIONS:
            own = tables["goals"].filter(figure=name)
            values = own["after_least"].sort()[0], own["after_most"].sort()[-1]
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
    missed = tables["goals"].filter(pl.col("verdict") != PASS).to_dicts()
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
    stands = "outside" if goal["verdict"] == FAIL else "too close to call against"
    wanted = span_text(name, goal["low"], goal["high"])
    if goal["value"] is None:
        return f"no trial comes to {name}{where}"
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
