"""The plant's series store: a measurement for each furnace, and a float field for each tag."""

import re
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import lru_cache
from itertools import chain, compress, cycle
from urllib.parse import unquote

import msgspec
import numpy as np

from tuyere.durations import to_microseconds
from tuyere.messages.blocks import Block
from tuyere.messages.schemas import MAX_MAGNITUDE
from tuyere.storage.adapters.influx_server import InfluxServer
from tuyere.storage.series import Points, SeriesStore

_MEASUREMENT = "furnace_"
_BYTES_PER_WRITE = 1_500_000
# InfluxDB uses one core for a request, and takes longer to store lines than Tuyere does to format them.
_WRITERS = 3
_FEWEST_VALUES_FOR_WRITERS = 100_000
# InfluxDB cannot delete one field of a point, so a withdrawn reading is overwritten with a value that none can have.
_WITHDRAWN = -10 * MAX_MAGNITUDE
# What the line protocol, InfluxQL or a template cannot carry, and the names that InfluxDB keeps for itself.
_NEEDS_ESCAPE = re.compile(r'[\x00-\x1f"\\%{}]|^_|^t(?=ime$)', re.IGNORECASE)
# The line protocol takes these after a backslash. A template takes a percent sign twice.
_FIELD_ESCAPES = str.maketrans({",": r"\,", "=": r"\=", " ": r"\ ", "%": "%%"})


class InfluxSeries(SeriesStore):
    def __init__(self, server: InfluxServer) -> None:
        self._server = server

    def write(self, blocks: Sequence[Block]) -> None:
        if sum(block.values.size for block in blocks) < _FEWEST_VALUES_FOR_WRITERS:
            self._write_in_order(blocks)
            return
        # A furnace has one writer, so that a later value replaces an earlier one.
        furnaces = dict.fromkeys(block.furnace for block in blocks)
        writer_of = dict(zip(furnaces, cycle(range(_WRITERS))))
        shares = [[block for block in blocks if writer_of[block.furnace] == number] for number in range(_WRITERS)]
        with ThreadPoolExecutor(_WRITERS) as writers:
            list(writers.map(self._write_in_order, shares))

    def _write_in_order(self, blocks: Sequence[Block]) -> None:
        lines = []
        size = 0
        for line in chain.from_iterable(map(_format_lines, blocks)):
            lines.append(line)
            size += len(line)
            if size >= _BYTES_PER_WRITE:
                self._server.write(b"".join(lines))
                lines = []
                size = 0
        if lines:
            self._server.write(b"".join(lines))

    def points(self, furnace: str, tags: Collection[str] | None, start: datetime, end: datetime) -> dict[str, Points]:
        fields = "*" if tags is None else ", ".join(f'"{_field_name(tag)}"' for tag in tags)
        query = f'SELECT {fields} FROM "{_MEASUREMENT}{furnace}" WHERE {_span_condition(start, end)}'
        if not fields or not (parts := self._server.query(query)):
            return {}
        # A float holds any time up to the year 2255 exactly.
        times, *columns = np.concatenate([np.array(part["values"], float) for part in parts]).T
        found = {}
        for name, values in zip(parts[0]["columns"][1:], columns, strict=True):
            if (is_stored := ~np.isnan(values)).any():
                values[values == _WITHDRAWN] = np.nan
                found[unquote(name)] = Points(times[is_stored].astype(np.int64), values[is_stored])
        return found

    def delete(self, start: datetime, end: datetime) -> None:
        self._server.query(f"DELETE FROM /^{_MEASUREMENT}/ WHERE {_span_condition(start, end)}")


def _span_condition(start: datetime, end: datetime) -> str:
    return f"time > {to_microseconds(start) * 1000} AND time <= {to_microseconds(end) * 1000}"


def _field_name(tag: str) -> str:
    """Return a tag's name with percent codes in place of the characters that InfluxDB cannot take.

    >>> _field_name('炉顶 "A", 5%'), _field_name("time")
    ('炉顶 %22A%22, 5%25', '%74ime')
    """
    return _NEEDS_ESCAPE.sub(lambda match: f"%{ord(match[0]):02X}", tag)


def _format_lines(block: Block) -> Iterator[bytes]:
    """Yield a line for each row that has a value."""
    has_value = ~np.isnan(block.values)
    # JSON has the shortest digits that read back exactly, and msgspec finds them ten times as fast as `repr`.
    numbers = msgspec.json.encode(np.maximum(block.values[has_value], _WITHDRAWN).tolist())[1:-1].split(b",")
    measurement = (_MEASUREMENT + block.furnace).encode()
    templates = list(map(_field_template, block.tags))
    whole_row = b",".join(templates)
    start = 0
    for time, count, row in zip(block.times.tolist(), has_value.sum(axis=1).tolist(), has_value, strict=True):
        if count:
            fields = whole_row if count == len(templates) else b",".join(compress(templates, row.tolist()))
            yield b"%b %b %d\n" % (measurement, fields % tuple(numbers[start : start + count]), time)
            start += count


@lru_cache(maxsize=262_144)
def _field_template(tag: str) -> bytes:
    """Return a tag's field in the line protocol, with a blank for its value.

    >>> _field_template("top co")
    b'top\\\\ co=%b'
    """
    return f"{_field_name(tag).translate(_FIELD_ESCAPES)}=%b".encode()
