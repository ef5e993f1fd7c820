"""The status index's hours and forecasts as rows, for `tuyere status score` and for notebooks."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Self

from tuyere.messages.results import Forecast, HourStatus, Result
from tuyere.messages.track_record import TrackRecord
from tuyere.scoring.model import StatusModel

BREAKDOWN_COLUMNS = ("time", "part", "name", "points", "change", "value", "unit", "age_min")


@dataclass(frozen=True)
class StatusTable:
    """Every hour as first issued, and every forecast by its hour and target."""

    model: StatusModel
    hours: list[HourStatus]
    forecasts: dict[tuple[datetime, str], Forecast]

    @classmethod
    def of(cls, model: StatusModel, results: Iterable[Result]) -> Self:
        hours: dict[datetime, HourStatus] = {}
        forecasts = {}
        for result in results:
            if isinstance(result, HourStatus):
                hours.setdefault(result.time, result)
            elif isinstance(result, Forecast):
                forecasts[result.issued_at, result.target] = result
        return cls(model, list(hours.values()), forecasts)

    @property
    def columns(self) -> list[str]:
        # The index is the first target, and its columns have no prefix.
        prefixes = [f"{target}_" for target in self._targets[1:]]
        bands = [f"{prefix}forecast{suffix}" for prefix in prefixes for suffix in ("", "_low", "_high")]
        factors = [f"factor_{name}" for name in self._factors]
        index = ["index", "grade", "forecast", "forecast_low", "forecast_high"]
        inputs = ["state", "completeness", "oldest_min", "missing"]
        means = [f"{prefix}trailing_mean" for prefix in ("", *prefixes)]
        return ["time", *index, *factors, "chance_poor", *bands, *inputs, *means]

    @cached_property
    def _targets(self) -> list[str]:
        return [spec.target for spec in self.model.settings.forecasts]

    @cached_property
    def _factors(self) -> list[str]:
        return [factor.name for factor in self.model.settings.index.factors]

    def row(self, hour: HourStatus) -> list[object]:
        forecasts = [self.forecasts.get((hour.time, target)) for target in self._targets]
        bands = [cell for forecast in forecasts[1:] for cell in _band(forecast)]
        factors = map(hour.factors.get, self._factors)
        index = [hour.index, hour.grade, *_band(forecasts[0])]
        oldest_min = round(max(hour.ages_s.values(), default=0) / 60) if hour.values else None
        inputs = [hour.state, hour.completeness, oldest_min, ";".join(hour.missing)]
        means = [forecast and forecast.trailing_mean for forecast in forecasts]
        return [hour.time, *index, *factors, forecasts[0] and forecasts[0].chance_poor, *bands, *inputs, *means]

    def accuracy_notes(self) -> Iterator[str]:
        """Yield lines that say how well each target was forecast."""
        for spec in self.model.settings.forecasts:
            if baseline := spec.baselines.get(spec.method):
                yield f"the {spec.target} forecast is {baseline}, since the model did no better in validation"
            if record := TrackRecord.of(each for each in self.forecasts.values() if each.target == spec.target):
                errors = {"no_change": record.no_change_rmse, "trailing_mean": record.trailing_mean_rmse}
                against = " and ".join(f"{errors[key]:.3g} for {name}" for key, name in spec.baselines.items())
                yield (
                    f"{spec.target}: {record.count:,} forecasts had an error of {record.rmse:.3g}, "
                    f"against {against}; the band held {record.band_coverage:.0%}"
                )


def _band(forecast: Forecast | None) -> tuple[float | None, ...]:
    return (forecast.value, forecast.low, forecast.high) if forecast else (None, None, None)


def breakdown_rows(hours: Sequence[HourStatus], units: Mapping[str, str]) -> Iterator[tuple[object, ...]]:
    """Yield each graded hour's points, and their change since the hour before if that was graded too."""
    for number, hour in enumerate(hours):
        factor_changes, parameter_changes = hour.change_since(hours[number - 1]) if number else ({}, {})
        for name, points in hour.factors.items():
            yield hour.time, "factor", name, points, factor_changes.get(name), None, None, None
        for tag in hour.parameters | parameter_changes:
            age = round(hour.ages_s.get(tag, 0) / 60) if tag in hour.values else None
            points = hour.parameters.get(tag, 0.0)
            yield hour.time, "parameter", tag, points, parameter_changes.get(tag), hour.values.get(tag), units[tag], age
