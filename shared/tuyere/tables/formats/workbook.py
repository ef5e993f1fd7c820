"""Opens the sheets of a workbook as grids. A child process does the unpacking: see `unpacking/unpack.py`."""

import json
import re
import signal
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from tuyere.errors import InputError, OutageError
from tuyere.tables.grid import HEAD_ROWS, BlockStream, Grid, TypedRow, rows_to_blocks
from tuyere.tables.spill import SpilledArray, SpillFile

MAX_WORKBOOK_BYTES = 256 * 2**20
MAX_UNPACKED_BYTES = 2 * 2**30
MAX_MEMORY_BYTES = 2**30
MAX_SECONDS = 600
_KILLED = -9  # the exit status after both the time limit and a lack of memory
_SPLIT_ADVICE = "split it, or save its sheets as CSV"


def open_workbook(path: Path) -> list[Grid]:
    """Return a grid for each sheet. A chart or a hidden sheet gives an empty one."""
    if path.stat().st_size > MAX_WORKBOOK_BYTES:
        raise InputError(f"the workbook is over {MAX_WORKBOOK_BYTES // 2**20} MB; {_SPLIT_ADVICE}")
    # Calamine reports a damaged workbook later.
    with suppress(zipfile.BadZipFile, NotImplementedError, UnicodeError), zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"the workbook unpacks to over {MAX_UNPACKED_BYTES // 2**30} GB; {_SPLIT_ADVICE}")
    spill = SpillFile()
    sheets: list[tuple[str, list[SpilledArray]]] = []
    for line in _run_unpacker(path):
        if line.startswith(b'"'):
            sheets.append((json.loads(line), []))
        elif sheets:
            sheets[-1][1].append(spill.write(np.frombuffer(line, np.uint8)))
    return [_sheet_grid(name, parts) for name, parts in sheets]


def _run_unpacker(path: Path) -> Iterator[bytes]:
    program = Path(__file__).with_name("unpacking") / "unpack.py"
    # Resolved, since /dev/stdin means something else to the child.
    command = [sys.executable, str(program), str(path.resolve()), str(MAX_MEMORY_BYTES), str(MAX_SECONDS)]
    with (
        TemporaryFile() as errors,
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors) as child,
    ):
        try:
            yield from (line for line in child.stdout or () if line.endswith(b"\n"))
            status = child.wait()
        finally:
            child.kill()
        errors.seek(0)
        error_text = errors.read().lower()
    if -status in (signal.SIGINT, signal.SIGTERM):
        raise OutageError(f"the reading of {path} was stopped from outside; try again")
    if status and (re.search(rb"memory ?(error|alloc)|limit exceeded", error_text) or status == _KILLED):
        raise InputError(
            f"the workbook needs over {MAX_MEMORY_BYTES // 2**30} GB of memory or {MAX_SECONDS // 60} minutes to open; "
            f"delete any cells far from its tables, {_SPLIT_ADVICE}"
        )
    if status:
        raise InputError(
            "this workbook is damaged, incomplete or locked by a password, or is some other kind of file; "
            "open it in Excel and save it as .xlsx with no password"
        )


def _sheet_grid(name: str, parts: list[SpilledArray]) -> Grid:
    head = [(line, [*map(_to_text, cells)]) for line, cells in islice(_read_rows(parts), HEAD_ROWS)]
    return Grid(head, partial(_read_blocks, parts), sheet=name)


def _to_text(cell: str | float) -> str:
    return cell if isinstance(cell, str) else f"{cell:.15g}"


def _read_rows(parts: list[SpilledArray]) -> Iterator[TypedRow]:
    for part in parts:
        yield from json.loads(part.read().tobytes())


def _read_blocks(parts: list[SpilledArray], first_line: int, width: int) -> BlockStream:
    if parts:
        *_, (last, _) = _read_rows(parts[-1:])
        for block in rows_to_blocks((row for row in _read_rows(parts) if row[0] >= first_line), width):
            yield block, block.lines[-1] / last
