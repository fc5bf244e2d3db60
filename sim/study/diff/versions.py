"""Two versions of a scenario side by side: which cells correspond, and which settings differ."""

from collections import defaultdict
from typing import NamedTuple

import polars as pl

from sim.errors import ScenarioError
from sim.scenario.cells import Cells
from sim.scenario.export import resolved, settings
from sim.scenario.schema.validation import path_text
from sim.scenario.syntax.names import fold
from sim.scenario.syntax.yaml_tree import written
from sim.study.execution.sweep import swept_columns


class Matching(NamedTuple):
    pairs: list[tuple[int, int]]  # an old cell and a new one
    swept: list[pl.Series]  # a value for each pair
    unmatched: int


def match_cells(old: Cells, new: Cells) -> Matching:
    """Cells are paired where the paths that both versions sweep agree."""
    before, after = _swept(old), _swept(new)
    shared = [key for key in after if key in before]
    if len(before) > len(shared) < len(after):
        raise ScenarioError("cells can't be paired: each version sweeps a path the other doesn't")
    at = defaultdict(list)
    for cell, place in enumerate(_places([before[key] for key in shared], len(old))):
        at[place].append(cell)
    places = _places([after[key] for key in shared], len(new))
    if not (pairs := [(a, b) for b, place in enumerate(places) for a in at[place]]):
        raise ScenarioError("cells can't be paired: the two versions sweep different values")
    olds, news = zip(*pairs, strict=True)
    swept = [column.gather(list(news)) for column in after.values()]
    swept += [column.gather(list(olds)) for key, column in before.items() if key not in shared]
    return Matching(pairs, swept, len(old) - len(set(olds)) + len(new) - len(set(news)))


def _swept(cells: Cells) -> dict[object, pl.Series]:
    keys = (column.path.key for column in cells.columns)
    return dict(zip(keys, swept_columns(cells), strict=True))


def _places(columns: list[pl.Series], cells: int) -> list[tuple[str, ...]]:
    spelled = [[fold(written(value)) for value in column] for column in columns]
    return [tuple(column[cell] for column in spelled) for cell in range(cells)]


def changed_settings(old: Cells, new: Cells) -> pl.DataFrame:
    before, after, rows = _settings(old), _settings(new), []
    for key, (path, _) in (before | after).items():
        was, now = (version[key][1] if key in version else None for version in (before, after))
        if was != now and path != "name":
            rows.append((path, was, now))
    return pl.DataFrame(rows, dict.fromkeys(("path", "old", "new"), pl.String), orient="row")


def _settings(cells: Cells) -> dict[str, tuple[str, str]]:
    """Each path and its value, by the folded path."""
    found = {}
    for steps, value in settings(resolved(cells.first, unused=True)):
        found[fold(path_text(steps))] = path_text(steps), written(value)
    for column in cells.columns:
        path = path_text(column.path.steps)
        found = {key: kept for key, kept in found.items() if not key.startswith(fold(path) + ".")}
        found[fold(path)] = path, f"swept over {written(cells.column_values(column))}"
    return found
