"""The report on the data that a model is trained on."""

from collections.abc import Iterator, Sequence

import pandas as pd

from tuyere.durations import HOUR
from tuyere.messages.results import round_significant
from tuyere.plant.config import Plant
from tuyere.storage.models.assessments import DataQuality, TagQuality
from tuyere.storage.models.labels import AlarmLabel
from tuyere.storage.models.requests import Period
from tuyere.storage.spans import Span, covered_s


def assess(
    table: pd.DataFrame,
    plant: Plant,
    period: Span,
    alarms: Sequence[AlarmLabel],
    left_out: Sequence[Span],
    notes: list[str],
) -> DataQuality:
    """`table` is what remains of the period without the spans that were `left_out`."""
    hours = pd.DatetimeIndex(table.index).ceil("h")
    faults = [span for label in alarms if label.is_real and (span := label.around.intersect(period)).seconds > 0]
    unjudged = [
        span
        for label in alarms
        if label.is_real is None
        and (span := label.span.intersect(period)).seconds > 0
        and not span.is_inside_any(left_out)
    ]
    return DataQuality(
        hours=-((period.start - period.end) // HOUR),
        hours_with_data=hours.nunique(),
        faults=[Period(start=span.start, end=span.end) for span in faults],
        unjudged_alarms=len(unjudged),
        unjudged_alarm_h=round(covered_s(unjudged) / HOUR.total_seconds(), 2),
        tags=list(_tags(table.set_axis(hours), plant)),
        notes=notes,
    )


def _tags(table: pd.DataFrame, plant: Plant) -> Iterator[TagQuality]:
    hours = table.index.nunique()
    for name in table.columns:
        tag, values = plant.tag(name), table[name].dropna()
        valid = values[values.between(tag.low, tag.high)]
        low, median, high = map(round_significant, valid.quantile([0.01, 0.5, 0.99])) if len(valid) else [None] * 3
        yield TagQuality(
            tag=name,
            values=len(values),
            coverage=round(valid.index.nunique() / hours, 4),
            out_of_range=round(1 - len(valid) / len(values), 4) if len(values) else 0,
            low=low,
            median=median,
            high=high,
        )
