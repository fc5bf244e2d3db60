"""Sample a task or an adventure: run its programs over a table of trials."""

from collections.abc import Sequence

import numpy as np

from sim.engine.arrays import Array
from sim.engine.measures import FIRST_COMBATANT, Measure
from sim.engine.oracle.plan import Adventure, Fight, Task
from sim.engine.oracle.tracing.layout import cell_numbers
from sim.engine.oracle.tracing.programs import Programs, Segment, programs_for
from sim.engine.oracle.tracing.shape import shape_of
from sim.engine.tally import Trials, by_cell, count_rows, merged
from sim.engine.vm.dice_ops import PADDING, Address
from sim.engine.vm.run_sampled import TrialTable, run

TABLE_BYTES = 8 << 20
_COUNTING = np.arange(TABLE_BYTES // 16, dtype=np.uint32)  # Adding to it is quicker than counting.


def most_trials(plan: Adventure | Task) -> int:
    """How many trials to sample at once, so that the table stays in the processor's caches."""
    return max(TABLE_BYTES // (16 + 2 * len(plan.combatants)) // 4096, 1) * 4096


def batch_key(plan: Adventure | Task) -> object:
    """Plans that agree in this run the same programs, and so can share a table."""
    return shape_of(plan)


def sample(
    alike: Sequence[Adventure | Task], seed: int, trials: range, halt: Array, record: Sequence[int]
) -> list[Trials]:
    """The same trials of each of some plans that have one `batch_key`."""
    programs = programs_for(shape_of(alike[0]), exact=False)
    batch = _Batch(alike, programs, _table(alike, programs, trials, halt, record))
    start = Address(np.uint64(seed), np.uint64(trials.start), 0, 0)
    if isinstance(alike[0], Adventure):
        batch.play_fights(start)
    batch.close(start)
    tallies = by_cell(batch.lines, len(alike))
    if isinstance(alike[0], Adventure) and alike[0].detail:  # A count may be in several programs.
        tallies = [merged([tally]) for tally in tallies]
    return [
        Trials(tally, batch.rows(cell, trials, record) if record else {})
        for cell, tally in enumerate(tallies)
    ]


def _table(
    alike: Sequence[Adventure | Task],
    programs: Programs,
    trials: range,
    halt: Array,
    record: Sequence[int],
) -> TrialTable:
    cells, columns = len(alike), len(alike) * len(trials)
    numbered = np.empty(columns + PADDING, np.uint32)
    np.add(_COUNTING[: len(trials)], _low(trials), out=numbered[:columns].reshape(cells, -1))
    # A lone fight's lengths are tallied as they end, unless they are wanted trial by trial.
    by_trial = Measure.TURNS in record or not (programs.lone_fight or isinstance(alike[0], Task))
    turns = np.zeros(columns if by_trial else 0, np.int32)
    lengths = np.zeros((cells, max(plan.rulings.max_turns for plan in alike) + 1), np.int64)
    fields = np.empty((programs.rows, columns + PADDING), programs.dtype)
    return TrialTable(fields, numbered, turns, lengths, np.empty((cells, 0), np.int64), halt)


def _low(trials: range) -> np.uint32:
    return np.uint32(trials.start & 0xFFFFFFFF)


class _Batch:
    """Some plans being played in one table."""

    def __init__(
        self, plans: Sequence[Adventure | Task], programs: Programs, table: TrialTable
    ) -> None:
        self.plans, self.programs, self.table = plans, programs, table
        self.lines: list[Array] = []  # (cell, measure, value, count)

    def play_fights(self, start: Address) -> None:
        """Each fight's foes are tallied before the next ones take their rows."""
        fights = zip(
            *(plan.fights for plan in self.plans if isinstance(plan, Adventure)), strict=True
        )
        for number, (programs, each) in enumerate(zip(self.programs.fights, fights, strict=True)):
            self._take_numbers(each)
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
        if not self.programs.fights:
            self._take_numbers([None] * len(self.plans))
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

    def _take_numbers(self, fights: Sequence[Fight | None]) -> None:
        numbers = np.array(list(map(cell_numbers, self.plans, fights)), np.int64)
        self.table = self.table._replace(numbers=numbers)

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
