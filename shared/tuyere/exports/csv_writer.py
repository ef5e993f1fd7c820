"""The one writer of CSV. Tag names and comments come from users, so no cell may run as a spreadsheet's formula."""

import csv
import re
from collections.abc import Iterable
from datetime import datetime
from functools import cache
from io import StringIO
from typing import TYPE_CHECKING, Any, TextIO
from zoneinfo import ZoneInfo

if TYPE_CHECKING:
    from numpy.typing import NDArray

# In many countries Excel splits at semicolons and ignores our quotes, so a cell may also begin after any separator or
# line break in the text. A formula still runs if quotes, spaces or unseen characters come before its sign.
_BEFORE_SIGN = r'[\s"\x00-\x1f\x7f-\x9f\xad\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufeff]*'
_SIGN = r"[-=+@\uff0d\uff1d\uff0b\uff20\ufe63\ufe66\ufe62\ufe6b]"
_FORMULA = re.compile(rf"(?:^|(?<=[;\t\r\n]))(?={_BEFORE_SIGN}{_SIGN})|^(?=[\t\r])")


class CsvWriter:
    """Writes times in a zone as ISO 8601, booleans as 0 or 1, None as an empty cell, and text never as a formula."""

    def __init__(self, stream: TextIO, time_zone: str, *header_rows: Iterable[str]) -> None:
        self._stream = stream
        self._writer = csv.writer(stream, lineterminator="\n")
        self._zone = ZoneInfo(time_zone)
        for row in header_rows:
            self.write(*row)

    def write(self, *cells: object) -> None:
        self._writer.writerow([cell if cell is None or type(cell) is float else self._cell(cell) for cell in cells])

    def write_columns(self, columns: Iterable["NDArray[Any]"]) -> None:
        """Write many rows, given as an array for each column. NaN is an empty cell, and a datetime64 is in UTC."""
        lines = map(",".join, zip(*map(self._texts, columns), strict=True))
        self._stream.write("\n".join([*lines, ""]))

    def _texts(self, values: "NDArray[Any]") -> Iterable[str]:
        """Return a column's cells as they are written. Most words repeat, so each is formatted once."""
        if values.dtype.kind == "M":
            return self._times(values)
        if values.dtype.kind == "f":
            return _numbers(values)
        return map(cache(self._text), values.tolist())

    def _text(self, value: object) -> str:
        line = StringIO()
        csv.writer(line, lineterminator="\n").writerow([self._cell(value), ""])
        return line.getvalue().removesuffix(",\n")

    def _times(self, times: "NDArray[Any]") -> Iterable[str]:
        import numpy as np  # most commands write no arrays
        import pandas as pd

        aware = pd.DatetimeIndex(times, tz="UTC")
        seconds = aware.tz_convert(self._zone).tz_localize(None).to_numpy().astype("datetime64[s]")
        # What follows the seconds, which is any fraction and the offset, is the same for nearly all times.
        _, firsts, kinds = np.unique(seconds - times, return_index=True, return_inverse=True)
        endings = [str(self._cell(aware[row].to_pydatetime()))[len("2000-01-01T00:00:00") :] for row in firsts]
        return map(str.__add__, np.datetime_as_string(seconds).tolist(), map(endings.__getitem__, kinds.tolist()))

    def _cell(self, value: object) -> object:
        if isinstance(value, str):
            return _FORMULA.sub("'", value)
        if isinstance(value, datetime):
            return value.astimezone(self._zone).isoformat()
        return int(value) if isinstance(value, bool) else value


def _numbers(values: "NDArray[Any]") -> list[str]:
    """Return the `repr` of each number, or nothing for NaN. JSON is much quicker, and differs only at the extremes."""
    from pydantic_core import to_json

    texts = to_json(values.tolist())[1:-1].decode().replace("NaN", "").split(",")
    sizes = abs(values)
    [extremes] = (((sizes > 0) & (sizes < 1e-4)) | (sizes >= 1e15)).nonzero()
    for row in extremes.tolist():
        texts[row] = repr(values.item(row))
    return texts[: len(values)]
