"""A result as one HTML page, as pictures of its charts, or in a notebook."""

import base64
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import vl_convert

from sim.errors import ScenarioError
from sim.narration.replay import cells_of, tell
from sim.report import reproduce, views
from sim.report.blocks import Title, Words
from sim.report.charts import Chart
from sim.report.footer import footer
from sim.report.layout import PAGE, Layout
from sim.report.render import html, vega
from sim.store.files import write_whole
from sim.store.record import SEVERAL
from sim.store.result import Result

_MOST_LINES = 400
_MOST_CHARTS = 12  # in a notebook, which keeps every picture in its file
_OURS = b'<meta name="generator" content="Wildkeep">'


def write_report(
    result: Result, page: Path, images: Path | None = None, layout: Layout = PAGE
) -> Iterator[Path]:
    """Write the page, and the charts' pictures if `images` names a folder. Yields each file."""
    _check_free(page, images)
    charts = views.charts(result, layout)
    body = [*_answer(result, charts, layout), *_sample(result), *_how_to_reproduce(result)]
    template = Template((files(__package__) / "template.html").read_text("utf-8"))
    title, script = html.escaped(result.info["title"]), _vega_script()
    yield _write(page, template.substitute(title=title, body="\n".join(body), vega=script).encode())
    if images:
        for chart in charts:
            yield from _pictures(chart, images)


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
    parts += map(html.block, [*views.tables(result, Layout()), *footer(result)])
    return "\n".join(parts)


def _picture(chart: Chart) -> str:
    svg = vl_convert.vegalite_to_svg(vega.to_spec(chart))
    source = f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
    return f'<p><img alt="{html.escaped(chart.title)}" src="{source}"></p>'


@cache
def _vega_script() -> str:
    """Vega itself, so that the page needs no network."""
    return vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;")


def _check_free(page: Path, images: Path | None) -> None:
    if page.is_dir():
        raise ScenarioError(f"{page}: this is a folder; give --html the name of a file")
    if page.is_file() and _OURS not in page.read_bytes()[:1000]:
        raise ScenarioError(f"{page}: this is not a report of ours; use another --html")
    if images and images.exists() and not images.is_dir():
        raise ScenarioError(f"{images}: this is a file; give --images a folder")


def _answer(result: Result, charts: list[Chart], layout: Layout) -> Iterator[str]:
    yield from (html.block(Words(finding)) for finding in result.findings)
    yield from map(html.warning, result.warnings)
    yield from map(html.figure, charts)
    yield from map(html.block, [Title("Tables"), *views.tables(result, layout)])


def _sample(result: Result) -> Iterator[str]:
    if result.info["question"] == SEVERAL:
        return
    try:
        cells = cells_of(result.info)
    except ScenarioError as error:
        yield html.block(Words(f"No trial can be shown: {error}.", aside=True))
        return
    seed, noun = result.info["seed"] or 0, result.info["question"].replace("pool", "roll")
    # The first setting that `balance` tries is neither the game as it is nor the one that it found.
    as_written = not cells.axes or result.info["command"] == "balance"
    lines = tell(cells.varied([]) if as_written else cells.first, seed, 0).lines
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:-1] = ["... `sim replay` tells the rest ..."]
    which = "the scenario as written" if as_written else cells.describe(0)
    yield html.block(Title(f"A sample {noun}"))
    yield html.block(Words(f"Trial 0 of seed {seed}, in {which}.", aside=True))
    yield html.preformatted(lines)


def _how_to_reproduce(result: Result) -> Iterator[str]:
    info = result.info
    made = f"Made by Wildkeep {info['versions']['wildkeep']}, engine {info['engine_version']}."
    blocks = [Title("To reproduce this"), *footer(result), Words(made, aside=True)]
    yield from map(html.block, blocks)
    yield html.preformatted([reproduce.command(info)])
    for name, text in reproduce.scenario_files(info).items():
        yield html.preformatted([f"# {name}", *text.rstrip("\n").split("\n")])


def _pictures(chart: Chart, folder: Path) -> Iterator[Path]:
    spec = vega.to_spec(chart)
    yield _write(folder / f"{chart.name}.png", vl_convert.vegalite_to_png(spec, scale=2))
    yield _write(folder / f"{chart.name}.svg", vl_convert.vegalite_to_svg(spec).encode())


def _write(path: Path, data: bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, data)
    return path
