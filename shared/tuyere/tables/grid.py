"""A table's cells, in blocks of bounded size, whatever format they came from. `col` is always a column's position."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tuyere.errors import InputError
from tuyere.plant.ids import MAX_TAGS
from tuyere.tables.reporting import SkipCount, line_name

TextRow = tuple[int, list[str]]  # the line number and the cells
TypedRow = tuple[int, Sequence[str | float]]
Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
BlockStream = Iterator[tuple["Block", float]]  # each block comes with the share of the table that has been read

HEAD_ROWS = 200
BLOCK_CELLS = 1_000_000
MAX_ROWS = 200_000_000
MAX_CELLS = 1_000_000_000


@dataclass(frozen=True)
class Block:
    """Consecutive rows, stored by column. A cell that was saved as a number is in `numbers`, and empty in `columns`."""

    lines: Ints
    widths: Ints  # how many cells each row had in the file
    columns: list[pa.StringArray]
    numbers: dict[int, Floats] = field(default_factory=dict)

    @classmethod
    def from_rows(cls, rows: Sequence[TypedRow], width: int) -> Self:
        """Fit the rows into `width` columns. One more column holds any cells beyond those."""
        padding = [""] * width
        fitted = ([*cells[:width], *padding[len(cells) :], "".join(map(str, cells[width:]))] for _, cells in rows)
        columns = []
        numbers = {}
        for col, cells in enumerate(zip(*fitted, strict=True)):
            if float in set(map(type, cells)):
                numbers[col] = np.array([cell if type(cell) is float else math.nan for cell in cells])
                cells = tuple("" if type(cell) is float else cell for cell in cells)
            columns.append(pa.array(cells, pa.string()))
        return cls(np.array([line for line, _ in rows]), np.array([len(cells) for _, cells in rows]), columns, numbers)

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, rows: Ints) -> "Block":
        numbers = {col: values[rows] for col, values in self.numbers.items()}
        return Block(self.lines[rows], self.widths[rows], [cells.take(rows) for cells in self.columns], numbers)

    def text(self, col: int) -> pa.StringArray:
        """Return a column as text, without the spaces around its cells."""
        cells = pc.utf8_trim_whitespace(self.columns[col])
        if col in self.numbers:
            return pc.coalesce(pa.array(self.numbers[col], from_pandas=True).cast(pa.string()), cells)
        return cells

    def cell(self, col: int, row: int) -> str:
        number = self.numbers[col][row] if col in self.numbers else math.nan
        return str(self.columns[col][row].as_py()).strip() if math.isnan(number) else f"{number:.15g}"

    def row(self, row: int) -> list[str]:
        return [self.cell(col, row) for col in range(len(self.columns))]

    def blank_rows(self, cols: Iterable[int]) -> Mask:
        """Mark the rows that have nothing in these columns."""
        blank = np.ones(len(self), bool)
        for col in cols:
            blank &= to_mask(pc.equal(self.text(col), ""))
            if not blank.any():
                break
        return blank


@dataclass(frozen=True)
class Grid:
    """A text file, a Parquet file, a DataFrame or one sheet of a workbook."""

    head: list[TextRow]  # the first rows that are not empty
    blocks: Callable[[int, int], BlockStream]  # takes the line to start at, and the table's width
    sheet: str | None = None
    usual_mark: str = "."  # the decimal mark that usually goes with the file's separator
    has_header: bool = False  # the first row is known to be the header
    notes: Sequence[str] = ()

    def describe(self, path: object) -> str:
        """Name this grid for a message."""
        return str(path) if self.sheet is None else f"{path}, sheet {self.sheet}"


def to_mask(truths: pa.BooleanArray) -> Mask:
    return np.asarray(truths.to_numpy(zero_copy_only=False), bool)


def distinct(cells: pa.StringArray) -> tuple[list[str], Ints]:
    """Return the distinct cells in order of appearance, and each cell's index among them."""
    encoded = cells.dictionary_encode()
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()


def check_tag_count(tags: int) -> None:
    if tags > MAX_TAGS:
        raise InputError(f"there are over {MAX_TAGS} columns or tags; keep only those you need")


def check_size(rows: int, columns: int) -> None:
    check_tag_count(columns // 2)  # the rest may be times, or empty
    if rows > MAX_ROWS or rows * columns > MAX_CELLS:
        raise InputError(f"the table is over {MAX_ROWS:,} rows or {MAX_CELLS:,} cells; split it by period")


def rows_to_blocks(rows: Iterator[TypedRow], width: int) -> Iterator[Block]:
    # As Python objects, cells take ten times the memory.
    while batch := list(islice(rows, BLOCK_CELLS // 10 // width + 1)):
        yield Block.from_rows(batch, width)


def body_blocks(grid: Grid, first_line: int, headings: list[str], notes: list[str]) -> BlockStream:
    """Yield the rows from `first_line` on, with one column for each heading.

    Short rows are padded. Long rows are skipped, since their cells may have shifted.
    Raises InputError if most rows are long, or if a header with other columns follows.
    """
    width = len(headings)
    named_width = max((col + 1 for col, heading in enumerate(headings) if heading), default=0)
    block_rows = BLOCK_CELLS // width + 1
    total = 0
    long = SkipCount()
    short = SkipCount()
    for block, share in grid.blocks(first_line, width):
        if not grid.has_header:
            _refuse_other_header(block, headings)
        filled = ~block.blank_rows(range(len(block.columns)))
        fits = block.blank_rows(range(width, len(block.columns)))
        long.add(block.lines[~fits])
        short.add(block.lines[filled & (block.widths < named_width)])
        kept = np.flatnonzero(filled & fits)
        total += len(kept)
        check_size(total, width)
        for start in range(0, len(kept), block_rows):
            part = block if len(kept) == len(block) <= block_rows else block.take(kept[start : start + block_rows])
            columns = part.columns + [pa.repeat("", len(part))] * (width - len(part.columns))
            yield Block(part.lines, part.widths, columns[:width], part.numbers), share
    if long.rows and long.rows >= total:
        raise InputError(
            f"line {long.first_line} has more cells than the {width} headings; "
            "name every column, and quote numbers that hold the separator"
        )
    notes += long.notes("skipped", "row", "with more cells than headings")
    notes += short.notes("read", "short row", "as ending in empty cells")


def other_header_error(line: int) -> InputError:
    return InputError(f"{line_name(line)} starts a table with other columns; give each its own file")


def _refuse_other_header(block: Block, headings: list[str]) -> None:
    names = set(headings) - {""}
    starts_with_name = to_mask(pc.is_in(block.columns[0], pa.array(names, pa.string())))
    for row in np.flatnonzero(starts_with_name).tolist():
        cells = [" ".join(cell.splitlines()) for cell in block.row(row)]
        if len(names.intersection(cells)) > 1 and "\n".join(cells).rstrip() != "\n".join(headings).rstrip():
            raise other_header_error(block.lines[row])
