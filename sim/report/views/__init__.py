"""How each study is shown. A study's module has its tables and its charts."""

from collections.abc import Iterator
from importlib import import_module
from typing import Protocol, cast

from sim.catalog import STUDIES
from sim.errors import ScenarioError, quoted
from sim.report.blocks import Block, Layout, Title, Words
from sim.report.charts import Chart
from sim.report.provenance import footer
from sim.store.result import Result


class View(Protocol):
    """What the module of each study provides."""

    def tables(self, result: Result, layout: Layout) -> Iterator[Block]: ...

    def charts(self, result: Result, layout: Layout) -> Iterator[Chart]: ...


def blocks(result: Result, layout: Layout) -> list[Block]:
    """The whole answer: its title, its findings, its tables, and what it rests on."""
    title, findings = Title(result.info["title"]), map(Words, result.findings)
    return [title, *findings, *tables(result, layout), *footer(result)]


def tables(result: Result, layout: Layout) -> list[Block]:
    return list(_view(result, layout).tables(result, layout))


def charts(result: Result, layout: Layout) -> list[Chart]:
    return list(_view(result, layout).charts(result, layout))


def _view(result: Result, layout: Layout) -> View:
    command = result.info["command"]
    if command not in STUDIES:
        raise ScenarioError(f"a result of {quoted(command)} needs a newer Wildkeep")
    if layout.is_chosen and not (STUDIES[command].has_cells and result.info["axes"]):
        raise ScenarioError("--rows, --columns and --figure need a sweep, of run, pool or tune")
    return cast(View, import_module(STUDIES[command].view))
