"""Play every cell of a scenario and make its tables, for `run`, `check` and `tune`."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, cast

import numpy as np
import polars as pl

from sim.engine.oracle.plan import Adventure
from sim.scenario.cell_plans import plan_cells
from sim.scenario.cells import Cell, Cells
from sim.scenario.planning.pool_words import kannagara_warnings
from sim.study.execution.jobs import Driver
from sim.study.execution.progress import tracked
from sim.study.execution.sampler import Sampler, Unsettled
from sim.study.execution.unfinished import unfinished_warnings
from sim.study.kannagara.difficulties import with_difficulties
from sim.study.stats.detail import with_detail
from sim.study.stats.figures import figures_of, named_measures
from sim.study.stats.tables import NO_COMBATANTS, TallyTable
from sim.wording import counted

_MOST_IDLE_WARNINGS = 8
TABLES = ("summary", "distributions", "combatants", "steps")


class Sweep:
    """The plans of all cells. Making it validates them, so that nothing runs if any is wrong."""

    def __init__(
        self, cells: Cells, each: Callable[[Cell], None] | None = None, detail: bool = False
    ) -> None:
        """`each` is shown every cell. That makes a large sweep much slower to load."""
        self.cells, self.kind = cells, cells.first.scenario.kind
        self.plans, idle, _ = plan_cells(cells, _tracked_cells, each)
        if detail:
            self.plans = [cast(Adventure, plan)._replace(detail=True) for plan in self.plans]
        some = "In some cells, " if cells.axes else ""
        said = [some + warning for warning in idle[:_MOST_IDLE_WARNINGS]]
        if unsaid := len(idle) - len(said):
            said.append(
                f"{some}{counted(unsaid, 'more specialty', 'more specialties')} can never act."
            )
        self._warnings = [
            *cells.notes,
            *said,
            *kannagara_warnings(self.plans),
            *self._pointless_axes(),
        ]
        self.figures = figures_of(self.plans)
        self.measures = named_measures(self.plans, self.kind)

    def play(
        self,
        driver: Driver,
        checkpoints: Sequence[int],
        unsettled: Unsettled | None = None,
        save_trials: bool = False,
    ) -> Sampler:
        """Play each cell to each count of trials in turn, for as long as it is unsettled."""
        recorded = [measure.code for measure in self.measures] if save_trials else []
        sampler = Sampler(self.plans, driver.options, self.cells.describe, recorded)
        sampler.sample_until(driver, checkpoints, unsettled)
        return sampler

    def tables(self, sampler: Sampler) -> dict[str, pl.DataFrame]:
        """The tables of `run`, from what `play` returned."""
        blocks = [self._tables(counts) for counts in sampler.tables()]
        tables = {name: pl.concat([block[name] for block in blocks]) for name in blocks[0]}
        count, exact = len(self.plans), sampler.exact
        front = [
            pl.Series("cell", np.arange(count, dtype=np.int64)),
            *swept_columns(self.cells),
            pl.Series("method", ["exact" if exact else "sample"] * count),
            pl.Series("trials", [None] * count if exact else sampler.done, pl.Int64),
        ]
        summary = pl.DataFrame([*front, *tables["summary"]])
        return tables | {"summary": with_difficulties(summary, self.plans, sampler.tables())}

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
            if plans[0].detail:
                tables = with_detail(tables, counts, plans)
        return tables

    def _pointless_axes(self) -> list[str]:
        """Warn of each axis along which no plan changes, lest its flat line pass for a finding."""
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


def _tracked_cells(numbers: Sequence[int]) -> Iterable[int]:
    return tracked(numbers, len(numbers), "Checking cells")


def swept_columns(cells: Cells) -> list[pl.Series]:
    """For each swept path, its value in each cell."""
    columns: list[Any] = []
    stride = len(cells)
    for axis in cells.axes:
        stride //= len(axis[0].values)
        index = np.arange(len(cells)) // stride % len(axis[0].values)
        columns += [pl.Series(c.path.text, cells.column_values(c)).gather(index) for c in axis]
    return columns
