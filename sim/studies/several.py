"""Several scenario files or results at once: finding them, and joining their tables."""

import difflib
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any, TypeAlias

import polars as pl

from sim.errors import ScenarioError
from sim.execution.session import Subject
from sim.scenario.cells import Cells
from sim.scenario.loading import axes
from sim.scenario.loading.axes import Assignments, SweptPath
from sim.scenario.loading.includes import ScenarioFile, asks_question
from sim.scenario.loading.paths import find_path
from sim.scenario.loading.upgrading import upgraded
from sim.scenario.schema.file import File
from sim.scenario.syntax.names import fold
from sim.scenario.syntax.text import decode, is_lfs_pointer
from sim.scenario.syntax.yaml_parser import parse
from sim.scenario.syntax.yaml_tree import written
from sim.store.result import RECORD, SEVERAL, RunRecord, open_result
from sim.wording import listing

PathLike: TypeAlias = str | os.PathLike[str]

_SUFFIXES = (".yaml", ".yml", ".json")
_OTHERS_USE_TOO = ("name", "labels")  # keys that don't show a file to be ours
_LIKE_A_KEY = 0.8  # how alike a typing error is to the key, as `fihgt` is to `fight`


def examples_folder() -> Path:
    """A wheel carries the examples inside the package. In a checkout they lie beside it."""
    package = Path(__file__).resolve().parents[1]
    return package / "examples" if (package / "examples").is_dir() else package.parent / "scenarios"


def copy_examples(folder: Path) -> Iterator[tuple[Path, bool]]:
    """Copy the examples and the library. Yields each file, and whether it was not there before."""
    if any(p.exists() and not p.is_dir() for p in (folder, *folder.parents, folder / "library")):
        raise ScenarioError(f"{folder}: a file is in the way of this folder")
    examples = examples_folder()
    for source in sorted(p for p in examples.rglob("*") if p.suffix in (".yaml", ".json", ".csv")):
        target = folder / source.relative_to(examples)
        if is_new := not (target.exists() or target.is_symlink()):
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(source.read_bytes())
        yield target, is_new


def given_paths(given: PathLike | Iterable[PathLike]) -> list[Path]:
    """One path or several, as a list."""
    paths = [given] if isinstance(given, str | os.PathLike) else list(given)
    if isinstance(given, Mapping) or not all(isinstance(p, str | os.PathLike) for p in paths):
        raise ScenarioError("expected the paths of files or folders")
    return list(map(Path, paths))


def is_folder(path: PathLike) -> bool:
    """Unlike `Path.is_dir`, this never raises. Whoever opens a wrong path says what is wrong."""
    return os.path.isdir(path)  # noqa: PTH112


def scenarios_in(paths: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """The scenarios among these files and folders, and the files that ask no question."""
    files = files_in(paths)
    scenarios = [file for file in files if is_scenario(ScenarioFile(file), file in paths)]
    if not scenarios:
        raise no_scenarios(paths)
    return scenarios, [file for file in files if file not in scenarios]


def no_scenarios(paths: Sequence[Path]) -> ScenarioError:
    """The error for an empty or a mistyped folder, which must not pass for a balanced game."""
    where = f" in {listing(map(str, paths))}" if paths else ""
    return ScenarioError(f"no file{where} asks a question, such as a `fight` or a `pool`")


def files_in(paths: Iterable[Path]) -> list[Path]:
    """Each file once, with a folder standing for all within it that may be scenarios."""
    files: dict[str, Path] = {}
    for path in paths:
        for file in _walk(path) if is_folder(path) else [path]:
            files.setdefault(os.path.realpath(file), file)
    return list(files.values())


def may_be_scenario(within_folder: PurePath) -> bool:
    """Going by its path: whether it is YAML or JSON, and neither hidden nor a result's record."""
    is_hidden = any(part.startswith(".") for part in within_folder.parts)
    is_ours = within_folder.suffix.lower() in _SUFFIXES and within_folder.name != RECORD
    return is_ours and not is_hidden


def is_scenario(file: ScenarioFile, named: bool) -> bool:
    """Whether it asks a question, or is broken and may have meant to.

    A file that was not `named`, but found in a folder, may also be another program's.
    """
    return asks_question(file) and (named or not _is_foreign(file))


def _walk(folder: Path) -> Iterator[Path]:
    """A folder that can't be listed is an error, since its scenarios would go unchecked."""
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise ScenarioError(f"cannot read {folder}: {error.strerror}") from None
    for entry in entries:
        if not entry.is_dir():
            if may_be_scenario(PurePath(entry.name)):
                yield entry
        elif not entry.name.startswith(".") and not entry.is_symlink():
            yield from _walk(entry)


def _is_foreign(file: ScenarioFile) -> bool:
    """Whether it is sound YAML, and none of its keys is one of ours, or nearly."""
    try:
        if is_lfs_pointer(data := file.read(file.path)):
            return False
        text, _ = decode(data, file.path)
        tree = parse(text, str(file.path), [])
    except (OSError, ScenarioError):
        return False
    ours = [key for key in File.keys() if key not in _OTHERS_USE_TOO]  # noqa: SIM118
    keys = map(fold, tree) if isinstance(tree, dict) else ()
    return not any(difflib.get_close_matches(key, ours, cutoff=_LIKE_A_KEY) for key in keys)


def given_for_all(set: Assignments, sweep: Assignments) -> dict[str, Any]:
    """The --set and --sweep that hold for every file, as a record keeps them."""
    return {"set": axes.given(set, "--set"), "sweep": axes.given(sweep, "--sweep")}


def subject_of_several(stem: str, title: str, given: dict[str, Any]) -> Subject:
    """What a study of many files is about. `given` is from `given_for_all`."""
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
    """The table with these columns moved to the front. It need not have them all."""
    order = dict.fromkeys([*names, *table.columns])
    return table.select(table[name] for name in order if name in table)


def _result_folders(path: Path) -> list[Path]:
    if (path / RECORD).exists():
        return [path]
    return sorted(record.parent for record in path.glob(f"*/{RECORD}")) or [path]


def _set_values(record: RunRecord) -> dict[str, Any]:
    """A run's --set values, by path. They have a swept column's types, so the two line up."""
    given = {text: value for entries in record.input["set"] for text, value in entries.items()}
    if not given or record.question == SEVERAL:
        return {text: written(value) for text, value in given.items()}
    cells = saved_cells(record)
    paths = (find_path(text, cells.tree) for text in given)
    columns = (SweptPath(path, [value]) for path, value in zip(paths, given.values(), strict=True))
    return {column.path.text: cells.column_values(column)[0] for column in columns}


def _behind(values: Mapping[str, Any], table: pl.DataFrame) -> pl.DataFrame:
    """The table with a column in front for each of these values, unless it has that column."""
    front = (pl.Series(name, [value] * len(table)) for name, value in values.items())
    return pl.DataFrame(list({c.name.casefold(): c for c in (*front, *table)}.values()))


def saved_cells(record: RunRecord) -> Cells:
    """The cells that a saved result was about."""
    given = upgraded(record.input) if record.engine_version == 1 else record.input
    return Cells(given["scenario"], given["set"], given["sweep"], swept=bool(record.axes))
