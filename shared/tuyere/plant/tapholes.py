"""The cast's temperature, for a plant that logs it by taphole."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tuyere.durations import HOUR
from tuyere.plant.tag_types import numbered
from tuyere.plant.tags import TAGS

CAST_TEMPERATURE = "hot_metal_temperature"
# The plant's own figure comes first for this long. A taphole may be read before it, so this reaches into the next cast.
OWN_FIGURE_HOLDS_US = 4 * HOUR // HOUR.resolution


def taphole_tags(tags: Iterable[str]) -> list[str]:
    return numbered(CAST_TEMPERATURE, tags)


def is_possible(temperatures: Any) -> Any:
    tag = TAGS[CAST_TEMPERATURE]
    return (tag.low <= temperatures) & (temperatures <= tag.high)


def cast_temperature(own: Any, tapholes: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the plant's own figure, and where that is missing or impossible, the mean of the open tapholes.

    `tapholes` has a column for each. A shut one reads 0, which like any impossible value is no reading.

    >>> cast_temperature([1510, np.nan, 0, np.nan], np.array([[1490, 0], [1490, 1500], [0, 1480], [0, 0]]))
    array([1510., 1495., 1480.,   nan])
    """
    is_open = is_possible(tapholes)
    count = is_open.sum(axis=-1)
    mean = np.where(is_open, tapholes, 0).sum(axis=-1) / np.maximum(count, 1)
    return np.asarray(np.where((count > 0) & ~is_possible(np.asarray(own)), mean, own))


class CastFiller:
    """Fills in the cast's temperature in the pieces of a table that has these tags, and is sorted by time."""

    def __init__(self, tags: list[str]) -> None:
        self._tags = tags
        self._tapholes = list(map(tags.index, taphole_tags(tags)))
        self._last_own = -np.inf

    @property
    def has_only_tapholes(self) -> bool:
        """Whether the pieces so far have tapholes, and no figure of the plant's own."""
        return bool(self._tapholes) and self._last_own == -np.inf

    def fill(self, times: NDArray[np.int64], values: NDArray[np.float64]) -> None:
        """Change the next piece in place, and blank its shut tapholes. Times are in microseconds."""
        if not self._tapholes:
            return
        tapholes = values[:, self._tapholes]
        values[:, self._tapholes] = np.where(tapholes > 0, tapholes, np.nan)
        own = values[:, self._tags.index(CAST_TEMPERATURE)]
        own_times = np.append(self._last_own, times[is_possible(own)])
        self._last_own = own_times[-1]
        rows = times - own_times[own_times.searchsorted(times, "right") - 1] > OWN_FIGURE_HOLDS_US
        own[rows] = cast_temperature(own[rows], tapholes[rows])
