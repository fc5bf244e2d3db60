"""What a study wants numbers for, how that is played, and what has been played so far.

A *unit* is most often a plan. A kind of `Work` plays some trials of some units, and gives each an
array of sums. Those add up, so neither the size of the jobs nor who runs them changes any number.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from sim.engine.runtime.arrays import Array
from sim.engine.runtime.columns import Columns
from sim.engine.runtime.stack import Stack
from sim.execution.sums import Sums

U = TypeVar("U", bound=Hashable)
U_contra = TypeVar("U_contra", bound=Hashable, contravariant=True)


class Played(NamedTuple):
    """What the same trials of some units came to. It ends before one that is too large to solve."""

    sums: Stack
    rows: Sequence[Mapping[Any, Array]] = ()  # by unit and measure, if the trials are to be saved


class Work(Protocol[U_contra]):
    """A way to play units. It is pickled for a cluster, so it should be small."""

    @property
    def most_trials(self) -> int:
        """In one job, over all its units, for work whose memory grows with trials."""

    def new_sums(self) -> Sums: ...

    def batch_keys(self, units: Sequence[U_contra]) -> Array:
        """A number for each unit. Those with the same are *alike*, and are played together."""

    def effort(self, unit: U_contra) -> int:
        """Roughly what one trial of it costs, or of any that is alike, beside other units."""

    def play(self, alike: Sequence[U_contra], trials: range, halt: Array) -> Played: ...


class Totals(Generic[U]):
    """Numbered units, with how many trials each has played, and their sums."""

    def __init__(
        self,
        work: Work[U],
        units: Iterable[U] = (),
        name: Callable[[int], str] = lambda _: "this scenario",
        first_trial: int = 0,
    ) -> None:
        """`name` says in an error which unit is meant. Units in `Columns` can't be added to."""
        self.work, self.name, self.first_trial = work, name, first_trial
        self.sums = work.new_sums()
        self._numbers: dict[U, int] = {}
        self.units: Sequence[U]
        if isinstance(units, Columns):
            self.units, self._identities = units, units.identities()
        else:
            self.units = list(units)
            first_equal = [self._numbers.setdefault(u, k) for k, u in enumerate(self.units)]
            self._identities = np.array(first_equal, np.int64)
        self._done = np.zeros(len(self.units), np.int64)

    @property
    def done(self) -> Array:
        """How many trials each unit has played."""
        if added := len(self.units) - len(self._done):
            self._done = np.pad(self._done, (0, added))
        return self._done

    @property
    def identities(self) -> Array:
        """A number for each unit, which it shares with those that are equal to it."""
        if len(added := np.arange(len(self._identities), len(self.units))):
            self._identities = np.append(self._identities, added)
        return self._identities

    def number(self, unit: U) -> int:
        """The number of the first such unit. One that is new is added, with no trials yet."""
        assert isinstance(self.units, list)
        number = self._numbers.setdefault(unit, len(self.units))
        if number == len(self.units):
            self.units.append(unit)
        return number

    def take(self, numbers: Array) -> Sequence[U]:
        if isinstance(self.units, Columns):
            return self.units[numbers]
        return [self.units[number] for number in numbers.tolist()]

    def add(self, numbers: Array, trials: int, more: Stack) -> None:
        """The next trials of units that have all played as many."""
        self.sums.add(numbers, int(self.done[numbers[0]]), more)
        self.done[numbers] += trials

    def share(self, sources: Array, targets: Array) -> None:
        """Give each target all that its source has played."""
        self.sums.share(sources, targets)
        self.done[targets] = self.done[sources]
