"""A formula as a tree, and how to evaluate one. Both games use these.

`WHOLE_NUMBERS` says what each operator means, and `signed` lowers it to the steps of a program.
"""

import operator
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

N = TypeVar("N")


class Name(NamedTuple):
    """A name such as `dice`, `target.dice` or `it.tagged(undead)`."""

    word: str
    subject: str = ""  # what stands before the dot
    argument: str = ""  # what stands in the brackets
    inner: "Formula | None" = None  # a formula in the brackets, as in `count(allies, it.wounded)`


class Operation(NamedTuple):
    """An operator of `WHOLE_NUMBERS`. `not` has one operand, and the others have two.

    The second operand of `/` and `%` is always at least 1.
    """

    operator: str
    operands: tuple["Formula", ...]


Formula: TypeAlias = int | Name | Operation
Arithmetic: TypeAlias = Mapping[str, Callable[..., Any]]


def _flag(test: Callable[..., Any]) -> Callable[..., Any]:
    """Make a test give 0 or 1, because NumPy would add two booleans as `or`."""
    return lambda *operands: test(*operands) * 1


# What each operator means, for Python's ints and for NumPy's int64 arrays.
WHOLE_NUMBERS: Arithmetic = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.floordiv,
    "%": operator.mod,
    "min": lambda a, b: min(a, b) if type(a) is type(b) is int else np.minimum(a, b),
    "max": lambda a, b: max(a, b) if type(a) is type(b) is int else np.maximum(a, b),
    "<": _flag(operator.lt),
    "<=": _flag(operator.le),
    "==": _flag(operator.eq),
    "!=": _flag(operator.ne),
    ">=": _flag(operator.ge),
    ">": _flag(operator.gt),
    "and": _flag(lambda a, b: (a != 0) & (b != 0)),
    "or": _flag(lambda a, b: (a != 0) | (b != 0)),
    "not": _flag(lambda a: a == 0),
}


def evaluate(
    formula: Formula, value_of: Callable[[Name], N], arithmetic: Arithmetic = WHOLE_NUMBERS
) -> N | int:
    """The value of a formula. The operators of `arithmetic` must also take plain ints."""
    if isinstance(formula, Name):
        return value_of(formula)
    if not isinstance(formula, Operation):  # A constant, which may be an input of a program.
        return formula
    operands = [evaluate(operand, value_of, arithmetic) for operand in formula.operands]
    result: N = arithmetic[formula.operator](*operands)
    return result


def names_in(formula: Formula) -> Iterator[Name]:
    if isinstance(formula, Name):
        yield formula
        if formula.inner is not None:
            yield from names_in(formula.inner)
    elif isinstance(formula, Operation):
        for operand in formula.operands:
            yield from names_in(operand)


def substitute(formula: Formula, replace: Callable[[Name], Formula]) -> Formula:
    """The formula with something else in place of each name. `replace` sees to any `inner`."""
    if isinstance(formula, Operation):
        operands = tuple(substitute(operand, replace) for operand in formula.operands)
        return Operation(formula.operator, operands)
    return replace(formula) if isinstance(formula, Name) else formula
