"""Where the sums of numbered units are kept, while more trials are added to them."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping

import numpy as np

from sim.engine.runtime.arrays import Array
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
