"""Files that appear whole or not at all, and that can be told from damaged ones."""

import hashlib
import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from sim.errors import FaultError

PARTIAL = ".wildkeep-partial"
_MARK = "wildkeep"  # a key in the metadata of each of our tables
_ROW_GROUP = 1 << 17
_RENAME_PAUSES = (0.01, 0.05, 0.2, 0.5, 1, 2)  # in seconds


def digest(path: Path) -> str | None:
    """The file's SHA-256, or None if it can't be read."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def partial(path: Path) -> Path:
    """Where a file is written until it is whole."""
    return path.with_name(f".{path.name}{PARTIAL}")


def publish(path: Path) -> None:
    """Give the partial file its real name, once its bytes are safely on the disk."""
    with partial(path).open("rb+") as file:
        os.fsync(file.fileno())
    for pause in _RENAME_PAUSES:
        try:
            partial(path).replace(path)
            return
        except PermissionError:  # Windows refuses while a virus scanner has either file open.
            time.sleep(pause)
    partial(path).replace(path)


def write_whole(path: Path, data: Any) -> None:
    try:
        partial(path).write_bytes(data)
        if path.is_file():
            shutil.copymode(path, partial(path))
        publish(path)
    finally:
        partial(path).unlink(missing_ok=True)


def parquet_bytes(table: pl.DataFrame, note: str = "") -> Any:
    """The table as a Parquet file, marked as ours, with a note in its metadata."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    def arrow(rows: pl.DataFrame) -> Any:
        converted = rows.to_arrow(compat_level=pl.CompatLevel.oldest())
        return converted.replace_schema_metadata({_MARK: "table", "note": note})

    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(sink, arrow(table.clear()).schema, compression="zstd") as writer:
        for rows in table.iter_slices(_ROW_GROUP):  # Converting copies, so not all at once.
            writer.write_table(arrow(rows))
    return sink.getvalue()


def is_marked(path: Path) -> bool:
    """Whether this is a table that `parquet_bytes` made."""
    footer = _footer(path)
    return footer is not None and _MARK.encode() in (footer.metadata or {})


def is_unmarked_summary(path: Path) -> bool:
    """Whether this is a summary from the first release, which didn't mark its tables."""
    footer = _footer(path)
    if footer is None or is_marked(path) or not footer.created_by.startswith("parquet-cpp-arrow"):
        return False
    return {"method", "trials"} <= set(footer.schema.names)


def _footer(path: Path) -> Any:
    """None unless the file is there, and is Parquet."""
    if not path.is_file():
        return None
    import pyarrow.parquet as pq

    try:
        with path.open("rb") as file:
            return pq.read_metadata(file)
    except (OSError, ValueError):
        return None


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other runs out. The system drops the lock when its process dies, however it dies."""
    if sys.platform == "win32":
        import msvcrt

        handle = os.open(folder / ".wildkeep-lock", os.O_CREAT | os.O_RDWR)
    else:
        import fcntl

        handle = os.open(folder, os.O_RDONLY)
    try:
        try:
            if sys.platform == "win32":
                msvcrt.locking(handle, msvcrt.LK_NBLCK, 1)
            else:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise FaultError(f"another run is writing to {folder}; let it finish first") from None
        yield
    finally:
        os.close(handle)
