"""Lossless compression of columns of numbers. Raw readings, rollups and aggregates are stored in this form.

Stored data depends on it: a MessagePack list that has each column as a standalone Pcodec file, or no bytes if
it is empty.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from pcodec import ChunkConfig, standalone

# On furnace data, this level is within 2% of the default's size, and twice as quick.
_CONFIG = ChunkConfig(compression_level=4)
# Tags that are read together have the same times and counts, which are then compressed or decompressed only once.
_COLUMNS_CACHED = 128


def compress(columns: Iterable[NDArray[Any]]) -> bytes:
    """Compress columns of integers or floats. They may differ in length."""
    return msgspec.msgpack.encode([_compress_column(column.tobytes(), column.dtype) for column in columns])


def decompress(rows: Iterable[bytes]) -> list[NDArray[Any]]:
    """Return the columns of one or more results of `compress`, each joined end to end.

    >>> decompress([compress([np.array([1, 2]), np.array([0.5])]), compress([np.array([3]), np.array([])])])
    [array([1, 2, 3]), array([0.5])]
    """
    return join_columns(map(decompress_row, rows))


def decompress_row(row: bytes) -> list[NDArray[Any]]:
    """Return the columns of one result of `compress`. They are shared, and must not be changed."""
    return list(map(_decompress_column, msgspec.msgpack.decode(row)))


def join_columns(rows: Iterable[Iterable[NDArray[Any]]]) -> list[NDArray[Any]]:
    return [np.concatenate(column) for column in zip(*rows, strict=True)]


@lru_cache(maxsize=_COLUMNS_CACHED)
def _compress_column(data: bytes, dtype: np.dtype[Any]) -> bytes:
    compressed: bytes = standalone.simple_compress(np.frombuffer(data, dtype), _CONFIG) if data else b""
    return compressed


@lru_cache(maxsize=_COLUMNS_CACHED)
def _decompress_column(compressed: bytes) -> NDArray[Any]:
    column: NDArray[Any] = standalone.simple_decompress(compressed) if compressed else np.empty(0, np.int64)
    return column
