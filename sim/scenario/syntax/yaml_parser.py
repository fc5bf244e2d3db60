"""From YAML text to a tree, within the limits on size and depth.

YAML misreads formulas and ranges that lack their quotes, so errors say what to write instead.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import yaml

from sim.errors import Place, Problem, ScenarioError, quoted
from sim.scenario.syntax import limits
from sim.scenario.syntax.names import fold
from sim.scenario.syntax.text import tidy_text
from sim.scenario.syntax.yaml_tree import Items, Map, Text, place_of, placed, twice

LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

_PLAIN_TYPES = ("str", "int", "float", "bool", "map", "seq")
_TAGS = {None, "!", *(f"tag:yaml.org,2002:{name}" for name in _PLAIN_TYPES)}
_NULLS = ("", "~", "null", "Null", "NULL")
_LEADING_GREATER_THAN = "a value that starts with > needs quotes"
_GREATER_THAN = re.compile(r"(?:^|[:,\[-])\s*(>=?\s*[+-]?[0-9.]+ ?%?)")


def parse(text: str, source: str, problems: list[Problem], lines: bool = True) -> Any:
    """The tree of a file, or without `lines`, of an option's value.

    Problems that leave the rest readable are added to `problems`; the others are raised.
    """
    text = tidy_text(text)
    try:
        return _Builder(yaml.parse(text, LOADER), source, lines, problems).document()
    except (yaml.YAMLError, UnicodeError) as error:
        raise ScenarioError(_syntax_problem(error, text, source, lines)) from None


def parse_value(text: str, option: str) -> Any:
    """The tree of what was typed for an option such as --set."""
    problems: list[Problem] = []
    value = parse(text, option, problems, lines=False)
    if problems:
        raise ScenarioError(*problems)
    return value


class _Builder:
    """Builds the tree from the parser's events, counting aliases at their expanded size."""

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
        return Place(self.source, mark.line + 1 if self.lines else 0, mark.column + 1)

    def _error(self, event: Any, cause: str) -> ScenarioError:
        return ScenarioError.at(self._place(event), cause)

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
            raise self._error(event, _tag_cause(event.tag))
        values, deepest, self.deepest = self.values, self.deepest, depth
        self._grow(event, 1, depth)
        node = self._content(event, depth)
        if event.anchor:
            self.anchors[event.anchor] = (node, self.values - values, self.deepest - depth)
        self.deepest = max(self.deepest, deepest)
        return node

    def _content(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.ScalarEvent):
            if event.style == ">" and not event.value:
                raise self._error(event, _LEADING_GREATER_THAN)
            null = event.value in _NULLS and not event.style and not event.tag
            return None if null else placed(Text(event.value), self._place(event))
        if isinstance(event, yaml.SequenceStartEvent):
            items = Items(self._node(item, depth + 1) for item in self._until_end())
            if event.flow_style and (problem := _comma_in_brackets(items)):
                raise ScenarioError(problem)
            return placed(items, self._place(event))
        return placed(self._mapping(depth + 1, event.flow_style), self._place(event))

    def _until_end(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, depth: int, in_braces: bool) -> Map:
        pairs = [
            (event, self._node(event, depth), self._node(next(self.events), depth))
            for event in self._until_end()
        ]
        if in_braces and (problem := _comma_in_braces([pair[1:] for pair in pairs])):
            raise ScenarioError(problem)
        entries, merged = Map(), Map()
        for event, key, value in pairs:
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
    """A mapping's own entries replace those that `<<` brings in."""
    own = set(map(fold, entries))
    return Map({key: value for key, value in merged.items() if fold(key) not in own} | entries)


def _syntax_problem(error: Exception, text: str, source: str, lines: bool) -> Problem:
    """The YAML parser's error, with its likely cause. An option's value has no line numbers."""
    mark = getattr(error, "problem_mark", None)
    if mark is None:
        odd = yaml.reader.Reader.NON_PRINTABLE.search(text)
        line = text.count("\n", 0, odd.start()) + 1 if odd and lines else 0
        return Problem("there is a control character in the text", place=Place(source, line, 1))
    cause = f"this is not valid YAML: {getattr(error, 'problem', '')}"
    if lines and (began := getattr(error, "context_mark", None)):
        cause += f", {getattr(error, 'context', '')} from line {began.line + 1}"
    line_text = "".join(text.split("\n")[mark.line : mark.line + 1])
    indent = line_text[: len(line_text) - len(line_text.lstrip())]
    if "\t" in indent:
        cause = "this line is indented with a tab; YAML needs spaces"
    elif found := _GREATER_THAN.search(line_text[:1000]):
        bound = found[1].lstrip(">= ").strip()
        cause = f'{_LEADING_GREATER_THAN}: write "{found[1].strip()}", or {bound}..'
    elif "scanning a tag" in cause:
        cause = "a value that starts with ! is not allowed; in a formula, write not"
    elif "mapping values" in cause:
        cause += "; check the indent, and put text that has a colon in quotes"
    return Problem(cause, place=Place(source, mark.line + 1 if lines else 0, mark.column + 1))


def _tag_cause(tag: str) -> str:
    """To YAML, `!wounded` is a tag."""
    cause = f"the tag {quoted(tag)} is not allowed; a scenario is data"
    if re.fullmatch(r"![a-z_][\w.()]{0,50}", tag):
        cause += f". In a formula, write: not {tag[1:]}"
    return cause


def _comma_in_brackets(items: Sequence[Any]) -> Problem | None:
    """Finds `min(hits, 2)` cut in two by its comma, among the items of a [ ] list."""
    pieces, depth = list[str](), 0
    for item in items:
        if not isinstance(item, str):
            pieces, depth = [], 0
            continue
        depth += item.count("(") - item.count(")")
        if depth > 0:
            pieces.append(item)
        elif pieces:
            whole = ", ".join([*pieces, item])[:200]
            cause = f'inside {{ }} or [ ] a comma ends the value; put it in quotes: "{whole}"'
            return Problem(cause, place=place_of(pieces[0]))
        else:
            depth = 0
    return None


def _comma_in_braces(entries: Sequence[tuple[Any, Any]]) -> Problem | None:
    """The same in a { } mapping, where each piece after a comma is a key without a value."""
    items: list[Any] = []
    for key, value in entries:
        items += [key] if value is None else [None, value]
    return _comma_in_brackets(items)
