"""The cast's temperature, for a plant that logs it by taphole."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tuyere.plant.tag_types import numbered
from tuyere.plant.tags import TAGS

CAST_TEMPERATURE = "hot_metal_temperature"


def taphole_tags(tags: Iterable[str]) -> list[str]:
    return numbered(CAST_TEMPERATURE, tags)


def cast_temperature(own: Any, tapholes: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the plant's own figure, and where that is NaN or 0, the mean of the open tapholes.

    `tapholes` has a column for each. A shut one reads 0, which like any impossible value is no reading.

    >>> cast_temperature([1510, np.nan, 0, np.nan], np.array([[1490, 0], [1490, 1500], [0, 1480], [0, 0]]))
    array([1510., 1495., 1480.,   nan])
    """
    tag = TAGS[CAST_TEMPERATURE]
    is_open = (tag.low <= tapholes) & (tapholes <= tag.high)
    count = is_open.sum(axis=-1)
    mean = np.where(is_open, tapholes, 0).sum(axis=-1) / np.maximum(count, 1)
    return np.asarray(np.where((count > 0) & ~np.greater(own, 0), mean, own))


def fill_cast_temperature(tags: list[str], times: NDArray[np.int64], values: NDArray[np.float64]) -> None:
    """In a table sorted by time, blank the shut tapholes and fill in the cast's temperature from the others."""
    if columns := list(map(tags.index, taphole_tags(tags))):
        tapholes = values[:, columns]
        values[:, columns] = np.where(tapholes > 0, tapholes, np.nan)
        own = values[:, tags.index(CAST_TEMPERATURE)]
        # The plant's own figure for the same time may be in another file, and so in another row.
        rows = ~np.isin(times, times[own > 0])
        own[rows] = cast_temperature(own[rows], tapholes[rows])
