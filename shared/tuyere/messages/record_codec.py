"""The binary form of many records from a table, where each cell of an analysis or a charge is a record.

Such records differ from a few `templates` only in their time and their one value. After `PREFIX` and a line of JSON
with the templates comes a `_ROW` for each record.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray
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


@dataclass(frozen=True, eq=False)
class RecordBlock:
    """Records of one furnace, each of which `is_table_cell`. They travel the log in this form, and steps get `records`.

    Each record is a copy of the template that `numbers` names, with its own time, in microseconds, and value.
    """

    topic: ClassVar[Topic] = Topic.RECORDS

    templates: Sequence[Record]
    numbers: NDArray[np.int64]
    times: NDArray[np.int64]
    values: NDArray[np.float64]

    @classmethod
    def of(cls, records: Sequence[Record]) -> Self:
        number_of: dict[tuple[str, str, bool, str], int] = {}
        templates: list[Record] = []
        rows = []
        for record in records:
            [(tag, value)] = record.values.items()
            number = number_of.setdefault((record.type, record.id, record.backfill, tag), len(number_of))
            if number == len(templates):
                templates.append(record)
            rows.append((number, to_microseconds(record.time), value))
        return cls(templates, *map(np.array, zip(*rows, strict=True)))

    @property
    def furnace(self) -> str:
        return self.templates[0].furnace

    @property
    def known_at(self) -> datetime:
        return from_microseconds(int(self.times.max()))

    @cached_property
    def records(self) -> list[Record]:
        times = {time: from_microseconds(time) for time in set(self.times.tolist())}
        tags = [next(iter(each.values)) for each in self.templates]
        copiers = [each.copy_to for each in self.templates]
        rows = zip(self.numbers.tolist(), self.times.tolist(), self.values.tolist(), strict=True)
        return [copiers[number](times[time], {tags[number]: value}) for number, time, value in rows]

    def take(self, rows: slice | NDArray[np.bool_]) -> Self:
        """Return some of the records, with only the templates that they use."""
        used, numbers = np.unique(self.numbers[rows], return_inverse=True)
        templates = [self.templates[number] for number in used.tolist()]
        return type(self)(templates, numbers, self.times[rows], self.values[rows])

    def split(self) -> Iterator[Self]:
        """Yield parts that each fit in a message."""
        for start in range(0, len(self.times), MAX_RECORDS):
            yield self.take(slice(start, start + MAX_RECORDS))


class _RecordsHeader(BinaryHeader):
    rows: int = Field(ge=1, le=MAX_RECORDS)
    templates: list[Record] = Field(max_length=MAX_RECORDS)

    @property
    def row_bytes(self) -> int:
        return _ROW.itemsize


def is_table_cell(record: Record) -> bool:
    return len(record.values) == 1 and record.available_at == record.time and not record.text and not record.event


def encode_records(block: RecordBlock) -> bytes:
    header = to_json({"version": VERSION, "rows": len(block.times), "templates": block.templates})
    rows = np.rec.fromarrays([block.times, block.values, block.numbers], _ROW)
    return PREFIX + header + b"\n" + rows.tobytes()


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
    return RecordBlock(templates, rows["template"].astype(np.int64), rows["time"], rows["value"])
