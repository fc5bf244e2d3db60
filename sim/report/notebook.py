"""What a `Result` offers in Python: its report, its charts, and its display in a notebook."""

import base64
import os
from pathlib import Path
from typing import Any

import vl_convert

from sim.report import page, views
from sim.report.blocks import Words
from sim.report.charts import Chart
from sim.report.footer import footer
from sim.report.layout import PAGE, Layout
from sim.report.render import html, vega
from sim.store.result import Result

_MOST_CHARTS = 12  # A notebook keeps every picture in its file.


def write_report(result: Result, path: str | os.PathLike[str]) -> Path:
    """Write the page that `sim report` writes."""
    return next(page.write_report(result, Path(path)))


def altair_charts(result: Result) -> dict[str, Any]:
    """The report's charts, by the names of their image files."""
    return {chart.name: vega.to_altair(chart) for chart in views.charts(result, PAGE)}


def to_html(result: Result) -> str:
    """The charts are pictures, so they show offline and wherever scripts are not run."""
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
