"""Sample a task or an adventure: run its script over a table of trials."""

from collections.abc import Sequence

import numpy as np

from sim.engine.arrays import Array
from sim.engine.measures import FIRST_COMBATANT, Measure
from sim.engine.oracle.plan import Adventure, Fight, Task
from sim.engine.oracle.tracing.programs import Programs, programs_for, schedule
from sim.engine.oracle.tracing.shape import numbers_of, shape_of
from sim.engine.tally import Tally, Trials, count_rows, from_histogram
from sim.engine.vm.dice_ops import PADDING, Address
from sim.engine.vm.run_sampled import ONCE, TrialTable, run

TABLE_BYTES = 8 << 20
_COUNTING = np.arange(TABLE_BYTES // 16, dtype=np.uint32)  # Adding to it is quicker than counting.


def most_trials(plan: Adventure | Task) -> int:
    """How many trials to sample at once, so that the table stays in the processor's caches."""
    return max(TABLE_BYTES // (16 + 2 * len(plan.seats)) // 4096, 1) * 4096


def batch_key(plan: Adventure | Task) -> object:
    """Plans that agree in this can share a table: they run the same programs in the same order."""
    return shape_of(plan), plan.rulings.max_turns, [fight.volleys for fight in _fights(plan)]


def sample(
    alike: Sequence[Adventure | Task],
    seed: int,
    trials: range,
    halt: Array,
    record: Sequence[Measure],
) -> list[Trials]:
    """The same trials of each of some plans that have one `likeness`."""
    plan, cells = alike[0], len(alike)
    script = programs_for(shape_of(plan), exact=False)
    table = _table(alike, script, trials, halt, record)
    start = Address(np.uint64(seed), np.uint64(trials.start), 0, 0)
    parts = []
    if isinstance(plan, Adventure):
        parts = [*_fight(plan, script, table, start), _lengths(table)]
    run(script.closing, ONCE, table, start)
    parts.append(count_rows(table.fields, script.counted, cells))
    return [
        Trials(
            np.concatenate(tallies), _kept(script, table, cell, trials, record) if record else {}
        )
        for cell, tallies in enumerate(zip(*parts, strict=True))
    ]


def _fights(plan: Adventure | Task) -> list[Fight]:
    return plan.fights if isinstance(plan, Adventure) else []


def _table(
    alike: Sequence[Adventure | Task],
    script: Programs,
    trials: range,
    halt: Array,
    record: Sequence[Measure],
) -> TrialTable:
    plan, cells, columns = alike[0], len(alike), len(alike) * len(trials)
    numbered = np.empty(columns + PADDING, np.uint32)
    np.add(_COUNTING[: len(trials)], _low(trials), out=numbered[:columns].reshape(cells, -1))
    # A lone fight's lengths are tallied as they end, unless they are wanted trial by trial.
    turns = np.zeros(columns * (len(_fights(plan)) > 1 or Measure.TURNS in record), np.int32)
    lengths = np.zeros((cells, plan.rulings.max_turns + 1), np.int64)
    numbers = np.array([numbers_of(each) for each in alike])
    fields = np.empty((script.fields, columns), script.dtype)
    return TrialTable(fields, numbered, turns, lengths, numbers, halt)


def _low(trials: range) -> np.uint32:
    return np.uint32(trials.start & 0xFFFFFFFF)


def _kept(
    script: Programs, table: TrialTable, cell: int, trials: range, record: Sequence[Measure]
) -> dict[Measure, Array]:
    """One cell's measures, back in the order of its trials."""
    rows = {
        Measure(m): table.fields[row] for row, m in script.counted.tolist() if m < FIRST_COMBATANT
    }
    rows[Measure.TURNS] = table.turns
    columns = slice(cell * len(trials), (cell + 1) * len(trials))
    kept, order = {}, (table.trials[columns] - _low(trials)).astype(np.intp)
    for measure in record:
        kept[measure] = np.empty(len(trials), rows[measure].dtype)
        kept[measure][order] = rows[measure][columns]
    return kept


def _lengths(table: TrialTable) -> list[Tally]:
    if len(table.turns):
        wanted = np.array([[0, Measure.TURNS]], np.int64)
        return count_rows(table.turns.reshape(1, -1), wanted, len(table.numbers))
    return [from_histogram(Measure.TURNS, row) for row in table.lengths]


def _fight(
    plan: Adventure, script: Programs, table: TrialTable, start: Address
) -> list[list[Tally]]:
    """Play every fight, and tally its foes before the next ones take their fields."""
    tallies = []
    for number, (scene, fight) in enumerate(zip(script.scenes, plan.fights, strict=True)):
        at = Address(start.seed, start.trial, number, 0)
        run(scene.before, ONCE, table, at)
        turns = schedule(scene.phases, fight.volleys, plan.rulings.max_turns)
        run(scene.turn, turns, TrialTable(table.fields[: scene.fields], *table[1:]), at)
        tallies.append(count_rows(table.fields, scene.counted, len(table.numbers)))
    return tallies
