"""YAML as mappings, lists and text that remember where they were written.

Every scalar stays text. The schema decides its type, so `no` and `007` can be names.
"""

import numbers
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar

import yaml

from sim.errors import Place, Problem, ScenarioError, quoted
from sim.scenario.syntax import limits
from sim.scenario.syntax.names import fold, match


class Text(str):
    """A scalar, as it was written."""

    __slots__ = ("place",)  # A sweep may have a million of these.
    place: Place | None


class Map(dict[Any, Any]):
    """A mapping, in the order that it was written."""

    place: Place | None = None


class Items(list[Any]):
    """A list."""

    place: Place | None = None


Node = TypeVar("Node", bound=Text | Map | Items)


def placed(node: Node, place: Place | None) -> Node:
    """Marks the node with where it was written, and returns it."""
    node.place = place
    return node


def place_of(node: object) -> Place | None:
    return getattr(node, "place", None)


def value_of(node: Any, key: str) -> Any:
    """What a mapping has under this key, in any spelling. None if the node is no mapping."""
    return node.get(match(key, node)) if isinstance(node, dict) else None


def texts_in(node: Any) -> Iterator[str]:
    """Every key and every scalar that is text, at any depth."""
    if isinstance(node, str):
        yield node
    elif isinstance(node, dict | list):
        for part in [*node, *node.values()] if isinstance(node, dict) else node:
            yield from texts_in(part)


def repeated_keys(keys: Iterable[str], path: str = "") -> Iterator[Problem]:
    """A problem for each key that is only another spelling of an earlier one."""
    first: dict[str, str] = {}
    for key in keys:
        if first.setdefault(fold(key), key) is not key:
            yield twice(key, first[fold(key)], path)


def twice(key: str, first: str, path: str = "") -> Problem:
    """The problem of a key that repeats `first`, perhaps in another spelling."""
    earlier = place_of(first)
    where = f" on line {earlier.line}" if earlier and earlier.line else ""
    if key == first:
        return Problem(
            f"duplicate key {quoted(key)}; it was given before{where}", path, place_of(key)
        )
    cause = f"{quoted(key)} is a duplicate of {quoted(first)}{where}: they differ only in spelling"
    return Problem(cause + ", case, spaces, hyphens or underscores", path, place_of(key))


def adopt(data: object, place: Place | None = None, most_values: int = limits.VALUES) -> Any:
    """Python's own values as a tree. Any iterable, such as a NumPy array, is a list."""
    values = 0

    def visit(node: object, depth: int) -> Any:
        nonlocal values
        values += 1
        if depth > limits.NESTING or values > most_values:
            cause = f"over the limit of {most_values:,} values, or of {limits.NESTING} levels"
            raise ScenarioError.at(place, cause)
        if isinstance(node, Mapping):
            return placed(Map({scalar(k): visit(v, depth + 1) for k, v in node.items()}), place)
        if isinstance(node, range) and node:
            return scalar(f"{node.start}..{node[-1]} step {node.step}")
        if _is_collection(node):
            return placed(Items(visit(item, depth + 1) for item in _in_order(node)), place)
        return None if node is None else scalar(node)

    def scalar(node: object) -> Any:
        if isinstance(node, numbers.Integral) and abs(int(node)) > 10**30:
            node = "1e99"  # Python refuses to print very long numbers.
        text = str(node).lower() if isinstance(node, bool) else str(node)
        return placed(Text(text.encode(errors="replace").decode()), place)

    return visit(data, 0)


def _is_collection(node: object) -> bool:
    is_scalar_array = getattr(node, "ndim", None) == 0
    return isinstance(node, Iterable) and not isinstance(node, str | bytes) and not is_scalar_array


def _in_order(items: Any) -> Any:
    """A set's own order differs from run to run."""
    if not isinstance(items, set | frozenset):
        return items
    all_numbers = all(isinstance(item, numbers.Real) for item in items)
    return sorted(items, key=None if all_numbers else str)


def written(node: object) -> str:
    """A value on one line, as a designer would write it."""
    if isinstance(node, dict):
        return "{" + ", ".join(f"{key}: {written(value)}" for key, value in node.items()) + "}"
    if isinstance(node, list | tuple):
        return "[" + ", ".join(map(written, node)) + "]"
    if node is None:
        return ""
    return str(node).lower() if isinstance(node, bool) else str(node)


class _Dumper(yaml.SafeDumper):
    """Scalars are all text to us, so none needs quotes to keep it from being a number."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [pair for pair in pairs if pair[0].endswith((":null", ":merge"))]
        for first, pairs in yaml.SafeDumper.yaml_implicit_resolvers.items()
    }

    def ignore_aliases(self, data: object) -> bool:
        return True


def to_yaml(data: object) -> str:
    """A file's text, for plain data whose scalars are text."""
    return _dumped(data, default_flow_style=None)


def to_yaml_line(data: object) -> str:
    """The data as an option's value. Unlike `written`, this reads back the same."""
    return _dumped([data], default_flow_style=True, width=1 << 30).strip()[1:-1]


def _dumped(data: object, **style: Any) -> str:
    return str(yaml.dump(data, None, _Dumper, sort_keys=False, allow_unicode=True, **style))
