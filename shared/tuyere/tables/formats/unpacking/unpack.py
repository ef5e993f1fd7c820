"""A program that unpacks a workbook: `python unpack.py FILE BYTES SECONDS`, with the memory and time it may use.

Calamine holds a whole sheet as a rectangle, and aborts the process if that does not fit. So it runs apart from
Tuyere, which this file does not import. It prints lines of JSON: for each sheet its name, then lists of rows.
"""

import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from python_calamine import (
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

_CELLS_AT_ONCE = 20_000


def _to_json_cell(value: object) -> str | float:
    """Return a number as a float, and anything else as text."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return float(value)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if isinstance(value, date) and value.year <= 1900:  # a clock that has run to the end of Excel's day 0
        return f"{value.hour + 24}:{value:%M:%S}" if isinstance(value, datetime) else "24:00"
    return value.value if isinstance(value, CellError) else str(value)


def _read_rows(
    book: CalamineWorkbook, name: str, percent_cells: dict[int, list[int]]
) -> Iterator[tuple[int, list[str | float]]]:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = {start: end[0] for start, end in sheet.merged_cell_ranges}
    except MergedCellsNotSupported:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        merged = {}
    if not sheet.start or not sheet.end:
        return
    merged_tops = {row for row, _ in merged}
    left = sheet.start[1]
    # A daily report gives its date once, in a cell merged down over the hours.
    dates: dict[int, tuple[int, date]] = {}  # by column, the merged cell's last row and its date
    rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for number, row in enumerate(rows):
        for col, (last, day) in dates.items():
            if number <= last:
                row[col] = day
        if number in merged_tops:
            for col, value in enumerate(row):
                if isinstance(value, date) and (number, col + left) in merged:
                    dates[col] = merged[number, col + left], value
        for col in (column - left for column in percent_cells.get(number, ())):
            if 0 <= col < len(row) and type(row[col]) in (int, float):
                row[col] = float(f"{row[col] * 100:.15g}")
        if row.count("") < len(row):
            yield number + 1, [value if type(value) is float else _to_json_cell(value) for value in row]


def main(path: Path, max_bytes: int, max_seconds: int) -> None:
    from percentages import find_percent_cells  # type: ignore[import-not-found]  # the file beside this program

    with suppress(ImportError, ValueError):  # not every system has such limits
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (max_seconds, max_seconds))
        resource.setrlimit(resource.RLIMIT_AS, (max_bytes, max_bytes))
    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    for sheet in book.sheets_metadata:
        print(json.dumps(sheet.name))
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible:
            rows = _read_rows(book, sheet.name, find_percent_cells(path, sheet.name))
            for first in rows:
                print(json.dumps([first, *islice(rows, _CELLS_AT_ONCE // len(first[1]))]))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
