"""Blocks and charts as HTML. All text is escaped here."""

import html
import json
from collections.abc import Iterable, Iterator

from sim.report.blocks import Block, Code, Table, Title, Words, shade_colour
from sim.report.charts import Chart
from sim.report.render import vega
from sim.wording import plain

_LONG = 24  # characters, beyond which a cell is not squeezed to its longest word


def escaped(text: str) -> str:
    return html.escape(plain(text))


def block(part: Block) -> str:
    if isinstance(part, Table):
        caption = f"<h3>{escaped(part.caption)}</h3>" if part.caption else ""
        return f'{caption}<div class="scrolls"><table>{"".join(_table(part))}</table></div>'
    if isinstance(part, Code):
        return f"<h3>{escaped(part.caption)}</h3>{preformatted(part.text.splitlines())}"
    if isinstance(part, Title):
        return f"<h2>{escaped(part.text)}</h2>"
    return f'<p class="{"aside" if part.aside else "finding"}">{escaped(part.text)}</p>'


def _table(table: Table) -> Iterator[str]:
    kinds = ["text" if k in table.text_columns else "number" for k in range(len(table.headers))]
    headers = zip(kinds, map(escaped, table.headers), strict=True)
    yield "<tr>" + "".join(f'<th class="{kind}">{text}</th>' for kind, text in headers) + "</tr>"
    for number, row in enumerate(table.rows):
        shades = [None, *table.shades[number]] if table.shades else [None] * len(row)
        depth = f' style="--depth:{table.depths[number]}"' if table.depths else ""
        yield f"\n<tr{depth}>" + "".join(map(_cell, kinds, row, shades)) + "</tr>"


def _cell(kind: str, text: str, shade: float | None) -> str:
    style = "" if shade is None else ' style="background:{};color:{}"'.format(*shade_colour(shade))
    if len(text) > _LONG:
        kind += " long"
    return f'<td class="{kind}"{style}>{escaped(text)}</td>'


def warning(text: str) -> str:
    return f'<p class="warning">{escaped(text)}</p>'


def preformatted(lines: Iterable[str]) -> str:
    return "<pre>" + "\n".join(map(escaped, lines)) + "</pre>"


def figure(chart: Chart) -> str:
    """A chart's place on the page, with the specification that the page's script draws there."""
    spec = vega.to_spec(chart, on_page=True)
    # A `<` in JSON could close the script, so it is written as an escape.
    data = json.dumps(spec, separators=(",", ":")).replace("<", "\\u003c")
    note = block(Words(chart.note, aside=True)) if chart.note else ""
    width = vega.least_width(chart)
    return (
        f'<figure id="{escaped(chart.name)}"><figcaption>{escaped(chart.title)}</figcaption>'
        f'<div class="scrolls"><div class="chart" style="min-width:{width}px"></div>'
        f'</div>{note}<script type="application/json">{data}</script></figure>'
    )
