"""Play every cell of a scenario and make its tables, for `run`, `check` and `tune`."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import cast

import numpy as np
import polars as pl

from sim.analysis.detail import with_detail
from sim.analysis.figures import figures_of, named_measures
from sim.analysis.seats import NO_COMBATANTS, Seats
from sim.analysis.step_figures import steps_table
from sim.analysis.tables import TallyTable
from sim.engine.dispatch import made_alike
from sim.engine.oracle.plan import Adventure
from sim.engine.runtime.columns import Columns
from sim.execution.jobs import Driver
from sim.execution.play.levels import at_own_levels
from sim.execution.progress import tracked
from sim.execution.sampler import Sampler, Unsettled, unfinished_warnings
from sim.scenario.cell_plans import plan_cells
from sim.scenario.cells import Cell, Cells
from sim.scenario.planning.pool_warnings import kannagara_warnings
from sim.studies.pool_findings import difficulties, has_chance
from sim.wording import counted

FIGHTING = ("fight", "adventure")  # the questions whose plan is an Adventure
_MOST_IDLE_WARNINGS = 8


class Sweep:
    """The plans of all cells. Making it validates them, so that nothing runs if any is wrong."""

    def __init__(
        self, cells: Cells, each: Callable[[Cell], None] | None = None, detail: bool = False
    ) -> None:
        """`each` is called with every cell, which makes a large sweep much slower to load."""
        self.cells, self.kind = cells, cells.first.scenario.kind
        self.plans, idle, _ = plan_cells(cells, _tracked_cells, each)
        if detail:
            self.plans = self.plans.with_field("detail", True)
        self._warnings = [
            *cells.notes,
            *_idle_warnings(idle, is_swept=bool(cells.axes)),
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
        """Play each cell to each count of trials in turn, for as long as it is unsettled.

        It may be called only once, as it leaves `plans` at their levels of play.
        """
        recorded = [measure.code for measure in self.measures] if save_trials else []
        self.plans = Columns.of(at_own_levels(driver, self.plans))
        plans = self.plans if driver.options.exact else made_alike(self.plans, checkpoints[-1])
        sampler = Sampler(plans, driver.options, self.cells.describe, recorded)
        sampler.sample_until(driver, checkpoints, unsettled)
        return sampler

    def tables(self, sampler: Sampler, drain: bool = False) -> dict[str, pl.DataFrame]:
        """The tables of `run`, from what `play` returned. `drain` frees its tallies on the way."""
        # Finding the difficulty for a `chance` reads the tallies a second time.
        with_difficulty = self.kind == "pool" and has_chance(self.plans)
        swept, parts = swept_columns(self.cells), defaultdict[str, list[pl.DataFrame]](list)
        for counts in sampler.drain() if drain and not with_difficulty else sampler.tables():
            for name, table in self._tables(counts, swept).items():
                parts[name].append(_sharing(table, parts[name][-1]) if parts[name] else table)
        tables = {name: pl.concat(blocks) for name, blocks in parts.items()}
        if with_difficulty:
            tables["summary"] = tables["summary"].hstack(difficulties(self.plans, sampler.tables()))
        return tables

    def warnings(self, summary: pl.DataFrame) -> list[str]:
        shares = summary["unfinished"].to_numpy() if "unfinished" in summary else np.zeros(1)
        return self._warnings + unfinished_warnings(shares, "cell")

    def _tables(self, counts: TallyTable, swept: list[pl.Series]) -> dict[str, pl.DataFrame]:
        tables = {
            "summary": self._summary(counts, swept),
            "distributions": counts.distributions(self.measures),
            "combatants": NO_COMBATANTS,
        }
        if self.kind in FIGHTING:
            plans = cast(Columns[Adventure], self.plans[counts.cells])
            seats = Seats(counts, plans)
            tables["combatants"] = seats.table()
            if self.kind == "adventure":
                tables["steps"] = steps_table(counts, plans)
            if plans[0].detail:
                tables = with_detail(tables, counts, plans, seats)
        return tables

    def _summary(self, counts: TallyTable, swept: list[pl.Series]) -> pl.DataFrame:
        first, count = counts.cells[0], len(counts.cells)
        front = [pl.Series("cell", counts.cells), *(values.slice(first, count) for values in swept)]
        played = pl.DataFrame(front).with_columns(
            method=pl.lit("exact" if counts.trials is None else "sample"),
            trials=pl.lit(counts.trials, pl.Int64),
        )
        figures = counts.figures(self.figures).items()
        return played.hstack(
            [pl.Series(name, values, nan_to_null=True) for name, values in figures]
        )

    def _pointless_axes(self) -> list[str]:
        """Warn of each axis that changes no plan, since its flat line could look like a finding."""
        warnings, grid = [], self.plans.identities().reshape(axis_sizes(self.cells))
        for number, axis in enumerate(self.cells.axes):
            path, is_flat = axis[0].path, (grid == grid.take([0], number)).all()
            if grid.shape[number] > 1 and is_flat and path.steps[0] != "expect":
                warnings.append(f"Sweeping {path.text} changes nothing in this {self.kind}.")
        return warnings


def _idle_warnings(idle: Sequence[str], is_swept: bool) -> list[str]:
    """The first few of the planner's warnings about what can never act, and a count of the rest."""
    said = list(idle[:_MOST_IDLE_WARNINGS])
    if unsaid := len(idle) - len(said):
        said.append(f"{counted(unsaid, 'more specialty', 'more specialties')} can never act.")
    if is_swept:
        return [f"In some cells, {re.sub('^In ', 'in ', text)}" for text in said]
    return said


def _sharing(table: pl.DataFrame, last: pl.DataFrame) -> pl.DataFrame:
    """To save memory, the table reuses each column of the last block that equals its own."""
    pairs = zip(table.get_columns(), last.get_columns(), strict=True)
    return pl.DataFrame([old if new.equals(old) else new for new, old in pairs])


def _tracked_cells(numbers: Sequence[int]) -> Iterable[int]:
    return tracked(numbers, len(numbers), "Checking cells")


def axis_sizes(cells: Cells) -> list[int]:
    """The shape of the sweep's grid. Cells are numbered with the last axis varying fastest."""
    return [len(axis[0].values) for axis in cells.axes]


def swept_columns(cells: Cells) -> list[pl.Series]:
    """For each swept path, its value in each cell."""
    indexes = np.indices(axis_sizes(cells))
    return [
        pl.Series(column.path.text, cells.column_values(column)).gather(index.ravel())
        for axis, index in zip(cells.axes, indexes, strict=True)
        for column in axis
    ]
