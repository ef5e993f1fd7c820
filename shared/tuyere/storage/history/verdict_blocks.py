"""Reading the stored verdicts. A block holds some that follow each other, and is known by the time of its last."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import groupby
from math import isnan
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import BigInteger, Connection, bindparam, func, literal, select

from tuyere.durations import from_microseconds, to_microseconds
from tuyere.messages.sparse import LazyRowDict
from tuyere.messages.verdicts import Verdict
from tuyere.plant.conditions import UNRECOGNISED, Condition
from tuyere.plant.states import CautionCause
from tuyere.storage.bulk import fetch_plain
from tuyere.storage.history import verdict_packing as packing
from tuyere.storage.history.buckets import SECOND_US
from tuyere.storage.history.verdict_packing import PRECEDENCE, Labels, Rows, Summaries, Values, VerdictColumns
from tuyere.storage.models import registry
from tuyere.storage.schema.results import signal_lists, verdict_blocks
from tuyere.storage.spans import Span, join_runs, merge_spans, microseconds

# Long spans are read in pieces of this many blocks, to bound the memory.
_BLOCKS_AT_ONCE = 500


class VerdictBlock(NamedTuple):
    signals: tuple[str, ...]
    furnace: str
    last_us: int
    first_us: int
    steps: int
    model_id: str
    summaries: bytes
    labels: bytes
    values: bytes

    @classmethod
    def of(cls, furnace: str, model_id: str, signals: tuple[str, ...], columns: VerdictColumns) -> Self:
        times = columns.summaries["time"]
        return cls(
            signals=signals,
            furnace=furnace,
            last_us=int(times[-1]),
            first_us=int(times[0]),
            steps=len(times),
            model_id=model_id,
            summaries=packing.pack_summaries(columns.summaries),
            labels=packing.pack_labels(columns.labels),
            values=packing.pack_values(columns.values),
        )

    def verdicts(self, rows: slice = slice(None)) -> Iterator[Verdict]:
        summaries = packing.unpack_summaries([self.summaries], self.last_us)[rows].tolist()
        labels = packing.unpack_labels(self.labels)[rows]
        values = unpack_values([self]) if self.signals else np.empty((3, self.steps, 0))
        return map(self._to_verdict, summaries, labels, values[:, rows].transpose(1, 0, 2))

    def _to_verdict(self, summary: tuple[Any, ...], labels: Labels, values: Values) -> Verdict:
        time, statistic, limit, caution_level, precedence, alarm, exceeded, caution = summary
        condition, top_variable, bad_tags, cause = labels
        return Verdict(
            furnace=self.furnace,
            time=from_microseconds(time),
            model_id=self.model_id,
            state=PRECEDENCE[precedence],
            alarm=bool(alarm),
            statistic=None if isnan(statistic) else statistic,
            limit=None if isnan(limit) else limit,
            exceeded=None if exceeded < 0 else bool(exceeded),
            condition=condition if condition in (None, UNRECOGNISED) else Condition(condition),
            top_variable=top_variable,
            bad_tags=bad_tags,
            contributions=LazyRowDict(self.signals, values, 0),
            actual=LazyRowDict(self.signals, values, 1),
            expected=LazyRowDict(self.signals, values, 2),
            caution=None if caution < 0 else bool(caution),
            caution_level=None if isnan(caution_level) else caution_level,
            caution_cause=cause and CautionCause(cause),
        )


class VerdictSummaries(NamedTuple):
    """Verdicts without their signals, oldest first. The arrays give each one's block, model and predecessor's time."""

    summaries: Summaries
    block_times: NDArray[np.int64]
    model_ids: NDArray[np.object_]
    times_before: NDArray[np.int64]

    def take(self, rows: slice) -> "VerdictSummaries":
        return VerdictSummaries(
            self.summaries[rows], self.block_times[rows], self.model_ids[rows], self.times_before[rows]
        )


_column = verdict_blocks.c
_time = microseconds(_column.time)
_OF_FURNACE = _column.furnace == bindparam("furnace")
_START = bindparam("start", type_=BigInteger)
_END = bindparam("end", type_=BigInteger)
_BLOCK_BEFORE = select(func.max(_time)).where(_OF_FURNACE, _time <= _START).correlate(None).scalar_subquery()
# The block that holds the end of a span may go on after it.
_BLOCK_AT_END = select(func.min(_time)).where(_OF_FURNACE, _time >= _END).correlate(None).scalar_subquery()
_UP_TO_END = _time <= func.coalesce(_BLOCK_AT_END, _END)
_HEAD_COLUMNS = (
    _column.furnace,
    _time,
    microseconds(_column.first_time),
    _column.steps,
    _column.model_id,
    _column.summaries,
    _column.labels,
)
BLOCK_COLUMNS = *_HEAD_COLUMNS, _column.signal_values, _column.signals_id
BLOCK_COLUMNS_WITHOUT_SIGNALS = *_HEAD_COLUMNS, literal(b""), literal("")
_SELECT_BLOCKS = select(*BLOCK_COLUMNS).order_by(_column.time)
_BLOCKS_OF_SPAN = _SELECT_BLOCKS.where(_OF_FURNACE, _time > _START, _UP_TO_END)
_BLOCKS_ENDING_AT = _SELECT_BLOCKS.where(_OF_FURNACE, _time.in_(bindparam("times")))
_SUMMARIES_AROUND_SPAN = (
    select(_time, _column.steps, _column.model_id, _column.summaries)
    .where(_OF_FURNACE, _time >= func.coalesce(_BLOCK_BEFORE, _START), _UP_TO_END)
    .order_by(_column.time)
)
_EXTENTS = select(_time, microseconds(_column.first_time), _column.steps, _column.model_id).where(
    _OF_FURNACE, _time > _START, _UP_TO_END
)
_COUNT = select(func.sum(_column.steps)).where(_OF_FURNACE, _time > _START, _time <= _END)
_SIGNAL_LISTS = select(signal_lists).where(signal_lists.c.id.in_(bindparam("ids")))


def read_summaries(connection: Connection, furnace: str, span: Span) -> Iterator[VerdictSummaries]:
    """Yield a span's verdicts in one or more pieces, or in none if it has no verdicts."""
    for piece in _read_around(connection, furnace, span):
        inside = rows_in(piece.summaries, span)
        if inside.start < inside.stop:
            yield piece.take(inside)


def first_after(connection: Connection, furnace: str, time: datetime) -> VerdictSummaries | None:
    span = Span(time, time + timedelta.resolution)
    for piece in _read_around(connection, furnace, span):
        row = rows_in(piece.summaries, span).start
        if row < len(piece.summaries):
            return piece.take(slice(row, row + 1))
    return None


def _read_around(connection: Connection, furnace: str, span: Span) -> Iterator[VerdictSummaries]:
    """Yield the verdicts from the last block before a span to the first that reaches its end."""
    rows = connection.execute(_SUMMARIES_AROUND_SPAN, _span_key(furnace, span)).all()
    before = 0
    for first in range(0, len(rows), _BLOCKS_AT_ONCE):
        times, steps, model_ids, packed = zip(*rows[first : first + _BLOCKS_AT_ONCE], strict=True)
        block_times = np.repeat(times, steps)
        summaries = packing.unpack_summaries(packed, block_times)
        times_before = np.append(before, summaries["time"][:-1])
        yield VerdictSummaries(summaries, block_times, np.array(model_ids, object).repeat(steps), times_before)
        before = times[-1]


def unpack_values(blocks: Sequence[VerdictBlock], rows: Sequence[Rows] | None = None, tables: int = 3) -> Values:
    """The blocks must have the same signals."""
    packed = [(block.values, block.steps) for block in blocks]
    return packing.unpack_values(packed, len(blocks[0].signals), rows, tables)


def unpack_summaries(blocks: Sequence[VerdictBlock]) -> Summaries:
    last_times = np.repeat([block.last_us for block in blocks], [block.steps for block in blocks])
    return packing.unpack_summaries((block.summaries for block in blocks), last_times)


def values_at(blocks: Sequence[VerdictBlock], times_us: NDArray[np.int64]) -> Values:
    """Unpack only the verdicts at some times, which are in order."""
    firsts = np.cumsum([0, *(block.steps for block in blocks)])
    wanted = unpack_summaries(blocks)["time"].searchsorted(times_us)
    numbers = firsts.searchsorted(wanted, side="right") - 1
    rows: list[list[int]] = [[] for _ in blocks]
    for number, row in zip(numbers.tolist(), (wanted - firsts[numbers]).tolist(), strict=True):
        rows[number].append(row)
    return unpack_values(blocks, rows)


def by_signals(blocks: Iterable[VerdictBlock]) -> Iterator[tuple[tuple[str, ...], list[VerdictBlock]]]:
    """Yield runs of blocks that have the same signals, and are few enough to unpack together."""
    for signals, group in groupby(blocks, lambda block: block.signals):
        run = list(group)
        for first in range(0, len(run), _BLOCKS_AT_ONCE):
            yield signals, run[first : first + _BLOCKS_AT_ONCE]


def rows_in(summaries: Summaries, span: Span) -> slice:
    return slice(*summaries["time"].searchsorted([to_microseconds(time) for time in span], side="right"))


def read_blocks(connection: Connection, furnace: str, span: Span) -> list[VerdictBlock]:
    """Return the blocks that may hold verdicts of a span, oldest first."""
    return to_blocks(connection, connection.execute(_BLOCKS_OF_SPAN, _span_key(furnace, span)).all())


def find_blocks(connection: Connection, furnace: str, last_times_us: list[int]) -> list[VerdictBlock]:
    """Return the blocks that end at any of some times, oldest first."""
    rows = connection.execute(_BLOCKS_ENDING_AT, {"furnace": furnace, "times": last_times_us}).all()
    return to_blocks(connection, rows)


def read_verdicts(connection: Connection, furnace: str, span: Span) -> list[Verdict]:
    """Return every verdict of a span, oldest first. This is slow for a long span."""
    blocks = read_blocks(connection, furnace, span)
    return [verdict for block in blocks for verdict in block.verdicts(rows_in(unpack_summaries([block]), span))]


def count(connection: Connection, furnace: str, span: Span) -> int:
    """Count the verdicts of the blocks that end in a span."""
    return int(connection.scalar(_COUNT, _span_key(furnace, span)) or 0)


def scored_spans(connection: Connection, furnace: str, span: Span) -> list[Span]:
    """Return the parts of a span that have verdicts, of any state. A verdict covers the whole of its step."""
    rows = sorted(map(tuple, fetch_plain(connection, _EXTENTS, _span_key(furnace, span))))
    if not rows:
        return []
    *numbers, model_ids = zip(*rows, strict=True)
    lasts, firsts, counts = np.array(numbers, np.int64)
    by_model = {
        model: round(SECOND_US * registry.monitor_step_s(connection, furnace, model)) for model in set(model_ids)
    }
    steps = np.array([by_model[model] for model in model_ids])
    has_gap = lasts - firsts > (counts - 1) * steps
    spans = join_runs((firsts - steps)[~has_gap], lasts[~has_gap])
    for block in find_blocks(connection, furnace, lasts[has_gap].tolist()) if has_gap.any() else ():
        times = unpack_summaries([block])["time"]
        spans += join_runs(times - by_model[block.model_id], times)
    return merge_spans(each.intersect(span) for each in spans)


def last_times(connection: Connection, furnace: str, span: Span) -> list[int]:
    """Identify the blocks that may hold verdicts of a span."""
    return sorted(connection.scalars(_EXTENTS, _span_key(furnace, span)))


def _span_key(furnace: str, span: Span) -> dict[str, object]:
    return {"furnace": furnace, "start": to_microseconds(span.start), "end": to_microseconds(span.end)}


def to_blocks(connection: Connection, rows: Sequence[Sequence[Any]]) -> list[VerdictBlock]:
    """Make blocks from rows of `BLOCK_COLUMNS`."""
    ids = list({row[-1] for row in rows if row[-1]})
    lists = connection.execute(_SIGNAL_LISTS, {"ids": ids}).all() if ids else []
    signals = {"": ()} | {list_id: tuple(names) for list_id, names in lists}
    return [VerdictBlock(signals[list_id], *others) for *others, list_id in rows]
