"""Going through a table's rows, which are kept on disk until the whole table has shown how they are meant."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, tzinfo
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from tuyere.plant.read_options import ReadOptions
from tuyere.tables import long
from tuyere.tables.columns import Columns
from tuyere.tables.grid import Block, Floats, Grid, Ints, Mask, body
from tuyere.tables.layout import Layout
from tuyere.tables.quality import Quality
from tuyere.tables.rows import ByPlace, ByTime
from tuyere.tables.sample import Sample
from tuyere.tables.scratch import Scratch, Stored
from tuyere.tables.structure import Structure, find_structure
from tuyere.tables.times import Stamps, is_stamped, moments
from tuyere.tables.titles import Titles

Progress = Callable[[float], None]


class Part(NamedTuple):
    """Consecutive rows of a wide table, or of one column of values of a long one."""

    stamps: Stored
    tags: Stored
    good: Stored
    # These three are of the good rows only.
    values: Stored
    forms: Stored
    units: Stored


class Scan:
    """One pass over a table that is taken to have a certain structure. `codes` is as `Quality` takes it."""

    def __init__(
        self,
        layout: Layout,
        headings: list[str],
        structure: Structure,
        clock: ByTime | None,
        options: ReadOptions,
        codes: dict[int, set[str]],
    ) -> None:
        is_long = bool(structure.keys)
        title = len(layout.headings)
        unit = title + 1 if structure.unit is None and title in structure.keys else structure.unit
        self.headings = headings
        self.structure = structure
        self.filing = clock or ByPlace(layout.time if is_long else [])
        self.tags = long.Tags(structure.keys, unit, fill_down=structure.keys_fill_down) if is_long else None
        self.columns = Columns([0] if is_long else [at for (at,) in structure.values])
        self.quality = Quality(
            headings, structure.judges, structure.suspects, options.good_quality, codes, is_long=is_long
        )
        self.row_units: set[str] = set()  # those in a wide table's column of units
        self.parts: list[Part] = []
        self.notes: list[str] = []
        self._scratch = Scratch()

    def add(self, block: Block, stamps: Stamps) -> None:
        if isinstance(self.filing, ByPlace):
            stamps = self.filing.read(block)
        for arrays in self._arrays(block, is_stamped(stamps)):
            self.parts.append(Part(*map(self._scratch.put, (stamps, *arrays))))

    def close(self) -> None:
        self._scratch.close()

    def values(self, part: Part) -> Floats:
        """Those of its good rows, once `columns` has been settled."""
        tags = part.tags.get()[part.good.get()] if self.tags else None
        return self.columns.finish(part.values.get(), part.forms.get(), part.units.get(), tags)

    def _arrays(self, block: Block, timed: Mask) -> Iterator[tuple[Ints | Mask | Floats, ...]]:
        structure = self.structure
        good: dict[int, Mask] = {}
        for judge, verdicts in self.quality.good(block, timed).items():
            for at in structure.judges[judge]:
                good[at] = good.get(at, verdicts) & verdicts
        if not self.tags:
            tags: Ints = np.zeros(len(block), np.int16)
            self.quality.watch(block, timed, tags)
            if structure.unit is not None:
                self.row_units.update(block.text(structure.unit).filter(timed).unique().to_pylist())
            yield tags, timed, *self.columns.read(_without_bad(block, good), timed, None)
            return
        labels, codes = self.tags.labels(block, timed)
        for columns in structure.values:
            heading = "" if structure.keys_name_series else self.headings[columns[0]]
            tags, kept = self.tags.read(block, labels, codes, heading, timed, good.get(columns[0], timed))
            yield tags, kept, *self.columns.read(long.values_of(block, columns), kept, tags)
        self.quality.watch(block, kept, tags)


class Scanner:
    """Reads a table as its first block suggests, and again if the rest of it shows that to be wrong."""

    def __init__(self, grid: Grid, layout: Layout, zone: tzinfo | None, options: ReadOptions) -> None:
        self._grid = grid
        self._layout = layout
        self._zone = zone
        self._options = options
        self._codes: dict[int, set[str]] = {}
        self._sample = Sample(len(layout.headings) + 1)
        self._titles = self._new_titles()

    def scan(self, progress: Progress) -> Scan:
        scan, blocks = self._pass(None, progress)
        if blocks > 1:
            self._sample.trim()
            structure = self._judge()
            if structure != scan.structure:
                scan, _ = self._pass(structure, progress)
            scan.structure = structure
        if scan.quality.is_outdated:
            scan, _ = self._pass(scan.structure, progress)
        return scan

    def _pass(self, structure: Structure | None, progress: Progress) -> tuple[Scan, int]:
        """Also gives the number of blocks."""
        grid = self._grid
        layout = self._layout
        # Rows that are filed by place have their times read only to show the structure, so none may be refused.
        clock = ByTime(
            layout if self._zone else replace(layout, day=None),
            self._zone or UTC,
            self._options.date_order or layout.order,
            serial=grid.sheet is not None,
        )

        def begin() -> Scan:
            known = structure or self._judge()
            return Scan(layout, self._headings(), known, clock if self._zone else None, self._options, self._codes)

        self._titles = self._new_titles()
        scan = None
        blocks = 0
        notes: list[str] = []
        for block, share in body(grid, grid.head[layout.start][0], layout.headings, notes):
            stamps = clock.read(block) if layout.time else ByPlace([]).read(block)
            titled = self._titles.added_to(block, is_stamped(stamps))
            if not structure:
                self._sample.add(titled, moments(stamps))
            scan = scan or begin()
            scan.add(titled, stamps)
            blocks += 1
            progress(share)
        scan = scan or begin()
        scan.notes = notes
        return scan, blocks

    def _new_titles(self) -> Titles:
        above = self._grid.head[: self._layout.start]
        return Titles(self._layout, [[cell.strip() for cell in cells] for _, cells in above])

    def _headings(self) -> list[str]:
        """With a name for every column, so that an option can give it."""
        return [*(heading or f"column {n}" for n, heading in enumerate(self._layout.headings, 1)), self._titles.heading]

    def _judge(self) -> Structure:
        layout = self._layout
        unnamed = {at for at in layout.others if not layout.headings[at]} if any(layout.headings) else set()
        return find_structure(
            self._headings(), layout.others, unnamed, self._sample, self._options, timed=bool(layout.time)
        )


def _without_bad(block: Block, good: dict[int, Mask]) -> Block:
    """The block with each value of bad quality replaced by the word for that."""
    columns = list(block.columns)
    numbers = dict(block.numbers)
    for at, verdicts in good.items():
        if not verdicts.all():
            columns[at] = pc.if_else(verdicts, columns[at], "Bad")
            if at in numbers:
                numbers[at] = np.where(verdicts, numbers[at], np.nan)
    return replace(block, columns=columns, numbers=numbers)
