"""YAML as mappings, lists and text that remember where they were written.

Every scalar stays text. The schema decides its type, so `no` and `007` can be names.
"""

import numbers
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import yaml

from sim.errors import Place, Problem, ScenarioError, quoted
from sim.scenario.syntax import limits
from sim.scenario.syntax.names import fold
from sim.scenario.syntax.text import tidy_text

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TAGS = {
    None,
    "!",
    *(f"tag:yaml.org,2002:{t}" for t in ("str", "int", "float", "bool", "map", "seq")),
}
_NULLS = ("", "~", "null", "Null", "NULL")


class Text(str):
    place: Place | None = None


class Map(dict[Any, Any]):
    place: Place | None = None


class Items(list[Any]):
    place: Place | None = None


def placed(node: Any, place: Place | None) -> Any:
    node.place = place
    return node


def place_of(node: object) -> Place | None:
    return getattr(node, "place", None)


def parse(text: str, source: str, problems: list[Problem], lines: bool = True) -> Any:
    """Problems that leave the rest readable are added to `problems`; the others are raised."""
    text = tidy_text(text)
    try:
        return _Builder(yaml.parse(text, _LOADER), source, lines, problems).document()
    except (yaml.YAMLError, UnicodeError) as error:
        raise ScenarioError(_syntax_problem(error, text, source, lines)) from None


def parse_value(text: str, option: str) -> Any:
    problems: list[Problem] = []
    value = parse(text, option, problems, lines=False)
    if problems:
        raise ScenarioError(*problems)
    return value


def _syntax_problem(error: Exception, text: str, source: str, lines: bool) -> Problem:
    mark = getattr(error, "problem_mark", None)
    if mark is None:
        odd = yaml.reader.Reader.NON_PRINTABLE.search(text)
        line = text.count("\n", 0, odd.start()) + 1 if odd and lines else 0
        return Problem("there is a control character in the text", place=Place(source, line, 1))
    cause = f"this is not valid YAML: {getattr(error, 'problem', '')}"
    if began := getattr(error, "context_mark", None):
        cause += f", {getattr(error, 'context', '')} from line {began.line + 1}" * lines
    line_text = "".join(text.split("\n")[mark.line : mark.line + 1])
    if "\t" in line_text[: len(line_text) - len(line_text.lstrip())]:
        cause = "this line is indented with a tab; YAML needs spaces"
    elif "mapping values" in cause:
        cause += "; check the indent, and put text that has a colon in quotes"
    return Problem(cause, place=Place(source, (mark.line + 1) * lines, mark.column + 1))


class _Builder:
    def __init__(self, events: Iterable[Any], source: str, lines: bool, problems: list[Problem]):
        self.events: Iterator[Any] = iter(events)
        self.source, self.lines, self.problems = source, lines, problems
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        self.values = self.deepest = 0

    def document(self) -> Any:
        found = None
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                node = self._node(event, 0)
                if found is not None and node is not None:
                    raise self._error(event, "a file holds one scenario, but a second starts here")
                found = node if found is None else found
        return found

    def _place(self, event: Any) -> Place:
        mark = event.start_mark
        return Place(self.source, (mark.line + 1) * self.lines, mark.column + 1)

    def _error(self, event: Any, cause: str) -> ScenarioError:
        return ScenarioError(Problem(cause, place=self._place(event)))

    def _grow(self, event: Any, values: int, depth: int) -> None:
        self.values, self.deepest = self.values + values, max(self.deepest, depth)
        if depth > limits.NESTING:
            raise self._error(event, f"nested deeper than the limit of {limits.NESTING} levels")
        if self.values > limits.VALUES:
            raise self._error(
                event, f"over the limit of {limits.VALUES:,} values, aliases included"
            )

    def _node(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self._error(
                    event, f"no anchor {quoted(event.anchor)} comes before this alias"
                )
            node, values, height = self.anchors[str(event.anchor)]
            self._grow(event, values, depth + height)
            return node
        if event.tag not in _TAGS:
            raise self._error(
                event, f"the tag {quoted(event.tag)} is not allowed; a scenario is data"
            )
        values, deepest, self.deepest = self.values, self.deepest, depth
        self._grow(event, 1, depth)
        node = self._content(event, depth)
        if event.anchor:
            self.anchors[event.anchor] = (node, self.values - values, self.deepest - depth)
        self.deepest = max(self.deepest, deepest)
        return node

    def _content(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.ScalarEvent):
            null = event.value in _NULLS and not event.style and not event.tag
            return None if null else placed(Text(event.value), self._place(event))
        if isinstance(event, yaml.SequenceStartEvent):
            items = Items(self._node(item, depth + 1) for item in self._until_end())
            return placed(items, self._place(event))
        return placed(self._mapping(depth + 1), self._place(event))

    def _until_end(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, depth: int) -> Map:
        entries, merged = Map(), Map()
        for event in self._until_end():
            key, value = self._node(event, depth), self._node(next(self.events), depth)
            if key is None and isinstance(event, yaml.ScalarEvent):
                key = placed(Text(event.value), self._place(event))
            if not isinstance(key, Text):
                raise self._error(event, "a key must be a name, not a list or a mapping")
            if key == "<<":
                for other in value if isinstance(value, list) else [value]:
                    if not isinstance(other, dict):
                        raise self._error(event, "<< can only merge mappings")
                    merged.update({k: v for k, v in other.items() if k not in merged})
            elif key in entries:
                self.problems.append(twice(key, next(k for k in entries if k == key)))
            else:
                entries[key] = value
        return _with_merged(entries, merged)


def _with_merged(entries: Map, merged: Map) -> Map:
    own = set(map(fold, entries))
    return Map({key: value for key, value in merged.items() if fold(key) not in own} | entries)


def twice(key: str, first: str, path: str = "") -> Problem:
    earlier = place_of(first)
    where = f" on line {earlier.line}" if earlier and earlier.line else ""
    if key == first:
        return Problem(
            f"duplicate key {quoted(key)}; it was given before{where}", path, place_of(key)
        )
    cause = f"{quoted(key)} is a duplicate of {quoted(first)}{where}: they differ only in spelling"
    return Problem(cause + ", case, spaces, hyphens or underscores", path, place_of(key))


def adopt(data: object, place: Place | None = None) -> Any:
    """Python's own values as a tree, within the same limits as a file."""
    values = 0

    def visit(node: object, depth: int) -> Any:
        nonlocal values
        values += 1
        if depth > limits.NESTING or values > limits.VALUES:
            raise ScenarioError(
                Problem("the scenario is too large or too deeply nested", "", place)
            )
        if isinstance(node, Mapping):
            return placed(Map({scalar(k): visit(v, depth + 1) for k, v in node.items()}), place)
        if isinstance(node, range) and node:
            return scalar(f"{node.start}..{node[-1]} step {node.step}")
        if isinstance(node, Sequence) and not isinstance(node, str | bytes):
            return placed(Items(visit(item, depth + 1) for item in node), place)
        return None if node is None else scalar(node)

    def scalar(node: object) -> Any:
        if isinstance(node, numbers.Integral) and abs(int(node)) > 10**30:
            node = "1e99"  # Python refuses to print very long numbers.
        text = str(node).lower() if isinstance(node, bool) else str(node)
        return placed(Text(text.encode(errors="replace").decode()), place)

    return visit(data, 0)


def written(node: object) -> str:
    """A value on one line, as a designer would write it."""
    if isinstance(node, dict):
        return "{" + ", ".join(f"{key}: {written(value)}" for key, value in node.items()) + "}"
    if isinstance(node, list | tuple):
        return "[" + ", ".join(map(written, node)) + "]"
    return "" if node is None else str(node).lower() if isinstance(node, bool) else str(node)


class _Dumper(yaml.SafeDumper):
    """Scalars are all text to us, so none needs quotes to keep it from being a number."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [pair for pair in pairs if pair[0].endswith((":null", ":merge"))]
        for first, pairs in yaml.SafeDumper.yaml_implicit_resolvers.items()
    }

    def ignore_aliases(self, data: object) -> bool:
        return True


def to_yaml(data: object) -> str:
    """For plain data whose scalars are text."""
    return _dumped(data, default_flow_style=None)


def to_yaml_line(data: object) -> str:
    """As an option's value. Unlike `written`, this reads back the same."""
    return _dumped([data], default_flow_style=True, width=1 << 30).strip()[1:-1]


def _dumped(data: object, **style: Any) -> str:
    return str(yaml.dump(data, None, _Dumper, sort_keys=False, allow_unicode=True, **style))
