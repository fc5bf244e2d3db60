"""The process's side of a command: its standard streams, and its exit status.

The status tells how the work ended, whether the output goes to a terminal, a pipe or nowhere.
"""

import errno
import io
import logging
import os
import platform
import signal
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, BinaryIO, TextIO

import click

from sim.errors import NotFoundError, ScenarioError
from sim.version import __version__
from sim.wording import plain

if TYPE_CHECKING:
    from rich.console import Console

_READER_GONE = (errno.EPIPE, errno.EINVAL)  # Windows reports a closed pipe as the second.
_MOST_PROBLEMS = 100
DONE, NOT_MET, BAD_INPUT, FAULT, INTERRUPTED = 0, 1, 2, 3, 130

_ctrl_c = threading.Event()


class _Pipe(io.RawIOBase):
    """Drops what is written once its reader, such as `head`, has gone.

    The command then runs to its end, so its exit status is the true one.
    """

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._stream.fileno()

    def write(self, data: Any) -> int:
        try:
            self._stream.write(data)
            self._stream.flush()
        except OSError as error:
            if error.errno not in _READER_GONE:
                raise
        return len(data)


def guarded(stream: TextIO | None) -> TextIO:
    """The standard stream, wrapped so that a closed pipe or an unusual character can't fail it."""
    if stream is None:  # It was closed before we started.
        return open(os.devnull, "w", encoding="utf-8", errors="replace")  # noqa: PTH123
    buffer = stream.buffer if stream.isatty() else io.BufferedWriter(_Pipe(stream.buffer))
    return io.TextIOWrapper(buffer, stream.encoding, "backslashreplace", line_buffering=True)


def console(stderr: bool = False) -> "Console":
    """A Rich console that takes all text literally."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def print_message(message: str) -> None:
    """A line on standard error, with any control characters spelled out."""
    with suppress(OSError):  # There is nowhere left to complain.
        print(plain(message), file=sys.stderr, flush=True)


class Messages(logging.Handler):
    """Prints the library's warnings."""

    def emit(self, record: logging.LogRecord) -> None:
        print_message(record.getMessage())


def write_data(text: str) -> None:
    """Print what is meant for a file or a program: in UTF-8, whatever the console's encoding."""
    if sys.stdout.isatty():
        sys.stdout.write(text)
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode())


def note_ctrl_c() -> None:
    """Remember Ctrl-C, since a library that is being imported may turn it into another error."""

    def interrupt(*_: object) -> None:
        _ctrl_c.set()
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)


def exit_status(work: Callable[[], int | None]) -> int:
    """Do the work, and explain any failure on standard error."""
    try:
        status = work() or DONE
        if status in (DONE, NOT_MET):
            sys.stdout.flush()  # A full disk must not pass for an answer.
    except SystemExit:  # Shell completion ends so.
        raise
    except BaseException as error:  # A panic in Polars is no Exception.
        return explain(error)
    return status


def explain(error: BaseException) -> int:
    """Say what went wrong, and return the exit status that goes with it."""
    if isinstance(error, KeyboardInterrupt | click.Abort) or _ctrl_c.is_set():
        print_message(" ".join(["Interrupted.", *getattr(error, "__notes__", ())]))
        return INTERRUPTED
    if isinstance(error, click.exceptions.Exit):
        return error.exit_code
    if isinstance(error, click.ClickException):
        error.show()
        return BAD_INPUT
    if isinstance(error, ScenarioError):
        for problem in error.problems[:_MOST_PROBLEMS]:
            print_message(str(problem))
        if len(error.problems) > _MOST_PROBLEMS:
            print_message(f"... and {len(error.problems) - _MOST_PROBLEMS:,} more problems")
        return NOT_MET if isinstance(error, NotFoundError) else BAD_INPUT
    if isinstance(error, MemoryError):
        print_message("out of memory")
    elif isinstance(error, OSError):
        print_message(str(error))
    else:
        _report_bug(error)
    return FAULT


def _report_bug(error: BaseException) -> None:
    cause = traceback.format_exception_only(error)[0].strip().split("\n")[0][:200]
    print_message(f"Wildkeep failed unexpectedly ({cause}).")
    setting = f"Wildkeep {__version__}, Python {platform.python_version()}, {platform.platform()}"
    details = f"{setting}\n{sys.argv}\n\n{''.join(traceback.format_exception(error))}"
    try:
        handle, path = tempfile.mkstemp(prefix="wildkeep-error-", suffix=".txt")
        with os.fdopen(handle, "w", encoding="utf-8", errors="backslashreplace") as file:
            file.write(details)
    except OSError:
        print(details, file=sys.stderr)
    else:
        print_message(f"The details, for a bug report, are in {path}")
