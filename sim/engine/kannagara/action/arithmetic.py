"""The operators of formulas on arrays of narrow integers, which NumPy works through fastest."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from sim.engine.arrays import Array
from sim.engine.formula import WHOLE_NUMBERS, Arithmetic

_TESTS: Arithmetic = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
    "and": lambda a, b: (a != 0) & (b != 0),
    "or": lambda a, b: (a != 0) | (b != 0),
    "not": lambda a: a == 0,
}


def dtype_for(largest: int) -> type[np.signedinteger[Any]]:
    """The narrowest signed integers that hold every number up to this size."""
    return next(d for d in (np.int8, np.int16, np.int32, np.int64) if largest <= np.iinfo(d).max)


def as_dtype(values: Array, dtype: type) -> Array:
    """Flags or numbers that fit the dtype. They are copied only if it has another width."""
    return (
        values.view(dtype) if values.itemsize == np.dtype(dtype).itemsize else values.astype(dtype)
    )


def arithmetic_for(dtype: type) -> Arithmetic:
    """What `WHOLE_NUMBERS` gives, without leaving this dtype."""
    return {
        **WHOLE_NUMBERS,
        **{name: partial(_as_number, test, dtype) for name, test in _TESTS.items()},
        **{name: partial(_on_two_arrays, WHOLE_NUMBERS[name]) for name in ("min", "max")},
    }


def _as_number(test: Callable[..., Any], dtype: type, *operands: Any) -> Any:
    flags = test(*operands)
    return int(flags) if isinstance(flags, bool) else as_dtype(flags, dtype)


def _on_two_arrays(extreme: Callable[..., Any], a: Any, b: Any) -> Any:
    """NumPy's minimum and maximum use vector instructions only when neither side is one number."""
    if isinstance(a, int) != isinstance(b, int):
        a, b = (np.full_like(b, a), b) if isinstance(a, int) else (a, np.full_like(a, b))
    return extreme(a, b)
