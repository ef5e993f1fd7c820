"""A wide table as an Excel workbook.

XlsxWriter makes the workbook, with its headings and styles. The rows are put into its sheet as it is sent, because
XlsxWriter takes ten times as long over them, and can send nothing before the last.
"""

import re
from collections.abc import Generator, Sequence
from datetime import timedelta, timezone
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from xlsxwriter import Workbook

from tuyere.durations import DAY
from tuyere.errors import RequestError
from tuyere.exports import layout
from tuyere.exports.chunks import ChunkBuffer
from tuyere.storage.history.wide import WideTable

_HEADER_ROWS = 2
MAX_ROWS = 1_048_576 - _HEADER_ROWS  # all that a sheet has
MAX_CELLS = 10_000_000  # as many as `tuyere read` opens

_SHEET = "xl/worksheets/sheet1.xml"
_DAY_ZERO = np.datetime64("1899-12-30")
_TIME_WIDTH = 20
_TAG_WIDTH = 16
_QUICKEST_COMPRESSION = 1


def check_size(table: WideTable) -> None:
    cure = "choose a longer step or a shorter period, or CSV or Parquet"
    if len(table) > MAX_ROWS:
        raise RequestError(f"that makes {len(table):,} rows, and Excel holds {MAX_ROWS:,}; {cure}")
    if (cells := len(table) * (len(table.columns) + 1)) > MAX_CELLS:
        raise RequestError(f"that makes {cells:,} cells, and the limit for Excel is {MAX_CELLS:,}; {cure}")


def excel_chunks(table: WideTable, labels: Sequence[str] | None) -> Generator[bytes]:
    """Excel's times have no zone. The heading gives it, and if the clocks change, a column gives each row's offset."""
    offset = _only_offset(table)
    time_headings = layout.time_headings(table, table.entry.time_zone if offset is None else _offset_name(offset))
    if offset is None:
        time_headings.append("offset")
    empty = _empty_workbook(table, time_headings, labels or [column.label for column in table.columns])
    above, time_style, below = re.split(r'<row r="\d+"[^>]*><c r="A\d+" s="(\d+)"/></row>', empty.read(_SHEET).decode())

    buffer = ChunkBuffer()
    with ZipFile(buffer, "w", ZIP_DEFLATED, compresslevel=_QUICKEST_COMPRESSION) as workbook:
        for name in empty.namelist():
            if name != _SHEET:
                workbook.writestr(name, empty.read(name))
        with workbook.open(_SHEET, "w") as sheet:
            sheet.write(above.encode())
            for times, piece in layout.timed_pieces(table):
                columns = [_cells(_to_days(column), f'<c s="{time_style}"><v>') for column in times]
                if offset is None:
                    columns.append(_word_cells(_offset_names(times[0])))
                columns += [_word_cells(own) if own.dtype == "str" else _cells(own) for _, own in piece.items()]
                sheet.write("".join(pc.binary_join_element_wise("<row>", *columns, "</row>", "").to_pylist()).encode())
                yield buffer.take()
            sheet.write(below.encode())
    yield buffer.take()


def _empty_workbook(table: WideTable, time_headings: list[str], labels: Sequence[str]) -> ZipFile:
    """It has one empty time, in the last row. That gives the sheet its size, and marks the place for the rows."""
    file = BytesIO()
    with Workbook(file, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet("Tuyere")
        header = [layout.label_row(table, labels, len(time_headings)), time_headings + layout.tag_headings(table)]
        style = workbook.add_format({"bold": True, "text_wrap": True, "valign": "top"})
        for row, texts in enumerate(header):
            for column, text in enumerate(texts):
                # `write` would take "=..." for a formula, and `write_string` takes "<r>...</r>" for its own XML.
                if text.startswith("<r>"):
                    sheet.write_rich_string(row, column, "<", "r", text[2:], style)
                else:
                    sheet.write_string(row, column, text, style)
        sheet.set_column(0, len(time_headings) - 1, _TIME_WIDTH)
        sheet.set_column(len(time_headings), len(header[0]) - 1, _TAG_WIDTH)
        sheet.freeze_panes(_HEADER_ROWS, 1)
        time_format = workbook.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        sheet.write_blank(_HEADER_ROWS + len(table) - 1, 0, None, time_format)
    return ZipFile(file)


def _cells(values: object, opening: str = "<c><v>", closing: str = "</v></c>") -> pa.Array:
    texts = pa.array(values, from_pandas=True).cast(pa.string())
    return pc.binary_join_element_wise(opening, texts, closing, "").fill_null("<c/>")


def _word_cells(words: object) -> pa.Array:
    """These are only Tuyere's own words, which need no escaping."""
    return _cells(words, '<c t="inlineStr"><is><t>', "</t></is></c>")


def _to_days(times: pd.DatetimeIndex) -> object:
    return (times.tz_localize(None).to_numpy() - _DAY_ZERO) / np.timedelta64(DAY)


def _only_offset(table: WideTable) -> timedelta | None:
    """Return the plant's offset from UTC, or None if it changes during the table."""
    days = [table.span.start + number * DAY for number in range((table.span.end - table.span.start) // DAY + 1)]
    offsets = {time.astimezone(table.entry.calendar.zone).utcoffset() for time in [*days, table.span.end]}
    return offsets.pop() if len(offsets) == 1 else None


def _offset_names(times: pd.DatetimeIndex) -> pd.Categorical:
    offsets = pd.Categorical(times.tz_localize(None) - times.tz_convert(None))
    return offsets.rename_categories(_offset_name)


def _offset_name(offset: timedelta) -> str:
    """
    >>> _offset_name(timedelta(minutes=-210))
    'UTC-03:30'
    """
    return timezone(offset).tzname(None)
