"""The plant's series store: a measurement for each furnace, and a float field for each tag."""

import re
from collections.abc import Collection, Sequence
from datetime import datetime
from functools import lru_cache
from urllib.parse import unquote

import numpy as np
from influxdb_client.client.write.point import Point

from tuyere.durations import to_microseconds
from tuyere.messages.schemas import Readings
from tuyere.storage.adapters.influx_server import InfluxServer
from tuyere.storage.series import Points, SeriesStore, stored_values

_MEASUREMENT = "furnace_"
_CHARACTERS_PER_WRITE = 1_500_000
# What the line protocol, InfluxQL or a template cannot carry, and the names that InfluxDB keeps for itself.
_NEEDS_ESCAPE = re.compile(r'[\x00-\x1f"\\%{}]|^_|^t(?=ime$)', re.IGNORECASE)


class InfluxSeries(SeriesStore):
    def __init__(self, server: InfluxServer) -> None:
        self._server = server

    def write(self, readings: Sequence[Readings]) -> None:
        lines = []
        count = 0
        for row in readings:
            if values := stored_values(row):
                line = _line_template(row.furnace, tuple(values)).format(*values.values())
                lines.append(f"{line} {to_microseconds(row.time)}\n")
                count += len(line)
            if count >= _CHARACTERS_PER_WRITE:
                self._server.write("".join(lines).encode())
                lines = []
                count = 0
        if lines:
            self._server.write("".join(lines).encode())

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
                found[unquote(name)] = Points.from_stored(times[is_stored].astype(np.int64), values[is_stored])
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


@lru_cache(maxsize=2048)
def _line_template(furnace: str, tags: tuple[str, ...]) -> str:
    """Return a point's line with a blank for each value. Filling it in is five times as quick as encoding.

    >>> _line_template("bf1", ("top co", "a")).format(21.5, 0.0)
    'furnace_bf1 a=0.0,top\\\\ co=21.5'
    """
    blanks = {_field_name(tag): f"{{{number}!r}}" for number, tag in enumerate(tags)}
    point = Point.from_dict({"measurement": _MEASUREMENT + furnace, "fields": blanks})
    line: str = point.to_line_protocol()
    return line.replace('"', "")
