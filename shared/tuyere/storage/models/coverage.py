"""The time for which a table has results."""

from datetime import timedelta

import numpy as np
from sqlalchemy import Connection, Table, func, select

from tuyere.durations import HOUR
from tuyere.storage.spans import Span, in_span, join_runs, microseconds, step_key


def scored_spans(
    connection: Connection, table: Table, furnace: str, span: Span, step: timedelta, **key: str
) -> list[Span]:
    """Return the parts of a span that have rows with the given column values, each for the step before its time.

    A gap between two rows of the same hour does not count.
    """
    time = microseconds(table.c.time)
    query = select(func.min(time), func.max(time)).select_from(table).filter_by(**key)
    rows = connection.execute(query.where(in_span(table, furnace, span)).group_by(step_key(table.c.time, HOUR)))
    firsts, lasts = np.array(sorted(map(tuple, rows)), np.int64).reshape(-1, 2).T
    return [each.intersect(span) for each in join_runs(firsts - step // timedelta.resolution, lasts)]
