"""The spans whose results were found afterwards, by scoring the stored past. All other results were shown live."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from operator import attrgetter
from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, Label, insert, select, update

from tuyere.durations import HOUR
from tuyere.plant.states import Afterwards
from tuyere.storage.database import upsert
from tuyere.storage.schema.past import past_checkpoints, past_spans
from tuyere.storage.spans import ALWAYS, Span, covered_s

_column = past_spans.c
_FIELDS = [column for column in _column if column is not _column.furnace]


@dataclass(frozen=True)
class PastSpan:
    """One kind's results after `start` and up to `end` were found afterwards, and called nobody."""

    kind: str
    start: datetime
    end: datetime
    model_id: str
    afterwards: Afterwards

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)


@dataclass(frozen=True)
class PastSummary:
    """How much of the time from `start` to `end` one kind has scored afterwards."""

    start: datetime
    end: datetime
    hours: float
    in_training_h: float


def read(connection: Connection, furnace: str, span: Span = ALWAYS, kind: str | None = None) -> list[PastSpan]:
    """Return the parts of a span that were scored afterwards, by one kind or by any. They are in order for each."""
    query = select(*_FIELDS).filter_by(furnace=furnace).where(_column.start < span.end, _column.end > span.start)
    rows = connection.execute((query.filter_by(kind=kind) if kind else query).order_by(_column.kind, _column.start))
    return [PastSpan(name, *span.intersect(Span(start, end)), *others) for name, start, end, *others in rows]


def summarize(connection: Connection, furnace: str, kind: str) -> PastSummary | None:
    if not (spans := read(connection, furnace, kind=kind)):
        return None
    hours = covered_s(each.span for each in spans) / HOUR.total_seconds()
    in_training_h = covered_s(in_training(spans)) / HOUR.total_seconds()
    return PastSummary(spans[0].start, spans[-1].end, hours, in_training_h)


def in_training(spans: Iterable[PastSpan]) -> list[Span]:
    return [each.span for each in spans if each.afterwards is Afterwards.IN_TRAINING]


def ending_from(connection: Connection, furnaces: Collection[str], time: datetime) -> dict[tuple[str, str], list[Span]]:
    """Return the spans that reach a time or lie after it, in order, by furnace and kind."""
    query = select(_column.furnace, _column.kind, _column.start, _column.end).order_by(_column.start)
    found = defaultdict(list)
    for furnace, kind, start, end in connection.execute(
        query.where(_column.furnace.in_(furnaces), _column.end >= time)
    ):
        found[furnace, kind].append(Span(start, end))
    return dict(found)


def mark_at(spans: Sequence[PastSpan], time: datetime) -> Afterwards | None:
    """Say how the result for a time was found, given its kind's spans. None means that it was shown live."""
    place = bisect_left(spans, time, key=attrgetter("end"))
    return spans[place].afterwards if place < len(spans) and spans[place].start < time else None


def find_mark(connection: Connection, furnace: str, kind: str, time: datetime) -> Afterwards | None:
    return mark_at(read(connection, furnace, Span(time - time.resolution, time), kind), time)


def select_mark(kind: str | Column[str], time: Column[datetime], *conditions: ColumnElement[bool]) -> Label[Any]:
    """Select what `find_mark` gives for each row of a table of results, as the column `afterwards`."""
    holds = _column.furnace == time.table.c.furnace, _column.kind == kind, _column.start < time, _column.end >= time
    return select(_column.afterwards).where(*holds, *conditions).correlate_except(past_spans).label("afterwards")


def add(connection: Connection, furnace: str, new: PastSpan) -> None:
    """Add a span, or lengthen the one that it continues."""
    alike = {"furnace": furnace, "kind": new.kind, "model_id": new.model_id, "afterwards": new.afterwards}
    if not connection.execute(update(past_spans).filter_by(**alike, end=new.start).values(end=new.end)).rowcount:
        connection.execute(insert(past_spans).values(furnace=furnace, **asdict(new)))


def checkpoint(connection: Connection, furnace: str, kind: str) -> bytes | None:
    packed: bytes | None = connection.scalar(
        select(past_checkpoints.c.checkpoint).filter_by(furnace=furnace, kind=kind)
    )
    return packed


def save_checkpoint(connection: Connection, furnace: str, kind: str, packed: bytes) -> None:
    upsert(connection, past_checkpoints, [{"furnace": furnace, "kind": kind, "checkpoint": packed}])
