"""Sample a task or an adventure: run its programs over tables of trials."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from sim.engine.backends.table import Table, parts
from sim.engine.measures import Measure
from sim.engine.oracle.compile.inputs import Inputs, inputs_of
from sim.engine.oracle.compile.programs import Programs, Segment, programs_for
from sim.engine.oracle.compile.shape import shape_of
from sim.engine.oracle.plan import Adventure, Task
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.columns import Columns
from sim.engine.runtime.stack import Stack, summed

Alike: TypeAlias = Columns[Adventure] | Columns[Task]


def sample(
    alike: Alike, seed: int, trials: range, halt: Array, record: Sequence[int]
) -> tuple[Stack, list[Mapping[int, Array]]]:
    """The same trials of some plans of one shape: their tallies, and any rows that are wanted."""
    shape, cells = shape_of(alike[0]), len(alike)
    programs = programs_for(shape, exact=False)
    inputs = list(inputs_of(alike, programs))
    keeps_turns = [bool(f.turn) for f in programs.fights] != [True] or Measure.TURNS in record
    fields: dict[int, int | None] = {measure: row for row, measure in programs.counted.tolist()}
    fields[Measure.TURNS] = None
    kinds = {measure: np.int32 if fields[measure] is None else programs.dtype for measure in record}
    rows = {measure: np.empty((cells, len(trials)), kind) for measure, kind in kinds.items()}
    tallies: list[list[Stack]] = []  # for each set of cells, those of its tables
    column_bytes = programs.rows * np.dtype(programs.dtype).itemsize
    for part in parts(cells, trials, column_bytes):
        some, span = part.cells, part.trials
        table = Table(part, programs.rows, programs.dtype, seed, halt, keeps_turns)
        found = list(
            _play(table, programs, [Inputs(once[some], turn[some]) for once, turn in inputs])
        )
        if isinstance(shape, Adventure):
            found.append((table.count_turns if keeps_turns else table.count_lengths)(Measure.TURNS))
        lines = np.concatenate(found)
        if span.start == trials.start:
            tallies.append([])
        tallies[-1].append(Stack.by_owner(lines[:, 0], lines[:, 1:], some.stop - some.start))
        if len(tallies[-1]) > 16:
            tallies[-1] = [summed(tallies[-1])]
        for measure, row in rows.items():
            row[some, span.start - trials.start :][:, : len(span)] = table.by_trial(fields[measure])
    # A total may be recorded several times.
    repeats = isinstance(shape, Adventure) and (shape.detail or shape.in_steps)
    sums = [summed(each) if repeats or len(each) > 1 else each[0] for each in tallies]
    return Stack.below(sums), [{m: rows[m][cell] for m in rows} for cell in range(cells) if record]


def _play(table: Table, programs: Programs, inputs: Sequence[Inputs]) -> Iterator[Array]:
    """Lines (cell, measure, value, count)."""
    for fight, numbers in zip(programs.fights, inputs, strict=False):
        yield _run(table, fight.before, numbers.once)
        if fight.turn:
            yield _run(table, fight.turn, numbers.turn, loop=fight.number)
            if fight.lengths is not None:
                yield table.count_lengths(fight.lengths)
    yield _run(table, programs.closing, inputs[-1].once)
    yield table.count(programs.counted)


def _run(table: Table, segment: Segment, numbers: Array, loop: int | None = None) -> Array:
    totals = table.run(segment.program, numbers, loop)
    cells, which = totals.nonzero()
    return np.column_stack(
        [cells, segment.totals[which], np.ones_like(cells), totals[cells, which]]
    )
