"""The binary form of a block, in which Tuyere puts history on the log.

It is `PREFIX`, a line of JSON, the times as int64, and the values row by row as float64. Both are little-endian.
"""

from collections.abc import Iterator

import numpy as np
from pydantic import Field
from pydantic_core import to_json

from tuyere.errors import InputError
from tuyere.messages.binary import VERSION, BinaryHeader, require_valid_times, split_payload
from tuyere.messages.blocks import WITHDRAWN, Block
from tuyere.messages.schemas import MAX_MAGNITUDE, Readings, Time
from tuyere.plant.ids import MAX_TAGS, FurnaceId, TagName

PREFIX = b"tuyere block\n"
_TIME = np.dtype("<i8")
_VALUE = np.dtype("<f8")


class _BlockHeader(BinaryHeader):
    furnace: FurnaceId
    tags: tuple[TagName, ...] = Field(max_length=MAX_TAGS)
    backfill: bool
    valid_until: Time | None

    @property
    def row_bytes(self) -> int:
        return _row_bytes(self.tags)


def encode_block(block: Block) -> bytes:
    return _header(block) + np.asarray(block.times, _TIME).tobytes() + np.asarray(block.values, _VALUE).tobytes()


def split_block(block: Block, max_bytes: int) -> Iterator[Block | Readings]:
    """Yield the rows in blocks that encode to at most `max_bytes`.

    A row that fits in no block is yielded as `Readings`, whose limit on tags does not count the withdrawn ones.
    """
    block = block.select(np.asarray(~np.isnan(block.values).all(axis=0)))
    size = len(_header(block)) + len(block) * _row_bytes(block.tags)
    if size <= max_bytes and len(block.tags) <= MAX_TAGS:
        yield block
    elif len(block) == 1:
        yield from block.to_readings()
    else:
        half = len(block) // 2
        yield from split_block(block.take(slice(half)), max_bytes)
        yield from split_block(block.take(slice(half, None)), max_bytes)


def decode_block(payload: bytes) -> Block:
    """Parse a payload that begins with `PREFIX`. Raises InputError with the reason if any of it is wrong."""
    header, arrays = split_payload(payload, _BlockHeader)
    if len(set(header.tags)) < len(header.tags):
        raise InputError("the block names a tag twice")
    times = np.frombuffer(arrays, _TIME, header.rows)
    values = np.frombuffer(arrays, _VALUE, offset=times.nbytes).reshape(header.rows, len(header.tags))
    require_valid_times(times)
    is_too_large = (np.abs(values) > MAX_MAGNITUDE) & (values != WITHDRAWN)
    if is_too_large.any():
        tag = header.tags[is_too_large.any(axis=0).argmax()]
        raise InputError(f"{tag[:40]!r} has a value beyond ±{MAX_MAGNITUDE:g}")
    return Block(header.furnace, header.tags, times, values, header.backfill, header.valid_until)


def _header(block: Block) -> bytes:
    fields = {
        "version": VERSION,
        "furnace": block.furnace,
        "tags": block.tags,
        "rows": len(block),
        "backfill": block.backfill,
        "valid_until": block.valid_until,
    }
    return PREFIX + to_json(fields) + b"\n"


def _row_bytes(tags: tuple[str, ...]) -> int:
    return _TIME.itemsize + len(tags) * _VALUE.itemsize
