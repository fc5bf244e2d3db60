"""When two validated values are the same setting, however each was spelled."""

import re
from collections.abc import Hashable
from typing import Any

from sim.scenario.schema.fields import Section
from sim.scenario.schema.rosters import Members
from sim.scenario.syntax.names import fold
from sim.scenario.syntax.scalars import simplified

NOT_SETTINGS = ("notes", "like")  # Notes change no number, and `like` is already applied.

# A hyphen joins two letters. Anywhere else it is a minus sign.
_MINUS = re.compile(r"(?<![^\W\d])-|-(?![^\W\d])")


def setting_key(value: Any) -> Hashable:
    """Equal for 3 and 3D, or [orc, orc] and {orc: 2}; not for -1 and 1, or a side reordered."""
    if isinstance(value, Section):
        return setting_key(settings_in(value))
    if is_side(value):
        return tuple((fold(name), setting_key(count)) for name, count in members_in_order(value))
    if isinstance(value, dict):
        entries = [(fold(str(key)), setting_key(item)) for key, item in value.items()]
        return tuple(entries) if acts_in_order(value) else frozenset(entries)
    if isinstance(value, list):
        return tuple(map(setting_key, value))
    if isinstance(value, str):
        return tuple(map(fold, _MINUS.split(simplified(value))))
    key: Hashable = value
    return key


def settings_in(section: Section) -> dict[str, Any]:
    """Its values by key, defaults included."""
    return {key: value for key, value in section.by_key().items() if key not in NOT_SETTINGS}


def acts_in_order(entries: dict[Any, Any]) -> bool:
    """Whether these are named powers or statuses, which act in the order that they are written."""
    first = next(iter(entries.values()), None)
    first = first[0] if isinstance(first, list) and first else first
    return isinstance(first, Section)


def is_side(value: Any) -> bool:
    """Whether this is a validated side: a list of mappings from names to counts."""
    return isinstance(value, Members)


def members_in_order(side: list[dict[str, Any]]) -> list[tuple[str, Any]]:
    """Names and counts, without the absent, and with neighbouring numbers of one name added up."""
    members = [(name, count) for counts in side for name, count in counts.items() if count]
    found: list[tuple[str, Any]] = []
    for name, count in members:
        if found and found[-1][0] == name and type(found[-1][1]) is type(count) is int:
            count += found.pop()[1]
        found.append((name, count))
    return found


def added_up(counts: list[Any]) -> int | str:
    """The sum of some counts, which is a formula if any of them is."""
    if all(isinstance(count, int) for count in counts):
        return int(sum(counts))
    return str(counts[0]) if len(counts) == 1 else " + ".join(f"max({n}, 0)" for n in counts)
