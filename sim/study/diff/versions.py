"""Two versions of a scenario side by side: which of their cells correspond."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import polars as pl

from sim.errors import ScenarioError
from sim.scenario.cells import Cells
from sim.study.execution.sweep import swept_columns


class Matching(NamedTuple):
    """The cells of two versions, by their numbers."""

    pairs: list[tuple[int, int]]  # an old cell and a new one
    went: list[int]  # old cells with no partner
    came: list[int]  # new cells with no partner
    old_values: dict[str, pl.Series]  # of each swept path, cell by cell
    new_values: dict[str, pl.Series]

    @property
    def paths(self) -> list[str]:
        """All that either version sweeps."""
        return list(self.new_values | self.old_values)

    def paired_values(self) -> list[pl.Series]:
        """For each swept path, its value in each pair."""
        olds, news = map(list, zip(*self.pairs, strict=True))
        return [
            self.new_values[path][news] if path in self.new_values else self.old_values[path][olds]
            for path in self.paths
        ]


def match_cells(old: Cells, new: Cells) -> Matching:
    """Cells are paired where the paths that both versions sweep have equal settings."""
    old_names, new_names = ({c.path.key: c.path.text for c in each.columns} for each in (old, new))
    shared = [key for key in new_names if key in old_names]
    if len(old_names) > len(shared) and len(new_names) > len(shared):
        raise ScenarioError("cells can't be paired: each version sweeps a path the other doesn't")
    at = defaultdict(list)
    for cell, place in enumerate(_places(old, shared)):
        at[place].append(cell)
    pairs = [(a, b) for b, place in enumerate(_places(new, shared)) for a in at.get(place, ())]
    if not pairs:
        raise ScenarioError("cells can't be paired: the two versions sweep different values")
    olds, news = map(set, zip(*pairs, strict=True))
    names = old_names | new_names  # The two may spell a path differently.
    old_values, new_values = (
        {
            names[column.path.key]: values.alias(names[column.path.key])
            for column, values in zip(cells.columns, swept_columns(cells), strict=True)
        }
        for cells in (old, new)
    )
    went = [cell for cell in range(len(old)) if cell not in olds]
    came = [cell for cell in range(len(new)) if cell not in news]
    return Matching(pairs, went, came, old_values, new_values)


def _places(cells: Cells, shared: Sequence[Hashable]) -> Iterator[Hashable]:
    """For each cell: its settings of the shared paths, and which repeat of that cell it is.

    A sweep may list a value twice. Then the second of one version meets the second of the other.
    """
    paths: list[Hashable] = [column.path.key for column in cells.columns]
    wanted = [paths.index(path) for path in shared]
    axes = [list(zip(*map(cells.value_keys, axis), strict=True)) for axis in cells.axes]
    seen = Counter[Hashable]()
    for combination in product(*axes):
        settings = tuple(setting for axis in combination for setting in axis)
        seen[settings] += 1
        yield tuple(settings[k] for k in wanted), seen[settings]
