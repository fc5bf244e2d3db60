"""The tallies of many plans, solved, or sampled until each is known well enough."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeAlias

import numpy as np

from sim.analysis.figures import Figure
from sim.analysis.tables import TallyTable
from sim.engine.plans import Plan
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.stack import Stack
from sim.execution.jobs import Driver
from sim.execution.options import Options
from sim.execution.progress import tracked
from sim.execution.totals import Tallies, Totals
from sim.execution.work import Solving, Tallying

_BLOCK = 8192  # cells in one TallyTable

# For each cell of a table, whether it needs more trials.
Unsettled: TypeAlias = Callable[[TallyTable], Array | Sequence[bool]]


class Sampler(Totals[Plan]):
    """Plans, called cells here, that all meet the same dice."""

    sums: Tallies

    def __init__(
        self,
        plans: Iterable[Plan],
        options: Options,
        name: Callable[[int], str],
        recorded: Sequence[int] = (),
    ) -> None:
        """`recorded` names the measures that are saved trial by trial."""
        work = Solving() if options.exact else Tallying(options.seed, recorded)
        super().__init__(work, plans, name)
        self.exact = options.exact

    def sample_until(
        self,
        driver: Driver,
        checkpoints: Sequence[int],
        unsettled: Unsettled | None = None,
        cells: Sequence[int] | None = None,
    ) -> None:
        """Play these cells, or all, to each count of trials in turn, while they are unsettled."""
        left = self._numbers_of(cells)
        if self.exact:
            driver.play(self, 1, left, "Solving")
            return
        for trials in checkpoints:
            stage = "Rolling" if len(checkpoints) == 1 else f"Rolling up to {trials:,} trials"
            driver.play(self, trials, left, stage)
            if unsettled is not None and trials != checkpoints[-1]:
                left = left[np.concatenate([unsettled(table) for table in self.tables(left)])]
            if not len(left):
                return

    def tables(self, cells: Sequence[int] | Array | None = None) -> Iterator[TallyTable]:
        """The tallies of these cells, or of all, in order and a block at a time."""
        blocks = self._blocks(cells)
        for block in tracked(blocks, len(blocks), "Counting"):
            yield self._table(block, self.sums.take(block))

    def drain(self) -> Iterator[TallyTable]:
        """As `tables`, for the last use: each block's tallies are freed once they are given."""
        blocks = deque((cells, self.sums.take(cells)) for cells in self._blocks(None))
        self.sums = Tallies()
        for _ in tracked(range(len(blocks)), len(blocks), "Counting"):
            yield self._table(*blocks.popleft())

    def means(self, *figures: Figure) -> Array:
        """A row for each figure, and a column for each cell."""
        return np.hstack([[table.moments(f)[0] for f in figures] for table in self.tables()])

    def _blocks(self, cells: Sequence[int] | Array | None) -> list[Array]:
        numbers = self._numbers_of(cells)
        return [numbers[first : first + _BLOCK] for first in range(0, len(numbers), _BLOCK)]

    def _table(self, cells: Array, tallies: Stack) -> TallyTable:
        return TallyTable(cells, tallies, None if self.exact else self.done[cells])

    def _numbers_of(self, cells: Sequence[int] | Array | None) -> Array:
        return np.arange(len(self.units)) if cells is None else np.unique(np.array(cells, np.int64))
