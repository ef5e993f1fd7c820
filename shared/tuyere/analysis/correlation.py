"""Rank correlation at a lag, and how large it could be by chance.

Ranks are used so that one wild value can neither make a correlation nor hide one. A furnace's hours are not
independent, so chance is judged by the effective number of pairs, which the two autocorrelations give.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from tuyere.analysis.selection import Mask, Values, earlier

MIN_PAIRS = 10
# How often two unrelated tags may pass the limit, at any of the lags tried. It is small because a page tries a dozen.
CHANCE = 0.01
_FFT_BLOCK = 2048  # an FFT is quick if its length has only small factors

_Codes = NDArray[np.intp]


class Leader(StrEnum):
    X = "x"
    Y = "y"
    NEITHER = "neither"


@dataclass(frozen=True)
class Correlation:
    """The rank correlation of y with the x of `lag` steps before. It is None with too few pairs or a constant tag.

    Unrelated tags seldom pass `chance_limit`, in either direction.
    """

    lag: int
    pairs: int
    independent_pairs: float
    value: float | None
    chance_limit: float

    @property
    def is_beyond_chance(self) -> bool:
        return abs(self.value or 0) > self.chance_limit


@dataclass(frozen=True)
class Peak:
    """The strongest correlation. It cannot be told from those at the lags from `first_lag` to `last_lag`."""

    lag: int
    value: float
    first_lag: int
    last_lag: int

    @property
    def leader(self) -> Leader:
        if self.first_lag > 0:
            return Leader.X
        return Leader.Y if self.last_lag < 0 else Leader.NEITHER


def correlate(x: Values, y: Values, lags: Sequence[int] = (0,)) -> list[Correlation]:
    """Correlate at each of some lags. The limits allow for having tried them all."""
    x_codes = _order(x)
    y_codes = _order(y)
    found = [_rank_correlation(x_codes, y_codes, lag) for lag in lags]
    fullest = lags[int(np.argmax([pairs for pairs, _ in found]))]
    inflation = _inflation(x_codes, y_codes, ~np.isnan(earlier(x, fullest) + y))
    deviations = NormalDist().inv_cdf(1 - CHANCE / len(lags) / 2)
    return [
        Correlation(lag, pairs, pairs / inflation, value, _chance_limit(pairs / inflation, deviations))
        for lag, (pairs, value) in zip(lags, found, strict=True)
    ]


def find_peak(correlations: Sequence[Correlation]) -> Peak | None:
    """Return the strongest of the correlations that are beyond chance, if any is."""
    real = [each for each in correlations if each.is_beyond_chance]
    if not real:
        return None
    best = max(real, key=lambda each: abs(each.value or 0))
    value = best.value or 0
    standard_error = (1 - value**2) / math.sqrt(best.independent_pairs)
    close = [each.lag for each in correlations if each.value and abs(each.value - value) <= standard_error]
    return Peak(best.lag, value, min(close), max(close))


def pearson(x: Values, y: Values) -> float | None:
    """Return the usual correlation of complete pairs, or None with too few pairs or a constant tag."""
    if len(x) < MIN_PAIRS or x.min() == x.max() or y.min() == y.max():
        return None
    x = x - x.mean()
    y = y - y.mean()
    spread = math.sqrt(x @ x) * math.sqrt(y @ y)
    return max(-1, min(1, float(x @ y) / spread)) if spread else None


def _order(values: Values) -> _Codes:
    """Number the distinct values from 1 upwards, and NaN as 0. Any subset can then be ranked without sorting again."""
    is_known = ~np.isnan(values)
    codes = np.zeros(len(values), np.intp)
    codes[is_known] = np.unique(values[is_known], return_inverse=True)[1] + 1
    return codes


def _ranks(codes: _Codes) -> Values:
    """Equal values share the mean of their ranks."""
    counts = np.bincount(codes)
    ranks: Values = (counts.cumsum() - counts / 2).take(codes)
    return ranks


def _rank_correlation(x: _Codes, y: _Codes, lag: int) -> tuple[int, float | None]:
    overlap = max(0, len(x) - abs(lag))
    x = x[max(0, -lag) :][:overlap]
    y = y[max(0, lag) :][:overlap]
    is_pair = np.logical_and(x, y)
    return int(np.count_nonzero(is_pair)), pearson(_ranks(x[is_pair]), _ranks(y[is_pair]))


def _inflation(x: _Codes, y: _Codes, is_pair: Mask) -> float:
    """Return how many pairs are worth one independent pair.

    This is Bartlett's sum of the products of the two autocorrelations. Each is weighted by the pairs that lie so far
    apart, which allows for gaps and conditions.
    """
    if np.count_nonzero(is_pair) < MIN_PAIRS:
        return 1
    apart = _lagged_products(is_pair.astype(np.float64)).round()
    one_side = (apart / apart[0] * _autocorrelation(x) * _autocorrelation(y)).sum()
    return max(1, float(2 * one_side - 1))


def _autocorrelation(codes: _Codes) -> Values:
    is_known = codes > 0
    ranks = _ranks(codes[is_known])
    centred = np.zeros(len(codes))
    centred[is_known] = ranks - ranks.mean()
    covariances = _lagged_products(centred) / _lagged_products(is_known.astype(np.float64)).round().clip(1)
    correlations: Values = covariances / (covariances[0] or 1)
    return correlations.clip(-1, 1)


def _lagged_products(values: Values) -> Values:
    """Return the sum of the products of the values that are 0, 1, 2 and more steps apart."""
    size = math.ceil(2 * len(values) / _FFT_BLOCK) * _FFT_BLOCK
    spectrum = np.fft.rfft(values, size)
    return np.fft.irfft(spectrum.real**2 + spectrum.imag**2, size)[: len(values)]


def _chance_limit(independent_pairs: float, deviations: float) -> float:
    """By Fisher's transformation, which holds down to a few pairs."""
    return math.tanh(deviations / math.sqrt(independent_pairs - 3)) if independent_pairs > 3 else 1
