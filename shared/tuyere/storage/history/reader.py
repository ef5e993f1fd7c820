"""Reading the archive: valid readings only, weighted by time, from raw readings and rollups alike."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Row, select

from tuyere.durations import HOUR, MINUTE, step_end, step_start, to_microseconds
from tuyere.storage.history import buckets, minutes, weights
from tuyere.storage.history.buckets import MINUTE_US, ByTag
from tuyere.storage.history.minutes import FlaggedReadings, Minutes
from tuyere.storage.history.rollups import read_rollups
from tuyere.storage.history.staleness import AWAITS_ROLLUP
from tuyere.storage.history.tag_groups import TagNumbers, group_tags, number_rows, split_rows
from tuyere.storage.history.validity import Mask, ValidityRules
from tuyere.storage.schema.history import archive_hours, stale_hours
from tuyere.storage.series import SeriesStore
from tuyere.storage.spans import Span, in_given_span, span_parameters, split_span

# A long span is read in pieces of about this many minutes of one tag, so that memory stays flat.
_MINUTES_AT_ONCE = 500_000
_TAGS_AT_ONCE = 100
# Weights depend on the minutes around a span. For a tag that is read every minute, these are enough.
_MINUTES_BEFORE = weights.RHYTHM_MINUTES + 1
_MINUTES_AFTER = 2

_hour = archive_hours.c
_HOURS = select(_hour.time, _hour.expired, _hour.heard, stale_hours.c.raw_from).outerjoin(stale_hours, AWAITS_ROLLUP)
_HOURS = _HOURS.where(in_given_span(archive_hours)).order_by(_hour.time)


@dataclass(frozen=True)
class ArchiveReader:
    """Reads one furnace. `allow` is called with each span before it is read raw, and may refuse by raising."""

    connection: Connection
    series: SeriesStore
    furnace: str
    rules: ValidityRules
    allow: Callable[[Span], None] = lambda _: None

    def read(self, tags: Collection[str], span: Span, step: timedelta) -> ByTag:
        """Read tags in steps counted from 1970, oldest first. A tag that has no values is left out."""
        pieces = (piece for batch in in_batches(tags) for piece in self.pieces(batch, span, step))
        return buckets.merge_pieces((buckets.merge_pieces(piece, step) for piece in pieces), step)

    def pieces(self, tags: Collection[str], span: Span, step: timedelta) -> Iterator[list[ByTag]]:
        """Yield a part of the span at a time, as buckets that can be merged into such steps."""
        near = Span(span.start - weights.LOOK_BACK - HOUR, span.end + weights.LOOK_AHEAD + HOUR - timedelta.resolution)
        hours = _HourStates(self.connection.execute(_HOURS, span_parameters(self.furnace, near)).all())
        for run, is_pending, is_expired in hours.runs:
            if (is_pending or step % MINUTE) and not is_expired and run.intersect(span).seconds > 0:
                self.allow(run.intersect(span))
        if not (tags and hours.runs):
            return
        start, end = span.intersect(Span(hours.runs[0][0].start, hours.runs[-1][0].end))
        length = max(1, _MINUTES_AT_ONCE // (60 * len(tags))) * HOUR
        while start < end:
            stop = min(end, step_end(start + length, min(step, MINUTE)))
            yield _PieceReader(self, hours, Span(start, stop), step).read(tags)
            start = stop

    def raw(self, tags: Collection[str] | None, span: Span) -> dict[str, FlaggedReadings]:
        """Read and check the raw readings of some tags, or with None of every tag, over whole minutes."""
        found = self.series.points(self.furnace, tags, *span)
        link_checks = {}
        if not all(points.values.all() for points in found.values()):
            names = self.rules.link_check_tags()
            link_checks = {tag: found[tag] for tag in names if tag in found}
            if tags is not None and (others := set(names).difference(tags)):
                link_checks |= self.series.points(self.furnace, others, *span)
        return minutes.check_readings(found, link_checks, self.rules)


def in_batches(tags: Collection[str]) -> list[list[str]]:
    """Rollups are stored by the day, so a piece should be of several days rather than of very many tags."""
    return [list(tags)[first : first + _TAGS_AT_ONCE] for first in range(0, len(tags), _TAGS_AT_ONCE)]


@dataclass
class _HourStates:
    """What the archive knows of the hours around a span."""

    rows: Sequence[Row[Any, Any, Any, Any]]

    @cached_property
    def runs(self) -> list[tuple[Span, bool, bool]]:
        """The stretches of like hours, each with whether it awaits its rollup and whether it has expired."""
        found: list[tuple[Span, bool, bool]] = []
        for (is_pending, is_expired, rolled_until), run in groupby(self.rows, _state):
            hours = list(run)
            start = hours[0].time - HOUR
            if rolled_until:
                follows_rolled_hours = found and found[-1][1:] == (False, is_expired)
                start = found.pop()[0].start if follows_rolled_hours else start
                found.append((Span(start, rolled_until), False, is_expired))
            found.append((Span(rolled_until or start, _last_minute(hours[-1])), is_pending, is_expired))
        return found

    @cached_property
    def was_sending(self) -> Callable[[weights.Times], Mask]:
        minutes_left = np.arange(60)[::-1]
        ends = np.array([to_microseconds(hour.time) for hour in self.rows])
        bits = np.array([hour.heard for hour in self.rows])
        minute_ends = ends[:, None] - minutes_left * MINUTE_US
        was_sent = (bits[:, None] >> minutes_left) & 1 > 0
        return weights.sending_test(minute_ends[was_sent])


@dataclass
class _PieceReader:
    """Reads one piece of a span, with the minutes around it that its weights depend on."""

    reader: ArchiveReader
    hours: _HourStates
    span: Span
    step: timedelta
    # By tag, the readings of the minutes that a step or an end of the span cuts through.
    _split: dict[str, list[FlaggedReadings]] = field(default_factory=lambda: defaultdict(list))

    def read(self, tags: Collection[str]) -> list[ByTag]:
        start = step_start(self.span.start, MINUTE)
        end = step_end(self.span.end, MINUTE)
        near = Span(start - _MINUTES_BEFORE * MINUTE, end + _MINUTES_AFTER * MINUTE)
        found = self._read_valid_minutes(tags, near)
        edges = [to_microseconds(start), to_microseconds(end)]
        lack_earlier = []
        lack_later = []
        for tag in tags:
            times = found[tag]["time"] if tag in found else np.empty(0, np.int64)
            before, up_to_end = times.searchsorted(edges, "right")
            if before < _MINUTES_BEFORE:
                lack_earlier.append(tag)
            if len(times) - up_to_end < _MINUTES_AFTER:
                lack_later.append(tag)
        earlier = self._read_valid_minutes(lack_earlier, Span(start - weights.LOOK_BACK, near.start))
        later = self._read_valid_minutes(lack_later, Span(near.end, end + weights.LOOK_AHEAD))

        parts = {tag: [rows[-_MINUTES_BEFORE:]] for tag, rows in earlier.items()}
        for tag, rows in found.items():
            parts.setdefault(tag, []).append(rows)
        for tag in later.keys() & parts.keys():
            parts[tag].append(later[tag][:_MINUTES_AFTER])
        sizes = {tag: sum(map(len, own)) for tag, own in parts.items()}
        weighted = []
        for group in group_tags(sizes):
            joined = buckets.concatenate([part for tag in group for part in parts[tag]])
            weighted += self._to_buckets(group, joined, number_rows(sizes, group))
        return weighted

    def _to_buckets(self, group: list[str], joined: Minutes, numbers: TagNumbers) -> list[ByTag]:
        """Make the span's buckets: for whole minutes, for held values, and for each reading of a split minute."""
        # The lambda puts off building `was_sending`, which only held values need.
        last_us, held, held_from = weights.weigh(joined, numbers, lambda times: self.hours.was_sending(times))
        parts = [weights.minute_buckets(joined, last_us), held]
        sources = [np.arange(len(joined)), held_from]
        is_shown = [joined["readings"] + joined["invalid"] > 0, np.ones(len(held), bool)]
        if split := [readings for tag in group for readings in self._split[tag]]:
            readings = minutes.join_readings(split)
            owners = number_rows({tag: sum(len(own.times) for own in self._split[tag]) for tag in group}, group)
            minute = _minute_keys(numbers, joined["time"]).searchsorted(_minute_keys(owners, readings.times))
            is_shown[0][minute] = False
            parts.append(weights.reading_buckets(readings, minute, joined, last_us))
            sources.append(minute)
            is_shown.append(~np.isnan(readings.values))
        start, end = map(to_microseconds, self.span)
        found = []
        for part, source, shown in zip(parts, sources, is_shown, strict=True):
            is_wanted = shown & (start < part["time"]) & (part["time"] <= end)
            found.append(split_rows(part.compress(is_wanted), numbers[source[is_wanted]], group))
        return found

    def _read_valid_minutes(self, tags: Collection[str], span: Span) -> dict[str, Minutes]:
        if not tags:
            return {}
        rules = self.reader.rules
        found = self._read_minutes(rules.with_oxides(tags), span, self._split)
        link_checks = {}
        if any(minutes.may_hide_dead_link(rows).any() for rows in found.values()):
            link_checks = self._read_minutes(rules.link_check_tags(), span, defaultdict(list))
        minutes.invalidate_impossible(found, link_checks, rules)
        return {tag: found[tag] for tag in tags if tag in found}

    def _read_minutes(
        self, tags: Collection[str], span: Span, split: dict[str, list[FlaggedReadings]]
    ) -> dict[str, Minutes]:
        """Read a span of whole minutes. The readings of minutes that must be split are added to `split`."""
        reader = self.reader
        parts = defaultdict(list)
        for run, is_pending, is_expired in self.hours.runs:
            stretch = run.intersect(span)
            if stretch.seconds <= 0:
                continue
            found = {}
            if is_expired or not is_pending:
                found = read_rollups(reader.connection, reader.furnace, tags, stretch)
            overlaps = [minute.intersect(stretch) for minute in self._split_minutes]
            cut = [overlap for overlap in overlaps if overlap.seconds > 0 and not is_expired]
            for part in [stretch] if is_pending else cut:
                raw = reader.raw(tags, part)
                for tag, fresh in minutes.summarise(raw).items():
                    found[tag] = (
                        minutes.merge_fresh(found[tag], fresh, has_expired=is_expired) if tag in found else fresh
                    )
                    split[tag] += filter(None, (_readings_in(raw[tag], minute) for minute in cut))
            for tag, rows in found.items():
                parts[tag].append(rows)
        return {tag: buckets.concatenate(pieces) for tag, pieces in parts.items()}

    @cached_property
    def _split_minutes(self) -> list[Span]:
        """The minutes that a step or an end of the span cuts through."""
        parts = (part for part, size in split_span(self.span, [] if self.step % MINUTE else [MINUTE]) if not size)
        return [Span(step_start(part.start, MINUTE), step_end(part.end, MINUTE)) for part in parts]


def _state(hour: Row[Any, Any, Any, Any]) -> tuple[bool, bool, datetime | None]:
    """Return whether an hour awaits its rollup, whether it has expired, and how far a partial rollup reaches."""
    time, is_expired, _, raw_from = hour
    is_partial = raw_from and raw_from > time - HOUR
    return raw_from is not None, is_expired, raw_from if is_partial else None


def _last_minute(hour: Row[Any, Any, Any, Any]) -> datetime:
    """Return the end of an hour's last minute that has readings. The rest of the hour need not be searched."""
    time, _, heard, _ = hour
    last: datetime = time - ((heard & -heard).bit_length() - 1) * MINUTE
    return last


def _minute_keys(numbers: TagNumbers, times: weights.Times) -> NDArray[np.int64]:
    """Return numbers that rise with the tag, and then with the minute."""
    return numbers * 2**32 + (times - 1) // MINUTE_US


def _readings_in(readings: FlaggedReadings, span: Span) -> FlaggedReadings | None:
    first, last = readings.times.searchsorted(list(map(to_microseconds, span)), "right")
    return FlaggedReadings._make(column[first:last] for column in readings) if first < last else None
