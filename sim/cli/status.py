"""The one rule for the exit status: it tells how the work ended, whoever reads the output."""

import os
import platform
import signal
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable

import click

from sim.cli.streams import print_message
from sim.errors import NotFoundError, ScenarioError
from sim.version import __version__

DONE, NOT_MET, BAD_INPUT, FAULT, INTERRUPTED = 0, 1, 2, 3, 130
_MOST_PROBLEMS = 100

_ctrl_c = threading.Event()


def note_ctrl_c() -> None:
    """Remember Ctrl-C. A library that it stops in mid-import may raise another error for it."""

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
