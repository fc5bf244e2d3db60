"""Results as text for other programs: JSON, CSV and Markdown."""

import json
import re
from collections.abc import Iterable, Iterator

import polars as pl

from sim.report.blocks import Block, Code, Table, Title, Words
from sim.wording import plain

# A spreadsheet runs a cell that starts like this, unless an apostrophe comes first.
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])|^[#+=-](?![0-9.])|(?<=^\d)\.(?= )")


def to_json(summary: pl.DataFrame) -> str:
    """An array with an object for each row, a line each."""
    return "[" + ",\n ".join(json.dumps(row) for row in summary.iter_rows(named=True)) + "]\n"


def to_csv(summary: pl.DataFrame) -> str:
    """Lists are joined, and no text can be taken for a formula."""
    columns = []
    for column in summary:
        if column.dtype == pl.List:
            column = column.list.join(" + ")
        if column.dtype == pl.String:
            safe = {text: _inert(text) for text in column.drop_nulls().unique()}
            column = column.replace(safe)
        columns.append(column.alias(_inert(column.name)))
    return pl.DataFrame(columns).write_csv() if columns else ""


def _inert(text: str) -> str:
    return f"'{plain(text)}" if re.match(_FORMULA, text) else plain(text)


def to_markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(part for block in blocks for part in _markdown(block)) + "\n"


def _markdown(block: Block) -> Iterator[str]:
    match block:
        case Title():
            yield f"## {_escaped(block.text)}"
        case Words():
            yield _escaped(block.text)
        case Code():
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block.text))])
            yield f"**{_escaped(block.caption)}**"
            yield "\n".join([f"{fence}yaml", *map(plain, block.text.splitlines()), fence])
        case Table():
            if block.caption:
                yield f"**{_escaped(block.caption)}**"
            yield _table(block)


def _table(table: Table) -> str:
    rule = [":--" if k in table.text_columns else "--:" for k in range(len(table.headers))]
    body = [list(map(_escaped, row)) for row in table.rows]
    for cells, depth in zip(body, table.depths or (), strict=False):
        cells[0] = "&emsp;" * depth + cells[0]
    rows = (map(_escaped, table.headers), rule, *body)
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _escaped(text: str) -> str:
    entities = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
    return _MARKUP.sub(lambda found: entities.get(found[0], "\\" + found[0]), plain(text))
