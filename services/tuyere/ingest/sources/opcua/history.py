"""The history that an OPC UA server keeps, as the hauls that a subscription would have given."""

from bisect import bisect_right
from collections.abc import Iterator
from datetime import datetime, timedelta
from operator import attrgetter

from asyncua import ua
from asyncua.ua.attribute_ids import AttributeIds

from tuyere.ingest.sources.opcua.session import OpcUaSession
from tuyere.ingest.sources.opcua.values import (
    RecordChange,
    content,
    is_credible,
    is_good,
    new_records,
    number,
    record_time,
)
from tuyere.ingest.sources.sample_and_hold import SampleAndHold
from tuyere.ingest.sources.source import BATCH_VALUES, Cursor, SourceBatch, SourceSample
from tuyere.ingest.sources.tagmap import TagMap
from tuyere.messages.schemas import EARLIEST
from tuyere.plant.tag_types import Kind

_LONGEST_WINDOW = timedelta(hours=1)
# Some servers tell the time only to the second, so a smaller skew may be none.
_MEASURABLE_SKEW = timedelta(seconds=2)


class OpcUaHistory:
    """`nodes` are the mapped ones that keep any, and `missing` has a note on each that the server lacks."""

    def __init__(self, session: OpcUaSession, tags: TagMap) -> None:
        self._session, self._tags = session, tags
        self._step = timedelta(seconds=session.settings.step_s)
        self._patience = timedelta(seconds=session.settings.timeout_s)
        self._skew = session.skew if abs(session.skew) > _MEASURABLE_SKEW else timedelta()
        nodes, self.missing = session.find(tags)
        recording = session.read(nodes.values(), AttributeIds.Historizing)
        self._recording = {name for name, flag in zip(nodes, recording, strict=True) if content(flag)}
        levels = session.read(nodes.values(), AttributeIds.AccessLevel)
        self.nodes = {
            name: node
            for (name, node), level in zip(nodes.items(), levels, strict=True)
            if name in self._recording or (content(level) or 0) & ua.AccessLevel.HistoryRead.mask
        }
        self.refused: dict[str, str] = {}
        self._with_arrivals = set(filter(tags.is_charge, tags))
        self._arrivals: dict[tuple[str, datetime], datetime] = {}

    def hauls(self, start: datetime, end: datetime, cursor: Cursor) -> Iterator[tuple[datetime, SourceBatch]]:
        """From after `start` up to `end`, by our clock, without the records that `cursor` has seen."""
        window = min(self._step * max(1, BATCH_VALUES // len(self.nodes)), _LONGEST_WINDOW)
        hold, known = SampleAndHold(self._tags, self._step, start), dict(cursor)
        stored = [pair for name in self.nodes for pair in self._read(name, start, EARLIEST)]
        last = EARLIEST
        while (after := hold.time) < end:
            until = min(after + window, end)
            ended: list[SourceSample] = []
            for name in self.nodes:
                # A little more is read, to tell whether the server went on storing.
                found = [pair for pair in self._read(name, after, until + self._patience) if pair[0].time > after]
                stored += found
                if name not in self._recording:
                    # Its silence proves nothing, as it is no longer being stored.
                    ended.append(SourceSample(found[-1][0].time + self._step if found else after, name, None))
            stored.sort(key=lambda pair: pair[0].time)
            times = [last, *(sample.time for sample, _ in stored)]
            stored = [pair for pair in stored if pair[0].time <= until]
            samples = [sample for sample, _ in stored] + [sample for sample in ended if sample.time <= until]
            rows = hold.advance(sorted(samples, key=attrgetter("time")), until)
            readings = [row for row in rows if self._was_storing(times, row.time)]
            changes = [
                RecordChange(name, value, stamp, self._time_of(name, stamp), standing=time <= start)
                for (time, name, value, _), stamp in stored
                if not self._tags.is_reading(name)
            ]
            records, moves = new_records(changes, known, self._tags)
            yield until, SourceBatch([*records, *readings], moves, list(self.refused.values()))
            known |= moves
            last, stored = times[len(stored)], []

    def _time_of(self, name: str, stamp: datetime) -> datetime:
        """A charge with a wrong stamp is dated by its arrival, as it is live, so that the two are seen to be one."""
        arrival = self._arrivals.pop((name, stamp), stamp)
        return record_time(stamp if is_credible(stamp, Kind.CHARGE, arrival, arrival) else arrival, self._skew)

    def _was_storing(self, times: list[datetime], time: datetime) -> bool:
        """A server that is down or frozen leaves no mark in its history. Only a stored value shows that it was not."""
        index = bisect_right(times, time)
        before = times[index - 1]
        return time - before < self._step or (index < len(times) and times[index] - before <= self._patience)

    def _read(self, name: str, start: datetime, end: datetime) -> list[tuple[SourceSample, datetime]]:
        """Samples by our clock, each with its source timestamp. Backwards in time, only the first."""
        # Bounding values would spare the backward read, but not every server gives them.
        backwards = end < start
        details = ua.ReadRawModifiedDetails(
            IsReadModified=False,
            StartTime=start + self._skew,
            EndTime=end if backwards else end + self._skew,
            NumValuesPerNode=1 if backwards else 0,
            ReturnBounds=False,
        )
        wanted = ua.HistoryReadValueId(self.nodes[name])
        stamps = ua.TimestampsToReturn.Both if name in self._with_arrivals else ua.TimestampsToReturn.Source
        request = ua.HistoryReadParameters(details, stamps, False, [wanted])
        values: list[ua.DataValue] = []
        while True:
            [result] = self._session.call(self._session.services.history_read(request))
            if request.ReleaseContinuationPoints:
                break
            if not is_good(result.StatusCode) and name in self._with_arrivals:  # not every server keeps both stamps
                self._with_arrivals.remove(name)
                return self._read(name, start, end)
            if not is_good(result.StatusCode):
                status = result.StatusCode.name
                self.refused[name] = f"the history of {name} cannot be read ({status}); check the user's rights"
                # What was in force must not be held through a stretch that is unknown.
                return [] if backwards else [(SourceSample(start + timedelta.resolution, name, None), start)]
            values += getattr(result.HistoryData, "DataValues", None) or []
            if not result.ContinuationPoint:
                break
            wanted.ContinuationPoint = result.ContinuationPoint
            request.ReleaseContinuationPoints = backwards and bool(values)
        for value in values if name in self._with_arrivals else ():
            if value.SourceTimestamp and value.ServerTimestamp:
                self._arrivals[name, value.SourceTimestamp] = value.ServerTimestamp
        stamped = ((value, value.SourceTimestamp) for value in values)
        return [(SourceSample(stamp - self._skew, name, number(value)), stamp) for value, stamp in stamped if stamp]
