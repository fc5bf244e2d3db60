"""Merge plans that differ from one base in different fields. Plans are nested tuples."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from sim.engine.runtime.columns import Column, Columns

P = TypeVar("P", bound=tuple[Any, ...])
Grid: TypeAlias = NDArray[np.object_]  # of plans or their parts, with a dimension for each axis


class ConflictError(Exception):
    """Two grids change the same field, so they can't be merged."""


def grid_of(values: Sequence[Any], shape: Sequence[int]) -> Grid:
    """The values as a grid, whose last dimension varies fastest. Tuples stay whole."""
    return np.fromiter(values, object, len(values)).reshape(shape)


def merged_plans(base: P, grids: Sequence[Grid], shape: Sequence[int]) -> Columns[P]:
    """As `merged`, for a whole sweep, whose plans are never put together."""
    columns = []
    for field in _merged_fields(base, grids):
        values, codes = Column.of(field.ravel().tolist())
        if len(values) == 1:
            columns.append(Column.constant(values[0], math.prod(shape)))
        else:
            by_cell = np.broadcast_to(codes.reshape(field.shape), shape)
            columns.append(Column(values, by_cell.ravel()))
    return Columns(type(base), columns)


def merged(base: Any, grids: Sequence[Grid]) -> Grid:
    """Every combination of the changes that the grids make to the base.

    The result has size 1 along a dimension that changes nothing, and its values share their parts.
    """
    varying = [grid for grid in grids if any(value != base for value in grid.flat)]
    if len(varying) <= 1:
        return varying[0] if varying else grid_of([base], [1] * grids[0].ndim)
    fields = _merged_fields(base, varying)
    shape = np.broadcast_shapes(*{field.shape for field in fields})
    rows = zip(*(np.broadcast_to(field, shape).flat for field in fields), strict=True)
    return grid_of(list(map(partial(tuple.__new__, type(base)), rows)), shape)


def _merged_fields(base: Any, grids: Sequence[Grid]) -> list[Grid]:
    values = (value for grid in grids for value in grid.flat)
    if not isinstance(base, tuple) or not all(_same_form(value, base) for value in values):
        raise ConflictError
    return [
        merged(field, [_field(grid, number) for grid in grids]) for number, field in enumerate(base)
    ]


def with_number(low: Any, high: Any, ends: tuple[int, int], number: int) -> Any:
    """Given the plans for two values of a setting that the planner copies, that for a third."""
    if low == high:
        return low
    if (low, high) == ends:
        return number
    if not isinstance(low, tuple) or not _same_form(low, high):
        raise ConflictError
    fields = [with_number(*pair, ends, number) for pair in zip(low, high, strict=True)]
    return tuple.__new__(type(low), fields)


def _same_form(value: Any, base: tuple[Any, ...]) -> bool:
    return type(value) is type(base) and len(value) == len(base)


def _field(grid: Grid, number: int) -> Grid:
    return grid_of([value[number] for value in grid.ravel().tolist()], grid.shape)
