"""The plans of all a sweep's cells, from loading only a few of them.

Axes fall into groups that can't affect the same part of a plan. For each group, the cells in which
it alone moves are loaded, and every other cell's plan is merged from theirs. Where one axis,
such as a ruling, is all that holds a group together, this is done again for each of its values.
"""

import math
import random
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple, TypeAlias, cast

import numpy as np

from sim.engine.oracle.compile.shape import shape_keys
from sim.engine.oracle.plan import Adventure
from sim.engine.plans import Plan
from sim.engine.runtime.columns import Columns, firsts, joint
from sim.errors import ScenarioError
from sim.scenario.cells import Cell, Cells
from sim.scenario.loading.axes import Axis, Column
from sim.scenario.planning.checking import faults_of
from sim.scenario.planning.combatants import faults_of_side
from sim.scenario.planning.idle import idle_warnings
from sim.scenario.planning.independence import COPIED, hub_of, independent_groups
from sim.scenario.planning.merging import (
    ConflictError,
    Grid,
    grid_of,
    merged,
    merged_plans,
    with_number,
)

FEW_CELLS = 64  # A sweep with no more is loaded cell by cell.
SPOT_CHECKS = 16
MOST_EXAMINED = 100  # of one group's cells, for specialties that can never act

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

    def _copied(self, columns: list[Column], numbers: list[int]) -> list[Plan] | None:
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
