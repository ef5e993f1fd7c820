"""The binary form of many records from a table, where each cell of an analysis or a charge is a record.

Such records differ from a few `templates` only in their time and their one value. After `PREFIX` and a line of JSON
with the templates comes a `_ROW` for each record.
"""

from collections.abc import Iterator

import numpy as np
from pydantic import Field
from pydantic_core import to_json

from tuyere.errors import InputError
from tuyere.messages.binary import VERSION, BinaryHeader, require_valid_times, split_payload
from tuyere.messages.record_blocks import RecordBlock, is_table_cell
from tuyere.messages.schemas import MAX_MAGNITUDE, Record

PREFIX = b"tuyere records\n"
# Even with a template for each, and the longest names, this many fit in a message.
MAX_RECORDS = 500
_ROW = np.dtype([("time", "<i8"), ("value", "<f8"), ("template", "<u2")])


class _RecordsHeader(BinaryHeader):
    rows: int = Field(ge=1, le=MAX_RECORDS)
    templates: list[Record] = Field(max_length=MAX_RECORDS)

    @property
    def row_bytes(self) -> int:
        return _ROW.itemsize


def split_records(block: RecordBlock) -> Iterator[RecordBlock]:
    """Yield parts that each fit in a message."""
    for start in range(0, len(block), MAX_RECORDS):
        yield block.take(slice(start, start + MAX_RECORDS))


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
