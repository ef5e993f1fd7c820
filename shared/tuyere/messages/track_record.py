"""The accuracy of past forecasts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import fmean
from typing import NamedTuple, Self

from tuyere.messages.results import Forecast


class ScoredForecast(NamedTuple):
    outcome: float
    value: float
    latest: float
    is_in_band: bool
    trailing_mean: float | None = None


@dataclass(frozen=True)
class TrackRecord:
    """Errors of the forecasts that have an `outcome` and a `latest`. The coverage is the share within their band.

    Errors can be compared only over the same hours, so the trailing mean's is None unless every forecast has one.
    """

    count: int
    rmse: float
    no_change_rmse: float
    band_coverage: float
    trailing_mean_rmse: float | None = None

    @classmethod
    def of(cls, forecasts: Iterable[Forecast]) -> Self | None:
        """Score forecasts of one target. Return None if none of them can be scored."""
        scored = [
            ScoredForecast(
                each.outcome, each.value, each.latest, each.low <= each.outcome <= each.high, each.trailing_mean
            )
            for each in forecasts
            if each.outcome is not None and each.latest is not None
        ]
        return cls.of_scored(scored)

    @classmethod
    def of_scored(cls, scored: Sequence[ScoredForecast]) -> Self | None:
        if not scored:
            return None
        outcomes, values, latest, in_band, means = zip(*scored, strict=True)
        return cls(
            count=len(scored),
            rmse=_rmse(outcomes, values),
            no_change_rmse=_rmse(outcomes, latest),
            band_coverage=fmean(in_band),
            trailing_mean_rmse=None if None in means else _rmse(outcomes, means),
        )


def _rmse(outcomes: Iterable[float], forecasts: Iterable[float]) -> float:
    return sqrt(fmean([(outcome - forecast) ** 2 for outcome, forecast in zip(outcomes, forecasts, strict=True)]))
