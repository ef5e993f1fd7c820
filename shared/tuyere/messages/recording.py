"""Converts a table of history into the messages that a live plant would have sent."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain, pairwise
from typing import Literal
from zlib import crc32

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tuyere.durations import from_microseconds
from tuyere.messages.blocks import Block, Message
from tuyere.messages.record_blocks import RecordBlock
from tuyere.messages.schemas import MAX_ID_LENGTH, Record, ticks
from tuyere.plant.config import Plant
from tuyere.plant.tag_types import Kind, Tag

# Each batch has a fixed cost, and takes memory in line with its cells.
BATCH_ROWS = 20_000
_BATCH_CELLS = 300_000

_RECORD_TYPES: dict[Kind, Literal["lab", "charge"]] = {Kind.LAB: "lab", Kind.CHARGE: "charge"}


def to_message_batches(
    history: pd.DataFrame | Iterable[pd.DataFrame], plant: Plant, furnace: str
) -> Iterator[list[Message]]:
    """Convert a table sorted by time, whole or in pieces, into batches that end with ticks.

    The last batch's ticks are `final`, which closes the step that the table ends in.
    """
    pieces = [history] if isinstance(history, pd.DataFrame) else history
    for rows, next_rows in pairwise(chain(chain.from_iterable(map(split_rows, pieces)), [None])):
        if rows is not None:
            last = rows.index[-1].to_pydatetime()
            yield [*_to_blocks_by_kind(rows, plant, furnace), *ticks(furnace, last, final=next_rows is None)]


def split_rows(rows: pd.DataFrame, size: int = 0) -> Iterator[pd.DataFrame]:
    size = size or min(BATCH_ROWS, _BATCH_CELLS // max(len(rows.columns), 1))
    start = 0
    while start < len(rows):
        # A tick covers its whole instant, so rows of one time stay together.
        stop = int(rows.index.searchsorted(rows.index[min(start + size, len(rows)) - 1], side="right"))
        yield rows.iloc[start:stop]
        start = stop


def observations(rows: pd.DataFrame, plant: Plant, furnace: str) -> Iterator[Block | Record]:
    """Yield the records in some rows, and then a block of the readings. A record is known from its row's time."""
    for block in _to_blocks_by_kind(rows, plant, furnace):
        yield from block if isinstance(block, RecordBlock) else [block]


def _to_blocks_by_kind(rows: pd.DataFrame, plant: Plant, furnace: str) -> Iterator[Block | RecordBlock]:
    readings = [name for name in rows.columns if plant.tag(name).kind is Kind.READING]
    for block in to_blocks(rows.drop(columns=readings), furnace):
        yield to_record_block(block, [plant.tag(name) for name in block.tags])
    yield from to_blocks(rows[readings], furnace)


def to_blocks(rows: pd.DataFrame, furnace: str) -> Iterator[Block]:
    """Yield the rows that have any value as one block, or nothing if none has."""
    times = pd.DatetimeIndex(rows.index).as_unit("us").to_numpy("datetime64[us]").view(np.int64)
    values = np.ascontiguousarray(rows.to_numpy(float))
    is_filled = ~np.isnan(values).all(axis=1)
    if is_filled.any():
        yield Block(furnace, tuple(rows.columns), times[is_filled], values[is_filled])


def to_record_block(block: Block, tags: Sequence[Tag]) -> RecordBlock:
    """Make a record of each value in a block of analyses or charges."""
    times, numbers, columns, values = _cells(block)
    _, firsts, template_numbers = np.unique(numbers * len(tags) + columns, return_index=True, return_inverse=True)
    templates = []
    for cell in firsts.tolist():
        time = from_microseconds(times.item(cell))
        tag = tags[columns[cell]]
        templates.append(make_record(block.furnace, time, str(numbers[cell]), tag, values.item(cell), time))
    return RecordBlock(templates, template_numbers, times, values)


def _cells(block: Block) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]]:
    """Return the time, number, column and value of each cell. A column's values at one time are numbered from 0."""
    known = ~np.isnan(block.values)
    before = known.cumsum(axis=0) - known
    numbers = before - before[block.times.searchsorted(block.times)]
    rows, columns = known.nonzero()
    return block.times[rows], numbers[known], columns, block.values[known]


def make_record(
    furnace: str, time: datetime, row: str, tag: Tag, value: float | None, available_at: datetime | None = None
) -> Record:
    """Make a record of one value. Its id has the tag, so that records of other tags at that time do not replace it."""
    return Record(
        type=_RECORD_TYPES[tag.kind],
        furnace=furnace,
        time=time,
        available_at=available_at,
        id=record_id(f"{row} {tag.name}"),
        values={} if value is None else {tag.name: value},
    )


def record_id(text: str) -> str:
    return text if len(text) <= MAX_ID_LENGTH else f"{text[: MAX_ID_LENGTH - 8]}{crc32(text.encode()):08x}"
