"""Blocks of rows that are stacked in one table, each under a title or a header of its own."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow as pa

from tuyere.errors import InputError
from tuyere.plant.ids import MAX_TAGS
from tuyere.plant.units import is_unit
from tuyere.tables import roles
from tuyere.tables.grid import Block, Mask
from tuyere.tables.layout import Layout, is_value, split_unit

_MOST_LINES = 50  # between two blocks
_MOST_BLOCKS = 10 * MAX_TAGS
_DETAIL = re.compile(r"([^:=\uff1a]{1,30})[:=\uff1a](.*)")
_DECORATION = "#;[]*=-/ "


class Titles:
    """Gives each row the title and the unit that stand above its block, as two more columns."""

    def __init__(self, layout: Layout, above: list[list[str]]) -> None:
        self._layout = layout
        self._lines = above  # those since the last row with a time
        self._seen: set[str] = set()
        self._titles: set[str] = set()
        self._title = ""
        self._unit = ""
        self._blocks = 0
        self._name_tags = False

    @property
    def heading(self) -> str:
        """What to call the column of titles, which depends on whether they are plainly the names of tags."""
        return "channel" if self._name_tags else "title"

    def added_to(self, block: Block, timed: Mask) -> Block:
        """Raises InputError if a header names several other columns."""
        titles = [self._title]
        units = [self._unit]
        codes = np.zeros(len(block), np.int32)
        edges = [0, *(np.flatnonzero(np.diff(timed)) + 1).tolist(), len(block)]
        for start, stop in pairwise(edges):
            if self._blocks > _MOST_BLOCKS:
                break
            if not timed[start]:
                rows = range(start, stop)[-_MOST_LINES:]
                self._lines = [*self._lines, *(self._cells(block, row) for row in rows)][-_MOST_LINES:]
            elif self._lines:
                self._start_block()
                titles.append(self._title)
                units.append(self._unit)
                codes[start] = 1
        places = pa.array(codes.cumsum())
        added = [pa.array(texts, pa.string()).take(places) for texts in (titles, units)]
        return replace(block, columns=[*block.columns, *added])

    def _cells(self, block: Block, row: int) -> list[str]:
        cells = [block.cell(at, row) for at in range(len(block.columns))]
        if len(self._other_headings(cells)) > 1:
            raise InputError(f"line {block.lines[row]} starts a table with other columns; give each its own file")
        return cells

    def _is_header(self, cells: list[str]) -> bool:
        time = self._layout.time[0] if self._layout.time else len(cells)
        if time >= len(cells) or not roles.letters(cells[time]):
            return False
        return roles.letters(cells[time]) == roles.letters(self._layout.headings[time])

    def _other_headings(self, cells: list[str]) -> list[str]:
        pairs = zip(cells, self._layout.headings, strict=False) if self._is_header(cells) else ()
        return [cell for cell, first in pairs if cell and roles.letters(cell) not in roles.letters(first)]

    def _start_block(self) -> None:
        tags: list[tuple[int, str]] = []  # by the rank of the word before each
        titles = []
        heading = ""
        units = []
        for cells in self._lines:
            filled = [text for cell in cells if (text := cell.strip(_DECORATION))]
            label, text = _label_and_text(filled)
            if self._is_header(cells):
                others = [cell for at, cell in enumerate(cells) if cell and at not in self._layout.time]
                if len(others) == 1:
                    heading = "" if roles.is_value_heading(others[0]) else others[0]
                    units.append(split_unit(others[0])[1])
            elif text and (rank := roles.tag_rank(label)) is not None:
                tags.append((rank, text))
            elif text and roles.is_unit_heading(label):
                units.append(text)
            elif len(filled) <= 2 and not any(map(is_value, filled)):
                units += filter(is_unit, filled)
                titles.append(" ".join(each for each in filled if not is_unit(each)))
        # A line that every block has, such as "Raw data", is not its title.
        fresh = [title for title in titles if title and (title not in self._seen or title in self._titles)]
        self._seen.update(titles)
        is_other_heading = bool(heading) and roles.letters(heading) not in map(roles.letters, self._layout.headings)
        if tags:
            title = min(tags)[1]
        elif heading and (is_other_heading or not fresh or not self._blocks):
            title = heading if is_other_heading else self._first_heading(heading)
        else:
            title = "".join(fresh[-1:])
        if title:
            self._title = title
            self._titles.add(title)
            self._unit = next(filter(None, reversed(units)), "")
        self._name_tags |= bool(tags) or is_other_heading
        self._lines = []
        self._blocks += 1

    def _first_heading(self, heading: str) -> str:
        """As the first header spells it."""
        return next(each for each in self._layout.headings if roles.letters(each) == roles.letters(heading))


def _label_and_text(cells: list[str]) -> tuple[str, str]:
    """
    >>> _label_and_text(["Tag: wind"]), _label_and_text(["Unit:", "bar"])
    (('Tag', 'wind'), ('Unit', 'bar'))
    """
    if len(cells) == 2:
        return cells[0].rstrip(":="), cells[1]
    found = _DETAIL.fullmatch(cells[0]) if len(cells) == 1 else None
    return (found[1].strip(), found[2].strip()) if found else ("", "")
