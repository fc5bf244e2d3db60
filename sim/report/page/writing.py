"""Put a page together, and write it and its pictures."""

from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from string import Template

import vl_convert

from sim.errors import ScenarioError
from sim.narration.replay import cells_of, tell
from sim.report import views
from sim.report.blocks import Title, Words
from sim.report.page import markup, recipe, study_charts
from sim.report.page.cell_charts import cell_charts
from sim.report.page.marks import Chart
from sim.report.page.sweep_charts import sweep_charts
from sim.scenario.cells import Cell, Cells
from sim.store.files import write_whole
from sim.store.result import Result
from sim.wording import plain

_MOST_ROWS, _MOST_LINES, _IMAGE_WIDTH = 200, 400, 560
_OURS = b'<meta name="generator" content="Wildkeep">'
_EXPORT = "window.vegaEmbed = vegaEmbed;"
_STUDIES = {
    "compare": study_charts.compare_charts,
    "rulings": study_charts.rulings_charts,
    "diff": study_charts.diff_charts,
}


def write_report(result: Result, page: Path, images: Path | None) -> Iterator[Path]:
    """Yields each file once it is written."""
    _check_free(page, images)
    try:
        cells, why_not = cells_of(result.info), ""
    except ScenarioError as error:
        cells, why_not = None, f"No trial can be shown: {error}."
    charts = list(_charts(result, cells.first if cells else None))
    sample = _sample(result, cells) if cells else [markup.block(Words(why_not, aside=True))]
    body = [*_answer(result, charts), *sample, *_recipe(result)]
    template = Template((files(__package__) / "template.html").read_text("utf-8"))
    title, vega = markup.escaped(result.info["title"]), vl_convert.javascript_bundle(_EXPORT)
    yield _write(page, template.substitute(title=title, body="\n".join(body), vega=vega).encode())
    if images:
        for chart in charts:
            yield from _pictures(chart, images)


def _check_free(page: Path, images: Path | None) -> None:
    if page.is_dir():
        raise ScenarioError(f"{page}: this is a folder; give --html the name of a file")
    if page.is_file() and _OURS not in page.read_bytes()[:1000]:
        raise ScenarioError(f"{page}: this is not a report of ours; use another --html")
    if images and images.exists() and not images.is_dir():
        raise ScenarioError(f"{images}: this is a file; give --images a folder")


def _charts(result: Result, cell: Cell | None) -> Iterator[Chart]:
    if result.info["command"] in _STUDIES:
        return _STUDIES[result.info["command"]](result)
    return sweep_charts(result) if result.info["axes"] else cell_charts(result, cell)


def _answer(result: Result, charts: list[Chart]) -> Iterator[str]:
    yield from (markup.block(Words(finding)) for finding in result.findings)
    yield from (f'<p class="warning">{markup.escaped(text)}</p>' for text in result.warnings)
    yield from map(markup.figure, charts)
    yield from map(markup.block, [Title("Tables"), *views.tables(result, _MOST_ROWS)])


def _sample(result: Result, cells: Cells) -> Iterator[str]:
    seed, noun = result.info["seed"] or 0, result.info["question"].replace("pool", "roll")
    lines = tell(cells.first, seed, 0).lines
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:-1] = ["... `sim replay` tells the rest ..."]
    which = cells.describe(0) if cells.axes else "the scenario as written"
    yield markup.block(Title(f"A sample {noun}"))
    yield markup.block(Words(f"Trial 0 of seed {seed}, in {which}.", aside=True))
    yield markup.preformatted(lines)


def _recipe(result: Result) -> Iterator[str]:
    info = result.info
    made = f"Made by Wildkeep {info['versions']['wildkeep']}, engine {info['engine_version']}."
    blocks = [Title("To reproduce this"), *views.footer(result), Words(made, aside=True)]
    yield from map(markup.block, blocks)
    yield markup.preformatted([recipe.command(info)])
    for name, text in recipe.scenario_files(info).items():
        yield markup.preformatted([f"# {name}", *text.rstrip("\n").split("\n")])


def _pictures(chart: Chart, folder: Path) -> Iterator[Path]:
    spec = chart.spec(width=max(_IMAGE_WIDTH, chart.least_width), title=plain(chart.title))
    yield _write(folder / f"{chart.name}.png", vl_convert.vegalite_to_png(spec, scale=2))
    yield _write(folder / f"{chart.name}.svg", vl_convert.vegalite_to_svg(spec).encode())


def _write(path: Path, data: bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, data)
    return path
