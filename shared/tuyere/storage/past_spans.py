"""The spans whose results were found afterwards, by scoring the stored past. All other results were shown live."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, and_, insert, select, update

from tuyere.plant.states import Afterwards
from tuyere.storage.schema.past import past_spans
from tuyere.storage.spans import ALWAYS, Span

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


def read(connection: Connection, furnace: str, span: Span = ALWAYS, kind: str | None = None) -> list[PastSpan]:
    """Return the parts of a span that were scored afterwards, by one kind or by any. They are in order for each."""
    query = select(*_FIELDS).filter_by(furnace=furnace).where(_column.start < span.end, _column.end > span.start)
    rows = connection.execute((query.filter_by(kind=kind) if kind else query).order_by(_column.kind, _column.start))
    return [PastSpan(name, *span.intersect(Span(start, end)), *others) for name, start, end, *others in rows]


def ending_from(connection: Connection, furnaces: Collection[str], time: datetime) -> dict[tuple[str, str], list[Span]]:
    """Return the spans that reach a time or lie after it, in order, by furnace and kind."""
    query = select(_column.furnace, _column.kind, _column.start, _column.end).order_by(_column.start)
    found = defaultdict(list)
    for furnace, kind, start, end in connection.execute(
        query.where(_column.furnace.in_(furnaces), _column.end >= time)
    ):
        found[furnace, kind].append(Span(start, end))
    return dict(found)


def mark_at(spans: Iterable[PastSpan], time: datetime) -> Afterwards | None:
    """Say how the result for a time was found, given its kind's spans. None means that it was shown live."""
    return next((each.afterwards for each in spans if each.start < time <= each.end), None)


def holds(
    kind: str | ColumnElement[str], time: ColumnElement[datetime], furnace: ColumnElement[str]
) -> ColumnElement[bool]:
    """Select the span, if any, that holds a result of another table."""
    return and_(_column.furnace == furnace, _column.kind == kind, _column.start < time, _column.end >= time)


def add(connection: Connection, furnace: str, new: PastSpan) -> None:
    """Add a span, or lengthen the one that it continues."""
    alike = {"furnace": furnace, "kind": new.kind, "model_id": new.model_id, "afterwards": new.afterwards}
    if not connection.execute(update(past_spans).filter_by(**alike, end=new.start).values(end=new.end)).rowcount:
        connection.execute(insert(past_spans).values(furnace=furnace, **asdict(new)))
