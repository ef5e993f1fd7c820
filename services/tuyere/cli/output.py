"""What commands write: CSV, and files that appear complete or not at all."""

import csv
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TextIO
from zoneinfo import ZoneInfo

from tuyere.errors import InputError
from tuyere.plant.states import State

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
        self._writer = csv.writer(stream, lineterminator="\n")
        self._zone = ZoneInfo(time_zone)
        self.write(*header)

    def write(self, *cells: object) -> None:
        self._writer.writerow([cell if cell is None or type(cell) is float else self._cell(cell) for cell in cells])

    def _cell(self, value: object) -> object:
        if isinstance(value, str):
            return f"'{value}" if value.startswith(_FORMULA_STARTS) else value
        if isinstance(value, datetime):
            return value.astimezone(self._zone).isoformat()
        return int(value) if isinstance(value, bool) else value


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
