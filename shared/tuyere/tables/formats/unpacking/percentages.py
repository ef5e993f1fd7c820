"""Finds the cells that a workbook shows as percentages. It stores 45% as 0.45, and calamine gives no cell formats.

This runs in the process of `unpack.py`, so it imports nothing of Tuyere's.
"""

import io
import re
import struct
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO, Any
from xml.etree import ElementTree

Cells = Iterator[tuple[int, int]]  # the row and the column, from 0

_BUILT_IN = {9: "0%", 10: "0.00%"}
# The types of record in an .xlsb file.
_ROW = 0
_NUMBER_CELLS = (2, 5, 9)  # a short number, a float and a formula's result
_FORMAT = 44
_STYLE = 47
_SHEET = 156
_CELL_STYLES = 617
_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ODS_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


def find_percent_cells(path: Path, sheet: str) -> dict[int, list[int]]:
    """Return the columns of such cells, by row."""
    found: dict[int, list[int]] = {}
    with suppress(KeyError):  # a workbook need not have styles
        for row, column in _percent_cells(path, sheet):
            found.setdefault(row, []).append(column)
    return found


def _percent_cells(path: Path, sheet: str) -> Cells:
    with path.open("rb") as file:
        is_archive = file.read(2) == b"PK"
    if not is_archive:
        yield from _xls_cells(path, sheet)
        return
    with zipfile.ZipFile(path) as archive:
        parts = archive.namelist()
        read = _ods_cells if "content.xml" in parts else _xlsb_cells if "xl/workbook.bin" in parts else _xlsx_cells
        yield from read(archive, sheet)


def _percent_styles(formats: dict[int, str], styles: Iterable[int]) -> set[int]:
    """Find the styles that show a percentage. `styles` has the format number of each."""
    # A sign that is quoted or escaped is only a label.
    codes = {number: re.sub(r'"[^"]*"|\[.*?]|[\\_*].', "", code) for number, code in (_BUILT_IN | formats).items()}
    return {style for style, number in enumerate(styles) if "%" in codes.get(number, "")}


def _open_linked_part(archive: zipfile.ZipFile, links: str, link_id: str) -> IO[bytes]:
    target = {link.get("Id"): link.attrib["Target"] for link in ElementTree.fromstring(archive.read(links))}[link_id]
    return archive.open(target[1:] if target.startswith("/") else f"xl/{target}")


def _xlsx_cells(archive: zipfile.ZipFile, name: str) -> Cells:
    tree = ElementTree.fromstring(archive.read("xl/styles.xml"))
    formats = {int(each.attrib["numFmtId"]): each.get("formatCode", "") for each in tree.iterfind("{*}numFmts/*")}
    styles = _percent_styles(formats, (int(each.get("numFmtId", 0)) for each in tree.iterfind("{*}cellXfs/*")))
    if not styles:
        return
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/*")
    ids = {sheet.get("name"): value for sheet in sheets for key, value in sheet.items() if key.endswith("}id")}
    line = 0
    for _, row in ElementTree.iterparse(_open_linked_part(archive, "xl/_rels/workbook.xml.rels", ids[name])):
        if row.tag.endswith("}row"):
            line = int(row.get("r", line + 1))
            column = 0
            for cell in row:
                column = _column_number(cell.get("r", "").rstrip("0123456789")) or column + 1
                if int(cell.get("s", 0)) in styles and len(cell):
                    yield line - 1, column - 1
            row.clear()


@cache
def _column_number(letters: str) -> int:
    return sum((int(letter, 36) - 9) * 26**place for place, letter in enumerate(reversed(letters)))


def _xls_cells(path: Path, name: str) -> Cells:
    if not (book := _open_xls(path)):
        return
    formats = {number: each.format_str or "" for number, each in book.format_map.items()}
    if styles := _percent_styles(formats, (style.format_key for style in book.xf_list)):
        sheet = book.sheet_by_name(name)
        for row in range(sheet.nrows):
            yield from ((row, column) for column in range(sheet.ncols) if sheet.cell_xf_index(row, column) in styles)
        book.unload_sheet(name)


@cache
def _open_xls(path: Path) -> Any:
    import xlrd  # only this format needs it

    # Some exporters write sound cells but broken styles.
    with suppress(xlrd.XLRDError, xlrd.compdoc.CompDocError, AssertionError, IndexError, ValueError, struct.error):
        log = io.StringIO()  # xlrd would otherwise write to the standard output, among the rows
        return xlrd.open_workbook(path, log, formatting_info=True, on_demand=True, ignore_workbook_corruption=True)
    return None


def _xlsb_cells(archive: zipfile.ZipFile, name: str) -> Cells:
    formats = {}
    numbers: list[int] = []
    for kind, data in _read_records(archive.open("xl/styles.bin")):
        if kind == _FORMAT:
            formats[int.from_bytes(data[:2], "little")] = _read_text(data, 2)
        elif kind == _CELL_STYLES:
            numbers.clear()  # those before are named styles
        elif kind == _STYLE:
            numbers.append(int.from_bytes(data[2:4], "little"))
    if not (styles := _percent_styles(formats, numbers)):
        return
    ids = {}
    for kind, data in _read_records(archive.open("xl/workbook.bin")):
        if kind == _SHEET:
            link_id = _read_text(data, 8)
            ids[_read_text(data, 12 + 2 * len(link_id))] = link_id
    row = 0
    for kind, data in _read_records(_open_linked_part(archive, "xl/_rels/workbook.bin.rels", ids[name])):
        if kind == _ROW:
            row = int.from_bytes(data[:4], "little")
        elif kind in _NUMBER_CELLS and int.from_bytes(data[4:7], "little") in styles:
            yield row, int.from_bytes(data[:4], "little")


def _read_records(file: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """Yield each record's type and data. The type and the size are stored in seven bits to a byte."""

    def number() -> int | None:
        value = 0
        shift = 0
        while byte := file.read(1):
            value |= (byte[0] & 0x7F) << shift
            shift += 7
            if byte[0] < 0x80:
                return value
        return None

    while (kind := number()) is not None:
        yield kind, file.read(number() or 0)


def _read_text(data: bytes, start: int) -> str:
    (length,) = struct.unpack_from("<I", data, start)
    return data[start + 4 : start + 4 + 2 * length].decode("utf-16-le", "replace")


def _ods_cells(archive: zipfile.ZipFile, name: str) -> Cells:
    if b"percentage" not in archive.read("content.xml"):
        return
    is_wanted = False
    line = 0
    for event, element in ElementTree.iterparse(archive.open("content.xml"), ("start", "end")):
        if event == "start" and element.tag == f"{_ODS_TABLE}table":
            is_wanted = element.get(f"{_ODS_TABLE}name") == name
        elif event == "end" and element.tag == f"{_ODS_TABLE}table-row":
            if is_wanted:
                lines = range(line, line + int(element.get(f"{_ODS_TABLE}number-rows-repeated", 1)))
                columns = range(0)
                for cell in element:
                    repeats = int(cell.get(f"{_ODS_TABLE}number-columns-repeated", 1))
                    columns = range(columns.stop, columns.stop + repeats)
                    if cell.get(_ODS_TYPE) == "percentage":
                        yield from ((row, column) for row in lines for column in columns)
                line = lines.stop
            element.clear()
