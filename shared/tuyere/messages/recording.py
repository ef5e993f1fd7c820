"""Converts a table of history into the messages that a live plant would have sent."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain, pairwise
from typing import Literal
from zlib import crc32

import numpy as np
import pandas as pd

from tuyere.messages.blocks import Block, Message
from tuyere.messages.schemas import MAX_ID_LENGTH, Record, ticks
from tuyere.messages.sparse import rows_to_dicts
from tuyere.plant.config import Plant
from tuyere.plant.tag_types import Kind, Tag

BATCH_ROWS = 5000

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
            yield [*observations(rows, plant, furnace), *ticks(furnace, last, final=next_rows is None)]


def split_rows(rows: pd.DataFrame, size: int = 0) -> Iterator[pd.DataFrame]:
    start = 0
    while start < len(rows):
        # A tick covers its whole instant, so rows of one time stay together.
        stop = int(rows.index.searchsorted(rows.index[min(start + (size or BATCH_ROWS), len(rows)) - 1], side="right"))
        yield rows.iloc[start:stop]
        start = stop


def observations(rows: pd.DataFrame, plant: Plant, furnace: str) -> Iterator[Block | Record]:
    """Yield the records in some rows, and then a block of the readings. A record is known from its row's time."""
    tags = {name: plant.tag(name) for name in rows.columns}
    readings = [name for name, tag in tags.items() if tag.kind is Kind.READING]
    counts: Counter[tuple[datetime, str]] = Counter()
    for time, values in filled_rows(rows.drop(columns=readings)):
        for name, value in values.items():
            yield make_record(furnace, time, str(counts[time, name]), tags[name], value, time)
            counts[time, name] += 1
    yield from to_blocks(rows[readings], furnace)


def to_blocks(rows: pd.DataFrame, furnace: str) -> Iterator[Block]:
    """Yield the rows that have any value as one block, or nothing if none has."""
    times = pd.DatetimeIndex(rows.index).as_unit("us").to_numpy("datetime64[us]").view(np.int64)
    values = np.ascontiguousarray(rows.to_numpy(float))
    is_filled = ~np.isnan(values).all(axis=1)
    if is_filled.any():
        yield Block(furnace, tuple(rows.columns), times[is_filled], values[is_filled])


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


def filled_rows(rows: pd.DataFrame) -> Iterator[tuple[datetime, dict[str, float]]]:
    """Yield each row that has any value, without its empty cells."""
    rows = rows.dropna(how="all")
    times = pd.DatetimeIndex(rows.index).to_pydatetime()
    return zip(times, rows_to_dicts(list(rows.columns), rows.to_numpy(float)), strict=True)
