"""Passes over a table's rows, and keeps them on disk until the whole table has shown how to read them."""

from dataclasses import replace
from datetime import UTC, tzinfo
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from tuyere.plant.read_options import ReadOptions
from tuyere.tables.cells.times import RawTimes, has_time, rough_times
from tuyere.tables.grid import Block, Floats, Grid, Ints, Mask, body_blocks
from tuyere.tables.layout.header import TableLayout
from tuyere.tables.layout.sample import RowSample
from tuyere.tables.layout.structure import StructureFinder, TableStructure
from tuyere.tables.layout.titles import TitleTracker
from tuyere.tables.reporting import Progress
from tuyere.tables.scanning.indexers import PositionIndexer, TimeIndexer
from tuyere.tables.scanning.long import SeriesReader, coalesce
from tuyere.tables.scanning.numbers import NumberReader
from tuyere.tables.scanning.quality import QualityFilter
from tuyere.tables.spill import SpilledArray, SpillFile


class SpilledBlock(NamedTuple):
    """Consecutive rows of a wide table, or of one value column of a long table."""

    raw_times: SpilledArray
    tags: SpilledArray
    good: SpilledArray
    # These three hold only the good rows.
    values: SpilledArray
    kinds: SpilledArray
    units: SpilledArray


class Scan:
    """One pass over a table, with an assumed structure. Without `times`, rows are indexed by position."""

    def __init__(
        self,
        layout: TableLayout,
        headings: list[str],
        structure: TableStructure,
        times: TimeIndexer | None,
        quality: QualityFilter,
    ) -> None:
        is_long = bool(structure.keys)
        title_col = len(layout.headings)  # TitleTracker adds this column, and after it the block's unit
        unit_col = title_col + 1 if structure.unit is None and title_col in structure.keys else structure.unit
        self.headings = headings
        self.structure = structure
        self.indexer = times or PositionIndexer(layout.time_cols if is_long else [])
        self.series = SeriesReader(structure.keys, unit_col, fill_down=structure.keys_fill_down) if is_long else None
        self.numbers = NumberReader([0] if is_long else [col for (col,) in structure.values])
        self.quality = quality
        self.row_units: set[str] = set()  # from a wide table's unit column
        self.blocks: list[SpilledBlock] = []
        self.blocks_read = 0
        self.notes: list[str] = []
        self.spill = SpillFile()

    def add(self, block: Block, raw_times: RawTimes) -> None:
        self.blocks_read += 1
        if isinstance(self.indexer, PositionIndexer):
            raw_times = self.indexer.read(block)
        timed = has_time(raw_times)
        good = self.quality.good_rows(block, timed)
        if self.series:
            labels, codes = self.series.labels(block, timed)
            for cols in self.structure.values:
                heading = "" if self.structure.keys_name_series else self.headings[cols[0]]
                tags, kept = self.series.read(block, labels, codes, heading, timed, good.get(cols[0], timed))
                self._store(raw_times, tags, kept, *self.numbers.read(coalesce(block, cols), kept, tags))
            self.quality.watch(block, kept, tags)
        else:
            tags = np.zeros(len(block), np.int16)
            if self.structure.unit is not None:
                self.row_units.update(block.text(self.structure.unit).filter(timed).unique().to_pylist())
            self._store(raw_times, tags, timed, *self.numbers.read(_mark_bad(block, good), timed, None))
            self.quality.watch(block, timed, tags)

    def values(self, block: SpilledBlock) -> Floats:
        """Return the values of a block's good rows. Call `numbers.resolve` first."""
        tags = block.tags.read()[block.good.read()] if self.series else None
        return self.numbers.finish(block.values.read(), block.kinds.read(), block.units.read(), tags)

    def _store(self, *arrays: RawTimes | Ints | Mask | Floats) -> None:
        self.blocks.append(SpilledBlock(*map(self.spill.write, arrays)))


class Scanner:
    """Reads a table as its first block suggests, and again if the rest shows that this was wrong."""

    def __init__(self, grid: Grid, layout: TableLayout, zone: tzinfo | None, options: ReadOptions) -> None:
        self._grid = grid
        self._layout = layout
        self._zone = zone
        self._options = options
        self._seen_codes: dict[int, set[str]] = {}
        self._sample = RowSample(len(layout.headings) + 1)
        self._titles = TitleTracker(grid, layout)

    def scan(self, progress: Progress) -> Scan:
        scan = self._run_pass(None, progress)
        if scan.blocks_read > 1:
            self._sample.trim()
            structure = self._find_structure()
            if structure != scan.structure:
                scan = self._run_pass(structure, progress)
            scan.structure = structure  # the refusal may differ
        if scan.quality.is_outdated:
            scan = self._run_pass(scan.structure, progress)
        return scan

    def _run_pass(self, structure: TableStructure | None, progress: Progress) -> Scan:
        """Read all the rows once. Without a structure, sample the rows and go by the first block."""
        grid = self._grid
        layout = self._layout
        # Without a zone, times are read only to find the structure, so none may be refused.
        time_layout = layout if self._zone else replace(layout, shared_date=None)
        order = self._options.date_order or layout.date_order
        times = TimeIndexer(time_layout, self._zone or UTC, order, serial=grid.sheet is not None)
        self._titles = TitleTracker(grid, layout)
        scan = None
        notes: list[str] = []
        for block, share in body_blocks(grid, grid.head[layout.body_start][0], layout.headings, notes):
            raw_times = times.read(block) if layout.time_cols else PositionIndexer([]).read(block)
            titled = self._titles.add_columns(block, has_time(raw_times))
            if not structure:
                self._sample.add(titled, rough_times(raw_times))
            scan = scan or self._start_scan(structure, times)
            scan.add(titled, raw_times)
            progress(share)
        scan = scan or self._start_scan(structure, times)
        scan.notes = notes
        return scan

    def _start_scan(self, structure: TableStructure | None, times: TimeIndexer) -> Scan:
        structure = structure or self._find_structure()
        quality = QualityFilter(self._headings(), structure, self._options.good_quality, self._seen_codes)
        return Scan(self._layout, self._headings(), structure, times if self._zone else None, quality)

    def _find_structure(self) -> TableStructure:
        return StructureFinder(self._layout, self._headings(), self._sample, self._options).find()

    def _headings(self) -> list[str]:
        # Every column gets a name, so that an option can refer to it.
        return [*(heading or f"column {n}" for n, heading in enumerate(self._layout.headings, 1)), self._titles.heading]


def _mark_bad(block: Block, good: dict[int, Mask]) -> Block:
    """Replace each value of bad quality with the word Bad."""
    columns = list(block.columns)
    numbers = dict(block.numbers)
    for col, is_good in good.items():
        if not is_good.all():
            columns[col] = pc.if_else(is_good, columns[col], "Bad")
            if col in numbers:
                numbers[col] = np.where(is_good, numbers[col], np.nan)
    return replace(block, columns=columns, numbers=numbers)
