"""Standard output and standard error, whether they lead to a terminal, a pipe or nowhere."""

import errno
import io
import logging
import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any, BinaryIO, TextIO

from sim.wording import plain

if TYPE_CHECKING:
    from rich.console import Console

_READER_GONE = (errno.EPIPE, errno.EINVAL)  # Windows reports a closed pipe as the second.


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
    """A standard stream that no missing reader and no unusual character can make fail."""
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
