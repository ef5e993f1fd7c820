"""Opens a Parquet file as a grid."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tuyere.errors import InputError
from tuyere.tables import grid
from tuyere.tables.formats.arrow import arrays_to_block, head_rows
from tuyere.tables.grid import HEAD_ROWS, Block, BlockStream, Grid, check_size
from tuyere.tables.reporting import FIRST_DATA_LINE

MAX_UNPACKED_BYTES = 16 * 2**30
MAX_GROUP_BYTES = 2 * 2**30
_MAX_DICTIONARY_BYTES = 2**24


def open_parquet(path: Path) -> Grid:
    with _open(path) as file:
        check_size(file.metadata.num_rows, len(file.schema_arrow))
        sizes = [file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups)]
        if sum(sizes) > MAX_UNPACKED_BYTES or max(sizes, default=0) > MAX_GROUP_BYTES:
            raise InputError(
                f"the file unpacks to over {MAX_UNPACKED_BYTES // 2**30} GB, "
                f"or a row group to over {MAX_GROUP_BYTES // 2**30} GB; split it by period"
            )
        # pandas saves an index that has no name as __index_level_0__.
        names = ["" if name.startswith("__index_level_") else name for name in file.schema_arrow.names]
        first = next(_read_batches(file, HEAD_ROWS), None)
        return Grid(head_rows(names, first), partial(_read_blocks, path), has_header=True)


@contextmanager
def _open(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        texts = _dictionary_columns(pq.read_metadata(path))
        with closing(pq.ParquetFile(path, read_dictionary=texts, pre_buffer=False, buffer_size=2**16)) as file:
            yield file
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError("this Parquet file is damaged, incomplete or encrypted; export it again") from error


def _dictionary_columns(metadata: pq.FileMetaData) -> list[str]:
    """Choose the text columns to read as dictionaries, so that a long text on every row is held once.

    A dictionary keeps every text of its row group, so it does not suit a column of millions of different ones.
    """
    groups = [metadata.row_group(group) for group in range(metadata.num_row_groups)]
    return [
        column.path
        for col, column in enumerate(metadata.schema)
        if column.physical_type == "BYTE_ARRAY"
        and all(group.column(col).total_uncompressed_size <= _MAX_DICTIONARY_BYTES for group in groups)
    ]


def _read_blocks(path: Path, first_line: int, width: int) -> BlockStream:
    with _open(path) as file:
        for block in _read_batches(file, grid.BLOCK_CELLS // max(width, 8) + 1):
            wanted = block if block.lines[0] >= first_line else block.take(np.flatnonzero(block.lines >= first_line))
            yield wanted, (block.lines[-1] - 1) / file.metadata.num_rows


def _read_batches(file: pq.ParquetFile, rows: int) -> Iterator[Block]:
    # One cell of a list can be of any size, so nested columns are not read.
    is_nested = [pa.types.is_nested(field.type) for field in file.schema_arrow]
    flat = [field.name for field in file.schema_arrow if not pa.types.is_nested(field.type)]
    line = FIRST_DATA_LINE
    for batch in file.iter_batches(rows, columns=flat if any(is_nested) else None, use_threads=False):
        if size := batch.num_rows:
            read = iter(batch.columns)
            yield arrays_to_block([pa.repeat("nested", size) if nested else next(read) for nested in is_nested], line)
            line += size
