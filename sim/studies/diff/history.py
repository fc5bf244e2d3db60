"""What became of each scenario file since a git revision."""

import difflib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sim.errors import ScenarioError
from sim.scenario.loading.includes import ScenarioFile, open_document
from sim.scenario.schema.file import QUESTIONS
from sim.studies.diff.git import Revision
from sim.studies.several import files_in, is_scenario, may_be_scenario

_ALIKE = 0.5  # the share of their lines that two versions of one file have in common


class FileVersions(NamedTuple):
    """A scenario at the revision and now. It was added if it has no `old`, or else removed."""

    old: ScenarioFile | None
    new: ScenarioFile | None


def file_versions(paths: list[Path], revision: Revision) -> list[FileVersions]:
    """Every scenario that these files and folders hold now, or held then."""
    named = {_placed(path) for path in paths if not path.is_dir()}
    present = files_in(path for path in paths if path.exists())
    now = {
        _placed(file): ScenarioFile(file)
        for file in present
        if is_scenario(ScenarioFile(file), _placed(file) in named)
    }
    held = _held(paths, revision)
    then = {
        file: old
        for file in held
        if is_scenario(old := _old(file, revision), file in named or file in now)
    }
    elsewhere = [file for file in _vanished(revision) if file not in held]
    sources = [old for file, old in then.items() if file not in now]
    sources += [_old(file, revision) for file in elsewhere]
    renamed = _renames(sources, [new for file, new in now.items() if file not in then])
    kept = [FileVersions(then.get(file) or renamed.get(new), new) for file, new in now.items()]
    used = {versions.old for versions in kept}
    return kept + [FileVersions(old, None) for old in then.values() if old not in used]


def _placed(path: Path) -> Path:
    """Where a file lies in the work tree. It may itself be a link."""
    return path.parent.resolve() / path.name


def _old(file: Path, revision: Revision) -> ScenarioFile:
    return ScenarioFile(Path(os.path.relpath(file)), revision.read)


def _held(paths: list[Path], revision: Revision) -> dict[Path, None]:
    """The revision's files that these paths name, or that were within them."""
    held: dict[Path, None] = {}
    for path in paths:
        place = path.resolve() if path.is_dir() else _placed(path)
        inside = [file for file in revision.files if file.is_relative_to(place)]
        if not inside and not path.exists():
            raise ScenarioError(f"cannot read {path}: it is neither here nor in the revision")
        wanted = (f for f in inside if f == place or may_be_scenario(f.relative_to(place)))
        held |= dict.fromkeys(wanted)
    return held


def _vanished(revision: Revision) -> Iterator[Path]:
    """A scenario may have been moved here from any folder of the repository."""
    for file in revision.files:
        if may_be_scenario(file.relative_to(revision.root)) and not file.exists():
            yield file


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
        """0 unless both can be one scenario. Like text alone may ask another question."""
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
    """For an added file, the one that it was. Git can't say until the new name is staged."""
    news = list(filter(None, map(_Likeness.of, added)))
    olds = list(filter(None, map(_Likeness.of, gone))) if news else []
    scored = [(old.score(new), old.file, new.file) for old in olds for new in news]
    renamed: dict[ScenarioFile, ScenarioFile] = {}
    for score, old, new in sorted(scored, key=lambda each: -each[0]):
        if score and new not in renamed and old not in renamed.values():
            renamed[new] = old
    return renamed
