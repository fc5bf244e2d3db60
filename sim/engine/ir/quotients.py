"""Work out a formula whose sums and products are cut to what a lane holds, but not before a `/`.

A tenth of 25,000 gold is written `gold * 10 / 100`, and the product alone is too large for a lane.
So each sum and product remembers its terms. Where it was cut, its terms are divided instead.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from sim.engine.ir.formula import Formula, Name, evaluate
from sim.engine.ir.signed import CUT, WIDEST, Number, add, bounds, only_if
from sim.engine.ir.tracer import Value, no


@dataclass(slots=True)
class _Compound:
    """A sum, a difference or a product."""

    value: Number
    symbol: str
    terms: tuple["_Compound | Number", ...]


def evaluate_cut(formula: Formula, value_of: Callable[[Name], Value]) -> Number:
    return _value(evaluate(formula, value_of, _ARITHMETIC))


def _value(term: _Compound | Number) -> Number:
    return term.value if isinstance(term, _Compound) else term


def _apply(symbol: str, *terms: _Compound | Number) -> _Compound | Number:
    value: Number = CUT[symbol](*map(_value, terms))
    if symbol in ("+", "-", "*"):
        return _Compound(value, symbol, terms)
    if symbol != "/" or max(map(abs, bounds(dividend := _value(terms[0])))) < WIDEST:
        return value
    divisor = _value(terms[1])
    whole, rest = _divided(terms[0], divisor)
    was_cut = CUT[">="](dividend, WIDEST) | CUT["<="](dividend, -WIDEST)
    return add(only_if(was_cut, add(whole, CUT["/"](rest, divisor))), only_if(no(was_cut), value))


def _divided(term: _Compound | Number, divisor: Number) -> tuple[Number, Number]:
    """The term as `whole * divisor + rest`. The rest is small, but may be above the divisor."""
    if not isinstance(term, _Compound):
        return CUT["/"](term, divisor), CUT["%"](term, divisor)
    (a_whole, a_rest), (b_whole, b_rest) = (_divided(each, divisor) for each in term.terms)
    combine = CUT[term.symbol]
    if term.symbol != "*":
        return combine(a_whole, b_whole), combine(a_rest, b_rest)
    whole = add(combine(a_whole, _value(term.terms[1])), combine(a_rest, b_whole))
    return whole, combine(a_rest, b_rest)


_ARITHMETIC = {symbol: partial(_apply, symbol) for symbol in CUT}
