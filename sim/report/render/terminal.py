"""Blocks on a terminal, of any width, with or without colour and Unicode."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len, chop_cells
from rich.console import Console
from rich.text import Text

from sim.report.blocks import Block, Code, Table, Title, Words, shade_colour
from sim.wording import plain

_GAP, _BAR, _NARROWEST = 2, 24, 20  # in characters


def print_blocks(blocks: Iterable[Block], console: Console) -> None:
    last: Block | None = None
    for block in blocks:
        together = isinstance(block, Words) and (
            isinstance(last, Title) or (isinstance(last, Words) and last.aside == block.aside)
        )
        if last is not None and not together:
            console.print()
        if isinstance(block, Table):
            if block.caption:
                print_text(block.caption, console, "bold")
            for line in _table(block, console):
                line.rstrip()
                console.print(line, soft_wrap=True)
        elif isinstance(block, Code):
            print_text(block.caption, console, "bold")
            for text in block.text.splitlines():
                console.print(Text(_printable(text, console)), soft_wrap=True)
        else:
            style = "bold" if isinstance(block, Title) else "dim" if block.aside else ""
            print_text(block.text, console, style)
        last = block


def print_text(text: str, console: Console, style: str = "") -> None:
    """Lines are wrapped for a terminal, but not for a pipe, where a program may search them."""
    console.print(Text(_printable(text, console), style), soft_wrap=not console.is_terminal)


def _printable(text: str, console: Console) -> str:
    text = plain(text).replace("±", "+/-") if console.options.ascii_only else plain(text)
    return text.encode(console.encoding, "backslashreplace").decode(console.encoding)


def _table(table: Table, console: Console) -> Iterator[Text]:
    """No number is ever cut short: columns that don't fit go on below, with their labels."""
    lines = [[_printable(cell, console) for cell in row] for row in (table.headers, *table.rows)]
    for cells, depth in zip(lines[1:], table.depths or (), strict=False):
        cells[0] = " " * _GAP * depth + cells[0]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    room = console.width if console.is_terminal else max(console.width, 100)
    if console.is_terminal:
        widths = _narrowed(widths, table.text_columns, room)
    label = min(table.text_columns, default=0)
    parts = _parts(widths, label, room) if console.is_terminal else [list(range(len(widths)))]
    for part, columns in enumerate(parts):
        if part:
            yield Text()
        bar_room = min(room - sum(widths[c] + _GAP for c in columns), _BAR)
        for number, cells in enumerate(lines):
            first, *more = _row(table, number - 1, {c: (cells[c], widths[c]) for c in columns})
            if number and table.bars and len(parts) == 1 and bar_room >= 6:
                first.append(_bar(table.bars[number - 1] * bar_room, console), "cyan")
            yield from (first, *more)


def _narrowed(widths: list[int], text_columns: Sequence[int], room: int) -> list[int]:
    """The widest columns of text give way until the table fits, but only so far."""
    widths, wrappable = list(widths), [c for c in text_columns if c < len(widths)]
    while wrappable and sum(widths) + _GAP * len(widths) > room:
        widest = max(wrappable, key=widths.__getitem__)
        if widths[widest] <= _NARROWEST:
            break
        widths[widest] -= 1
    return widths


def _row(table: Table, row: int, cells: dict[int, tuple[str, int]]) -> Iterator[Text]:
    """A row's lines. `cells` has each column's text and width."""
    wrapped = [_wrapped(text, width) for text, width in cells.values()]
    for texts in zip_longest(*wrapped, fillvalue=""):
        parts = zip(cells.items(), texts, strict=True)
        yield Text().join(_cell(table, row, c, text, width) for (c, (_, width)), text in parts)


def _wrapped(text: str, width: int) -> list[str]:
    if cell_len(text) <= width:
        return [text]
    indent = " " * min(len(text) - len(text.lstrip(" ")), width // 2)
    lines = textwrap.wrap(text.lstrip(" "), width, initial_indent=indent, subsequent_indent=indent)
    return [part for line in lines for part in chop_cells(line, width)] or [""]


def _parts(widths: list[int], label: int, room: int) -> list[list[int]]:
    parts = [list(range(label + 1))]
    for column in range(label + 1, len(widths)):
        needed = sum(widths[c] + _GAP for c in parts[-1]) + widths[column]
        if parts[-1][-1] != label and needed >= room:
            parts.append([label])
        parts[-1].append(column)
    return parts


def _cell(table: Table, row: int, column: int, text: str, width: int) -> Text:
    padding = " " * (width - cell_len(text))
    text = text + padding if column in table.text_columns else padding + text
    if table.shades is None or not column:
        return Text.assemble((text, "dim" if row < 0 else ""), " " * _GAP)
    shade = None if row < 0 else table.shades[row][column - 1]
    style = "dim" if shade is None else "{1} on {0}".format(*shade_colour(shade))
    return Text.assemble((f" {text} ", style))


def _bar(length: float, console: Console) -> str:
    if console.options.ascii_only:
        return "#" * round(length)
    whole, eighths = divmod(round(length * 8), 8)
    return "█" * whole + " ▏▎▍▌▋▊▉"[eighths]
