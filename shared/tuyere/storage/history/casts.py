"""The lab's analyses of the hot metal, cast by cast."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from operator import itemgetter

import msgspec
from sqlalchemy import Connection, Text, bindparam, func, select, type_coerce

from tuyere.durations import from_microseconds
from tuyere.plant.config import Plant
from tuyere.plant.tapholes import CAST_TEMPERATURE, taphole_tags
from tuyere.storage.history.buckets import DAY_US
from tuyere.storage.history.samples import valid_analysis
from tuyere.storage.schema.furnaces import furnaces
from tuyere.storage.schema.history import records
from tuyere.storage.spans import Span, in_given_span, microseconds, span_parameters

# A cast's temperature and its analysis come separately, so each tag's latest is looked for among this many records.
_RECORDS_READ = 60
_MAX_SAMPLE_AGE_US = DAY_US
# Built once, because that takes longer than running them.
_IN_SPAN = select(records.c.time, records.c["values"]).filter_by(type="lab").where(in_given_span(records))
_IN_SPAN = _IN_SPAN.order_by(records.c.time.desc(), records.c.id)
_LAST_TIMES = select(records.c.time).filter_by(type="lab").where(in_given_span(records)).distinct()
_LAST_TIMES = _LAST_TIMES.order_by(records.c.time.desc()).limit(bindparam("most"))

_last = (
    select(microseconds(records.c.time), records.c.id, type_coerce(records.c["values"], Text))
    .where(records.c.furnace == furnaces.c.id, records.c.type == "lab")
    .order_by(records.c.furnace.desc(), records.c.type.desc(), records.c.time.desc(), records.c.id.desc())
    .with_hint(records, "FORCE INDEX (ix_records_type)", "mysql")  # or it may sort all of the furnace's records
    .limit(_RECORDS_READ)
    .correlate(furnaces)
    .subquery()
)
_time, _id, _values = _last.c
_JSON = "[" + type_coerce(_time, Text) + "," + func.json_quote(_id, type_=Text) + "," + _values + "]"
# For each of `furnaces`, its last lab records as one text, since MySQL's driver is slow to read many rows.
LAST_ANALYSES = select(func.group_concat(_JSON)).scalar_subquery()
_ANALYSES = msgspec.json.Decoder(list[tuple[int, str, dict[str, float]]])


@dataclass(frozen=True)
class Cast:
    """The analysis of one sample, taken at `time`."""

    time: datetime
    values: dict[str, float]


def last_cast(analyses: str, plant: Plant) -> dict[str, tuple[float, datetime]]:
    """Return each tag's latest valid value among a furnace's `LAST_ANALYSES`, and when it was sampled."""
    rows = sorted(_ANALYSES.decode(f"[{analyses}]"), key=itemgetter(0, 1), reverse=True)
    found: dict[str, tuple[float, datetime]] = {}
    for time, _, values in rows:
        if rows[0][0] - time < _MAX_SAMPLE_AGE_US and not values.keys() <= found.keys():
            sampled_at = from_microseconds(time)
            for name, value in valid_analysis(values, plant).items():
                found.setdefault(name, (value, sampled_at))
    return found


def list_casts(connection: Connection, furnace: str, span: Span, most: int, plant: Plant) -> list[Cast]:
    """Return the span's last samples that have a valid value, newest first."""
    found: list[Cast] = []
    end = span.end
    while len(found) < most:
        page = connection.scalars(_LAST_TIMES, span_parameters(furnace, Span(span.start, end), most=most)).all()
        if not page:
            break
        before = page[-1] - timedelta.resolution
        rows = connection.execute(_IN_SPAN, span_parameters(furnace, Span(before, end)))
        found += _group_into_casts((time, valid_analysis(values, plant)) for time, values in rows)
        end = before
    return found[:most]


def _group_into_casts(analyses: Iterable[tuple[datetime, dict[str, float]]]) -> list[Cast]:
    """Join the records of each sample. A tag that comes twice at one time belongs to another sample."""
    by_time: dict[datetime, list[Cast]] = defaultdict(list)
    for time, values in analyses:
        if incomplete := next((cast for cast in by_time[time] if _is_same_sample(cast.values, values)), None):
            incomplete.values.update(values)
        elif values:
            by_time[time].append(Cast(time, values))
    return [cast for casts in by_time.values() for cast in casts]


def _is_same_sample(values: dict[str, float], others: dict[str, float]) -> bool:
    shared = values.keys() & others.keys()
    # A plant may send one temperature twice: as its own figure, and by taphole.
    if shared == {CAST_TEMPERATURE} and bool(taphole_tags(values)) != bool(taphole_tags(others)):
        return values[CAST_TEMPERATURE] == others[CAST_TEMPERATURE]
    return not shared
