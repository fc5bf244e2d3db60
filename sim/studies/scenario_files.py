"""Which files in a game's folders are scenarios."""

import difflib
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path, PurePath
from typing import TypeAlias

from sim.errors import ScenarioError
from sim.scenario.loading.includes import ScenarioFile, asks_question
from sim.scenario.schema.file import File
from sim.scenario.syntax.names import fold
from sim.scenario.syntax.text import decode
from sim.scenario.syntax.yaml_parser import parse
from sim.store.record import RECORD
from sim.wording import listing

PathLike: TypeAlias = str | os.PathLike[str]

_SUFFIXES = (".yaml", ".yml", ".json")
_OTHERS_USE_TOO = ("name", "labels")
_LIKE_A_KEY = 0.8  # `fihgt` is this like `fight`


def given_paths(given: PathLike | Iterable[PathLike]) -> list[Path]:
    """One path or several, as a list."""
    paths = [given] if isinstance(given, str | os.PathLike) else list(given)
    if isinstance(given, Mapping) or not all(isinstance(p, str | os.PathLike) for p in paths):
        raise ScenarioError("expected the paths of files or folders")
    return list(map(Path, paths))


def scenarios_in(paths: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """The scenarios among these files and folders, and the files that ask no question."""
    files = files_in(paths)
    scenarios = [file for file in files if is_scenario(ScenarioFile(file), file in paths)]
    if not scenarios:
        raise no_scenarios(paths)
    return scenarios, [file for file in files if file not in scenarios]


def no_scenarios(paths: Sequence[Path]) -> ScenarioError:
    """An empty or a mistyped folder must not pass for a balanced game."""
    where = f" in {listing(map(str, paths))}" if paths else ""
    return ScenarioError(f"no file{where} asks a question, such as a `fight` or a `pool`")


def files_in(paths: Iterable[Path]) -> list[Path]:
    """Each file once, with a folder standing for all within it that may be scenarios."""
    files: dict[str, Path] = {}
    for path in paths:
        for file in _walk(path) if os.path.isdir(path) else [path]:  # noqa: PTH112 - it never raises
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
        tree = parse(decode(file.read(file.path), file.path), str(file.path), [])
    except (OSError, ScenarioError):
        return False
    ours = [key for key in File.keys() if key not in _OTHERS_USE_TOO]  # noqa: SIM118
    keys = map(fold, tree) if isinstance(tree, dict) else ()
    return not any(difflib.get_close_matches(key, ours, cutoff=_LIKE_A_KEY) for key in keys)
