"""A Parquet file as a grid."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tuyere.errors import InputError
from tuyere.tables import grid
from tuyere.tables.grid import HEAD_ROWS, Block, Grid, check_size
from tuyere.tables.typed import FIRST_LINE, block_of, head_of

MAX_UNPACKED_BYTES = 16 * 2**30
MAX_GROUP_BYTES = 2 * 2**30
_LARGEST_DICTIONARY = 2**24


def open_parquet(path: Path) -> Grid:
    with _opened(path) as file:
        check_size(file.metadata.num_rows, len(file.schema_arrow))
        sizes = [file.metadata.row_group(at).total_byte_size for at in range(file.num_row_groups)]
        if sum(sizes) > MAX_UNPACKED_BYTES or max(sizes, default=0) > MAX_GROUP_BYTES:
            raise InputError(
                f"the file unpacks to over {MAX_UNPACKED_BYTES // 2**30} GB, "
                f"or a row group to over {MAX_GROUP_BYTES // 2**30} GB; split it by period"
            )
        # That is what pandas calls an index with no name.
        names = ["" if name.startswith("__index_level_") else name for name in file.schema_arrow.names]
        return Grid(head_of(names, next(_batches(file, HEAD_ROWS), None)), partial(_blocks, path), headed=True)


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        texts = _repeating_texts(pq.read_metadata(path))
        with closing(pq.ParquetFile(path, read_dictionary=texts, pre_buffer=False, buffer_size=2**16)) as file:
            yield file
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError("this Parquet file is damaged, incomplete or encrypted; export it again") from error


def _repeating_texts(metadata: pq.FileMetaData) -> list[str]:
    """The columns to read as dictionaries, so that a long text on every row is held once.

    A dictionary keeps every text of its row group, so it does not suit a column of millions of different ones.
    """
    groups = [metadata.row_group(at) for at in range(metadata.num_row_groups)]
    return [
        column.path
        for at, column in enumerate(metadata.schema)
        if column.physical_type == "BYTE_ARRAY"
        and all(group.column(at).total_uncompressed_size <= _LARGEST_DICTIONARY for group in groups)
    ]


def _blocks(path: Path, first: int, width: int) -> Iterator[tuple[Block, float]]:
    with _opened(path) as file:
        for block in _batches(file, grid.BLOCK_CELLS // max(width, 8) + 1):
            wanted = block if block.lines[0] >= first else block.take(np.flatnonzero(block.lines >= first))
            yield wanted, (block.lines[-1] - 1) / file.metadata.num_rows


def _batches(file: pq.ParquetFile, rows: int) -> Iterator[Block]:
    fields, line = list(file.schema_arrow), FIRST_LINE
    # One cell of a list can be of any size, so lists and the like are not read.
    flat = [field.name for field in fields if not pa.types.is_nested(field.type)]
    for batch in file.iter_batches(rows, columns=flat if len(flat) < len(fields) else None, use_threads=False):
        if size := batch.num_rows:
            read = iter(batch.columns)
            yield block_of(
                [pa.repeat("nested", size) if pa.types.is_nested(f.type) else next(read) for f in fields], line
            )
            line += size
