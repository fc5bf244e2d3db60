"""Arithmetic on whole numbers of either sign, for formulas.

Lanes hold no sign, so a traced number that may be negative is an unsigned value and an offset.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from sim.engine.ir import tracer
from sim.engine.ir.formula import WHOLE_NUMBERS, Arithmetic
from sim.engine.ir.tracer import Traced, Value, highest, least, minus, most, no, where

WIDEST = 65_535  # the most that a lane can hold


@dataclass(slots=True)
class Shifted:
    """`value` plus `offset`."""

    value: Traced
    offset: int


Number: TypeAlias = int | Traced | Shifted


def bounds(number: Number) -> tuple[int, int]:
    value, offset = _parts(number)
    low, high = tracer.bounds(value)
    return low + offset, high + offset


def add(a: Number, b: Number) -> Number:
    (a_value, a_offset), (b_value, b_offset) = _parts(a), _parts(b)
    return _number(a_value + b_value, a_offset + b_offset)


def total(numbers: Iterable[Number]) -> Number:
    so_far: Number = 0
    for number in numbers:
        so_far = add(so_far, number)
    return so_far


def only_if(flag: Value, number: Number) -> Number:
    """The number where the flag is set, and 0 elsewhere."""
    if not isinstance(flag, Traced):
        return number if flag else 0
    (value, zero), offset = aligned([number, 0])
    return _number(where(flag, value, zero), offset)


def at_least_zero(number: Number) -> Value:
    value, offset = _parts(number)
    return minus(value, -offset) if offset < 0 else value + offset


def is_true(number: Number) -> Value:
    """Whether it is anything but 0."""
    if isinstance(number, Shifted):
        return no(_equal(number, 0))
    return number > 0 if isinstance(number, Traced) else int(number != 0)


def aligned(numbers: Sequence[Number]) -> tuple[list[Value], int]:
    """The numbers as values above one common offset, and that offset. Their order is kept."""
    parts = [_parts(number) for number in numbers]
    base = min(offset for _, offset in parts)
    return [value + (offset - base) for value, offset in parts], base


def _parts(number: Number) -> tuple[Value, int]:
    if isinstance(number, Shifted):
        return number.value, number.offset
    return (number, 0) if isinstance(number, Traced) else (0, int(number))


def _number(value: Value, offset: int) -> Number:
    if not isinstance(value, Traced):
        return value + offset
    if value.high > WIDEST:
        raise OverflowError
    return Shifted(value, offset) if offset else value


def _negative(number: Number) -> Number:
    value, offset = _parts(number)
    return _number(minus(highest(value), value), -highest(value) - offset)


def _scaled(value: Value, factor: int) -> Number:
    scaled = _number(value * abs(factor), 0)
    return _negative(scaled) if factor < 0 else scaled


def _multiply(a: Number, b: Number) -> Number:
    for flag, other in ((a, b), (b, a)):
        if isinstance(flag, Traced) and flag.high == 1:
            return only_if(flag, other)
    (a_value, a_offset), (b_value, b_offset) = _parts(a), _parts(b)
    both = _number(a_value * b_value, a_offset * b_offset)
    return total([both, _scaled(a_value, b_offset), _scaled(b_value, a_offset)])


def _divide(number: Number, divisor: int) -> Number:
    value, offset = _parts(number)
    return _number((value + offset % divisor) // divisor, offset // divisor)


def _remainder(number: Number, divisor: int) -> Number:
    value, offset = _parts(number)
    value += offset % divisor
    return _number(minus(value, value // divisor * divisor, at_most=divisor - 1), 0)


def _extreme(choose: Callable[[Value, Value], Value]) -> Callable[[Number, Number], Number]:
    def extreme(a: Number, b: Number) -> Number:
        values, offset = aligned([a, b])
        return _number(choose(*values), offset)

    return extreme


def _less(a: Number, b: Number) -> Value:
    (left, right), _ = aligned([a, b])
    return left < right


def _equal(a: Number, b: Number) -> Value:
    values, _ = aligned([a, b])
    return tracer.equal(*values)


_TRACED: Arithmetic = {
    "+": add,
    "-": lambda a, b: add(a, _negative(b)),
    "*": _multiply,
    "/": _divide,
    "%": _remainder,
    "min": _extreme(least),
    "max": _extreme(most),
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


def _operator(symbol: str) -> Callable[..., Any]:
    def apply(*operands: Number) -> Any:
        plain = all(isinstance(operand, int) for operand in operands)
        return (WHOLE_NUMBERS if plain else _TRACED)[symbol](*operands)

    return apply


# For `formula.evaluate`. An operator raises OverflowError if its result would not fit a lane.
ARITHMETIC: Arithmetic = {symbol: _operator(symbol) for symbol in WHOLE_NUMBERS}
