"""`sim check`: balance as a test."""

from collections import Counter

import polars as pl

from sim.scenario.cells import Cells
from sim.scenario.loading.axes import Assignments
from sim.scenario.loading.includes import Source
from sim.store.result import Result
from sim.study.execution.checker import DEFAULT_CAP
from sim.study.execution.jobs import Driver
from sim.study.execution.options import Number, read_options
from sim.study.execution.session import Study, StudyOutput
from sim.study.execution.sweep import TABLES
from sim.study.kannagara.findings import sides_findings
from sim.study.validation import validate_file
from sim.wording import counted


def check(
    scenario: Source,
    *,
    set: Assignments = None,
    sweep: Assignments = None,
    trials: Number | None = None,
    seed: Number = 0,
    method: str = "sample",
    threads: Number | None = None,
    scheduler: str | None = None,
) -> Result:
    """Validate a scenario, and hold each cell to its `expect`. `trials` is the most for a cell."""
    cap = DEFAULT_CAP if trials is None else trials
    options = read_options(cap, None, seed, method, threads, scheduler, out=None, force=False)
    cells = Cells(scenario, set, sweep)
    checker = validate_file(cells)

    def work(driver: Driver) -> StudyOutput:
        if checker.goals.is_empty():
            tables = {"summary": pl.DataFrame({"verdict": ["pass"]})}
            findings = ["Valid. It has no `expect` ranges to check."]
        else:
            tables = checker.play(driver, stop_at_a_failure=False)
            findings = [_finding(Counter(tables["goals"]["verdict"]), options.trials)]
            findings += sides_findings(checker.sweep.plans)
        met = bool((tables["summary"]["verdict"] == "pass").all())
        return StudyOutput(
            tables, findings, checker.sweep.warnings(tables["summary"]), {"met": met}
        )

    return Study("check", cells, options, {}, (*TABLES, "goals")).carry_out(work)


def _finding(verdicts: Counter[str], cap: int) -> str:
    counts = ", ".join(f"{verdicts[v]:,} {v}" for v in ("pass", "fail", "undecided"))
    why = f" at the cap of {cap:,} trials" if verdicts["undecided"] else ""
    return f"Of {counted(verdicts.total(), 'range')}: {counts}{why}."
