"""When two validated values are the same setting, however each was spelled."""

import re
from collections.abc import Hashable
from itertools import groupby
from typing import Any

from sim.scenario.schema.fields import Section
from sim.scenario.syntax.names import fold
from sim.scenario.syntax.scalars import simplified

NOT_SETTINGS = ("notes", "like")  # One changes no number, and the other is already applied.

# A hyphen joins two letters. Anywhere else it is a minus sign.
_MINUS = re.compile(r"(?<![^\W\d])-|-(?![^\W\d])")


def setting_key(value: Any) -> Hashable:
    """Equal for 3 and 3D, or [orc, orc] and {orc: 2}; not for -1 and 1, or a side reordered."""
    if isinstance(value, Section):
        return setting_key(settings_in(value))
    if is_side(value):
        return tuple((fold(name), count) for name, count in members_in_order(value))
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
    if not isinstance(value, list) or not value:
        return False
    return all(
        isinstance(counts, dict) and all(type(count) is int for count in counts.values())
        for counts in value
    )


def members_in_order(side: list[dict[str, int]]) -> list[tuple[str, int]]:
    """Names and counts, with neighbours of one name taken together and the absent left out."""
    members = [(name, count) for counts in side for name, count in counts.items() if count]
    return [
        (name, sum(count for _, count in neighbours))
        for name, neighbours in groupby(members, key=lambda member: member[0])
    ]
