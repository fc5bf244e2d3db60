"""Open a scenario, and bring in what it includes."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from sim.errors import Place, Problem, ScenarioError, quoted
from sim.scenario.schema.definitions import BUILT_IN, Rules
from sim.scenario.schema.fields import Stray, listed
from sim.scenario.schema.file import File
from sim.scenario.syntax import limits
from sim.scenario.syntax.names import fold
from sim.scenario.syntax.scalars import described
from sim.scenario.syntax.text import read_text
from sim.scenario.syntax.yaml_tree import Map, adopt, parse, place_of, placed, twice

Source: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]

NAMED_SECTIONS = ("specialties", "classes", "combatants", "personae")
SHARED_SECTIONS = ("rules", *NAMED_SECTIONS)


class Document(NamedTuple):
    """A scenario that needs no other file. Its shared sections are all there, as mappings."""

    tree: Map
    stem: str
    problems: tuple[Problem, ...]  # held back, to come with those that validation finds


def open_document(source: Source) -> Document:
    reader = _Reader()
    if isinstance(source, Mapping):
        tree, stem = reader.with_includes(adopt(source), Path(), None, ()), "scenario"
    elif isinstance(source, str | os.PathLike):
        tree, stem = reader.read(Path(source), None, ()), Path(source).stem
    else:
        raise ScenarioError(f"a scenario is a path or a mapping, not {type(source).__name__}")
    tree["specialties"] = _replacing(adopt(BUILT_IN), tree["specialties"])
    return Document(tree, stem, tuple(reader.problems))


def _replacing(earlier: Map, later: Map) -> Map:
    """An entry of the same name replaces the earlier one whole."""
    entries = {fold(name): (name, entry) for name, entry in (*earlier.items(), *later.items())}
    return Map(entries.values())


class _Reader:
    def __init__(self) -> None:
        self.problems: list[Problem] = []
        self.opened = 0

    def read(self, path: Path, wanted_at: Place | None, above: tuple[Path, ...]) -> Map:
        self.opened += 1
        if self.opened > limits.INCLUDES:
            cause = f"over the limit of {limits.INCLUDES} included files"
            raise ScenarioError(Problem(cause, "include", wanted_at))
        text = read_text(path, wanted_at)
        if any(path.samefile(other) for other in above):
            cycle = " -> ".join(file.name for file in (*above, path))
            raise ScenarioError(Problem(f"a cycle of includes: {cycle}", "include", wanted_at))
        try:
            raw = parse(text, str(path), self.problems)
            return self.with_includes(raw, path.parent, Place(str(path), 1, 1), (*above, path))
        except ScenarioError as error:
            raise ScenarioError(*self.problems, *error.problems) from None

    def with_includes(
        self, raw: Any, folder: Path, top: Place | None, above: tuple[Path, ...]
    ) -> Map:
        if not isinstance(raw, dict | None):
            cause = f"expected keys such as combatants and fight, not {described(raw)}"
            raise ScenarioError(Problem(cause, place=place_of(raw)))
        tree: Map = placed(self._without_strays(File.tidy(raw)), top)
        layers = [self._include(name, folder, above) for name in listed(tree.pop("include", None))]
        for section in SHARED_SECTIONS:
            merged = Map()
            for entries in (*(layer[section] for layer in layers), self._entries(tree, section)):
                merged = _replacing(merged, entries)
            tree[section] = merged
        return tree

    def _include(self, name: Any, folder: Path, above: tuple[Path, ...]) -> Map:
        if not isinstance(name, str):
            cause = f"expected the name of a file, not {described(name)}"
            raise ScenarioError(Problem(cause, "include", place_of(name)))
        return self.read(folder / name.replace("\\", "/"), place_of(name), above)

    def _without_strays(self, tree: Map) -> Map:
        for stray in tree.values():
            # Editors write $schema. Keys that start with x- are a home for anchors.
            if isinstance(stray, Stray) and not stray.key.startswith(("$schema", "x-")):
                self.problems.append(Problem(stray.cause, str(stray.key), place_of(stray.key)))
        return Map({key: value for key, value in tree.items() if not isinstance(value, Stray)})

    def _entries(self, tree: Map, section: str) -> Map:
        entries = tree.get(section, Map())
        if not isinstance(entries, dict):
            cause = f"expected a mapping, such as {quoted('name: ...')}, not {described(entries)}"
            self.problems.append(Problem(cause, section, place_of(entries)))
            return Map()
        if section == "rules":
            return Map(Rules.tidy(entries))
        first: dict[str, str] = {}
        for name in entries:
            if first.setdefault(fold(name), name) is not name:
                self.problems.append(twice(name, first[fold(name)], section))
        return Map(entries)
