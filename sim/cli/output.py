"""Results go to standard output; progress and warnings go to standard error."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sim.wording import plain

if TYPE_CHECKING:
    from rich.console import Console

    from sim.store.result import Result

QUIET_SECONDS = 1  # A shorter run gets no progress bar.


def console(stderr: bool = False) -> "Console":
    from rich.console import Console

    class Plain(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError

    return Plain(stderr=stderr, markup=False, emoji=False, highlight=False)


def print_message(message: str) -> None:
    """A line on standard error, with any control characters spelled out."""
    print(plain(message), file=sys.stderr, flush=True)


class Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print_message(record.getMessage())


def write_data(text: str) -> None:
    """What is meant for a file or a program is UTF-8, whatever the console's encoding."""
    if sys.stdout.isatty():
        sys.stdout.write(text)
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode())


def show(result: "Result", format: str) -> None:
    from sim.report import views
    from sim.report.layout import Layout
    from sim.report.render import text

    if format in ("json", "csv"):
        write_data((text.to_json if format == "json" else text.to_csv)(result.summary))
    elif format == "markdown":
        write_data(text.to_markdown(views.blocks(result, Layout(most_rows=1000))))
    else:
        from sim.report.render.terminal import print_blocks

        print_blocks(views.blocks(result, Layout()), console())


def carry_out(
    study: Callable[..., "Result"], *scenarios: Any, format: str, saves: bool = True, **options: Any
) -> "Result":
    """Run a study, print it, and say where it is saved."""
    from sim.study.execution.options import Under

    options["out"] = options["out"] or (Under(Path("results")) if saves else None)
    with progress_bar():
        result = study(*scenarios, **options)
    show(result, format)
    if result.folder is not None:
        (print if format == "table" else print_message)(plain(f"Saved in {result.folder}"))
    return result


@contextmanager
def progress_bar() -> Iterator[None]:
    """Appears only on a terminal."""
    from sim.study.execution.workers import progress

    began, bars = time.monotonic(), list[Any]()

    def update(done: float, total: float) -> None:
        if not bars and time.monotonic() - began > QUIET_SECONDS and done < total:
            from rich.progress import Progress

            bar = Progress(console=console(stderr=True), transient=True, redirect_stdout=False)
            bars.append(stack.enter_context(bar))
            bars[0].add_task("Rolling")
        if bars:
            bars[0].update(bars[0].task_ids[0], completed=done, total=total)

    with ExitStack() as stack:
        if sys.stderr.isatty():
            stack.callback(progress.reset, progress.set(update))
        yield
