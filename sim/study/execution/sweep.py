"""Play every cell of a scenario and make its tables, for `run`, `check` and `tune`."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import numpy as np
import polars as pl

from sim.engine.oracle.plan import Adventure
from sim.errors import ScenarioError
from sim.scenario.cells import Cell, Cells
from sim.scenario.planning.idle import idle_warnings
from sim.store.journal import Journal
from sim.study.execution.options import Options
from sim.study.execution.sampler import Sampler, Unsettled
from sim.study.execution.workers import open_workers
from sim.study.findings import unfinished_warnings
from sim.study.stats.figures import figures_of, measures_of
from sim.study.stats.tables import NO_COMBATANTS, TallyTable
from sim.wording import counted

log = logging.getLogger(__name__)
TABLES = ("summary", "distributions", "combatants", "steps")


class Sweep:
    """Making one validates every cell, so that nothing runs if any is wrong."""

    def __init__(self, cells: Cells, options: Options, each: Callable[[Cell], None] | None = None):
        self.cells, self.options, self.kind = cells, options, cells.first.scenario.kind
        self.plans, idle = [], dict[str, None]()
        for number, cell in enumerate(cells):
            if cell.scenario.kind != self.kind:
                raise ScenarioError(f"{cells.describe(number)} is not a {self.kind}, as cell 0 is")
            self.plans.append(cell.plan)
            idle |= dict.fromkeys(idle_warnings(*cell))
            if each:
                each(cell)
        some = "In some cells, " if cells.axes else ""
        said = (some + warning for warning in list(idle)[:20])
        self._warnings = [*cells.notes, *said, *self._pointless_axes()]
        self.figures, self.measures = figures_of(self.plans), measures_of(self.plans, self.kind)
        self.sampler = Sampler(self.plans, options, cells.describe)

    def play(
        self,
        folder: Path | None,
        checkpoints: Sequence[int],
        unsettled: Unsettled | None,
        save_trials: bool,
    ) -> dict[str, str | None]:
        """Returns the files of trial rows, with their digests."""
        journal = None if folder is None else Journal(folder, self.measures * save_trials)
        if journal:
            self.sampler.resume(journal)
            if done := sum(self.sampler.done):
                unit = "cell" if self.options.exact else "trial"
                log.warning("Resuming in %s, with %s done.", folder, counted(done, unit))
        try:
            with open_workers(self.options) as workers:
                self.sampler.sample_until(workers, checkpoints, unsettled)
            if journal and (save_trials or journal.has_parts):
                journal.save()
        except BaseException:
            if journal:
                with suppress(OSError):
                    journal.save()
                journal.abandon()
            raise
        return journal.trial_files if journal else {}

    def tables(self) -> dict[str, pl.DataFrame]:
        blocks = [self._tables(counts) for counts in self.sampler.counts()]
        tables = {name: pl.concat([block[name] for block in blocks]) for name in blocks[0]}
        count, exact = len(self.plans), self.options.exact
        front = [
            pl.Series("cell", np.arange(count, dtype=np.int64)),
            *swept_columns(self.cells),
            pl.Series("method", ["exact" if exact else "sample"] * count),
            pl.Series("trials", [None] * count if exact else self.sampler.done, pl.Int64),
        ]
        return tables | {"summary": pl.DataFrame([*front, *tables["summary"]])}

    def warnings(self, summary: pl.DataFrame) -> list[str]:
        shares = summary["unfinished"].to_numpy() if "unfinished" in summary else np.zeros(1)
        return self._warnings + unfinished_warnings(shares, "cell")

    def _tables(self, counts: TallyTable) -> dict[str, pl.DataFrame]:
        tables = {
            "summary": pl.DataFrame(counts.figures(self.figures), nan_to_null=True),
            "distributions": counts.distributions(self.measures),
            "combatants": NO_COMBATANTS,
        }
        if isinstance(self.plans[0], Adventure):
            plans = cast(list[Adventure], self.plans[counts.cells[0] : counts.cells[-1] + 1])
            tables["combatants"] = counts.combatants(plans, with_steps=self.kind == "adventure")
            if self.kind == "adventure":
                tables["steps"] = counts.steps(plans)
        return tables

    def _pointless_axes(self) -> list[str]:
        """A flat line may be a finding, but not if the setting never reached the question."""
        warnings, stride, plans = [], len(self.plans), self.plans
        for axis in self.cells.axes:
            size = len(axis[0].values)
            stride //= size
            later = (cell for cell in range(len(plans)) if cell // stride % size)
            path = axis[0].path
            idle = size > 1 and all(plans[cell] == plans[cell - stride] for cell in later)
            if idle and path.steps[0] != "expect":
                warnings.append(f"Sweeping {path.text} changes nothing in this {self.kind}.")
        return warnings


def swept_columns(cells: Cells) -> list[pl.Series]:
    columns: list[Any] = []
    stride = len(cells)
    for axis in cells.axes:
        stride //= len(axis[0].values)
        index = np.arange(len(cells)) // stride % len(axis[0].values)
        columns += [pl.Series(c.path.text, cells.column_values(c)).gather(index) for c in axis]
    return columns
