"""Lower formulas, whose numbers may be negative, to the tracer's unsigned values.

A traced number that may be negative is usually `Shifted`: an unsigned value plus a constant offset,
which costs next to nothing. Where that wouldn't fit a lane, as with the difference of two large
counters, it is `Split` into the part above zero and the part below. Each operator tries the first
form and falls back on the second, so no step ever wraps around.

There are two arithmetics for `formula.evaluate`. They differ only when a result could be further
from 0 than a lane holds: `ARITHMETIC` raises OverflowError, and `CUT` cuts the result to the limit.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import Any, TypeAlias

from sim.engine.ir import tracer
from sim.engine.ir.formula import WHOLE_NUMBERS, Arithmetic
from sim.engine.ir.tracer import WIDEST as WIDEST
from sim.engine.ir.tracer import Traced, Value, highest, least, minus, most, never, no, where


@dataclass(slots=True)
class Shifted:
    """`value` plus `offset`."""

    value: Traced
    offset: int


@dataclass(slots=True)
class Split:
    """`plus` less `minus`. In every trial, at least one of the two is 0."""

    plus: Traced
    minus: Traced


Number: TypeAlias = int | Traced | Shifted | Split
_Halves: TypeAlias = tuple[Value, Value]  # as in `Split`, but either may be a constant


def bounds(number: Number) -> tuple[int, int]:
    """The least and the greatest that a number can be."""
    if isinstance(number, Split):
        return -number.minus.high, number.plus.high
    value, offset = _parts(number)
    low, high = tracer.bounds(value)
    return low + offset, high + offset


def add(a: Number, b: Number) -> Number:
    """The sum, cut to the limit."""
    result: Number = CUT["+"](a, b)
    return result


def total(numbers: Iterable[Number]) -> Number:
    """The sum, added up from the left and cut to the limit at each step."""
    so_far: Number = 0
    for number in numbers:
        so_far = add(so_far, number)
    return so_far


def only_if(flag: Value, number: Number) -> Number:
    """The number where the flag is set, and 0 elsewhere."""
    if not isinstance(flag, Traced):
        return number if flag else 0
    try:
        (value, zero), offset = aligned([number, 0])
        return shifted(where(flag, value, zero), offset)
    except OverflowError:
        return _split(*(where(flag, half, 0) for half in _halves(number)))


def at_least_zero(number: Number) -> Value:
    """The number, or 0 where it is negative."""
    return number.plus if isinstance(number, Split) else _moved(*_parts(number))


def is_true(number: Number) -> Value:
    """Whether the number is anything but 0."""
    if isinstance(number, Shifted | Split):
        return no(_equal(number, 0))
    return number > 0 if isinstance(number, Traced) else int(number != 0)


def aligned(numbers: Sequence[Number]) -> tuple[list[Value], int]:
    """The numbers as unsigned values above one common offset, and that offset.

    Raises OverflowError if their common range doesn't fit a lane.
    """
    parts = [_parts(number) for number in numbers]
    base, top = min(offset for _, offset in parts), max(highest(v) + offset for v, offset in parts)
    if top - base > (widest := _widest(*numbers)):
        base = min(bounds(number)[0] for number in numbers)  # It may take more steps.
        if top - base > widest and not all(isinstance(number, int) for number in numbers):
            raise OverflowError
    return [_moved(value, offset - base) for value, offset in parts], base


def shifted(value: Value, offset: int) -> Number:
    """An unsigned value plus a constant. Raises OverflowError if that form doesn't fit a lane."""
    if not isinstance(value, Traced):
        return value + offset
    if max(value.high, value.high + offset, -offset) > value.tape.widest:
        raise OverflowError
    return Shifted(value, offset) if offset else value


def _split(above: Value, below: Value) -> Number:
    """`above` less `below`, where at least one of the two is 0 in every trial."""
    if never(below) or tracer.bounds(above)[0]:
        return shifted(above, 0)
    if never(above) or tracer.bounds(below)[0]:
        return _negative(below)
    assert isinstance(above, Traced) and isinstance(below, Traced)
    return Split(above, below)


def _parts(number: Number) -> tuple[Value, int]:
    """The number as an unsigned value and an offset. The value may be too large for a lane."""
    if isinstance(number, Shifted):
        return number.value, number.offset
    if isinstance(number, Split):
        return number.plus + minus(number.minus.high, number.minus), -number.minus.high
    return (number, 0) if isinstance(number, Traced) else (0, int(number))


def _halves(number: Number) -> _Halves:
    if isinstance(number, Split):
        return number.plus, number.minus
    value, offset = _parts(number)
    return _moved(value, offset), minus(max(-offset, 0), value)


def _moved(value: Value, by: int) -> Value:
    return minus(value, -by) if by < 0 else value + by


def _widest(*numbers: Number) -> int:
    """The most that a lane holds, on the tape that these numbers come from."""
    for number in numbers:
        value = number.plus if isinstance(number, Split) else _parts(number)[0]
        if isinstance(value, Traced):
            return value.tape.widest
    return WIDEST


def _cut(number: int, widest: int) -> int:
    return max(-widest, min(number, widest))


def _negative(number: Number) -> Number:
    if isinstance(number, Split):
        return Split(number.minus, number.plus)
    value, offset = _parts(number)
    return shifted(minus(highest(value), value), -highest(value) - offset)


def _add(a: Number, b: Number, subtract: bool = False) -> Number:
    with suppress(OverflowError):
        (a_value, a_offset), (b_value, b_offset) = map(_parts, (a, _negative(b) if subtract else b))
        return shifted(a_value + b_value, a_offset + b_offset)
    widest = _widest(a, b)
    # A constant that no lane holds is added in two parts.
    if isinstance(a, int) and (first := _cut(a, widest)) != a:
        return _add(_add(first, b, subtract), _cut(a - first, widest))
    if isinstance(b, int) and (first := _cut(b, widest)) != b:
        return _add(_add(a, first, subtract), _cut(b - first, widest), subtract)
    (a_plus, a_minus), (b_plus, b_minus) = _halves(a), _halves(b)[:: -1 if subtract else 1]
    return _split(
        _cut_sum(minus(a_plus, b_minus), minus(b_plus, a_minus), widest),
        _cut_sum(minus(a_minus, b_plus), minus(b_minus, a_plus), widest),
    )


def _cut_sum(a: Value, b: Value, widest: int) -> Value:
    return a + b if highest(a) + highest(b) <= widest else minus(widest, minus(minus(widest, a), b))


def _multiply(a: Number, b: Number) -> Number:
    widest = _widest(a, b)
    a, b = (b, a) if isinstance(a, int) else (a, b)
    b = _cut(b, widest) if isinstance(b, int) else b
    for flag, other in ((a, b), (b, a)):
        if isinstance(flag, Traced) and flag.high == 1:
            return only_if(flag, other)
    if isinstance(b, int):
        with suppress(OverflowError):
            value, offset = _parts(a)
            scaled = shifted(value * abs(b), offset * abs(b))
            return _negative(scaled) if b < 0 else scaled
    (a_plus, a_minus), (b_plus, b_minus) = _halves(a), _halves(b)
    return _split(
        most(_cut_product(a_plus, b_plus, widest), _cut_product(a_minus, b_minus, widest)),
        most(_cut_product(a_plus, b_minus, widest), _cut_product(a_minus, b_plus, widest)),
    )


def _cut_product(a: Value, b: Value, widest: int) -> Value:
    if highest(a) * highest(b) <= widest:
        return a * b
    largest_a = widest // most(b, 1)
    return where(a > largest_a, widest, tracer.times(least(a, largest_a), b, at_most=widest))


def _divide(number: Number, divisor: Number) -> Number:
    if isinstance(divisor, int):
        with suppress(OverflowError):
            value, whole = _ready_to_divide(number, divisor)
            return shifted(value // divisor, whole)
    (above, below), by = _halves(number), at_least_zero(divisor)
    return _split(above // by, minus(below, 1) // by + (below > 0))  # -1 / 3 is -1, not 0.


def _remainder(number: Number, divisor: Number) -> Number:
    if isinstance(divisor, int):
        with suppress(OverflowError):
            return _left_over(_ready_to_divide(number, divisor)[0], divisor)
    (above, below), by = _halves(number), at_least_zero(divisor)
    if_negative = minus(minus(by, 1), _left_over(minus(below, 1), by))
    return where(below > 0, if_negative, _left_over(above, by))


def _ready_to_divide(number: Number, divisor: int) -> tuple[Value, int]:
    """The number as an unsigned value plus a whole multiple of the divisor: (value, multiple)."""
    value, offset = _parts(number)
    return at_least_zero(shifted(value, offset % divisor)), offset // divisor


def _left_over(value: Value, divisor: Value) -> Value:
    taken = tracer.times(value // divisor, divisor, at_most=highest(value))
    return minus(value, taken, at_most=highest(divisor) - 1)


def _extreme(choose: Callable[..., Value], opposite: Callable[..., Value]) -> Callable[..., Number]:
    def extreme(a: Number, b: Number) -> Number:
        with suppress(OverflowError):
            values, offset = aligned([a, b])
            return shifted(choose(*values), offset)
        (a_plus, a_minus), (b_plus, b_minus) = _halves(a), _halves(b)
        return _split(choose(a_plus, b_plus), opposite(a_minus, b_minus))

    return extreme


def _less(a: Number, b: Number) -> Value:
    with suppress(OverflowError):
        (left, right), _ = aligned([a, b])
        return left < right
    (a_plus, a_minus), (b_plus, b_minus) = _halves(a), _halves(b)
    return (a_plus < b_plus) | (a_minus > b_minus)


def _equal(a: Number, b: Number) -> Value:
    with suppress(OverflowError):
        return tracer.equal(*aligned([a, b])[0])
    (a_plus, a_minus), (b_plus, b_minus) = _halves(a), _halves(b)
    return tracer.equal(a_plus, b_plus) & tracer.equal(a_minus, b_minus)


# Each operator, for operands of which at least one is traced. A traced result is cut to the limit.
_LOWERED: Arithmetic = {
    "+": _add,
    "-": lambda a, b: _add(a, b, subtract=True),
    "*": _multiply,
    "/": _divide,
    "%": _remainder,
    "min": _extreme(least, most),
    "max": _extreme(most, least),
    "<": _less,
    "<=": lambda a, b: no(_less(b, a)),
    "==": _equal,
    "!=": lambda a, b: no(_equal(a, b)),
    ">=": lambda a, b: no(_less(a, b)),
    ">": lambda a, b: _less(b, a),
    "and": lambda a, b: is_true(a) & is_true(b),
    "or": lambda a, b: is_true(a) | is_true(b),
    "not": lambda a: no(is_true(a)),
}


def furthest(symbol: str, *operands: Number) -> int:
    """How far from 0 a sum, difference or product could be. No other operator can overflow."""
    if symbol not in ("+", "-", "*"):
        return 0
    return int(max(abs(WHOLE_NUMBERS[symbol](*ends)) for ends in product(*map(bounds, operands))))


def _operator(symbol: str, cut: bool) -> Callable[..., Any]:
    def apply(*operands: Number) -> Any:
        if all(isinstance(operand, int) for operand in operands):
            result = WHOLE_NUMBERS[symbol](*operands)
        elif cut or furthest(symbol, *operands) <= _widest(*operands):
            result = _LOWERED[symbol](*operands)
        else:
            raise OverflowError
        return _cut(result, WIDEST) if cut and isinstance(result, int) else result

    return apply


ARITHMETIC: Arithmetic = {symbol: _operator(symbol, cut=False) for symbol in WHOLE_NUMBERS}
CUT: Arithmetic = {symbol: _operator(symbol, cut=True) for symbol in WHOLE_NUMBERS}
