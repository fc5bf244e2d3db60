"""Files that appear whole or not at all, and that can be told from damaged ones."""

import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from sim.errors import FaultError

PARTIAL = ".wildkeep-partial"


def digest(path: Path) -> str | None:
    """None if the file can't be read."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def partial(path: Path) -> Path:
    return path.with_name(f".{path.name}{PARTIAL}")


def publish(path: Path) -> None:
    """Give the partial file its real name, once its bytes are safely on the disk."""
    with partial(path).open("rb+") as file:
        os.fsync(file.fileno())
    partial(path).replace(path)


def write_whole(path: Path, data: Any) -> None:
    try:
        partial(path).write_bytes(data)
        publish(path)
    finally:
        partial(path).unlink(missing_ok=True)


def parquet_bytes(table: pl.DataFrame, note: str | None = None) -> Any:
    import pyarrow as pa
    import pyarrow.parquet as pq

    arrow, sink = table.to_arrow(compat_level=pl.CompatLevel.oldest()), pa.BufferOutputStream()
    if note is not None:
        arrow = arrow.replace_schema_metadata({"note": note})
    pq.write_table(arrow, sink, compression="zstd")
    return sink.getvalue()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system drops the lock when its process dies, however it dies."""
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
