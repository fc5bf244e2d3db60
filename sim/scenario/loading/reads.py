"""Which settings the planner read, and for which part of a plan.

The planner sees a scenario only through stand-ins that note each key or entry as it is read. A
setting that was not read cannot have changed the plan, so nothing else needs to guess what a plan
depends on. Sweeps use this to load few of their cells, `balance` to load few of its settings, and
`diff` to say why a figure moved.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from sim.scenario.loading.paths import steps_key
from sim.scenario.schema.validation import Steps

T = TypeVar("T")

EVERYBODY = ""  # In a path, this stands for the name of any combatant.
# Studies read these sections without the planner, so they may always matter.
_READ_BY_STUDIES = ("classes", "personae", "builds", "parties", "ratings")


@dataclass(eq=False, slots=True)
class Part:
    """The settings that were read to make one part of a plan, such as a side or an armor."""

    paths: set[Steps] = field(default_factory=set)
    copied: set[Steps] = field(default_factory=set)  # numbers that went into the plan unexamined
    parts: list["Part"] = field(default_factory=list)
    examined: bool = False  # whether the part around it looked into its result
    owner: Hashable = None  # the plan of the combatant that it made, if it made one

    def within(self, owned: bool = True) -> Iterator["Part"]:
        """It and all its parts. Without `owned`, those that have an owner are left out."""
        yield self
        for part in self.parts:
            if owned or part.owner is None:
                yield from part.within(owned)


class SettingsRead:
    """Some paths that were read."""

    def __init__(self, paths: Iterable[Steps]) -> None:
        self._paths = set(map(steps_key, paths))
        self._wholes = {path[:depth] for path in self._paths for depth in range(len(path))}

    def touches(self, steps: Steps) -> bool:
        """Whether a change to this setting could change what was planned from these paths."""
        key = steps_key(steps)
        is_a_named_build = key[:2] == ("builds", "named") and len(key) > 2
        if key[0] in _READ_BY_STUDIES and not is_a_named_build:
            return True
        return any(
            path in self._wholes or any(path[: n + 1] in self._paths for n in range(len(path)))
            for path in as_read(key)
        )


def as_read(key: Steps) -> list[Steps]:
    """The paths under which a read of this setting may have been noted."""
    is_a_combatants = key[0] == "combatants" and len(key) > 1
    return [key, ("combatants", EVERYBODY, *key[2:])] if is_a_combatants else [key]


class ReadLog:
    """All that planners have read of one scenario, as a tree of parts."""

    def __init__(self, parents: Sequence[Mapping[Any, Sequence[Steps]]] = ()) -> None:
        """`parents` give, for the path of each entry that is `like` others, the paths of those."""
        self._parents = parents
        self.whole = self.current = Part()
        self._by_owner: dict[Hashable, list[Part]] = defaultdict(list)
        self._indexed = 0  # how many of the whole's parts are in `_by_owner`

    @contextmanager
    def part(self) -> Iterator[Part]:
        """Note what is read in this block as a part of its own.

        The block's result must go into the plan as it is, unless the part is marked `examined`.
        """
        outer, self.current = self.current, Part()
        outer.parts.append(self.current)
        try:
            yield self.current
        finally:
            self.current = outer

    def note(self, *path: str | int) -> None:
        self.current.paths.add(path)

    def watch(self, settings: T, *path: str | int) -> T:
        """A stand-in for the section or the named entries at this path. It fails `isinstance`."""
        kind = _WatchedEntries if isinstance(settings, dict) else _WatchedSection
        return cast(T, kind(settings, path, self))

    def inherited(self, path: Steps) -> Iterator[Steps]:
        """The path, and all the settings from which `like` could have brought its value."""
        yield path
        entries = [path[:2]]
        for entry in entries:  # The list grows as parents are found.
            if path[0] == "combatants" and len(path) > 2 and path[1] != EVERYBODY:
                yield *entry, "like"
            for parent in (each for of in self._parents for each in of.get(entry, ())):
                if parent not in entries:
                    entries.append(parent)
                    yield *parent, *path[2:]

    def of(self, plans: Iterable[Any]) -> SettingsRead:
        """What was read for these plans, which a study may have put together from combatants."""
        for outer in self.whole.parts[self._indexed :]:
            for part in outer.within():
                self._by_owner[part.owner].append(part)
        self._indexed = len(self.whole.parts)
        parts = list(self.whole.within(owned=False))
        for who in {who for plan in plans for who in getattr(plan, "combatants", ())}:
            if not who.is_companion:  # One that a study has altered could have come from any part.
                owned = self._by_owner.get(who._replace(count=None), [self.whole])
                parts += [p for own in owned for p in own.within()]
        paths = {path for part in parts for path in (*part.paths, *part.copied)}
        return SettingsRead(each for path in paths for each in self.inherited(path))


def part_of(section: object) -> AbstractContextManager[object]:
    """`ReadLog.part`, for a planner that is handed a section which may or may not be watched."""
    return section.reads.part() if isinstance(section, _WatchedSection) else nullcontext()


def copy_of(section: Any, key: str) -> Any:
    """A number that the planner puts into the plan as it is, and doesn't look at.

    A sweep can then fill in its values without loading them one by one.
    """
    if not isinstance(section, _WatchedSection):
        return getattr(section, key)
    value = getattr(section.settings, key)
    if not isinstance(value, int):
        return getattr(section, key)
    section.reads.current.copied.add((*section.path, key))
    return value


@dataclass(eq=False, slots=True)
class _WatchedSection:
    settings: Any
    path: Steps
    reads: ReadLog

    def __getattr__(self, name: str) -> Any:
        kind = type(self.settings)
        if (key := kind.keys_by_field().get(name)) is not None:
            self.reads.current.paths.add((*self.path, key))
        elif isinstance(derived := getattr(kind, name, None), property):
            return derived.__get__(self)
        elif not name.startswith("__"):  # A method may read any key.
            self.reads.current.paths.add(self.path)
        return getattr(self.settings, name)


@dataclass(eq=False, slots=True)
class _WatchedEntries(Mapping[str, Any]):
    settings: Any
    path: Steps
    reads: ReadLog

    def __getitem__(self, name: str) -> Any:
        self.reads.note(*self.path, name)
        return self.settings[name]

    def __iter__(self) -> Iterator[str]:
        self.reads.note(*self.path)
        return iter(list(self.settings))

    def __len__(self) -> int:
        return len(list(iter(self)))
