"""The tallies of many plans, solved or sampled, and the loop that plays on while in doubt."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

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
from sim.wording import counted, percent

DEFAULT_PRECISION = 0.005  # Each chance within half a point, and so each difference within one.
_CLOSE_CALL = 16  # times the usual trials, at most, for a verdict that is in doubt
_BLOCK = 8192  # cells in one TallyTable
_MANY_UNFINISHED = 0.001

# For each cell of a table, whether it needs more trials.
Unsettled: TypeAlias = Callable[[TallyTable], Array | Sequence[bool]]


def refine(
    checkpoints: Sequence[int],
    wanted: Array,
    play: Callable[[Array, int], None],
    in_doubt: Callable[[Array], Array],
) -> None:
    """Play the `wanted` to each count of trials in turn, for as long as any are in doubt.

    They are numbers, of whatever `play` plays. `in_doubt` is given those that have just played.
    """
    for trials in checkpoints:
        if not len(wanted):
            return
        play(wanted, trials)
        if trials != checkpoints[-1]:
            wanted = in_doubt(wanted)


def with_trials(options: Options, trials: int) -> Options:
    return options._replace(trials=trials, precision=None)


def always_sampling(options: Options) -> Options:
    """For what is sampled even in an exact run, whose record has neither a seed nor trials."""
    if not options.exact:
        return options
    return options._replace(exact=False, seed=0, precision=DEFAULT_PRECISION)


def for_close_calls(options: Options) -> Options:
    """With the most trials that a close call may have. A number that was asked for is the most."""
    return with_trials(options, options.fixed_trials * (_CLOSE_CALL if options.precision else 1))


def unfinished_warnings(shares: Any, noun: str) -> list[str]:
    """`shares` has the share of fights that ran out of turns in each cell, or other `noun`."""
    shares = np.nan_to_num(shares)
    if not (over := int((shares > _MANY_UNFINISHED).sum())):
        return []
    where = f"In {counted(over, noun)}, up to " if shares.size > 1 else ""
    return [
        f"{where}{percent(shares.max())} of fights are unfinished at rules.max_turns, "
        "and count as neither won nor lost."
    ]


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

        def play(cells: Array, trials: int) -> None:
            stage = "Rolling" if len(checkpoints) == 1 else f"Rolling up to {trials:,} trials"
            driver.play(self, trials, cells, "Solving" if self.exact else stage)

        def in_doubt(cells: Array) -> Array:
            if unsettled is None:
                return cells
            return np.asarray(cells[np.concatenate(list(map(unsettled, self.tables(cells))))])

        refine([1] if self.exact else checkpoints, self._numbers_of(cells), play, in_doubt)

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
