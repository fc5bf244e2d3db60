"""Paths such as `combatants.varl.armor`, which name any setting, also one left at its default."""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeAlias, TypeVar, get_args, get_origin

from sim.errors import Place, ScenarioError, quoted, suggestion
from sim.scenario.schema.definitions import DEFAULT_FACES
from sim.scenario.schema.fields import Section, bare_type, listed
from sim.scenario.schema.file import FILE_ONLY, NAMED_SECTIONS, SHARED_SECTIONS, File
from sim.scenario.schema.questions import Step
from sim.scenario.schema.rosters import Count, Side, counted
from sim.scenario.schema.validation import OnlyItem, Steps, path_text
from sim.scenario.syntax import limits, scalars
from sim.scenario.syntax.names import fold, match
from sim.scenario.syntax.yaml_tree import Items, Map, Text, adopt, place_of, placed

_STEP = re.compile(
    r"""\s*(?:"([^"]*)"|'([^']*)'(?=\s*(?:\.|\Z))|(-?[0-9]+\.\.-?[0-9]+|[^."]+))\s*(\.|\Z)"""
)
_COUNTERS = [("action", "counters"), ("adventure", "counters")]
LISTS_OF_STEPS = ("steps", "choose")  # A path always says which of these it means.
_SIDE = bare_type(Side)
R = TypeVar("R")
MOST_KEPT = 50_000
ENTRIES_PER_RESULT = 20  # A call on a long mapping, such as a bestiary, counts as many results.


class Memo:
    """Remembers calls by the identity of their arguments, which must not change afterwards.

    A change by path copies only the mappings on its way down, so the cells of a sweep share all
    their other parts, and work on a shared part is done once.
    """

    def __init__(self) -> None:
        self._results: dict[tuple[object, ...], tuple[Any, object]] = {}
        self._size = 0
        self._shared: dict[Any, Any] = {}

    def shared(self, value: R) -> R:
        """One object for all values that are equal, so that calls with them are remembered."""
        first: R = self._shared.setdefault(value, value)
        return first

    def __call__(self, function: Callable[..., R], *arguments: object) -> R:
        key = (function, *map(id, arguments))
        if (kept := self._results.get(key)) is None:
            if self._size >= MOST_KEPT:
                self._results.clear()
                self._size = 0
            entries = sum(len(each) for each in arguments if isinstance(each, dict))
            self._size += 1 + entries // ENTRIES_PER_RESULT
            # Holding on to the arguments keeps their ids from being reused.
            kept = self._results[key] = (function(*arguments), arguments)
        result: R = kept[0]
        return result


class Patch(Map):
    """A mapping that a path created. It changes some keys of an inherited one, not the whole."""

    section: type[Section]

    def over(self, inherited: Any) -> Map:
        """The inherited mapping, with these changes."""
        base = self.section.tidy(inherited)
        if not isinstance(base, dict):
            return self
        own = {k: v.over(base.get(k)) if isinstance(v, Patch) else v for k, v in self.items()}
        return Map(base | own)


class SettingPath(NamedTuple):
    """A path that `find_path` has checked, so it leads to a setting."""

    text: str  # as it was typed
    steps: Steps
    kinds: tuple[Any, ...]  # the type of the whole file, and then of what each step leads to
    place: Place | None

    def error(self, cause: str) -> ScenarioError:
        return ScenarioError.at(self.place, cause, self.text)

    @property
    def key(self) -> Steps:
        """Equal for two spellings of one path."""
        return steps_key(self.steps)

    def lies_within(self, whole: "SettingPath") -> bool:
        """Whether this names a part of the other's setting."""
        depth = len(whole.steps)
        return len(self.steps) > depth and self.key[:depth] == whole.key


Change: TypeAlias = tuple[SettingPath, Any]  # a setting, and its new value as written


def steps_key(steps: Iterable[str | int]) -> Steps:
    """A path's steps without their spelling."""
    return tuple(step if isinstance(step, int) else fold(step) for step in steps)


def find_path(text: str, tree: Map, place: Place | None = None) -> SettingPath:
    """Raises ScenarioError unless a scenario with this tree could have such a setting."""
    path = SettingPath(str(text).strip(), (), (File,), place_of(text) or place)
    try:
        words = _words(path.text)
        while words:
            step, kind, taken = _descend(path, words, tree)
            path = path._replace(steps=(*path.steps, step), kinds=(*path.kinds, kind))
            words = words[taken:]
    except ValueError as error:
        raise path.error(str(error)) from None
    if path.steps[0] in FILE_ONLY:
        raise path.error(f"{path.steps[0]} can only be written in the file")
    return path


def _words(text: str) -> list[str]:
    words, at = list[str](), 0
    while (found := _STEP.match(text, at)) and len(words) < limits.NESTING:
        words.append((found[1] or found[2] or found[3] or "").strip())
        if not found[4]:
            return words
        at = found.end()
    raise ValueError('expected a path such as combatants.varl.dice or combatants."St. Olaf".dice')


def _is_section(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, Section)


def _descend(path: SettingPath, words: list[str], tree: Map) -> tuple[str | int, Any, int]:
    """The next step, the type that it leads to, and how many words it used."""
    kind, word = bare_type(path.kinds[-1]), words[0]
    if _is_section(kind):
        key = scalars.choice(word, tuple(kind.keys()), "key")
        return key, kind.keys()[key].rebuild_annotation(), 1
    if kind == _SIDE:
        if word.isdecimal() and match(word, tree["combatants"]) is None:
            return _item(word), get_args(_SIDE)[0], 1
        return scalars.choice(word, tuple(tree["combatants"]), "combatant"), Count, 1
    if get_origin(kind) is list:
        item = get_args(kind)[0]
        if _is_section(item) and path.steps[-1] not in LISTS_OF_STEPS and not word.isdecimal():
            return OnlyItem(), item, 0
        return _item(word), item, 1
    if get_origin(kind) is dict:
        if path.steps[-1] in ("add", "set") and fold(word) == "it" and len(words) > 1:
            return f"it.{words[1]}", get_args(kind)[1], 2
        return _entry(path, words, tree), get_args(kind)[1], 1
    if kind is Any:
        return word, Any, 1
    raise ValueError(f"{path_text(path.steps)} is one value, and has no part {quoted(word)}")


def _item(word: str) -> int:
    if not word.isdecimal() or not 1 <= len(word) <= 6 or not int(word):
        raise ValueError(f"list items are numbered from 1, so {quoted(word)} is not one")
    return int(word) - 1


def _entry(path: SettingPath, words: list[str], tree: Map) -> str:
    """The name of an entry. A misspelled one is refused, or it would define something unused."""
    if len(path.steps) > 1 or path.steps[0] not in NAMED_SECTIONS:
        return words[0]
    entries = tree[path.steps[0]]
    name = match(words[0], entries)
    if name is None and (len(words) > 1 or path.steps[0] == "define"):
        raise ValueError(f"unknown name {quoted(words[0])}{suggestion(words[0], entries)}")
    return name or words[0]


def changed_tree(tree: Map, path: SettingPath, value: Any, memo: Memo) -> Map:
    """A copy of a scenario's tree with this value. The same change gives the same objects."""
    section, copy = path.steps[0], placed(Map(tree), tree.place)
    if section in SHARED_SECTIONS and len(path.steps) == 1:
        raise path.error(f"change one entry at a time, as in {section}.NAME")
    if section in NAMED_SECTIONS and len(path.steps) > 2:
        entry = memo(changed, tree[section].get(path.steps[1]), path, value, 2)
        copy[section] = memo(_with_entry, tree[section], path.steps[1], entry)
    else:
        copy[section] = memo(changed, tree.get(section), path, value, 1)
    return copy


def _with_entry(entries: Map, name: str, entry: Any) -> Map:
    copy = Map(entries)
    copy[name] = entry
    return copy


def changed(node: Any, path: SettingPath, value: Any, depth: int = 0) -> Any:
    """A copy of the node, which lies `depth` steps down the path, with the value at its end."""
    if depth == len(path.steps):
        return value
    kind, step = bare_type(path.kinds[depth]), path.steps[depth]
    if isinstance(step, int):
        items = _opened_list(node, path, depth, step)
        items[step] = changed(items[step], path, value, depth + 1)
        return items
    if kind == _SIDE:
        return _recounted(node, placed(Text(step), path.place), value, path)
    entries = _opened(node, kind, path, depth)
    key = step if step in entries else match(step, entries)
    if key is None:
        if entries and path.steps[:depth] in _COUNTERS:  # It would change no number.
            raise path.error(f"unknown counter {quoted(step)}{suggestion(step, entries)}")
        key = placed(Text(step), path.place)
    entries[key] = changed(entries.get(key), path, value, depth + 1)
    if kind is Step and entries[key] is None:  # A step inherits nothing that None could reset.
        del entries[key]
    return entries


def _opened_list(node: Any, path: SettingPath, depth: int, step: int) -> Items:
    """A copy of the list, which must have this item."""
    if node is None and path.steps[:depth] == ("rules", "faces"):
        node = adopt(DEFAULT_FACES)
    items = placed(Items(listed(node)), place_of(node))
    if isinstance(step, OnlyItem) and not items:
        items.append(None)
    if isinstance(step, OnlyItem) and len(items) > 1:
        here = path_text(path.steps[:depth])
        raise path.error(f"{here} has several groups: say which, as in {here}.1")
    if step >= len(items):
        raise path.error(f"{path_text(path.steps[:depth])} has no item {step + 1}")
    return items


def _opened(node: Any, kind: Any, path: SettingPath, depth: int) -> Map:
    """A copy of the mapping, or an empty one if the file has none here."""
    entries = kind.tidy(node) if _is_section(kind) else counted(node) or Map()
    if not isinstance(entries, dict):
        raise path.error(f"{path_text(path.steps[:depth])} is not a mapping")
    if _is_section(kind) and (node is None or isinstance(node, Patch)):
        patch = Patch(entries)
        patch.section = kind
        return patch
    return placed(Map(entries), place_of(node))


def _recounted(side: Any, name: str, count: Any, path: SettingPath) -> Items:
    """The side with this many of one combatant. Those listed first keep their places."""
    members = [counted(member) for member in listed(side)]
    if not all(isinstance(member, dict) for member in members):
        raise path.error("a side is a name, {name: count}, or a list of those")
    members = [Map(member) for member in members]
    mentions = [(member, key) for member in members for key in member if fold(key) == fold(name)]
    if not mentions:
        return Items([*members, Map({name: count})])
    try:
        for member, key in mentions[:-1]:
            wanted = scalars.whole(count, 0, limits.COMBATANTS)
            kept = min(scalars.whole(member[key], 0, limits.COMBATANTS), wanted)
            member[key], count = str(kept), str(wanted - kept)
    except ValueError as error:
        raise path.error(str(error)) from None
    member, key = mentions[-1]
    member[key] = count
    return Items(members)
