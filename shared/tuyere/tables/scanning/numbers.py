"""Reads a table's value columns, and decides which of them hold numbers and with what decimal mark."""

import numpy as np
import pandas as pd
import pyarrow as pa

from tuyere.errors import InputError, listing
from tuyere.messages.schemas import MAX_MAGNITUDE
from tuyere.tables.cells.units import CellUnits, UnitCodes, parse_cell_units
from tuyere.tables.cells.values import AMBIGUOUS_KINDS, CLEAR_KINDS, CellKind, CellKinds, parse_numbers
from tuyere.tables.grid import Block, Floats, Ints, Mask
from tuyere.tables.reporting import NoTableError, plural, quote_cell

_NUMBER_KINDS = slice(CellKind.PLAIN, CellKind.BAD_VALUE)
_BAD_KINDS = slice(CellKind.BAD_VALUE, None)


class NumberReader:
    """Reads the columns `cols` in three steps: `read` each block, `resolve` once, then `finish` each block.

    Its arrays have a row for each of `cols`. An `index` is a position in `cols`.
    """

    def __init__(self, cols: list[int]) -> None:
        self._cols = cols
        self._counts = np.zeros((len(cols), len(CellKind)), np.int64)
        self._first_cells: dict[tuple[int, int], tuple[int, str]] = {}  # the line and text, by index and kind
        self._numeric: list[int] = []  # indexes
        self._thousands = np.zeros((0, 1), np.int8)  # for each numeric column, the ambiguous kind that means thousands
        self.units = CellUnits()

    def read(self, block: Block, kept: Mask, tags: Ints | None) -> tuple[Floats, CellKinds, UnitCodes]:
        """Return the values, kinds and unit codes of the kept rows. The unit codes are empty if no cell has a unit.

        For a long table, `tags` has each row's series.
        """
        shape = len(self._cols), len(block)
        cells = pa.concat_arrays([pa.array([], pa.string()), *(block.columns[col] for col in self._cols)])
        flat_values, flat_kinds = parse_numbers(cells)
        written_units = parse_cell_units(cells, flat_values, flat_kinds)
        values = flat_values.reshape(shape)
        kinds = flat_kinds.reshape(shape)
        for index, col in enumerate(self._cols):
            if col in block.numbers:
                stored = ~np.isnan(block.numbers[col])
                np.copyto(values[index], block.numbers[col], where=stored)
                kinds[index, stored] = CellKind.PLAIN
        huge = np.abs(values) > MAX_MAGNITUDE
        values[huge] = np.nan
        kinds[huge] = CellKind.BAD_VALUE
        rows = np.flatnonzero(kept)
        if len(rows) < len(block):
            values = values[:, rows]
            kinds = kinds[:, rows]
        self._count_kinds(block, rows, kinds)
        series = np.array(self._cols)[:, None] if tags is None else tags[None, rows]
        plain = ~np.isnan(values) & (values != 0)
        units = np.zeros(0, np.int16)
        if written_units:
            names, codes = written_units
            units = self._record_units(block, rows, values, series, names, codes.reshape(shape)[:, rows])
            plain &= units == 0
        with_plain = series[plain.any(axis=1), 0] if tags is None else series[plain]
        self.units.with_plain_numbers.update(pd.unique(with_plain).tolist())
        return values, kinds, units

    def filled_cols(self) -> list[int]:
        return [col for col, counts in zip(self._cols, self._counts, strict=True) if counts[CellKind.PLAIN :].any()]

    def resolve(self, names: dict[int, str], usual_mark: str, notes: list[str]) -> tuple[list[str], list[str]]:
        """Split the named columns into those of numbers and those of text, and choose their decimal marks.

        Raises InputError if none holds numbers, or if only a guess could tell decimals from thousands.
        """
        numeric: dict[str, int] = {}
        text = []
        for index, (col, counts) in enumerate(zip(self._cols, self._counts, strict=True)):
            if col not in names:
                continue
            if counts[CellKind.TEXT] and not counts[_NUMBER_KINDS].any():
                text.append(names[col])
            elif numeric.setdefault(names[col], index) != index:
                raise InputError(f"two columns are headed {names[col]!r}; rename or remove one")
        if not numeric:
            raise NoTableError(f"no column holds numbers (text columns: {listing(text)}); check the export")
        self._numeric = list(numeric.values())
        marks = self._decimal_marks(usual_mark)
        self._thousands = np.array([[AMBIGUOUS_KINDS["," if mark == "." else "."]] for mark in marks], np.int8)
        if text:
            notes.append(f"skipped {plural(len(text), 'text column')}: {listing(text)}")
        if bad := {name: index for name, index in numeric.items() if self._counts[index, _BAD_KINDS].any()}:
            indexes = list(bad.values())
            cells = plural(int(self._counts[indexes, _BAD_KINDS].sum()), "cell")
            examples = (self._first_cells.get((indexes[0], kind)) for kind in (CellKind.BAD_VALUE, CellKind.TEXT))
            example = quote_cell(*min(filter(None, examples)))
            notes.append(f"skipped {cells} with no good value in {listing(bad)} ({example})")
        return list(numeric), text

    def finish(self, values: Floats, kinds: CellKinds, units: UnitCodes, tags: Ints | None) -> Floats:
        """Turn the result of `read` into table rows, with only the numeric columns."""
        values = values[self._numeric]
        thousands = kinds[self._numeric] == self._thousands
        values[thousands] = np.round(values[thousands] * 1000)
        if units.size:
            series = np.array(self._cols)[self._numeric, None] if tags is None else tags[None, :]
            self.units.convert(values, units[self._numeric], series)
        return values.T

    def _count_kinds(self, block: Block, rows: Ints, kinds: CellKinds) -> None:
        counts = np.column_stack([np.count_nonzero(kinds == int(kind), axis=1) for kind in CellKind])
        for index, kind in np.argwhere((counts > 0) & (self._counts == 0)).tolist():
            row = int(rows[np.argmax(kinds[index] == kind)])
            self._first_cells[index, kind] = int(block.lines[row]), block.cell(self._cols[index], row)
        self._counts += counts

    def _record_units(
        self, block: Block, rows: Ints, values: Floats, series: Ints, names: list[str], codes: UnitCodes
    ) -> UnitCodes:
        """Record each series' first cell in each unit, and translate the block's unit codes to the table's."""
        indexes, offsets = np.nonzero(codes)
        owners = np.broadcast_to(series, codes.shape)[indexes, offsets].astype(np.int64)
        table_codes = np.zeros(len(names), np.int16)
        for first in np.sort(np.unique(owners * len(names) + codes[indexes, offsets], return_index=True)[1]):
            cell = indexes[first], offsets[first]
            row = int(rows[offsets[first]])
            text = block.cell(self._cols[indexes[first]], row)
            unit = names[codes[cell]]
            table_codes[codes[cell]] = self.units.add(int(owners[first]), unit, block.lines[row], text, values[cell])
        return table_codes[codes]

    def _decimal_marks(self, usual: str) -> list[str]:
        """Give each numeric column the mark that it shows, else that of the other columns, else the `usual` one."""
        own = {}
        for index in self._numeric:
            shown = {mark: kind for mark, kind in CLEAR_KINDS.items() if self._counts[index, kind]}
            if shown:
                _, own[index] = min((self._first_cells[index, kind], mark) for mark, kind in shown.items())
        marks = set(own.values())
        if len(marks) == 1:
            return [*marks] * len(self._numeric)
        for index in self._numeric:
            for mark, kind in AMBIGUOUS_KINDS.items():
                if index not in own and self._counts[index, kind] and (marks or mark != usual):
                    raise InputError(
                        f"{quote_cell(*self._first_cells[index, kind])} may show decimals or thousands; "
                        "save the file with commas between cells, decimal points and no thousands separators"
                    )
        return [own.get(index, usual) for index in self._numeric]
