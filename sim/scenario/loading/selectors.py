"""Replace {tagged: undead} and {file: bestiary.yaml} with the names that they stand for."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from sim.errors import ScenarioError, quoted, suggestion
from sim.scenario.loading.includes import Definitions
from sim.scenario.schema.definitions import Combatant
from sim.scenario.schema.fields import listed, parted
from sim.scenario.schema.file import SHARED_SECTIONS
from sim.scenario.schema.rosters import SELECTORS
from sim.scenario.syntax.names import fold, match
from sim.scenario.syntax.scalars import described
from sim.scenario.syntax.yaml_tree import Items, Map, Text, place_of, placed

# What stands under these keys is never a selector, whatever it looks like.
_FREE_FORM = ("labels", "expect", "counters", "set", "add", "with", "notes")


class Selectors:
    """Chooses among the combatants as they are after `like`."""

    def __init__(self, combatants: Map, files: Mapping[Path, Definitions]) -> None:
        self._combatants, self._files = combatants, files
        self.used_tags = False

    def in_scenario(self, tree: Map) -> Map:
        """The tree, with names in place of the selectors in its question, studies and sweep."""
        replaced = {
            key: node if key in SHARED_SECTIONS else self.replace(node, key)
            for key, node in tree.items()
        }
        return placed(Map(replaced), tree.place)

    def replace(self, node: Any, path: str = "") -> Any:
        """The node, or a copy with names in place of its selectors. `path` leads to the node."""
        if _last_word(path) in _FREE_FORM:
            return node
        if self._is_selector(node):
            return placed(Items(self._names(node, path)), place_of(node))
        if isinstance(node, list):
            return placed(Items(self._items(node, path)), place_of(node))
        if isinstance(node, dict):
            entries = {
                key: self.replace(value, f"{path}.{key}" if path else key)
                for key, value in node.items()
            }
            return placed(Map(entries), place_of(node))
        return node

    def _items(self, items: list[Any], path: str) -> Iterator[Any]:
        """A selector adds no name that the list has already."""
        present = {fold(item) for item in items if isinstance(item, str)}
        for item in items:
            if not self._is_selector(item):
                yield self.replace(item, path)
                continue
            for name in self._names(item, path):
                if fold(name) not in present:
                    present.add(fold(name))
                    yield name

    def _is_selector(self, node: Any) -> bool:
        """If a combatant is called `file`, then {file: 2} is two of it, and no selector."""
        if not isinstance(node, dict) or len(node) != 1:
            return False
        key = next(iter(node))
        return fold(key) in SELECTORS and match(key, self._combatants) is None

    def _names(self, selector: Map, path: str) -> list[Text]:
        ((key, wanted),) = selector.items()
        try:
            if not isinstance(wanted, str):
                raise ValueError(f"{key} takes one name, not {described(wanted)}")
            names = self._tagged(wanted) if fold(key) == "tagged" else self._in_file(wanted, path)
        except ValueError as error:
            place = place_of(wanted) or place_of(key)
            raise ScenarioError.at(place, str(error), path) from None
        return [placed(Text(name), place_of(wanted)) for name in names]

    def _tagged(self, wanted: str) -> list[str]:
        self.used_tags = True
        tags = {name: _tags(raw) for name, raw in self._combatants.items()}
        if names := [name for name, own in tags.items() if fold(wanted) in map(fold, own)]:
            return names
        known = dict.fromkeys(tag for own in tags.values() for tag in own)
        raise ValueError(f"no combatant has the tag {quoted(wanted)}{suggestion(wanted, known)}")

    def _in_file(self, wanted: str, path: str) -> list[str]:
        section = "specialties" if _lists_specialties(path) else "combatants"
        if names := self._files[self._find_file(wanted)][section]:
            return names
        raise ValueError(f"{quoted(wanted)} defines no {section}")

    def _find_file(self, wanted: str) -> Path:
        """The included file that is meant: relative to the file that names it, or by its ending."""
        place, relative = place_of(wanted), Path(wanted.replace("\\", "/"))
        beside = os.path.normpath(Path(place.file if place else "").parent / relative)
        ending = [part.casefold() for part in relative.parts]
        found = [file for file in self._files if os.path.normpath(file) == beside] or [
            file
            for file in self._files
            if [part.casefold() for part in file.parts[-len(ending) :]] == ending
        ]
        if len(found) == 1:
            return found[0]
        if found:
            raise ValueError(f"{quoted(wanted)} could be {found[0]} or {found[1]}; say which")
        hint = suggestion(wanted, [file.name for file in self._files]) if self._files else ""
        raise ValueError(f"the file {quoted(wanted)} is not listed under include{hint}")


def _last_word(path: str) -> str:
    return fold(path.rpartition(".")[2])


def _lists_specialties(path: str) -> bool:
    in_builds = fold(path).endswith("builds.from")
    return in_builds or match(_last_word(path), ["specialties", "traits"]) is not None


def _tags(combatant: Any) -> list[str]:
    keys = Combatant.tidy(combatant)
    tags = listed(keys.get("tags")) if isinstance(keys, dict) else []
    return parted([tag for tag in tags if isinstance(tag, str)])
