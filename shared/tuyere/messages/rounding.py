"""Rounding arrays to exactly what Python gives for each value."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

_EXACT_POWERS = np.array([float(10**power) for power in range(23)])


def round_decimals(values: NDArray[np.float64], decimals: ArrayLike) -> NDArray[np.float64]:
    """As `round`. NumPy's own differs from it where scaling moves a value across a half.

    >>> round_decimals(np.array([0.15, 0.25, 2.675]), 1).tolist(), round_decimals(np.array([2.675]), 2).tolist()
    ([0.1, 0.2, 2.7], [2.67])
    """
    places = np.broadcast_to(decimals, values.shape)
    scale = _EXACT_POWERS.take(places, mode="clip")
    with np.errstate(over="ignore", invalid="ignore"):
        scaled = values * scale
        whole = np.rint(scaled)
        in_doubt = (np.abs(scaled - whole) == 0.5) | (np.abs(scaled) > 1e15)
    in_doubt |= (places < 0) | (places >= len(_EXACT_POWERS))
    rounded: NDArray[np.float64] = whole / scale
    rounded[in_doubt] = list(map(round, values[in_doubt].tolist(), places[in_doubt].tolist()))
    return rounded


def round_significant_array(values: NDArray[np.float64], digits: int = 7) -> NDArray[np.float64]:
    """As `round_significant`."""
    sizes = np.where(np.isfinite(values) & (values != 0), np.abs(values), 1)
    return round_decimals(values, digits - 1 - np.floor(np.log10(sizes)).astype(int))
