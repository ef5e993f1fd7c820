"""The values in lab and charge records, and the production log, by when they were sampled or done."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import numpy as np
from pydantic_core import to_json
from sqlalchemy import Connection, Text, select, type_coerce

from tuyere.durations import to_microseconds
from tuyere.messages.charges import FROM_HISTORY, FROM_SOURCE, SAME_CHARGE_WINDOW, ChargeRow, distinct_charges
from tuyere.plant.config import Plant
from tuyere.plant.tag_types import Kind
from tuyere.storage.history import buckets
from tuyere.storage.history.buckets import ByTag
from tuyere.storage.history.validity import ValidityRules
from tuyere.storage.schema.history import records
from tuyere.storage.spans import Span, in_span

_CHARGES_READ = 200

_column = records.c


@dataclass(frozen=True)
class LogLine:
    time: datetime
    event: Literal["off_blast", "on_blast"] | None
    text: str


def valid_analysis(values: Mapping[str, float], plant: Plant) -> dict[str, float]:
    """Drop an analysis's impossible values, and the 0 that a lab writes for what it did not measure."""
    return {
        name: value for name, value in values.items() if value and (tag := plant.tag(name)).low <= value <= tag.high
    }


def read(
    connection: Connection, furnace: str, kind: Kind, tags: Collection[str], span: Span, rules: ValidityRules
) -> ByTag:
    """Read some tags from the records of one kind, with a bucket of the same weight for each analysis or charge."""
    query = select(_column.time, _column.id, _column.text, _column["values"]).filter_by(type=kind.value)
    if len(tags) == 1:  # a text search passes every record that has the tag, and few others
        query = query.where(type_coerce(_column["values"], Text).contains(to_json(*tags).decode(), autoescape=True))
    rows = connection.execute(query.where(in_span(records, furnace, Span(span.start - SAME_CHARGE_WINDOW, span.end))))
    samples: Iterable[tuple[datetime, str, float]]
    if kind is Kind.CHARGE:
        samples = distinct_charges(row for row in map(ChargeRow._make, rows) if not _is_reset(row))
    else:
        samples = ((time, tag, value) for time, _, _, values in rows for tag, value in values.items() if value)
    by_tag = defaultdict(list)
    for time, tag, value in samples:
        if tag in tags and time > span.start:
            by_tag[tag].append((to_microseconds(time), value))
    found = {}
    for tag, pairs in by_tag.items():
        times, values = map(np.array, zip(*pairs, strict=True))
        low, high = rules.range(tag)
        found[tag] = buckets.from_values(times, values, 1, (low <= values) & (values <= high))
    return found


def _is_reset(row: ChargeRow) -> bool:
    """Whether it is only a source's tag going to 0 between charges. Counting those would halve the mean."""
    return row.text.startswith((FROM_SOURCE, FROM_HISTORY)) and not any(row.values.values())


def recent_charge_tags(connection: Connection, furnace: str) -> set[str]:
    query = select(_column["values"]).filter_by(furnace=furnace, type="charge").order_by(_column.time.desc())
    return {tag for values in connection.scalars(query.limit(_CHARGES_READ)) for tag in values}


def read_log(connection: Connection, furnace: str, span: Span, most: int) -> list[LogLine]:
    """Return the last lines of the production log in the span, newest first."""
    query = select(_column.time, _column.event, _column.text).filter_by(type="log")
    query = query.where(in_span(records, furnace, span)).order_by(_column.time.desc(), _column.id.desc())
    return [LogLine(*row) for row in connection.execute(query.limit(most))]
