"""The kinds of work that the driver plays: what is asked of the engine, and how it adds up."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, assert_never

import numpy as np

from sim.engine import dispatch
from sim.engine.arrays import Array
from sim.engine.kannagara.action.plan import Action
from sim.engine.kannagara.plan import PoolQuestion
from sim.engine.oracle.plan import Adventure, Task
from sim.engine.plans import Plan
from sim.engine.tally import merged
from sim.scenario.syntax import limits
from sim.study.execution.jobs import Played
from sim.study.stats.figures import Figure
from sim.study.stats.moves import FigurePair, paired_tally

_MOST_ROWS = 1 << 19  # in a job that looks at its trials one by one
_ACTION_EFFORT = 8  # It makes several rolls.


def _effort(plan: Plan) -> int:
    match plan:
        case Adventure():
            return len(plan.seats)
        case PoolQuestion() | Task():
            return 1
        case Action():
            return _ACTION_EFFORT
        case _:
            assert_never(plan)


class Solving:
    """The exact tally of each plan, which counts as its one trial."""

    most_trials = limits.TRIALS

    def effort(self, unit: Plan) -> int:
        return 1

    def play(self, units: Sequence[Plan], trials: range, halt: Array) -> Iterator[Played]:
        return (Played(dispatch.solve(plan, halt), {}) for plan in units)

    def add(self, sums: Array, trials: int, more: Array) -> Array:
        raise AssertionError("an exact answer comes in one piece")


class Tallying(NamedTuple):
    """The tally of each plan, and the `recorded` measures trial by trial."""

    seed: int
    recorded: Sequence[int] = ()

    @property
    def most_trials(self) -> int:
        return _MOST_ROWS if self.recorded else limits.TRIALS

    def effort(self, unit: Plan) -> int:
        return _effort(unit)

    def play(self, units: Sequence[Plan], trials: range, halt: Array) -> Iterator[Played]:
        for tally, rows in dispatch.sample_each(units, self.seed, trials, halt, self.recorded):
            yield Played(tally, rows)

    def add(self, sums: Array, trials: int, more: Array) -> Array:
        return merged([sums, more])


class Flagging(NamedTuple):
    """For each plan, a row of packed bits for each figure: which trials count towards its share."""

    seed: int
    figures: Sequence[Figure]

    @property
    def most_trials(self) -> int:
        return 8 * _MOST_ROWS

    def effort(self, unit: Plan) -> int:
        return _effort(unit)

    def play(self, units: Sequence[Plan], trials: range, halt: Array) -> Iterator[Played]:
        measures = sorted({figure.measure for figure in self.figures})
        for _, rows in dispatch.sample_each(units, self.seed, trials, halt, measures):
            bits = [np.packbits(figure.of(rows[figure.measure])) for figure in self.figures]
            yield Played(np.stack(bits), {})

    def add(self, sums: Array, trials: int, more: Array) -> Array:
        whole_bytes, spare_bits = divmod(trials, 8)
        if spare_bits:
            last = np.unpackbits(sums[:, whole_bytes:], axis=1, count=spare_bits)
            more = np.packbits(np.hstack([last, np.unpackbits(more, axis=1)]), axis=1)
        return np.hstack([sums[:, :whole_bytes], more])


class Contrasting(NamedTuple):
    """For an old plan and a new one: both tallies, and that of their differences trial by trial."""

    seed: int
    figures: Sequence[FigurePair]

    @property
    def most_trials(self) -> int:
        return _MOST_ROWS

    def effort(self, unit: tuple[Plan, Plan]) -> int:
        return sum(map(_effort, unit))

    def play(
        self, units: Sequence[tuple[Plan, Plan]], trials: range, halt: Array
    ) -> Iterator[Played]:
        measures = sorted({figure.measure for pair in self.figures for figure in pair})
        plans = list(dict.fromkeys(plan for side in zip(*units, strict=True) for plan in side))
        sampled = dispatch.sample_each(plans, self.seed, trials, halt, measures)
        by_plan = dict(zip(plans, sampled, strict=True))
        for old, new in units:
            yield Played(paired_tally(by_plan[old], by_plan[new], self.figures), {})

    def add(self, sums: Array, trials: int, more: Array) -> Array:
        return merged([sums, more])
