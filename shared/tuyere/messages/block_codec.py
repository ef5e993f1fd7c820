"""The binary form of a block, in which Tuyere puts history on the log.

It is `PREFIX`, a line of JSON, the times as int64, and the values row by row as float64. Both are little-endian.
"""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import to_json

from tuyere.durations import to_microseconds
from tuyere.errors import InputError, first_problem
from tuyere.messages.blocks import WITHDRAWN, Block
from tuyere.messages.schemas import EARLIEST, LATEST, MAX_MAGNITUDE, Time
from tuyere.plant.ids import MAX_TAGS, FurnaceId, TagName

PREFIX = b"tuyere block\n"
VERSION = 1
_TIME = np.dtype("<i8")
_VALUE = np.dtype("<f8")


class _BlockHeader(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: Literal[1]
    furnace: FurnaceId
    tags: tuple[TagName, ...] = Field(max_length=MAX_TAGS)
    rows: int = Field(ge=1)
    backfill: bool
    valid_until: Time | None


def encode_block(block: Block) -> bytes:
    return _header(block) + np.asarray(block.times, _TIME).tobytes() + np.asarray(block.values, _VALUE).tobytes()


def split_block(block: Block, max_bytes: int) -> Iterator[Block]:
    """Yield the rows in blocks that encode to at most `max_bytes`. A row is never split, even if it is too large."""
    block = block.select(np.asarray(~np.isnan(block.values).all(axis=0)))
    size = len(_header(block)) + _array_bytes(len(block), len(block.tags))
    if len(block) == 1 or (size <= max_bytes and len(block.tags) <= MAX_TAGS):
        yield block
    else:
        half = len(block) // 2
        yield from split_block(block.take(slice(half)), max_bytes)
        yield from split_block(block.take(slice(half, None)), max_bytes)


def decode_block(payload: bytes) -> Block:
    """Parse a payload that begins with `PREFIX`. Raises InputError with the reason if any of it is wrong."""
    start = payload.find(b"\n", len(PREFIX)) + 1
    header = _parse_header(payload[len(PREFIX) : start])
    expected = _array_bytes(header.rows, len(header.tags))
    if len(payload) - start != expected:
        raise InputError(f"the block has {len(payload) - start:,} bytes of readings, but its header says {expected:,}")
    times = np.frombuffer(payload, _TIME, header.rows, start)
    values = np.frombuffer(payload, _VALUE, offset=start + times.nbytes).reshape(header.rows, len(header.tags))
    if times.min() < to_microseconds(EARLIEST) or times.max() >= to_microseconds(LATEST):
        raise InputError(f"times must be from {EARLIEST.year} to {LATEST.year - 1}")
    is_too_large = (np.abs(values) > MAX_MAGNITUDE) & (values != WITHDRAWN)
    if is_too_large.any():
        tag = header.tags[is_too_large.any(axis=0).argmax()]
        raise InputError(f"{tag[:40]!r} has a value beyond ±{MAX_MAGNITUDE:g}")
    # The copies are aligned in memory, which the payload's arrays need not be.
    return Block(header.furnace, header.tags, times.copy(), values.copy(), header.backfill, header.valid_until)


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


def _parse_header(line: bytes) -> _BlockHeader:
    try:
        header = _BlockHeader.model_validate_json(line)
    except ValidationError as error:
        if error.errors()[0]["loc"] == ("version",):
            raise InputError(f"only block version {VERSION} is understood; upgrade Tuyere") from error
        raise InputError(f"the block's header is wrong: {first_problem(error):.400}") from error
    if len(set(header.tags)) < len(header.tags):
        raise InputError("the block names a tag twice")
    return header


def _array_bytes(rows: int, tags: int) -> int:
    return rows * (_TIME.itemsize + tags * _VALUE.itemsize)
