"""The bytes in which a run of verdicts is stored. Unpacking gives back every value exactly.

There are three parts, each compressed with Zstandard, so that a reader unpacks only what it needs.
A change to any of them needs a migration.
"""

import threading
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic_core import from_json, to_json
from zstandard import ZstdCompressor, ZstdDecompressor

from tuyere.plant.states import State

# Steps that are merged take the last of these that any of them has, so that normal hides no other state.
PRECEDENCE = (State.NORMAL, State.WARMING_UP, State.OFF_BLAST, State.INCOMPLETE, State.STALE, State.ALARM)

# An unknown number is NaN, and an unknown flag is -1. `precedence` is the state's place in PRECEDENCE.
SUMMARY = np.dtype(
    [
        ("time", "<i8"),
        ("statistic", "<f8"),
        ("limit", "<f8"),
        ("caution_level", "<f8"),
        ("precedence", "i1"),
        ("alarm", "i1"),
        ("exceeded", "i1"),
        ("caution", "i1"),
    ]
)
Summaries = NDArray[np.void]

# A step's condition, top variable, bad tags and caution cause.
Labels = Sequence[Any]

# Contributions, actual values and expected values: for each of the three, a row for a step and a column for a signal.
Values = NDArray[np.float64]
Rows = Sequence[int]

# The monitor rounds its values, so each is an integer over a power of ten, which takes far fewer bytes than a float.
_DIGITS = 6
_MOST_DECIMALS = np.array([3, 20, 20]).reshape(3, 1, 1)
# In place of its decimals, a value may have one of these marks. One that is not rounded keeps its float's own bits.
_UNKNOWN = 21
_NOT_ROUNDED = 22
_SCALES = np.array([*(float(10**decimals) for decimals in range(_UNKNOWN)), np.nan, np.nan])


class VerdictColumns(NamedTuple):
    """Verdicts of one model, in order of time."""

    summaries: Summaries
    labels: list[Labels]
    values: Values

    def take(self, rows: slice) -> "VerdictColumns":
        return VerdictColumns(self.summaries[rows], self.labels[rows], self.values[:, rows])


class _Zstandard(threading.local):
    """Threads cannot share a context, and making one takes longer than unpacking a block."""

    def __init__(self) -> None:
        self.compress = ZstdCompressor(level=1).compress
        self.decompress = ZstdDecompressor().decompress


_zstandard = _Zstandard()


def pack_summaries(summaries: Summaries) -> bytes:
    """Times are kept as their distance from the last one, which the block's row holds."""
    relative = summaries.copy()
    relative["time"] -= summaries["time"][-1]
    return _zstandard.compress(relative.tobytes())


def unpack_summaries(packed: Iterable[bytes], last_times: NDArray[np.int64] | int) -> Summaries:
    """Unpack any number of blocks into one array. `last_times` has, for each verdict, the last time of its block."""
    summaries = np.frombuffer(bytearray().join(map(_zstandard.decompress, packed)), SUMMARY)
    summaries["time"] += last_times
    return summaries


def pack_labels(labels: list[Labels]) -> bytes:
    return _zstandard.compress(to_json(labels))


def unpack_labels(packed: bytes) -> list[Labels]:
    labels: list[Labels] = from_json(_zstandard.decompress(packed))
    return labels


def pack_values(values: Values) -> bytes:
    """Give each value's decimals, then the lowest byte of each integer, then the next byte, as far as any is used."""
    decimals, integers = _to_decimal(np.ascontiguousarray(values.transpose(0, 2, 1)))
    # The sign goes into the lowest bit, so that a small negative number has no high bytes either.
    unsigned = ((integers << 1) ^ (integers >> 63)).view("<u8").reshape(-1, 1)
    width = (int(unsigned.max(initial=0)).bit_length() + 7) // 8
    return _zstandard.compress(decimals.tobytes() + unsigned.view(np.uint8)[:, :width].T.tobytes())


def unpack_values(
    blocks: Sequence[tuple[bytes, int]], signals: int, rows: Sequence[Rows] | None = None, tables: int = 3
) -> Values:
    """Unpack blocks that have this many signals, each given with its steps, into one array.

    `rows` picks steps from each block. With `tables=1` only the first table, the contributions, is unpacked.
    """
    parts = []
    for number, (packed, steps) in enumerate(blocks):
        unpacked = np.frombuffer(_zstandard.decompress(packed), np.uint8)
        planes = unpacked.reshape(-1 if signals else 1, 3, signals, steps)[:, :tables]
        parts.append(planes[..., rows[number]] if rows else planes)
    decimals = np.concatenate([part[0] for part in parts], axis=-1)
    octets = np.zeros((max(map(len, parts)) - 1, *decimals.shape), np.uint8)
    first = 0
    for part in parts:
        octets[: len(part) - 1, ..., first : first + part.shape[-1]] = part[1:]
        first += part.shape[-1]
    unsigned = np.zeros(decimals.shape, np.uint64)
    for octet in octets[::-1]:
        unsigned <<= 8
        unsigned |= octet
    integers = ((unsigned >> 1) ^ -(unsigned & 1)).view(np.int64)
    values: Values = np.where(decimals == _NOT_ROUNDED, integers.view(np.float64), integers / _SCALES[decimals])
    return values.transpose(0, 2, 1)


def _to_decimal(values: Values) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    bits = values.view(np.int64)
    is_unknown = np.isnan(values)
    usable = np.where(np.abs(values) < 2**53, values, 0)
    magnitudes = np.floor(np.log10(np.abs(usable) + 1e-300))
    decimals = np.minimum(np.maximum(_DIGITS - 1 - magnitudes, 0), _MOST_DECIMALS).astype(np.uint8)
    scales = _SCALES[decimals]
    integers = np.rint(usable * scales).astype(np.int64)
    is_not_rounded = ((integers / scales).view(np.int64) != bits) & ~is_unknown
    decimals[is_unknown] = _UNKNOWN
    decimals[is_not_rounded] = _NOT_ROUNDED
    return decimals, np.where(is_not_rounded, bits, integers)
