"""A table's cells, whatever the format they were saved in, in blocks of bounded size."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tuyere.errors import InputError
from tuyere.plant.ids import MAX_TAGS

Row = tuple[int, list[str]]  # the line number and the cells
TypedRow = tuple[int, Sequence[str | float]]
Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

HEAD_ROWS = 200
BLOCK_CELLS = 1_000_000
MAX_ROWS = 200_000_000
MAX_CELLS = 1_000_000_000


class NoTableError(InputError):
    """There is no table here at all. Among several sheets, that is no fault."""


@dataclass(frozen=True)
class Block:
    """Consecutive rows, by column. A cell stored as a number is in `numbers`, and empty in `columns`."""

    lines: Ints
    widths: Ints  # how many cells each row came with
    columns: list[pa.StringArray]
    numbers: dict[int, Floats] = field(default_factory=dict)

    @classmethod
    def of(cls, rows: Sequence[TypedRow], width: int) -> Self:
        """The rows in `width` columns, and one more that shows whatever lies beyond."""
        padding = [""] * width
        fitted = ([*cells[:width], *padding[len(cells) :], "".join(map(str, cells[width:]))] for _, cells in rows)
        columns, numbers = [], {}
        for at, cells in enumerate(zip(*fitted, strict=True)):
            if typed := float in set(map(type, cells)):
                numbers[at] = np.array([cell if type(cell) is float else math.nan for cell in cells])
            columns.append(pa.array(["" if type(c) is float else c for c in cells] if typed else cells, pa.string()))
        return cls(np.array([line for line, _ in rows]), np.array([len(cells) for _, cells in rows]), columns, numbers)

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, rows: Ints) -> "Block":
        numbers = {at: values[rows] for at, values in self.numbers.items()}
        return Block(self.lines[rows], self.widths[rows], [each.take(rows) for each in self.columns], numbers)

    def text(self, at: int) -> pa.StringArray:
        """A column as it would be written, without the spaces around its cells."""
        cells = pc.utf8_trim_whitespace(self.columns[at])
        if at in self.numbers:
            return pc.coalesce(pa.array(self.numbers[at], from_pandas=True).cast(pa.string()), cells)
        return cells

    def cell(self, at: int, row: int) -> str:
        number = self.numbers[at][row] if at in self.numbers else math.nan
        return str(self.columns[at][row].as_py()).strip() if math.isnan(number) else f"{number:.15g}"

    def blank(self, columns: Iterable[int]) -> Mask:
        """Which rows have nothing in these columns."""
        blank = np.ones(len(self), bool)
        for at in columns:
            blank &= mask(pc.equal(self.text(at), ""))
            if not blank.any():
                break
        return blank


@dataclass(frozen=True)
class Grid:
    """A text file, a Parquet file, a DataFrame or one sheet of a workbook."""

    head: list[Row]  # the first rows that are not empty
    # Given a line and a width: the rows from that line on, each block with the share of the whole that is then read.
    blocks: Callable[[int, int], Iterator[tuple[Block, float]]]
    sheet: str | None = None
    usual_mark: str = "."  # the decimal mark that goes with the separator
    headed: bool = False  # whether the first row is known to be the header
    notes: Sequence[str] = ()


@dataclass
class Tally:
    """How many rows there are of some kind, and the first of them."""

    rows: int = 0
    line: int = 0

    def add(self, lines: Ints) -> None:
        if len(lines):
            self.rows, self.line = self.rows + len(lines), self.line or int(lines[0])

    def note(self, verb: str, noun: str, rest: str) -> list[str]:
        return [f"{verb} {count(self.rows, noun)} {rest} ({line_name(self.line)})"] if self.rows else []


def count(number: int, noun: str) -> str:
    """
    >>> count(1, "row"), count(2, "row")
    ('1 row', '2 rows')
    """
    return f"{number} {noun}{'' if number == 1 else 's'}"


in_frame = ContextVar("in_frame", default=False)


def line_name(line: int) -> str:
    return f"row {line - 2}" if in_frame.get() else f"line {line}"


def quote(line: int, cell: str) -> str:
    return f"{line_name(line)}: {cell[:40]!r}"


def mask(truths: pa.BooleanArray) -> Mask:
    return np.asarray(truths.to_numpy(zero_copy_only=False), bool)


def distinct(cells: pa.StringArray) -> tuple[list[str], Ints]:
    """The different cells in order of appearance, and which of them each cell is."""
    encoded = cells.dictionary_encode()
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()


@contextmanager
def blaming(where: object) -> Iterator[None]:
    """Start the message of any InputError with the file or sheet at fault."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{where}: {error}") from error
    except OSError as error:
        raise InputError(f"{where}: {error.strerror}; check the path and its permissions") from error


def check_tags(number: int) -> None:
    if number > MAX_TAGS:
        raise InputError(f"there are over {MAX_TAGS} columns or tags; keep only those you need")


def check_size(rows: int, columns: int) -> None:
    check_tags(columns // 2)  # the rest may be times, or empty
    if rows > MAX_ROWS or rows * columns > MAX_CELLS:
        raise InputError(f"the table is over {MAX_ROWS:,} rows or {MAX_CELLS:,} cells; split it by period")


def in_blocks(rows: Iterator[TypedRow], width: int) -> Iterator[Block]:
    # As Python objects, cells take ten times the memory.
    while some := list(islice(rows, BLOCK_CELLS // 10 // width + 1)):
        yield Block.of(some, width)


def body(grid: Grid, line: int, headings: list[str], notes: list[str]) -> Iterator[tuple[Block, float]]:
    """The rows from `line` on, with a column for each heading. Short rows are padded; long ones are skipped, as
    their cells may have shifted. Raises InputError if most rows are long, or if other headings follow.
    """
    width, rows, long, short = len(headings), 0, Tally(), Tally()
    headed = max((at + 1 for at, heading in enumerate(headings) if heading), default=0)
    most = BLOCK_CELLS // width + 1
    for block, share in grid.blocks(line, width):
        if not grid.headed:
            _refuse_other_headings(block, headings)
        filled, fits = ~block.blank(range(len(block.columns))), block.blank(range(width, len(block.columns)))
        long.add(block.lines[~fits])
        short.add(block.lines[filled & (block.widths < headed)])
        kept = np.flatnonzero(filled & fits)
        rows += len(kept)
        check_size(rows, width)
        for start in range(0, len(kept), most):
            part = block if len(kept) == len(block) <= most else block.take(kept[start : start + most])
            columns = part.columns + [pa.repeat("", len(part))] * (width - len(part.columns))
            yield Block(part.lines, part.widths, columns[:width], part.numbers), share
    if long.rows and long.rows >= rows:
        raise InputError(
            f"line {long.line} has more cells than the {width} headings; "
            "name every column, and quote numbers that hold the separator"
        )
    notes += long.note("skipped", "row", "with more cells than headings")
    notes += short.note("read", "short row", "as ending in empty cells")


def _refuse_other_headings(block: Block, headings: list[str]) -> None:
    names = set(headings) - {""}
    for row in np.flatnonzero(mask(pc.is_in(block.columns[0], pa.array(names, pa.string())))).tolist():
        cells = [" ".join(block.cell(at, row).splitlines()) for at in range(len(block.columns))]
        if len(names.intersection(cells)) > 1 and "\n".join(cells).rstrip() != "\n".join(headings).rstrip():
            raise InputError(f"line {block.lines[row]} starts a table with other columns; give each its own file")
