"""Takes each table of a file through layout and scanning, and names its series."""

from collections.abc import Iterator
from datetime import tzinfo
from typing import NamedTuple

import numpy as np

from tuyere.errors import InputError, listing, option
from tuyere.plant.ids import MAX_TAG_LENGTH
from tuyere.plant.read_options import ReadOptions
from tuyere.tables.cells.dates import CLOCK
from tuyere.tables.cells.headings import is_value_heading, split_unit, tag_rank
from tuyere.tables.cells.times import NO_TIME
from tuyere.tables.formats.opening import FileOrFrame, display_path, open_grids
from tuyere.tables.grid import Floats, Grid, Ints, check_tag_count
from tuyere.tables.layout.header import TableLayout, find_layout
from tuyere.tables.layout.pairs import pairs_to_long
from tuyere.tables.reporting import NoTableError, Progress, SkipCount, messages_about, plural, progress_between
from tuyere.tables.scanning.long import SeriesReader, record_unit
from tuyere.tables.scanning.scan import Scanner


class ParsedRows(NamedTuple):
    """Consecutive rows. In a wide table each has a value for every name; in a long one, one value and its name."""

    times: Ints
    values: Floats
    name_indexes: Ints | None  # None in a wide table


class Sheet:
    """One scanned table. Its rows are indexed by time or, without a zone, by position.

    Raises InputError if the table is unusable or ambiguous, and NoTableError if there is none.
    """

    def __init__(
        self, where: str, stem: str, grid: Grid, zone: tzinfo | None, options: ReadOptions, progress: Progress
    ) -> None:
        self.where = where  # what messages call it
        self.stem = stem  # the name of its file or sheet
        self.notes = list(grid.notes)
        self.names: list[str] = []
        self.text_columns: list[str] = []
        self.units: dict[str, str] = {}  # by name, from a units row, a unit column or a title
        layout = find_layout(grid, self.notes)
        first_row = grid.head[layout.body_start][1]
        if long := pairs_to_long(grid, layout, stem, self.notes):
            grid, layout = long
            options = options.model_copy(update={"tag_column": ()})  # "none" would mix the series into one
        if zone:
            _check_time_column(layout, first_row)
        check_tag_count(sum(bool(layout.headings[col] or any(first_row[col : col + 1])) for col in layout.data_cols))
        scan = Scanner(grid, layout, zone, options).scan(progress)
        self._scan = scan
        self.is_long = bool(scan.series)
        self.notes += scan.notes
        self._times = scan.indexer.finish(
            lambda: ((b.raw_times.read(), b.tags.read()) for b in scan.blocks), self.notes
        )
        if scan.structure.refusal:
            raise InputError(scan.structure.refusal)
        scan.quality.check(self.notes)
        ids = self._name_long(grid, layout, scan.series, options) if scan.series else self._name_wide(grid, layout)
        self._series_ids = np.array([ids[name] for name in self.names])
        written = scan.numbers.units
        self.cell_units = {name: unit for name in self.names if (unit := written.first_unit(ids[name]))}
        # For each name of which only some cells have a unit, one such cell.
        self.partial_unit_examples = {
            name: written.example(ids[name]) for name in self.cell_units if ids[name] in written.with_plain_numbers
        }
        if overlong := [name for name in self.names if len(name) > MAX_TAG_LENGTH]:
            raise InputError(f"the name {overlong[0][:40]!r}... is over {MAX_TAG_LENGTH} characters; shorten it")

    def read_rows(self, progress: Progress) -> Iterator[ParsedRows]:
        """Yield the rows in the file's order, in blocks that are not empty. Call this only once.

        Raises InputError for an impossible time.
        """
        scan = self._scan
        no_time = SkipCount()
        bad = SkipCount()
        empty = 0
        for number, (times, block) in enumerate(zip(self._times, scan.blocks, strict=True), 1):
            lines = block.raw_times.read()["line"]
            good = block.good.read()
            timed = times != NO_TIME
            kept = timed & good
            no_time.add(lines[~timed])
            bad.add(lines[timed & ~good])
            values = scan.values(block)[kept[good]]
            empty += int(np.isnan(values).all(axis=1).sum())
            if kept.any():
                name_indexes = self._series_ids.searchsorted(block.tags.read()[kept]) if self.is_long else None
                yield ParsedRows(times[kept], values, name_indexes)
            progress(number / len(scan.blocks))
        scan.spill.close()
        self.notes += no_time.notes("skipped", "row", "of totals or with no time")
        self.notes += bad.notes("skipped", "row", "of bad quality or with no tag")
        if empty:
            self.notes.append(f"skipped {plural(empty, 'row')} with no good value")

    def first_values(self, name: str) -> list[float]:
        """Return up to one block of a name's values, without zeros. Call this before `read_rows`."""
        index = self.names.index(name)
        for block in self._scan.blocks:
            values = self._scan.values(block)[:, 0 if self.is_long else index]
            if self.is_long:
                values = values[block.tags.read()[block.good.read()] == self._series_ids[index]]
            if len(nonzero := values[np.abs(values) > 0]):
                return list(nonzero)
        return []

    def _name_long(self, grid: Grid, layout: TableLayout, reader: SeriesReader, options: ReadOptions) -> dict[str, int]:
        """Set the names and units of a long table, and return each name's series number."""
        structure = self._scan.structure
        headings = layout.headings
        series = reader.good_series()
        value_cols = [col for cols in structure.values for col in cols]
        used = {*structure.keys, *value_cols, *structure.quality, structure.unit}
        if unused := [headings[col] for col in layout.data_cols if col not in used and headings[col]]:
            self.notes.append(f"skipped {plural(len(unused), 'column')} of a long table: {listing(unused)}")
        keys = [self._scan.headings[col] for col in structure.keys]
        if not options.tag_column and (len(keys) > 1 or tag_rank(keys[0]) is None):
            cure = f"if that is wrong, give {option('tag_column')}"
            self.notes.append(f"told the series apart by {listing(keys)}; {cure}")
        _, self.text_columns = self._scan.numbers.resolve({0: "value"}, grid.usual_mark, self.notes)
        self.names = list(series)
        is_stacked = len(headings) in structure.keys  # then each block has its own unit, which `reader` knows
        for col in () if is_stacked else value_cols:
            if not structure.keys_name_series:
                self.units |= {name: layout.units[col] for name in series if name.endswith(f".{headings[col]}")}
            elif unit := layout.units[col] or split_unit(headings[col])[1]:
                self.units |= dict.fromkeys(series, unit)
        self.units |= reader.units
        return series

    def _name_wide(self, grid: Grid, layout: TableLayout) -> dict[str, int]:
        """Set the names and units of a wide table, and return each name's column."""
        scan = self._scan
        headings = layout.headings
        unnamed = [col for col in scan.numbers.filled_cols() if not headings[col]]
        names = {col: headings[col] for (col,) in scan.structure.values if headings[col]}
        if not any(headings):
            names = {col: self.stem if len(unnamed) == 1 else f"{self.stem}_{n}" for n, col in enumerate(unnamed, 1)}
        elif unnamed:
            self.notes.append(f"skipped {plural(len(unnamed), 'column')} with no heading (column {unnamed[0] + 1})")
        if self.stem == grid.sheet:  # the workbook may have a sheet for each tag
            names |= {col: f"{self.stem} {name}" for col, name in names.items() if is_value_heading(name)}
        self.names, self.text_columns = scan.numbers.resolve(names, grid.usual_mark, self.notes)
        from_column: dict[str, str] = {}
        for unit in sorted(scan.row_units) if len(self.names) == 1 else ():
            record_unit(from_column, self.names[0], unit)
        self.units = {name: layout.units[col] for col, name in names.items()} | from_column
        return {name: col for col, name in names.items()}


def _check_time_column(layout: TableLayout, first_row: list[str]) -> None:
    if not layout.time_cols:
        raise NoTableError(
            f"no column holds times (the first row is {listing(map(repr, first_row), 3)[:120]}); "
            "add one headed 'time', with times such as 2024-03-31 14:05:00"
        )
    if sum(":" in heading and bool(CLOCK.fullmatch(heading)) for heading in layout.headings) > 1:
        raise InputError("the times of day run across the columns; export the table with a row for each time")


def read_sheets(
    file: FileOrFrame, zone: tzinfo | None, options: ReadOptions, notes: list[str], progress: Progress
) -> Iterator[tuple[Sheet, Progress]]:
    """Yield each table of a file, with the progress callback for its `read_rows`. Sheets with no table are noted."""
    path = display_path(file)
    grids = open_grids(file, options.encoding)
    several = sum(bool(grid.head) for grid in grids) > 1
    skipped = []
    for number, grid in enumerate(grids):
        where = grid.describe(path)
        stem = grid.sheet if several and grid.sheet else path.stem
        share = progress_between(progress, number / len(grids), (number + 1) / len(grids))
        try:
            with messages_about(where):
                sheet = Sheet(where, stem, grid, zone, options, progress_between(share, 0, 0.75))
        except NoTableError:
            if len(grids) == 1 or (grid.head and not several):
                raise
            skipped.append(grid.sheet or "")
        else:
            yield sheet, progress_between(share, 0.75, 1)
    if len(skipped) == len(grids):
        raise InputError(
            f"{path}: no visible sheet ({listing(skipped)}) has a table; "
            "give one a column headed 'time' and columns of numbers"
        )
    if skipped:
        notes.append(f"{path}: skipped {plural(len(skipped), 'sheet')} hidden or with no table: {listing(skipped)}")
