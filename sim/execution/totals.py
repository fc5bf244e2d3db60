"""What a study wants numbers for, how that is played, and what has been played so far.

A *unit* is one thing to play, most often a plan. A kind of `Work` plays some trials of some units,
and gives each an array of sums. Sums add up, so no number depends on the size of the jobs or on who
runs them.
"""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from sim.engine.runtime.arrays import Array
from sim.engine.runtime.columns import Columns
from sim.engine.runtime.stack import Stack, narrowed, starts_of, stretches, summed, widened

_MOVED_AT_ONCE = 16_384  # tallies
_SPARE = 4096  # lines, so that a few tallies that are often added to seldom move


class Sums(Mapping[int, Array]):
    """The sums of each unit that has played."""

    @abstractmethod
    def add(self, numbers: Array, trials: int, more: Stack) -> None:
        """To these units, which have each played so many `trials`, add their next ones."""

    @abstractmethod
    def share(self, sources: Array, targets: Array) -> None:
        """Give each target the sums of its source."""


class Tallies(Sums):
    """Tallies, packed in one array of the narrowest type: a million take about 100 MB.

    New ones go at the end. When the array is full, those still in use move to another.
    """

    def __init__(self) -> None:
        self._lines, self._used = np.empty((0, 3), np.int8), 0
        self._starts, self._sizes = np.zeros(0, np.int64), np.zeros(0, np.int64)  # by unit

    def __getitem__(self, number: int) -> Array:
        if not (0 <= number < len(self._sizes) and self._sizes[number]):
            raise KeyError(number)
        return widened(self._lines[self._starts[number] :][: self._sizes[number]])

    def __iter__(self) -> Iterator[int]:
        return iter(np.flatnonzero(self._sizes).tolist())

    def __len__(self) -> int:
        return int(np.count_nonzero(self._sizes))

    def take(self, numbers: Array) -> Stack:
        sizes = self._sizes[numbers]
        return Stack(self._lines.take(stretches(self._starts[numbers], sizes), 0), sizes)

    def add(self, numbers: Array, trials: int, more: Stack) -> None:
        lines, sizes = summed([self.take(numbers), more]) if trials else more
        lines = narrowed(lines)
        dtype = np.promote_types(lines.dtype, self._lines.dtype)
        if self._used + len(lines) > len(self._lines) or dtype != self._lines.dtype:
            self._repack(len(lines), dtype)
        self._lines[self._used :][: len(lines)] = lines
        self._point(numbers, self._used + starts_of(sizes), sizes)
        self._used += len(lines)

    def share(self, sources: Array, targets: Array) -> None:
        self._point(targets, self._starts[sources], self._sizes[sources])

    def _point(self, numbers: Array, starts: Array, sizes: Array) -> None:
        if (last := numbers.max(initial=-1)) >= len(self._sizes):
            self._starts, self._sizes = (
                np.pad(a, (0, last + 1)) for a in (self._starts, self._sizes)
            )
        self._starts[numbers], self._sizes[numbers] = starts, sizes

    def _repack(self, wanted: int, dtype: np.dtype) -> None:
        held = np.flatnonzero(self._sizes)
        lines, used = np.empty((2 * (self._sizes.sum() + wanted) + _SPARE, 3), dtype), 0
        for first in range(0, len(held), _MOVED_AT_ONCE):
            moved = self.take(held[first : first + _MOVED_AT_ONCE]).lines
            lines[used:][: len(moved)] = moved
            used += len(moved)
        self._lines, self._used, self._starts = lines, used, starts_of(self._sizes)


class Bits(dict[int, Array], Sums):
    """For each unit, rows of packed bits, with a bit for each trial."""

    def add(self, numbers: Array, trials: int, more: Stack) -> None:
        for number, bits in zip(numbers.tolist(), more.split(), strict=True):
            self[number] = _joined(self[number], trials, bits) if trials else bits

    def share(self, sources: Array, targets: Array) -> None:
        for source, target in zip(sources.tolist(), targets.tolist(), strict=True):
            self[target] = self[source]


def _joined(bits: Array, trials: int, more: Array) -> Array:
    whole_bytes, spare_bits = divmod(trials, 8)
    if spare_bits:
        last = np.unpackbits(bits[:, whole_bytes:], axis=1, count=spare_bits)
        more = np.packbits(np.hstack([last, np.unpackbits(more, axis=1)]), axis=1)
    return np.hstack([bits[:, :whole_bytes], more])


U = TypeVar("U", bound=Hashable)
U_contra = TypeVar("U_contra", bound=Hashable, contravariant=True)


class Played(NamedTuple):
    """What the same trials of some units came to. It ends before one that is too large to solve."""

    sums: Stack
    rows: Sequence[Mapping[Any, Array]] = ()  # by unit and measure, if the trials are to be saved
    topped: Sequence[str] = ()  # the counters that reached their limit in any of these trials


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
