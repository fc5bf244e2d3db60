"""`sim check`: balance as a test."""

from pathlib import Path
from typing import Any

import polars as pl

from sim.scenario.cells import Cells
from sim.scenario.document import Source
from sim.scenario.sweep import Assignments
from sim.store.result import Result
from sim.study.goals import DEFAULT_CAP, Judge, with_verdicts
from sim.study.options import Number, read_options
from sim.study.saving import Findings, Study
from sim.study.sweeping import TABLES
from sim.wording import counted


def check(
    scenario: Source,
    *,
    set: Assignments = None,
    sweep: Assignments = None,
    trials: Number | None = None,
    **shared: Any,
) -> Result:
    """Validate a scenario, and hold each cell to its `expect`. `trials` is the most for a cell."""
    options = read_options(
        DEFAULT_CAP if trials is None else trials, None, out=None, force=False, **shared
    )
    cells = Cells(scenario, set, sweep)
    judge = Judge(cells, options, None)

    def work(folder: Path | None) -> Findings:
        if judge.goals.is_empty():
            nothing = pl.DataFrame({"verdict": ["pass"]})
            findings = ["Valid. It has no `expect` ranges to check."]
            return Findings(
                {"summary": nothing}, findings, judge.sweep.warnings(nothing), {"met": True}
            )
        verdicts = judge.play(folder, stop_at_a_failure=False)
        tables = judge.sweep.tables()
        tables |= {"summary": with_verdicts(tables["summary"], verdicts), "goals": verdicts}
        passed, failed, undecided = (
            int((verdicts["verdict"] == v).sum()) for v in ("pass", "fail", "undecided")
        )
        finding = f"Of {counted(len(verdicts), 'range')}: {passed} pass, {failed} fail, {undecided} undecided"
        finding += f" at the cap of {options.trials:,} trials." if undecided else "."
        return Findings(
            tables,
            [finding],
            judge.sweep.warnings(tables["summary"]),
            {"met": passed == len(verdicts)},
        )

    return Study("check", cells, options, {}, (*TABLES, "goals")).carry_out(work)
