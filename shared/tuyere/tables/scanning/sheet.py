"""One table, read once from end to end and kept on disk until it has shown how its cells are meant."""

from collections.abc import Iterator
from datetime import tzinfo
from typing import NamedTuple

import numpy as np

from tuyere.errors import InputError, listing, option
from tuyere.plant.ids import MAX_TAG_LENGTH
from tuyere.plant.read_options import ReadOptions
from tuyere.tables import long, pairs, roles
from tuyere.tables.dates import CLOCK
from tuyere.tables.formats import Origin, name_of, open_grids
from tuyere.tables.grid import Floats, Grid, Ints, NoTableError, Tally, blaming, check_tags, count
from tuyere.tables.layout import Layout, find_layout, split_unit
from tuyere.tables.scan import Progress, Scanner
from tuyere.tables.times import NEVER


class Rows(NamedTuple):
    """Consecutive rows: a value for each of the sheet's names or, if it is long, one value and which name it is of."""

    times: Ints
    values: Floats
    names: Ints | None


class Sheet:
    """A table's `names`, their `units`, its `text_columns` and its `rows`: by time or, without a zone, by place.

    `cell_units` has the unit that a name's cells are written with. Where some have none, `partly_in` quotes one
    that has. Raises InputError if the table is unusable or ambiguous, and NoTableError if there is none.
    """

    def __init__(
        self, where: str, stem: str, grid: Grid, zone: tzinfo | None, options: ReadOptions, progress: Progress
    ) -> None:
        self.where = where
        self.stem = stem
        self.notes = list(grid.notes)
        self.names: list[str] = []
        self.text_columns: list[str] = []
        self.units: dict[str, str] = {}
        layout = find_layout(grid, self.notes)
        first_row = grid.head[layout.start][1]
        grid, layout = pairs.as_long(grid, layout, stem, self.notes) or (grid, layout)
        if zone and not layout.time:
            raise NoTableError(
                f"no column holds times (the first row is {listing(map(repr, first_row), 3)[:120]}); "
                "add one headed 'time', with times such as 2024-03-31 14:05:00"
            )
        if zone and sum(":" in heading and bool(CLOCK.fullmatch(heading)) for heading in layout.headings) > 1:
            raise InputError("the times of day run across the columns; export the table with a row for each time")
        check_tags(sum(bool(layout.headings[at] or any(first_row[at : at + 1])) for at in layout.others))
        scan = Scanner(grid, layout, zone, options).scan(progress)
        self._scan = scan
        self.is_long = bool(scan.tags)
        self.notes += scan.notes
        scan.filing.settle()
        if scan.structure.refusal:
            raise InputError(scan.structure.refusal)
        scan.quality.settle(self.notes)
        series = self._name_long(grid, layout, scan.tags, options) if scan.tags else self._name_wide(grid, layout, stem)
        self._series = np.array([series[name] for name in self.names])
        written = scan.columns.units
        self.cell_units = {name: unit for name in self.names if (unit := written.unit(series[name]))}
        self.partly_in = {
            name: written.example(series[name]) for name in self.cell_units if series[name] in written.bare
        }
        if overlong := [name for name in self.names if len(name) > MAX_TAG_LENGTH]:
            raise InputError(f"the name {overlong[0][:40]!r}... is over {MAX_TAG_LENGTH} characters; shorten it")

    def rows(self, progress: Progress = lambda share: None) -> Iterator[Rows]:
        """The rows in the file's order, once. Raises InputError for a time that cannot be."""
        scan = self._scan
        keys = scan.filing.keys(lambda: ((each.stamps.get(), each.tags.get()) for each in scan.parts), self.notes)
        timeless, distrusted, empty = Tally(), Tally(), 0
        for number, (times, part) in enumerate(zip(keys, scan.parts, strict=True), 1):
            lines, good, timed = part.stamps.get()["line"], part.good.get(), times != NEVER
            kept = timed & good
            timeless.add(lines[~timed])
            distrusted.add(lines[timed & ~kept])
            values = scan.values(part)[kept[good]]
            empty += int(np.isnan(values).all(axis=1).sum())
            yield Rows(times[kept], values, self._series.searchsorted(part.tags.get()[kept]) if scan.tags else None)
            progress(number / len(scan.parts))
        scan.close()
        self.notes += timeless.note("skipped", "row", "of totals or with no time")
        self.notes += distrusted.note("skipped", "row", "of bad quality or with no tag")
        if empty:
            self.notes.append(f"skipped {count(empty, 'row')} with no good value")

    def first_values(self, name: str) -> list[float]:
        """Up to a block of one name's values as they are written, but for zeros. Only before `rows`."""
        scan = self._scan
        at = self.names.index(name)
        for part in scan.parts:
            values = scan.values(part)
            own = values[part.tags.get()[part.good.get()] == self._series[at], 0] if scan.tags else values[:, at]
            if len(telling := own[np.abs(own) > 0]):
                return list(telling)
        return []

    def _name_long(self, grid: Grid, layout: Layout, tags: long.Tags, options: ReadOptions) -> dict[str, int]:
        """Gives the number of each name's series."""
        structure = self._scan.structure
        headings = layout.headings
        trusted = tags.trusted()
        values = [at for columns in structure.values for at in columns]
        used = {*structure.keys, *values, *structure.judges, structure.unit}
        if unused := [headings[at] for at in layout.others if at not in used and headings[at]]:
            self.notes.append(f"skipped {count(len(unused), 'column')} of a long table: {listing(unused)}")
        keys = [self._scan.headings[at] for at in structure.keys]
        if not options.tag_column and (len(keys) > 1 or roles.tag_rank(keys[0]) is None):
            self.notes.append(
                f"told the series apart by {listing(keys)}; if that is wrong, give {option('tag_column')}"
            )
        _, self.text_columns = self._scan.columns.settle({0: "value"}, grid.usual_mark, self.notes)
        self.names = list(trusted)
        # Each of several stacked blocks has its own unit, which `tags` knows.
        for at in values if len(headings) not in structure.keys else ():
            if not structure.keys_name_series:
                self.units |= {name: layout.units[at] for name in trusted if name.endswith(f".{headings[at]}")}
            elif unit := layout.units[at] or split_unit(headings[at])[1]:
                self.units |= dict.fromkeys(trusted, unit)
        self.units |= tags.units
        return trusted

    def _name_wide(self, grid: Grid, layout: Layout, stem: str) -> dict[str, int]:
        """Gives each name's column."""
        scan = self._scan
        headings = layout.headings
        unnamed = [at for at in scan.columns.filled() if not headings[at]]
        names = {at: headings[at] for (at,) in scan.structure.values if headings[at]}
        if not any(headings):
            names = {at: stem if len(unnamed) == 1 else f"{stem}_{n}" for n, at in enumerate(unnamed, 1)}
        elif unnamed:
            self.notes.append(f"skipped {count(len(unnamed), 'column')} with no heading (column {unnamed[0] + 1})")
        if stem == grid.sheet:  # which may be one of a sheet for each tag
            names |= {at: f"{stem} {name}" for at, name in names.items() if roles.is_value_heading(name)}
        self.names, self.text_columns = scan.columns.settle(names, grid.usual_mark, self.notes)
        self.units = {name: layout.units[at] for at, name in names.items()}
        if len(self.names) == 1 and (units := sorted(unit for unit in scan.row_units if unit.strip("-"))):
            if len(units) > 1:
                raise InputError(f"{self.names[0]!r} is in both {units[0]!r} and {units[1]!r}; export it in one unit")
            self.units[self.names[0]] = units[0]
        return {name: at for at, name in names.items()}


def read_sheets(
    origin: Origin, zone: tzinfo | None, options: ReadOptions, notes: list[str], progress: Progress
) -> Iterator[tuple[Sheet, Progress]]:
    """Each table of a file, and what to tell of the progress through its rows. Sheets with none go in `notes`."""
    with blaming(path := name_of(origin)):
        grids = open_grids(origin, options.encoding)
    skipped, several = [], sum(bool(grid.head) for grid in grids) > 1
    for number, grid in enumerate(grids):
        where = str(path) if grid.sheet is None else f"{path}, sheet {grid.sheet}"
        share = part(progress, number / len(grids), (number + 1) / len(grids))
        try:
            with blaming(where):
                stem = grid.sheet if several and grid.sheet else path.stem
                sheet = Sheet(where, stem, grid, zone, options, part(share, 0, 0.75))
        except NoTableError:
            if len(grids) == 1 or (grid.head and not several):
                raise
            skipped.append(grid.sheet or "")
        else:
            yield sheet, part(share, 0.75, 1)
    if len(skipped) == len(grids):
        raise InputError(
            f"{path}: no visible sheet ({listing(skipped)}) has a table; "
            "give one a column headed 'time' and columns of numbers"
        )
    if skipped:
        notes.append(f"{path}: skipped {count(len(skipped), 'sheet')} hidden or with no table: {listing(skipped)}")


def part(progress: Progress, start: float, end: float) -> Progress:
    """The progress of one part of some work."""
    return lambda share: progress(start + share * (end - start))
