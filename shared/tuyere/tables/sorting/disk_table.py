"""The result of reading: checked rows that stay on disk, and are handed out in pieces or all at once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Self

import numpy as np
import pandas as pd

from tuyere.durations import from_microseconds
from tuyere.errors import InputError, listing, option
from tuyere.messages.schemas import MAX_CLOCK_SKEW, MAX_MAGNITUDE
from tuyere.plant.read_options import ReadOptions
from tuyere.plant.tapholes import CastFiller
from tuyere.plant.units import Conversion
from tuyere.tables.formats.opening import FileOrFrame, checked_size, display_path
from tuyere.tables.grid import Floats, Ints, Mask, check_tag_count
from tuyere.tables.reporting import Progress, messages_about, plural, progress_between
from tuyere.tables.scanning.sheet import Sheet, read_sheets
from tuyere.tables.sorting.merging import SheetRuns, SortedRun, merge_runs
from tuyere.tables.spill import SpillFile

MAX_CELLS_IN_MEMORY = 200_000_000

# Returns the tag and the conversion for each of a sheet's names, in order, and then any tags that have no values.
TagMapper = Callable[[Sheet], dict[str, Conversion]]


@dataclass(frozen=True)
class LoadedTable:
    values: pd.DataFrame  # wide floats, with NaN where there is no good value
    notes: list[str]  # a line on each thing that was skipped
    units: dict[str, str] = field(default_factory=dict)  # by heading, from a units row, a column or the cells


class DiskTable:
    """The rows of some files or DataFrames, sorted by UTC time. Close it, or use it as a context manager.

    Without `map_tags`, names, values and repeated rows stay as written.
    Raises InputError if a file is unusable or ambiguous, and OutageError if the disk is full.
    """

    def __init__(
        self,
        files: Sequence[FileOrFrame],
        zone: tzinfo,
        options: ReadOptions,
        map_tags: TagMapper | None,
        progress: Progress,
    ) -> None:
        self._spill = SpillFile()
        self._map_tags = map_tags
        self._file_names = listing((str(display_path(file)) for file in files), 3)
        self.notes: list[str] = []  # a line on each thing that was skipped
        self.units: dict[str, str] = {}
        self.runs: dict[str, list[SortedRun]] = {}  # by each sheet's `where`
        self.tags: list[str] = []
        self.rows = 0
        self.has_casts_by_taphole = False  # all its cast temperatures were filled in from the tapholes
        self.start: datetime | None = None
        self.end: datetime | None = None
        try:
            stored = list(self._store_files(files, zone, options, progress_between(progress, 0, 0.9)))
            if map_tags:
                self.tags.sort(key=lambda tag: (tag.casefold(), tag))
            columns = pd.Index(self.tags)
            self._sheets = [SheetRuns(runs, columns.get_indexer(pd.Index(tags))) for tags, runs in stored]
            with messages_about(self._file_names):
                check_tag_count(len(self.tags))
                self.present = list(columns[self._summarize()])  # the tags that have any value
        except BaseException:
            self.close()
            raise
        progress(1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._spill.close()

    def require_past(self, now: datetime) -> None:
        """Raise InputError if any row is in the future, which a live store must not hold."""
        if self.end and self.end > now + MAX_CLOCK_SKEW:
            raise InputError(
                f"{self._file_names}: it runs to {self.end:%Y-%m-%d %H:%M} UTC, in the future; "
                f"check that date and {option('time_zone')}"
            )

    def pieces(self) -> Iterator[pd.DataFrame]:
        """Yield the rows in order of time, up to about 500,000 cells at once. Rows of one instant stay in one piece."""
        columns = pd.Index(self.tags)
        for times, values, _ in self._merge():
            yield pd.DataFrame(values, _time_index(times), columns, copy=False)

    def load(self) -> LoadedTable:
        """Read all the rows into memory. Raises InputError if there are too many."""
        check_memory(self.rows, len(self.tags))
        all_times = np.empty(self.rows, np.int64)
        all_values = np.empty((self.rows, len(self.tags)), order="F")
        rows = slice(0)
        for times, values, _ in self._merge():
            rows = slice(rows.stop, rows.stop + len(times))
            all_times[rows] = times
            all_values[rows] = values
        frame = pd.DataFrame(all_values, _time_index(all_times), self.tags, copy=False)
        return LoadedTable(frame, self.notes, self.units)

    def _store_files(
        self, files: Sequence[FileOrFrame], zone: tzinfo, options: ReadOptions, progress: Progress
    ) -> Iterator[tuple[list[str], list[SortedRun]]]:
        """Store each table as runs, and add its tags. Yield the tags of its columns, and its runs."""
        ends = np.cumsum([0, *(checked_size(file) + 1 for file in files)]).tolist()
        for number, file in enumerate(files):
            share = progress_between(progress, ends[number] / ends[-1], ends[number + 1] / ends[-1])
            for sheet, sheet_progress in read_sheets(file, zone, options, self.notes, share):
                with messages_about(sheet.where):
                    tags = self._map_tags(sheet) if self._map_tags else dict.fromkeys(sheet.names, Conversion())
                    runs = list(self._store_sheet(sheet, [*tags.values()][: len(sheet.names)], sheet_progress))
                self.runs[sheet.where] = runs
                self.notes += [f"{sheet.where}: {note}" for note in sheet.notes]
                self.units |= {name: unit for name, unit in sheet.units.items() if unit} | sheet.cell_units
                self.tags = list(dict.fromkeys([*self.tags, *tags]))
                yield list(tags)[: len(sheet.names)], runs

    def _store_sheet(self, sheet: Sheet, conversions: list[Conversion], progress: Progress) -> Iterator[SortedRun]:
        scales, offsets = np.array(conversions, float).T
        skipped = 0
        for rows in sheet.read_rows(progress):
            if set(conversions) != {Conversion()}:
                names = np.s_[:] if rows.name_indexes is None else rows.name_indexes[:, None]
                values = rows.values * scales[names] + offsets[names]
                too_large = np.abs(values) > MAX_MAGNITUDE
                skipped += int(too_large.sum())
                rows = rows._replace(values=np.where(too_large, np.nan, values))
            yield SortedRun(self._spill, rows)
        if skipped:
            sheet.notes.append(f"skipped {plural(skipped, 'value')} too large once converted")

    def _summarize(self) -> Mask:
        """Set `rows`, `start` and `end`, and mark the tags that have any value."""
        absent = np.ones(len(self.tags), bool)
        repeats = 0
        for times, values, dropped in self._merge():
            self.rows += len(times)
            repeats += dropped
            self.start = self.start or from_microseconds(int(times[0]))
            self.end = from_microseconds(int(times[-1]))
            absent[absent] = np.isnan(values[:, absent]).all(axis=0)
        if repeats:
            self.notes.append(f"skipped {plural(repeats, 'row')} with the time and values of an earlier one")
        return ~absent

    def _merge(self) -> Iterator[tuple[Ints, Floats, int]]:
        """Yield each piece's times and values, and how many repeated rows were dropped from it."""
        casts = CastFiller(self.tags if self._map_tags else [])
        for times, values in merge_runs(self._sheets, len(self.tags)):
            casts.fill(times, values)
            filled = ~np.isnan(values).all(axis=1)
            if not filled.all():
                times = times[filled]
                values = values[filled]
            # Exports overlap, and a charge that is read twice would be summed twice.
            repeated = _repeated_rows(times, values) if self._map_tags else times[:0]
            if len(repeated):
                times = np.delete(times, repeated)
                values = np.delete(values, repeated, axis=0)
            if len(times):
                yield times, values, len(repeated)
        self.has_casts_by_taphole = casts.has_only_tapholes


def check_memory(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS_IN_MEMORY:
        raise InputError(
            f"{rows:,} times by {columns} tags is over the {MAX_CELLS_IN_MEMORY:,} values that can be held at once; "
            "use fewer of either"
        )


def _repeated_rows(times: Ints, values: Floats) -> Ints:
    """Find the rows that equal an earlier one, or that hold only values of the first row of their instant."""
    later = np.flatnonzero(np.diff(times) == 0) + 1
    if not len(later):
        return later
    rows = values[later]
    repeats_first = ((rows == values[times.searchsorted(times[later])]) | np.isnan(rows)).all(axis=1)
    # Rows are compared as bytes, so there must be only one form of NaN and of zero.
    cells = np.column_stack([times[later], np.where(np.isnan(rows), np.nan, rows + 0.0)])
    is_new = np.zeros(len(later), bool)
    is_new[np.unique(cells.view(f"V{cells[0].nbytes}"), return_index=True)[1]] = True
    return np.extract(repeats_first | ~is_new, later)


def _time_index(times: Ints) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(times.view("M8[us]"), name="time").tz_localize("UTC")
