"""Finding the analyses of casts among a step's records and readings."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from math import isnan

from tuyere.durations import DAY, HOUR, step_end
from tuyere.hearth.band import HEARTH_TAGS
from tuyere.hearth.casts import MAX_SAMPLES_PER_HOUR, Analysis
from tuyere.messages.schemas import Record

_READING_AS_SAMPLE = HOUR / MAX_SAMPLES_PER_HOUR


def is_of_casts(record: Record) -> bool:
    """Whether it is an analysis of the hearth's heat, or one without values, which withdraws an earlier one."""
    return record.type == "lab" and not (record.values and record.values.keys().isdisjoint(HEARTH_TAGS))


def cast_analyses(end: datetime, records: Iterable[Record], means: Mapping[str, float]) -> Iterator[Analysis]:
    """Yield a step's analyses of the last day."""
    for record in records:
        if is_of_casts(record) and end - record.time <= DAY:
            yield record.time, record.id, record.values
    for tag, mean in means.items():
        if not isnan(mean):
            yield step_end(end, _READING_AS_SAMPLE), tag, {tag: mean}
