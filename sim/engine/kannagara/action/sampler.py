"""Sample an action. Kernels roll its dice, and its formulas are worked out on whole arrays.

Trials that sit a step out are masked while they are few, since that costs least. Once they are
many, the others move to a smaller table of their own.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from sim.engine import measures
from sim.engine.arrays import Array
from sim.engine.formula import Arithmetic, Formula
from sim.engine.kannagara import tallies
from sim.engine.kannagara.action import rules
from sim.engine.kannagara.action.arithmetic import arithmetic_for, as_dtype, dtype_for
from sim.engine.kannagara.action.plan import Action, Condition, Roll, Step
from sim.engine.kannagara.rolling import roll_kept
from sim.engine.kannagara.rules import pool_total
from sim.engine.kannagara.throwing import Address, Lanes
from sim.engine.kannagara.varying_rolling import roll_varying
from sim.engine.measures import Measure
from sim.engine.tally import Trials

_ROW_BYTES = 1 << 19  # of one counter: enough to hide Python's share, and still within the cache
_TABLE_BYTES = 1 << 24
# The share of lanes in play below which they move. Trials in a row share the work of their dice,
# so the first move costs most, and it pays sooner in a step that repeats.
_MOVE_ONCE, _MOVE_REPEATED, _MOVE_AGAIN = 1 / 16, 1 / 4, 1 / 2

# Until glibc has seen a large block freed, it hands smaller ones straight back to the system, and
# every array of a formula is paid for in page faults. These pages are never touched.
np.empty(1 << 24, np.uint8)


def most_trials(action: Action) -> int:
    """How many trials to sample at once."""
    row_bytes = min(_ROW_BYTES, _TABLE_BYTES // (len(action.counters) + 1))
    return max(row_bytes // np.dtype(dtype_for(action.largest)).itemsize, 1)


def sample(action: Action, seed: int, trials: range, halt: Array, record: Sequence[int]) -> Trials:
    """`record` names the measures wanted trial by trial."""
    player = _Sampler(action, Address(np.uint64(seed), np.uint64(trials.start)), len(trials), halt)
    rules.play(action.steps, player)
    *counters, rolls = player.table.rows
    rows: dict[Any, Array] = {
        Measure.SUCCESS: player.holds(action.success).view(np.uint8),
        Measure.ROLLS: rolls,
        **{measures.counter(number): row for number, row in enumerate(counters)},
    }
    tally = np.concatenate([tallies.count(measure, row) for measure, row in rows.items()])
    return Trials(tally, {measure: rows[measure] for measure in record if measure in rows})


@dataclass
class _Table:
    """Some trials, a lane each."""

    rows: Array  # one for each counter, and a last for the rolls made
    trials: Lanes
    parent: "_Table | None" = None
    places: Array | None = None  # of its lanes, in the parent


class _Sampler:
    """A `rules.Player` of many trials."""

    def __init__(self, action: Action, at: Address, trials: int, halt: Array) -> None:
        self.names, self.at, self.halt = action.counters, at, halt
        self.dtype = dtype_for(action.largest)
        self.arithmetic: Arithmetic = arithmetic_for(self.dtype)
        rows = np.empty((len(action.start) + 1, trials), self.dtype)
        rows[:] = np.array([*action.start, 0], self.dtype)[:, None]
        self.table = _Table(rows, trials)
        self.playing: Array | None = None  # a flag a lane, unless all are in play

    @contextmanager
    def within_step(self) -> Iterator[None]:
        table, playing = self.table, self.playing
        yield
        while self.table is not table and (parent := self.table.parent):
            for row, moved in zip(parent.rows, self.table.rows, strict=True):
                row[self.table.places] = moved
            self.table = parent
        self.playing = playing

    def keep_if(self, when: Condition, step: Step) -> bool:
        holds = self.holds(when)
        self.playing = holds if self.playing is None else self.playing & holds
        share = np.count_nonzero(self.playing) / len(holds)
        if share == 1:
            self.playing = None
        elif 0 < share < self._share_to_move_at(step):
            self._move(np.flatnonzero(self.playing))
        return bool(share > 0)

    def roll(self, roll: Roll, nth: int, step: Step) -> None:
        counters = self._counters()
        playing = 1 if self.playing is None else self.playing.view(np.int8)
        if roll.sets:
            kept = self._kept(roll, self.at._replace(pool=roll.number, roll=nth), playing)
            new = rules.new_counters(roll, counters, kept, self.arithmetic)
            # A change may wrap around, and wraps back when it is added.
            changes = {name: new[name] - counters[name] for name in new}
            for name, change in changes.items():
                counters[name] += change if self.playing is None else change * playing
        self.table.rows[-1] += playing

    def holds(self, condition: Condition) -> Array:
        """A flag for each lane of the table."""
        holds = self._value(condition.formula) != 0
        return holds if np.ndim(holds) else np.full(self.table.rows.shape[1], holds)

    def _kept(self, roll: Roll, at: Address, playing: Array | int) -> Array:
        """What the kept dice add up to, in each lane."""
        numbers, trials = [self._value(roll.roll), self._value(roll.keep)], self.table.trials
        if not any(map(np.ndim, numbers)):
            pool = roll.pool(*map(int, numbers))
            return pool_total(as_dtype(roll_kept(pool, at, trials, self.halt), self.dtype), pool)
        zeros = np.zeros_like(self.table.rows[-1])
        rolled, kept = (self.arithmetic["max"](number, zeros) for number in numbers)
        if self.playing is not None:  # A lane that is out of play may ask for any number of dice.
            rolled, kept = rolled * playing, kept * playing
        return as_dtype(roll_varying(roll.die, rolled, kept, at, trials, self.halt), self.dtype)

    def _share_to_move_at(self, step: Step) -> float:
        if self.table.parent:
            return _MOVE_AGAIN
        return _MOVE_REPEATED if step.repeat > 1 else _MOVE_ONCE

    def _move(self, places: Array) -> None:
        table = self.table
        trials = (
            places.astype(np.uint32) if isinstance(table.trials, int) else table.trials.take(places)
        )
        self.table = _Table(table.rows.take(places, axis=1), trials, table, places)
        self.playing = None

    def _counters(self) -> dict[str, Array]:
        return dict(zip(self.names, self.table.rows, strict=False))

    def _value(self, formula: Formula) -> Any:
        return rules.value(formula, self._counters(), self.arithmetic)
