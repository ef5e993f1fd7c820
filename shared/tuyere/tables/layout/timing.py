"""Measures whether a column's labels have their own times, as series do, or only describe the rows of one series."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from tuyere.tables.grid import Floats, Ints

_STEP_TOLERANCE = 0.25  # of a series' usual step
_MIN_REGULAR = 0.9  # of the steps of a series with a fixed period
_MIN_INTERLEAVED = 0.5


class LabelTiming(NamedTuple):
    change_share: float  # the share of steps in time at which the label changes
    is_interleaved: bool  # the rarer labels come singly among the others, and not in long runs as states do
    regular_apart: float  # the share of steps that are regular, with each label taken as a series
    regular_together: float  # the same, with the labels ignored

    @property
    def is_regular(self) -> bool:
        return self.regular_together >= _MIN_REGULAR

    @property
    def is_regular_apart(self) -> bool:
        return self.regular_apart >= _MIN_REGULAR


def measure_timing(times: Floats, series: Ints, labels: Ints) -> LabelTiming:
    """Measure how the labels follow one another, within each of the `series` that are already known."""
    rows = pd.DataFrame({"time": times, "series": series, "label": labels}).sort_values("time", kind="stable")
    changed = rows.groupby("series")["label"].diff().dropna() != 0
    changes = int(changed.sum())
    sizes = rows.groupby(["series", "label"]).size()
    rarer = len(rows) - int(sizes.groupby("series").max().sum())
    recurs = int((sizes > 1).sum()) > rows["series"].nunique()
    return LabelTiming(
        change_share=changes / max(len(changed), 1),
        is_interleaved=recurs and changes >= max(len(sizes), _MIN_INTERLEAVED * min(len(changed), 2 * rarer)),
        regular_apart=_regular_share(rows, ["series", "label"]),
        regular_together=_regular_share(rows, ["series"]),
    )


def restarts_for_each_label(times: Floats, labels: Ints) -> bool:
    """Whether the rows come label by label, and each label goes through much the same time as the one before."""
    starts = np.flatnonzero(np.diff(labels, prepend=-1))
    if len(starts) < 2 or len(starts) > len(np.unique(labels)):
        return False
    first = np.minimum.reduceat(times, starts)
    last = np.maximum.reduceat(times, starts)
    shared = np.minimum(last[1:], last[:-1]) - np.maximum(first[1:], first[:-1])
    shorter = np.minimum((last - first)[1:], (last - first)[:-1])
    return bool(np.mean(2 * shared > shorter) > 0.5)


def _regular_share(rows: pd.DataFrame, groups: list[str]) -> float:
    steps = rows.assign(step=rows.groupby(groups)["time"].diff()).dropna()
    usual = steps.groupby(groups)["step"].transform("median")
    return float(((steps["step"] - usual).abs() < _STEP_TOLERANCE * usual).mean()) if len(steps) else 0.0
