"""The status index's hours and forecasts as a table, for `tuyere status score` and for notebooks."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tuyere.durations import to_microseconds
from tuyere.messages.results import Forecast, HourStatus, Result
from tuyere.messages.track_record import TrackRecord
from tuyere.scoring.model import StatusModel

BREAKDOWN_COLUMNS = ("time", "part", "name", "points", "change", "value", "unit", "age_min")
_BAND_FIELDS = {"forecast": "value", "forecast_low": "low", "forecast_high": "high"}


@dataclass(frozen=True)
class StatusTable:
    """Every hour as first issued, and every forecast by its target and hour."""

    model: StatusModel
    hours: list[HourStatus]
    forecasts: dict[str, dict[datetime, Forecast]]

    @classmethod
    def of(cls, model: StatusModel, results: Iterable[Result]) -> Self:
        hours: dict[datetime, HourStatus] = {}
        forecasts: dict[str, dict[datetime, Forecast]] = {spec.target: {} for spec in model.settings.forecasts}
        for result in results:
            if isinstance(result, HourStatus):
                hours.setdefault(result.time, result)
            elif isinstance(result, Forecast):
                forecasts[result.target][result.issued_at] = result
        return cls(model, list(hours.values()), forecasts)

    def columns(self) -> dict[str, NDArray[Any]]:
        """Return the table's columns by heading. Times are in UTC, and a missing number is NaN."""
        hours = self.hours
        # The index is the first target, and its columns have no prefix.
        index, *others = self.forecasts
        columns = {
            "time": np.array([to_microseconds(hour.time) for hour in hours], "datetime64[us]"),
            "index": np.array([hour.index for hour in hours], float),
            "grade": np.array([hour.grade for hour in hours], object),
            **self._band(index, ""),
        }
        for factor in self.model.settings.index.factors:
            columns[f"factor_{factor.name}"] = np.array([hour.factors.get(factor.name) for hour in hours], float)
        columns["chance_poor"] = self._figures(index, "chance_poor")
        for target in others:
            columns |= self._band(target, f"{target}_")
        return columns | {
            "state": np.array([hour.state for hour in hours], object),
            "completeness": np.array([hour.completeness for hour in hours], float),
            "oldest_min": np.array([_oldest_min(hour) for hour in hours], object),
            "missing": np.array([";".join(hour.missing) for hour in hours], object),
            "trailing_mean": self._figures(index, "trailing_mean"),
            **{f"{target}_trailing_mean": self._figures(target, "trailing_mean") for target in others},
        }

    def _band(self, target: str, prefix: str) -> dict[str, NDArray[Any]]:
        return {f"{prefix}{heading}": self._figures(target, name) for heading, name in _BAND_FIELDS.items()}

    def _figures(self, target: str, name: str) -> NDArray[Any]:
        forecasts = map(self.forecasts[target].get, map(attrgetter("time"), self.hours))
        return np.array([forecast and getattr(forecast, name) for forecast in forecasts], float)

    def accuracy_notes(self) -> Iterator[str]:
        """Yield lines that say how well each target was forecast."""
        for spec in self.model.settings.forecasts:
            if baseline := spec.baselines.get(spec.method):
                yield f"the {spec.target} forecast is {baseline}, since the model did no better in validation"
            if record := TrackRecord.of(self.forecasts[spec.target].values()):
                errors = {"no_change": record.no_change_rmse, "trailing_mean": record.trailing_mean_rmse}
                against = " and ".join(f"{errors[key]:.3g} for {name}" for key, name in spec.baselines.items())
                yield (
                    f"{spec.target}: {record.count:,} forecasts had an error of {record.rmse:.3g}, "
                    f"against {against}; the band held {record.band_coverage:.0%}"
                )


def _oldest_min(hour: HourStatus) -> int | None:
    return round(max(hour.ages_s.values(), default=0) / 60) if hour.values else None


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
