"""The files of a git revision, and what has become of each scenario among them since.

Nothing here writes to the repository, its index or the work tree.
"""

import difflib
import errno
import os
import subprocess
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PurePath
from typing import NamedTuple

from sim.errors import FaultError, ScenarioError, quoted
from sim.scenario.loading.includes import STANDARD, ScenarioFile, files_read, open_document
from sim.scenario.schema.file import QUESTIONS
from sim.scenario.syntax.text import is_lfs_pointer, read_from_disk
from sim.studies.several import files_in, is_scenario, may_be_scenario

_LINK, _SUBMODULE = "120000", "160000"  # modes in a tree
_MOST_LINKS = 40  # on the way to one file
_ALIKE = 0.5  # the share of their lines that two versions of one file have in common
_FETCH_FIRST = "In CI, fetch the whole history first (fetch-depth: 0)"
_FETCH_FROM_LFS = "Run `git lfs install --local` and `git lfs fetch --all`"


class _Entry(NamedTuple):
    mode: str
    object: str


class Revision:
    """One commit of the repository whose work tree is at `root`."""

    def __init__(self, root: Path, commit: str) -> None:
        self.root, self.commit = root, commit
        self.read_as_they_are: dict[Path, None] = {}  # files of which git keeps no versions
        self._contents: dict[Path, bytes] = {}
        self._submodules: dict[Path, Revision] = {}

    def files_within(self, place: Path, in_submodules: bool = True) -> Iterator[Path]:
        """Where each of its files at or below this place would lie in the work tree."""
        for path, entry in self._entries.items():
            if path.is_relative_to(place) and entry.mode != _SUBMODULE:
                yield path
            elif path.is_relative_to(place) and in_submodules and (path / ".git").exists():
                yield from self._submodule(path).files_within(place)

    def read(self, path: Path) -> bytes:
        """What a checkout would put in the file. One that git doesn't follow is read as it is now.

        Raises FaultError if the revision has the file, but its content can't be had.
        """
        found = self._followed(path.absolute())
        for folder in found.parents:
            if folder in self._entries and self._entries[folder].mode == _SUBMODULE:
                return self._submodule(folder).read(found)
        if found in self._entries and self._entries[found].mode != _SUBMODULE:
            if found not in self._contents:
                self._contents[found] = self._checked_out(found)
            return self._contents[found]
        if self._keeps_versions(found):
            raise FileNotFoundError(errno.ENOENT, "the revision has no such file")
        content = read_from_disk(found)
        self.read_as_they_are[found] = None
        return content

    def has_all_of(self, scenario: ScenarioFile) -> bool:
        """Whether none of this scenario's includes has to be read as it is now."""
        files = (file for file in files_read(scenario) if file != STANDARD)
        return all(self._keeps_versions(self._followed(file.absolute())) for file in files)

    def _keeps_versions(self, file: Path) -> bool:
        """Whether git can tell what this file held then, or that there was no such file."""
        if file in self._entries:
            return True
        return file.is_relative_to(self.root) and not self._is_ignored(file)

    @cached_property
    def _entries(self) -> dict[Path, _Entry]:
        try:
            listed = _git(self.root, "ls-tree", "-rz", "--full-tree", self.commit)
        except FaultError as error:
            cause = f"cannot read the old version of {self.root}: {error}"
            raise FaultError(f"{cause}. If it is a shallow submodule, fetch all of it.") from None
        entries = {}
        for line in listed.split(b"\0")[:-1]:
            about, name = os.fsdecode(line).split("\t", 1)
            mode, _, blob = about.split()
            entries[self.root / name] = _Entry(mode, blob)
        return entries

    @cached_property
    def _spellings(self) -> dict[str, Path]:
        """Windows and macOS find a file under any letter case, while git keeps just one."""
        return {_caseless(path): path for path in self._entries}

    def _submodule(self, folder: Path) -> "Revision":
        inner = self._submodules.setdefault(folder, Revision(folder, self._entries[folder].object))
        inner.read_as_they_are = self.read_as_they_are
        return inner

    def _checked_out(self, file: Path) -> bytes:
        name = file.relative_to(self.root).as_posix()
        try:
            content = _git(
                self.root,
                *("cat-file", "--filters", f"--path={name}", self._entries[file].object),
                GIT_ATTR_SOURCE=self.commit,  # Git before 2.40 goes by the present attributes.
                GIT_LFS_SKIP_SMUDGE="0",  # A checkout may skip large files, but this one is needed.
            )
            if is_lfs_pointer(content):
                raise FaultError("git has only a git-lfs pointer to it")
        except FaultError as error:
            advice = f". {_FETCH_FROM_LFS}." if "git-lfs" in str(error) else ""
            raise FaultError(f"cannot read the old version of {name}: {error}{advice}") from None
        return content

    def _is_ignored(self, file: Path) -> bool:
        try:
            return bool(_git(self.root, "check-ignore", "--", str(file)))
        except FaultError:  # Git exits 1 for a file that isn't ignored.
            return False

    def _followed(self, path: Path) -> Path:
        """The path as this revision spells it, without `..`, and through the links that it had."""
        here, ahead, links = Path(), list(path.parts), 0
        while ahead:
            part = ahead.pop(0)
            here = here.parent if part == ".." else here / part
            if not here.is_relative_to(self.root):
                here = Path(os.path.realpath(here))
            elif here not in self._entries:
                here = self._spellings.get(_caseless(here), here)
            if here in self._entries and self._entries[here].mode == _LINK:
                if (links := links + 1) > _MOST_LINKS:
                    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
                target = _git(self.root, "cat-file", "blob", self._entries[here].object)
                ahead[:0] = PurePath(os.fsdecode(target)).parts
                here = here.parent
        return here


def _caseless(path: Path) -> str:
    return unicodedata.normalize("NFC", str(path)).casefold()


def open_revision(name: str, paths: list[Path]) -> Revision:
    """Where the present branch left this revision, in the repository that holds all these paths.

    That is the merge base, as in a pull request, so that a branch answers only for its own changes.
    """
    roots = {_root_of(path) for path in paths}
    if len(roots) > 1:
        raise ScenarioError("--base: these files are in different git repositories")
    root = roots.pop()
    try:
        tip = _git(root, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
    except FaultError:
        advice = f"{_FETCH_FIRST}, and write a branch as origin/main"
        raise ScenarioError(f"--base: git knows no revision {quoted(name)}. {advice}.") from None
    try:
        merge_base = _git(root, "merge-base", tip.decode().strip(), "HEAD")
    except FaultError:
        cause = f"{quoted(name)} and the present branch have no commit in common"
        raise ScenarioError(f"--base: {cause}. {_FETCH_FIRST}.") from None
    return Revision(root, merge_base.decode().strip())


def _root_of(path: Path) -> Path:
    """The top of the work tree that holds this path, which need not exist any more."""
    path = path.absolute()
    folder = next(each for each in (path, *path.parents) if each.is_dir())
    try:
        top = _git(folder, "rev-parse", "--show-toplevel")
    except FaultError as error:
        raise ScenarioError(f"--base needs a git repository at {folder}. {error}") from None
    return Path(os.fsdecode(top).rstrip("\n")).resolve()


def _git(folder: Path, *arguments: str, **variables: str) -> bytes:
    env = os.environ | {"LANGUAGE": "en"} | variables
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, env=env, capture_output=True)
    except OSError as error:
        raise FaultError(f"cannot run git in {folder}: {error.strerror}") from None
    # When a filter that is not marked as required fails, git only says so, and goes on without it.
    if done.returncode or done.stderr.startswith(b"error:") or b"\nerror:" in done.stderr:
        raise FaultError(f"git says: {' '.join(os.fsdecode(done.stderr).split())}")
    return done.stdout


def file_versions(
    paths: list[Path], revision: Revision
) -> list[tuple[ScenarioFile | None, ScenarioFile | None]]:
    """Every scenario that these files and folders held then or hold now, as it was and as it is."""

    def as_it_was(file: Path) -> ScenarioFile:
        return ScenarioFile(Path(os.path.relpath(file)), revision.read)

    named = {_placed(path) for path in paths if not path.is_dir()}
    now = {
        _placed(file): ScenarioFile(file)
        for file in files_in(path for path in paths if path.exists())
        if is_scenario(ScenarioFile(file), _placed(file) in named)
    }
    held = {file: as_it_was(file) for path in paths for file in _held(path, revision)}
    then = {f: old for f, old in held.items() if is_scenario(old, f in named or f in now)}
    gone = [old for file, old in then.items() if file not in now]
    gone += [  # A scenario may have been moved here from any folder of the repository.
        as_it_was(file)
        for file in revision.files_within(revision.root, in_submodules=False)
        if file not in held
        and may_be_scenario(file.relative_to(revision.root))
        and not file.exists()
    ]
    renamed = _renames(gone, [new for file, new in now.items() if file not in then])
    kept = {new: then.get(file) or renamed.get(new) for file, new in now.items()}
    removed = [old for old in then.values() if old not in kept.values()]
    return [*((old, new) for new, old in kept.items()), *((old, None) for old in removed)]


def _placed(path: Path) -> Path:
    """Where a file lies in the work tree. It may itself be a link."""
    return path.parent.resolve() / path.name


def _held(path: Path, revision: Revision) -> list[Path]:
    """The revision's file at this path, or those within it that may be scenarios."""
    place = path.resolve() if path.is_dir() else _placed(path)
    inside = list(revision.files_within(place))
    if not inside and not path.exists():
        raise ScenarioError(f"cannot read {path}: it is neither here nor in the revision")
    return [file for file in inside if file == place or may_be_scenario(file.relative_to(place))]


class _Likeness(NamedTuple):
    """What a scenario is known by, if its file is renamed."""

    file: ScenarioFile
    title: object
    question: object
    lines: list[bytes]

    @classmethod
    def of(cls, file: ScenarioFile) -> "_Likeness | None":
        try:
            tree = open_document(file).tree
        except ScenarioError:
            return None
        question = [(key, tree[key]) for key in QUESTIONS if key in tree]
        lines = file.read(file.path).splitlines()
        return cls(file, tree.get("name"), question, lines) if question else None

    def score(self, other: "_Likeness") -> float:
        """How likely the two are one scenario, or 0. Similar text alone is not enough."""
        same_title = self.title is not None and self.title == other.title
        same_name = self.file.path.name == other.file.path.name
        same_question = self.question == other.question
        if not (same_title or same_name or same_question):
            return 0
        shared = difflib.SequenceMatcher(None, self.lines, other.lines).ratio()
        signs = same_title + same_name + same_question
        return signs + shared if signs > 1 or shared >= _ALIKE else 0


def _renames(
    gone: list[ScenarioFile], added: list[ScenarioFile]
) -> dict[ScenarioFile, ScenarioFile]:
    """For each added file, the one it was renamed from. Git can't say until the move is staged."""
    news = list(filter(None, map(_Likeness.of, added)))
    olds = list(filter(None, map(_Likeness.of, gone))) if news else []
    scored = [(old.score(new), old.file, new.file) for old in olds for new in news]
    renamed: dict[ScenarioFile, ScenarioFile] = {}
    for score, old, new in sorted(scored, key=lambda each: -each[0]):
        if score and new not in renamed and old not in renamed.values():
            renamed[new] = old
    return renamed
