"""The plans of all a sweep's cells, from loading only a few of them.

Axes fall into groups that can't affect the same part of a plan. For each group, the cells in which
it alone moves are loaded, and every other cell's plan is merged from theirs. Where one axis,
such as a ruling, is all that holds a group together, this is done again for each of its values.
"""

import math
import random
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from sim.engine.oracle.compile.shape import shape_keys
from sim.engine.oracle.plan import Adventure
from sim.engine.plans import Plan
from sim.engine.runtime.columns import Column, Columns, firsts, joint
from sim.errors import ScenarioError
from sim.scenario.cells import Cell, Cells
from sim.scenario.loading.axes import Axis, SweptPath
from sim.scenario.planning.checking import faults_of
from sim.scenario.planning.combatants import faults_of_side
from sim.scenario.planning.independence import COPIED, hub_of, independent_groups
from sim.scenario.planning.lint import idle_warnings

FEW_CELLS = 64  # A sweep with no more is loaded cell by cell.
SPOT_CHECKS = 16
MOST_EXAMINED = 100  # of one group's cells, for specialties that can never act

P = TypeVar("P", bound=tuple[Any, ...])
Grid: TypeAlias = NDArray[np.object_]  # of plans or their parts, with a dimension for each axis
Track: TypeAlias = Callable[[Sequence[int]], Iterable[int]]


class CellPlans(NamedTuple):
    """Each cell's plan by number, and warnings of what is idle in some cell."""

    plans: Columns[Plan]
    warnings: list[str]
    loaded: int  # how many cells had to be loaded


def plan_cells(
    cells: Cells, track: Track = iter, each: Callable[[Cell], None] | None = None
) -> CellPlans:
    """Raises ScenarioError, naming a cell, if any is wrong. `track` can show the progress.

    `each` is shown every cell in turn, so with it every cell has to be loaded.
    """
    loader = _Loader(cells, track)
    plans = loader.merged_plans() if len(cells) > FEW_CELLS and not each else None
    if plans is None:
        plans = Columns.of(loader.load(range(len(cells)), each))
    return CellPlans(plans, list(loader.warnings), loader.loaded)


class _Loader:
    def __init__(self, cells: Cells, track: Track) -> None:
        self.cells, self.track = cells, track
        self.warnings: dict[str, None] = {}
        self.loaded = 0
        self.sizes = [len(axis[0].values) for axis in cells.axes]
        # Axes with one value take no part, which keeps within NumPy's limit on dimensions.
        self.varied = [number for number, size in enumerate(self.sizes) if size > 1]

    def load(
        self, numbers: Sequence[int], each: Callable[[Cell], None] | None = None
    ) -> list[Plan]:
        """The plans of these cells, each loaded as it would be alone."""
        plans, examined = list[Plan](), _spread(len(numbers), MOST_EXAMINED)
        for number in self.track(numbers):
            cell = self._cell(number)
            if len(plans) in examined:
                self.warnings |= dict.fromkeys(idle_warnings(*cell))
            if each:
                each(cell)
            plans.append(cell.plan)
        return plans

    def _cell(self, number: int) -> Cell:
        cell, kind = self.cells[number], self.cells.first.scenario.kind
        if cell.scenario.kind != kind:
            raise ScenarioError(f"{self.cells.describe(number)} is not a {kind}, as cell 0 is")
        self.loaded += 1
        return cell

    def merged_plans(self) -> Columns[Plan] | None:
        """None if the plans can't be merged after all."""
        try:
            grids = self._grids(self.varied, self.cells.first, 0)
            plans = merged_plans(self.cells.first.plan, grids, self._shape(self.varied))
        except ConflictError:
            return None
        # A mistake in the groups would give wrong numbers that look right, so look for one.
        checked = sorted(_spread(len(plans), SPOT_CHECKS))
        if self.load(checked) != [plans[number] for number in checked]:
            return None
        if isinstance(plans[0], Adventure):
            self._check_combinations(cast(Columns[Adventure], plans))
        return plans

    def _check_combinations(self, plans: Columns[Adventure]) -> None:
        """Changes that are each within the limits may pass one together.

        A side's strength goes by its members and the die, and all other faults by a plan's shape.
        """
        dice = plans.fields["rulings"].mapped(attrgetter("faces")).codes
        kinds = [joint(dice, plans.fields[part].codes) for part in ("heroes", "steps")]
        examples = [firsts(codes)[0] for codes in (*kinds, shape_keys(plans))]
        for number in self.track(np.unique(np.concatenate(examples)).tolist()):
            if not _is_sound(plans[number]):
                self.load([number])  # raises the error in full

    def _grids(self, axes: list[int], cell: Cell, origin: int) -> list[Grid]:
        """A grid for each independent group of these axes. `cell` has the number `origin`."""
        groups = independent_groups(self._axes(axes), cell.scenario)
        return [self._grid(group, cell, origin) for group in reversed(groups)]

    def _grid(self, group: list[int], cell: Cell, origin: int) -> Grid:
        """The plans of the cells that differ from this one only along these axes."""
        numbers = self._numbers(group, origin)
        if (
            len(numbers) > FEW_CELLS
            and (hub := hub_of(self._axes(group), cell.scenario)) is not None
        ):
            rest = [axis for axis in group if axis != hub]
            layers = [self._layer(rest, number) for number in self._numbers([hub], origin)]
            return np.concatenate(layers, self.varied.index(hub))
        columns = [column for axis in group for column in self.cells.axes[axis]]
        return grid_of(self._copied(columns, numbers) or self.load(numbers), self._shape(group))

    def _layer(self, axes: list[int], origin: int) -> Grid:
        """As `_grid`, for axes that may be independent."""
        cell = self._cell(origin)
        grid = merged(cell.plan, self._grids(axes, cell, origin))
        return np.broadcast_to(grid, self._shape(axes))

    def _copied(self, columns: list[SweptPath], numbers: list[int]) -> list[Plan] | None:
        """For one long run of numbers that the planner only copies, load the least and the most."""
        if len(columns) > 1 or columns[0].path.steps not in COPIED or len(numbers) <= FEW_CELLS:
            return None
        values = [key for key in self.cells.value_keys(columns[0]) if isinstance(key, int)]
        if len(values) < len(numbers):
            return None
        ends = min(values), max(values)
        low, high = self.load([numbers[values.index(end)] for end in ends])
        return [with_number(low, high, ends, value) for value in values]

    def _numbers(self, axes: list[int], origin: int) -> list[int]:
        """Those of the cells that differ from this one only along these axes."""
        numbers = np.array([origin])
        for axis in axes:
            offsets = np.arange(self.sizes[axis]) * math.prod(self.sizes[axis + 1 :])
            numbers = np.add.outer(numbers, offsets).ravel()
        return list(numbers.tolist())

    def _axes(self, numbers: list[int]) -> dict[int, Axis]:
        return {number: self.cells.axes[number] for number in numbers}

    def _shape(self, axes: list[int]) -> list[int]:
        return [self.sizes[axis] if axis in axes else 1 for axis in self.varied]


def _is_sound(plan: Adventure) -> bool:
    sides = (plan.heroes, *(fight.foes for fight in plan.fights))
    too_strong = any(any(faults_of_side(side, plan.rulings.faces)) for side in sides)
    return not too_strong and not any(faults_of(plan))


def _spread(count: int, most: int) -> set[int]:
    """Up to `most` numbers below `count`: the first, the last, and others that follow no axis."""
    if count <= most:
        return set(range(count))
    return {0, count - 1, *random.Random(count).sample(range(count), most - 2)}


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
