"""A furnace's stored history: as a table to train on, and as messages to back-test on."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from itertools import groupby
from typing import TypeVar

import pandas as pd
from sqlalchemy import Connection, Engine, select

from tuyere.durations import DAY, HOUR, SECOND, step_end, step_start
from tuyere.messages.blocks import Block, Message, newest_time
from tuyere.messages.charges import distinct_charges
from tuyere.messages.recording import to_blocks
from tuyere.messages.schemas import EARLIEST, Record, Topic, ticks
from tuyere.models.lifecycle.availability import DataAvailability
from tuyere.plant.config import Plant, TagSettings
from tuyere.plant.tag_types import Kind
from tuyere.plant.tags import LAB_AGE_LIMIT
from tuyere.runtime.retries import retry_on_outage
from tuyere.storage import furnaces
from tuyere.storage.furnaces import FurnaceEntry
from tuyere.storage.history.reader import ArchiveReader
from tuyere.storage.history.validity import ValidityRules
from tuyere.storage.logbook import stoppages
from tuyere.storage.schema.history import records
from tuyere.storage.series import SeriesStore
from tuyere.storage.spans import Span, in_span
from tuyere.streams.cast_filter import filter_casts
from tuyere.trainer.rows import point_blocks, step_means

# The live services use the same stores, so no query may take long.
MAX_RAW_VALUES_A_QUERY = 1_000_000
MAX_MEANS_A_QUERY = 300_000
MAX_SPAN_A_QUERY = 10 * DAY

Progress = Callable[[float], None]
T = TypeVar("T")


@dataclass(frozen=True)
class StoredHistory:
    database: Engine
    series: SeriesStore
    entry: FurnaceEntry

    def query(self, read: Callable[[Connection], T]) -> T:
        """Read from the database on a short connection, and wait out any outage."""

        def attempt() -> T:
            with self.database.connect() as connection:
                return read(connection)

        return retry_on_outage(attempt, quiet=True)

    @cached_property
    def reading_interval(self) -> timedelta:
        feed = self.query(lambda connection: furnaces.feed(connection, self.entry.id))
        return SECOND * (feed.interval_s if feed and feed.interval_s else 1)

    def raw_from(self, span: Span) -> datetime:
        return self.query(lambda connection: DataAvailability(connection, self.entry.id).raw_from(span))

    def hour_ends(self, span: Span) -> Sequence[datetime]:
        return self.query(lambda connection: DataAvailability(connection, self.entry.id).hour_ends(span))

    def records(self, span: Span) -> list[Record]:
        query = select(records).where(in_span(records, self.entry.id, span)).order_by(records.c.time, records.c.id)
        rows = self.query(lambda connection: connection.execute(query).all())
        names = records.c.keys()  # a row's `_asdict` is slower than the query
        return [Record.model_validate(dict(zip(names, row, strict=True))) for row in rows]

    def stoppages(self, span: Span) -> list[Span]:
        return self.query(lambda connection: stoppages.during(connection, self.entry.id, span))

    def plant(self, recorded: Sequence[Record]) -> Plant:
        """Return the furnace's config, with each tag that only ever came in analyses or charges marked as such."""
        plant = self.entry.plant
        kinds = {tag: Kind(record.type) for record in recorded if record.type != "log" for tag in record.values}
        marked = {
            tag: plant.tags.get(tag, TagSettings()).model_copy(update={"kind": kind})
            for tag, kind in kinds.items()
            if tag not in self._reading_tags and plant.tag(tag).kind is Kind.READING
        }
        return plant.model_copy(update={"tags": plant.tags | marked})

    def table(
        self, tags: Collection[str], recorded: Sequence[Record], span: Span, step: timedelta, progress: Progress
    ) -> pd.DataFrame:
        """Return the history as if read from files: each step's means, and each record at the time it became known."""
        parts = [self._means(tags, piece, step) for piece in self._pieces(span, step, progress)]
        times = []
        rows = []
        for time, known_at, values in _distinct_records(filter_casts(recorded)):
            if row := {tag: value for tag, value in values.items() if tag in tags}:
                times.append(time if known_at - time > LAB_AGE_LIMIT else known_at)
                rows.append(row)
        parts.append(pd.DataFrame(rows, pd.DatetimeIndex(times, tz="UTC")))
        table = pd.concat(parts).sort_index(kind="stable").sort_index(axis=1)
        return table[table.index <= span.end]

    def messages(
        self, tags: Collection[str] | None, span: Span, step: timedelta, progress: Progress, *, raw: bool
    ) -> Iterator[list[Message]]:
        """Yield the history as batches of messages with ticks: step means, or with `raw` the readings that are kept."""
        furnace = self.entry.id
        # An older archive shows a dead link only as a whole row of zeros, so the step needs some other tags too.
        tags = self._reading_tags if tags is None else {*tags, *self._rules.link_check_tags()}
        raw_from = step_end(self.raw_from(span), step) if raw else span.end
        records_from = span.start
        for piece in self._pieces(span, step, progress):
            pending = self.records(Span(records_from, piece.end))
            records_from = piece.end
            for block in self._readings(tags, piece, step, raw_from):
                yield [*pending, block, *ticks(furnace, newest_time(block))]
                pending = []
            yield [*pending, *ticks(furnace, piece.end)]

    def _readings(self, tags: Collection[str], span: Span, step: timedelta, raw_from: datetime) -> Iterator[Block]:
        furnace = self.entry.id
        if span.start < raw_from:
            means = self._means(tags, Span(span.start, min(span.end, raw_from)), step)
            yield from to_blocks(means, furnace)
        if span.end > raw_from:
            sent = self._reading_tags.intersection(tags)
            start = max(span.start, raw_from)
            points = retry_on_outage(lambda: self.series.points(furnace, sent, start, span.end), quiet=True)
            yield from point_blocks(furnace, points)

    def _means(self, tags: Collection[str], span: Span, step: timedelta) -> pd.DataFrame:
        sent = self._reading_tags.intersection(tags)
        rules = self._rules
        buckets = self.query(
            lambda connection: ArchiveReader(connection, self.series, self.entry.id, rules).read(sent, span, step)
        )
        return step_means(buckets, rules.plant)

    def _pieces(self, span: Span, step: timedelta, progress: Progress) -> Iterator[Span]:
        """Split a span into whole steps that one query can read, skipping the time without readings."""
        interval = self.reading_interval
        one_tag = min(MAX_RAW_VALUES_A_QUERY * interval, MAX_MEANS_A_QUERY * max(step, interval))
        length = min(one_tag / max(len(self._reading_tags), 1), MAX_SPAN_A_QUERY)
        length = max(1, length // HOUR) * HOUR
        hours = self.hour_ends(span)
        start = step_start(span.start, step)
        done = 0
        for _, group in groupby(hours, lambda end: (end - EARLIEST) // length):
            ends = list(group)
            piece = Span(max(start, step_start(ends[0] - HOUR, step)), step_start(min(ends[-1], span.end), step))
            if piece.seconds > 0:
                yield piece
                start = piece.end
            done += len(ends)
            progress(done / len(hours))

    @cached_property
    def _reading_tags(self) -> set[str]:
        by_topic = self.query(lambda connection: furnaces.tags_by_topic(connection, self.entry.id))
        return set(by_topic.get(Topic.READINGS, ()))

    @cached_property
    def _rules(self) -> ValidityRules:
        return ValidityRules(self.entry.plant, self._reading_tags)


def _distinct_records(recorded: Sequence[Record]) -> Iterator[tuple[datetime, datetime, dict[str, float]]]:
    """Yield each record's time, when it became known, and its values. Copies of a charge are left out."""
    charges = [record for record in recorded if record.type == "charge"]
    yield from ((record.time, record.known_at, record.values) for record in recorded if record.type != "charge")
    known_at = {(record.time, tag): record.known_at for record in charges for tag in record.values}
    yield from ((time, known_at[time, tag], {tag: weight}) for time, tag, weight in distinct_charges(charges))
