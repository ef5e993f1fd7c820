"""Turns a table in which each series has its own time column, as trend displays export, into a long table."""

import re
from dataclasses import replace
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tuyere.errors import InputError
from tuyere.tables.cells.dates import CLOCK, TIME
from tuyere.tables.cells.headings import (
    is_id,
    is_time_heading,
    is_unit_heading,
    is_value_heading,
    letters,
    parse_quality_heading,
    split_unit,
    tag_rank,
)
from tuyere.tables.cells.quality_words import says_bad, says_good
from tuyere.tables.cells.values import is_value
from tuyere.tables.grid import Block, BlockStream, Grid, body_blocks
from tuyere.tables.layout.header import TableLayout

_TIME_WORD = re.compile(r"(date_?)?time(_?stamp)?|date|zeit(stempel)?|时间|(?<![a-z])(ts|x)(?![a-z])", re.I)
# The long table's columns are the tag, the value, the unit, the time, and then any quality columns.
_VALUE_COL = 1
_TIME_COL = 3


class _PairedSeries(NamedTuple):
    name: str | int  # or the column that holds it
    value_col: int
    unit: str
    time_cols: list[int]
    quality_cols: list[int]


def pairs_to_long(grid: Grid, layout: TableLayout, stem: str, notes: list[str]) -> tuple[Grid, TableLayout] | None:
    """Return the same values with a row for each time and tag. Return None for a table of any other kind."""
    if not (all_series := _find_all_series(grid, layout, stem)):
        return None
    time_width = max(len(series.time_cols) for series in all_series)
    quality_cols = max((series.quality_cols for series in all_series), key=len)
    first_time = all_series[0].time_cols[0]
    zone = " ".join(re.findall(r"(?:utc|gmt)[-+\d: ]*", layout.headings[first_time] + layout.units[first_time], re.I))
    headings = ["tag", "value", "unit", f"time {zone}", *["clock"] * (time_width - 1)]
    headings += [_without_series(layout.headings[col]) for col in quality_cols]
    line = grid.head[layout.body_start][0]

    def blocks(first_line: int, width: int) -> BlockStream:
        found: list[str] = []
        for block, share in body_blocks(grid, line, layout.headings, found):
            yield _concatenate([_long_rows(block, each, time_width, len(quality_cols)) for each in all_series]), share
        notes.extend(note for note in found if note not in notes and "short row" not in note)

    time_cols = list(range(_TIME_COL, _TIME_COL + time_width))
    long = TableLayout(headings, [""] * len(headings), 0, time_cols, date_order=layout.date_order)
    return replace(grid, head=[(line, [])], blocks=blocks, has_header=True), long


def _find_all_series(grid: Grid, layout: TableLayout, stem: str) -> list[_PairedSeries]:
    """Find the series of each time column. There are none unless the table has several, and each has a series."""
    width = len(layout.headings)
    rows = [[cell.strip() for cell in cells] + [""] * width for _, cells in grid.head]
    cells = [[row[col] for row in rows[layout.body_start :] if row[col]] for col in range(width)]
    times = [col for col in range(width) if cells[col] and _are_times(layout.headings[col], cells[col][:10])]
    others = [col for col in range(width) if col not in times and cells[col]]
    if len(times) < 2 or not others:
        return []
    groups = _group_by_name(layout.headings, times, others) or _group_by_position(layout.headings, times, others)
    found = [_find_series(layout, time, cols, cells, rows[: layout.body_start]) for time, cols in groups.items()]
    if not all(found):
        return []
    numbered = enumerate(chain(*found), 1)
    all_series = [series._replace(name=f"{stem}_{n}") if series.name == "" else series for n, series in numbered]
    names = [series.name for series in all_series]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"two columns are headed {twice[0]!r}; rename or remove one")
    return all_series


def _are_times(heading: str, cells: list[str]) -> bool:
    if 2 * sum(bool(TIME.fullmatch(cell)) for cell in cells) >= len(cells):
        return True
    are_counts = all(re.fullmatch(r"\d{5}[.,]\d+|\d{10}(\d{3})?", cell) for cell in cells)  # Excel's or Unix time
    return are_counts and is_time_heading(re.sub(r".*[\s_]", "", heading))


def _group_by_name(headings: list[str], times: list[int], others: list[int]) -> dict[int, list[int]]:
    """Give each time column, such as `wind Time`, the other columns that have its series in their headings."""
    owners = {letters(_TIME_WORD.sub("", split_unit(headings[time])[0])): time for time in times}
    if len(owners) < len(times) or any(not owner or owner.isdigit() for owner in owners):
        return {}
    groups: dict[int, list[int]] = {time: [] for time in times}
    for col in others:
        if matching := [owner for owner in owners if owner in letters(headings[col])]:
            groups[owners[max(matching, key=len)]].append(col)  # the longest, or wind would take wind_2's columns
        elif not is_id(headings[col]):
            return {}
    return groups if all(groups.values()) else {}


def _group_by_position(headings: list[str], times: list[int], others: list[int]) -> dict[int, list[int]]:
    """Give each time column the columns beside it. There are no groups if the times are, say, a start and an end."""
    strides = set(np.diff(times).tolist())
    are_alike = len({re.sub(r"\d+", "", letters(headings[col])) for col in times}) == 1
    end_alike = len({"".join(headings[col].lower().split()[-1:]) for col in times}) == 1 and strides == {2}
    named = filter(None, (headings[col] for col in others))
    if not (are_alike or end_alike or all(is_value_heading(name) or parse_quality_heading(name) for name in named)):
        return {}
    # The time need not come first among its columns.
    lead = times[0] if len(strides) == 1 and others[-1] < times[-1] - times[0] + min(strides) else 0
    if any(tag_rank(heading) is not None for heading in headings[: times[0] - lead]):
        return {}  # a long table with a start and an end
    edges = [*(time - lead for time in times), len(headings)]
    return {start + lead: [col for col in others if start <= col < stop] for start, stop in pairwise(edges)}


def _find_series(
    layout: TableLayout, time: int, cols: list[int], cells: list[list[str]], above: list[list[str]]
) -> list[_PairedSeries]:
    """Find the series among the columns of one time column."""
    headings = layout.headings
    clocks = [col for col in cols if CLOCK.fullmatch(cells[col][0]) and ":" in cells[col][0]][:1]
    quality = [col for col in cols if parse_quality_heading(headings[col]) or any(map(says_good, cells[col]))]
    rest = [col for col in cols if col not in clocks + quality and not letters(headings[col]).endswith("numericid")]
    values = [col for col in rest if says_bad(cells[col][0]) or any(is_value(c.split(" ")[0]) for c in cells[col])]
    labels = [col for col in rest if col not in values and not is_unit_heading(headings[col])]
    units = [cells[col][0] for col in rest if is_unit_heading(headings[col])]
    cells_above = (row[col] for row in reversed(above) for col in sorted([time, *cols]))
    title = next((cell for cell in cells_above if not _is_generic(cell)), "")
    found = []
    for col in values:
        name: str | int = headings[col]
        unit = units[0] if units else layout.units[col]
        if _is_generic(headings[col]):
            name = labels[0] if labels else title
            unit = unit or split_unit(headings[col])[1]
        found.append(_PairedSeries(name, col, unit, [time, *clocks], quality))
    return found


def _is_generic(heading: str) -> bool:
    """Whether a heading could stand over any series."""
    plain = re.sub(r"[._]\d+$", "", heading)  # pandas numbers repeated headings like this
    quality = parse_quality_heading(plain)
    is_bare_quality = quality is not None and not quality[1]
    return not plain or is_value_heading(plain) or is_time_heading(plain) or is_value(plain) or is_bare_quality


def _without_series(quality_heading: str) -> str:
    kind, series = parse_quality_heading(quality_heading) or (None, "")
    return letters(quality_heading).replace(series, "", 1) if kind else "quality"


def _long_rows(block: Block, series: _PairedSeries, time_width: int, quality_width: int) -> Block:
    """Return the rows that one series fills, in the long table's columns."""
    size = len(block)
    empty = [pa.repeat("", size)]
    name = block.text(series.name) if isinstance(series.name, int) else pa.repeat(series.name, size)
    columns = [name, block.columns[series.value_col], pa.repeat(series.unit, size)]
    columns += ([block.text(col) for col in series.time_cols] + empty)[:time_width]
    columns += ([block.text(col) for col in series.quality_cols] + empty * quality_width)[:quality_width]
    numbers = {_VALUE_COL: block.numbers.get(series.value_col, np.full(size, np.nan))}
    rows = Block(block.lines, np.full(size, len(columns)), columns, numbers)
    return rows.take(np.flatnonzero(~block.blank_rows([series.time_cols[0], series.value_col])))


def _concatenate(blocks: list[Block]) -> Block:
    return Block(
        np.concatenate([block.lines for block in blocks]),
        np.concatenate([block.widths for block in blocks]),
        [pa.concat_arrays(list(cells)) for cells in zip(*(block.columns for block in blocks), strict=True)],
        {_VALUE_COL: np.concatenate([block.numbers[_VALUE_COL] for block in blocks])},
    )
