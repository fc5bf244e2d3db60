"""From CSV text, as spreadsheets save it, to rows of cells that remember their row and column."""

import re
from typing import NamedTuple

import polars as pl

from sim.errors import Place, Problem, ScenarioError
from sim.scenario.syntax import limits
from sim.scenario.syntax.names import fold
from sim.scenario.syntax.text import without_paste_marks
from sim.scenario.syntax.yaml_tree import Text, place_of, placed

_SEPARATORS = ",;\t|"


class Table(NamedTuple):
    """Cells are stripped of spaces, and rows without any text are left out."""

    header: list[Text]
    rows: list[list[Text]]  # each as long as the header


def read_table(text: str, source: str, key_column: str) -> Table:
    """The header is the first row that has `key_column`, so titles may stand above it."""
    lines = without_paste_marks(text).split("\n")
    separator, above = _find_header(lines, source, key_column)
    start = Place(source, above + 1, 1)
    header, *rows = (
        [
            placed(Text((cell or "").strip()), Place(source, row, column))
            for column, cell in enumerate(cells, 1)
        ]
        for row, cells in enumerate(_split(lines[above:], separator, start), start.line)
        if any(cell and cell.strip() for cell in cells)
    )
    for cell in (cell for row in (header, *rows) for cell in row if "\0" in cell):
        cause = "this cell has a NUL character, so the file may be damaged; type the cell again"
        raise ScenarioError(Problem(cause, place=place_of(cell)))
    return Table(header, rows)


def _find_header(lines: list[str], source: str, key_column: str) -> tuple[str, int]:
    """The separator, and the number of lines above the header."""
    for number, line in enumerate(lines):
        for separator in _SEPARATORS:
            cells = [fold(cell.strip().strip('"')) for cell in line.split(separator)]
            if key_column in cells and len(cells) > 1:
                return separator, number
    cause = f"this table has no header: a row with {key_column!r} and the other columns' names"
    raise ScenarioError(Problem(cause, place=Place(source, 1, 1)))


def _split(lines: list[str], separator: str, start: Place) -> list[tuple[str | None, ...]]:
    # Spreadsheets may pad a table with thousands of empty rows and columns.
    lines = [line.rstrip(separator) for line in lines]
    text = "\n".join(lines).rstrip()
    width = max(line.count(separator) for line in lines) + 1
    if width * (text.count("\n") + 1) > limits.VALUES:
        cause = f"over the limit of {limits.VALUES:,} values, empty cells included"
        raise ScenarioError(Problem(cause, place=start))
    edge = re.escape(separator)
    in_quotes = re.compile(rf'(^|{edge}) *+("(?:[^"]|"")*+") *+(?={edge}|$)', re.MULTILINE)
    try:
        return pl.read_csv(
            in_quotes.sub(r"\1\2", text).encode(),
            has_header=False,
            separator=separator,
            schema={str(column): pl.String for column in range(width)},
            missing_columns="insert",
            extra_columns="ignore",
        ).rows()
    except pl.exceptions.PolarsError:
        raise ScenarioError(_stray_quote(in_quotes.sub(r"\1", text), separator, start)) from None


def _stray_quote(unquoted_text: str, separator: str, start: Place) -> Problem:
    """Polars doesn't say which row it failed on."""
    rows_before = unquoted_text.partition('"')[0].split("\n")
    place = Place(
        start.file, start.line + len(rows_before) - 1, rows_before[-1].count(separator) + 1
    )
    cause = (
        'a " in this cell has no partner; put the whole cell in quotes, and write that one as ""'
    )
    return Problem(cause, place=place)
