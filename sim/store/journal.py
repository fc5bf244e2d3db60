"""Finished work, saved as a run goes, in numbered parts.

Each part holds the counts added since the last, and vouches for the file of trial rows that goes
with it. A damaged part takes all later ones with it, so a cell's trials are always 0 to n.
"""

import hashlib
import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sim.engine.measures import Measure
from sim.store import files
from sim.store.result import TRIALS_FILE
from sim.store.trials import Rows, TrialsWriter

COUNTS_FILE = re.compile(r"unfinished/counts-([0-9]{6,})-([0-9a-f]{16})\.parquet")
_TRIALS_DONE = -1  # in place of a measure

Entry = tuple[int, int, NDArray[Any]]  # a cell, the trials added to it, and their tally


class Journal:
    def __init__(self, folder: Path, saved_measures: Sequence[Measure]) -> None:
        self.folder, self.saved_measures = folder, saved_measures
        self.trial_files: dict[str, str | None] = {}  # with their digests
        self._parts = 0
        self._entries: list[Entry] = []
        self._writer: TrialsWriter | None = None
        self._began = self._saved = time.monotonic()
        self._torn = False  # An interrupt came between a cell's counts and its rows.

    @property
    def has_parts(self) -> bool:
        return self._parts > 0

    def recover(self) -> Iterator[Entry]:
        """The work of the sound parts. All else that a broken run left is removed."""
        for path in sorted(self.folder.glob("unfinished/counts-*.parquet")):
            if name := COUNTS_FILE.fullmatch(f"unfinished/{path.name}"):
                if int(name[1]) == self._parts and (part := self._sound(path, name[2])) is not None:
                    self._parts += 1
                    yield from _entries(part)
                else:
                    path.unlink()
        for path in self.folder.glob("trials/part-*.parquet"):
            trials_name = f"trials/{path.name}"
            if TRIALS_FILE.fullmatch(trials_name) and trials_name not in self.trial_files:
                path.unlink()

    def add(self, rows: Rows, tally: NDArray[Any]) -> None:
        self._torn = True
        if self.saved_measures:
            self._writer = self._writer or TrialsWriter(
                self.folder / self._trials_name(), self.saved_measures
            )
            self._writer.write(rows)
        self._entries.append((rows.cell, len(rows.trials), tally))
        self._torn = False
        # Long runs save less often, so that their parts stay few.
        now = time.monotonic()
        if now - self._saved > min(max((now - self._began) / 20, 0.5), 10):
            self.save()

    def save(self) -> None:
        if self._torn or not self._entries:
            return
        self._torn = True
        data = files.parquet_bytes(_part(self._entries), self.close_trials() or "")
        name = f"unfinished/counts-{self._parts:06}-{hashlib.sha256(data).hexdigest()[:16]}.parquet"
        (self.folder / name).parent.mkdir(exist_ok=True)
        files.write_whole(self.folder / name, data)
        self._parts, self._entries, self._saved = self._parts + 1, [], time.monotonic()
        self._torn = False

    def close_trials(self) -> str | None:
        if self._writer is None:
            return None
        self._writer.close()
        found = self.trial_files[self._trials_name()] = files.digest(self._writer.path)
        self._writer = None
        return found

    def abandon(self) -> None:
        if self._writer is not None:
            self._writer.discard()

    def _trials_name(self) -> str:
        return f"trials/part-{self._parts:06}.parquet"

    def _sound(self, path: Path, expected: str) -> pl.DataFrame | None:
        if (files.digest(path) or "")[:16] != expected:
            return None
        data = path.read_bytes()
        if self.saved_measures:
            found = files.digest(self.folder / self._trials_name())
            if found != pl.read_parquet_metadata(data)["note"]:
                return None
            self.trial_files[self._trials_name()] = found
        return pl.read_parquet(data)


def _part(entries: list[Entry]) -> pl.DataFrame:
    blocks = [
        block for _, n, tally in entries for block in (np.array([[_TRIALS_DONE, 0, n]]), tally)
    ]
    lines = np.concatenate(blocks)
    cells = np.repeat([cell for cell, _, _ in entries], [len(tally) + 1 for _, _, tally in entries])
    return pl.DataFrame(
        {"cell": cells, "measure": lines[:, 0], "value": lines[:, 1], "weight": lines[:, 2]}
    )


def _entries(part: pl.DataFrame) -> Iterator[Entry]:
    cells, lines = part["cell"].to_numpy(), part.drop("cell").to_numpy(order="c")
    starts = np.flatnonzero(lines[:, 0] == _TRIALS_DONE).tolist()
    for start, stop in zip(starts, [*starts[1:], len(lines)], strict=True):
        yield int(cells[start]), int(lines[start, 2]), lines[start + 1 : stop].copy()
