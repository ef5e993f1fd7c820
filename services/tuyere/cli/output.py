"""What commands write: CSV, and files that appear complete or not at all."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from tuyere.errors import InputError
from tuyere.exports.csv_writer import CsvWriter
from tuyere.plant.states import State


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
