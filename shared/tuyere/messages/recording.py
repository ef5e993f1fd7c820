"""Converts a table of history into the messages that a live plant would have sent."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain, pairwise
from typing import Literal, TypeVar
from zlib import crc32

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tuyere.durations import from_microseconds
from tuyere.messages.blocks import Block, Message
from tuyere.messages.record_codec import RecordBlock
from tuyere.messages.schemas import MAX_ID_LENGTH, Record, ticks
from tuyere.plant.config import Plant
from tuyere.plant.tag_types import Kind, Tag

# Each batch has a fixed cost, and takes memory in line with its cells.
BATCH_ROWS = 20_000
_BATCH_CELLS = 300_000

_RECORD_TYPES: dict[Kind, Literal["lab", "charge"]] = {Kind.LAB: "lab", Kind.CHARGE: "charge"}

_Other = TypeVar("_Other")


def to_message_batches(
    history: pd.DataFrame | Iterable[pd.DataFrame], plant: Plant, furnace: str, *, join_analyses: bool = False
) -> Iterator[list[Message]]:
    """Convert a table sorted by time, whole or in pieces, into batches that end with ticks.

    The last batch's ticks are `final`, which closes the step that the table ends in. With `join_analyses`, the
    values of one sample make one record. That is quicker to score, but what is stored needs a record for each value.
    """
    for batch in to_packed_batches(history, plant, furnace, join_analyses=join_analyses):
        yield list(_unpack(batch))


def to_packed_batches(
    history: pd.DataFrame | Iterable[pd.DataFrame], plant: Plant, furnace: str, *, join_analyses: bool = False
) -> Iterator[list[Message | RecordBlock]]:
    """Do what `to_message_batches` does, but leave the records of one value in blocks, as the log takes them."""
    pieces = [history] if isinstance(history, pd.DataFrame) else history
    for rows, next_rows in pairwise(chain(chain.from_iterable(map(split_rows, pieces)), [None])):
        if rows is not None:
            last = rows.index[-1].to_pydatetime()
            yield [
                *_packed_observations(rows, plant, furnace, join_analyses=join_analyses),
                *ticks(furnace, last, final=next_rows is None),
            ]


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
    return _unpack(_packed_observations(rows, plant, furnace, join_analyses=False))


def _unpack(messages: Iterable[RecordBlock | _Other]) -> Iterator[Record | _Other]:
    for message in messages:
        if isinstance(message, RecordBlock):
            yield from message.records
        else:
            yield message


def _packed_observations(
    rows: pd.DataFrame, plant: Plant, furnace: str, *, join_analyses: bool
) -> Iterator[Block | Record | RecordBlock]:
    readings = [name for name in rows.columns if plant.tag(name).kind is Kind.READING]
    joined = [name for name in rows.columns if join_analyses and plant.tag(name).kind is Kind.LAB]
    for block in to_blocks(rows[joined], furnace):
        yield from _to_samples(block)
    for block in to_blocks(rows.drop(columns=[*readings, *joined]), furnace):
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


def _to_samples(block: Block) -> Iterator[Record]:
    samples: dict[tuple[int, int], dict[str, float]] = defaultdict(dict)
    for time_us, number, column, value in zip(*(each.tolist() for each in _cells(block)), strict=True):
        samples[time_us, number][block.tags[column]] = value
    firsts: dict[int, Record] = {}
    for (time_us, number), values in samples.items():
        time = from_microseconds(time_us)
        if number not in firsts:
            firsts[number] = Record(type="lab", furnace=block.furnace, time=time, available_at=time, id=str(number))
        yield firsts[number].copy_to(time, values)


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
