"""What a knob, or a pick from the library, does to the text of a game's files."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from sim.errors import ScenarioError
from sim.scenario.cells import Cell, Cells
from sim.scenario.editing import edited
from sim.scenario.export import plain
from sim.scenario.loading.includes import STANDARD, asks_question, open_document
from sim.scenario.loading.paths import Change, SettingPath, changed_tree, find_path
from sim.scenario.loading.resolving import Scenario
from sim.scenario.schema.definitions import Combatant
from sim.scenario.schema.fields import listed
from sim.scenario.schema.file import NAMED_SECTIONS, SHARED_SECTIONS, File
from sim.scenario.schema.groups import Group, Status
from sim.scenario.syntax.names import fold, match
from sim.scenario.syntax.yaml_parser import parse
from sim.scenario.syntax.yaml_tree import Map, adopt, place_of, value_of
from sim.studies.several import examples_folder, files_in
from sim.web.game import Drafts, Game

_STANDARD = "standard"  # as `include` names the ready-made rules
_CAMPAIGN = "bell/"  # This part of the library works only with its campaign's counters.
_OWN_KEYS = {*Combatant.keys(), *Group.keys(), *Status.keys()}  # none names a definition


def first_cell(cells: Cells, changes: Collection[Change] = ()) -> Cell:
    """The scenario as written, with these changes. It is cell 0 if it needs its sweep's values."""
    try:
        return cells.varied(changes)
    except ScenarioError:
        if not cells.axes:
            raise
        changed = {path.key for path, _ in changes}
        return cells.varied([*(c for c in cells.changes(0) if c[0].key not in changed), *changes])


def read_changes(cells: Cells, given: Mapping[str, Any]) -> list[Change]:
    """As `--set` reads them, so that one may name what an earlier one has defined."""
    tree, changes = cells.tree, []
    for text, value in given.items():
        changes.append((find_path(text, tree), adopt(value)))
        tree = changed_tree(tree, *changes[-1], cells.memo)
    return changes


def applied(game: Game, name: str, drafts: Drafts, changes: list[Change]) -> Drafts:
    """The drafts with these changes, each made in the file that defines its entry.

    An entry from a spreadsheet, the installed library or another folder is first copied into the
    scenario, since an entry there replaces an included one whole.
    """
    cells = game.cells(name, drafts)
    before, wanted = first_cell(cells).scenario, first_cell(cells, changes).scenario
    changed = cells.tree
    for change in changes:
        changed = changed_tree(changed, *change, cells.memo)
    # First write only what changed. That would lose the other parts of an inherited value, so the
    # second try writes those too. A try counts only if the new text loads as what was asked for.
    for old, new in ((cells.tree, changed), (before.tree, wanted.tree)):
        tried = drafts
        for keys in dict.fromkeys(_entry_keys(path) for path, _ in changes):
            key, as_written = _entry(cells.tree, keys)
            place = place_of(key)
            home = game.name_of(place.file) if place and game.is_editable(place.file) else None
            file = home or name
            text, as_json = game.text(file, tried), _is_json(file)
            if home is None and as_written is not None:
                text = edited(text, keys, None, as_written, as_json)
            text = edited(text, keys, _entry(old, keys)[1], _entry(new, keys)[1], as_json)
            tried = game.with_text(tried, file, text)
        with suppress(ScenarioError):
            if _settings(first_cell(game.cells(name, tried)).scenario) == _settings(wanted):
                return tried
    paths = ", ".join(path.text for path, _ in changes)
    cause = "can't be changed without changing something else, such as an alias of it"
    raise ScenarioError(f"{paths} {cause}; change it in the text")


def _entry_keys(path: SettingPath) -> tuple[str, ...]:
    """The start of a path, which names what one file defines whole."""
    return tuple(map(str, path.steps[: 2 if path.steps[0] in SHARED_SECTIONS else 1]))


def _entry(tree: Any, keys: tuple[str, ...]) -> tuple[str | None, Any]:
    """The last key as the tree has it, which knows its file, and the value there."""
    for wanted in keys:
        key = next((key for key in tree if fold(key) == fold(wanted)), None)
        tree = tree.get(key)
    return key, tree


def _settings(scenario: Scenario) -> list[Any]:
    """Every setting, in a form that can be compared with another scenario's."""
    keys = ("question", *File.keys())
    values = (getattr(scenario, key, None) for key in keys)
    return [_comparable(value) for value in values]


def _comparable(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _comparable(item) for key, item in value.items()}
    return plain(value)


@cache
def _library() -> dict[str, tuple[Path, Map]]:
    """The ready-made rules and the examples' library: each file with its tree, by name."""
    folder = examples_folder() / "library"
    files = {file.relative_to(folder).as_posix(): file for file in files_in([folder])}
    return {
        name: (file, open_document(file).tree)
        for name, file in {_STANDARD: STANDARD, **files}.items()
        if not name.startswith(_CAMPAIGN) and not asks_question(file)
    }


def library_names() -> dict[str, dict[str, list[str]]]:
    """For each kind of name, those that each file of the library defines itself."""
    return {
        kind: {
            name: [key for key in tree[section] if (place_of(key) or ("",))[0] == str(file)]
            for name, (file, tree) in _library().items()
        }
        for section, kind in NAMED_SECTIONS.items()
    }


def with_pick(game: Game, name: str, drafts: Drafts, file: str, picked: str) -> Drafts:
    """The drafts, with a name from the library made known to the scenario.

    The ready-made rules are included. Anything else is copied, with all that it names in turn.
    """
    text, as_json = game.text(name, drafts), _is_json(name)
    if file == _STANDARD:
        tree = parse(text, name, [])
        old = value_of(tree, "include")
        new = [_STANDARD, *listed(old)]  # It goes first, so that it replaces none of the game's.
        return game.with_text(drafts, name, edited(text, ["include"], old, new, as_json))
    own, (_, library) = game.cells(name, drafts).tree, _library()[file]
    copied, names = set[tuple[str, str]](), [picked]
    for wanted in names:
        for section in NAMED_SECTIONS:
            key = match(wanted, library[section])
            if key and (section, key) not in copied and match(wanted, own[section]) is None:
                copied.add((section, key))
                text = edited(text, (section, key), None, library[section][key], as_json)
                names += re.findall(r"\w+", " ".join(texts_in(library[section][key])))
    return game.with_text(drafts, name, text)


def _is_json(name: str) -> bool:
    return name.lower().endswith(".json")


def texts_in(node: Any) -> Iterator[str]:
    """Every key and every scalar within a part of a scenario's tree, except for its notes."""
    if isinstance(node, dict):
        for key, item in node.items():
            if key != "notes":
                yield from texts_in(item if key in _OWN_KEYS else [key, item])
    elif isinstance(node, list):
        for item in node:
            yield from texts_in(item)
    elif node is not None:
        yield node
