"""Whether a column's labels have times of their own, as series do, or only describe the rows of one series."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from tuyere.tables.grid import Floats, Ints

_STEP_TOLERANCE = 0.25  # of a series' usual step
_LEAST_REGULAR = 0.9  # of the steps of a series that keeps a rhythm
_LEAST_MINGLED = 0.5


class Rhythm(NamedTuple):
    turns: float  # the share of steps in time at which the label changes
    mingles: bool  # the rarer labels come singly among the others, and not in long runs as states do
    apart: float  # the share of steps that are regular, with each label taken as a series
    together: float  # the same, with the labels ignored

    @property
    def is_regular(self) -> bool:
        return self.together >= _LEAST_REGULAR

    @property
    def is_regular_apart(self) -> bool:
        return self.apart >= _LEAST_REGULAR


def rhythm_of(moments: Floats, series: Ints, labels: Ints) -> Rhythm:
    """`series` tells apart the rows that are already known to be of different series."""
    rows = pd.DataFrame({"time": moments, "series": series, "label": labels}).sort_values("time", kind="stable")
    changes = rows.groupby("series")["label"].diff().dropna() != 0
    turns = int(changes.sum())
    sizes = rows.groupby(["series", "label"]).size()
    rarer = len(rows) - int(sizes.groupby("series").max().sum())
    recurs = int((sizes > 1).sum()) > rows["series"].nunique()
    return Rhythm(
        turns=turns / max(len(changes), 1),
        mingles=recurs and turns >= max(len(sizes), _LEAST_MINGLED * min(len(changes), 2 * rarer)),
        apart=_regular_share(rows, ["series", "label"]),
        together=_regular_share(rows, ["series"]),
    )


def starts_anew(moments: Floats, labels: Ints) -> bool:
    """Whether the rows come label by label, and each label goes through much the same time as the one before."""
    starts = np.flatnonzero(np.diff(labels, prepend=-1))
    if len(starts) < 2 or len(starts) > len(np.unique(labels)):
        return False
    first = np.minimum.reduceat(moments, starts)
    last = np.maximum.reduceat(moments, starts)
    shared = np.minimum(last[1:], last[:-1]) - np.maximum(first[1:], first[:-1])
    shorter = np.minimum((last - first)[1:], (last - first)[:-1])
    return bool(np.mean(2 * shared > shorter) > 0.5)


def _regular_share(rows: pd.DataFrame, groups: list[str]) -> float:
    steps = rows.assign(step=rows.groupby(groups)["time"].diff()).dropna()
    usual = steps.groupby(groups)["step"].transform("median")
    return float(((steps["step"] - usual).abs() < _STEP_TOLERANCE * usual).mean()) if len(steps) else 0.0
