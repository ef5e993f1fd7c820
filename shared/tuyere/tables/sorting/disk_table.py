"""Tables that have been checked from end to end, waiting on disk to be taken piece by piece."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Self

import numpy as np
import pandas as pd

from tuyere.errors import InputError, listing, option
from tuyere.messages.schemas import MAX_CLOCK_SKEW, MAX_MAGNITUDE
from tuyere.plant.read_options import ReadOptions
from tuyere.plant.units import Conversion
from tuyere.tables.formats import Origin, name_of, size_of
from tuyere.tables.grid import Floats, Ints, Mask, blaming, check_tags, count, in_frame
from tuyere.tables.merging import Run, Source, merged
from tuyere.tables.scan import Progress
from tuyere.tables.scratch import Scratch
from tuyere.tables.sheet import Sheet, part, read_sheets
from tuyere.tables.times import instant

MAX_CELLS_IN_MEMORY = 200_000_000

# For a sheet, the tag and the conversion of each of its names, and then any tags that it has no values for.
Naming = Callable[[Sheet], dict[str, Conversion]]


@dataclass(frozen=True)
class LoadedTable:
    """Wide float values, NaN where there is no good one, and a line on each thing that was skipped."""

    values: pd.DataFrame
    notes: list[str]
    units: dict[str, str] = field(default_factory=dict)  # by heading, as a units row, a column or the cells state them


class DiskTable:
    """The rows of some files or DataFrames by UTC time. Like an open file, it is a context manager.

    It has `rows` rows from `start` to `end`, a column for each of `tags`, and values in those that are `present`.
    `notes` has a line on each thing that was skipped. Without `naming`, names, values and repeated rows stay as
    written. Raises InputError if a file is unusable or ambiguous, and OutageError if the disk is full.
    """

    def __init__(
        self,
        origins: Sequence[Origin],
        zone: tzinfo,
        options: ReadOptions,
        naming: Naming | None,
        progress: Progress,
    ) -> None:
        self._scratch, self._unique = Scratch(), naming is not None
        self._named = listing((str(name_of(origin)) for origin in origins), 3)
        self.notes: list[str] = []
        self.units: dict[str, str] = {}
        self.runs: dict[str, list[Run]] = {}  # by each sheet's `where`
        self.rows = 0
        self.start: datetime | None = None
        self.end: datetime | None = None
        try:
            tables = list(self._store(origins, zone, options, naming or _as_written, part(progress, 0, 0.9)))
            self.tags = list(dict.fromkeys(tag for tags, _, _ in tables for tag in tags))
            if naming:
                self.tags.sort(key=lambda tag: (tag.casefold(), tag))
            columns = pd.Index(self.tags)
            self._sources = [Source(runs, columns.get_indexer(pd.Index(tags[:named]))) for tags, named, runs in tables]
            with blaming(self._named):
                check_tags(len(self.tags))
                self.present = list(columns[self._survey()])
        except BaseException:
            self.close()
            raise
        finally:
            in_frame.set(False)
        progress(1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._scratch.close()

    def require_past(self, now: datetime) -> None:
        """Raises InputError if it runs into the future, as no live store may."""
        if self.end and self.end > now + MAX_CLOCK_SKEW:
            raise InputError(
                f"{self._named}: it runs to {self.end:%Y-%m-%d %H:%M} UTC, in the future; "
                f"check that date and {option('time_zone')}"
            )

    def pieces(self) -> Iterator[pd.DataFrame]:
        """The rows in order of time, about 100,000 cells at once. Rows of one instant are never parted."""
        columns = pd.Index(self.tags)
        for times, values, _ in self._pieces():
            yield pd.DataFrame(values, _index(times), columns, copy=False)

    def load(self) -> LoadedTable:
        """All the rows at once. Raises InputError if they are too many for that."""
        check_memory(self.rows, len(self.tags))
        times, values, done = np.empty(self.rows, np.int64), np.empty((self.rows, len(self.tags)), order="F"), 0
        for some_times, some_values, _ in self._pieces():
            rows = slice(done, done := done + len(some_times))
            times[rows], values[rows] = some_times, some_values
        return LoadedTable(pd.DataFrame(values, _index(times), self.tags, copy=False), self.notes, self.units)

    def _store(
        self, origins: Sequence[Origin], zone: tzinfo, options: ReadOptions, naming: Naming, progress: Progress
    ) -> Iterator[tuple[list[str], int, list[Run]]]:
        """For each table its tags, how many of them have a column, and its runs."""
        ends = [0]
        for origin in origins:
            with blaming(name_of(origin)):
                ends.append(ends[-1] + size_of(origin) + 1)
        for number, origin in enumerate(origins):
            in_frame.set(isinstance(origin, pd.DataFrame))
            share = part(progress, ends[number] / ends[-1], ends[number + 1] / ends[-1])
            for sheet, rest in read_sheets(origin, zone, options, self.notes, share):
                with blaming(sheet.where):
                    tags = naming(sheet)
                    runs = list(self._runs(sheet, [*tags.values()][: len(sheet.names)], rest))
                self.runs[sheet.where] = runs
                self.notes += [f"{sheet.where}: {note}" for note in sheet.notes]
                self.units |= {name: unit for name, unit in sheet.units.items() if unit} | sheet.cell_units
                yield list(tags), len(sheet.names), runs

    def _runs(self, sheet: Sheet, changes: list[Conversion], progress: Progress) -> Iterator[Run]:
        (scales, offsets), huge = np.array(changes, float).T, 0
        for rows in sheet.rows(progress):
            if set(changes) != {Conversion()}:
                which = np.s_[:] if rows.names is None else rows.names[:, None]
                values = rows.values * scales[which] + offsets[which]
                too_large = np.abs(values) > MAX_MAGNITUDE
                rows, huge = rows._replace(values=np.where(too_large, np.nan, values)), huge + int(too_large.sum())
            if len(rows.times):
                yield Run(self._scratch, rows)
        if huge:
            sheet.notes.append(f"skipped {count(huge, 'value')} too large once converted")

    def _survey(self) -> Mask:
        """Count the rows, and find which tags have a value."""
        absent, repeats = np.ones(len(self.tags), bool), 0
        for times, values, repeated in self._pieces():
            self.rows, repeats = self.rows + len(times), repeats + repeated
            self.start, self.end = self.start or instant(times[0]), instant(times[-1])
            absent[absent] = np.isnan(values[:, absent]).all(axis=0)
        if repeats:
            self.notes.append(f"skipped {count(repeats, 'row')} with the time and values of an earlier one")
        return ~absent

    def _pieces(self) -> Iterator[tuple[Ints, Floats, int]]:
        """Each piece's times and values, and how many repeated rows it has been rid of."""
        for times, values in merged(self._sources, len(self.tags)):
            if not (filled := ~np.isnan(values).all(axis=1)).all():
                times, values = times[filled], values[filled]
            # Exports overlap, and a charge that is read twice would be summed twice.
            repeated = _repeated(times, values) if self._unique else times[:0]
            if len(repeated):
                times, values = np.delete(times, repeated), np.delete(values, repeated, axis=0)
            if len(times):
                yield times, values, len(repeated)


def check_memory(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS_IN_MEMORY:
        raise InputError(
            f"{rows:,} times by {columns} tags is over the {MAX_CELLS_IN_MEMORY:,} values that can be held at once; "
            "use fewer of either"
        )


def _as_written(sheet: Sheet) -> dict[str, Conversion]:
    return dict.fromkeys(sheet.names, Conversion())


def _repeated(times: Ints, values: Floats) -> Ints:
    """The rows that equal an earlier one, or that hold only values of the first row of their instant."""
    later = np.flatnonzero(np.diff(times) == 0) + 1
    if not len(later):
        return later
    rows = values[later]
    repeated = ((rows == values[times.searchsorted(times[later])]) | np.isnan(rows)).all(axis=1)
    # Rows are compared as bytes, so there must be one NaN and one zero.
    cells = np.column_stack([times[later], np.where(np.isnan(rows), np.nan, rows + 0.0)])
    fresh = np.zeros(len(later), bool)
    fresh[np.unique(cells.view(f"V{cells[0].nbytes}"), return_index=True)[1]] = True
    return np.extract(repeated | ~fresh, later)


def _index(times: Ints) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(times.view("M8[us]"), name="time").tz_localize("UTC")
