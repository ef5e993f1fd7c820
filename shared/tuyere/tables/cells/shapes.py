"""Groups cells by shape. A cell's shape is its text with each digit replaced by 1.

A million numbers or times have only a few shapes. So the parsing rules run once for each shape, and Arrow does the
work for each cell.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tuyere.tables.grid import Ints, distinct


def find_shapes(cells: pa.StringArray) -> tuple[list[str], Ints]:
    """
    >>> find_shapes(pa.array(["4.5", "Bad", "0.7"]))
    (['1.1', 'Bad'], array([0, 1, 0], dtype=int32))
    """
    _, offsets, text = cells.buffers()
    characters = np.frombuffer(text or b"", np.uint8)
    digits = characters - np.uint8(ord("0"))  # any other character gives 10 or more
    shaped = pa.py_buffer(characters - (digits - np.uint8(1)) * (digits < 10))
    return distinct(pa.StringArray.from_buffers(len(cells), offsets, shaped, offset=cells.offset))


def byte_table(cells: pa.StringArray) -> NDArray[np.uint8]:
    """View one or more cells of one shape as a table of bytes, with a row for each cell.

    >>> byte_table(pa.array(["a", "bc", "de"])[1:]).tolist()
    [[98, 99], [100, 101]]
    """
    _, offsets, text = cells.buffers()
    first, last = np.frombuffer(offsets, np.int32)[[cells.offset, cells.offset + len(cells)]]
    return np.frombuffer(text, np.uint8)[first:last].reshape(len(cells), -1)


def take_rows(cells: pa.StringArray, rows: Ints) -> pa.StringArray:
    """Take some rows, which are in order. If they are all the rows, nothing is copied."""
    return cells if len(rows) == len(cells) else cells.take(rows)


def rows_by_code(codes: Ints, count: int) -> Iterator[Ints]:
    """Group the rows by their code, which is an index into a list of `count` items, such as the shapes."""
    if count == 1:
        yield np.arange(len(codes))
    elif count:
        narrow = codes.astype(np.min_scalar_type(count))  # small integers sort in linear time
        yield from np.split(np.argsort(narrow, kind="stable"), np.bincount(codes, minlength=count).cumsum()[:-1])
