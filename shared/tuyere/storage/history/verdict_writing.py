"""Storing verdicts in blocks, and joining the short blocks that a live furnace leaves. No verdict ever changes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from hashlib import blake2b
from itertools import chain
from typing import NamedTuple

import numpy as np
from pydantic_core import to_json
from sqlalchemy import Connection, delete, insert, select

from tuyere.durations import from_microseconds, to_microseconds
from tuyere.messages.verdicts import Verdicts
from tuyere.storage.database import upsert
from tuyere.storage.history import verdict_packing as packing
from tuyere.storage.history.verdict_blocks import VerdictBlock, read_blocks, unpack_summaries, unpack_values
from tuyere.storage.history.verdict_packing import PRECEDENCE, SUMMARY, VerdictColumns
from tuyere.storage.schema.results import signal_lists, verdict_blocks
from tuyere.storage.spans import Span

# A longer block compresses better, but all of it is read for any one verdict.
_MAX_STEPS = 64
_MIN_STEPS = 8
_STEPS_TIMES_SIGNALS = 4096
_PRECEDENCE_OF = {state: place for place, state in enumerate(PRECEDENCE)}


class RewriteError(Exception):
    """A verdict is for a time that has one already, or is out of order."""


class Joined(NamedTuple):
    """A new block, and the blocks whose verdicts it holds."""

    block: VerdictBlock
    parts: list[VerdictBlock]


def add(connection: Connection, batches: Sequence[Verdicts]) -> None:
    """Store verdicts, in the same few statements for any number of furnaces. Raises RewriteError."""
    batches = [batch for batch in batches if len(batch)]
    if batches:
        _require_later(connection, batches)
        blocks = [block for batch in batches for block in _to_blocks(batch)]
        _add_signal_lists(connection, {block.signals for block in blocks})
        _insert(connection, blocks)


def add_between(connection: Connection, batches: Sequence[Verdicts]) -> int:
    """Store one furnace's batches, which follow each other, where it has no verdicts. Raises RewriteError.

    Blocks must not overlap, so one that reaches across them is split. Returns the time of the first verdict that is new
    or in a new block.
    """
    furnace = batches[0].furnace
    times = np.concatenate([batch.times for batch in batches])
    first = int(times[0])
    last = int(times[-1])
    near = read_blocks(connection, furnace, Span(from_microseconds(first - 1), from_microseconds(last)))
    around = [block for block in near if block.first_us <= last]
    known = unpack_summaries(around)["time"] if around else times[:0]
    if (np.diff(times) <= 0).any() or ((known >= first) & (known <= last)).any():
        raise _rewrite_error(furnace, first)
    blocks = [block for batch in batches for block in _to_blocks(batch)]
    _add_signal_lists(connection, {block.signals for block in blocks})
    for block in around:
        connection.execute(delete(verdict_blocks).filter_by(furnace=furnace, time=from_microseconds(block.last_us)))
        blocks += _split(block, int(known.searchsorted(first)))
    _insert(connection, blocks)
    return min(block.first_us for block in blocks)


def join_short_blocks(connection: Connection, furnace: str, span: Span) -> list[Joined]:
    """Join neighbours that lie wholly within a span, as far as they fit into one block. Nothing is stored yet."""
    start, end = map(to_microseconds, span)
    groups: list[list[VerdictBlock]] = []
    room = 0
    for block in read_blocks(connection, furnace, span):
        if block.first_us > start and block.last_us <= end:
            last = groups[-1][-1] if groups else None
            if not last or block.steps > room or (last.model_id, last.signals) != (block.model_id, block.signals):
                groups.append([])
                room = _steps_in_block(len(block.signals))
            groups[-1].append(block)
            room -= block.steps
    return [Joined(_join(group), group) for group in groups if len(group) > 1]


def replace_blocks(connection: Connection, furnace: str, joined: Sequence[Joined]) -> None:
    if joined:
        times = [from_microseconds(part.last_us) for each in joined for part in each.parts]
        connection.execute(delete(verdict_blocks).filter_by(furnace=furnace).where(verdict_blocks.c.time.in_(times)))
        _insert(connection, [each.block for each in joined])


def _require_later(connection: Connection, batches: Sequence[Verdicts]) -> None:
    """Live furnaces' steps end together, so one query serves most."""
    last_times: dict[str, int] = {}
    by_first_time = defaultdict(list)
    for batch in batches:
        first = int(batch.times[0])
        if len(batch) > 1 and np.diff(batch.times).min() <= 0:
            raise _rewrite_error(batch.furnace, first)
        if batch.furnace not in last_times:
            by_first_time[first].append(batch.furnace)
        elif first <= last_times[batch.furnace]:
            raise _rewrite_error(batch.furnace, first)
        last_times[batch.furnace] = int(batch.times[-1])
    column = verdict_blocks.c
    for first, furnaces in by_first_time.items():
        query = select(column.furnace).where(column.furnace.in_(furnaces), column.time >= from_microseconds(first))
        if furnace := connection.scalar(query.limit(1)):
            raise _rewrite_error(furnace, first)


def _rewrite_error(furnace: str, time_us: int) -> RewriteError:
    time = from_microseconds(time_us).isoformat()
    return RewriteError(f"{furnace} already has a verdict for {time} or later, and a verdict is never rewritten")


def _to_blocks(batch: Verdicts) -> Iterator[VerdictBlock]:
    columns = _to_columns(batch)
    signals = tuple(batch.signals)
    steps = _steps_in_block(len(signals))
    for first in range(0, len(batch), steps):
        yield VerdictBlock.of(batch.furnace, batch.model_id, signals, columns.take(slice(first, first + steps)))


def _to_columns(batch: Verdicts) -> VerdictColumns:
    is_judged = ~np.isnan(batch.statistic)
    summaries = np.empty(len(batch), SUMMARY)
    summaries["time"] = batch.times
    summaries["statistic"] = batch.statistic
    summaries["limit"] = np.where(is_judged, batch.limit, np.nan)
    summaries["caution_level"] = batch.caution_level
    summaries["precedence"] = [_PRECEDENCE_OF[state] for state in batch.states.tolist()]
    summaries["alarm"] = batch.alarm
    summaries["exceeded"] = np.where(is_judged, batch.exceeded, -1)
    summaries["caution"] = batch.caution
    bad_tags: list[Sequence[str]] = [()] * len(batch)
    for row in np.flatnonzero(batch.is_bad.any(axis=1)).tolist():
        bad_tags[row] = batch.bad_tags(row)
    labels = zip(batch.conditions, batch.top_variables, bad_tags, batch.caution_causes, strict=True)
    return VerdictColumns(summaries, list(labels), np.array([batch.contributions, batch.actual, batch.expected], float))


def _unpack(blocks: list[VerdictBlock]) -> VerdictColumns:
    return VerdictColumns(
        unpack_summaries(blocks),
        list(chain.from_iterable(packing.unpack_labels(block.labels) for block in blocks)),
        unpack_values(blocks),
    )


def _join(blocks: list[VerdictBlock]) -> VerdictBlock:
    return VerdictBlock.of(blocks[0].furnace, blocks[0].model_id, blocks[0].signals, _unpack(blocks))


def _split(block: VerdictBlock, row: int) -> list[VerdictBlock]:
    columns = _unpack([block])
    halves = slice(row), slice(row, None)
    return [VerdictBlock.of(block.furnace, block.model_id, block.signals, columns.take(half)) for half in halves]


def _steps_in_block(signals: int) -> int:
    return min(max(_STEPS_TIMES_SIGNALS // max(signals, 1), _MIN_STEPS), _MAX_STEPS)


@lru_cache(maxsize=1024)
def _id_of(signals: tuple[str, ...]) -> str:
    return blake2b(to_json(signals), digest_size=8).hexdigest()


def _add_signal_lists(connection: Connection, lists: set[tuple[str, ...]]) -> None:
    by_id = {_id_of(signals): signals for signals in lists}
    stored = connection.scalars(select(signal_lists.c.id).where(signal_lists.c.id.in_(by_id)))
    upsert(connection, signal_lists, [{"id": key, "signals": by_id[key]} for key in sorted(by_id.keys() - set(stored))])


def _insert(connection: Connection, blocks: Sequence[VerdictBlock]) -> None:
    rows = [
        {
            "furnace": block.furnace,
            "time": from_microseconds(block.last_us),
            "first_time": from_microseconds(block.first_us),
            "steps": block.steps,
            "model_id": block.model_id,
            "signals_id": _id_of(block.signals),
            "summaries": block.summaries,
            "labels": block.labels,
            "signal_values": block.values,
        }
        for block in blocks
    ]
    connection.execute(insert(verdict_blocks), rows)
