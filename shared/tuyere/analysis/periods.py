"""Figures of the selected steps, for each shift, day or other group of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tuyere.analysis.selection import Selection, Values


@dataclass(frozen=True)
class Groups:
    """The `numbers` of the groups that have a selected step, in order, and the `hours` of those steps.

    `figures` are by tag and then by name, with a value for each group. A figure of too few values is NaN.
    """

    numbers: list[int]
    hours: list[float]
    figures: dict[str, dict[str, Values]]


def group_figures(selection: Selection, tags: Sequence[str], numbers: NDArray[np.intp]) -> Groups:
    """`numbers` says which group each step is in."""
    selected = selection.selected
    groups = pd.DataFrame({tag: selection.columns[tag][selected] for tag in tags}).groupby(numbers[selected])
    tables = {
        "hours": groups.count() * selection.step_h,
        "mean": groups.mean(),
        "median": groups.median(),
        "deviation": groups.std(),
        "lowest": groups.min(),
        "highest": groups.max(),
    }
    figures = {tag: {name: table[tag].to_numpy(np.float64) for name, table in tables.items()} for tag in tags}
    hours = groups.size() * selection.step_h
    return Groups(hours.index.tolist(), hours.tolist(), figures)
