"""Running a study for a command: its progress, its printed result, and where it is saved."""

import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sim.catalog import Study
from sim.cli.options import given
from sim.cli.status import DONE, NOT_MET
from sim.cli.streams import console, print_message, write_data
from sim.errors import ScenarioError
from sim.report.layout import Layout
from sim.wording import plain

if TYPE_CHECKING:
    from sim.execution.progress import Progress
    from sim.store.result import Result

QUIET_SECONDS = 0.5  # Shorter work gets no progress bar.
_MARKDOWN_ROWS = 1000


def answer(
    study: Study,
    *scenarios: Any,
    format: str,
    csv: Path | None = None,
    saves: bool = True,
    **options: Any,
) -> int:
    """Run a study, print its result, and return the exit status.

    If `saves` is false, the result is saved only with --out.
    """
    from sim.api import ask
    from sim.execution.options import Under

    layout = take_layout(options)
    if csv:
        _refuse_an_input(csv, scenarios)
    options["out"] = options["out"] or (Under(Path("results")) if saves else None)
    try:
        with progress_bar() as progress:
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


def _refuse_an_input(csv: Path, scenarios: Iterable[Any]) -> None:
    """A list stands for files and folders."""
    from sim.scenario.loading.includes import files_read
    from sim.studies.scenario_files import files_in

    sources = (s for each in scenarios for s in (files_in(each) if type(each) is list else [each]))
    inputs = (file for source in sources for file in files_read(source) if file.exists())
    if csv.exists() and any(map(csv.samefile, inputs)):
        raise ScenarioError(f"--csv: the scenario includes {csv}; give the result another name")


def take_layout(options: dict[str, Any]) -> Layout:
    """Remove the options that only arrange the output, and return them."""
    return Layout(**{name: options.pop(name) for name in Layout._fields if name in options})


def show(result: "Result", format: str, layout: Layout | None = None) -> None:
    """Print a result in one of the formats of --format."""
    from sim.report import views
    from sim.report.render import text

    layout = layout or Layout()
    if format in ("json", "csv"):
        if layout.is_chosen:
            print_message(f"--format {format} gives every figure, with a row for each cell.")
        write_data((text.to_json if format == "json" else text.to_csv)(result.summary))
    elif format == "markdown":
        layout = layout._replace(most_rows=_MARKDOWN_ROWS)
        write_data(text.to_markdown(views.blocks(result, layout)))
    else:
        from sim.report.render.terminal import print_blocks

        print_blocks(views.blocks(result, layout), console())


def write_spreadsheet(result: "Result", path: Path) -> None:
    """The summary as CSV, with the byte-order mark by which Excel knows UTF-8."""
    from sim.report.render.text import to_csv
    from sim.store.files import write_whole

    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, to_csv(result.summary).encode("utf-8-sig"))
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
