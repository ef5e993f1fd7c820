"""Turning what the archive holds, tag by tag, into rows by time."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from math import isnan

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tuyere.durations import from_microseconds
from tuyere.messages.schemas import Readings
from tuyere.plant.blast import DEAD_LINK_ZEROS
from tuyere.plant.config import Plant
from tuyere.storage.history.buckets import ByTag, run_starts
from tuyere.storage.history.minutes import DEAD_LINK_ZERO
from tuyere.storage.series import Points


def to_readings(furnace: str, points: Mapping[str, Points]) -> Iterator[Readings]:
    """Rebuild the messages that raw points came in, oldest first. Values out of range are left to the step."""
    if not points:
        return
    times = np.concatenate([own.times for own in points.values()])
    order = np.argsort(times, kind="stable")
    times = times[order]
    values = np.concatenate([own.values for own in points.values()])[order].tolist()
    tags = np.repeat(np.array(list(points), object), [len(own.times) for own in points.values()])[order].tolist()
    for first, last in pairwise([*run_starts(times).tolist(), len(times)]):
        row = dict(zip(tags[first:last], values[first:last], strict=True))
        yield Readings(
            furnace=furnace,
            time=from_microseconds(int(times[first])),
            values={tag: value for tag, value in row.items() if not isnan(value) and value != DEAD_LINK_ZERO},
            withdrawn=[tag for tag, value in row.items() if isnan(value)],
        )


def step_means(buckets: ByTag, plant: Plant) -> pd.DataFrame:
    """Tabulate the means of valid readings, in the steps that had any. A dead link's steps are left out.

    A step with only values out of range gets one of them, so that a broken sensor can be told from a missing one.
    """
    means = _table(buckets, {tag: np.where(own["readings"] > 0, own["mean"], np.nan) for tag, own in buckets.items()})
    broken = {}
    zeros = {}
    for tag, own in buckets.items():
        if own["invalid"].any():
            described = plant.tag(tag)
            too_high = np.where(own["invalid_high"] > described.high, own["invalid_high"], np.nan)
            broken[tag] = np.where(own["invalid_low"] < described.low, own["invalid_low"], too_high)
            zeros[tag] = np.where(own["invalid_low"] == 0, 1.0, np.nan)
    if broken:
        is_dead = _table(buckets, zeros).count(axis=1).reindex(means.index) >= DEAD_LINK_ZEROS
        means = means.fillna(_table(buckets, broken))[~(is_dead & means.isna().all(axis=1))]
    return means.dropna(how="all")


def _table(buckets: ByTag, columns: dict[str, NDArray[np.float64]]) -> pd.DataFrame:
    table = pd.DataFrame({tag: pd.Series(column, buckets[tag]["time"]) for tag, column in columns.items()}).sort_index()
    return table.set_axis(pd.to_datetime(table.index, unit="us", utc=True))
