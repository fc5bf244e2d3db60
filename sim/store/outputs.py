"""The one rule for a file that a user tells us to write, such as a report or a CSV table.

An input is never replaced. A file that Wildkeep wrote is replaced. Any other file is replaced only
with --force. Our files are known by their content, so the rule holds for copies on any machine.
"""

import codecs
import struct
import zlib
from collections.abc import Iterable
from pathlib import Path

from sim.errors import ScenarioError
from sim.store.files import write_whole

_PNG_HEADER = 33  # bytes, before the place where other chunks may go
_PNG_TEXT = b"tEXtSoftware\0Wildkeep"
_SVG_COMMENT = b"<!-- Drawn by Wildkeep -->"
_MARKS = (
    b'<meta name="generator" content="Wildkeep">',
    b'<testsuites name="sim check"',
    _PNG_TEXT,
    _SVG_COMMENT,
)
# CSV has no place for a mark, but each of our summaries has one of these sets of columns.
_OUR_COLUMNS = ({b"method", b"trials"}, {b"change_lo", b"change_hi", b"real"})


def check_free(path: Path, force: bool, inputs: Iterable[Path]) -> None:
    """Raise ScenarioError unless the rule lets us write this file."""
    if path.is_dir():
        raise ScenarioError(f"{path}: this is a folder; give the name of a file")
    if blocking := next((parent for parent in path.parents if parent.is_file()), None):
        raise ScenarioError(f"{blocking}: this is a file, and a folder is needed here")
    if not path.exists():
        return
    if any(each.exists() and path.samefile(each) for each in inputs):
        raise ScenarioError(f"{path}: this file is an input, and is never replaced")
    if not path.is_file():  # such as a device or a pipe
        raise ScenarioError(f"{path}: this is not an ordinary file")
    if not force and not _is_ours(path):
        cause = "Wildkeep did not write this file; give another name, or --force to replace it"
        raise ScenarioError(f"{path}: {cause}")


def write(path: Path, data: bytes) -> None:
    """Write a file that `check_free` has passed, whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, data)


def marked_png(png: bytes) -> bytes:
    length, checksum = (struct.pack(">I", n) for n in (len(_PNG_TEXT) - 4, zlib.crc32(_PNG_TEXT)))
    return png[:_PNG_HEADER] + length + _PNG_TEXT + checksum + png[_PNG_HEADER:]


def marked_svg(svg: str) -> bytes:
    return svg.encode().replace(b">", b">" + _SVG_COMMENT, 1)


def _is_ours(path: Path) -> bool:
    """Whether Wildkeep wrote this file. An empty one counts, since nothing can be lost."""
    with path.open("rb") as file:
        start = file.read(1 << 16)
    if start.startswith(codecs.BOM_UTF8):
        header = start.removeprefix(codecs.BOM_UTF8).partition(b"\n")[0]
        # A spreadsheet that saves our table, perhaps with the user's notes, ends lines with CR LF.
        return b"\r" not in header and any(c <= set(header.split(b",")) for c in _OUR_COLUMNS)
    return not start or any(mark in start[:1000] for mark in _MARKS)
