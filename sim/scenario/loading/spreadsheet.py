"""Combatants from a table: a row for each, and a column for each key.

A designer's table has rows that are unfinished and columns that are meant for another game. So
reading keeps each row's problems with the row, and `table_rows` raises only those that matter
to the question.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, get_origin

from sim.errors import Place, Problem, ScenarioError, quoted
from sim.scenario.loading import headings
from sim.scenario.loading.headings import Header, Heading
from sim.scenario.schema.definitions import Combatant
from sim.scenario.schema.fields import bare_type, listed
from sim.scenario.schema.file import Include
from sim.scenario.syntax.names import fold
from sim.scenario.syntax.sheets import Cells, CsvSheet, Sheet
from sim.scenario.syntax.workbooks import NOT_CALCULATED, WORKBOOK_SUFFIXES
from sim.scenario.syntax.yaml_parser import parse_value
from sim.scenario.syntax.yaml_tree import Items, Map, Text, adopt, placed, to_yaml_line, twice
from sim.wording import listing

TABLE_SUFFIXES = (".csv", ".tsv", *WORKBOOK_SUFFIXES)

_TOTALS = ("total", "totals", "subtotal", "grandtotal", "sum", "average")
_DITTO_MARKS = ('"', "''", "\u201d", "\u3003")
_DASH = re.compile(":?[-\u2013\u2014]+:?")  # for "nothing", or as a rule under the header
_ERROR_VALUE = re.compile(r"#[A-Z/0]+[!?]|#N/A|Err:[0-9]+")
# How spreadsheets save what they took for a date. Most of these would pass for a formula.
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DATE = re.compile(
    r"\d{4}[-/]\d\d?[-/]\d\d?(?: [\d:+]+)?|\d\d?([-/.])\d\d?\1(?:\d\d){1,2}"
    rf"|\d\d?[-. ]+{_MONTH}(?:[- ]\d+)?|{_MONTH}-\d+",
    re.IGNORECASE,
)
_AROUND_AN_ITEM = ' "\u201c\u201d'


class Row(Map):
    """A combatant from a table, with what went wrong in reading it."""

    place: Place
    problems: tuple[Problem, ...] = ()
    has_unknown_tags = False  # so {tagged: ...} can't tell whether to choose it


class Table:
    """One included table. Making this raises ScenarioError if no row of it can be read."""

    def __init__(self, sheets: Iterable[Sheet], include: Include, beside: list[Include]) -> None:
        """`sheets` are a workbook's, or the readings of a CSV file. `beside` is all of include."""
        self._include, self._beside = include, beside
        self.combatants = Map()
        self.left_out: list[Text] = []  # subheadings and totals
        self.guessed_because: Problem | None = None  # why the header is only a guess
        self._filled = Counter[int]()  # the number of cells in each column
        self.header = self._header(sheets)
        headings.check_header(self.header)
        self._width = math.inf  # Beyond a CSV file's header, a cell comes from a stray separator.
        if isinstance(sheet := self.header.sheet, CsvSheet):
            if sheet.fault:
                raise ScenarioError(sheet.fault)
            sheet.check_quotes(self.header.column_of("dice", "like") or 1)
            self._width = len(sheet.records[self.header.row - 1])
        self._read_rows()

    def warning(self, path: Path) -> str | None:
        """One line on all that was passed over, or may have been misunderstood."""
        header, said = self.header, []
        if header.sheet.name and not self._include.sheet:
            said.append(f"only the sheet {quoted(header.sheet.name)} was read")
        if notes := [header.heading(n).text for n in sorted(self._filled) if n not in header.keyed]:
            shown = map(quoted if self._include.columns else _hinted, notes)
            said.append(f"only notes, which change no number: {listing(shown, 30)}")
        if self.left_out:
            names = listing(map(quoted, self.left_out))
            said.append(f"left out as subheadings or totals: {names}")
        if (wounds := header.column_of("wounds")) in self._filled and not self._include.columns:
            text = quoted(header.heading(wounds or 0).text)
            said.append(f"{text} is read as dice lost before the start (`columns` can change that)")
        return f"{path}: {'; '.join(said)}." if said else None

    def misread_columns(self, problems: Iterable[Problem]) -> set[int]:
        """The columns in which most values are wrong, so that the heading means something else."""
        places = {each.place for each in problems if each.place}
        wrong = Counter(at.column for at in places if at.file == self.header.sheet.source)
        optional = (n for n, each in self.header.keyed.items() if each.key not in ("name", "dice"))
        return {n for n in optional if 2 * wrong[n] > self._filled[n]}

    def with_advice(self, problem: Problem, misread: set[int]) -> Problem:
        """The problem, with an `include` line that reads the table without the misread columns."""
        keyed = [each for n, each in self.header.keyed.items() if n not in misread]
        headings_used = Counter(map(fold, self.header.sheet.rows[self.header.row].values()))
        columns = {
            each.path: each.text if headings_used[fold(each.text)] < 2 else f"column {each.column}"
            for each in keyed
            if each.key != "wounds" or self._include.columns
        }
        if problem is self.guessed_because:
            advice = "Say which column holds which key. This is a guess, so check it:"
        else:
            names = listing(quoted(self.header.heading(n).text) for n in sorted(misread))
            advice = f"If the table means something else by {names}, list the columns to read:"
        stop = "" if problem.cause.endswith("?") else "."
        line = self._line(self.header.sheet, columns)
        return problem._replace(cause=f"{problem.cause}{stop} {advice} {line}")

    def _line(self, sheet: Sheet, columns: dict[str, str]) -> str:
        """The scenario's whole `include`, with this sheet and these columns for this table."""
        own = self._include.model_copy(update={"sheet": sheet.name, "columns": columns})
        entries = [(own if each is self._include else each).written() for each in self._beside]
        return f"include: {to_yaml_line(entries if len(entries) > 1 else entries[0])}"

    def _header(self, sheets: Iterable[Sheet]) -> Header:
        columns, searched, found = self._include.columns, [], []
        for sheet in sheets:
            searched.append(sheet)
            if header := headings.find_header(sheet, columns):
                found.append(header)
                if isinstance(sheet, CsvSheet):
                    break
        if len(found) > 1:
            names = listing(quoted(each.sheet.name) for each in found)
            cause = f"the sheets {names} each hold combatants. Name one, or list several:"
            line = self._line(found[0].sheet, columns)
            raise ScenarioError.at(found[0].place(), f"{cause} {line}")
        if found:
            return found[0]
        if guess := headings.guess_header(searched, columns):
            cause = headings.why_not_found(guess, columns)
            self.guessed_because = Problem(cause, place=guess.place())
            return guess
        faults = (sheet.fault for sheet in searched if isinstance(sheet, CsvSheet))
        cause = "this table has no header: a row with 'name', 'dice' and the other columns' names"
        no_header = Problem(cause, place=Place(searched[0].source, 1, 1))
        raise ScenarioError(next(filter(None, faults), no_header))

    def _read_rows(self) -> None:
        header, names = self.header, dict[str, Text]()
        name_column = header.column_of("name") or 0
        for number, cells in self._body():
            at = Place(header.sheet.source, number, name_column)
            name = placed(Text(" ".join(cells.get(name_column, "").split())), at)  # It may wrap.
            label = name or cells[min(cells)]
            if fold(label).rstrip(":") in _TOTALS or (name and len(cells) == 1):
                self.left_out.append(label)
                continue
            self._filled.update(column for column in cells if column <= self._width)
            if not any(n in header.keyed and header.keyed[n].key != "notes" for n in cells):
                continue
            row, problems = self._row(cells, at)
            if not name:
                name = placed(Text(f"row {number} of {header.sheet.source}"), at)
                problems.append(Problem("this row has no name", place=at))
            if (first := names.setdefault(fold(name), name)) is not name:
                problems.append(twice(name, first, "name"))
            row = self.combatants.setdefault(first, row)
            if problems:
                # It can't be played now, but {tagged: ...} must still find it, and be refused.
                words = (word for cell in cells.values() for word in _items(cell.strip("[]")))
                row["tags"] = [*listed(row.get("tags")), *words]
                row.problems += tuple(problems)

    def _body(self) -> Iterator[tuple[int, Cells]]:
        """The rows below the header by number, with ditto marks and dashes read as people do."""
        header, above = self.header, Cells()
        sheet, like = header.sheet, header.column_of("like")
        for number in sorted(row for row in sheet.rows if row > header.row):
            cells = sheet.rows[number]
            if cells == sheet.rows[header.row]:
                continue
            if again := headings.header_at(sheet, number, self._include.columns):
                if _keys_by_column(again) != _keys_by_column(header):
                    cause = "this is a second header, with other columns; give each table a sheet"
                    raise ScenarioError.at(again.place(), cause)
                continue  # It is repeated for each printed page.
            above = {n: _without_ditto(cell, above.get(n)) for n, cell in cells.items()}
            # In a row that is `like` another, an empty cell inherits, which a dash may not mean.
            inherits = like in above and not _DASH.fullmatch(above[like])
            if cells := {n: c for n, c in above.items() if inherits or not _DASH.fullmatch(c)}:
                yield number, cells

    def _row(self, cells: Cells, at: Place) -> tuple[Row, list[Problem]]:
        row, problems = placed(Row(), at), list[Problem]()
        filled = [(self.header.heading(column), cell) for column, cell in sorted(cells.items())]
        # The column of a whole key goes before the columns of its parts.
        for heading, cell in sorted(filled, key=lambda each: not each[0].key or bool(each[0].part)):
            try:
                if heading.column > self._width:
                    cause = "has no heading above it; a cell with a comma needs quotes"
                    raise ScenarioError(f"{quoted(cell)} {cause}")
                _put(row, heading, cell)
            except ScenarioError as error:
                problems.append(Problem(error.problems[0].cause, heading.path, cell.place))
                row.has_unknown_tags |= heading.key == "tags" and bool(_ERROR_VALUE.fullmatch(cell))
        return row, problems


def _without_ditto(cell: Text, above: Text | None) -> Text:
    return placed(Text(above), cell.place) if above and cell in _DITTO_MARKS else cell


def _keys_by_column(header: Header) -> dict[int, str]:
    return {column: fold(heading.path) for column, heading in header.keyed.items()}


def _hinted(heading: str) -> str:
    key = headings.nearest_key(heading)
    return quoted(heading) + (f" (did you mean {key}?)" if key else "")


def _put(row: Row, heading: Heading, cell: Text) -> None:
    """Raises ScenarioError if the cell can't be read."""
    key, part = (heading.key, heading.part) if heading.key else ("notes", heading.text)
    if key != "notes" and cell == NOT_CALCULATED:
        raise ScenarioError("this formula has no saved value; open the workbook and save it again")
    if key != "notes" and _ERROR_VALUE.fullmatch(cell):
        raise ScenarioError(f"the spreadsheet has the error {cell} here")
    if key == "name":
        return
    if key not in ("notes", "like", "tags") and _DATE.fullmatch(cell):
        advice = "format the column as text, and type the value again"
        raise ScenarioError(
            f"{quoted(cell)} is a date, which is what a spreadsheet makes of 1-2 or 3/4; {advice}"
        )
    if part is None:
        row[key] = _value(cell, key)
        return
    whole = row[key] = _as_mapping(row.get(key), key, heading)
    if not heading.key and part in whole:
        part = f"{part} (column {heading.column})"
    whole[placed(Text(part), cell.place)] = cell


def _value(cell: Text, key: str) -> Any:
    """What a cell holds: text, a list with commas between its items, or YAML in brackets."""
    if key != "notes" and cell.startswith(("{", "[")):
        return adopt(parse_value(cell, key), cell.place)
    if get_origin(_type_of(key)) is not list:
        return cell
    return placed(Items(placed(Text(item), cell.place) for item in _items(cell)), cell.place)


def _items(text: str) -> list[str]:
    return list(filter(None, (item.strip(_AROUND_AN_ITEM) for item in re.split("[,;\n]", text))))


def _as_mapping(value: Any, key: str, part: Heading) -> dict[str, Any]:
    """What the column of a whole key holds, ready for the column of one of its parts."""
    if value is None or isinstance(value, dict):
        return value or Map()
    if key == "notes":
        return Map(notes=value)
    if shorthand := getattr(_type_of(key), "shorthand", None):
        return Map({shorthand: value})
    raise ScenarioError(f"{key} is given whole, and also in the column {quoted(part.text)}")


def _type_of(key: str) -> Any:
    return bare_type(Combatant.keys()[key].annotation)
