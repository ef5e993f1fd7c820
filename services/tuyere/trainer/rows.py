"""Turning what the archive holds, tag by tag, into rows by time."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tuyere.messages.blocks import WITHDRAWN, Block
from tuyere.plant.blast import DEAD_LINK_ZEROS
from tuyere.plant.config import Plant
from tuyere.storage.history.buckets import ByTag
from tuyere.storage.history.minutes import DEAD_LINK_ZERO
from tuyere.storage.series import Points

_CELLS_A_BLOCK = 500_000


def point_blocks(furnace: str, points: Mapping[str, Points]) -> Iterator[Block]:
    """Rebuild the rows that raw points came in, oldest first. Values out of range are left to the step."""
    if not points:
        return
    all_times = np.unique(np.concatenate([own.times for own in points.values()]))
    size = _CELLS_A_BLOCK // len(points) + 1
    for start in range(0, len(all_times), size):
        times = all_times[start : start + size]
        values = np.full((len(times), len(points)), np.nan)
        for column, own in enumerate(points.values()):
            part = slice(*own.times.searchsorted([times[0], times[-1] + 1]))
            stored = own.values[part]
            values[times.searchsorted(own.times[part]), column] = np.where(np.isnan(stored), WITHDRAWN, stored)
        values[values == DEAD_LINK_ZERO] = np.nan
        yield Block(furnace, tuple(points), times, values)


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
