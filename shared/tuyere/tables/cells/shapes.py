"""Groups cells by shape. A cell's shape is its text with each digit replaced by 1.

A million numbers or times have only a few shapes. So the parsing rules run once for each shape, and Arrow does the
work for each cell.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from tuyere.tables.grid import Ints, distinct

_DIGITS_TO_ONES = bytes.maketrans(b"0123456789", b"1" * 10)


def find_shapes(cells: pa.StringArray) -> tuple[list[str], Ints]:
    """
    >>> find_shapes(pa.array(["4.5", "Bad", "0.7"]))
    (['1.1', 'Bad'], array([0, 1, 0], dtype=int32))
    """
    _, offsets, text = cells.buffers()
    shaped = pa.py_buffer(text.to_pybytes().translate(_DIGITS_TO_ONES) if text else b"")
    return distinct(pa.StringArray.from_buffers(len(cells), offsets, shaped, offset=cells.offset))


def rows_by_code(codes: Ints, count: int) -> Iterator[Ints]:
    """Group the rows by their code, which is an index into a list of `count` items, such as the shapes."""
    if count == 1:
        yield np.arange(len(codes))
    elif count:
        narrow = codes.astype(np.min_scalar_type(count))  # small integers sort in linear time
        yield from np.split(np.argsort(narrow, kind="stable"), np.bincount(codes, minlength=count).cumsum()[:-1])
