"""Polling a table so that late and corrected rows arrive, and nothing is sent twice."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from itertools import islice

from tuyere.durations import DAY, HOUR, MINUTE, SECOND
from tuyere.ingest.sources.source import (
    BATCH_VALUES,
    Cursor,
    SourceBatch,
    SourceError,
    SourceProbe,
    SourceSample,
    split_messages,
)
from tuyere.ingest.sources.sql.change_buffer import ChangeBuffer
from tuyere.ingest.sources.sql.charges import without_restamps
from tuyere.ingest.sources.sql.delivery import DeliveryTracker
from tuyere.ingest.sources.sql.lookback import LookbackWindow, new_records
from tuyere.ingest.sources.sql.rows import QueryResult
from tuyere.ingest.sources.sql.silence import SilenceDetector
from tuyere.ingest.sources.sql.table import SqlTable
from tuyere.ingest.sources.validity import ValidityTracker
from tuyere.messages.schemas import EARLIEST, LATEST, MAX_CLOCK_SKEW, Readings, Record

# A new source starts this far back. Anything older is for a backfill.
FIRST_READINGS, FIRST_RECORDS = timedelta(minutes=10), timedelta(days=3)
# Each poll reads this much again. To spare the server, the whole overlap is read only as often as this rate allows.
NEAR, REREAD_VALUES_A_SECOND = timedelta(seconds=10), 500
_FIRST_SPAN, _LONGEST_SPAN = 15 * MINUTE, 30 * DAY
_PULSE_SAMPLE = 5 * MINUTE
_LATE_SEARCH_EVERY = 5 * SECOND
# A table that has long had no rows is read from no further back than this, unless its overlap reaches further.
_LONGEST_WAIT = HOUR
_SILENCE = "silence"
_FURTHEST_ZONE, _FUTURE_TIMES = timedelta(hours=15), 3


class TableSource:
    """The Source of a historian, a table or a query."""

    def __init__(self, table: SqlTable) -> None:
        self._table, self._tags, self._settings = table, table.tags, table.settings
        self._step = timedelta(seconds=self._settings.step_s or 0)
        self._readings_named = list(filter(self._tags.is_reading, self._tags))
        self._has_records = len(self._readings_named) < len(self._tags) or bool(
            self._settings.event or self._settings.text
        )
        self._span = _FIRST_SPAN
        self.close()

    def poll(self, cursor: Cursor, now: datetime) -> Iterator[SourceBatch]:
        try:
            yield from self._poll(cursor, now)
        except SourceError:
            self._table.close()
            raise

    def history(self, start: datetime, end: datetime) -> Iterator[tuple[datetime, SourceBatch]]:
        self.close()
        for low, high, found in self._spans(start, end, changed=False):
            known = [
                record for record in self._records(found, low, dated=True) if record.values or record.type == "log"
            ]
            yield low, SourceBatch([record for record in known if record.time > low], notes=sorted(found.notes))
            for readings in split_messages(row for row in self._readings(low, low, high, found, {}) if row.time > low):
                yield readings[-1].time, SourceBatch(readings)
            yield high, SourceBatch()
            if self._changes:
                self._changes.forget(high)

    def probe(self, now: datetime) -> SourceProbe:
        return self._table.probe(now)

    def close(self) -> None:
        length_s = self._settings.overlap_s
        key, length = (
            "readings" if self._readings_named else "records",
            None if length_s is None else length_s * SECOND,
        )
        self._overlap = LookbackWindow(key, len(self._tags), length, has_records=self._has_records)
        self._changes: ChangeBuffer | None = None
        allowed = self._settings.delay_s * SECOND if self._step else timedelta(0)
        self._delivery = DeliveryTracker(self._readings_named, allowed, self._settings.every_s * SECOND)
        self._whole_until = LATEST  # later rows were sent without some late tag
        self._late_search_at = EARLIEST
        self._spacing, self._reread_at = ValidityTracker(), EARLIEST
        self._table.close()

    def _poll(self, cursor: Cursor, now: datetime) -> Iterator[SourceBatch]:
        overlap = self._overlap
        if overlap.key not in cursor:
            reach = FIRST_READINGS if self._readings_named else FIRST_RECORDS
            yield SourceBatch(cursor_updates={overlap.key: (now - reach).replace(microsecond=0).timestamp()})
        start = overlap.start(cursor)
        # Its clock may be ahead of ours.
        end = now + MAX_CLOCK_SKEW
        is_whole = now >= self._reread_at or not overlap.newest
        if overlap.newest and not is_whole:
            near = overlap.newest - NEAR
            start = max(start, min(near, self._whole_until, *self._late_rows(start, near, now)))
        else:
            self._refuse_future(now)

        changed = bool(self._settings.changed)
        reached = start
        for low, high, found in self._spans(start, end, changed=changed):
            # The start passes only what has been read again, except while catching up, when memory would grow.
            may_move = is_whole or high < now
            if self._changes:
                self._changes.forget(overlap.start(cursor))
            yield SourceBatch(
                *new_records(self._records(found, low), cursor, high, any_age=changed), sorted(found.notes)
            )
            until = self._delivered(low, high, found, cursor, now)
            late = {} if changed else self._delivery.late_names(until, now)
            done = self._done_until(min([until, *late.values()]), high, now)
            rows = self._readings(reached, low, until, found, cursor)
            for readings in split_messages(self._without_late(rows, late)):
                news = overlap.new_readings(readings)
                yield SourceBatch(
                    news if self._step else [self._spacing.dated(row) if row.values else row for row in news]
                )
                overlap.sent(news)
                if self._step:  # few changes can make many hauls
                    overlap.extend(row.time for row in readings)
                    yield SourceBatch(
                        cursor_updates=overlap.move_on(cursor, min(done, readings[-1].time)) if may_move else {}
                    )
            overlap.extend(min(time, until) for time in found.times if time > low or not self._step)
            yield SourceBatch(cursor_updates=overlap.move_on(cursor, done) if may_move else {})
            reached = max(reached, until)
            self._whole_until = min(late.values(), default=LATEST)
        self._delivery.end_poll(now)
        if self._changes and self._changes.pulse.learned_s != cursor.get(_SILENCE):
            yield SourceBatch(cursor_updates={_SILENCE: self._changes.pulse.learned_s})
        if is_whole:
            self._reread_at = now + timedelta(seconds=overlap.values / REREAD_VALUES_A_SECOND)

    def _late_rows(self, start: datetime, near: datetime, now: datetime) -> list[datetime]:
        """Times just before the new rows that some tags have got behind the others, between `start` and `near`."""
        if now < self._late_search_at or self._settings.changed:
            return []
        self._late_search_at = now + _LATE_SEARCH_EVERY
        times = []
        for names, since in self._delivery.lagging(near):
            if (low := max(start, since)) < near:
                found = self._table.only(names).between(low, near)
                new = filter(self._delivery.is_new, self._delivered_samples(found, low)) if found else None
                times += [low] if new is None else [sample.time - SECOND for sample in islice(new, 1)]
        return times

    def _delivered_samples(self, found: QueryResult, start: datetime) -> list[SourceSample]:
        """Without the rows that a historian makes up for `start`, or a wide table's cells that may yet be filled."""
        counts_empty = bool(self._step or self._settings.tag)
        return [s for s in found.samples if s.time > start and (counts_empty or s.value is not None)]

    def _delivered(self, low: datetime, high: datetime, found: QueryResult, cursor: Cursor, now: datetime) -> datetime:
        """How far readings can be sent. Silence means a steady value only where a change would have shown."""
        if not self._readings_named or self._settings.changed:
            return high
        samples = self._delivered_samples(found, low)
        self._delivery.observe(samples, now)
        if not self._step:
            return min(high, max([low, *(sample.time for sample in found.samples[-1:])]))
        pulse = self._held(low, found, cursor).pulse
        pulse.feel(samples)
        delivered = self._delivery.by_rows(now) if pulse.is_brisk else self._delivery.by_clock(now)
        return min(high, max(delivered, self._overlap.newest or EARLIEST))

    def _done_until(self, sent_until: datetime, high: datetime, now: datetime) -> datetime:
        """The time that the overlap's start may move up to."""
        if self._readings_named and self._settings.overlap_s is None and not self._settings.changed:
            return min(sent_until, max(self._delivery.open_from, min(high, now) - _LONGEST_WAIT))
        return sent_until

    def _without_late(self, rows: Iterable[Readings], late: Mapping[str, datetime]) -> Iterator[Readings]:
        """A late tag is left out of the times that it has yet to reach."""
        reached = {self._tags[name].tag.name: time for name, time in late.items()}
        first = min(reached.values(), default=LATEST)
        for row in rows:
            if row.time <= first:
                yield row
            else:
                values = {tag: value for tag, value in row.values.items() if row.time <= reached.get(tag, LATEST)}
                withdrawn = [tag for tag in row.withdrawn if row.time <= reached.get(tag, LATEST)]
                yield row.model_copy(update={"values": values, "withdrawn": withdrawn})

    def _refuse_future(self, now: datetime) -> None:
        """Read by a clock that is hours fast, old values would pass for live ones. One row may be a slip of the pen."""
        ahead = self._table.between(now + MAX_CLOCK_SKEW, now + _FURTHEST_ZONE)
        times = {sample.time for sample in ahead.samples if sample.value is not None} if ahead else None
        if times is None or len(times) >= _FUTURE_TIMES:
            raise SourceError("it has rows dated in the future; check its time_zone, and the clock that dates them")

    def _spans(
        self, start: datetime, end: datetime, *, changed: bool
    ) -> Iterator[tuple[datetime, datetime, QueryResult]]:
        """No query asks for more than a haul's worth, and a long stretch with few rows takes few queries."""
        while start < end:
            stop = min(start + self._span, end)
            if (found := self._table.between(start, stop, changed=changed)) is None:
                if stop - start <= SECOND:
                    raise SourceError(f"it has too many rows at {start:%Y-%m-%d %H:%M:%S} UTC; narrow it with `where`")
                self._span = max(1, (stop - start) // (4 * SECOND)) * SECOND
                continue
            yield start, stop, found
            if stop < end and len(found.samples) < BATCH_VALUES / 4:
                self._span = min(2 * self._span, _LONGEST_SPAN)
            start = stop

    def _readings(
        self, reached: datetime, start: datetime, end: datetime, found: QueryResult, cursor: Cursor
    ) -> Iterator[Readings]:
        """Of what was found from `start` on. Held values go on from `reached`, which may be earlier, up to `end`."""
        if not (self._step and self._readings_named):
            yield from self._tags.readings(found.samples)
            return
        changes = self._held(start, found, cursor)
        if reached < min(start, end):
            yield from changes.readings(reached, min(start, end), changes.after(reached))
        yield from changes.readings(start, end, found.samples)

    def _held(self, start: datetime, found: QueryResult, cursor: Cursor) -> ChangeBuffer:
        if not self._changes:
            known = {sample.name for sample in found.samples if sample.time <= start}
            earlier = self._table.last_before(start, [name for name in self._readings_named if name not in known])
            pulse = SilenceDetector(len(self._readings_named), self._settings.silence_s, cursor.get(_SILENCE))
            if earlier.samples and not pulse.learned_s:
                # A source that is behind has nothing recent to show how often it changes.
                last = earlier.samples[-1].time
                pulse.feel((self._table.between(last - _PULSE_SAMPLE, last) or QueryResult()).samples)
            self._changes = ChangeBuffer(self._tags, self._step, pulse, start, earlier.samples)
        return self._changes

    def _records(self, found: QueryResult, start: datetime, *, dated: bool = False) -> Iterator[Record]:
        """The row that a historian makes up for the start of a query is no new analysis or charge."""
        samples = [s for s in found.samples if not self._tags.is_reading(s.name) and (s.time > start or not self._step)]
        if self._step:
            samples = without_restamps(self._table, samples, found, start)
        rows = [*(sample.row for sample in samples), *(line.id for line in found.lines)]
        for row, record in zip(rows, [*self._tags.records(samples), *found.lines], strict=True):
            known_at = found.changed.get((record.time, row), record.time)
            yield record.model_copy(update={"available_at": known_at}) if dated else record
