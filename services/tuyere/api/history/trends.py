"""Tags' trends, as the API gives them."""

from collections.abc import Sequence
from datetime import datetime, timedelta

import numpy as np
from sqlalchemy import Connection

from tuyere.api.history import schemas
from tuyere.api.parameters import AppContext
from tuyere.durations import to_microseconds
from tuyere.plant.freshness import longest_silence_s
from tuyere.plant.tag_types import Kind
from tuyere.storage.furnaces import FurnaceEntry
from tuyere.storage.history import archive, buckets, query_limits
from tuyere.storage.history.buckets import Buckets
from tuyere.storage.history.catalogue import TagCatalogue
from tuyere.storage.spans import Span


def read_trends(
    connection: Connection, context: AppContext, entry: FurnaceEntry, names: Sequence[str], span: Span, points: int
) -> list[schemas.TrendResponse]:
    catalogue = TagCatalogue(connection, entry)
    catalogue.require(names)
    finest = archive.finest_step(connection, entry.id, span)
    length, step = query_limits.choose_steps(entry.calendar.zone, span, points, finest)
    found = catalogue.read(context.series, names, span, step)
    for steps in found.values():
        steps["time"] = steps["time"].clip(max=to_microseconds(span.end))  # the last step stops where the span does
    none = np.empty(0, buckets.LAYOUT)
    return [to_trend(catalogue, name, found.get(name, none), span, length, context.now()) for name in names]


def to_trend(
    catalogue: TagCatalogue, name: str, steps: Buckets, span: Span, step: timedelta, now: datetime
) -> schemas.TrendResponse:
    valid = steps.compress(steps["weight"] > 0)
    is_reading = catalogue.kind(name) is Kind.READING
    columns = [valid[figure].tolist() for figure in ("mean", "low", "high")]
    covered = valid["weight"].round(6).tolist() if is_reading else [None] * len(valid)
    return schemas.TrendResponse(
        **span._asdict(),
        step_s=step.total_seconds(),
        tag=catalogue.describe(name),
        max_gap_s=step.total_seconds() + longest_silence_s(catalogue.interval_s) if is_reading else None,
        coverage=schemas.coverage(float(valid["weight"].sum()), span, now) if is_reading else None,
        points=[
            {"time": time, "mean": mean, "low": low, "high": high, "covered_s": covered_s}
            for time, mean, low, high, covered_s in zip(buckets.to_times(valid["time"]), *columns, covered, strict=True)
        ],
        invalid=[
            {"time": each.time, "readings": each.invalid, "low": each.invalid_low, "high": each.invalid_high}
            for each in buckets.to_figures(steps.compress(steps["invalid"] > 0))
        ],
    )
