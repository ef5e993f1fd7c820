"""Names series after their files, where files have the same headings but hold different series."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from tuyere.errors import InputError
from tuyere.tables.sorting.merging import SortedRun

_DAY = r"(19|20)\d\d([-_.]\d\d([-_.]\d\d)?|[01]\d[0-3]\d)|\d\d[-_.]\d\d[-_.](19|20)\d\d"
_DATE = re.compile(rf"(?<!\d)({_DAY})([-_ T]\d\d([-_.:]?\d\d){{1,2}})?(?!\d)")
_SEPARATORS = " _-."
_ROWS_COMPARED = 200


class UnnamedTable(NamedTuple):
    """A wide table in which no heading is a tag."""

    where: str
    name: str  # the file's name, without any date
    headings: tuple[str, ...]
    runs: list[SortedRun]

    @property
    def start(self) -> float:
        return float(min(run.page_starts[0] for run in self.runs))

    @property
    def end(self) -> float:
        return float(max(run.last_time for run in self.runs))


def without_date(stem: str) -> str:
    """
    >>> [without_date(stem) for stem in ("wind_2024-03-31", "20240331 0800 wind", "TI-200101", "2024-03")]
    ['wind', 'wind', 'TI-200101', '']
    """
    return _DATE.sub("", stem).strip(_SEPARATORS)


def name_series_by_file(tables: Sequence[UnnamedTable], is_tag: Callable[[str], bool]) -> dict[str, str]:
    """Name each table that its headings would merge with another series. The result is keyed by `where`.

    Raises InputError if two such files have the same name.
    """
    alike: dict[tuple[str, ...], list[UnnamedTable]] = {}
    for table in tables:
        alike.setdefault(table.headings, []).append(table)
    names: dict[str, str] = {}
    for group in alike.values():
        if len(series := list(_split_series(group, 0, is_tag))) > 1:
            names |= {table.where: _common_prefix(files) for files in series for table in files}
    return names


def _split_series(
    tables: list[UnnamedTable], words: int, is_tag: Callable[[str], bool]
) -> Iterator[list[UnnamedTable]]:
    """Split tables whose names share their first `words` into series, by as few more words as possible."""
    if not (clash := _find_clash(tables, is_tag)):
        yield tables
        return
    if clash[0].name == clash[1].name:
        raise InputError(
            f"{clash[0].where} and {clash[1].where} have different values for the same time under the same heading; "
            "name each file, or its column, after its series"
        )
    groups: dict[tuple[str, ...], list[UnnamedTable]] = {}
    for table in tables:
        groups.setdefault(tuple(_words(table.name)[: words + 1]), []).append(table)
    for group in groups.values():
        yield from _split_series(group, words + 1, is_tag)


def _words(name: str) -> list[str]:
    """Split a name into words, each with the separator before it."""
    return re.split(f"(?=[{re.escape(_SEPARATORS)}])", name)


def _common_prefix(tables: list[UnnamedTable]) -> str:
    positions = zip(*(_words(table.name) for table in tables), strict=False)
    return "".join(words[0] for words in takewhile(lambda words: len(set(words)) == 1, positions)).strip(_SEPARATORS)


def _find_clash(tables: list[UnnamedTable], is_tag: Callable[[str], bool]) -> tuple[UnnamedTable, UnnamedTable] | None:
    """Find two tables that cannot be of one series."""
    tags = list({table.name: table for table in tables if is_tag(table.name)}.values())
    if len(tags) > 1:
        return tags[0], tags[1]
    earlier: list[UnnamedTable] = []
    for table in sorted((table for table in tables if table.runs), key=lambda table: table.start):
        earlier = [other for other in earlier if other.end >= table.start]
        for other in earlier:
            if _disagree(other, table):
                return other, table
        earlier.append(table)
    return None


def _disagree(one: UnnamedTable, other: UnnamedTable) -> bool:
    """Whether two tables have different rows where they overlap. Exports of one series repeat their rows there."""
    start = max(one.start, other.start)
    end = min(one.end, other.end)
    rows = [_first_rows(table.runs, start, end) for table in (one, other)]
    fewest = min(map(len, rows))
    # A row at the edge may be a mean of less time, or be interpolated.
    is_edge = fewest <= 1 and all(table.start < start or table.end > end for table in (one, other))
    return not is_edge and 2 * len(rows[0] & rows[1]) < fewest


def _first_rows(runs: list[SortedRun], start: float, end: float) -> set[bytes]:
    rows = np.concatenate([run.between(start, end + 1)[:_ROWS_COMPARED].copy() for run in runs])
    return {row.tobytes() for row in rows[np.argsort(rows[:, 0], kind="stable")][:_ROWS_COMPARED]}
