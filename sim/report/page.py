"""A result as one HTML page, as pictures of its charts, or in a notebook."""

import base64
import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from string import Template
from typing import Any, NamedTuple

import vl_convert

from sim.report import provenance, views
from sim.report.blocks import PAGE, Layout, Title, Words
from sim.report.charts import Chart
from sim.report.render import html, vega
from sim.store.outputs import marked_png, marked_svg
from sim.store.result import Result

_MOST_LINES = 400
_MOST_CHARTS = 12  # in a notebook, which keeps every picture in its file


class Sample(NamedTuple):
    """One narrated trial."""

    noun: str  # such as "fight"
    source: str  # which trial it is
    lines: list[str]


def page_html(result: Result, layout: Layout, sample: Sample | str | None) -> str:
    """The whole report. `sample` is a narrated trial, or the reason why none can be shown."""
    body = [*answer_html(result, layout), *_sample(sample), *_how_to_reproduce(result)]
    template = Template((files(__package__) / "template.html").read_text("utf-8"))
    title = html.escaped(result.info["title"])
    return template.substitute(title=title, body="\n".join(body), vega=vega_script())


def pictures(result: Result, layout: Layout) -> Iterator[tuple[str, bytes]]:
    """Each chart as PNG and as SVG, with the name of its file."""
    for chart in views.charts(result, layout):
        spec = vega.to_spec(chart)
        name = re.sub(r"[^\w .-]", "_", chart.name)  # A step's name may have any character.
        yield f"{name}.png", marked_png(vl_convert.vegalite_to_png(spec, scale=2))
        yield f"{name}.svg", marked_svg(vl_convert.vegalite_to_svg(spec))


def altair_charts(result: Result) -> dict[str, Any]:
    """The report's charts, by the names of their image files."""
    return {chart.name: vega.to_altair(chart) for chart in views.charts(result, PAGE)}


def notebook_html(result: Result) -> str:
    """A result in a notebook. Its charts are pictures, which show offline and without scripts."""
    charts = views.charts(result, PAGE)
    parts = [f"<h2>{html.escaped(result.info['title'])}</h2>"]
    parts += [html.block(Words(finding)) for finding in result.findings]
    parts += map(html.warning, result.warnings)
    parts += map(_picture, charts[:_MOST_CHARTS])
    if len(charts) > _MOST_CHARTS:
        parts.append(html.block(Words(f"`.charts` has all {len(charts)} charts.", aside=True)))
    parts += map(html.block, [*views.tables(result, Layout()), *provenance.footer(result)])
    return "\n".join(parts)


def _picture(chart: Chart) -> str:
    svg = vl_convert.vegalite_to_svg(vega.to_spec(chart))
    source = f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
    return f'<p><img alt="{html.escaped(chart.title)}" src="{source}"></p>'


@cache
def vega_script() -> str:
    """Vega itself, so that the page needs no network."""
    return vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;")


def answer_html(result: Result, layout: Layout) -> Iterator[str]:
    """The findings, the warnings, the charts and the tables."""
    yield from (html.block(Words(finding)) for finding in result.findings)
    yield from map(html.warning, result.warnings)
    yield from map(html.figure, views.charts(result, layout))
    if tables := list(views.tables(result, layout)):
        yield from map(html.block, [Title("Tables"), *tables])


def _sample(sample: Sample | str | None) -> Iterator[str]:
    if isinstance(sample, str):
        yield html.block(Words(f"No trial can be shown: {sample}.", aside=True))
    elif sample:
        lines = list(sample.lines)
        if len(lines) > _MOST_LINES:
            lines[_MOST_LINES:-1] = ["... `sim replay` tells the rest ..."]
        yield html.block(Title(f"A sample {sample.noun}"))
        yield html.block(Words(sample.source, aside=True))
        yield html.preformatted(lines)


def _how_to_reproduce(result: Result) -> Iterator[str]:
    info = result.info
    made = f"Made by Wildkeep {info['versions']['wildkeep']}, engine {info['engine_version']}."
    blocks = [Title("To reproduce this"), *provenance.footer(result), Words(made, aside=True)]
    yield from map(html.block, blocks)
    yield html.preformatted([provenance.command(info)])
    for name, text in provenance.scenario_files(info).items():
        yield html.preformatted([f"# {name}", *text.rstrip("\n").split("\n")])
