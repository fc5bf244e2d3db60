"""The settings that `sim balance` may choose among, and how far each lies from the file.

A *knob* is an axis that may be changed, and its position 0 is what the file has. A *setting* is a
row of numbers, with a position for each knob. A *case* is a cell of the file's own sweep: as for
`sim check`, the goals must hold in every one.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from sim.engine.runtime.arrays import Array
from sim.errors import Place, ScenarioError
from sim.scenario.cells import Cell, Cells
from sim.scenario.export import resolved
from sim.scenario.loading.axes import Axis, file_axes, read_axes
from sim.scenario.loading.equality import setting_key
from sim.scenario.loading.paths import Change, SettingPath, steps_key
from sim.scenario.loading.resolving import attempt
from sim.scenario.planning.variants import ending_with
from sim.scenario.schema.file import SHARED_SECTIONS
from sim.scenario.settings import value_at
from sim.scenario.syntax.names import match
from sim.scenario.syntax.yaml_tree import to_yaml, written

MOST_CASES = 1_000
_UNNAMED = "as written"  # the file's own value, where it has no short form


class Position(NamedTuple):
    changes: list[Change]  # only of the paths that differ from the file
    steps: int
    values: list[Any]  # of each path, for a table


class Knob(NamedTuple):
    paths: list[SettingPath]
    positions: list[Position]
    in_file: list[Any]  # each path's value in the file, spelled as in the sweep if it is there
    ends: set[int]  # the positions of the first and last of its values


class Settings:
    """Every combination of the knobs' positions."""

    def __init__(self, cells: Cells) -> None:
        """The knobs are the axes of --sweep. Without any, they are those of the file's sweep."""
        self.cells = cells
        turned = [axis for axis in cells.axes if axis[0].path.place == Place("--sweep")]
        turned = turned or cells.axes
        self.paths = [column.path for axis in turned for column in axis]
        self.cases = _cases([axis for axis in cells.axes if axis not in turned], self.paths)
        # A file that leaves some setting to its sweep can be loaded only as one of its cases.
        self._base = [] if attempt(cells.varied, []).value else self.cases[0]
        self.as_written = cells.varied(self._base)
        self.knobs = [_knob(axis, cells, self.as_written) for axis in turned]
        self.sizes = [len(knob.positions) for knob in self.knobs]
        self.count = math.prod(self.sizes)
        self.unchanged = np.zeros(len(self.knobs), np.int32)

    def everything(self) -> Array:
        turning = np.flatnonzero(np.array(self.sizes) > 1)  # NumPy limits the dimensions.
        settings = np.zeros((self.count, len(self.sizes)), np.int32)
        grid = np.indices([self.sizes[knob] for knob in turning], np.int32)
        settings[:, turning] = grid.reshape(len(turning), self.count).T
        return settings

    def neighbours(self, settings: Array) -> Array:
        """These, and all that differ from one of them in one knob."""
        found = []
        for knob, size in enumerate(self.sizes):
            turned = np.repeat(settings, size, axis=0)
            turned[:, knob] = np.tile(np.arange(size), len(settings))
            found.append(turned)
        return np.unique(np.concatenate(found), axis=0)

    def distances(self, settings: Array) -> Array:
        """For each, the paths that it changes and the steps that it moves them."""
        by_knob = (
            np.array([(len(each.changes), each.steps) for each in knob.positions])[positions]
            for knob, positions in zip(self.knobs, settings.T, strict=True)
        )
        return np.asarray(sum(by_knob))

    def nearest_first(self, settings: Array) -> Iterator[tuple[int, Array]]:
        """Groups that are equally far from the file, each with the number of paths it changes."""
        distances, groups = np.unique(self.distances(settings), axis=0, return_inverse=True)
        for number, (changed, _) in enumerate(distances):
            yield int(changed), settings[groups.ravel() == number]

    def positions(self, setting: Array) -> list[Position]:
        return [knob.positions[at] for knob, at in zip(self.knobs, setting, strict=True)]

    def changes(self, setting: Array) -> list[Change]:
        return [change for position in self.positions(setting) for change in position.changes]

    def values(self, setting: Array) -> dict[str, Any]:
        """The value of each path, for a table."""
        values = (value for position in self.positions(setting) for value in position.values)
        return dict(zip((path.text for path in self.paths), values, strict=True))

    @property
    def in_file(self) -> dict[str, Any]:
        """The file's value of each path."""
        values = (value for knob in self.knobs for value in knob.in_file)
        return dict(zip((path.text for path in self.paths), values, strict=True))

    @property
    def swept_by_file(self) -> list[SettingPath]:
        """The knobs' paths that the file sweeps too. `sim check` would try all their values."""
        axes = read_axes(file_axes(self.cells.tree.get("sweep")), self.cells.tree, [])
        keys = {column.path.key for axis in axes for column in axis}
        return [path for path in self.paths if path.key in keys]

    def to_set(self, setting: Array) -> dict[str, str]:
        """The setting as --set takes it. Setting a path also takes it out of the file's sweep."""
        kept = {path.text: self.in_file[path.text] for path in self.swept_by_file}
        values = kept | {path.text: value for path, value in self.changes(setting)}
        return {path: written(v) for path, v in values.items() if v not in (None, _UNNAMED)}

    def to_paste(self, setting: Array) -> str:
        """The changed entries as YAML. Each is whole, since it replaces an included one."""
        tree, entries = self.cell(setting, self._base).scenario.tree, dict[str, Any]()
        for section, name, *_ in ((*map(str, p.steps), "") for p, _ in self.changes(setting)):
            if section in SHARED_SECTIONS:
                name = match(name, tree[section]) or name
                entry = _plain(tree[section][name])
                if section == "specialties" and isinstance(entry, list) and len(entry) == 1:
                    (entry,) = entry
                entries.setdefault(section, {})[str(name)] = entry
            else:
                entries[section] = _plain(tree[section])
        return to_yaml(entries) if entries else ""

    def cell(self, setting: Array, case: list[Change]) -> Cell:
        try:
            return self.cells.varied(self.changes(setting) + case)
        except ScenarioError as error:
            raise ending_with(error, self.where(setting, case)) from None

    def where(self, setting: Array, case: list[Change]) -> str:
        """The end of an error, which says what setting and case it is about."""
        said = changes_text(self.changes(setting) + case)
        return f" (with {said})" if said else ""


def changes_text(changes: Iterable[Change]) -> str:
    return ", ".join(f"{path.text}={written(value)}" for path, value in changes)


def _cases(axes: list[Axis], knobs: list[SettingPath]) -> list[list[Change]]:
    """The changes that make each cell of these axes. Without axes there is one case, with none."""
    for knob in knobs:
        if knob.steps[0] == "expect":
            raise knob.error("`balance` changes the game to meet the goals, not the goals")
        for column in (column for axis in axes for column in axis):
            if knob.lies_within(column.path):
                raise knob.error(f"the file's sweep of {column.path.text} would undo a change here")
    if (count := math.prod(len(axis[0].values) for axis in axes)) > MOST_CASES:
        cause = f"the file's sweep has {min(count, 10**30):,} cells that must all hold"
        raise axes[-1][0].path.error(f"{cause}, which is over the limit of {MOST_CASES:,}")
    by_axis = (zip(*([(c.path, v) for v in c.values] for c in axis), strict=True) for axis in axes)
    return [[change for each in case for change in each] for case in product(*by_axis)]


def _plain(node: Any) -> Any:
    """A parsed tree as ordinary dicts, lists and strings."""
    if isinstance(node, dict):
        return {str(key): _plain(value) for key, value in node.items()}
    if isinstance(node, list):
        return [_plain(item) for item in node]
    return None if node is None else str(node)


def _knob(axis: Axis, cells: Cells, as_written: Cell) -> Knob:
    """The knob of one axis: the file's own value, and then each swept value that differs."""
    paths = [column.path for column in axis]
    in_file = [value_at(as_written.scenario, path) for path in paths]
    swept = zip(*map(cells.value_keys, axis), strict=True)
    own, *keys = (_comparable(each, paths, as_written) for each in (in_file, *swept))
    shown = list(zip(*map(cells.column_values, axis), strict=True))
    if own in keys:
        home = list(shown[keys.index(own)])
        typed = [column.values[keys.index(own)] for column in axis]
    else:
        home = typed = [
            _shown_as_written(as_written, *each) for each in zip(paths, in_file, strict=True)
        ]
    places = {key: at for at, key in enumerate(keys)}
    positions, distinct = {own: Position([], 0, home)}, list(places)
    for key, steps in zip(distinct, _steps(distinct, own), strict=True):
        at = places[key]
        differing = (c for c, new, old in zip(axis, key, own, strict=True) if new != old)
        changes = [(column.path, column.values[at]) for column in differing]
        positions.setdefault(key, Position(changes, steps, list(shown[at])))
    ends = {list(positions).index(key) for key in (distinct[0], distinct[-1])}
    return Knob(paths, list(positions.values()), typed, ends)


def _comparable(keys: Sequence[Any], paths: list[SettingPath], cell: Cell) -> tuple[Any, ...]:
    """These values with armor as its number, so that `leather` equals 1, and lies next to 2."""
    armor = {setting_key(name): number for name, number in cell.scenario.rules.armor.items()}
    return tuple(
        armor.get(key, key) if path.key[0] == "combatants" and path.key[-1] == "armor" else key
        for key, path in zip(keys, paths, strict=True)
    )


def _steps(keys: Sequence[Any], own: Any) -> list[int]:
    """How far along the values each lies from the file's own.

    If the file's own is not among them, it takes its place among numbers, or else is one step
    from each.
    """
    if own not in keys:
        if not all(isinstance(part, int) for key in (own, *keys) for part in key):
            return [1] * len(keys)
        line = sorted([own, *keys])
    else:
        line = list(keys)
    places = {key: place for place, key in enumerate(line)}
    return [abs(places[key] - places[own]) for key in keys]


def _shown_as_written(cell: Cell, path: SettingPath, key: Any) -> Any:
    if key is None or isinstance(key, int):
        return key
    node: Any = resolved(cell, unused=True)
    for step in path.key:
        parts = enumerate(node) if isinstance(node, list) else dict(node or {}).items()
        node = next((part for own, part in parts if steps_key([own]) == (step,)), None)
    return _UNNAMED if node is None else written(node)
