"""Many plans as columns, so that what they have in common is held, and worked on, only once.

A million cells of a sweep have only a few different rulings, sides and lists of steps.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial, wraps
from typing import Any, NamedTuple, TypeVar, cast, overload

import numpy as np

from sim.engine.runtime.arrays import Array

P = TypeVar("P", bound=tuple[Any, ...])
T = TypeVar("T")
R = TypeVar("R")

_ROWS_AT_ONCE = _MOST_REMEMBERED = 4096


def by_identity(function: Callable[[T], R]) -> Callable[[T], R]:
    """Remember a function's results for the very objects that it was given.

    The plans of a sweep share their parts, and hashing a large part takes longer than most work
    on it. The objects must never change.
    """
    known: dict[int, tuple[T, R]] = {}  # Each object is kept, so that no other gets its id.

    @wraps(function)
    def recall(part: T) -> R:
        if (found := known.get(id(part))) is None:
            if len(known) >= _MOST_REMEMBERED:
                known.clear()
            found = known[id(part)] = part, function(part)
        return found[1]

    return recall


class Column(NamedTuple):
    """A value for each row. `values` are all different, and `codes` has each row's index there."""

    values: list[Any]
    codes: Array

    @classmethod
    def of(cls, values: Iterable[Hashable]) -> "Column":
        found: dict[Hashable, int] = {}
        codes = [found.setdefault(value, len(found)) for value in values]
        return cls(list(found), np.array(codes, np.int32))

    @classmethod
    def constant(cls, value: Any, rows: int) -> "Column":
        return cls([value], np.broadcast_to(np.int32(0), rows))

    def mapped(self, function: Callable[[Any], Hashable]) -> "Column":
        """The function of each row's value. It is called once for each different one."""
        results = Column.of(map(function, self.values))
        if len(results.values) == 1:
            return Column.constant(results.values[0], len(self.codes))
        return Column(results.values, results.codes[self.codes])

    def numbers(self, function: Callable[[Any], object]) -> Array:
        """As `mapped`, for a function that gives a whole number, or a list of them."""
        return np.array([function(value) for value in self.values], np.int64)[self.codes]

    def take(self, rows: Array | slice) -> "Column":
        codes = self.codes[rows]
        if len(self.values) == 1:
            return Column(self.values, codes)
        used, codes = np.unique(codes, return_inverse=True)
        return Column([self.values[code] for code in used.tolist()], codes)


class Columns(Sequence[P]):
    """Plans of one type, with a column for each of its fields."""

    def __init__(self, kind: type[P], columns: Iterable[Column]) -> None:
        self.kind = kind
        self.fields: dict[str, Column] = dict(zip(cast(Any, kind)._fields, columns, strict=True))

    @classmethod
    def of(cls, plans: Sequence[P]) -> "Columns[P]":
        """There must be at least one."""
        if isinstance(plans, Columns):
            return plans
        return cls(type(plans[0]), map(Column.of, zip(*plans, strict=True)))

    def __len__(self) -> int:
        return len(next(iter(self.fields.values())).codes)

    @overload
    def __getitem__(self, rows: int) -> P: ...

    @overload
    def __getitem__(self, rows: slice | Array) -> "Columns[P]": ...

    def __getitem__(self, rows: int | slice | Array) -> "P | Columns[P]":
        if isinstance(rows, slice | np.ndarray):
            return Columns(self.kind, (column.take(rows) for column in self.fields.values()))
        parts = [values[codes[rows]] for values, codes in self.fields.values()]
        return tuple.__new__(self.kind, parts)

    def __iter__(self) -> Iterator[P]:
        for first in range(0, len(self), _ROWS_AT_ONCE):
            columns = (
                [values[code] for code in codes[first : first + _ROWS_AT_ONCE].tolist()]
                for values, codes in self.fields.values()
            )
            yield from map(partial(tuple.__new__, self.kind), zip(*columns, strict=True))

    def with_field(self, name: str, value: Any) -> "Columns[P]":
        """The same plans, with this value in all."""
        return Columns(
            self.kind, (self.fields | {name: Column.constant(value, len(self))}).values()
        )

    def identities(self) -> Array:
        """A number for each plan, which it shares with those that are equal to it."""
        return joint(*(column.codes for column in self.fields.values()))


def joint(first: Array, *others: Array) -> Array:
    """A code for each row, which two rows share if they agree in all these. None is negative."""
    codes = first
    for more in others:
        if most := int(more.max(initial=0)):
            codes = np.unique(codes.astype(np.int64) * (most + 1) + more, return_inverse=True)[1]
    return codes


def firsts(codes: Array) -> tuple[Array, Array]:
    """The first row with each different code; and for every row, which of those it is like."""
    _, rows, which = np.unique(codes, return_index=True, return_inverse=True)
    return rows, which
