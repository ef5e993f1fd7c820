"""The columns of a table that should hold numbers: which of them do, and with what decimal mark."""

import numpy as np
import pandas as pd
import pyarrow as pa

from tuyere.errors import InputError, listing
from tuyere.messages.schemas import MAX_MAGNITUDE
from tuyere.tables.cell_units import CellUnits, UnitCodes, split_units
from tuyere.tables.grid import Block, Floats, Ints, Mask, NoTableError, count, quote
from tuyere.tables.values import OPEN, SHOWN, Form, Forms, parse_numbers

_GOOD, _BAD = slice(Form.UNMARKED, Form.STATUS), slice(Form.STATUS, None)


class Columns:
    """`read` each block, then `settle` what only the whole table shows, and then `finish` what was read."""

    def __init__(self, positions: list[int]) -> None:
        self._positions = positions
        self._counts = np.zeros((len(positions), len(Form)), np.int64)
        self._first: dict[tuple[int, int], tuple[int, str]] = {}  # the line and cell, by column and form
        self.units = CellUnits()
        self._chosen: list[int] = []
        self._thousands = np.zeros((0, 1), np.int8)  # for each chosen column, the open form that is no fraction

    def read(self, block: Block, kept: Mask, tags: Ints | None) -> tuple[Floats, Forms, UnitCodes]:
        """The values, forms and units of the kept rows, a column at a time. A long table gives each row's tag.

        The units are empty if no cell has one.
        """
        shape = len(self._positions), len(block)
        cells = pa.concat_arrays([pa.array([], pa.string()), *(block.columns[at] for at in self._positions)])
        flat_values, flat_forms = parse_numbers(cells)
        written = split_units(cells, flat_values, flat_forms)
        values, forms = flat_values.reshape(shape), flat_forms.reshape(shape)
        for column, at in enumerate(self._positions):
            if at in block.numbers:
                stored = ~np.isnan(block.numbers[at])
                np.copyto(values[column], block.numbers[at], where=stored)
                forms[column, stored] = Form.UNMARKED
        huge = np.abs(values) > MAX_MAGNITUDE
        values[huge], forms[huge] = np.nan, Form.STATUS
        rows = np.flatnonzero(kept)
        if len(rows) < len(block):
            values, forms = values[:, rows], forms[:, rows]
        counts = np.column_stack([np.count_nonzero(forms == int(form), axis=1) for form in Form])
        for column, form in np.argwhere((counts > 0) & (self._counts == 0)).tolist():
            row = int(rows[np.argmax(forms[column] == form)])
            self._first[column, form] = int(block.lines[row]), block.cell(self._positions[column], row)
        self._counts += counts
        series = np.array(self._positions)[:, None] if tags is None else tags[None, rows]
        bare = ~np.isnan(values) & (values != 0)
        units = np.zeros(0, np.int16)
        if written:
            names, codes = written
            units = self._number_units(block, rows, values, series, names, codes.reshape(shape)[:, rows])
            bare &= units == 0
        self.units.bare.update(pd.unique(series[bare.any(axis=1), 0] if tags is None else series[bare]).tolist())
        return values, forms, units

    def _number_units(
        self, block: Block, rows: Ints, values: Floats, series: Ints, names: list[str], codes: UnitCodes
    ) -> UnitCodes:
        """From a block's own codes for its units to those of the whole table."""
        columns, places = np.nonzero(codes)
        owners = np.broadcast_to(series, codes.shape)[columns, places].astype(np.int64)
        numbers = np.zeros(len(names), np.int16)
        for first in np.sort(np.unique(owners * len(names) + codes[columns, places], return_index=True)[1]):
            cell = columns[first], places[first]
            row = int(rows[places[first]])
            text = block.cell(self._positions[columns[first]], row)
            code = codes[cell]
            numbers[code] = self.units.add(int(owners[first]), names[code], int(block.lines[row]), text, values[cell])
        return numbers[codes]

    def filled(self) -> list[int]:
        """The positions of the columns that hold anything."""
        return [at for at, counts in zip(self._positions, self._counts, strict=True) if counts[Form.BLANK + 1 :].any()]

    def settle(self, names: dict[int, str], usual_mark: str, notes: list[str]) -> tuple[list[str], list[str]]:
        """Of the columns named by position, those of numbers and those of text.

        Raises InputError if there are none of numbers, or where only a guess could tell decimals from thousands.
        """
        numeric: dict[str, int] = {}
        text = []
        for column, (at, counts) in enumerate(zip(self._positions, self._counts, strict=True)):
            if at not in names:
                continue
            if counts[Form.TEXT] and not counts[_GOOD].any():
                text.append(names[at])
            elif numeric.setdefault(names[at], column) != column:
                raise InputError(f"two columns are headed {names[at]!r}; rename or remove one")
        if not numeric:
            raise NoTableError(f"no column holds numbers (text columns: {listing(text)}); check the export")
        self._chosen = list(numeric.values())
        self._thousands = np.array([[OPEN["," if mark == "." else "."]] for mark in self._marks(usual_mark)], np.int8)
        if text:
            notes.append(f"skipped {count(len(text), 'text column')}: {listing(text)}")
        if bad := {name: column for name, column in numeric.items() if self._counts[column, _BAD].any()}:
            columns = list(bad.values())
            cells = count(int(self._counts[columns, _BAD].sum()), "cell")
            example = min(filter(None, (self._first.get((columns[0], form)) for form in (Form.STATUS, Form.TEXT))))
            notes.append(f"skipped {cells} with no good value in {listing(bad)} ({quote(*example)})")
        return list(numeric), text

    def finish(self, values: Floats, forms: Forms, units: UnitCodes, tags: Ints | None) -> Floats:
        """What `read` gave, as rows of the columns of numbers."""
        values, thousands = values[self._chosen], forms[self._chosen] == self._thousands
        values[thousands] = np.round(values[thousands] * 1000)
        if units.size:
            series = np.array(self._positions)[self._chosen, None] if tags is None else tags[None, :]
            self.units.convert(values, units[self._chosen], series)
        return values.T

    def _marks(self, usual: str) -> list[str]:
        """For each column its own decimal mark, else that of the others, else the `usual` one of such files."""
        own = {}
        for column in self._chosen:
            if shown := [
                (self._first[column, form], mark) for mark, form in SHOWN.items() if self._counts[column, form]
            ]:
                own[column] = min(shown)[1]
        marks = set(own.values())
        if len(marks) == 1:
            return [*marks] * len(self._chosen)
        for column in self._chosen:
            for mark, form in OPEN.items():
                if column not in own and self._counts[column, form] and (marks or mark != usual):
                    raise InputError(
                        f"{quote(*self._first[column, form])} may show decimals or thousands; save the file with "
                        "commas between cells, decimal points and no thousands separators"
                    )
        return [own.get(column, usual) for column in self._chosen]
