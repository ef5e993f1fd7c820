"""The status index's hours and forecasts as rows, for `tuyere status score` and for notebooks."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from tuyere.messages.results import INDEX, Forecast, HourStatus, Result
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
        bands = [[f"{prefix}forecast{end}" for end in ("", "_low", "_high")] for prefix in self._prefixes]
        factors = [f"factor_{factor.name}" for factor in self.model.settings.index.factors]
        others = ["chance_poor", *(name for band in bands[1:] for name in band)]
        return [
            "time",
            "index",
            "grade",
            *bands[0],
            *factors,
            *others,
            "state",
            "completeness",
            "oldest_min",
            "missing",
            *(f"{prefix}trailing_mean" for prefix in self._prefixes),
        ]

    def row(self, hour: HourStatus) -> list[object]:
        forecasts = [self.forecasts.get((hour.time, question.target)) for question in self.model.settings.forecasts]
        bands = [(each.value, each.low, each.high) if each else (None,) * 3 for each in forecasts]
        factors = [hour.factors.get(factor.name) for factor in self.model.settings.index.factors]
        others = [forecasts[0] and forecasts[0].chance_poor, *(value for band in bands[1:] for value in band)]
        oldest = round(max(hour.ages_s.values(), default=0) / 60) if hour.values else None
        inputs = hour.state, hour.completeness, oldest, ";".join(hour.missing)
        means = [each and each.trailing_mean for each in forecasts]
        return [hour.time, hour.index, hour.grade, *bands[0], *factors, *others, *inputs, *means]

    def accuracy_notes(self) -> Iterator[str]:
        """How each kind of forecast did on these files."""
        for question in self.model.settings.forecasts:
            if baseline := question.baselines.get(question.method):
                yield f"the {question.target} forecast is {baseline}, since the model did no better in validation"
            if record := TrackRecord.of(each for each in self.forecasts.values() if each.target == question.target):
                errors = {"no_change": record.no_change_rmse, "trailing_mean": record.trailing_mean_rmse}
                against = " and ".join(f"{errors[key]:.3g} for {name}" for key, name in question.baselines.items())
                yield (
                    f"{question.target}: {record.count:,} forecasts had an error of {record.rmse:.3g}, "
                    f"against {against}; the band held {record.band_coverage:.0%}"
                )

    @property
    def _prefixes(self) -> list[str]:
        return ["" if question.target == INDEX else f"{question.target}_" for question in self.model.settings.forecasts]


def breakdown_rows(hours: Sequence[HourStatus], units: Mapping[str, str]) -> Iterator[tuple[object, ...]]:
    """Each graded hour's points, and their change since the hour before if that was graded too."""
    for number, hour in enumerate(hours):
        factor_changes, parameter_changes = hour.change_since(hours[number - 1]) if number else ({}, {})
        for name, points in hour.factors.items():
            yield hour.time, "factor", name, points, factor_changes.get(name), None, None, None
        for tag in hour.parameters | parameter_changes:
            age = round(hour.ages_s.get(tag, 0) / 60) if tag in hour.values else None
            points = hour.parameters.get(tag, 0.0)
            yield hour.time, "parameter", tag, points, parameter_changes.get(tag), hour.values.get(tag), units[tag], age
