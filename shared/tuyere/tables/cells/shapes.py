"""Cells by their shape, which is the cell with each digit as 1.

A million numbers or times have a handful of shapes. So the rules for reading them run once a shape, and what
is done for each cell is left to Arrow.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from tuyere.tables.grid import Ints, distinct

_AS_ONES = bytes.maketrans(b"0123456789", b"1" * 10)


def shapes(cells: pa.StringArray) -> tuple[list[str], Ints]:
    """
    >>> shapes(pa.array(["4.5", "Bad", "0.7"]))
    (['1.1', 'Bad'], array([0, 1, 0], dtype=int32))
    """
    _, offsets, text = cells.buffers()
    shaped = pa.py_buffer(text.to_pybytes().translate(_AS_ONES) if text else b"")
    return distinct(pa.StringArray.from_buffers(len(cells), offsets, shaped, offset=cells.offset))


def groups(codes: Ints, number: int) -> Iterator[Ints]:
    """For each code from 0 up to `number`, where it occurs."""
    if number == 1:
        yield np.arange(len(codes))
    elif number:
        narrow = codes.astype(np.min_scalar_type(number))  # small integers sort in linear time
        yield from np.split(np.argsort(narrow, kind="stable"), np.bincount(codes, minlength=number).cumsum()[:-1])
