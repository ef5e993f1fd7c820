"""Opens a file by its content, since exports often have the suffix of another format."""

from pathlib import Path

import pandas as pd

from tuyere.errors import InputError
from tuyere.tables.formats.frames import open_frame
from tuyere.tables.formats.text import open_text
from tuyere.tables.formats.workbook import open_workbook
from tuyere.tables.grid import Grid
from tuyere.tables.reporting import FRAME_NAME, messages_about

FileOrFrame = Path | pd.DataFrame

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet")
MAX_FILE_BYTES = 4 * 2**30
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARQUET_SIGNATURES = (b"PAR1", b"PARE")


def display_path(file: FileOrFrame) -> Path:
    return Path(FRAME_NAME) if isinstance(file, pd.DataFrame) else file


def checked_size(file: FileOrFrame) -> int:
    """Return about how many bytes there are to read. Raises InputError if a path is no file, or is too large."""
    if isinstance(file, pd.DataFrame):
        return 8 * file.size
    with messages_about(file):
        if file.is_dir():
            raise InputError("this is a folder; name the files in it")
        if not file.exists():
            raise InputError("there is no such file; check the path")
        if not file.is_file():
            raise InputError("this is a pipe or a device, which cannot be read twice; save the table as a file")
        if (size := file.stat().st_size) > MAX_FILE_BYTES:
            raise InputError(f"the file is over {MAX_FILE_BYTES // 2**30} GB; split it by period")
    return size


def open_grids(file: FileOrFrame, encoding: str | None) -> list[Grid]:
    """Return one grid, or one for each sheet of a workbook."""
    checked_size(file)
    with messages_about(display_path(file)):
        if isinstance(file, pd.DataFrame):
            return [open_frame(file)]
        with file.open("rb") as stream:
            signature = stream.read(4)
        if signature in _WORKBOOK_SIGNATURES:
            return open_workbook(file)
        if signature in _PARQUET_SIGNATURES:
            from tuyere.tables.formats.parquet import open_parquet  # slow to load

            return [open_parquet(file)]
        return [open_text(file, encoding)]
