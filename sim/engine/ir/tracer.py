"""The arithmetic that rules are written in: whole numbers from 0 up, with 0 and 1 as *flags*.

A `Value` is an int, or a `Traced`, which stands for a number that differs from trial to trial.
Arithmetic on a Traced is not done but recorded on a `Tape`. Every Traced knows its bounds. Those
let us drop the steps whose answer is already known, and choose a lane width in which nothing wraps.

An operator either means for a Traced what it means for an int, or raises TypeError.
"""

from collections.abc import Iterable, Sequence
from typing import TypeAlias, final

from sim.engine.ir import ops

# An op and its operands. A value is the index of the step that yields it, or ~c for a constant c.
Step: TypeAlias = tuple[int, ...]

WIDEST = 65_535  # the most that a lane of 16 bits holds
_ONLY_FLAGS = "& and | are for flags: use least() or most() on numbers"


class TapeFullError(Exception):
    """More steps were recorded than the tape has room for."""


class Tape:
    """The steps recorded so far, and the value of each. A repeated step gives the same value."""

    def __init__(self, room: float = float("inf"), widest: int = WIDEST) -> None:
        self.room = room  # for this many steps
        self.widest = widest  # the most that a lane may hold
        self.steps: dict[Step, Traced] = {}  # in the order of their indexes

    def record(self, step: Step, low: int, high: int) -> "Value":
        if low == high:
            return low
        steps = self.steps
        value = steps.get(step)
        if value is None:
            value = steps[step] = Traced(self, len(steps), low, high)
            if value.index >= self.room:
                raise TapeFullError
        elif high < value.high:  # This caller knows a better bound.
            value.high = high
        return value

    def close(self) -> None:
        """Let go of the steps. They refer back to the tape, so else they would wait for the GC."""
        del self.steps


@final
class Traced:
    """A number from `low` to `high` that step `index` of a tape yields."""

    __slots__ = ("high", "index", "low", "tape")

    def __init__(self, tape: Tape, index: int, low: int, high: int) -> None:
        self.tape = tape
        self.index = index
        self.low = low
        self.high = high

    def __bool__(self) -> bool:
        raise TypeError("a traced value differs from trial to trial: use where(), not if")

    def __add__(self, other: "Value") -> "Value":
        return add(self, other)

    def __mul__(self, other: "Value") -> "Value":
        return times(self, other)

    def __floordiv__(self, divisor: "Value") -> "Value":
        return _divided(self, divisor)

    def __rfloordiv__(self, dividend: int) -> "Value":
        return _divided(dividend, self)

    def __and__(self, other: "Value") -> "Value":
        if self.high > 1 or (other.high if type(other) is Traced else other) > 1:
            raise TypeError(_ONLY_FLAGS)
        return least(self, other) if type(other) is Traced else self if other else 0

    def __or__(self, other: "Value") -> "Value":
        if self.high > 1 or (other.high if type(other) is Traced else other) > 1:
            raise TypeError(_ONLY_FLAGS)
        return most(self, other) if type(other) is Traced else 1 if other else self

    def __eq__(self, other: "Value") -> "Value":  # type: ignore[override]
        return equal(self, other)

    def __ne__(self, other: "Value") -> "Value":  # type: ignore[override]
        return no(equal(self, other))

    def __gt__(self, other: "Value") -> "Value":
        return _greater(self, other)

    def __lt__(self, other: "Value") -> "Value":
        return _greater(other, self)

    def __ge__(self, other: "Value") -> "Value":
        return no(_greater(other, self))

    def __le__(self, other: "Value") -> "Value":
        return no(_greater(self, other))

    __radd__, __rmul__, __rand__, __ror__ = __add__, __mul__, __and__, __or__
    __hash__ = object.__hash__


Value: TypeAlias = int | Traced


def bounds(value: Value) -> tuple[int, int]:
    return (value.low, value.high) if type(value) is Traced else (value, value)


def _both_bounds(a: Value, b: Value) -> tuple[int, int, int, int]:
    """Tracing spends its time on calls, so the commonest operations make few."""
    if type(a) is Traced:
        return (a.low, a.high, b.low, b.high) if type(b) is Traced else (a.low, a.high, b, b)
    return (a, a, b.low, b.high) if type(b) is Traced else (a, a, b, b)


def highest(value: Value) -> int:
    return value.high if type(value) is Traced else value


def never(value: Value) -> bool:
    """Whether this is known to be 0 in every trial."""
    return type(value) is not Traced and not value


def same(a: Value, b: Value) -> bool:
    """Whether these are known to be equal in every trial."""
    return a is b if type(a) is Traced or type(b) is Traced else a == b


def operand(value: Value) -> int:
    """How a step refers to this value."""
    if type(value) is Traced:
        return value.index
    if value < 0:
        raise TypeError("a value is never negative: use the `signed` module")
    return ~int(value)


def _record(op: int, low: int, high: int, a: Value, b: Value) -> Value:
    if low == high:
        return low
    if type(a) is not Traced:
        assert type(b) is Traced
        return b.tape.record((op, operand(a), b.index), low, high)
    return a.tape.record((op, a.index, b.index if type(b) is Traced else operand(b)), low, high)


def _record_many(op: int, low: int, high: int, operands: Sequence[Value]) -> Value:
    for value in operands:
        if type(value) is Traced:
            return value.tape.record((op, *map(operand, operands)), low, high)
    raise AssertionError("a step of constants should have been worked out")


def add(a: Value, b: Value, at_most: int | None = None) -> Value:
    """Here and below, `at_most` is for a caller who knows a tighter bound on the result."""
    a_low, a_high, b_low, b_high = _both_bounds(a, b)
    if not (a_high and b_high):
        return a if a_high else b
    high = a_high + b_high if at_most is None else min(a_high + b_high, at_most)
    return _record(ops.ADD, a_low + b_low, high, a, b)


def total(values: Iterable[Value], at_most: int | None = None) -> Value:
    so_far: Value = 0
    for value in values:
        so_far = add(so_far, value, at_most)
    return so_far


def minus(a: Value, b: Value, at_most: int | None = None) -> Value:
    """a - b, but never below 0."""
    a_low, a_high, b_low, b_high = _both_bounds(a, b)
    if not b_high:
        return a
    if a is b or a_high <= b_low:
        return 0
    high = a_high - b_low if at_most is None else min(a_high - b_low, at_most)
    return _record(ops.MINUS, a_low - b_high if a_low > b_high else 0, high, a, b)


def least(a: Value, b: Value) -> Value:
    a_low, a_high, b_low, b_high = _both_bounds(a, b)
    if a_high <= b_low or a is b:
        return a
    if b_high <= a_low:
        return b
    low, high = a_low if a_low < b_low else b_low, a_high if a_high < b_high else b_high
    return _record(ops.LEAST, low, high, a, b)


def most(a: Value, b: Value) -> Value:
    a_low, a_high, b_low, b_high = _both_bounds(a, b)
    if a_high <= b_low or a is b:
        return b
    if b_high <= a_low:
        return a
    low, high = a_low if a_low > b_low else b_low, a_high if a_high > b_high else b_high
    return _record(ops.MOST, low, high, a, b)


def any_of(flags: Iterable[Value]) -> Value:
    found: Value = 0
    for flag in flags:
        found |= flag
    return found


def _greater(a: Value, b: Value) -> Value:
    a_low, a_high, b_low, b_high = _both_bounds(a, b)
    if a_high == 1 and b_low == b_high == 0:
        return a
    if a is b:
        return 0
    return 1 if a_low > b_high else 0 if a_high <= b_low else _record(ops.GREATER, 0, 1, a, b)


def equal(a: Value, b: Value) -> Value:
    a_low, a_high, b_low, b_high = _both_bounds(a, b)
    if a is b or a_low == a_high == b_low == b_high:
        return 1
    if a_high == b_low == b_high == 1:
        return a
    return _record(ops.EQUAL, 0, 1, a, b) if a_low <= b_high and b_low <= a_high else 0


def no(value: Value) -> Value:
    """Whether the value is 0."""
    if type(value) is not Traced:
        return 0 if value else 1
    return 0 if value.low else value.tape.record((ops.EQUAL, value.index, ~0), 0, 1)


def unless(flag: Value, other: Value) -> Value:
    """Whether the first flag is set and the other is not."""
    return minus(flag, other)


def times(a: Value, b: Value, at_most: int | None = None) -> Value:
    a_low, a_high, b_low, b_high = _both_bounds(a, b)
    if a_low == a_high == 1 or b_low == b_high == 1:
        return b if a_low == a_high == 1 else a
    if not (a_high and b_high):
        return 0
    if a_high == 1:
        a, b = b, a
    op = ops.ONLY if 1 in (a_high, b_high) else ops.TIMES
    high = a_high * b_high if at_most is None else min(a_high * b_high, at_most)
    return _record(op, a_low * b_low, high, a, b)


def _divided(a: Value, divisor: Value) -> Value:
    """Rounded down. A divisor of 0 counts as 1."""
    (a_low, a_high), (least_divisor, most_divisor) = bounds(a), bounds(divisor)
    if most_divisor <= 1:
        return a
    return _record(ops.DIVIDE, a_low // most_divisor, a_high // max(least_divisor, 1), a, divisor)


def where(flag: Value, yes: Value, otherwise: Value) -> Value:
    if highest(flag) > 1:
        raise TypeError("where() chooses by a flag: compare the number with 0 first")
    if type(flag) is not Traced:
        return yes if flag else otherwise
    if same(yes, otherwise):
        return yes
    if never(otherwise):
        return times(yes, flag)
    a_low, a_high, b_low, b_high = _both_bounds(yes, otherwise)
    return _record_many(ops.WHERE, min(a_low, b_low), max(a_high, b_high), (flag, yes, otherwise))


def sum_of_matches(
    key: Value, pairs: Iterable[tuple[Value, Value]], at_most: int | None = None, at_once: int = 4
) -> Value:
    """The sum of the values of those (key, value) pairs whose key equals `key`.

    One step takes up to four pairs, because large programs are mostly made of such sums.
    """
    so_far: Value = 0
    open_pairs = []
    for other, value in pairs:
        if type(other) is Traced or type(key) is Traced:
            if not never(value):
                open_pairs.append((other, value))
        elif other == key:
            so_far = add(so_far, value, at_most)
    for first in range(0, len(open_pairs), at_once):
        so_far = _add_matches(so_far, key, open_pairs[first : first + at_once], at_most)
    return so_far


def _add_matches(
    so_far: Value, key: Value, pairs: list[tuple[Value, Value]], at_most: int | None
) -> Value:
    if len(pairs) == 1:
        ((other, value),) = pairs
        return add(so_far, value * equal(other, key), at_most)
    low, high = bounds(so_far)
    operands = [so_far, key]
    for other, value in pairs:
        high += highest(value)
        operands += (other, value)
    operands += [0, 0] * (4 - len(pairs))
    high = high if at_most is None else min(high, at_most)
    return _record_many(ops.ADD_MATCHES, low, high, operands)


def select(key: Value, keys: Sequence[Value], values: Sequence[Value]) -> Value:
    """The value whose key equals `key`. If not exactly one does, the result has no meaning."""
    if all(same(value, values[0]) for value in values):
        return values[0]
    return sum_of_matches(key, zip(keys, values, strict=True), max(map(highest, values)))
