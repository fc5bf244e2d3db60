"""Finished work, saved in numbered parts as a run goes, so that the run can be resumed.

Each part holds the sums added since the last one, and the digest of the file of trial rows that
goes with it. When a part is damaged, all later ones are dropped too, so the journal has no gap.
"""

import hashlib
import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sim.engine.measures import Measure, MeasureInfo, Outcome
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.stack import Stack
from sim.store import files
from sim.store.result import TRIALS_FILE

COUNTS_FILE = re.compile(r"unfinished/counts-([0-9]{6,})-([0-9a-f]{16})\.parquet")
ROW_GROUP = 1 << 18
OUTCOMES = [outcome.name.lower() for outcome in Outcome] + ["failure", "success"]
_MOST_WAITING_BYTES = 4 << 20  # Saving copies them several times.


class Rows(NamedTuple):
    """Some trials of one cell: the values of each measure, by its code."""

    cell: int
    trials: range
    measures: Mapping[int, NDArray[Any]]


class Entry(NamedTuple):
    """The same trials of some units of work."""

    call: int  # which of the study's calls to its driver asked for them
    units: Array
    trials: int
    sums: Stack
    topped: Sequence[str] = ()  # the counters that reached their limit


class Journal:
    """The saved work of one run. Trials are saved row by row too, if any measures are named."""

    def __init__(self, folder: Path, saved_measures: Sequence[MeasureInfo] = ()) -> None:
        self.folder, self.saved_measures = folder, saved_measures
        self.trial_files: dict[str, str] = {}  # with their digests
        self._parts = 0
        self._waiting: list[Entry] = []
        self._waiting_bytes = 0
        self._recovered: Iterator[Entry] = iter(())
        self._next_recovered: Entry | None = None
        self._writer: TrialsWriter | None = None
        self._began = self._saved = time.monotonic()
        self._torn = False  # An interrupt came between a unit's sums and its rows.

    @property
    def has_parts(self) -> bool:
        return self._parts > 0

    def recover(self) -> int:
        """Keep the sound parts for `replay`, remove all else, and count their trials."""
        sound = []
        for path in sorted(self.folder.glob("unfinished/counts-*.parquet")):
            if name := COUNTS_FILE.fullmatch(f"unfinished/{path.name}"):
                if int(name[1]) == self._parts and self._is_sound(path, name[2]):
                    self._parts += 1
                    sound.append(path)
                else:
                    path.unlink()
        for path in self.folder.glob("trials/part-*.parquet"):
            trials_name = f"trials/{path.name}"
            if TRIALS_FILE.fullmatch(trials_name) and trials_name not in self.trial_files:
                path.unlink()
        self._recovered = (entry for path in sound for entry in _entries(path))
        self._next_recovered = next(self._recovered, None)
        counts = (pl.read_parquet(path.read_bytes(), columns=["trials", "units"]) for path in sound)
        return sum(int((part["trials"] * part["units"].list.len()).sum()) for part in counts)

    def replay(self, call: int) -> Iterator[Entry]:
        """The recovered entries of one call. Calls must come in their first order."""
        while self._next_recovered is not None and self._next_recovered.call == call:
            yield self._next_recovered
            self._next_recovered = next(self._recovered, None)

    def add(self, entry: Entry, rows: Iterable[Rows]) -> None:
        self._torn = True
        if self.saved_measures:
            self._writer = self._writer or TrialsWriter(
                self.folder / self._trials_name(), self.saved_measures
            )
            for each in rows:
                self._writer.write(each)
        self._waiting.append(entry)
        self._waiting_bytes += entry.sums.lines.nbytes
        self._torn = False
        # Long runs save less often, so that their parts stay few.
        now = time.monotonic()
        overdue = now - self._saved > min(max((now - self._began) / 20, 0.5), 10)
        if overdue or self._waiting_bytes > _MOST_WAITING_BYTES:
            self.save()

    def save(self) -> None:
        """Write what has been added since the last part as a new one."""
        if self._torn or not self._waiting:
            return
        self._torn = True
        data = files.parquet_bytes(_part(self._waiting), note=self._close_trials())
        name = f"unfinished/counts-{self._parts:06}-{hashlib.sha256(data).hexdigest()[:16]}.parquet"
        (self.folder / name).parent.mkdir(exist_ok=True)
        files.write_whole(self.folder / name, data)
        self._parts, self._saved = self._parts + 1, time.monotonic()
        self._waiting, self._waiting_bytes = [], 0
        self._torn = False

    def abandon(self) -> None:
        """Drop the trial rows that were added since the last part was saved."""
        if self._writer is not None:
            self._writer.discard()

    def _close_trials(self) -> str:
        """Finish the file of trial rows, and return its digest. That is empty if there is none."""
        if self._writer is None:
            return ""
        self._writer.close()
        found = self.trial_files[self._trials_name()] = files.digest(self._writer.path) or ""
        self._writer = None
        return found

    def _trials_name(self) -> str:
        return f"trials/part-{self._parts:06}.parquet"

    def _is_sound(self, path: Path, expected: str) -> bool:
        if (files.digest(path) or "")[:16] != expected:
            return False
        if self.saved_measures:
            found = files.digest(self.folder / self._trials_name())
            if found is None or found != pl.read_parquet_metadata(path.read_bytes())["note"]:
                return False
            self.trial_files[self._trials_name()] = found
        return True


def _part(entries: list[Entry]) -> pl.DataFrame:
    calls, units, trials, sums, topped = zip(*entries, strict=True)
    return pl.DataFrame(
        {
            "call": calls,
            "units": [numbers.tolist() for numbers in units],
            "trials": trials,
            "sizes": [stack.sizes.tolist() for stack in sums],
            "dtype": [stack.lines.dtype.str for stack in sums],
            "width": [stack.lines.shape[1] for stack in sums],
            "lines": [stack.lines.tobytes() for stack in sums],
            "topped": pl.Series(list(map(list, topped)), dtype=pl.List(pl.String)),
        }
    )


def _entries(path: Path) -> Iterator[Entry]:
    part = pl.read_parquet(path.read_bytes())
    for call, units, trials, sizes, dtype, width, data, topped in part.rows():
        lines = np.frombuffer(data, dtype).reshape(-1, width)
        yield Entry(call, np.array(units), trials, Stack(lines, np.array(sizes)), topped)


class TrialsWriter:
    """Streams a row for each trial to a Parquet file, which gets its name once it is closed."""

    def __init__(self, path: Path, measures: Sequence[MeasureInfo]) -> None:
        import pyarrow.parquet as pq

        self.path, self.measures = path, [m for m in measures if m.kind != "outcome"]
        self.waiting: list[Any] = []
        self.rows_waiting = 0
        schema = trials_table(Rows(0, range(0), {}), self.measures).schema
        path.parent.mkdir(exist_ok=True)
        self.file = files.partial(path).open("wb")
        self.writer = pq.ParquetWriter(self.file, schema, **writer_options(schema.names))

    def write(self, rows: Rows) -> None:
        self.waiting.append(trials_table(rows, self.measures))
        self.rows_waiting += len(rows.trials)
        if self.rows_waiting >= ROW_GROUP:
            self._write_group()

    def close(self) -> None:
        self._write_group()
        self.writer.close()
        self.file.close()
        files.publish(self.path)

    def discard(self) -> None:
        for close in (self.writer.close, self.file.close):
            with suppress(OSError, ValueError):
                close()
        self.writer.is_open = False
        files.partial(self.path).unlink(missing_ok=True)

    def _write_group(self) -> None:
        import pyarrow as pa

        if self.waiting:
            self.writer.write_table(pa.concat_tables(self.waiting))
        self.waiting, self.rows_waiting = [], 0


def writer_options(columns: Sequence[str]) -> dict[str, Any]:
    return {
        "compression": "zstd",
        "use_dictionary": [name for name in columns if name not in ("cell", "trial")],
        "column_encoding": dict.fromkeys(("cell", "trial"), "DELTA_BINARY_PACKED"),
        "write_statistics": ["cell", "trial"],
        "store_schema": False,  # So that readers see `outcome` as plain text.
    }


def trials_table(rows: Rows, measures: Sequence[MeasureInfo]) -> Any:
    """The rows as an Arrow table. Its numbers have 64 bits, as Polars lets narrower sums wrap."""
    import pyarrow as pa

    count, found = len(rows.trials), rows.measures
    if Measure.OUTCOME in found:
        codes = pa.array(found[Measure.OUTCOME].astype(np.int8))
    elif Measure.SUCCESS in found:
        codes = pa.array(found[Measure.SUCCESS].astype(np.int8) + OUTCOMES.index("failure"))
    else:
        codes = pa.nulls(count, pa.int8())
    columns = {
        "cell": np.full(count, rows.cell, np.int64),
        "trial": np.arange(rows.trials.start, rows.trials.stop, dtype=np.int64),
        "outcome": pa.DictionaryArray.from_arrays(codes, OUTCOMES, safe=False),
    }
    for measure in measures:
        kind = np.dtype(np.bool_ if measure.kind == "flag" else np.int64)
        if measure.code in found:
            columns[measure.name] = found[measure.code].astype(kind)
        else:
            columns[measure.name] = pa.nulls(count, pa.from_numpy_dtype(kind))
    return pa.table(columns)
