"""A wide table as Parquet, with a row group for each piece."""

import json
from collections.abc import Generator, Sequence
from itertools import chain

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from tuyere.exports.chunks import ChunkBuffer
from tuyere.plant.steps import format_step
from tuyere.storage.history.wide import WideTable


def describe(table: WideTable, labels: Sequence[str] | None = None) -> dict[str, object]:
    """Return what a file's metadata, and a DataFrame's `attrs`, say of the table."""
    names = [column.name for column in table.columns]
    return {
        "furnace": table.entry.id,
        "source": table.entry.source.value,
        "start": table.span.start.astimezone(table.entry.calendar.zone).isoformat(),
        "end": table.span.end.astimezone(table.entry.calendar.zone).isoformat(),
        "step": format_step(table.step),
        "units": {column.name: column.unit for column in table.columns if column.unit},
        "labels": dict(zip(names, labels or [column.label for column in table.columns], strict=True)),
    }


def parquet_chunks(table: WideTable, labels: Sequence[str] | None) -> Generator[bytes]:
    pieces = map(_to_arrow, table.pieces())
    first = next(pieces)
    # pandas gives what is under this key as `attrs`.
    schema = first.schema.with_metadata({**first.schema.metadata, "PANDAS_ATTRS": json.dumps(describe(table, labels))})
    buffer = ChunkBuffer()
    with pq.ParquetWriter(buffer, schema) as writer:
        for piece in chain([first], pieces):
            writer.write_table(piece)
            yield buffer.take()
    yield buffer.take()


def _to_arrow(piece: pd.DataFrame) -> pa.Table:
    """The index comes last from pandas, and is moved to the front."""
    columns = pa.Table.from_pandas(piece, preserve_index=True, nthreads=1)
    return columns.select([piece.shape[1], *range(piece.shape[1])])
