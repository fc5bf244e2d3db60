"""Open a scenario, and bring in what it includes."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from sim.errors import FaultError, Place, Problem, ScenarioError, quoted, suggestion
from sim.scenario.loading.headings import key_and_part
from sim.scenario.loading.spreadsheet import TABLE_SUFFIXES, Table
from sim.scenario.schema.definitions import BUILT_IN, Combatant, Rules
from sim.scenario.schema.fields import DefinedNames, Stray, listed
from sim.scenario.schema.file import NAMED_SECTIONS, QUESTIONS, SHARED_SECTIONS, File, Include
from sim.scenario.schema.validation import problem_in, validate
from sim.scenario.syntax import limits
from sim.scenario.syntax.names import fold
from sim.scenario.syntax.scalars import described
from sim.scenario.syntax.sheets import Sheet, csv_readings
from sim.scenario.syntax.text import check_whole, decode, read_from_disk
from sim.scenario.syntax.workbooks import WORKBOOK_SUFFIXES, read_workbook
from sim.scenario.syntax.yaml_parser import parse
from sim.scenario.syntax.yaml_tree import Map, adopt, place_of, placed, repeated_keys

_OTHER_WORKBOOKS = (".xls", ".xlsb", ".numbers", ".gsheet")
STANDARD = Path(__file__).parents[1] / "standard.yaml"  # what `include: standard` brings in
_LIBRARY_KEYS = ("name", *SHARED_SECTIONS)


class ScenarioFile(NamedTuple):
    """A scenario whose files come from elsewhere than the disk, such as a git revision.

    `read` is given this path and that of each include, and raises OSError if there is none.
    """

    path: Path
    read: Callable[[Path], bytes] = read_from_disk


Source: TypeAlias = str | os.PathLike[str] | Mapping[str, Any] | ScenarioFile
Definitions: TypeAlias = dict[str, list[str]]  # for each named section, the names in it


class Document(NamedTuple):
    """A scenario that needs no other file. Its shared sections are always there, as mappings."""

    tree: Map
    stem: str
    problems: tuple[Problem, ...]  # held back, to come with those that validation finds
    warnings: list[str]
    files: dict[Path, Definitions]  # every file that was read, and what it defines
    tables: list[Table]  # the included spreadsheets


def open_document(source: Source | Document) -> Document:
    """Raises ScenarioError if a file can't be read or parsed."""
    return source if isinstance(source, Document) else _Reader().open(source)


def files_read(source: Source) -> list[Path]:
    """The scenario's file and its includes. The list ends at any that is missing or broken."""
    reader = _Reader()
    with suppress(ScenarioError):
        reader.open(source)
    return list(reader.files)


def asks_question(source: Source) -> bool:
    """False for a sound library of definitions. A broken file may have meant to ask one."""
    try:
        document = open_document(source)
    except ScenarioError:
        return True
    return bool(document.problems) or any(key not in _LIBRARY_KEYS for key in document.tree)


def _merged(layers: Iterable[Map]) -> Map:
    """The entries of all the layers. A later one replaces any of the same name, whole."""
    entries = {fold(name): (name, entry) for layer in layers for name, entry in layer.items()}
    return Map(entries.values())


def _question_of(tree: Map) -> Map:
    return Map({key: value for key, value in tree.items() if key in QUESTIONS})


class _Reader:
    """Reads each file once, however many others include it."""

    def __init__(self) -> None:
        self.problems: list[Problem] = []
        self.warnings: list[str] = []
        self.files: dict[Path, Definitions] = {}
        self.tables: list[Table] = []
        self._read_bytes: Callable[[Path], bytes] = read_from_disk
        self._trees: dict[str, Map] = {}  # of finished files, by real path, sheet and columns
        self._open: dict[str, Path] = {}  # the chain of includes that is being read
        self._most_files = limits.INCLUDES

    def open(self, source: Source) -> Document:
        if isinstance(source, str | os.PathLike):
            source = ScenarioFile(Path(source))
        try:
            if isinstance(source, ScenarioFile):
                self._read_bytes = source.read
                self._most_files += 1  # The scenario's own file is not an include.
                itself = Include.model_construct(file=source.path.name)
                tree, stem = self._file(source.path, None, itself, [itself]), source.path.stem
            elif isinstance(source, Mapping):
                tree, stem = self._with_includes(adopt(source), None), "scenario"
            else:
                kind = type(source).__name__
                raise ScenarioError(f"a scenario is a path or a mapping, not {kind}")
        except ScenarioError as error:
            raise ScenarioError(*self.problems, *error.problems) from None
        tree["specialties"] = _merged([adopt(BUILT_IN), tree["specialties"]])
        return Document(tree, stem, tuple(self.problems), self.warnings, self.files, self.tables)

    def _file(
        self, path: Path, included_at: Place | None, include: Include, beside: list[Include]
    ) -> Map:
        """The file's tree, with its includes brought in. `beside` is the list that names it."""
        identity = repr((_real_path(path, included_at), include.sheet, include.columns))
        if identity in self._open:
            cycle = " -> ".join(file.name for file in (*self._open.values(), path))
            raise ScenarioError.at(included_at, f"a cycle of includes: {cycle}", "include")
        if identity not in self._trees:
            self._open[identity] = path
            data = self._bytes(path, included_at)
            if path.suffix.lower() in TABLE_SUFFIXES:
                raw = self._table(data, path, include, beside)
            else:
                raw = parse(self._text(data, path), str(path), self.problems)
            self._trees[identity] = self._with_includes(raw, path)
            del self._open[identity]
        return self._trees[identity]

    def _bytes(self, path: Path, included_at: Place | None) -> bytes:
        self.files.setdefault(path, {})
        if len(self._trees) + len(self._open) > self._most_files:
            cause = f"over the limit of {limits.INCLUDES} included files"
            raise ScenarioError.at(included_at, cause, "include")
        try:
            data = read_from_disk(path) if path == STANDARD else self._read_bytes(path)
        except FaultError:  # The file is not to blame, so it must not pass for invalid.
            raise
        except (OSError, ValueError) as error:
            raise _unreadable(path, error, included_at) from None
        check_whole(data, path)
        return data

    def _text(self, data: bytes, path: Path) -> str:
        text, warning = decode(data, path)
        self.warnings += [warning] if warning else []
        return text

    def _table(self, data: bytes, path: Path, include: Include, beside: list[Include]) -> Map:
        sheets: Iterable[Sheet]
        if path.suffix.lower() in WORKBOOK_SUFFIXES:
            sheets = read_workbook(data, path, include.sheet)
        else:
            sheets = csv_readings(self._text(data, path), str(path))
        table = Table(sheets, include, beside)
        self.tables.append(table)
        self.warnings += filter(None, [table.warning(path)])
        return Map(combatants=table.combatants)

    def _with_includes(self, raw: Any, path: Path | None) -> Map:
        if not isinstance(raw, dict | None):
            cause = f"expected keys such as combatants and fight, not {described(raw)}"
            raise ScenarioError.at(place_of(raw), cause)
        top = Place(str(path), 1, 1) if path else None
        tree = placed(self._without_strays(File.tidy(raw)), top)
        entries = listed(tree.pop("include", None))
        includes, layers = list(map(_include, entries)), []
        for entry, include in zip(entries, includes, strict=True):
            included = (path.parent if path else Path()) / include.file.replace("\\", "/")
            included = STANDARD if fold(include.file) == "standard" else included
            # A plain loop keeps the longest chain of includes within Python's stack.
            layers.append(self._file(included, place_of(entry), include, includes))
        own = {section: self._entries(tree, section) for section in SHARED_SECTIONS}
        for section in SHARED_SECTIONS:
            tree[section] = _merged([*(layer[section] for layer in layers), own[section]])
        if path:  # A file that only gathers others stands for all that they define.
            for key in NAMED_SECTIONS:
                in_other_sheets, names = self.files[path].get(key, []), own[key] or tree[key]
                self.files[path][key] = list(dict.fromkeys([*in_other_sheets, *names]))
        for layer in reversed(layers):
            if not _question_of(tree):
                tree |= _question_of(layer)
        return tree

    def _without_strays(self, tree: Map) -> Map:
        for stray in tree.values():
            # Editors write $schema. Keys that start with x- are a home for anchors.
            if isinstance(stray, Stray) and not stray.key.startswith(("$schema", "x-")):
                self.problems.append(Problem(stray.cause, str(stray.key), place_of(stray.key)))
        return Map({key: value for key, value in tree.items() if not isinstance(value, Stray)})

    def _entries(self, tree: Map, section: str) -> Map:
        entries = tree.get(section, Map())
        if not isinstance(entries, dict):
            cause = f"expected a mapping, such as 'name: ...', not {described(entries)}"
            self.problems.append(Problem(cause, section, place_of(entries)))
            return Map()
        if section == "rules":
            return Map(Rules.tidy(entries))
        self.problems += repeated_keys(entries, section)
        return Map(entries)


def _include(entry: Any) -> Include:
    """One entry of `include`, validated."""

    def refusal(cause: str, *within: str) -> ScenarioError:
        return ScenarioError(problem_in(entry, ("include",), within, cause))

    if not isinstance(entry, str | dict):
        raise refusal(f"expected the name of a file, not {described(entry)}")
    include: Include = validate(Include, entry, ("include",), DefinedNames())
    suffix = Path(include.file).suffix.lower()
    if suffix in _OTHER_WORKBOOKS:
        raise refusal(f"a {suffix} file can't be read; save it as .xlsx, .ods or .csv")
    if include.sheet and suffix not in WORKBOOK_SUFFIXES:
        raise refusal("only a workbook has sheets", "sheet")
    if include.columns and suffix not in TABLE_SUFFIXES:
        raise refusal("only a table has columns", "columns")
    for key in include.columns:
        if key_and_part(key) is None:
            hint = suggestion(key, ["name", *Combatant.keys()])
            raise refusal(f"{quoted(key)} is not a key of a combatant{hint}", "columns", key)
    return include


def _real_path(path: Path, included_at: Place | None) -> str:
    try:
        return os.path.realpath(path)
    except (OSError, ValueError) as error:
        raise _unreadable(path, error, included_at) from None


def _unreadable(path: Path, error: Exception, included_at: Place | None) -> ScenarioError:
    cause = getattr(error, "strerror", None) or error
    return ScenarioError.at(included_at, f"cannot read {path}: {cause}")
