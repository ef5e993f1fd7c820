"""Figures of the selected steps, for each shift, day or other group of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tuyere.analysis.selection import Observations, Selection, Values
from tuyere.plant.tags import MIN_SAMPLES_FOR_DEVIATION


@dataclass(frozen=True)
class Groups:
    """The `numbers` of the groups that have a selected step or sample, in order, and the `hours` of those steps.

    `figures` are by tag and then by name, with a value for each group. A figure of too few values is NaN.
    """

    numbers: list[int]
    hours: list[float]
    figures: dict[str, dict[str, Values]]


def group_figures(selection: Selection, tags: Sequence[str], numbers: NDArray[np.intp]) -> Groups:
    """`numbers` says which group each step is in."""
    found = {tag: selection.observations(tag)[0] for tag in tags}
    steps = np.bincount(numbers[selection.selected], minlength=numbers.max() + 1)
    shown = np.unique(np.concatenate([steps.nonzero()[0], *(numbers[own.steps] for own in found.values())]))
    figures = {tag: _figures(own, numbers, shown, selection.step_h) for tag, own in found.items()}
    return Groups(shown.tolist(), (steps[shown] * selection.step_h).tolist(), figures)


def _figures(
    found: Observations, numbers: NDArray[np.intp], shown: NDArray[np.intp], step_h: float
) -> dict[str, Values]:
    groups = pd.Series(found.values).groupby(numbers[found.steps])
    columns = {
        "mean": groups.mean(),
        "median": groups.median(),
        "deviation": groups.std().where(groups.count() >= MIN_SAMPLES_FOR_DEVIATION),
        "lowest": groups.min(),
        "highest": groups.max(),
    }
    figures = {name: np.asarray(column.reindex(shown), np.float64) for name, column in columns.items()}
    steps = np.bincount(numbers[np.unique(found.steps)], minlength=numbers.max() + 1)
    return {"hours": np.asarray(steps[shown] * step_h, np.float64), **figures}
