"""Running a study for a command: its progress, its printed result, and where it is saved."""

import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sim.catalog import Study
from sim.cli.flags import given
from sim.cli.process import DONE, NOT_MET, console, print_message, write_data
from sim.errors import ScenarioError
from sim.report.blocks import Block, Layout, Words
from sim.wording import plain

if TYPE_CHECKING:
    import polars as pl

    from sim.execution.progress import Progress
    from sim.store.result import Result

QUIET_SECONDS = 0.5  # Shorter work gets no progress bar.
_MARKDOWN_ROWS = 1000
MARKDOWN_BYTES = 1_000_000  # GitHub drops a step's summary that is over 1 MiB.


def answer(
    study: Study,
    *scenarios: Any,
    format: str,
    csv: Path | None = None,
    saves: bool = True,
    replaces_result: bool = False,
    **options: Any,
) -> int:
    """Run a study, print its result, and return the exit status.

    If `saves` is false, the result is saved only with --out. `replaces_result` is --force for the
    result folder alone.
    """
    from sim.api import ask
    from sim.execution.options import Under
    from sim.store.outputs import check_free

    layout = take_layout(options)
    if csv:
        check_free(csv, options["force"], inputs_of(scenarios))
    options["force"] |= replaces_result
    options["out"] = options["out"] or (Under(Path("results")) if saves else None)
    try:
        with problems_shown(format), progress_bar() as progress:
            result = ask(study, *scenarios, progress=progress, **given(options))
    except KeyboardInterrupt as interrupt:
        if options["out"]:
            interrupt.add_note("Give the same command again to go on.")
        raise
    print_warnings(result)
    show(result, format, layout)
    if result.folder is not None:
        (print if format == "table" else print_message)(plain(f"Saved in {result.folder}"))
    if csv:
        write_spreadsheet(result, csv)
    return DONE if result.info.get("met", True) else NOT_MET


def print_warnings(result: "Result") -> None:
    for warning in result.warnings:
        print_message(f"Warning: {warning}")


def inputs_of(scenarios: Iterable[Any]) -> Iterator[Path]:
    """Every file that a command reads: its scenarios, their includes, and saved results."""
    from sim.api import files_of, open_result
    from sim.scenario.loading.includes import files_read
    from sim.studies.several import files_in

    for scenario in scenarios:
        if isinstance(scenario, list):
            yield from inputs_of(scenario)
        elif isinstance(scenario, Path):
            with suppress(ScenarioError):  # It is no result.
                yield from files_of(open_result(scenario))
            with suppress(ScenarioError):  # The command itself will say what is wrong.
                yield from (read for file in files_in([scenario]) for read in files_read(file))


def take_layout(options: dict[str, Any]) -> Layout:
    """Remove the options that only arrange the output, and return them."""
    return Layout(**{name: options.pop(name) for name in Layout._fields if name in options})


class Markdown:
    """Markdown on standard output, which stops at a size that a CI server's summary can hold."""

    def __init__(self, capped: bool = True) -> None:
        self._room, self._gap = MARKDOWN_BYTES if capped else sys.maxsize, ""

    def write(self, blocks: Iterable[Block]) -> None:
        from sim.report.render.text import to_markdown

        if self._room < 0:
            return
        text, self._gap = (self._gap + to_markdown(blocks)).encode(), "\n"
        if len(text) > self._room:
            whole_lines = text[: self._room].rpartition(b"\n")[0].decode()
            write_data(f"{whole_lines}\n\nThe rest is left out; `--format csv` has every row.\n")
        else:
            write_data(text.decode())
        self._room -= len(text)


@contextmanager
def problems_shown(format: str) -> Iterator[None]:
    """Put bad input in the Markdown too, since that is often read where standard error is not."""
    try:
        yield
    except ScenarioError as error:
        if format == "markdown":
            Markdown().write(problem_blocks(error))
        raise


def problem_blocks(error: ScenarioError) -> list[Block]:
    return [Words(f"Invalid: {problem}") for problem in error.problems]


def show(
    result: "Result", format: str, layout: Layout | None = None, markdown: Markdown | None = None
) -> None:
    """Print a result as --format says. Several results can share a `markdown`."""
    from sim.report import views

    layout = layout or Layout()
    if format in ("json", "csv"):
        if layout.is_chosen:
            print_message(f"--format {format} gives every figure, with a row for each cell.")
        write_rows(result.summary, format)
    elif format == "markdown":
        markdown = markdown or Markdown(capped=not layout.asks_for_grid)
        markdown.write(views.blocks(result, layout._replace(most_rows=_MARKDOWN_ROWS)))
    else:
        from sim.report.render.terminal import print_blocks

        print_blocks(views.blocks(result, layout), console())


def write_rows(rows: "pl.DataFrame | None", format: str) -> None:
    """Print a table as JSON or CSV."""
    import polars as pl

    from sim.report.render.text import to_csv, to_json

    write_data((to_json if format == "json" else to_csv)(pl.DataFrame(rows)))


def write_spreadsheet(result: "Result", path: Path) -> None:
    """The summary as CSV, with the byte-order mark by which Excel knows UTF-8."""
    from sim.report.render.text import to_csv
    from sim.store.outputs import write

    write(path, to_csv(result.summary).encode("utf-8-sig"))
    print_message(f"Wrote {path}")


@contextmanager
def progress_bar() -> Iterator["Progress | None"]:
    """On a terminal, show that long work goes on. The bar pulses until the work reports a total."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.progress import Progress as Bar

    bar = Bar(console=console(stderr=True), transient=True, redirect_stdout=False)
    task, timer = bar.add_task("Working", total=None), threading.Timer(QUIET_SECONDS, bar.start)

    def update(done: float, total: float, stage: str) -> None:
        bar.update(task, completed=done, total=total, description=stage)

    timer.start()
    try:
        yield update
    finally:
        timer.cancel()
        timer.join()
        if bar.live.is_started:
            bar.stop()
