"""Delimited text as a grid."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tuyere.errors import InputError, option
from tuyere.plant.ids import MAX_TAGS
from tuyere.tables.grid import HEAD_ROWS, Block, Grid, Row, in_blocks
from tuyere.tables.layout import is_value

BLOCK_CHARACTERS = 2**22
_LONGEST_LINE = 2**20
# The comma is last because it loses ties: it also occurs inside numbers.
_SEPARATORS = ";\t|,"
# Windows-1250 is left out, because the commoner 1252 would often be taken for it.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "gb18030", "cp932", "cp1251", "cp1252")


def _encoding_error(cause: str) -> InputError:
    return InputError(f"{cause}; give {option('encoding')}, or save it as CSV in UTF-8")


def open_text(path: Path, encoding: str | None) -> Grid:
    notes = []
    if not encoding:
        encoding = _detect(path)
        if not encoding.startswith(("ascii", "utf")):
            notes.append(f"took the encoding to be {encoding}; if names look wrong, give {option('encoding')}")
    with _opened(path, encoding) as file:
        sample = file.read(_LONGEST_LINE)
        if "\0" in sample or (len(sample) == _LONGEST_LINE and "\n" not in sample):
            raise _encoding_error("this is not a workbook, a Parquet file or text in a known encoding")
        if re.match(r"\s*(<(!doctype|\?xml|html|head|meta|style|table|body|div)|mime-version:)", sample, re.I):
            raise InputError("this is a web page or XML, not a table; open it in Excel and save it as .xlsx or CSV")
        declared = re.match(r'"?sep=(.)', sample, re.I)
        lines = sample.split("\n")[:HEAD_ROWS]
        separator = declared[1] if declared else max(_SEPARATORS, key=partial(_values_found, lines))
        file.seek(0)
        first = 2 if declared else 1
        head = list(islice(_Rows(islice(_lines(file), first - 1, None), separator, first), HEAD_ROWS))
    blocks = partial(_blocks, path, encoding, separator)
    return Grid(head, blocks, usual_mark="," if separator == ";" else ".", notes=notes)


def _detect(path: Path) -> str:
    """Only cells that are not ASCII tell encodings apart. Among rows of numbers, chardet would overlook them."""
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(_LONGEST_LINE) + file.readline(_LONGEST_LINE), b"")
        cells = re.split(rb"[\r\n\t,;]", next((block for block in blocks if not block.isascii()), b""))
    text = b",".join(dict.fromkeys(cell for cell in cells if not cell.isascii()))
    return str(chardet.detect(text, include_encodings=_ENCODINGS, compat_names=False)["encoding"])


@contextmanager
def _opened(path: Path, encoding: str) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig" if encoding in ("ascii", "utf-8") else encoding) as file:
            yield file
    except UnicodeError as error:
        raise _encoding_error(f"the file does not keep to the encoding {encoding}") from error


def _values_found(lines: list[str], separator: str) -> int:
    return sum(is_value(cell.strip(' "')) for line in lines for cell in line.split(separator)[: 2 * MAX_TAGS])


def _lines(file: TextIO) -> Iterator[str]:
    while line := file.readline(_LONGEST_LINE):
        if len(line) == _LONGEST_LINE:
            raise InputError(f"a line is over {_LONGEST_LINE:,} characters long; export the file again")
        yield line


class _Rows:
    """The rows that are not empty among some lines, up to any that starts at the line `stop`."""

    def __init__(self, lines: Iterable[str], separator: str, first: int, stop: float = np.inf) -> None:
        # Strict, or one stray quote would swallow the rest of the file.
        self._reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        self._first, self._stop = first, stop
        self.line = first

    def __iter__(self) -> Iterator[Row]:
        try:
            while self.line < self._stop and (cells := next(self._reader, None)) is not None:
                if any(cells):
                    yield self.line, cells
                self.line = self._first + self._reader.line_num
        except csv.Error as error:
            raise InputError(f"line {self.line} is not valid CSV ({error}); check its quotes") from error


def _blocks(path: Path, encoding: str, separator: str, line: int, width: int) -> Iterator[tuple[Block, float]]:
    size = path.stat().st_size
    with _opened(path, encoding) as file:
        for _ in islice(_lines(file), line - 1):
            pass
        while text := file.read(BLOCK_CHARACTERS) + next(_lines(file), ""):
            stop, share = line + text.count("\n") + (not text.endswith("\n")), min(file.buffer.tell() / size, 1)
            if columns := _regular(text, separator, stop - line):
                yield Block(np.arange(line, stop), np.full(stop - line, len(columns)), columns), share
                line = stop
            else:
                # A quoted cell may run on past the end of this text.
                rows = _Rows(chain(io.StringIO(text), _lines(file)), separator, line, stop)
                yield from ((block, share) for block in in_blocks(iter(rows), width))
                line = rows.line


def _regular(text: str, separator: str, lines: int) -> list[pa.StringArray]:
    """The columns, by Arrow's much faster parser, if each line is a row of one width with nothing odd in its quotes."""
    most = text.partition("\n")[0].count(separator) + 1
    if most > 2 * MAX_TAGS or not separator.isascii():
        return []
    ends = rf"\x{ord(separator):02x}\n"
    cell = rf'(?:(?:"[^"\n]*")+|[^"{ends}]*)'
    if '"' in text and not pc.match_substring_regex(text, rf"\A{cell}(?:[{ends}]{cell})*\z").as_py():
        return []
    content = text.encode()
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(autogenerate_column_names=True, use_threads=False, block_size=len(content) + 1),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types={f"f{at}": pa.string() for at in range(most)}, check_utf8=False),
        )
    except pa.ArrowInvalid:
        return []
    return [column.chunk(0) for column in table.combine_chunks().columns] if table.num_rows == lines else []
