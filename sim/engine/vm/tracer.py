"""The arithmetic that rules are written in: whole numbers from 0 up, with 0 and 1 as no and yes.

A `Value` is an int, or a `Traced`, which stands for a number that differs from trial to trial. Sums
with Traced are not done but noted on a `Tape`. Every Traced knows its bounds. They drop steps whose
answer is already known, and they choose a lane width in which nothing can wrap.
"""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from sim.engine.vm.ops import Op

Step: TypeAlias = tuple[int, ...]  # (op, a, b, ...)


class Tape:
    """The steps noted so far, each only once, and the most that each can yield."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.highs: list[int] = []
        self._noted: dict[Step, int] = {}

    def note(self, step: Step, low: int, high: int) -> "Value":
        return low if low == high else Traced(self, self._place(step, high), low, high)

    def place(self, value: "Value") -> int:
        """The step that yields this value."""
        if isinstance(value, Traced):
            return value.place
        return self._place((Op.FILL, int(value)), value)

    def _place(self, step: Step, high: int) -> int:
        place = self._noted.setdefault(step, len(self.steps))
        if place == len(self.steps):
            self.steps.append(step)
            self.highs.append(int(high))
        return place


class Traced:
    __slots__ = ("high", "low", "place", "tape")

    def __init__(self, tape: Tape, place: int, low: int, high: int) -> None:
        self.tape, self.place, self.low, self.high = tape, place, low, high

    def __bool__(self) -> bool:
        raise TypeError("a Traced differs from trial to trial: use where(), not if")

    def __add__(self, other: "Value") -> "Value":
        return add(self, other)

    def __mul__(self, other: "Value") -> "Value":
        return _times(self, other)

    def __and__(self, other: "Value") -> "Value":
        return least(self, other)

    def __or__(self, other: "Value") -> "Value":
        return most(self, other)

    def __gt__(self, other: "Value") -> "Value":
        return _greater(self, other)

    def __lt__(self, other: "Value") -> "Value":
        return _greater(other, self)

    __radd__, __rmul__, __rand__, __ror__ = __add__, __mul__, __and__, __or__


Value: TypeAlias = int | Traced


def bounds(value: Value) -> tuple[int, int]:
    return (value.low, value.high) if isinstance(value, Traced) else (value, value)


def never(value: Value) -> bool:
    """Whether this is known to be 0 in every trial."""
    return not isinstance(value, Traced) and not value


def same(a: Value, b: Value) -> bool:
    """Whether these are known to be equal in every trial."""
    return a.place == b.place if isinstance(a, Traced) and isinstance(b, Traced) else a is b


def _note(op: Op, low: int, high: int, *operands: Value) -> Value:
    if low == high:
        return low
    tape = next(operand.tape for operand in operands if isinstance(operand, Traced))
    return tape.note((op, *map(tape.place, operands)), low, high)


def add(a: Value, b: Value, at_most: int | None = None) -> Value:
    """`at_most` is for a caller who knows a better bound than the sum of the two."""
    (a_low, a_high), (b_low, b_high) = bounds(a), bounds(b)
    if not (a_high and b_high):
        return a if a_high else b
    high = a_high + b_high if at_most is None else min(a_high + b_high, at_most)
    return _note(Op.ADD, a_low + b_low, high, a, b)


def total(values: Iterable[Value], at_most: int | None = None) -> Value:
    so_far: Value = 0
    for value in values:
        so_far = add(so_far, value, at_most)
    return so_far


def minus(a: Value, b: Value) -> Value:
    """a - b, but never below 0."""
    (a_low, a_high), (b_low, b_high) = bounds(a), bounds(b)
    if a is b or not b_high:
        return 0 if a is b else a
    return _note(Op.MINUS, max(a_low - b_high, 0), max(a_high - b_low, 0), a, b)


def least(a: Value, b: Value) -> Value:
    (a_low, a_high), (b_low, b_high) = bounds(a), bounds(b)
    if a_high <= b_low or b_high <= a_low:
        return a if a_high <= b_low else b
    return _note(Op.LEAST, min(a_low, b_low), min(a_high, b_high), a, b)


def most(a: Value, b: Value) -> Value:
    (a_low, a_high), (b_low, b_high) = bounds(a), bounds(b)
    if a_high <= b_low or b_high <= a_low:
        return b if a_high <= b_low else a
    return _note(Op.MOST, max(a_low, b_low), max(a_high, b_high), a, b)


def _greater(a: Value, b: Value) -> Value:
    (a_low, a_high), (b_low, b_high) = bounds(a), bounds(b)
    if a_high == 1 and b_high == 0:
        return a
    return _note(Op.GREATER, int(a_low > b_high), int(a_high > b_low), a, b)


def equal(a: Value, b: Value) -> Value:
    (a_low, a_high), (b_low, b_high) = bounds(a), bounds(b)
    if a_low == a_high == b_low == b_high:
        return 1
    return _note(Op.EQUAL, 0, int(a_low <= b_high and b_low <= a_high), a, b)


def no(flag: Value) -> Value:
    return equal(flag, 0)


def _times(a: Value, b: Value) -> Value:
    (a_low, a_high), (b_low, b_high) = bounds(a), bounds(b)
    if a_low == a_high == 1 or b_low == b_high == 1:
        return b if a_low == a_high == 1 else a
    if a_high == 1:
        a, b = b, a
    op = Op.ONLY if 1 in (a_high, b_high) else Op.TIMES
    return _note(op, a_low * b_low, a_high * b_high, a, b)


def where(flag: Value, yes: Value, otherwise: Value) -> Value:
    if not isinstance(flag, Traced) or yes is otherwise:
        return yes if yes is otherwise or flag else otherwise
    (a_low, a_high), (b_low, b_high) = bounds(yes), bounds(otherwise)
    return _note(Op.WHERE, min(a_low, b_low), max(a_high, b_high), flag, yes, otherwise)


def add_matches(so_far: Value, key: Value, pairs: Sequence[tuple[Value, Value]]) -> Value:
    """Add the values of up to four (key, value) pairs whose keys match.

    It is one step because big fights are mostly made of it.
    """
    if len(pairs) < 2 or not isinstance(key, Traced):
        return total([so_far, *(value * equal(other, key) for other, value in pairs)])
    low, high = bounds(so_far)
    high += sum(bounds(value)[1] for _, value in pairs)
    operands = [part for pair in pairs for part in pair] + [0, 0] * (4 - len(pairs))
    return _note(Op.ADD_MATCHES, low, high, so_far, key, *operands)
