"""The files of a git revision. Only git's objects are read, never its index."""

import errno
import os
import subprocess
from functools import cached_property
from pathlib import Path, PurePath
from typing import NamedTuple

from sim.errors import FaultError, ScenarioError, quoted
from sim.scenario.syntax.text import read_from_disk

_LINK, _SUBMODULE = "120000", "160000"  # modes in a tree
_MOST_LINKS = 40  # on the way to one file


class _Entry(NamedTuple):
    mode: str
    object: str


class Revision:
    """One commit of the repository whose work tree is at `root`."""

    def __init__(self, root: Path, commit: str) -> None:
        self.root, self.commit = root, commit
        self.read_outside: dict[Path, None] = {}  # files that have no old version
        self._blobs: dict[str, bytes] = {}
        self._submodules: dict[Path, Revision] = {}

    @property
    def files(self) -> list[Path]:
        """Where each of its files would lie in the work tree."""
        return [path for path, entry in self._entries.items() if entry.mode != _SUBMODULE]

    def read(self, path: Path) -> bytes:
        """What the file held. One outside the repository is read as it is now."""
        found = self._followed(path.absolute())
        if not found.is_relative_to(self.root):
            self.read_outside[found] = None
            return read_from_disk(found)
        for folder in found.parents:
            if folder in self._entries and self._entries[folder].mode == _SUBMODULE:
                inner = Revision(folder, self._entries[folder].object)
                return self._submodules.setdefault(folder, inner).read(found)
        if found not in self._entries or self._entries[found].mode == _SUBMODULE:
            raise FileNotFoundError(errno.ENOENT, "the revision has no such file")
        return self._blob(self._entries[found])

    @cached_property
    def _entries(self) -> dict[Path, _Entry]:
        entries = {}
        for line in _git(self.root, "ls-tree", "-rz", "--full-tree", self.commit).split(b"\0")[:-1]:
            about, name = os.fsdecode(line).split("\t", 1)
            mode, _, blob = about.split()
            entries[self.root / name] = _Entry(mode, blob)
        return entries

    def _blob(self, entry: _Entry) -> bytes:
        if entry.object not in self._blobs:
            self._blobs[entry.object] = _git(self.root, "cat-file", "blob", entry.object)
        return self._blobs[entry.object]

    def _followed(self, path: Path) -> Path:
        """The path without `..` and links, as the links were in this revision."""
        here, ahead, links = Path(), list(path.parts), 0
        while ahead:
            part = ahead.pop(0)
            here = here.parent if part == ".." else here / part
            if not here.is_relative_to(self.root):
                here = Path(os.path.realpath(here))
            elif here in self._entries and self._entries[here].mode == _LINK:
                if (links := links + 1) > _MOST_LINKS:
                    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
                ahead[:0] = PurePath(os.fsdecode(self._blob(self._entries[here]))).parts
                here = here.parent
        return here


def open_revision(name: str, paths: list[Path]) -> Revision:
    """The revision of this name, in the repository that holds all these paths."""
    roots = {_root_of(path) for path in paths}
    if len(roots) > 1:
        raise ScenarioError("--base: these files are in different git repositories")
    root = roots.pop()
    try:
        commit = _git(root, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
    except FaultError:
        advice = "In CI, fetch it first (fetch-depth: 0), and write a branch as origin/main"
        raise ScenarioError(f"--base: git knows no revision {quoted(name)}. {advice}.") from None
    return Revision(root, commit.decode().strip())


def _root_of(path: Path) -> Path:
    """The path need not exist any more."""
    path = path.absolute()
    folder = next(each for each in (path, *path.parents) if each.is_dir())
    try:
        top = _git(folder, "rev-parse", "--show-toplevel")
    except FaultError as error:
        raise ScenarioError(f"--base needs a git repository at {folder}. {error}") from None
    return Path(os.fsdecode(top).rstrip("\n")).resolve()


def _git(folder: Path, *arguments: str) -> bytes:
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=False)
    except OSError as error:
        raise FaultError(f"cannot run git in {folder}: {error.strerror}") from None
    if done.returncode:
        raise FaultError(f"git says: {' '.join(os.fsdecode(done.stderr).split())}")
    return done.stdout
