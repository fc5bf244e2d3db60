"""Sample a task or an adventure: run its script over a table of trials."""

from collections.abc import Sequence

import numpy as np

from sim.engine.dice import Lanes
from sim.engine.lanes.rolling import PADDING, Address
from sim.engine.lanes.sampling import ONCE, Table, run
from sim.engine.measures import FIRST_SEAT, Measure
from sim.engine.oracle.plan import Adventure, Task
from sim.engine.oracle.script import Script, schedule, script_for
from sim.engine.oracle.shape import numbers_of, shape_of
from sim.engine.tally import Trials, count_rows, counted, from_histogram

TABLE_BYTES = 8 << 20
_COUNTING = np.arange(TABLE_BYTES // 16, dtype=np.uint32)  # Adding to it is quicker than counting.


def most_trials(plan: Adventure | Task) -> int:
    """How many trials to sample at once, so that the table stays in the processor's caches."""
    return max(TABLE_BYTES // (16 + 2 * len(plan.seats)) // 4096, 1) * 4096


def sample(
    plan: Adventure | Task, seed: int, trials: range, halt: Lanes, keep: Sequence[Measure]
) -> Trials:
    script = script_for(shape_of(plan), exact=False)
    fields, low = np.empty((script.fields, len(trials)), script.lane), trials.start & 0xFFFFFFFF
    numbered = _COUNTING[: len(trials) + PADDING] + np.uint32(low)
    fights = plan.fights if isinstance(plan, Adventure) else []
    # A lone fight's lengths are tallied as they end, unless they are wanted trial by trial.
    turns = np.zeros(len(trials) * (len(fights) > 1 or Measure.TURNS in keep), np.int32)
    lengths = np.zeros(plan.rulings.max_turns + 1, np.int64)
    table = Table(fields, numbered, turns, lengths, numbers_of(plan), halt)
    start = Address(np.uint64(seed), np.uint64(trials.start), 0, 0)
    tallies, rows = [], {Measure.TURNS: turns}
    if isinstance(plan, Adventure):
        tallies = [*_fight(plan, script, table, start), _lengths(table)]
    run(script.closing, ONCE, table, start)
    tally = np.concatenate([*tallies, count_rows(fields, script.counted)])
    if not keep:
        return Trials(tally, {})
    rows |= {Measure(m): fields[row] for row, m in script.counted.tolist() if m < FIRST_SEAT}
    kept, columns = {}, (table.trials[: len(trials)] - np.uint32(low)).astype(np.intp)
    for measure in keep:
        kept[measure] = np.empty_like(rows[measure])
        kept[measure][columns] = rows[measure]
    return Trials(tally, kept)


def _lengths(table: Table) -> Lanes:
    if len(table.turns):
        return counted(Measure.TURNS, table.turns)
    return from_histogram(Measure.TURNS, table.lengths)


def _fight(plan: Adventure, script: Script, table: Table, start: Address) -> list[Lanes]:
    """Play every fight, and tally its foes before the next ones take their fields."""
    tallies = []
    for number, (scene, fight) in enumerate(zip(script.scenes, plan.fights, strict=True)):
        at = Address(start.seed, start.trial, number, 0)
        run(scene.before, ONCE, table, at)
        turns = schedule(scene.phases, fight.volleys, plan.rulings.max_turns)
        run(scene.turn, turns, Table(table.fields[: scene.fields], *table[1:]), at)
        tallies.append(count_rows(table.fields, scene.counted))
    return tallies
