"""The arithmetic that rules are written in: whole numbers from 0 up, with 0 and 1 as no and yes.

A `Lane` is an int, or a `Row`, which stands for a number that differs from trial to trial. Sums
with Rows are not done but noted on a `Tape`. Every Row knows its bounds. They drop steps whose
answer is already known, and they choose a lane width in which nothing can wrap.
"""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from sim.engine.lanes.ops import Op

Step: TypeAlias = tuple[int, ...]  # (op, a, b, ...)


class Tape:
    """The steps noted so far, each only once, and the most that each can yield."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.highs: list[int] = []
        self._noted: dict[Step, int] = {}

    def note(self, step: Step, low: int, high: int) -> "Lane":
        return low if low == high else Row(self, self._place(step, high), low, high)

    def place(self, value: "Lane") -> int:
        """The step that yields this value."""
        if isinstance(value, Row):
            return value.place
        return self._place((Op.FILL, int(value)), value)

    def _place(self, step: Step, high: int) -> int:
        place = self._noted.setdefault(step, len(self.steps))
        if place == len(self.steps):
            self.steps.append(step)
            self.highs.append(int(high))
        return place


class Row:
    __slots__ = ("high", "low", "place", "tape")

    def __init__(self, tape: Tape, place: int, low: int, high: int) -> None:
        self.tape, self.place, self.low, self.high = tape, place, low, high

    def __bool__(self) -> bool:
        raise TypeError("a Row differs from trial to trial: use where(), not if")

    def __add__(self, other: "Lane") -> "Lane":
        return add(self, other)

    def __mul__(self, other: "Lane") -> "Lane":
        return _times(self, other)

    def __and__(self, other: "Lane") -> "Lane":
        return least(self, other)

    def __or__(self, other: "Lane") -> "Lane":
        return most(self, other)

    def __gt__(self, other: "Lane") -> "Lane":
        return _greater(self, other)

    def __lt__(self, other: "Lane") -> "Lane":
        return _greater(other, self)

    __radd__, __rmul__, __rand__, __ror__ = __add__, __mul__, __and__, __or__


Lane: TypeAlias = int | Row


def bounds(value: Lane) -> tuple[int, int]:
    return (value.low, value.high) if isinstance(value, Row) else (value, value)


def never(value: Lane) -> bool:
    """Whether this is known to be 0 in every trial."""
    return not isinstance(value, Row) and not value


def same(a: Lane, b: Lane) -> bool:
    """Whether these are known to be equal in every trial."""
    return a.place == b.place if isinstance(a, Row) and isinstance(b, Row) else a is b


def _note(op: Op, low: int, high: int, *operands: Lane) -> Lane:
    if low == high:
        return low
    tape = next(operand.tape for operand in operands if isinstance(operand, Row))
    return tape.note((op, *map(tape.place, operands)), low, high)


def add(a: Lane, b: Lane, at_most: int | None = None) -> Lane:
    """`at_most` is for a caller who knows a better bound than the sum of the two."""
    (a_low, a_high), (b_low, b_high) = bounds(a), bounds(b)
    if not (a_high and b_high):
        return a if a_high else b
    high = a_high + b_high if at_most is None else min(a_high + b_high, at_most)
    return _note(Op.ADD, a_low + b_low, high, a, b)


def total(values: Iterable[Lane], at_most: int | None = None) -> Lane:
    so_far: Lane = 0
    for value in values:
        so_far = add(so_far, value, at_most)
    return so_far


def minus(a: Lane, b: Lane) -> Lane:
    """a - b, but never below 0."""
    (a_low, a_high), (b_low, b_high) = bounds(a), bounds(b)
    if a is b or not b_high:
        return 0 if a is b else a
    return _note(Op.MINUS, max(a_low - b_high, 0), max(a_high - b_low, 0), a, b)


def least(a: Lane, b: Lane) -> Lane:
    (a_low, a_high), (b_low, b_high) = bounds(a), bounds(b)
    if a_high <= b_low or b_high <= a_low:
        return a if a_high <= b_low else b
    return _note(Op.LEAST, min(a_low, b_low), min(a_high, b_high), a, b)


def most(a: Lane, b: Lane) -> Lane:
    (a_low, a_high), (b_low, b_high) = bounds(a), bounds(b)
    if a_high <= b_low or b_high <= a_low:
        return b if a_high <= b_low else a
    return _note(Op.MOST, max(a_low, b_low), max(a_high, b_high), a, b)


def _greater(a: Lane, b: Lane) -> Lane:
    (a_low, a_high), (b_low, b_high) = bounds(a), bounds(b)
    if a_high == 1 and b_high == 0:
        return a
    return _note(Op.GREATER, int(a_low > b_high), int(a_high > b_low), a, b)


def equal(a: Lane, b: Lane) -> Lane:
    (a_low, a_high), (b_low, b_high) = bounds(a), bounds(b)
    if a_low == a_high == b_low == b_high:
        return 1
    return _note(Op.EQUAL, 0, int(a_low <= b_high and b_low <= a_high), a, b)


def no(flag: Lane) -> Lane:
    return equal(flag, 0)


def _times(a: Lane, b: Lane) -> Lane:
    (a_low, a_high), (b_low, b_high) = bounds(a), bounds(b)
    if a_low == a_high == 1 or b_low == b_high == 1:
        return b if a_low == a_high == 1 else a
    if a_high == 1:
        a, b = b, a
    op = Op.ONLY if 1 in (a_high, b_high) else Op.TIMES
    return _note(op, a_low * b_low, a_high * b_high, a, b)


def where(flag: Lane, yes: Lane, otherwise: Lane) -> Lane:
    if not isinstance(flag, Row) or yes is otherwise:
        return yes if yes is otherwise or flag else otherwise
    (a_low, a_high), (b_low, b_high) = bounds(yes), bounds(otherwise)
    return _note(Op.WHERE, min(a_low, b_low), max(a_high, b_high), flag, yes, otherwise)


def add_matches(so_far: Lane, key: Lane, pairs: Sequence[tuple[Lane, Lane]]) -> Lane:
    """Add the values of up to four (key, value) pairs whose keys match.

    It is one step because big fights are mostly made of it.
    """
    if len(pairs) < 2 or not isinstance(key, Row):
        return total([so_far, *(value * equal(other, key) for other, value in pairs)])
    low, high = bounds(so_far)
    high += sum(bounds(value)[1] for _, value in pairs)
    operands = [part for pair in pairs for part in pair] + [0, 0] * (4 - len(pairs))
    return _note(Op.ADD_MATCHES, low, high, so_far, key, *operands)
