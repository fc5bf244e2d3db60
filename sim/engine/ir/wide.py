"""Work out a formula exactly, even where a sum or a product is too large for a lane.

A tenth of 25,000 gold is written `gold * 10 / 100`, and the product alone doesn't fit in 16 bits.
Such a number is kept as digits in base 256, and worked on as on paper. A lane can hold the product
of two digits, with two more added. A number below 0 is in two's complement.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import TypeAlias

from sim.engine.ir import signed
from sim.engine.ir.formula import WHOLE_NUMBERS, Formula, Name, evaluate
from sim.engine.ir.signed import ARITHMETIC, CUT, WIDEST, Number
from sim.engine.ir.tracer import Value, any_of, least, minus, no, where

_BASE = 256
_Digits: TypeAlias = list[Value]  # the lowest first


@dataclass(slots=True)
class _Wide:
    """A number from `low` to `high`, which may be further from 0 than a lane holds."""

    digits: _Digits
    low: int
    high: int


_Term: TypeAlias = _Wide | Number


def evaluate_widely(formula: Formula, value_of: Callable[[Name], Value]) -> Number:
    """Only the formula's own value is cut to what a lane holds, and nothing on the way to it."""
    return _cut(evaluate(formula, value_of, {s: partial(_apply, s) for s in WHOLE_NUMBERS}))


def _apply(symbol: str, *terms: _Term) -> _Term:
    numbers = [term for term in terms if not isinstance(term, _Wide)]
    if len(numbers) == len(terms) and (
        all(isinstance(number, int) for number in numbers)
        or signed.furthest(symbol, *numbers) <= WIDEST
    ):
        return _lowered(symbol, *numbers)
    if symbol in ("and", "or", "not"):
        return _lowered(symbol, *map(_cut, terms))
    a, b = terms
    if symbol in ("+", "-", "*"):
        return _combined(symbol, a, b)
    if symbol in ("/", "%"):
        assert isinstance(a, _Wide) and isinstance(b, int), "only a fixed number may divide"
        quotient = _quotient(a, b)
        if symbol == "/":
            return quotient
        return _within(_apply("-", a, _apply("*", quotient, b)), 0, b - 1)
    lead = _apply("-", a, b)
    if symbol not in ("min", "max"):
        return _lowered(symbol, _cut(lead), 0)
    is_first = _lowered("<" if symbol == "min" else ">", _cut(lead), 0)
    low, high = map(WHOLE_NUMBERS[symbol], _bounds(a), _bounds(b))
    return _within(_apply("+", b, _apply("*", lead, is_first)), low, high)


def _lowered(symbol: str, *numbers: Number) -> Number:
    result: Number = ARITHMETIC[symbol](*numbers)
    return result


def _bounds(term: _Term) -> tuple[int, int]:
    return (term.low, term.high) if isinstance(term, _Wide) else signed.bounds(term)


def _within(term: _Term, low: int, high: int) -> _Term:
    """A term that is known to have these bounds, in a plain lane if it then fits one."""
    wide = _Wide(_digits(term, _length(low, high)), low, high)
    return _cut(wide) if max(-low, high) <= WIDEST else wide


def _length(low: int, high: int) -> int:
    """How many digits hold any such number, with a bit for the sign if it may be below 0."""
    return (max(-low, high, WIDEST).bit_length() + (low < 0) + 7) // 8


def _combined(symbol: str, a: _Term, b: _Term) -> _Term:
    ends = [WHOLE_NUMBERS[symbol](*pair) for pair in product(_bounds(a), _bounds(b))]
    low, high = min(ends), max(ends)
    combine = {"+": _sum, "-": _difference, "*": _product}[symbol]
    digits = combine(_digits(a, _length(low, high)), _digits(b, _length(low, high)))
    return _within(_Wide(digits, low, high), low, high)


def _quotient(dividend: _Wide, divisor: int) -> _Term:
    """Multiply by the divisor's reciprocal, to so many places that rounding it changes nothing."""
    low, high = dividend.low // divisor, dividend.high // divisor
    places = _length(0, (high - low + 1) * divisor * divisor)
    length = places + _length(0, high - low)
    above_low = _difference(_digits(dividend, length), _digits(low * divisor, length))
    scaled = _product(above_low, _digits(-(-(_BASE**places) // divisor), length))
    return _combined("+", _Wide(scaled[places:], 0, high - low), low)


def _digits(term: _Term, length: int) -> _Digits:
    """Its lowest so many digits."""
    if isinstance(term, int):
        return list((term % _BASE**length).to_bytes(length, "little"))
    if isinstance(term, _Wide):
        return [*term.digits, *[_is_negative(term) * (_BASE - 1)] * length][:length]
    halves = (signed.at_least_zero(number) for number in (term, CUT["-"](0, term)))
    return _difference(*(_carried([half, *[0] * (length - 1)]) for half in halves))


def _is_negative(wide: _Wide) -> Value:
    return wide.digits[-1] >= _BASE // 2 if wide.low < 0 else 0


def _carried(columns: Iterable[Value], carry: Value = 0) -> _Digits:
    digits = []
    for column in columns:
        column += carry
        carry = column // _BASE
        digits.append(minus(column, carry * _BASE, at_most=_BASE - 1))
    return digits


def _sum(a: _Digits, b: _Digits, carry: int = 0) -> _Digits:
    return _carried((x + y for x, y in zip(a, b, strict=True)), carry)


def _difference(a: _Digits, b: _Digits) -> _Digits:
    if all(isinstance(digit, int) and not digit for digit in b):
        return a
    return _sum(a, [minus(_BASE - 1, digit) for digit in b], carry=1)


def _product(a: _Digits, b: _Digits) -> _Digits:
    digits: _Digits = [0] * len(a)
    for place, factor in enumerate(b):
        pairs = zip(digits[place:], a, strict=False)
        digits[place:] = _carried(so_far + digit * factor for so_far, digit in pairs)
    return digits


def _cut(term: _Term) -> Number:
    if not isinstance(term, _Wide):
        return max(-WIDEST, min(term, WIDEST)) if isinstance(term, int) else term

    def size(digits: _Digits, most: int) -> Value:
        is_beyond = any_of(digit > 0 for digit in digits[2:])
        return least(where(is_beyond, WIDEST, digits[0] + digits[1] * _BASE), max(most, 0))

    negative, opposite = _is_negative(term), _difference([0] * len(term.digits), term.digits)
    above = size(term.digits, term.high) * no(negative)
    return _lowered("-", above, size(opposite, -term.low) * negative)
