"""A furnace's stored past, in the forms that training and back-tests take."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from itertools import groupby

import pandas as pd
from sqlalchemy import Engine, select
from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_exponential

from tuyere.durations import DAY, HOUR, SECOND, step_start
from tuyere.errors import OutageError
from tuyere.messages.charges import distinct_charges
from tuyere.messages.recording import filled_rows
from tuyere.messages.schemas import EARLIEST, Readings, Record, Topic, ticks
from tuyere.models.lifecycle.availability import DataAvailability
from tuyere.plant.config import Plant, TagSettings
from tuyere.plant.tag_types import Kind, numbered
from tuyere.plant.tags import LAB_AGE_LIMIT
from tuyere.storage import furnaces
from tuyere.storage.furnaces import FurnaceEntry
from tuyere.storage.history.buckets import ByTag
from tuyere.storage.history.reader import ArchiveReader
from tuyere.storage.history.validity import ValidityRules
from tuyere.storage.schema.history import records
from tuyere.storage.series import SeriesStore
from tuyere.storage.spans import Span, in_span
from tuyere.streams.assembler import WindowAssembler
from tuyere.streams.windows import Window, WindowSpec
from tuyere.trainer.averages import step_means, with_extremes

# No one question may occupy a store for long, since the live services use it too.
_RAW_AT_ONCE, _STEPS_AT_ONCE, _LONGEST_PIECE = 1_000_000, 300_000, 10 * DAY
_patient = retry(
    retry=retry_if_exception_type(OutageError), wait=wait_exponential(max=10), stop=stop_after_delay(300), reraise=True
)

Progress = Callable[[float], None]


@dataclass(frozen=True)
class StoredHistory:
    database: Engine
    series: SeriesStore
    entry: FurnaceEntry

    @cached_property
    def heard(self) -> dict[str, list[str]]:
        with self.database.connect() as connection:
            return {topic: [] for topic in Topic} | furnaces.tags_by_topic(connection, self.entry.id)

    @cached_property
    def interval(self) -> timedelta:
        """The spacing of its latest readings."""
        with self.database.connect() as connection:
            feed = furnaces.feed(connection, self.entry.id)
        return SECOND * (feed.interval_s if feed and feed.interval_s else 1)

    def raw_from(self, span: Span) -> datetime:
        with self.database.connect() as connection:
            return DataAvailability(connection, self.entry.id).raw_from(span)

    def hour_ends(self, span: Span) -> Sequence[datetime]:
        with self.database.connect() as connection:
            return DataAvailability(connection, self.entry.id).hour_ends(span)

    @_patient
    def records(self, span: Span) -> list[Record]:
        query = select(records).where(in_span(records, self.entry.id, span)).order_by(records.c.time, records.c.id)
        with self.database.connect() as connection:
            return [Record(**row._asdict()) for row in connection.execute(query)]

    def stoppages(self, span: Span) -> Iterator[Span]:
        """Those that the production log gives, among them one that began earlier."""
        column = records.c
        events = (
            select(column.time, column.event)
            .filter_by(furnace=self.entry.id, type="log")
            .where(column.event.is_not(None))
        )
        with self.database.connect() as connection:
            before = connection.execute(
                events.where(column.time <= span.start).order_by(column.time.desc()).limit(1)
            ).all()
            during = connection.execute(events.where(in_span(records, self.entry.id, span)).order_by(column.time)).all()
        began = None
        for time, event in (*before, *during, (span.end, "on_blast")):
            if event == "off_blast":
                began = began or time
            elif began:
                yield Span(began, time)
                began = None

    def plant(self, recorded: Sequence[Record]) -> Plant:
        """The config's, in which a tag that only ever came as an analysis or a charge is one."""
        plant, sent = self.entry.plant, set(self.heard[Topic.READINGS])
        kinds = {tag: Kind(record.type) for record in recorded if record.type != "log" for tag in record.values}
        own = {
            tag: plant.tags.get(tag, TagSettings()).model_copy(update={"kind": kind})
            for tag, kind in kinds.items()
            if tag not in sent and plant.tag(tag).kind is Kind.READING
        }
        return plant.model_copy(update={"tags": plant.tags | own})

    def table(self, cut: WindowSpec, recorded: Sequence[Record], span: Span, progress: Progress) -> pd.DataFrame:
        """As if read from files: each step's means, and each record at the time it became known."""
        tags = cut.tags or frozenset()
        parts = [step_means(found, self._rules.plant) for _, found in self._pieces(tags, span, cut.step, progress)]
        rows = [
            (time if known_at - time > LAB_AGE_LIMIT else known_at, own)
            for time, known_at, values in _counted_once(recorded)
            if (own := {tag: value for tag, value in values.items() if tag in tags})
        ]
        parts.append(pd.DataFrame([own for _, own in rows], pd.DatetimeIndex([time for time, _ in rows], tz="UTC")))
        table = pd.concat(parts).sort_index(kind="stable").sort_index(axis=1)
        return table[table.index <= span.end]

    def windows(self, cut: WindowSpec, span: Span, step: timedelta, progress: Progress) -> Iterator[list[Window]]:
        """In batches, as a live service would have cut them from readings averaged over `step`."""
        furnace, timeline, after = self.entry.id, WindowAssembler(), span.start
        tags = cut.tags or frozenset()
        rods = ["stockline", *numbered("stockline", tags)]
        for piece, found in self._pieces(tags, span, step, progress):
            rows = filled_rows(step_means(found, self._rules.plant))
            readings = [Readings(furnace=furnace, time=time, values=values) for time, values in rows]
            recorded, after = self.records(Span(after, piece.end)), piece.end
            if windows := timeline.advance([*recorded, *readings, *ticks(furnace, piece.end)], cut):
                yield with_extremes(windows, {tag: found[tag] for tag in rods if tag in found})

    def _pieces(
        self, tags: Collection[str], span: Span, step: timedelta, progress: Progress
    ) -> Iterator[tuple[Span, ByTag]]:
        """Of whole steps, and skipping what has no readings."""
        sent = self.heard[Topic.READINGS]
        length = min(_RAW_AT_ONCE * self.interval, _STEPS_AT_ONCE * max(step, self.interval)) / max(len(sent), 1)
        length = max(1, min(length, _LONGEST_PIECE) // HOUR) * HOUR
        hours, wanted, after = self.hour_ends(span), set(tags) & set(sent), step_start(span.start, step)
        done = 0
        for _, run in groupby(hours, lambda end: (end - EARLIEST) // length):
            ends = list(run)
            piece = Span(max(after, step_start(ends[0] - HOUR, step)), step_start(min(ends[-1], span.end), step))
            if piece.seconds > 0:
                yield piece, self._read(wanted, piece, step)
                after = piece.end
            progress((done := done + len(ends)) / len(hours))

    @_patient
    def _read(self, tags: Collection[str], span: Span, step: timedelta) -> ByTag:
        with self.database.connect() as connection:
            return ArchiveReader(connection, self.series, self.entry.id, self._rules).read(tags, span, step)

    @cached_property
    def _rules(self) -> ValidityRules:
        return ValidityRules(self.entry.plant, self.heard[Topic.READINGS])


def _counted_once(recorded: Sequence[Record]) -> Iterator[tuple[datetime, datetime, dict[str, float]]]:
    """Each record's time, when it became known, and its values, without the copies of charges."""
    charges = [record for record in recorded if record.type == "charge"]
    yield from ((record.time, record.known_at, record.values) for record in recorded if record.type != "charge")
    known_at = {(record.time, tag): record.known_at for record in charges for tag in record.values}
    yield from ((time, known_at[time, tag], {tag: weight}) for time, tag, weight in distinct_charges(charges))
