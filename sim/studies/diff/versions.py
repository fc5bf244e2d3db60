"""Two versions of a scenario side by side: which of their cells correspond."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import polars as pl

from sim.scenario.cells import Cells
from sim.scenario.syntax.yaml_tree import written
from sim.studies.sweep import swept_columns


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
        olds, news = [old for old, _ in self.pairs], [new for _, new in self.pairs]
        values = {path: column.gather(olds) for path, column in self.old_values.items()}
        values |= {path: column.gather(news) for path, column in self.new_values.items()}
        return [values[path] for path in self.paths]

    def summary(self, moves: pl.DataFrame) -> pl.DataFrame:
        """The moves of the pairs, whose number is in `cell`, with their swept values."""
        numbers = pl.Series("cell", range(len(self.pairs)), pl.Int64)
        cells = pl.DataFrame([numbers, *self.paired_values()])
        return cells.join(moves, on="cell", maintain_order="left_right")

    def unmatched(self, went: pl.DataFrame, came: pl.DataFrame) -> pl.DataFrame:
        """The cells that only one version has, given some figures of each."""
        frames = []
        for version, cells, values, figures in (
            ("old", self.went, self.old_values, went),
            ("new", self.came, self.new_values, came),
        ):
            labels = pl.Series("version", [version] * len(cells), pl.String)
            swept = [column.gather(cells) for column in values.values()]
            frames.append(pl.DataFrame([labels, *swept, *figures]))
        joined = pl.concat(frames, how="diagonal_relaxed")
        return joined.select(joined[name] for name in ("version", *self.paths, *came.columns))


def match_cells(old: Cells, new: Cells) -> Matching:
    """Cells are paired where the paths that both versions sweep have equal settings.

    If each version also sweeps a path that the other doesn't, no two cells ask the same question.
    """
    old_names, new_names = ({c.path.key: c.path.text for c in each.columns} for each in (old, new))
    shared = [key for key in new_names if key in old_names]
    if len(shared) in (len(old_names), len(new_names)):
        matched = match_places(list(_places(old, shared)), list(_places(new, shared)))
    else:
        matched = [], list(range(len(old))), list(range(len(new)))
    names = old_names | new_names  # The two may spell a path differently.
    old_values, new_values = (
        {
            names[column.path.key]: values.alias(names[column.path.key])
            for column, values in zip(cells.columns, swept_columns(cells), strict=True)
        }
        for cells in (old, new)
    )
    return Matching(*matched, old_values, new_values)


def match_rows(old: pl.DataFrame, new: pl.DataFrame, keys: Sequence[str]) -> Matching:
    """The rows of two tables are paired where they have equal values in these columns."""
    old_values, new_values = ({key: table[key] for key in keys} for table in (old, new))
    old_places, new_places = (
        list(zip(*(map(written, column) for column in values.values()), strict=True))
        for values in (old_values, new_values)
    )
    return Matching(*match_places(old_places, new_places), old_values, new_values)


def match_places(
    old: Sequence[Hashable], new: Sequence[Hashable]
) -> tuple[list[tuple[int, int]], list[int], list[int]]:
    """By their numbers: the pairs that are equal, then the old and the new ones left over."""
    at = defaultdict(list)
    for number, place in enumerate(old):
        at[place].append(number)
    pairs = [(a, b) for b, place in enumerate(new) for a in at.get(place, ())]
    went = set(range(len(old))) - {a for a, _ in pairs}
    came = set(range(len(new))) - {b for _, b in pairs}
    return pairs, sorted(went), sorted(came)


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
