"""Stream a row a trial to one Parquet file, in bounded memory."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.engine.measures import Measure, Outcome
from sim.store import files

ROW_GROUP = 1 << 18
OUTCOMES = [outcome.name.lower() for outcome in Outcome] + ["failure", "success"]
_FLAGS = (Measure.SUCCESS, Measure.UNHURT)


class Rows(NamedTuple):
    cell: int
    trials: range
    measures: Mapping[Measure, NDArray[Any]]


class TrialsWriter:
    def __init__(self, path: Path, measures: Sequence[Measure]) -> None:
        import pyarrow.parquet as pq

        self.path, self.measures = path, [m for m in measures if m != Measure.OUTCOME]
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


def trials_table(rows: Rows, measures: Sequence[Measure]) -> Any:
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
        kind = np.dtype(np.bool_ if measure in _FLAGS else np.int64)
        absent = measure not in found
        values = (
            pa.nulls(count, pa.from_numpy_dtype(kind)) if absent else found[measure].astype(kind)
        )
        columns[measure.name.lower()] = values
    return pa.table(columns)
