"""A table of trials, on which programs are sampled: a row for each field, a column for each trial.

It holds the same trials of several *cells*, which run the same programs with other numbers. If the
cells are few, each has its columns after the last one's. If they are many they are *spread*: CELLS
of them lie side by side for each trial, so that one vector plays them all with one throw of dice.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from sim.engine.backends import sampled
from sim.engine.backends.dice_ops import CELLS, Address, Lanes
from sim.engine.backends.strips import Fields
from sim.engine.ir.assembler import Program
from sim.engine.runtime.arrays import Array, kept_by_thread, rounded_up, scratch
from sim.engine.runtime.tally import count_rows, count_spread_rows

TABLE_BYTES = 16 << 20  # Larger tables spend less time in Python, and more outside the caches.
WORTH_SPREADING = 40  # cells. With fewer, the idle lanes cost more than sharing the dice saves.
_MOST_CELLS = 2048  # in a table, since each has a count for every turn that it could play
_MOST_SPREAD_TRIALS = 1 << 15  # A count of them has to fit in 16 bits.


class Part(NamedTuple):
    """As much of some work as one table holds."""

    cells: slice
    trials: range
    spread: int  # how many cells lie side by side: 1, or CELLS


def parts(cells: int, trials: range, column_bytes: int) -> Iterator[Part]:
    """Cut some work into tables. Those of the same cells come one after another."""
    columns = max(TABLE_BYTES // (column_bytes + 4) // 4096, 1) * 4096
    last = (cells - 1) % CELLS + 1  # cells in the last vector
    spread_cells = cells - last * (last < WORTH_SPREADING) if cells >= WORTH_SPREADING else 0
    for first, stop, spread in (0, spread_cells, CELLS), (spread_cells, cells, 1):
        most_trials = min(columns // spread, _MOST_SPREAD_TRIALS) if spread > 1 else columns
        groups = max(columns // rounded_up(len(trials) * spread, CELLS), 1)
        at_once = min(groups * spread, _MOST_CELLS)
        for cell in range(first, stop, at_once):
            for start in range(0, len(trials), most_trials):
                yield Part(
                    slice(cell, min(cell + at_once, stop)), trials[start:][:most_trials], spread
                )


def _rows(dtype: Any, rows: int, columns: int) -> Array:
    """They use the thread's own memory, as fresh memory costs more than a duel does.

    An odd number of vectors keeps the rows from competing for the same places in the cache.
    """
    size = rows * (columns | CELLS) * np.dtype(dtype).itemsize
    memory = _memory(rounded_up(size, 2 * TABLE_BYTES))[0]
    table: Array = memory[:size].view(dtype).reshape(rows, -1)
    return table


@kept_by_thread
def _memory(size: int) -> Array:
    return scratch(np.uint8, 1, size)


class Table:
    """A thread can use only one at a time."""

    def __init__(
        self, part: Part, rows: int, dtype: Any, seed: int, halt: Array, keeps_turns: bool
    ) -> None:
        """`dtype` holds the largest value of any field. Each program has lanes of its own width.

        If it `keeps_turns`, the table adds up each trial's turns over all its loops.
        """
        trials, spread = len(part.trials), part.spread
        self._cells = part.cells.stop - part.cells.start
        start = Address(np.uint64(seed), np.uint64(part.trials.start), loop=0, turn=1)
        self._lanes, self._halt = Lanes(start, np.empty(0), trials, spread), halt
        self._groups, self._width = -(-self._cells // spread), rounded_up(trials * spread, CELLS)
        columns = self._groups * self._width
        self.fields = _rows(dtype, rows, columns)
        narrow, wide = (
            self.fields if dtype == t else np.empty((0, 0), t) for t in (np.uint8, np.uint16)
        )
        self._fields = Fields(narrow, wide)
        self._turns = sampled.Turns(np.zeros(columns * keeps_turns, np.int32), np.empty(0))

    def run(self, program: Program, numbers: Array, loop: int | None = None) -> Array:
        """Run a program once on every trial or, as the loop with this number, once a turn.

        `numbers` has a row for each cell. So has the result: the totals that the program records.
        """
        if idle := -self._cells % self._lanes.spread:  # Idle lanes play as the last cell does.
            numbers = np.vstack([numbers, numbers[-1:].repeat(idle, axis=0)])
        lanes, turns = self._lanes, None
        if loop is not None:
            size = numbers[:, sampled.LAST_TURN].max() + 2, len(numbers)
            self._turns = turns = self._turns._replace(by_turn=np.zeros(size, np.int32))
            lanes = lanes._replace(at=lanes.at._replace(loop=loop))
        return sampled.run(program, self._fields, lanes, numbers, turns, self._halt)[: self._cells]

    def count(self, wanted: Array) -> Array:
        """Tally some fields. `wanted` has lines (field, measure).

        The result has lines (cell, measure, value, count).
        """
        return self._count(self.fields, wanted)

    def count_lengths(self, measure: int) -> Array:
        """As `count`, for the turns of the latest loop. A trial that sat it out has 0."""
        playing = self._turns.by_turn[:, : self._cells]
        playing[0] = self._lanes.trials
        stopped = -np.diff(playing[: playing.any(axis=1).sum() + 1], axis=0)
        turns, cells = stopped.nonzero()
        return np.column_stack([cells, np.full_like(cells, measure), turns, stopped[turns, cells]])

    def count_turns(self, measure: int) -> Array:
        """As `count`, for the turns of all the loops together, if the table keeps those."""
        return self._count(self._turns.by_column.reshape(1, -1), np.array([[0, measure]], np.int64))

    def by_trial(self, field: int | None) -> Array:
        """A field, or with None the turns played: a row for each cell, a column for each trial."""
        row = self._turns.by_column if field is None else self.fields[field]
        trials, spread = self._lanes.trials, self._lanes.spread
        groups = row[: self._groups * self._width].reshape(self._groups, -1, spread)[:, :trials]
        return groups.swapaxes(1, 2).reshape(-1, trials)[: self._cells]

    def _count(self, rows: Array, wanted: Array) -> Array:
        if self._lanes.spread == 1:
            return count_rows(rows, wanted, self._cells, self._width, self._lanes.trials)
        return count_spread_rows(rows, wanted, self._cells, self._lanes.trials)
