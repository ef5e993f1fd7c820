"""Reading the stored verdicts. A block holds some that follow each other, and is known by the time of its last."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from math import isnan
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import BigInteger, Connection, Select, and_, bindparam, func, select

from tuyere.durations import from_microseconds, to_microseconds
from tuyere.messages.verdicts import Verdict
from tuyere.plant.conditions import UNRECOGNISED, Condition
from tuyere.plant.states import CautionCause
from tuyere.storage.history import verdict_packing as packing
from tuyere.storage.history.verdict_packing import PRECEDENCE, Labels, Summaries, Values, VerdictColumns
from tuyere.storage.schema.results import signal_lists, verdict_blocks
from tuyere.storage.spans import Span, in_span, microseconds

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

    def unpack_values(self, rows: slice | NDArray[np.intp] = slice(None)) -> Values:
        return packing.unpack_values(self.values, self.steps, len(self.signals), rows)

    def verdicts(self, times_us: Sequence[int] | None = None) -> Iterator[Verdict]:
        """Yield its verdicts, or the first that is at or after each of some times."""
        summaries = packing.unpack_summaries([self.summaries], self.last_us)
        rows = np.arange(self.steps) if times_us is None else summaries["time"].searchsorted(times_us)
        labels = packing.unpack_labels(self.labels)
        values = self.unpack_values(rows).transpose(1, 0, 2).tolist()
        for row, summary, own_values in zip(rows.tolist(), summaries[rows].tolist(), values, strict=True):
            yield self._to_verdict(summary, labels[row], own_values)

    def _to_verdict(self, summary: tuple[Any, ...], labels: Labels, values: list[list[float]]) -> Verdict:
        time, statistic, limit, caution_level, precedence, alarm, exceeded, caution = summary
        condition, top_variable, bad_tags, cause = labels
        contributions, actual, expected = (
            {signal: value for signal, value in zip(self.signals, row, strict=True) if not isnan(value)}
            for row in values
        )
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
            contributions=contributions,
            actual=actual,
            expected=expected,
            caution=None if caution < 0 else bool(caution),
            caution_level=None if isnan(caution_level) else caution_level,
            caution_cause=cause and CautionCause(cause),
        )


class VerdictSummaries(NamedTuple):
    """Verdicts without their signals, oldest first. The other arrays give each one's block and model."""

    summaries: Summaries
    block_times: NDArray[np.int64]
    model_ids: NDArray[np.object_]


_column = verdict_blocks.c
_time = microseconds(_column.time)
_OF_FURNACE = _column.furnace == bindparam("furnace")
_END = bindparam("end", type_=BigInteger)
# The block that holds the end of a span may go on after it.
_BLOCK_AT_END = select(func.min(_time)).where(_OF_FURNACE, _time >= _END).correlate(None).scalar_subquery()
_TOUCHES_SPAN = and_(_OF_FURNACE, _time > bindparam("start"), _time <= func.coalesce(_BLOCK_AT_END, _END))
_SELECT_BLOCKS = select(
    _column.signals_id,
    _column.furnace,
    _time,
    microseconds(_column.first_time),
    _column.steps,
    _column.model_id,
    _column.summaries,
    _column.labels,
    _column.signal_values,
).order_by(_column.time)
_SELECT_SUMMARIES = select(_time, _column.steps, _column.model_id, _column.summaries).order_by(_column.time)


def read_summaries(connection: Connection, furnace: str, span: Span) -> Iterator[VerdictSummaries]:
    """Yield a span's verdicts in one or more pieces, or in none if it has no verdicts."""
    key = _span_key(furnace, span)
    rows = connection.execute(_SELECT_SUMMARIES.where(_TOUCHES_SPAN), key).all()
    for first in range(0, len(rows), _BLOCKS_AT_ONCE):
        times, steps, model_ids, packed = zip(*rows[first : first + _BLOCKS_AT_ONCE], strict=True)
        block_times = np.repeat(times, steps)
        summaries = packing.unpack_summaries(packed, block_times)
        inside = rows_in(summaries, span)
        if inside.start < inside.stop:
            models = np.array(model_ids, object).repeat(steps)
            yield VerdictSummaries(summaries[inside], block_times[inside], models[inside])


def unpack_summaries(blocks: Sequence[VerdictBlock]) -> Summaries:
    last_times = np.repeat([block.last_us for block in blocks], [block.steps for block in blocks])
    return packing.unpack_summaries((block.summaries for block in blocks), last_times)


def rows_in(summaries: Summaries, span: Span) -> slice:
    return slice(*summaries["time"].searchsorted([to_microseconds(time) for time in span], side="right"))


def read_blocks(connection: Connection, furnace: str, span: Span) -> list[VerdictBlock]:
    """Return the blocks that may hold verdicts of a span, oldest first."""
    return _fetch_blocks(connection, _SELECT_BLOCKS.where(_TOUCHES_SPAN), _span_key(furnace, span))


def find_blocks(connection: Connection, furnaces: Iterable[str], last_times_us: Iterable[int]) -> list[VerdictBlock]:
    """Return the furnaces' blocks that end at any of some times, oldest first."""
    return _fetch_blocks(connection, _SELECT_BLOCKS.where(_column.furnace.in_(furnaces), _time.in_(last_times_us)), {})


def read_verdicts(connection: Connection, furnace: str, span: Span) -> list[Verdict]:
    """Return every verdict of a span, oldest first. This is slow for a long span."""
    blocks = read_blocks(connection, furnace, span)
    return [verdict for block in blocks for verdict in block.verdicts() if span.contains(verdict.time)]


def first_after(connection: Connection, furnace: str, time: datetime) -> Verdict | None:
    after = to_microseconds(time) + 1
    query = _SELECT_BLOCKS.where(_OF_FURNACE, _time >= after).limit(1)
    blocks = _fetch_blocks(connection, query, {"furnace": furnace})
    return next(blocks[0].verdicts([after])) if blocks else None


def last_time_us(connection: Connection, furnace: str, until: datetime) -> int | None:
    """Return the time of the last verdict at or before a time."""
    until_us = to_microseconds(until)
    before: int | None = connection.scalar(select(func.max(_time)).where(_column.furnace == furnace, _time <= until_us))
    for piece in read_summaries(connection, furnace, Span(from_microseconds(before or 0), until)):
        before = int(piece.summaries["time"][-1])
    return before


def count(connection: Connection, furnace: str, span: Span) -> int:
    """Count the verdicts of the blocks that end in a span."""
    return int(connection.scalar(select(func.sum(_column.steps)).where(in_span(verdict_blocks, furnace, span))) or 0)


def _span_key(furnace: str, span: Span) -> dict[str, object]:
    return {"furnace": furnace, "start": to_microseconds(span.start), "end": to_microseconds(span.end)}


def _fetch_blocks(
    connection: Connection, query: Select[*tuple[Any, ...]], key: Mapping[str, object]
) -> list[VerdictBlock]:
    rows = connection.execute(query, key).all()
    if not rows:
        return []
    lists = connection.execute(select(signal_lists).where(signal_lists.c.id.in_({row[0] for row in rows})))
    signals = {list_id: tuple(names) for list_id, names in lists}
    return [VerdictBlock(signals[list_id], *others) for list_id, *others in rows]
