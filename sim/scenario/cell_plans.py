"""The plans of all a sweep's cells, from loading only a few of them.

Axes fall into groups that can't affect the same part of a plan. For each group, the cells in which
it alone moves are loaded, and every other cell's plan is merged from theirs.
"""

import math
import random
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias, cast

import numpy as np

from sim.engine import columns
from sim.engine.columns import Columns, firsts
from sim.engine.oracle.plan import Adventure, Fight
from sim.engine.oracle.tracing.shape import shape_of
from sim.engine.plans import Plan
from sim.errors import ScenarioError
from sim.scenario.cells import Cell, Cells
from sim.scenario.loading.axes import Column
from sim.scenario.planning.checking import faults_of, is_plain
from sim.scenario.planning.combatants import most_hits
from sim.scenario.planning.idle import idle_warnings
from sim.scenario.planning.independence import COPIED, independent_groups
from sim.scenario.planning.merging import ConflictError, Grid, grid_of, merged_plans, with_number
from sim.scenario.planning.planner import Planner

FEW_CELLS = 64  # A sweep with no more is loaded cell by cell.
SPOT_CHECKS = 16
SMALL_CAST = 100  # Among more combatants, checking each cell costs little beside playing it.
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
        # Axes with one value take no part, which keeps within NumPy's limit on dimensions.
        self.shape = [len(axis[0].values) for axis in cells.axes if len(axis[0].values) > 1]

    def load(
        self, numbers: Sequence[int], each: Callable[[Cell], None] | None = None
    ) -> list[Plan]:
        """The plans of these cells, each loaded as it would be alone."""
        cells, plans = self.cells, list[Plan]()
        kind, examined = cells.first.scenario.kind, _spread(len(numbers), MOST_EXAMINED)
        for number in self.track(numbers):
            cell = cells[number]
            if cell.scenario.kind != kind:
                raise ScenarioError(f"{cells.describe(number)} is not a {kind}, as cell 0 is")
            if len(plans) in examined:
                self.warnings |= dict.fromkeys(idle_warnings(*cell))
            if each:
                each(cell)
            plans.append(cell.plan)
        self.loaded += len(plans)
        return plans

    def merged_plans(self) -> Columns[Plan] | None:
        """None if the plans can't be merged after all."""
        groups = independent_groups(self.cells.axes, self.cells.first.scenario)
        try:
            grids = [self._grid(group) for group in reversed(groups)]
            plans = merged_plans(self.cells.first.plan, grids, self.shape)
        except ConflictError:
            return None
        # A mistake in the groups would give wrong numbers that look right, so look for one.
        checked = sorted(_spread(len(plans), SPOT_CHECKS))
        if self.load(checked) != [plans[number] for number in checked]:
            return None
        if isinstance(plans[0], Adventure):
            loaded = [plan for grid in grids for plan in grid.ravel().tolist()]
            self._check_combinations(cast(Columns[Adventure], plans), loaded)
        return plans

    def _check_combinations(self, plans: Columns[Adventure], loaded: list[Adventure]) -> None:
        """Changes that are each within the limits may pass one together."""
        if all(map(is_plain, loaded)):
            largest = _largest(loaded)
            if len(largest.combatants) <= SMALL_CAST and self._is_sound(largest):
                return
        # A side can be too strong by itself, and all other faults go by a plan's shape.
        shapes = columns.Column.of(map(shape_of, plans)).codes
        differing = (plans.fields["heroes"].codes, plans.fields["steps"].codes, shapes)
        numbers = np.unique(np.concatenate([firsts(codes)[0] for codes in differing]))
        for number in self.track(numbers.tolist()):
            if not self._is_sound(plans[number]):
                self.load([number])  # raises the error in full

    def _is_sound(self, plan: Adventure) -> bool:
        planner = Planner(self.cells.first.scenario, self.cells.memo, [])
        for side in (plan.heroes, *(fight.foes for fight in plan.fights)):
            planner.check_strength(side, ())
        return not planner.problems and not any(faults_of(plan))

    def _grid(self, group: list[int]) -> Grid:
        """The plans of the cells in which every other axis has its first value."""
        sizes = [len(axis[0].values) for axis in self.cells.axes]
        numbers = np.zeros(1, np.int64)
        for axis in group:
            offsets = np.arange(sizes[axis]) * math.prod(sizes[axis + 1 :])
            numbers = np.add.outer(numbers, offsets).ravel()
        columns = [column for axis in group for column in self.cells.axes[axis]]
        plans = self._copied(columns, numbers.tolist()) or self.load(numbers.tolist())
        shape = [size if axis in group else 1 for axis, size in enumerate(sizes) if size > 1]
        return grid_of(plans, shape)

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


def _largest(plans: list[Adventure]) -> Adventure:
    """A plan with the most fights and the longest sides of any, all of the hardest hitter."""
    rulings = plans[0].rulings
    everybody = {who for plan in plans for who in plan.combatants}
    hardest = max(everybody, key=lambda who: most_hits(who, rulings.faces))
    heroes = max(len(plan.heroes) for plan in plans)
    foes = max((len(fight.foes) for plan in plans for fight in plan.fights), default=0)
    fights = max(len(plan.fights) for plan in plans)
    return Adventure(rulings, (hardest,) * heroes, (Fight((hardest,) * foes),) * fights)


def _spread(count: int, most: int) -> set[int]:
    """Up to `most` numbers below `count`: the first, the last, and others that follow no axis."""
    if count <= most:
        return set(range(count))
    return {0, count - 1, *random.Random(count).sample(range(count), most - 2)}
