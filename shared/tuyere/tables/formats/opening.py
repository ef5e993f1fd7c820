"""Opening a file as what it is, since exports are often named for another format."""

from pathlib import Path

import pandas as pd

from tuyere.errors import InputError
from tuyere.tables.frames import open_frame
from tuyere.tables.grid import Grid
from tuyere.tables.parquet import open_parquet
from tuyere.tables.text import open_text
from tuyere.tables.workbook import open_workbook

Origin = Path | pd.DataFrame

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet")
MAX_FILE_BYTES = 4 * 2**30
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARQUET = (b"PAR1", b"PARE")


def name_of(origin: Origin) -> Path:
    """What messages call it."""
    return Path("DataFrame") if isinstance(origin, pd.DataFrame) else origin


def size_of(origin: Origin) -> int:
    """About how many bytes there are to read."""
    return 8 * origin.size if isinstance(origin, pd.DataFrame) else _file_size(origin)


def _file_size(path: Path) -> int:
    """Raises InputError unless this is a file within the limit."""
    if path.is_dir():
        raise InputError("this is a folder; name the files in it")
    if not path.exists():
        raise InputError("there is no such file; check the path")
    if not path.is_file():
        raise InputError("this is a pipe or a device, which cannot be read twice; save the table as a file")
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise InputError(f"the file is over {MAX_FILE_BYTES // 2**30} GB; split it by period")
    return size


def open_grids(origin: Origin, encoding: str | None) -> list[Grid]:
    """Its one grid, or a workbook's sheets."""
    if isinstance(origin, pd.DataFrame):
        return [open_frame(origin)]
    _file_size(origin)
    with origin.open("rb") as file:
        signature = file.read(4)
    if signature in _WORKBOOKS:
        return open_workbook(origin)
    return [open_parquet(origin) if signature in _PARQUET else open_text(origin, encoding)]
