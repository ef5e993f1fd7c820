"""When a furnace was stopped, by its production log and by the logbook."""

from collections.abc import Iterator
from datetime import datetime

from sqlalchemy import Connection, select

from tuyere.logbook.entries import EntryKind
from tuyere.storage.logbook import entries
from tuyere.storage.schema.history import records
from tuyere.storage.spans import Span, merge_spans


def during(connection: Connection, furnace: str, span: Span) -> list[Span]:
    """Return the stoppages that touch a span, in order. Those that overlap are joined, so no time counts twice.

    The first may begin before the span, and the last may end after it. One that still goes on ends with the span.
    """
    typed = [entry.content for entry in entries.during(connection, furnace, span, [EntryKind.STOPPAGE])]
    ended = [Span(each.start, each.end) for each in typed if each.end and each.start < span.end]
    # As in live scoring, the plant's next `on_blast` also ends a stoppage whose end nobody has typed.
    open_since = [each.start for each in typed if each.is_open]
    return merge_spans([*ended, *_in_production_log(connection, furnace, span, open_since)])


def _in_production_log(connection: Connection, furnace: str, span: Span, open_since: list[datetime]) -> Iterator[Span]:
    time = records.c.time
    found = [(start, "off_blast") for start in open_since]
    for event in "off_blast", "on_blast":  # one at a time, so that the index gives their order
        times = select(time).filter_by(furnace=furnace, event=event).where(entries.IS_PLANT_LINE)
        before = connection.scalars(times.where(time <= span.start).order_by(time.desc()).limit(1)).all()
        within = connection.scalars(times.where(time > span.start, time <= span.end)).all()
        found += [(at, event) for at in (*before, *within)]
    began = None
    for at, event in (*sorted(found), (span.end, "on_blast")):
        if event == "off_blast":
            began = began or at
        elif began:
            if at > max(began, span.start):
                yield Span(began, at)
            began = None
