"""`sim check`: balance as a test."""

import os
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import polars as pl

from sim.analysis.figures import section_of
from sim.analysis.goals import FAIL, PASS, UNDECIDED, VERDICTS
from sim.errors import ScenarioError
from sim.execution.jobs import Driver
from sim.execution.options import Options
from sim.execution.session import StudyOutput, carry_out
from sim.scenario.cells import Cell, Cells
from sim.scenario.loading.axes import Assignments
from sim.scenario.loading.includes import ScenarioFile, Source
from sim.scenario.planning.encounters import Encounters
from sim.scenario.planning.variants import SECTIONS, Levels, ending_with, variants_of
from sim.store.result import Result
from sim.studies.gate import Gate
from sim.studies.several import (
    PathLike,
    by_file,
    given_for_all,
    given_paths,
    is_folder,
    leading_with,
    scenarios_in,
    subject_of_several,
)
from sim.wording import counted, listing


class Checked(NamedTuple):
    """One file of several. It has an `error` in place of a `result` if it is invalid."""

    file: Path
    result: Result | None = None
    error: ScenarioError | None = None

    @property
    def verdict(self) -> str:
        """The worst of its cells', or `invalid`."""
        if self.result is None:
            return "invalid"
        verdicts = self.result.summary["verdict"]
        return next(verdict for verdict in (FAIL, UNDECIDED, PASS) if verdict in verdicts)


def check(
    options: Options,
    scenario: Source | Iterable[PathLike],
    *,
    set: Assignments = None,
    sweep: Assignments = None,
) -> Result:
    """Validate a scenario, and hold each cell to its `expect`. `trials` is the most for a cell.

    `info["met"]` says whether all passed. Given a folder or a list of paths, it checks every
    scenario there, and each table gains a column `file`.
    """
    if isinstance(scenario, Mapping | ScenarioFile) or (
        isinstance(scenario, str | os.PathLike) and not is_folder(scenario)
    ):
        return _check_one(Cells(scenario, set, sweep), options)
    files, passed_over = scenarios_in(given_paths(scenario))
    given = given_for_all(set, sweep)
    checked = list(check_each(files, given["set"], given["sweep"], options))
    if problems := [problem for each in checked if each.error for problem in each.error.problems]:
        raise ScenarioError(*problems)
    found = _together(checked, len(passed_over))
    settings = {"arguments": [file.as_posix() for file in files]}
    subject = subject_of_several("checks", "Balance checks", given)
    return carry_out("check", subject, options, lambda _: found, settings)


def check_each(
    files: Iterable[Path], set: Assignments, sweep: Assignments, options: Options
) -> Iterator[Checked]:
    """Check the files one after another. An invalid file doesn't stop the rest."""
    for file in files:
        try:
            own = options._replace(began=time.monotonic())
            yield Checked(file, _check_one(Cells(file, set, sweep), own))
        except ScenarioError as error:
            yield Checked(file, error=error)


def total(checked: list[Checked], passed_over: int) -> str:
    """The last line of a check."""
    verdicts = Counter(each.verdict for each in checked)
    counts = [f"{verdicts[v]:,} {v}" for v in (*VERDICTS, "invalid") if verdicts[v]]
    ranges = sum(len(each.result.tables.get("goals", ())) for each in checked if each.result)
    scenarios = f"{counted(len(checked), 'scenario')} with {counted(ranges, 'range')}"
    said = [f"Total of {scenarios}: {', '.join(counts)}."]
    if unmet := [each.file.as_posix() for each in checked if each.verdict != PASS]:
        said.append(f"Look at {listing(unmet)}.")
    if passed_over:
        said.append(f"Passed over {counted(passed_over, 'file')} with no question.")
    return " ".join(said)


def validate_file(cells: Cells) -> Gate:
    """Validate every section in every cell, so that no command refuses what `check` calls valid."""
    scenario = cells.first.scenario
    if cells.axes and (scenario.builds or scenario.parties or scenario.ratings):
        validate_sections(cells, cells.varied([]))  # Their own commands ignore the sweep.

    def validate_cell(number: int, cell: Cell) -> None:
        try:
            validate_sections(cells, cell)
        except ScenarioError as error:
            where = f", in {cells.describe(number)}" if cells.axes else ""
            raise ending_with(error, where) from None

    return Gate(cells, each=validate_cell)


def validate_sections(cells: Cells, cell: Cell) -> None:
    """Plan each study that has a section of its own, just as its command does."""
    if cell.scenario.builds is not None:
        variants_of(cells, cell, "builds")
    if cell.scenario.parties is not None:
        parties, seen = variants_of(cells, cell, "parties"), set[str]()
        for party in parties.each:  # Tracing them all takes long, so one for each hero must do.
            if not seen.issuperset(party.parts):
                parties.check(party)
                seen.update(party.parts)
    if cell.scenario.ratings is not None:
        encounters = Encounters(cells, cell)
        for monster in encounters.asked.monsters:
            encounters.plan(encounters.asked.sizes[-1], [monster])


def _check_one(cells: Cells, options: Options) -> Result:
    gate = validate_file(cells)

    def work(driver: Driver) -> StudyOutput:
        if not any(gate.goals):
            summary = pl.DataFrame({"verdict": [PASS]})
            findings = ["Valid. It has no `expect` ranges to check.", *_unplayed(cells, gate)]
            details = {"met": True, "levels": {}}
            return StudyOutput(
                {"summary": summary}, findings, gate.sweep.warnings(summary), details
            )
        tables, remarks, warnings, levels = gate.play(driver, stop_at_a_failure=False)
        findings = [_finding(Counter(tables["goals"]["verdict"]), options), *remarks]
        findings += [f"Its {name} were played {how}." for name, how in levels["levels"].items()]
        if (own := Levels.of(cells.first.scenario)) != Levels():
            findings.append(f"Its own {gate.sweep.kind} was played {own}.")
        findings += _unplayed(cells, gate)
        met = bool((tables["summary"]["verdict"] == PASS).all())
        return StudyOutput(tables, findings, warnings, {"met": met, **levels})

    return carry_out("check", cells, options, work)


def _finding(verdicts: Counter[str], options: Options) -> str:
    counts = ", ".join(f"{verdicts[v]:,} {v}" for v in VERDICTS)
    is_capped = verdicts[UNDECIDED] and not options.exact
    why = f" at the cap of {options.trials:,} trials" if is_capped else ""
    return f"Of {counted(verdicts.total(), 'range')}: {counts}{why}."


def _unplayed(cells: Cells, gate: Gate) -> Iterator[str]:
    """Name the sections that were validated but not played."""
    scenario = cells.first.scenario
    judged = {section_of(name) for names in gate.goals for name in names}
    for section in SECTIONS:
        if getattr(scenario, section) is not None and section not in judged:
            example = f"expect: {{{section}: {{spread: ..15%}}}}"
            yield f"Its {section} were not played. To hold them to a range, add `{example}`."
    if scenario.ratings is not None:
        yield "Its ratings were not played: `expect` has no ranges for them."


def _together(checked: list[Checked], passed_over: int) -> StudyOutput:
    results = {each.file.as_posix(): each.result for each in checked if each.result}
    tables = by_file({name: result.tables for name, result in results.items()})
    paths = [path for result in results.values() for axis in result.info["axes"] for path in axis]
    tables["summary"] = leading_with(tables["summary"], ["file", "cell", *paths])
    tables["files"] = pl.DataFrame(
        {
            "file": list(results),
            "verdict": [each.verdict for each in checked],
            "note": [" ".join(result.findings) for result in results.values()],
        }
    )
    warnings = [f"{name}: {text}" for name, result in results.items() for text in result.warnings]
    met = all(result.info["met"] for result in results.values())
    details = {"met": met, "paths": list(dict.fromkeys(paths))}
    return StudyOutput(tables, [total(checked, passed_over)], warnings, details)
