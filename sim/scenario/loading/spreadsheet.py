"""Combatants from a CSV file: a row for each, and a column for each key."""

import difflib
import re
from typing import Any, NamedTuple, get_origin

from sim.errors import Problem, ScenarioError, quoted
from sim.scenario.schema.definitions import Combatant
from sim.scenario.schema.fields import bare_type
from sim.scenario.syntax.csv_table import read_table
from sim.scenario.syntax.names import fold, match
from sim.scenario.syntax.yaml_parser import parse_value
from sim.scenario.syntax.yaml_tree import Items, Map, Text, adopt, placed, twice

SUFFIXES = (".csv", ".tsv")
_SUMMARY_ROWS = ("total", "totals", "subtotal", "grandtotal", "sum", "average")


class Spreadsheet(NamedTuple):
    """What a CSV file defines, and the warnings about its columns."""

    combatants: Map
    warnings: list[str]


class _Column(NamedTuple):
    heading: Text
    key: str  # "name", one of a combatant's keys, or "notes" for any other heading
    part: str | None = None  # of that key: `kind` in `weapon.kind`


def read_combatants(text: str, source: str) -> Spreadsheet:
    """Raises ScenarioError with the row and column of each cell that can't be placed."""
    header, rows = read_table(text, source, "name")
    while not header[-1]:
        header.pop()
    columns = [_column(heading, number) for number, heading in enumerate(header, 1)]
    _check_header(columns)
    names: dict[str, Text] = {}
    combatants, problems = Map(), list[Problem]()
    for row in rows:
        if row[: len(header)] == header:  # repeated for each printed page
            continue
        try:
            name, keys = _combatant(row, columns)
        except ScenarioError as error:
            problems += error.problems
            continue
        if names.setdefault(fold(name), name) is not name:
            problems.append(twice(name, names[fold(name)], "name"))
        combatants[name] = keys
    if problems:
        raise ScenarioError(*problems)
    warnings = [
        f"{source}: the column {quoted(column.heading)} is kept as notes; did you mean {key!r}?"
        for column in columns
        if (key := _nearest_key(column))
    ]
    return Spreadsheet(combatants, warnings)


def _column(heading: Text, number: int) -> _Column:
    first, _, part = heading.partition(".")
    key = match(first, ["name", *Combatant.keys()])
    if key is None or (key == "name" and part):
        return _Column(heading, "notes", heading or f"column {number}")
    return _Column(heading, key, part.strip() or None)


def _nearest_key(column: _Column) -> str | None:
    """The key that a column of notes may have been meant as."""
    if column.key != "notes" or not column.heading or match(column.heading, ["notes"]):
        return None
    keys = {fold(key): key for key in Combatant.keys() if key != "notes"}  # noqa: SIM118
    words = [column.heading, *re.findall(r"[^\W_]+", column.heading)]
    for word in words[:10]:
        if near := difflib.get_close_matches(fold(word[:100]), keys, n=1, cutoff=0.72):
            return keys[near[0]]
    return None


def _check_header(columns: list[_Column]) -> None:
    seen: dict[tuple[str, str], _Column] = {}
    for column in columns:
        first = seen.setdefault((column.key, fold(column.part or "")), column)
        if first is not column:
            cause = f"the columns {quoted(first.heading)} and {quoted(column.heading)} are the same"
            raise ScenarioError(Problem(cause, place=column.heading.place))
    if not any(column.key in ("dice", "like") for column in columns):
        near = [column.heading for column in columns if _nearest_key(column) == "dice"]
        hint = f"; is it {quoted(near[0])}?" if near else ""
        cause = f"no column is called 'dice'{hint}"
        raise ScenarioError(Problem(cause, place=columns[0].heading.place))


def _combatant(row: list[Text], columns: list[_Column]) -> tuple[Text, Map]:
    """A row's name, and the keys of its filled cells."""
    if beyond := [cell for cell in row[len(columns) :] if cell]:
        cause = f"{quoted(beyond[0])} has no heading above it; a cell with a comma needs quotes"
        raise ScenarioError(Problem(cause, place=beyond[0].place))
    name = next(cell for cell, column in zip(row, columns, strict=False) if column.key == "name")
    if not name:
        raise ScenarioError(Problem("this row has no name", place=name.place))
    if fold(name).rstrip(":") in _SUMMARY_ROWS:
        cause = f"{quoted(name)} looks like a sum of the rows, not a combatant; remove this row"
        raise ScenarioError(Problem(cause, place=name.place))
    filled = [(cell, column) for cell, column in zip(row, columns, strict=False) if cell]
    keys: Map = placed(Map(), name.place)
    for cell, column in filled:
        if column.key != "name" and column.part is None:
            keys[column.key] = _value(cell, column.key)
    for cell, column in filled:
        if column.part is not None:
            whole = _as_mapping(keys.get(column.key), column)
            keys[column.key] = Map(whole | {placed(Text(column.part), cell.place): cell})
    return placed(Text(" ".join(name.split())), name.place), keys  # A long name may be wrapped.


def _value(cell: Text, key: str) -> Any:
    """Text, a list parted by commas, or YAML in brackets."""
    if key != "notes" and cell.startswith(("{", "[")):
        try:
            return adopt(parse_value(cell, key), cell.place)
        except ScenarioError as error:
            raise ScenarioError(Problem(error.problems[0].cause, key, cell.place)) from None
    if get_origin(_type_of(key)) is not list:
        return cell
    items = filter(None, map(str.strip, re.split("[,;\n]", cell)))
    return placed(Items(placed(Text(item), cell.place) for item in items), cell.place)


def _as_mapping(value: Any, column: _Column) -> dict[str, Any]:
    """What the column of a whole key holds, ready for the columns of its parts."""
    if value is None or isinstance(value, dict):
        return value or {}
    if column.key == "notes":
        return {"notes": value}
    if shorthand := getattr(_type_of(column.key), "shorthand", None):
        return {shorthand: value}
    cause = f"{column.key} is given whole, and also in the column {quoted(column.heading)}"
    raise ScenarioError(Problem(cause, place=value.place))


def _type_of(key: str) -> Any:
    return bare_type(Combatant.keys()[key].annotation)
