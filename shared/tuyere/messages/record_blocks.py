"""Records as arrays, which is how they travel from a file or the log to the windows and the database."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from itertools import groupby
from math import isnan, nan
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from tuyere.durations import from_microseconds, to_microseconds
from tuyere.messages.schemas import Record, Topic

_Other = TypeVar("_Other")


class TagValues(NamedTuple):
    """The rows of a block that have one tag, in order, and its values in them."""

    rows: NDArray[np.int64]
    values: NDArray[np.float64]


@dataclass(frozen=True, slots=True, eq=False)
class RecordBlock:
    """Records with a row for each. `numbers` says which of the `templates` each row has. Times are in microseconds.

    A table gives very many records that differ only in their time and their one value. Such a row is a copy of its
    template with those two. Any other record is a template of its own, and its value here is NaN.
    """

    topic: ClassVar[Topic] = Topic.RECORDS

    templates: Sequence[Record]
    numbers: NDArray[np.int64]
    times: NDArray[np.int64]
    values: NDArray[np.float64]

    @classmethod
    def of(cls, records: Iterable[Record]) -> Self:
        number_of: dict[object, int] = {}
        templates: list[Record] = []
        numbers = []
        times: list[int] = []
        values: list[float] = []
        for record in records:
            is_cell = is_table_cell(record)
            key = (record.furnace, record.type, record.id, record.backfill, *record.values) if is_cell else len(times)
            numbers.append(number_of.setdefault(key, len(templates)))
            if numbers[-1] == len(templates):
                templates.append(record)
            times.append(to_microseconds(record.time))
            values += record.values.values() if is_cell else [nan]
        return cls(templates, np.array(numbers, np.int64), np.array(times, np.int64), np.array(values, np.float64))

    @classmethod
    def join(cls, blocks: Sequence[Self]) -> Self:
        if len(blocks) <= 1:
            return blocks[0] if blocks else cls.of([])
        templates: list[Record] = []
        numbers = []
        for _, run in groupby(blocks, lambda block: id(block.templates)):
            sharing = list(run)
            numbers.append(np.concatenate([block.numbers for block in sharing]) + len(templates))
            templates += sharing[0].templates
        times = np.concatenate([block.times for block in blocks])
        return cls(templates, np.concatenate(numbers), times, np.concatenate([block.values for block in blocks]))

    def __len__(self) -> int:
        return len(self.times)

    def __iter__(self) -> Iterator[Record]:
        """Yield each row as a message of its own. This is slow for many rows."""
        for number, time, value in zip(self.numbers.tolist(), self.times.tolist(), self.values.tolist(), strict=True):
            record = self.templates[number]
            yield (
                record if isnan(value) else record.copy_to(from_microseconds(time), dict.fromkeys(record.values, value))
            )

    @property
    def furnace(self) -> str:
        return self.templates[0].furnace

    def view(self, start: int, stop: int) -> Self:
        """Return some rows. This is quicker than `take`, but holds on to the memory of all."""
        return type(self)(self.templates, self.numbers[start:stop], self.times[start:stop], self.values[start:stop])

    def take(self, rows: slice | NDArray[Any]) -> Self:
        """Return some rows, chosen by a slice, a mask or their numbers, with only the templates that they use."""
        numbers = self.numbers[rows]
        is_used = np.bincount(numbers, minlength=len(self.templates)) > 0
        templates = [self.templates[number] for number in np.flatnonzero(is_used).tolist()]
        return type(self)(templates, is_used.cumsum()[numbers] - 1, self.times[rows], self.values[rows])

    def by_row(self, of_template: Callable[[Record], object], dtype: type = bool) -> NDArray[Any]:
        """Return something of each row's template."""
        return np.asarray(np.fromiter(map(of_template, self.templates), dtype)[self.numbers])

    def has_type(self, kind: str) -> NDArray[np.bool_]:
        return self.by_row(lambda record: record.type == kind)

    def known_times(self) -> NDArray[np.int64]:
        own = self.by_row(lambda record: to_microseconds(record.known_at), np.int64)
        return np.where(np.isnan(self.values), own, self.times)

    def datetimes(self) -> list[datetime]:
        return list(map(cache(from_microseconds), self.times.tolist()))

    def ranks(self, name: str) -> NDArray[np.int64]:
        """Return numbers that sort and compare as the rows' types or ids do."""
        return _ranks([getattr(record, name) for record in self.templates])[self.numbers]

    def by_tag(self) -> dict[str, TagValues]:
        """Return each tag's values, in order of the tags' names."""
        own_tags = [tag for record in self.templates for tag in record.values]
        own_values = np.array([value for record in self.templates for value in record.values.values()], float)
        sizes = np.array([len(record.values) for record in self.templates], np.int64)
        # For each value of each row: the row, and its place in those two lists.
        rows = np.arange(len(self)).repeat(sizes[self.numbers])
        places = (sizes.cumsum() - sizes)[self.numbers[rows]] + np.arange(len(rows)) - rows.searchsorted(rows)
        values = np.where(np.isnan(self.values[rows]), own_values[places], self.values[rows])
        ranks = _ranks(own_tags)[places]
        order = ranks.argsort(kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(ranks[order])) + 1) if len(order) else []
        return {own_tags[places[group[0]]]: TagValues(rows[group], values[group]) for group in groups}


def _ranks(texts: Sequence[str]) -> NDArray[np.int64]:
    rank_of = {text: rank for rank, text in enumerate(sorted(set(texts)))}
    return np.fromiter(map(rank_of.__getitem__, texts), np.int64)


def is_table_cell(record: Record) -> bool:
    return len(record.values) == 1 and record.available_at == record.time and not record.text and not record.event


def stack_records(messages: Iterable[Record | RecordBlock | _Other]) -> Iterator[RecordBlock | _Other]:
    """Yield the messages in their order, with the records that follow each other joined into a block."""
    blocks: list[RecordBlock] = []
    runs: Iterator[tuple[type, Any]] = groupby(messages, type)
    for kind, run in runs:
        if kind is Record or kind is RecordBlock:
            blocks += [RecordBlock.of(run)] if kind is Record else run
            continue
        if blocks:
            yield RecordBlock.join(blocks)
            blocks = []
        yield from run
    if blocks:
        yield RecordBlock.join(blocks)


def find_versions(*keys: NDArray[Any]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the first and the last row with each combination of keys, in order of those keys.

    >>> find_versions(np.array([2, 1, 2, 2]), np.array([5, 9, 4, 5]))
    (array([1, 2, 0]), array([1, 2, 3]))
    """
    order = np.lexsort(keys[::-1])
    is_first = np.ones(len(order) + 1, bool)
    is_first[1:-1] = np.diff(np.array(keys)[:, order]).any(axis=0)
    return order[is_first[:-1]], order[is_first[1:]]
