"""The archive's figures for each step, as the rows of a file."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tuyere.plant.blast import DEAD_LINK_ZEROS
from tuyere.plant.config import Plant
from tuyere.storage.history.buckets import ByTag
from tuyere.streams.windows import Window


def step_means(found: ByTag, plant: Plant) -> pd.DataFrame:
    """Of valid readings, in the steps that had any. Holding a value between them is left to the fit or the step.

    A step with only values out of range gets one of those, so that a broken sensor can be told from a missing one.
    A dead link's steps are left out.
    """
    means = _frame(found, {tag: np.where(own["readings"] > 0, own["mean"], np.nan) for tag, own in found.items()})
    broken = {}
    zeros = {}
    for tag, own in found.items():
        if own["invalid"].any():
            described = plant.tag(tag)
            too_high = np.where(own["invalid_high"] > described.high, own["invalid_high"], np.nan)
            broken[tag] = np.where(own["invalid_low"] < described.low, own["invalid_low"], too_high)
            zeros[tag] = np.where(own["invalid_low"] == 0, 1.0, np.nan)
    if broken:
        is_dead = _frame(found, zeros).count(axis=1).reindex(means.index) >= DEAD_LINK_ZEROS
        means = means.fillna(_frame(found, broken))[~(is_dead & means.isna().all(axis=1))]
    return means.dropna(how="all")


def with_extremes(windows: list[Window], rods: ByTag) -> list[Window]:
    """A slip is over in seconds, so it shows only in how far a rod got within its step."""
    rods = {tag: own[own["readings"] > 0] for tag, own in rods.items()}
    lows, highs = (
        _frame(rods, {tag: own[end] for tag, own in rods.items()}).to_dict("index") for end in ("low", "high")
    )

    def extremes(window: Window) -> dict[str, tuple[float, float]]:
        low, high = lows[window.end], highs[window.end]
        return {tag: (low[tag], high[tag]) for tag in rods if tag in window.means and not np.isnan(low[tag])}

    return [replace(window, extremes=extremes(window)) if window.end in highs else window for window in windows]


def _frame(found: ByTag, columns: dict[str, NDArray[np.float64]]) -> pd.DataFrame:
    table = pd.DataFrame({tag: pd.Series(column, found[tag]["time"]) for tag, column in columns.items()}).sort_index()
    return table.set_axis(pd.to_datetime(table.index, unit="us", utc=True))
