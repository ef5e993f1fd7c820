"""The binary form of many records from a table, where each cell of an analysis or a charge is a record.

Such records differ from a few `templates` only in their time and their one value. After `PREFIX` and a line of JSON
with the templates comes a `_ROW` for each record.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np
from pydantic import Field
from pydantic_core import to_json

from tuyere.durations import from_microseconds, to_microseconds
from tuyere.errors import InputError
from tuyere.messages.binary import VERSION, BinaryHeader, require_valid_times, split_payload
from tuyere.messages.schemas import MAX_MAGNITUDE, Record, Topic

PREFIX = b"tuyere records\n"
# Even with a template for each, and the longest names, this many fit in a message.
MAX_RECORDS = 500
_ROW = np.dtype([("time", "<i8"), ("value", "<f8"), ("template", "<u2")])


class RecordBlock(NamedTuple):
    """Records of one furnace, each of which `is_table_cell`. It is one entry of the log, and steps get its records."""

    records: Sequence[Record]

    @property
    def topic(self) -> Topic:
        return Topic.RECORDS

    @property
    def furnace(self) -> str:
        return self.records[0].furnace

    @property
    def known_at(self) -> datetime:
        return max(record.time for record in self.records)


class _RecordsHeader(BinaryHeader):
    rows: int = Field(ge=1, le=MAX_RECORDS)
    templates: list[Record] = Field(max_length=MAX_RECORDS)

    @property
    def row_bytes(self) -> int:
        return _ROW.itemsize


def is_table_cell(record: Record) -> bool:
    return len(record.values) == 1 and record.available_at == record.time and not record.text and not record.event


def encode_records(block: RecordBlock) -> bytes:
    numbers: dict[tuple[str, str, bool, str], int] = {}
    templates: list[Record] = []
    times = {time: to_microseconds(time) for time in {record.time for record in block.records}}
    rows = []
    for record in block.records:
        [(tag, value)] = record.values.items()
        number = numbers.setdefault((record.type, record.id, record.backfill, tag), len(numbers))
        if number == len(templates):
            templates.append(record)
        rows.append((times[record.time], value, number))
    header = to_json({"version": VERSION, "rows": len(rows), "templates": templates})
    return PREFIX + header + b"\n" + np.array(rows, _ROW).tobytes()


def decode_records(payload: bytes) -> RecordBlock:
    """Parse a payload that begins with `PREFIX`. Raises InputError with the reason if any of it is wrong."""
    header, arrays = split_payload(payload, _RecordsHeader)
    templates = header.templates
    rows = np.frombuffer(arrays, _ROW)
    require_valid_times(rows["time"])
    if not (np.abs(rows["value"]) <= MAX_MAGNITUDE).all():
        raise InputError(f"a record's value is not within ±{MAX_MAGNITUDE:g}")
    if rows["template"].max() >= len(templates):
        raise InputError("a record has no template")
    if not all(is_table_cell(each) and each.furnace == templates[0].furnace for each in templates):
        raise InputError("the templates must be of one furnace, each with one value that is available at its time")
    times = {time: from_microseconds(time) for time in set(rows["time"].tolist())}
    tags = [next(iter(each.values)) for each in templates]
    return RecordBlock(
        [templates[number].copy_to(times[time], {tags[number]: value}) for time, value, number in rows.tolist()]
    )
