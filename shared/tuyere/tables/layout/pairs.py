"""Tables in which each series has a time column of its own, as trend displays export them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tuyere.errors import InputError
from tuyere.tables import quality, roles
from tuyere.tables.dates import CLOCK, TIME
from tuyere.tables.grid import Block, Grid, body
from tuyere.tables.layout import Layout, is_value, names_time, split_unit

_TIME_WORD = re.compile(r"(date_?)?time(_?stamp)?|date|zeit(stempel)?|时间|(?<![a-z])(ts|x)(?![a-z])", re.I)
# The long table has the tag, the value, the unit and the time, and then any columns of quality.
_VALUE = 1
_TIME = 3


class _Series(NamedTuple):
    name: str | int  # or the column that has it
    value: int
    unit: str
    time: list[int]
    quality: list[int]


def as_long(grid: Grid, layout: Layout, stem: str, notes: list[str]) -> tuple[Grid, Layout] | None:
    """The same readings with a row for each time and tag, if the table is of this kind."""
    width = len(layout.headings)
    rows = [[cell.strip() for cell in cells] + [""] * width for _, cells in grid.head]
    cells = [[row[at] for row in rows[layout.start :] if row[at]] for at in range(width)]
    dated = [at for at in range(width) if _are_times(layout.headings[at], cells[at])]
    groups = _groups(layout.headings, dated, cells) if len(dated) > 1 else []
    found = [_series(layout, time, columns, cells, rows[: layout.start]) for time, columns in groups]
    if not found or not all(found):
        return None
    series = [each for some in found for each in some]
    series = [each if each.name != "" else each._replace(name=f"{stem}_{n}") for n, each in enumerate(series, 1)]
    names = [each.name for each in series]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"two columns are headed {twice[0]!r}; rename or remove one")

    times = max(len(each.time) for each in series)
    marks = max((each.quality for each in series), key=len)
    zone = " ".join(re.findall(r"(?:utc|gmt)[-+\d: ]*", layout.headings[dated[0]] + layout.units[dated[0]], re.I))
    headings = [
        "tag",
        "value",
        "unit",
        f"time {zone}",
        *["clock"] * (times - 1),
        *(_kind(layout.headings[at]) for at in marks),
    ]
    line = grid.head[layout.start][0]

    def blocks(first: int, width: int) -> Iterator[tuple[Block, float]]:
        said: list[str] = []
        for block, share in body(grid, line, layout.headings, said):
            parts = [_part(block, each, times, len(marks)) for each in series]
            yield _joined(parts), share
        notes.extend(note for note in said if note not in notes and "short row" not in note)

    long = Layout(headings, [""] * len(headings), 0, list(range(_TIME, _TIME + times)), order=layout.order)
    return replace(grid, head=[(line, [])], blocks=blocks, headed=True), long


def _are_times(heading: str, cells: list[str]) -> bool:
    if not cells:
        return False
    if 2 * sum(bool(TIME.fullmatch(cell)) for cell in cells[:10]) >= len(cells[:10]):
        return True
    # A date that a workbook holds as a number, or Unix time.
    return all(re.fullmatch(r"\d{5}[.,]\d+|\d{10}(\d{3})?", cell) for cell in cells[:10]) and names_time(
        [re.sub(r".*[\s_]", "", heading)]
    )


def _groups(headings: list[str], dated: list[int], cells: list[list[str]]) -> list[tuple[int, list[int]]]:
    """Each time column with the columns that it is for. Nothing if the times are, say, a start and an end."""
    others = [at for at in range(len(headings)) if at not in dated and cells[at]]
    owners = [roles.letters(_TIME_WORD.sub("", split_unit(headings[at])[0])) for at in dated]
    if all(owner and not owner.isdigit() for owner in owners) and len(set(owners)) == len(owners):
        # The longest name wins, or wind would also take the columns of wind_2.
        owner_of = {
            at: max((each for each in owners if each in roles.letters(headings[at])), key=len, default="")
            for at in others
        }
        named = [
            (time, [at for at in others if owner_of[at] == owner]) for time, owner in zip(dated, owners, strict=True)
        ]
        if all(columns for _, columns in named) and all(owner_of[at] or roles.is_id(headings[at]) for at in others):
            return named
    strides = set(np.diff(dated).tolist())
    are_alike = len({re.sub(r"\d+", "", roles.letters(headings[at])) for at in dated}) == 1
    end_alike = len({"".join(headings[at].lower().split()[-1:]) for at in dated}) == 1 and strides == {2}
    values_unnamed = all(
        not headings[at] or roles.is_value_heading(headings[at]) or roles.marks(headings[at]) for at in others
    )
    if not (are_alike or end_alike or values_unnamed) or not others:
        return []
    # The time need not come first among its columns.
    lead = dated[0] if len(strides) == 1 and others[-1] < dated[-1] - dated[0] + min(strides) else 0
    if any(roles.tag_rank(heading) is not None for heading in headings[: dated[0] - lead]):
        return []  # a long table with a start and an end
    edges = [*(at - lead for at in dated), len(headings)]
    return [
        (time, [at for at in others if start <= at < stop])
        for time, (start, stop) in zip(dated, pairwise(edges), strict=True)
    ]


def _series(
    layout: Layout, time: int, columns: list[int], cells: list[list[str]], above: list[list[str]]
) -> list[_Series]:
    headings = layout.headings
    clocks = [at for at in columns if CLOCK.fullmatch(cells[at][0]) and ":" in cells[at][0]][:1]
    marks = [at for at in columns if roles.marks(headings[at]) or any(map(quality.says_good, cells[at]))]
    rest = [at for at in columns if at not in clocks + marks and not roles.letters(headings[at]).endswith("numericid")]
    values = [
        at for at in rest if any(is_value(cell.split(" ")[0]) for cell in cells[at]) or quality.says_bad(cells[at][0])
    ]
    labels = [at for at in rest if at not in values and not roles.is_unit_heading(headings[at])]
    units = [cells[at][0] for at in rest if roles.is_unit_heading(headings[at])]
    over = (row[at] for row in reversed(above) for at in sorted([time, *columns]))
    title = next((cell for cell in over if cell and not _says_nothing(cell)), "")
    series = []
    for at in values:
        name: str | int = headings[at]
        if _says_nothing(headings[at]):
            name = labels[0] if labels else title
        unit = "".join(units[:1]) or layout.units[at] or (split_unit(headings[at])[1] if name != headings[at] else "")
        series.append(_Series(name, at, unit, [time, *clocks], marks))
    return series


def _says_nothing(heading: str) -> bool:
    """Whether it could stand over any series."""
    plain = re.sub(r"[._]\d+$", "", heading)  # as pandas numbers repeated headings
    kind = roles.marks(plain)
    return (
        not plain
        or roles.is_value_heading(plain)
        or names_time([plain])
        or is_value(plain)
        or bool(kind and not kind[1])
    )


def _kind(heading: str) -> str:
    """A quality column's heading without the name of its series."""
    kind, series = roles.marks(heading) or (None, "")
    return roles.letters(heading).replace(series, "", 1) if kind else "quality"


def _part(block: Block, series: _Series, times: int, marks: int) -> Block:
    """The rows that a series fills, and its columns of the long table."""
    size = len(block)
    empty = [pa.repeat("", size)]
    name = block.text(series.name) if isinstance(series.name, int) else pa.repeat(series.name, size)
    columns = [name, block.columns[series.value], pa.repeat(series.unit, size)]
    columns += ([block.text(at) for at in series.time] + empty)[:times]
    columns += ([block.text(at) for at in series.quality] + empty * marks)[:marks]
    numbers = {_VALUE: block.numbers.get(series.value, np.full(size, np.nan))}
    part = Block(block.lines, np.full(size, len(columns)), columns, numbers)
    return part.take(np.flatnonzero(~block.blank([series.time[0], series.value])))


def _joined(parts: list[Block]) -> Block:
    return Block(
        np.concatenate([part.lines for part in parts]),
        np.concatenate([part.widths for part in parts]),
        [pa.concat_arrays(list(cells)) for cells in zip(*(part.columns for part in parts), strict=True)],
        {_VALUE: np.concatenate([part.numbers[_VALUE] for part in parts])},
    )
