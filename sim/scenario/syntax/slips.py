"""What YAML makes of formulas and ranges that lack their quotes, and what to write instead."""

import re
from collections.abc import Sequence
from typing import Any

import yaml

from sim.errors import Place, Problem, quoted
from sim.scenario.syntax.yaml_tree import place_of

LEADING_GREATER_THAN = "a value that starts with > needs quotes"
_GREATER_THAN = re.compile(r"(?:^|[:,\[-])\s*(>=?\s*[+-]?[0-9.]+ ?%?)")


def syntax_problem(error: Exception, text: str, source: str, lines: bool) -> Problem:
    """The YAML parser's error, with the likely slip. An option's value has no `lines`."""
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
        cause = f'{LEADING_GREATER_THAN}: write "{found[1].strip()}", or {bound}..'
    elif "scanning a tag" in cause:
        cause = "a value that starts with ! is not allowed; in a formula, write not"
    elif "mapping values" in cause:
        cause += "; check the indent, and put text that has a colon in quotes"
    return Problem(cause, place=Place(source, mark.line + 1 if lines else 0, mark.column + 1))


def tag_cause(tag: str) -> str:
    """To YAML, `!wounded` is a tag."""
    cause = f"the tag {quoted(tag)} is not allowed; a scenario is data"
    if re.fullmatch(r"![a-z_][\w.()]{0,50}", tag):
        cause += f". In a formula, write: not {tag[1:]}"
    return cause


def comma_in_brackets(items: Sequence[Any]) -> Problem | None:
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


def comma_in_braces(entries: Sequence[tuple[Any, Any]]) -> Problem | None:
    """The same in a { } mapping, where each piece after a comma is a key without a value."""
    items: list[Any] = []
    for key, value in entries:
        items += [key] if value is None else [None, value]
    return comma_in_brackets(items)
