"""Stream a row a trial to one Parquet file, in bounded memory."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.engine.measures import Measure, MeasureInfo, Outcome
from sim.store import files

ROW_GROUP = 1 << 18
OUTCOMES = [outcome.name.lower() for outcome in Outcome] + ["failure", "success"]


class Rows(NamedTuple):
    """Some trials of one cell: the values of each measure, by its code."""

    cell: int
    trials: range
    measures: Mapping[int, NDArray[Any]]


class TrialsWriter:
    """The file gets its name only when it is closed."""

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
    """Whole numbers are 64 bits wide, since Polars lets sums of narrower ones wrap."""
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
