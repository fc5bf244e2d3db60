"""Sample a task or an adventure: run its programs over a table of trials."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from sim.engine.backends.dice_ops import PADDING, Address
from sim.engine.backends.sampled import TrialTable, run
from sim.engine.measures import FIRST_COMBATANT, Measure
from sim.engine.oracle.compile.numbers import cell_numbers
from sim.engine.oracle.compile.programs import Programs, Segment, programs_for
from sim.engine.oracle.compile.shape import shape_of
from sim.engine.oracle.plan import Adventure, Task
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.columns import Columns
from sim.engine.runtime.stack import Stack, summed
from sim.engine.runtime.tally import count_rows

Alike: TypeAlias = Columns[Adventure] | Columns[Task]

TABLE_BYTES = 8 << 20
_COUNTING = np.arange(TABLE_BYTES // 16, dtype=np.uint32)  # Adding to it is quicker than counting.


def most_trials(plan: Adventure | Task) -> int:
    """How many trials to sample at once, so that the table stays in the processor's caches."""
    return max(TABLE_BYTES // (16 + 2 * len(plan.combatants)) // 4096, 1) * 4096


def sample(
    alike: Alike, seed: int, trials: range, halt: Array, record: Sequence[int]
) -> tuple[Stack, list[Mapping[int, Array]]]:
    """The same trials of some plans of one shape: their tallies, and any rows that are wanted."""
    shape = shape_of(alike[0])
    programs = programs_for(shape, exact=False)
    batch = _Batch(alike, programs, _table(shape, len(alike), programs, trials, halt, record))
    start = Address(np.uint64(seed), np.uint64(trials.start), 0, 0)
    if isinstance(shape, Adventure):
        batch.play_fights(start)
    batch.close(start)
    lines = np.concatenate(batch.lines)
    tallies = Stack.by_owner(lines[:, 0], lines[:, 1:], len(alike))
    if isinstance(shape, Adventure) and shape.detail:  # A count may be in several programs.
        tallies = summed([tallies])
    cells = range(len(alike)) if record else ()
    return tallies, [batch.rows(cell, trials, record) for cell in cells]


def _table(
    shape: Adventure | Task,
    cells: int,
    programs: Programs,
    trials: range,
    halt: Array,
    record: Sequence[int],
) -> TrialTable:
    columns = cells * len(trials)
    numbered = np.empty(columns + PADDING, np.uint32)
    np.add(_COUNTING[: len(trials)], _low(trials), out=numbered[:columns].reshape(cells, -1))
    # Fights can be tallied by length as they end, if each trial has just one and nobody asks which.
    as_they_end = (programs.lone_fight or isinstance(shape, Task)) and Measure.TURNS not in record
    by_trial = not as_they_end or shape.rulings.max_turns > len(trials)  # Then that's smaller.
    turns = np.zeros(columns if by_trial else 0, np.int32)
    lengths = np.zeros((cells, 0 if by_trial else shape.rulings.max_turns + 1), np.int64)
    fields = np.empty((programs.rows, columns + PADDING), programs.dtype)
    return TrialTable(fields, numbered, turns, lengths, np.empty((cells, 0), np.int64), halt)


def _low(trials: range) -> np.uint32:
    return np.uint32(trials.start & 0xFFFFFFFF)


class _Batch:
    """Some plans being played in one table."""

    def __init__(self, plans: Alike, programs: Programs, table: TrialTable) -> None:
        self.plans, self.programs, self.table = plans, programs, table
        self.lines: list[Array] = []  # (cell, measure, value, count)

    def play_fights(self, start: Address) -> None:
        """Each fight's foes are tallied before the next ones take their rows."""
        for number, programs in enumerate(self.programs.fights):
            self._take_numbers(number)
            self._run(programs.before, self.table, start, fight=False)
            in_use = self.table._replace(fields=self.table.fields[: len(programs.fields) + 1])
            self._run(programs.turn, in_use, start._replace(fight=number), fight=True)
            self._count(self.table.fields, programs.counted)
        if len(self.table.turns):
            self._count(self.table.turns.reshape(1, -1), np.array([[0, Measure.TURNS]], np.int64))
        else:
            cells, turns = self.table.lengths.nonzero()
            self._add(cells, Measure.TURNS, turns, self.table.lengths[cells, turns])

    def close(self, start: Address) -> None:
        self._take_numbers(len(self.programs.fights))
        self._run(self.programs.closing, self.table, start, fight=False)
        self._count(self.table.fields, self.programs.counted)

    def rows(self, cell: int, trials: range, record: Sequence[int]) -> dict[int, Array]:
        """One cell's measures, back in the order of its trials."""
        table, counted = self.table, self.programs.counted.tolist()
        rows = {measure: table.fields[row] for row, measure in counted if measure < FIRST_COMBATANT}
        rows[Measure.TURNS] = table.turns
        columns = slice(cell * len(trials), (cell + 1) * len(trials))
        found, order = {}, (table.trials[columns] - _low(trials)).astype(np.intp)
        for measure in record:
            found[measure] = np.empty(len(trials), rows[measure].dtype)
            found[measure][order] = rows[measure][columns]
        return found

    def _take_numbers(self, fight: int) -> None:
        self.table = self.table._replace(numbers=cell_numbers(self.plans, fight))

    def _run(self, segment: Segment, table: TrialTable, at: Address, fight: bool) -> None:
        totals = run(segment.program, table, at, fight)
        if len(segment.totals):
            cells, which = totals.nonzero()
            self._add(cells, segment.totals[which], 1, totals[cells, which])

    def _add(self, *columns: Array | int) -> None:
        self.lines.append(np.column_stack(np.broadcast_arrays(*columns)))

    def _count(self, rows: Array, wanted: Array) -> None:
        cells = len(self.plans)
        self.lines.append(
            count_rows(rows, wanted, cells, (len(self.table.trials) - PADDING) // cells)
        )
