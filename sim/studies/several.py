"""One result for several scenario files, and one frame for several results."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from sim.errors import ScenarioError
from sim.execution.session import Subject
from sim.scenario.cells import Cells
from sim.scenario.loading.axes import SweptPath
from sim.scenario.loading.paths import find_path
from sim.scenario.syntax.yaml_tree import written
from sim.store.record import RECORD, SEVERAL, RunRecord
from sim.store.result import open_result
from sim.studies.scenario_files import PathLike, given_paths


def several(stem: str, title: str, given: dict[str, Any]) -> Subject:
    """`given` has the `set` and `sweep` that hold for every file."""
    return Subject(stem, title, SEVERAL, {"scenario": {}, **given}, [], [], {}, {})


def by_file(found: Mapping[str, Mapping[str, pl.DataFrame]]) -> dict[str, pl.DataFrame]:
    """Each file's tables, joined by their names, with a column `file` in front."""
    parts = defaultdict(list)
    for file, tables in found.items():
        for name, table in tables.items():
            files = pl.Series("file", [file] * len(table), pl.String)
            parts[name].append(pl.DataFrame([files, *table]))
    return {name: stacked(tables) for name, tables in parts.items()}


def stacked(tables: list[pl.DataFrame]) -> pl.DataFrame:
    """One table under another. A column whose kind differs among them becomes text."""
    kinds = defaultdict(set)
    for column in (column for table in tables for column in table if column.dtype != pl.Null):
        kinds[column.name].add("number" if column.dtype.is_numeric() else column.dtype)
    mixed = {name for name, found in kinds.items() if len(found) > 1}
    alike = (pl.DataFrame([_text(c) if c.name in mixed else c for c in table]) for table in tables)
    return pl.concat(alike, how="diagonal_relaxed")


def _text(column: pl.Series) -> pl.Series:
    return column.list.join(" + ") if column.dtype == pl.List else column.cast(pl.String)


def open_results(folders: PathLike | Iterable[PathLike]) -> pl.DataFrame:
    """The summaries of saved results, one under another.

    In front come `run`, which is the folder's name, and a column for each path that was given to
    --set. A folder that holds result folders stands for them all.
    """
    found = [each for path in given_paths(folders) for each in _result_folders(path)]
    if not found:
        raise ScenarioError("there are no result folders to open")
    names = [folder.absolute().name for folder in found]
    if len(set(names)) < len(names):
        names = [folder.as_posix() for folder in found]
    results = list(map(open_result, found))
    settings = [_set_values(result.record) for result in results]
    frames = [
        _behind({"run": name, **values}, result.summary)
        for name, values, result in zip(names, settings, results, strict=True)
    ]
    first_spelling: dict[str, str] = {}
    for frame in frames:
        frame.columns = [first_spelling.setdefault(name.casefold(), name) for name in frame.columns]
    paths = (first_spelling[path.casefold()] for each in settings for path in each)
    return leading_with(stacked(frames), ["run", *paths])


def leading_with(table: pl.DataFrame, names: Iterable[str]) -> pl.DataFrame:
    """With those of these columns that it has in front."""
    order = dict.fromkeys([*names, *table.columns])
    return table.select(table[name] for name in order if name in table)


def swept_text(row: Mapping[str, Any], axes: Mapping[str, str]) -> str:
    """A row's values of these paths, under their names. It has none for another file's paths."""
    values = ((name, row.get(path)) for path, name in axes.items())
    return ", ".join(f"{name}={written(value)}" for name, value in values if value is not None)


def _result_folders(path: Path) -> list[Path]:
    if (path / RECORD).exists():
        return [path]
    return sorted(record.parent for record in path.glob(f"*/{RECORD}")) or [path]


def _set_values(record: RunRecord) -> dict[str, Any]:
    """Typed as in a sweep's column, so that a set value and a swept one line up."""
    given = {text: value for entries in record.input["set"] for text, value in entries.items()}
    if not given or record.question == SEVERAL:
        return {text: written(value) for text, value in given.items()}
    cells = saved_cells(record)
    paths = (find_path(text, cells.tree) for text in given)
    columns = (SweptPath(path, [value]) for path, value in zip(paths, given.values(), strict=True))
    return {column.path.text: cells.column_values(column)[0] for column in columns}


def _behind(values: Mapping[str, Any], table: pl.DataFrame) -> pl.DataFrame:
    """The table, after a column for each of these values that it has none for."""
    front = (pl.Series(name, [value] * len(table)) for name, value in values.items())
    return pl.DataFrame(list({c.name.casefold(): c for c in (*front, *table)}.values()))


def saved_cells(record: RunRecord) -> Cells:
    """The cells that a saved result was about."""
    given = record.input
    return Cells(given["scenario"], given["set"], given["sweep"], swept=bool(record.axes))
