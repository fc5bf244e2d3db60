"""The plans of all a sweep's cells, from loading only a few of them.

Two axes are *linked* if the planner read both of them for one part of a plan. Linked axes form a
group. For each group, the cells in which it alone moves are loaded, and every other cell's plan is
merged from theirs. Where one axis, such as a ruling, is all that holds a group together, this is
done again for each of its values.

Loading a cell may show a new link, and the groups are then formed again. When no new link appears,
each part of every cell's plan is made just as it was in some cell that was loaded.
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
from sim.scenario.loading.axes import Axis
from sim.scenario.loading.paths import steps_key
from sim.scenario.loading.reads import Part, ReadLog, as_read
from sim.scenario.planning.checking import faults_of, faults_of_side
from sim.scenario.planning.lint import warnings_about
from sim.scenario.schema.validation import Steps

FEW_CELLS = 64  # A sweep with no more is loaded cell by cell.
SPOT_CHECKS = 16
MOST_EXAMINED = 100  # of one group's cells, for likely mistakes


P = TypeVar("P", bound=tuple[Any, ...])
Grid: TypeAlias = NDArray[np.object_]  # of plans or their parts, with a dimension for each axis
Track: TypeAlias = Callable[[Sequence[int]], Iterable[int]]


class CellPlans(NamedTuple):
    """Each cell's plan by number, and the warnings about the cells that were examined."""

    plans: Columns[Plan]
    warnings: list[str]
    loaded: int  # how many cells had to be loaded


def plan_cells(
    cells: Cells, track: Track = iter, each: Callable[[Cell], None] | None = None
) -> CellPlans:
    """Raises ScenarioError, naming a cell, if any is wrong. `track` can show the progress.

    `each` is called with every cell in turn, so with it every cell has to be loaded.
    """
    loader = _Loader(cells, track)
    plans = loader.merged_plans() if len(cells) > FEW_CELLS and not each else None
    if plans is None:
        plans = Columns.of(loader.load(range(len(cells)), each))
    return CellPlans(plans, list(loader.warnings), len(loader.plans))


class _Links:
    """What the loaded cells have shown about the axes."""

    def __init__(self, axes: Sequence[Axis]) -> None:
        self._keys = [[form for each in axis for form in as_read(each.path.key)] for axis in axes]
        self._touching: dict[Steps, frozenset[int]] = {}
        self.links = {frozenset([number]) for number in range(len(axes))}
        self.examined: set[int] = set()  # the axes whose values the planner did not only copy
        self.copied: set[int] = set()
        for swept in (each for axis in axes for each in axis):
            # Validation ties together the keys of one entry, and asks which keys are given.
            depth = (3 if swept.path.steps[0] == "combatants" else 2) - (None in swept.values)
            self.links.add(self._axes_at(swept.path.steps[:depth]))

    def learn(self, reads: ReadLog) -> None:
        def axes_at(path: Steps) -> frozenset[int]:
            return frozenset().union(*map(self._axes_at, reads.inherited(path)))

        def visit(part: Part, outer: frozenset[int]) -> None:
            looked_into = (inner for each in part.parts if each.examined for inner in each.within())
            paths = part.paths.union(*(inner.paths | inner.copied for inner in looked_into))
            axes = outer.union(*map(axes_at, paths))
            self.links.add(axes)
            self.examined |= axes
            for path in part.copied:
                self.links.add(axes | axes_at(path))
                self.copied |= axes_at(path)
            for inner in part.parts:
                visit(inner, axes)

        visit(reads.whole, frozenset())

    def groups(self, axes: list[int]) -> list[list[int]]:
        """These axes, in groups that have no link between them."""
        groups: list[frozenset[int]] = []
        for link in filter(None, (link.intersection(axes) for link in self.links)):
            joined = link.union(*(group for group in groups if group & link))
            groups = [*(group for group in groups if not group & link), joined]
        return sorted(map(sorted, groups))

    def hub(self, group: list[int], sizes: list[int]) -> int | None:
        """The axis that is linked to most of the others. None if all are linked to all."""
        linked = {
            k: {n for link in self.links if k in link for n in link if n in group} for k in group
        }
        if all(len(others) == len(group) for others in linked.values()):
            return None
        return max(group, key=lambda axis: (len(linked[axis]), -sizes[axis]))

    def _axes_at(self, path: Steps) -> frozenset[int]:
        """The axes that sweep this setting, a part of it, or a whole that holds it."""
        if path not in self._touching:
            read = steps_key(path)
            self._touching[path] = frozenset(
                number
                for number, keys in enumerate(self._keys)
                if any(key[: len(read)] == read[: len(key)] for key in keys)
            )
        return self._touching[path]


class _Loader:
    def __init__(self, cells: Cells, track: Track) -> None:
        self.cells, self.track = cells, track
        self.warnings: dict[str, None] = {}
        self.plans: dict[int, Plan] = {}  # of the cells that have been loaded
        self.sizes = [len(axis[0].values) for axis in cells.axes]
        # Axes with one value take no part, which keeps within NumPy's limit on dimensions.
        self.varied = [number for number, size in enumerate(self.sizes) if size > 1]
        self.links: _Links | None = None  # while plans are being merged

    def load(
        self, numbers: Sequence[int], each: Callable[[Cell], None] | None = None
    ) -> list[Plan]:
        """The plans of these cells, each loaded as it would be alone."""
        missing = [number for number in numbers if number not in self.plans]
        examined, kind = _spread(len(missing), MOST_EXAMINED), self.cells.first.scenario.kind
        for place, number in enumerate(self.track(missing)):
            cell = self.cells[number]
            if cell.scenario.kind != kind:
                raise ScenarioError(f"{self.cells.describe(number)} is not a {kind}, as cell 0 is")
            if self.links:
                self.links.learn(cell.scenario.reads)
            if place in examined or not number:
                # Only the first cell gets a trace of its own, and a large one only from a gate.
                traced = False if number else True if each else None
                self.warnings |= dict.fromkeys(warnings_about(*cell, traced))
            if each:
                each(cell)
            self.plans[number] = cell.plan
        return [self.plans[number] for number in numbers]

    def merged_plans(self) -> Columns[Plan] | None:
        """None if the plans can't be merged after all."""
        links = self.links = _Links(self.cells.axes)
        (first,), known, plans = self.load([0]), None, None
        while known != (known := (len(links.links), len(links.examined))):
            try:
                grids = self._grids(self.varied, 0, links)
                if known == (len(links.links), len(links.examined)):
                    plans = merged_plans(first, grids, self._shape(self.varied))
            except ConflictError:
                continue
        self.links = None
        if plans is None:
            return None
        # A part that looked into another's result without saying so would give wrong numbers.
        checked = sorted(_spread(len(plans), SPOT_CHECKS))
        if self.load(checked) != [plans[number] for number in checked]:
            return None
        if isinstance(first, Adventure):
            self._check_combinations(cast(Columns[Adventure], plans))
        return plans

    def _check_combinations(self, plans: Columns[Adventure]) -> None:
        """Raises ScenarioError if changes that are each within the limits pass one together.

        A side's strength depends on its members and the die, and every other fault on the plan's
        shape, so one example of each is enough.
        """
        dice = plans.fields["rulings"].mapped(attrgetter("faces")).codes
        kinds = [joint(dice, plans.fields[part].codes) for part in ("heroes", "steps")]
        examples = [firsts(codes)[0] for codes in (*kinds, shape_keys(plans))]
        for number in self.track(np.unique(np.concatenate(examples)).tolist()):
            if not _is_sound(plans[number]):
                self.load([number])  # raises the error in full

    def _grids(self, axes: list[int], origin: int, links: _Links) -> list[Grid]:
        """A grid for each group of these axes, which move away from the cell numbered `origin`."""
        return [self._grid(group, origin, links) for group in reversed(links.groups(axes))]

    def _grid(self, group: list[int], origin: int, links: _Links) -> Grid:
        """The plans of the cells that differ from `origin` only along these axes."""
        numbers = self._numbers(group, origin)
        if len(numbers) <= FEW_CELLS:
            return grid_of(self.load(numbers), self._shape(group))
        if (hub := links.hub(group, self.sizes)) is not None:
            rest, layers = [axis for axis in group if axis != hub], []
            for number in self._numbers([hub], origin):
                layer = merged(self.load([number])[0], self._grids(rest, number, links))
                layers.append(np.broadcast_to(layer, self._shape(rest)))
            return np.concatenate(layers, self.varied.index(hub))
        is_copied = len(group) == 1 and group[0] in links.copied - links.examined
        copies = self._copies(self.cells.axes[group[0]], numbers) if is_copied else None
        return grid_of(copies or self.load(numbers), self._shape(group))

    def _copies(self, axis: Axis, numbers: list[int]) -> list[Plan] | None:
        """For a run of numbers that the planner only copies, load just the least and the most."""
        values = [key for key in self.cells.value_keys(axis[0]) if isinstance(key, int)]
        if len(axis) > 1 or len(values) < len(numbers):
            return None
        ends = min(values), max(values)
        low, high = self.load([numbers[values.index(end)] for end in ends])
        return [with_number(low, high, ends, value) for value in values]

    def _numbers(self, axes: list[int], origin: int) -> list[int]:
        """The numbers of the cells that differ from `origin` only along these axes."""
        numbers = np.array([origin])
        for axis in axes:
            offsets = np.arange(self.sizes[axis]) * math.prod(self.sizes[axis + 1 :])
            numbers = np.add.outer(numbers, offsets).ravel()
        return list(numbers.tolist())

    def _shape(self, axes: list[int]) -> list[int]:
        return [self.sizes[axis] if axis in axes else 1 for axis in self.varied]


def _is_sound(plan: Adventure) -> bool:
    sides = (plan.heroes, *(fight.foes for fight in plan.fights))
    too_strong = any(any(faults_of_side(side, plan.rulings.faces)) for side in sides)
    return not too_strong and not any(faults_of(plan))


def _spread(count: int, most: int) -> set[int]:
    """Up to `most` numbers below `count`: the first, the last, and others at random."""
    if count <= most:
        return set(range(count))
    return {0, count - 1, *random.Random(count).sample(range(count), most - 2)}


class ConflictError(Exception):
    """Two grids change the same field, so they can't be merged."""


def grid_of(values: Sequence[Any], shape: Sequence[int]) -> Grid:
    """The values as a grid, whose last dimension varies fastest. Tuples stay whole."""
    return np.fromiter(values, object, len(values)).reshape(shape)


def merged_plans(base: P, grids: Sequence[Grid], shape: Sequence[int]) -> Columns[P]:
    """Like `merged`, for a whole sweep. It gives a column for each field, not whole plans."""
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
    """The plan for `number`, from the plans for the two `ends` of a setting that is copied."""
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
