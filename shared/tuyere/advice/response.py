"""How the level of the casts answers a change of a lever."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from tuyere.advice.hours import COURSE_H

# A change that is older than this has acted in full.
MEMORY_H = 48
_AGES_H = np.arange(MEMORY_H, 0, -1.0)
# The level is a median over the last four hours, which this many points stand for.
_LEVEL_AGES_H = np.arange(0.25, 4, 0.5)


def step_response(hours: NDArray[np.float64], acts_after_h: tuple[float, float]) -> NDArray[np.float64]:
    """Return the share of a change's effect that shows in the level, some hours after it was made.

    The metal is untouched for half of the first delay. Then it follows exponentially, and is halfway at the mean of
    the two. The level lags the metal.

    >>> step_response(np.array([1.0, 4, 8, 24]), (3, 4)).round(2).tolist()
    [0.0, 0.21, 0.77, 1.0]
    """
    first, second = acts_after_h
    acting = np.maximum(hours[..., None] - _LEVEL_AGES_H - first / 2, 0)
    return np.asarray(np.mean(1 - 0.5 ** (acting / (second / 2)), axis=-1))


@lru_cache(100)
def still_to_come(acts_after_h: tuple[float, float]) -> NDArray[np.float64]:
    """Return the share of each of the last hours' changes, oldest first, that has yet to show.

    There is a column for each hour of the course, and a last one for all time.
    """
    ahead = np.array([*range(1, COURSE_H + 1), np.inf])
    return step_response(_AGES_H[:, None] + ahead, acts_after_h) - step_response(_AGES_H[:, None], acts_after_h)


@lru_cache(100)
def newly_shown(acts_after_h: tuple[float, float]) -> NDArray[np.float64]:
    """Return the share of each of the last hours' changes, oldest first, that showed in the last hour."""
    return step_response(_AGES_H, acts_after_h) - step_response(_AGES_H - 1, acts_after_h)
