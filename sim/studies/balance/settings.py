"""The settings that `sim balance` may choose among, and how far each lies from the file.

A *knob* is an axis of the sweep, and its position 0 is what the file has. A *setting* is a row of
numbers, with a position for each knob.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from sim.engine.runtime.arrays import Array
from sim.errors import ScenarioError
from sim.scenario.cells import Cell, Cells
from sim.scenario.export import resolved
from sim.scenario.loading.axes import Axis
from sim.scenario.loading.paths import Change, SettingPath, steps_key
from sim.scenario.settings import setting_key, value_at
from sim.scenario.syntax.yaml_tree import written


class Position(NamedTuple):
    changes: list[Change]  # only of the paths that differ from the file
    steps: int
    values: list[Any]  # of each path, for a table


class Knob(NamedTuple):
    paths: list[SettingPath]
    positions: list[Position]
    in_file: list[Any]  # each path's value there; as it was typed in the sweep, if it was
    ends: set[int]  # the positions of the first and last of its values


class Settings:
    """Every combination of the knobs' positions."""

    def __init__(self, cells: Cells) -> None:
        self.cells, self.as_written = cells, cells.varied([])
        for column in cells.columns:
            if column.path.steps[0] == "expect":
                raise column.path.error(
                    "`balance` changes the game to meet the goals, not the goals"
                )
        self.knobs = [_knob(axis, cells, self.as_written) for axis in cells.axes]
        self.sizes = [len(knob.positions) for knob in self.knobs]
        self.count = math.prod(self.sizes)
        self.unchanged = np.zeros(len(self.knobs), np.int32)

    def everything(self) -> Array:
        numbers, settings = np.arange(self.count), np.zeros((self.count, len(self.sizes)), np.int32)
        for knob, size in reversed(list(enumerate(self.sizes))):
            numbers, settings[:, knob] = np.divmod(numbers, size)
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
        """By path."""
        values = (value for position in self.positions(setting) for value in position.values)
        return dict(zip((c.path.text for c in self.cells.columns), values, strict=True))

    def cell(self, setting: Array) -> Cell:
        try:
            return self.cells.varied(self.changes(setting))
        except ScenarioError as error:
            raise self.named_in(error, setting) from None

    def named_in(self, error: ScenarioError, setting: Array) -> ScenarioError:
        """The error, saying which setting it is about."""
        said = ", ".join(f"{path.text}={written(value)}" for path, value in self.changes(setting))
        where = f" (with {said})" if said else ""
        return ScenarioError(*(each._replace(cause=each.cause + where) for each in error.problems))


def _knob(axis: Axis, cells: Cells, as_written: Cell) -> Knob:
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
    """With armor as its number, so that `leather` is no change from 1, and lies next to 2."""
    armor = {setting_key(name): number for name, number in cell.scenario.rules.armor.items()}
    return tuple(
        armor.get(key, key) if path.key[0] == "combatants" and path.key[-1] == "armor" else key
        for key, path in zip(keys, paths, strict=True)
    )


def _steps(keys: Sequence[Any], own: Any) -> list[int]:
    """How far along the values each lies from the file's own.

    If that is not among them, it takes its place among numbers, and is one step from any other.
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
    return "as written" if node is None else written(node)
