"""Read the sheets of an .xlsx or .ods workbook.

openpyxl and odfdo report error values, merged cells and formulas that were never calculated.
Readers that return a plain grid give all three as empty cells, which would mean "no armor".
"""

import datetime
import io
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from sim.errors import Place, ScenarioError, quoted, suggestion
from sim.scenario.syntax import limits
from sim.scenario.syntax.names import match
from sim.scenario.syntax.sheets import Sheet

NOT_CALCULATED = "#FORMULA!"  # stands for a formula whose value was never saved


class _Block(NamedTuple):
    """One value, and the rows and columns that hold it."""

    rows: range
    columns: range
    value: object


_Sheets: TypeAlias = dict[str, Callable[[], Iterator[_Block]]]  # a reader for each, by name


def read_workbook(data: bytes, path: Path, wanted: str | None) -> list[Sheet]:
    """The sheet called `wanted`, or else all that have any text."""
    sheets: list[Sheet] = []
    with _refusing_damage(path):
        readers = _FORMATS[path.suffix.lower()](_unpacked(data, path))
        names = list(readers)
        if wanted is not None:
            if (found := match(wanted, names)) is None:
                cause = f"there is no sheet {quoted(wanted)}{suggestion(wanted, names)}"
                raise ScenarioError.at(Place(str(path)), cause)
            names = [found]
        for name in names:
            sheet = Sheet(f"{path}[{name}]", name) if len(readers) > 1 else Sheet(str(path))
            for rows, columns, value in readers[name]():
                _fill(sheet, rows, columns, _as_text(value), sum(each.values for each in sheets))
            sheets.append(sheet)
    return [sheet for sheet in sheets if sheet.rows] or [Sheet(str(path))]


def _fill(sheet: Sheet, rows: range, columns: range, text: str, in_other_sheets: int) -> None:
    if not text.strip():
        return
    if in_other_sheets + sheet.values + len(rows) * len(columns) > limits.VALUES:
        place = Place(sheet.source, rows.start, columns.start)
        raise ScenarioError.at(place, f"over the limit of {limits.VALUES:,} values")
    for row in rows:
        for column in columns:
            sheet.put(row, column, text)


def _as_text(value: object) -> str:
    if isinstance(value, float | Decimal):
        return f"{float(value):.15g}"  # the digits that spreadsheets keep, so 0.1 * 30 is 3
    if isinstance(value, datetime.date):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value)


@contextmanager
def _refusing_damage(path: Path) -> Iterator[None]:
    """The libraries raise errors of many types, and warn of features that we don't read."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except ScenarioError:
        raise
    except Exception as error:
        cause = f"this workbook is damaged, has a password, or is not a real {path.suffix} file"
        advice = "open it in a spreadsheet program and save it again"
        raise ScenarioError.at(Place(str(path)), f"{cause}; {advice}") from error


def _unpacked(data: bytes, path: Path) -> io.BytesIO:
    """The same archive without compression, so that no part can be larger than it claims to be."""
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as packed, zipfile.ZipFile(file, "w") as unpacked:
        if sum(part.file_size for part in packed.infolist()) > limits.UNPACKED_BYTES:
            cause = f"it unpacks to more than the limit of {limits.UNPACKED_BYTES:,} bytes"
            raise ScenarioError.at(Place(str(path)), cause)
        for part in packed.infolist():
            if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile("workbooks use no other compression")
            with packed.open(part) as stream:
                content = stream.read(part.file_size + 1)
            if b"<!ENTITY" in content:
                raise zipfile.BadZipFile("XML entities can expand without limit")
            unpacked.writestr(part.filename, content)
    file.seek(0)
    return file


def _xlsx_sheets(file: io.BytesIO) -> _Sheets:
    import openpyxl

    workbook = openpyxl.load_workbook(file, read_only=True, keep_links=False)
    return {sheet.title: partial(_xlsx_blocks, sheet) for sheet in workbook.worksheets}


def _xlsx_blocks(sheet: Any) -> Iterator[_Block]:
    """openpyxl's public readers either leave out merged ranges or create every cell in them.

    So this uses the parser beneath both, and pyproject.toml bounds openpyxl's version.
    """
    from openpyxl.utils import range_boundaries
    from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

    class Parser(WorkSheetParser):
        def parse_cell(self, element: Any) -> Any:
            cell: Any = super().parse_cell(element)
            is_empty = cell["value"] is None and element.get("t") != "str"
            if is_empty and element.find(FORMULA_TAG) is not None:
                cell["value"] = NOT_CALCULATED
            return cell

    book, values = sheet.parent, {}
    parser: Any = Parser(
        sheet._get_source(), sheet._shared_strings, True, book.epoch, book._date_formats
    )
    for _, cells in parser.parse():
        for cell in (cell for cell in cells if cell["value"] is not None):
            values[cell["row"], cell["column"]] = cell["value"]
            yield _block(cell["row"], cell["column"], 1, 1, cell["value"])
    for merged in parser.merged_cells.mergeCell if parser.merged_cells else ():
        bounds: Any = range_boundaries(merged.ref)
        column, top, _, bottom = bounds
        yield _block(top + 1, column, bottom - top, 1, values.get((top, column)))


def _ods_sheets(file: io.BytesIO) -> _Sheets:
    import odfdo

    return {str(each.name): partial(_ods_blocks, each) for each in odfdo.Document(file).body.tables}


def _ods_blocks(table: Any) -> Iterator[_Block]:
    """Equal neighbors are stored once with a count, which is often a million for empty rows."""
    top = 1
    for row in table.get_elements("descendant::table:table-row"):
        left, height = 1, row.repeated or 1
        for cell in row.get_elements("table:table-cell|table:covered-table-cell"):
            width = cell.repeated or 1
            if not cell.is_covered():
                merged_rows = cell.get_attribute_integer("table:number-rows-spanned") or 1
                yield _block(top, left, max(height, merged_rows), width, _ods_value(cell))
            left += width
        top += height


def _ods_value(cell: Any) -> object:
    """An error such as #DIV/0! is stored as the number 0, and only its text gives it away."""
    shown = "\n".join(paragraph.inner_text for paragraph in cell.get_elements("text:p"))
    if cell.type is None:
        return shown or (cell.formula and NOT_CALCULATED)
    if shown and (cell.type == "string" or shown.startswith(("#", "Err:"))):
        return shown
    return cell.value


def _block(top: int, left: int, height: int, width: int, value: object) -> _Block:
    return _Block(range(top, top + height), range(left, left + width), value)


_FORMATS = {".xlsx": _xlsx_sheets, ".xlsm": _xlsx_sheets, ".ods": _ods_sheets}
WORKBOOK_SUFFIXES = tuple(_FORMATS)
