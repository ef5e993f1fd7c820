"""What commands write: CSV, and files that appear complete or not at all."""

import csv
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from io import StringIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO
from zoneinfo import ZoneInfo

from tuyere.errors import InputError
from tuyere.plant.states import State

if TYPE_CHECKING:
    from numpy.typing import NDArray

# A spreadsheet would run a cell that starts with one of these.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@contextmanager
def atomic_write(path: Path, inputs: Iterable[Path | None] = ()) -> Iterator[Path]:
    """Yield a temporary path, which is renamed to `path` if the block succeeds.

    Raises before the block if `path` cannot be written, or is one of the `inputs`.
    """
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file to write")
    if path.exists() and not path.is_file():  # such as /dev/stdout
        yield path
        return
    if path.resolve() in [source.resolve() for source in inputs if source]:
        raise InputError(f"{path} is also an input or another output; name another file to write")
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.touch()
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


class CsvWriter:
    """Writes times in a zone as ISO 8601, booleans as 0 or 1, None as an empty cell, and text never as a formula."""

    def __init__(self, stream: TextIO, time_zone: str, header: Iterable[str]) -> None:
        self._stream = stream
        self._writer = csv.writer(stream, lineterminator="\n")
        self._zone = ZoneInfo(time_zone)
        self.write(*header)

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
            return f"'{value}" if value.startswith(_FORMULA_STARTS) else value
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


@contextmanager
def csv_file(path: Path, inputs: Iterable[Path | None], time_zone: str, header: Iterable[str]) -> Iterator[CsvWriter]:
    with atomic_write(path, inputs) as draft, draft.open("w", encoding="utf-8", newline="") as stream:
        yield CsvWriter(stream, time_zone, header)


def print_csv(header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    table = CsvWriter(sys.stdout, "UTC", header)
    for row in rows:
        table.write(*row)


def format_counts(counts: Mapping[str, int] | Mapping[State, int], things: str) -> str:
    """Return a line such as "120 steps: 99 warming up, 21 normal"."""
    parts = ", ".join(f"{count:,} {state.replace('_', ' ')}" for state, count in counts.items())
    return f"{sum(counts.values()):,} {things}: {parts}"
