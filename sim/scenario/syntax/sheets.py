"""A sheet is a table of text whose cells remember their row and column. This reads one from CSV."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

from sim.errors import Place, Problem, ScenarioError
from sim.scenario.syntax import limits
from sim.scenario.syntax.text import without_paste_marks
from sim.scenario.syntax.yaml_tree import Text, placed

Cells: TypeAlias = dict[int, Text]  # the filled cells of one row, by column, counting from 1

_SEPARATORS = ",;\t|"
_QUOTE_ADVICE = 'put the whole cell in quotes, and write that one as ""'


@dataclass
class Sheet:
    """Only filled cells are kept, since spreadsheets pad tables with thousands of empty ones."""

    source: str  # what errors call it
    name: str | None = None  # its name, in a workbook that has several
    rows: dict[int, Cells] = field(default_factory=dict)
    values: int = 0

    def put(self, row: int, column: int, text: str) -> None:
        """Fill a cell, unless the text is blank."""
        if not (text := without_paste_marks(text).strip()):
            return
        place = Place(self.source, row, column)
        self.values += 1
        if self.values > limits.VALUES:
            raise ScenarioError.at(place, f"over the limit of {limits.VALUES:,} values")
        if "\0" in text:
            cause = "this cell has a NUL character, so the file may be damaged; type the cell again"
            raise ScenarioError.at(place, cause)
        self.rows.setdefault(row, {})[column] = placed(Text(text), place)


@dataclass
class CsvSheet(Sheet):
    """CSV text, split at one separator. It may be the wrong one, so faults are not raised yet."""

    separator: str = ","
    records: list[list[str]] = field(default_factory=list)  # as the parser gave them
    fault: Problem | None = None  # what stopped the reading

    def read(self, text: str) -> None:
        """Raises ScenarioError at a quote that is never closed, or at a limit."""
        ran_out = False

        def lines() -> Iterator[str]:
            nonlocal ran_out
            yield from io.StringIO(text, newline="")
            ran_out = True

        try:
            for record in csv.reader(lines(), delimiter=self.separator, skipinitialspace=True):
                self.records.append(record)
                if ran_out:  # The parser looks past a row's end only while a quote is open.
                    place = Place(self.source, len(self.records), len(record))
                    cause = f'a " in this cell has no partner; {_QUOTE_ADVICE}'
                    raise ScenarioError.at(place, cause)
                for column, cell in enumerate(record, 1):
                    self.put(len(self.records), column, cell)
        except csv.Error:
            cause = f"a cell is over the limit of {csv.field_size_limit():,} characters"
            place = Place(self.source, len(self.records) + 1, 1)
            raise ScenarioError.at(place, f'{cause}; is a " left open?') from None

    def check_quotes(self, number_column: int) -> None:
        """Refuse a cell that may be several rows, joined by two quotes that were not meant as such.

        Ditto marks and inch marks do this. Every real row has a number in `number_column`.
        """
        for row, record in enumerate(self.records, 1):
            for column, cell in enumerate(record, 1):
                lines = [line.split(self.separator) for line in cell.splitlines(keepends=True)]
                if len(lines) > 1 and _look_like_rows(lines, column, len(record), number_column):
                    cause = 'a " in this cell joins the rows below to it'
                    advice = f"if it is a ditto mark, write the value out, or else {_QUOTE_ADVICE}"
                    place = Place(self.source, row, column)
                    raise ScenarioError.at(place, f"{cause}; {advice}")


def _look_like_rows(lines: list[list[str]], column: int, width: int, number_column: int) -> bool:
    """Whether the lines of one quoted cell, split at the separator, line up with the table."""
    first, last = lines[0], lines[-1]
    quotes_stand_alone = not first[0].strip() and not last[-1].strip()
    if quotes_stand_alone and len(first) == width - column + 1 and len(last) == column:
        return True
    whole_rows = (line for line in lines[1:] if len(line) >= max(column, number_column + 1))
    return any(line[number_column - 1].isdecimal() for line in whole_rows)


def csv_readings(text: str, source: str) -> Iterator[CsvSheet]:
    """The text split at each separator that it might use."""
    for separator in [each for each in _SEPARATORS if each in text] or ",":
        sheet = CsvSheet(source, separator=separator)
        try:
            sheet.read(text)
        except ScenarioError as error:
            sheet.fault = error.problems[0]
        yield sheet
