"""A game's folder as the workbench sees it: its files on disk, with the page's drafts over them.

The server keeps no drafts. The page sends them with each request, so nothing is lost if the server
stops, and each tab has its own.
"""

import errno
import hashlib
import os
import threading
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from difflib import SequenceMatcher
from io import StringIO
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from sim.errors import ScenarioError, quoted
from sim.scenario.cells import Cells
from sim.scenario.editing import keeping_lines
from sim.scenario.loading.includes import STANDARD, ScenarioFile, files_read
from sim.scenario.syntax.text import decode, read_from_disk
from sim.store import files
from sim.studies.several import examples_folder, files_in, is_scenario, may_be_scenario

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


class Draft(NamedTuple):
    """A file's unsaved text, and the text on disk that it was made from."""

    base: str | None  # None for a file that isn't on disk
    text: str


Drafts: TypeAlias = dict[str, Draft]  # by the file's path within the game
Clash: TypeAlias = dict[str, Any]  # a `line` number, with `mine` and `theirs` for the text there
_Hunk: TypeAlias = tuple[int, int, list[str]]  # a range of lines, and those that take its place


class OutsideError(ScenarioError):
    """A request named a file that is not the game's."""


class Game:
    """Reads within its folder and what that includes, and writes only within its folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self._saving = threading.Lock()
        self._loaded = deque[tuple[Path, dict[Path, bytes], Cells]](maxlen=4)

    def scenarios(self) -> list[str]:
        names = (file.relative_to(self.folder).as_posix() for file in files_in([self.folder]))
        editable = filter(self.is_editable, names)
        return [name for name in editable if is_scenario(self.source(name, {}), named=False)]

    def is_editable(self, name: str | Path) -> bool:
        """Whether it is a YAML or JSON file within the folder, after following any links."""
        path = Path(os.path.realpath(self.folder / name)) if "\0" not in str(name) else Path()
        return path.is_relative_to(self.folder) and may_be_scenario(path.relative_to(self.folder))

    def name_of(self, file: str | Path) -> str:
        """The one name of an editable file, however an include spells its path."""
        return self._path(file).relative_to(self.folder).as_posix()

    def saved_text(self, name: str) -> str | None:
        """With Unix line endings, as a browser has it. None if there is no such file."""
        try:
            data = read_from_disk(self._path(name))
        except FileNotFoundError:
            return None
        return decode(data, Path(name))[0].replace("\r\n", "\n").replace("\r", "\n")

    def text(self, name: str, drafts: Drafts) -> str:
        return drafts[name].text if name in drafts else self.saved_text(name) or ""

    def with_text(self, drafts: Drafts, name: str, text: str) -> Drafts:
        base = drafts[name].base if name in drafts else self.saved_text(name)
        return {n: d for n, d in (drafts | {name: Draft(base, text)}).items() if d.text != d.base}

    def source(self, scenario: str, drafts: Drafts) -> ScenarioFile:
        """The scenario as the studies take it, with each draft in place of its file."""
        on_disk, texts = self._path(scenario), {self._path(n): d.text for n, d in drafts.items()}

        def read(file: Path) -> bytes:
            path = (self.folder / file).resolve()
            if path in texts:
                return texts[path].encode(errors="replace")
            if not any(map(path.is_relative_to, (self.folder, examples_folder(), STANDARD))) and (
                path not in (included.resolve() for included in files_read(on_disk))
            ):
                cause = "it is outside the game's folder, so it is read only once this is saved"
                raise OSError(errno.EACCES, cause)
            return read_from_disk(path)

        return ScenarioFile(Path(scenario), read)

    def cells(self, scenario: str, drafts: Drafts) -> Cells:
        source, read = self.source(scenario, drafts), dict[Path, bytes]()
        if (cells := self._recent(source)) is None:
            noting = source._replace(read=lambda file: read.setdefault(file, source.read(file)))
            cells = Cells(noting)
            self._loaded.appendleft((source.path, read, cells))
        return cells

    def files_of(self, scenario: str, drafts: Drafts) -> list[Path]:
        """Every file that the scenario reads, as far as it can be read."""
        source = self.source(scenario, drafts)
        return files_read(source) if (cells := self._recent(source)) is None else cells.files

    def _recent(self, source: ScenarioFile) -> Cells | None:
        """The scenario as it was lately loaded, if none of its files has changed since."""
        for path, contents, cells in list(self._loaded):
            with suppress(OSError):
                if path == source.path and all(source.read(f) == b for f, b in contents.items()):
                    return cells
        return None

    def stamp(self, scenario: str, drafts: Drafts) -> str:
        """Changes whenever one of the scenario's files changes on disk."""
        return _digest(self.source(scenario, {}), self.files_of(scenario, drafts))

    def version(self, scenario: str, drafts: Drafts) -> str:
        """Changes whenever the scenario does, in a draft or on disk. A Save doesn't change it."""
        return _digest(self.source(scenario, drafts), self.files_of(scenario, drafts))

    def rebased(
        self, drafts: Drafts, keep: str | None = None
    ) -> tuple[Drafts, dict[str, list[Clash]]]:
        """The drafts with any edits from elsewhere merged in, and the clashes in each file.

        A draft that clashes stays as it is, unless `keep` is `mine` or `theirs`.
        """
        merged, clashes = {}, {}
        for name, draft in drafts.items():
            saved = self.saved_text(name)
            ways = _ways_to_merge(draft, saved)
            if keep is None and ways["mine"] != ways["theirs"]:
                merged[name], clashes[name] = draft, list(_clashes(**ways))
            elif (text := ways[keep or "mine"]) != (saved or ""):
                merged[name] = Draft(saved, text)
        return merged, clashes

    def save(self, drafts: Drafts) -> bool:
        """Write every draft. If any file has changed since its draft began, write none."""
        with self._saving:
            if any(self.saved_text(name) not in draft for name, draft in drafts.items()):
                return False
            for name, draft in drafts.items():
                self._write(self._path(name), draft)
        return True

    def _write(self, path: Path, draft: Draft) -> None:
        """The file keeps its encoding, its line endings and its permissions."""
        data = draft.text.encode(errors="replace")
        if path.exists():
            old = path.read_bytes()
            original = decode(old, path)[0]
            text = keeping_lines(original, self.saved_text(str(path)) or "", draft.text)
            encoding = next(
                (e for e in _ENCODINGS if original.encode(e, "replace") == old), "utf-8"
            )
            data = text.encode(errors="replace")
            with suppress(UnicodeError):  # The old encoding lacks one of the new letters.
                data = text.encode(encoding)
        files.write_whole(path, data)

    def _path(self, name: str | Path) -> Path:
        if not self.is_editable(name):
            raise OutsideError(f"{quoted(name)} is not one of this game's YAML or JSON files")
        return (self.folder / name).resolve()


def _digest(source: ScenarioFile, paths: list[Path]) -> str:
    """Line endings don't count, since a draft has Unix ones whatever its file has."""
    digest = hashlib.sha256()
    for path in paths:
        with suppress(OSError, ValueError):
            digest.update(hashlib.sha256(source.read(path).replace(b"\r\n", b"\n")).digest())
    return digest.hexdigest()


def _ways_to_merge(draft: Draft, saved: str | None) -> dict[str, str]:
    """The text if `mine` wins every clash, and if `theirs` does."""
    if saved is None or draft.base is None:  # A file that is new or deleted is taken whole.
        return {"mine": draft.text, "theirs": draft.text if saved == draft.base else saved or ""}
    return {
        "mine": merge(draft.base, draft.text, saved),
        "theirs": merge(draft.base, saved, draft.text),
    }


def _clashes(mine: str, theirs: str) -> Iterator[Clash]:
    lines, others = StringIO(mine).readlines(), StringIO(theirs).readlines()
    for start, stop, new in _hunks(lines, others):
        yield {"line": start + 1, "mine": "".join(lines[start:stop]), "theirs": "".join(new)}


def merge(base: str, preferred: str, other: str) -> str:
    """Both texts' changes to the base, by lines. Where they overlap, the preferred one's win."""
    lines = StringIO(base).readlines()
    winning, others = (
        list(_by_line(_hunks(lines, StringIO(text).readlines()))) for text in (preferred, other)
    )
    apart = [
        (start, stop, new)
        for start, stop, new in others
        if not any(start == a or (start < b and a < stop) for a, b, _ in winning)
    ]
    for start, stop, new in sorted(winning + apart, reverse=True):
        lines[start:stop] = new
    ended = (line if line.endswith("\n") else f"{line}\n" for line in lines[:-1])
    return "".join([*ended, *lines[-1:]])


def _hunks(old: list[str], new: list[str]) -> Iterator[_Hunk]:
    for tag, start, stop, first, last in SequenceMatcher(None, old, new, False).get_opcodes():
        if tag != "equal":
            yield start, stop, new[first:last]


def _by_line(hunks: Iterator[_Hunk]) -> Iterator[_Hunk]:
    """Neighboring lines that were each changed in place are separate changes."""
    for start, stop, new in hunks:
        if len(new) == stop - start:
            yield from ((at, at + 1, [line]) for at, line in enumerate(new, start))
        else:
            yield start, stop, new


def read_drafts(given: Mapping[str, Any]) -> Drafts:
    return {name: Draft(draft["base"], str(draft["text"])) for name, draft in given.items()}
