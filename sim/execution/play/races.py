"""A *race*: some ways of playing meet the same dice, and each is compared with the first."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sim.engine import dispatch
from sim.engine.measures import Measure, Outcome
from sim.engine.oracle.plan import Adventure
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.stack import Stack
from sim.execution.totals import Played, Sums


@dataclass(frozen=True, eq=False)  # Comparing so many plans would take longer than playing them.
class Race:
    plans: Sequence[Adventure]
    first_trial: int
    trials: int


class Leads(NamedTuple):
    """For each plan of a race: in how many trials only it won, and in how many only the first."""

    ahead: Array
    behind: Array
    trials: int

    @property
    def means(self) -> Array:
        return np.asarray((self.ahead - self.behind) / self.trials)

    @property
    def errors(self) -> Array:
        """Standard errors."""
        return np.asarray(np.sqrt(self.ahead + self.behind) / self.trials)


class _Counts(dict[int, Array], Sums):
    def add(self, numbers: Array, trials: int, more: Stack) -> None:
        for number, counts in zip(numbers.tolist(), more.split(), strict=True):
            self[number] = self[number] + counts if trials else counts

    def share(self, sources: Array, targets: Array) -> None:
        for source, target in zip(sources.tolist(), targets.tolist(), strict=True):
            self[target] = self[source]


class Racing(NamedTuple):
    """The driver's work for races. A race's sums have a line (ahead, behind) for each plan."""

    seed: int

    @property
    def most_trials(self) -> int:
        return 1 << 16

    def new_sums(self) -> Sums:
        return _Counts()

    def batch_keys(self, units: Sequence[Race]) -> Array:
        return np.arange(len(units))

    def effort(self, unit: Race) -> int:
        return len(unit.plans) * len(unit.plans[0].combatants)

    def play(self, alike: Sequence[Race], trials: range, halt: Array) -> Played:
        return Played(Stack.of([self._counts(race, trials, halt) for race in alike]))

    def _counts(self, race: Race, trials: range, halt: Array) -> Array:
        own = range(race.first_trial + trials.start, race.first_trial + trials.stop)
        played = dispatch.sample_each(race.plans, self.seed, own, halt, [Measure.OUTCOME])
        wins = np.stack([np.packbits(each.rows[Measure.OUTCOME] == Outcome.WIN) for each in played])
        only = np.stack([wins & ~wins[0], wins[0] & ~wins], axis=1)
        return np.asarray(np.bitwise_count(only).sum(axis=2, dtype=np.int64))
