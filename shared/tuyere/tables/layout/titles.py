"""Finds the titles in a table of stacked blocks, where each block of rows has its own title or header."""

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
import pyarrow as pa

from tuyere.plant.ids import MAX_TAGS
from tuyere.plant.units import is_unit
from tuyere.tables.cells.headings import is_unit_heading, is_value_heading, letters, split_unit, tag_rank
from tuyere.tables.cells.values import is_value
from tuyere.tables.grid import Block, Grid, Mask, other_header_error
from tuyere.tables.layout.header import TableLayout

_MAX_LINES_ABOVE = 50
_MAX_BLOCKS = 10 * MAX_TAGS
_LABELLED = re.compile(r"([^:=\uff1a]{1,30})[:=\uff1a](.*)")
_DECORATION = "#;[]*=-/ "


@dataclass
class _Caption:
    """What the lines above one block say."""

    tags: list[tuple[int, str]] = field(default_factory=list)  # from lines such as "Tag: wind", with the label's rank
    titles: list[str] = field(default_factory=list)
    units: list[str] = field(default_factory=list)
    heading: str = ""  # of the values, if the block has a header that names them


class TitleTracker:
    """Adds two columns to each row: the title and the unit that stand above its block."""

    def __init__(self, grid: Grid, layout: TableLayout) -> None:
        self._layout = layout
        # The lines since the last row with a time.
        self._above = [[cell.strip() for cell in cells] for _, cells in grid.head[: layout.body_start]]
        self._seen_lines: set[str] = set()
        self._used_titles: set[str] = set()
        self._title = ""
        self._unit = ""
        self._blocks = 0
        self.heading = "title"  # of the added column; it becomes "channel" if the titles are clearly tags

    def add_columns(self, block: Block, timed: Mask) -> Block:
        """Return the block with both columns. Raises InputError if a header in it names several other columns."""
        titles = [self._title]
        units = [self._unit]
        starts = np.zeros(len(block), np.int32)
        edges = [0, *(np.flatnonzero(np.diff(timed)) + 1).tolist(), len(block)]
        for start, stop in pairwise(edges):
            if self._blocks > _MAX_BLOCKS:
                break
            if not timed[start]:
                lines = [self._checked_row(block, row) for row in range(start, stop)[-_MAX_LINES_ABOVE:]]
                self._above = (self._above + lines)[-_MAX_LINES_ABOVE:]
            elif self._above:
                self._start_block()
                titles.append(self._title)
                units.append(self._unit)
                starts[start] = 1
        indexes = pa.array(starts.cumsum())
        added = [pa.array(texts, pa.string()).take(indexes) for texts in (titles, units)]
        return replace(block, columns=[*block.columns, *added])

    def _checked_row(self, block: Block, row: int) -> list[str]:
        cells = block.row(row)
        pairs = zip(cells, self._layout.headings, strict=False) if self._is_header(cells) else ()
        if sum(letters(cell) not in letters(first) for cell, first in pairs) > 1:
            raise other_header_error(block.lines[row])
        return cells

    def _is_header(self, cells: list[str]) -> bool:
        time = self._layout.time_cols[0] if self._layout.time_cols else len(cells)
        if time >= len(cells) or not letters(cells[time]):
            return False
        return letters(cells[time]) == letters(self._layout.headings[time])

    def _start_block(self) -> None:
        caption = self._parse_caption()
        if title := self._choose_title(caption):
            self._title = title
            self._unit = next(filter(None, reversed(caption.units)), "")
            self._used_titles.add(title)
        if caption.tags or self._is_new_heading(caption.heading):
            self.heading = "channel"
        self._seen_lines.update(caption.titles)
        self._above = []
        self._blocks += 1

    def _parse_caption(self) -> _Caption:
        caption = _Caption()
        for cells in self._above:
            filled = [text for cell in cells if (text := cell.strip(_DECORATION))]
            label, text = _split_label(filled)
            if self._is_header(cells):
                others = [cell for col, cell in enumerate(cells) if cell and col not in self._layout.time_cols]
                if len(others) == 1:
                    caption.heading = "" if is_value_heading(others[0]) else others[0]
                    caption.units.append(split_unit(others[0])[1])
            elif text and (rank := tag_rank(label)) is not None:
                caption.tags.append((rank, text))
            elif text and is_unit_heading(label):
                caption.units.append(text)
            elif len(filled) <= 2 and not any(map(is_value, filled)):
                caption.units += filter(is_unit, filled)
                caption.titles.append(" ".join(cell for cell in filled if not is_unit(cell)))
        return caption

    def _choose_title(self, caption: _Caption) -> str:
        if caption.tags:
            return min(caption.tags)[1]
        if self._is_new_heading(caption.heading):
            return caption.heading
        # A line that every block has, such as "Raw data", is not its title.
        own = [line for line in caption.titles if line and (line not in self._seen_lines or line in self._used_titles)]
        if caption.heading and (not own or not self._blocks):
            return next(first for first in self._layout.headings if letters(first) == letters(caption.heading))
        return own[-1] if own else ""

    def _is_new_heading(self, heading: str) -> bool:
        return bool(heading) and letters(heading) not in map(letters, self._layout.headings)


def _split_label(cells: list[str]) -> tuple[str, str]:
    """
    >>> _split_label(["Tag: wind"]), _split_label(["Unit:", "bar"])
    (('Tag', 'wind'), ('Unit', 'bar'))
    """
    if len(cells) == 2:
        return cells[0].rstrip(":="), cells[1]
    found = _LABELLED.fullmatch(cells[0]) if len(cells) == 1 else None
    return (found[1].strip(), found[2].strip()) if found else ("", "")
