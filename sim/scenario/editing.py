"""Change one value in the text of a YAML or JSON file, and keep its comments and its layout."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Any, NamedTuple

import yaml

from sim.scenario.export import plain
from sim.scenario.syntax.names import match
from sim.scenario.syntax.text import tidy_text
from sim.scenario.syntax.yaml_parser import LOADER
from sim.scenario.syntax.yaml_tree import to_yaml_line, value_of

_YAML_BREAK = re.compile("[\n\x85\u2028\u2029]")
_WIDTH = 100  # A longer entry is spread over several lines.


@dataclass
class _Node:
    """Where a value stands in the text. An alias is a leaf, so editing it spares its anchor."""

    start: int
    end: int
    is_block: bool = False
    is_alias_in_block: bool = False  # so there is room for lines after it
    text: str = ""  # of a scalar
    items: "list[_Node] | None" = None  # of a list
    entries: "dict[str, _Node] | None" = None  # of a mapping
    key: "_Node | None" = field(default=None, repr=False)  # if it is a mapping's value


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


def edited(text: str, keys: Sequence[str], old: Any, new: Any, as_json: bool = False) -> str:
    """The text with the value under these keys changed from `old` to `new`.

    Only the parts in which the two differ are touched. If the file lacks the keys, they are added.
    """
    old, new = plain(old), plain(new)
    for key in reversed(keys):
        old, new = {key: old}, {key: new}
    before, pieces, done = tidy_text(text), [], 0
    editor = _Editor(before, as_json)
    for edit in sorted(editor.update(editor.root, old, new), key=lambda edit: edit.start):
        pieces += [before[done : edit.start], edit.text]
        done = edit.end
    return keeping_lines(text, before, "".join(pieces) + before[done:])


def keeping_lines(original: str, before: str, after: str) -> str:
    """`after`, with each line that it shares with `before` as the original has it.

    `before` is the original in a tidier form, line for line. New lines end as its first one does.
    """
    kept, old, new = (
        re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", t) for t in (original, before, after)
    )
    ending = found[0] if (found := re.search(r"\r\n?|\n", original)) else "\n"
    lines: list[str] = []
    for tag, first, last, start, stop in SequenceMatcher(None, old, new, False).get_opcodes():
        changed = (line.replace("\n", ending) for line in new[start:stop])
        lines += kept[first:last] if tag == "equal" else changed
    return "".join(lines)


class _Editor:
    def __init__(self, text: str, as_json: bool) -> None:
        self.text, self.as_json = text, as_json
        self._line_starts = [0, *(each.end() for each in _YAML_BREAK.finditer(text + "\n"))]
        self._events = iter(yaml.parse(text, LOADER))
        self.root = self._node(next(e for e in self._events if isinstance(e, yaml.NodeEvent)))

    def update(self, node: _Node, old: Any, new: Any) -> Iterator[_Edit]:
        if isinstance(new, list) and len(new) == 1 and node.items is None:
            new = new[0]  # A list of one needs no brackets.
        if _same(old, new):
            return
        if isinstance(new, list) and (node.entries is not None or isinstance(old, str)):
            new = _as_mapping(new) or new
        if node.entries is not None and isinstance(old, dict) and isinstance(new, dict):
            yield from self._update_mapping(node, node.entries, old, new)
        elif node.items and isinstance(new, list) and new and len(node.items) == _length(old):
            yield from self._update_list(node, node.items, old, new)
        elif node.is_alias_in_block and self._is_long(new, self._column(node.start)):
            yield from self._write_out(node, new)
        else:
            yield from self._replace(node, new)

    def _update_mapping(
        self, node: _Node, entries: dict[str, _Node], old: Any, new: dict[str, Any]
    ) -> Iterator[_Edit]:
        if any(old[key] is not None and match(key, new) is None for key in old):
            yield from self._replace(node, new)
            return
        is_empty = not entries
        for key, value in new.items():
            was = value_of(old, key)
            if (written := match(key, entries)) is not None:
                yield from self.update(entries[written], was, value)
            elif _same(was, value):
                continue
            elif node.is_block:
                first = next(iter(entries.values())).key
                assert first is not None
                gap = "\n" if node is self.root else ""
                lines = self._lines({key: value}, self._column(first.start))
                yield self._add_line(node, gap + "\n".join(lines))
            else:
                at = max((entry.end for entry in entries.values()), default=node.end - 1)
                yield _Edit(at, at, ("" if is_empty else ", ") + self._flow({key: value})[1:-1])
                is_empty = False

    def _update_list(self, node: _Node, items: list[_Node], old: Any, new: Any) -> Iterator[_Edit]:
        kept = [k for k, was in enumerate(old) if any(_same(was, value) for value in new)]
        if not node.is_block and len(new) == len(old) + 1 and _same(old, new[1:]):
            yield _Edit(items[0].start, items[0].start, f"{self._flow(new[0])}, ")
        elif len(new) >= len(old):
            for item, was, value in zip(items, old, new, strict=False):
                yield from self.update(item, was, value)
            for value in map(self._flow, new[len(old) :]):
                if node.is_block:
                    dash = self.text.rindex("-", 0, items[0].start)
                    yield self._add_line(node, f"{' ' * self._column(dash)}- {value}")
                else:
                    yield _Edit(items[-1].end, items[-1].end, f", {value}")
        elif node.is_block and _same([old[k] for k in kept], new):
            for item in (item for k, item in enumerate(items) if k not in kept):
                line_start = item.start - self._column(item.start)
                yield _Edit(line_start - 1, self._line_end(item.end), "")
        else:
            yield from self._replace(node, new)

    def _replace(self, node: _Node, value: Any) -> Iterator[_Edit]:
        """The comments within the old value move to lines of their own above it."""
        edit = self._overwritten(node, value)
        line_start = edit.start - self._column(edit.start)
        line = self.text[line_start : edit.start]
        indent, done = line[: len(line) - len(line.lstrip())], edit.start
        for start, end in [*_scalars(node), (edit.end, edit.end)]:
            for comment in re.findall("#.*", self.text[done:start]):
                yield _Edit(line_start, line_start, f"{indent}{comment}\n")
            done = end
        yield edit

    def _write_out(self, alias: _Node, value: Any) -> Iterator[_Edit]:
        """Several lines take the place of an alias. A comment after it stays on the first."""
        if alias.key:
            start, first = len(self.text[: alias.start].rstrip(" ")), ""
            rest = self._lines(value, self._column(alias.key.start) + 2)
        else:
            first, *rest = self._lines(value, self._column(alias.start))
            start = alias.start
        yield _Edit(start, alias.end, first.lstrip())
        yield from (self._add_line(alias, line) for line in rest)

    def _overwritten(self, node: _Node, value: Any) -> _Edit:
        if node.key and (node.is_block or node.start == node.end):
            return _Edit(node.key.end, max(node.end, node.key.end), f": {self._flow(value)}")
        text = self._flow(value)
        # A comment after the value stays in its column, if there is room.
        gap = re.compile(r" {2,}(?=#)").match(self.text, node.end)
        if gap and "\n" not in self.text[node.start : node.end]:
            return _Edit(node.start, gap.end(), f"{text} ".ljust(gap.end() - node.start))
        return _Edit(node.start, node.end, text)

    def _add_line(self, node: _Node, line: str) -> _Edit:
        at = self._line_end(node.end)
        return _Edit(at, at, f"\n{line}")

    def _lines(self, value: Any, indent: int) -> list[str]:
        """A mapping or a list in block style. A part stays on one line if it fits there."""
        margin, lines = " " * indent, []
        if isinstance(value, dict):
            for key, part in value.items():
                head = f"{margin}{self._flow(key)}:"
                # A top-level section is always spread, as people write it.
                if self._is_long(part, len(head) + 1 if indent else _WIDTH):
                    lines += [head, *self._lines(part, indent + 2)]
                else:
                    lines.append(f"{head} {self._flow(part)}")
            return lines
        for part in value:
            is_long = self._is_long(part, indent + 2)
            first, *rest = self._lines(part, indent + 2) if is_long else [self._flow(part)]
            lines += [f"{margin}- {first.lstrip()}", *rest]
        return lines

    def _is_long(self, value: Any, column: int) -> bool:
        """Whether it has parts, and doesn't fit on a line from this column."""
        has_parts = bool(value) and isinstance(value, dict | list)
        return has_parts and column + len(self._flow(value)) > _WIDTH

    def _flow(self, value: Any) -> str:
        if not self.as_json:
            return to_yaml_line(value)
        text = json.dumps(value, ensure_ascii=False)
        return re.sub(r'(?<!\\)"(0|-?[1-9][0-9]*|true|false)"(?!:)', r"\1", text)

    def _column(self, at: int) -> int:
        return at - self.text.rfind("\n", 0, at) - 1

    def _line_end(self, at: int) -> int:
        return (self.text + "\n").index("\n", at)

    def _node(self, event: Any) -> _Node:
        node = _Node(self._offset(event.start_mark), self._offset(event.end_mark))
        if not isinstance(event, yaml.CollectionStartEvent):
            node.text = getattr(event, "value", "")
            node.end = node.start + len(self.text[node.start : node.end].rstrip())
            return node
        children = []
        while not isinstance(last := next(self._events), yaml.CollectionEndEvent):
            children.append(self._node(last))
        node.is_block = not event.flow_style
        for child in children if node.is_block else ():
            child.is_alias_in_block = self.text.startswith("*", child.start) and not child.entries
        node.end = children[-1].end if node.is_block else self._offset(last.end_mark)
        if isinstance(event, yaml.SequenceStartEvent):
            node.items = children
            return node
        node.entries = {}
        for key, value in zip(children[::2], children[1::2], strict=True):
            node.entries[key.text], value.key = value, key
        return node

    def _offset(self, mark: Any) -> int:
        return int(self._line_starts[mark.line] + mark.column)


def _scalars(node: _Node) -> Iterator[tuple[int, int]]:
    """Where each key and each scalar within a value starts and ends."""
    if node.items is None and node.entries is None:
        yield node.start, node.end
    for inner in node.items or (node.entries or {}).values():
        yield from _scalars(inner.key) if inner.key else ()
        yield from _scalars(inner)


def _as_mapping(members: list[Any]) -> dict[str, Any] | None:
    """A side such as `[{rat: 2}, {bat: 1}]` as one mapping, unless it names anybody twice."""
    if not all(isinstance(member, dict) for member in members):
        return None
    counts = {name: count for member in members for name, count in member.items()}
    return counts if len(counts) == sum(map(len, members)) else None


def _length(value: Any) -> int | None:
    return len(value) if isinstance(value, list) else None


def _same(old: Any, new: Any) -> bool:
    """On a side, `goblin` and `{goblin: 1}` are the same."""
    return bool(old == new or (isinstance(old, str) and new == {old: "1"}))
