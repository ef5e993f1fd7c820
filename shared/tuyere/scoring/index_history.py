"""Issuing each hour and its forecasts, revising hours when late analyses come, and scoring forecasts when due."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from math import isnan

import pandas as pd
from pydantic import BaseModel

from tuyere.durations import HOUR
from tuyere.messages.results import INDEX, Forecast, HourStatus, Takeover, round_significant
from tuyere.messages.schemas import Record
from tuyere.plant.states import Grade, State
from tuyere.scoring.forecaster import HOURS_REMEMBERED, ForecastSeries, ForecastSpec
from tuyere.scoring.hourly import AlignedHour, AlignmentState
from tuyere.scoring.laboratory import REVISABLE, SAMPLE_INFLUENCE
from tuyere.scoring.model import StatusModel
from tuyere.streams.windows import Window

_KEPT = max(REVISABLE, HOURS_REMEMBERED * HOUR)

LoadStatusModel = Callable[[str], StatusModel]


class IssuedHour(BaseModel):
    """An hour as it was known when it closed, and its first index. `model_id` is set if an earlier model gave that."""

    hour: AlignedHour
    index: float | None
    model_id: str | None = None


class IndexHistory(BaseModel):
    """One furnace's hours of the last days, and its forecasts that are not yet due.

    Each model's index has its own scale. So after a change of model, an hour is still revised, and a forecast still
    scored, by the model that issued it.
    """

    furnace: str
    model_id: str
    entries: list[IssuedHour] = []
    awaited: list[Forecast] = []

    def advance(
        self,
        model: StatusModel,
        load_model: LoadStatusModel,
        state: AlignmentState,
        windows: Sequence[Window],
        new_records: Sequence[Record],
    ) -> Iterator[HourStatus | Forecast | Takeover]:
        """Yield the results of some closed hours, and of the records that have come since the last one closed."""
        alignment = model.settings.alignment
        first_new = len(self.entries)
        if windows and self.model_id != model.manifest.id:
            yield from self._change_model(model)

        def model_by_id(model_id: str) -> StatusModel:
            return model if model_id == model.manifest.id else load_model(model_id)

        for window in windows:
            hour = alignment.align(state, window)
            yield from self._revise(model_by_id, state, window.records, window.end)
            status = self._grade(model, hour)
            self.entries.append(IssuedHour(hour=hour, index=status.index))
            yield replace(status, first_index=status.index)
        if windows:
            yield from self._forecast(model, model_by_id, first_new)
            self.entries = [entry for entry in self.entries if windows[-1].end - entry.hour.end < _KEPT]
        if self.entries:
            alignment.add_analyses(state, new_records)
            yield from self._revise(model_by_id, state, new_records, self.entries[-1].hour.end + HOUR)

    def _change_model(self, model: StatusModel) -> Iterator[Takeover]:
        for entry in self.entries:
            entry.model_id = entry.model_id or self.model_id
        if self.entries:
            yield Takeover(self.furnace, self.entries[-1].hour.end, "status", model.manifest.id, self.model_id)
        self.model_id = model.manifest.id

    def _grade(self, model: StatusModel, hour: AlignedHour) -> HourStatus:
        status = HourStatus(self.furnace, hour.end, model.manifest.id, hour.obstacle or State.INCOMPLETE)
        if hour.obstacle:
            return status
        index = model.settings.index
        values = hour.values
        ages_s = {tag: (hour.end - analysis.sampled_at).total_seconds() for tag, analysis in hour.analyses.items()}
        status = replace(
            status,
            completeness=round(index.completeness(values), 3),
            missing=[tag for tag in index.parameters if tag not in values],
            values={tag: round_significant(values[tag]) for tag in index.parameters if tag in values},
            ages_s={tag: age for tag, age in ages_s.items() if tag in index.parameters},
        )
        if not (score := index.score(values, hour.lost, hour.levels)):
            return status
        return replace(
            status,
            state=State.GRADED,
            index=round_significant(score.index),
            grade=Grade.of(round_significant(score.index)),
            factors={name: round(points, 4) for name, points in score.factors.items()},
            parameters={tag: round(points, 4) for tag, points in score.parameters.items()},
        )

    def _revise(
        self, load_model: LoadStatusModel, state: AlignmentState, records: Iterable[Record], now: datetime
    ) -> Iterator[HourStatus]:
        """Grade again the closed hours that these records' samples bear on. Forecasts are not revised."""
        sample_times = {record.time for record in records if record.type == "lab"}
        if not sample_times:
            return
        oldest = max(min(sample_times), now - REVISABLE)
        for entry in self.entries[-(REVISABLE // HOUR) :]:
            hour = entry.hour
            if hour.end >= oldest and any(time <= hour.end <= time + SAMPLE_INFLUENCE for time in sample_times):
                analyses = state.laboratory.at(hour.end, hour.blowing_since)
                status = self._grade(load_model(entry.model_id or self.model_id), replace(hour, analyses=analyses))
                revised_at = None if status.index == entry.index else state.laboratory.last_reported_at(hour.end)
                yield replace(status, first_index=entry.index, revised_at=revised_at)

    def _values_with_index(self, model: StatusModel, entry: IssuedHour) -> dict[str, float | None]:
        """Return an hour's values, with the index that this model gave it or would have given it."""
        is_own = model.manifest.id == (entry.model_id or self.model_id)
        values = {} if entry.hour.obstacle else entry.hour.values
        return values | {INDEX: entry.index if is_own else self._grade(model, entry.hour).index}

    def _forecast(self, model: StatusModel, load_model: LoadStatusModel, first_new: int) -> Iterator[Forecast]:
        """For each new hour, yield the forecasts that are due, with their outcomes, and then its own forecasts."""
        rows = [self._values_with_index(model, entry) for entry in self.entries]
        # Times that were restored from JSON have another UTC object than new ones, which pandas takes for two zones.
        times = pd.to_datetime([entry.hour.end for entry in self.entries], utc=True)
        hours = pd.DataFrame(rows, times, [*model.manifest.tags, INDEX], dtype=float)
        predictions = [(forecaster.spec, forecaster.predict(hours)) for forecaster in model.forecasters]
        for row in range(first_new, len(rows)):
            yield from self._score_due(load_model, self.entries[row])
            for spec, series in predictions:
                if not isnan(series.value[row]):
                    self.awaited.append(self._make_forecast(spec, series, row, rows[row].get(spec.target)))
                    yield self.awaited[-1]

    def _score_due(self, load_model: LoadStatusModel, entry: IssuedHour) -> Iterator[Forecast]:
        for forecast in self.awaited:
            if forecast.due_at == entry.hour.end:
                outcome = self._values_with_index(load_model(forecast.model_id), entry).get(forecast.target)
                if outcome is not None:
                    yield replace(forecast, outcome=round_significant(outcome))
        self.awaited = [forecast for forecast in self.awaited if forecast.due_at > entry.hour.end]

    def _make_forecast(self, spec: ForecastSpec, series: ForecastSeries, row: int, latest: float | None) -> Forecast:
        issued_at = self.entries[row].hour.end
        value, half_band, chance_poor, trailing_mean = (column[row] for column in series)
        return Forecast(
            furnace=self.furnace,
            target=spec.target,
            issued_at=issued_at,
            due_at=issued_at + spec.horizon_h * HOUR,
            model_id=self.model_id,
            method=spec.method,
            value=round_significant(value),
            low=round_significant(value - half_band),
            high=round_significant(value + half_band),
            latest=None if latest is None else round_significant(latest),
            trailing_mean=None if isnan(trailing_mean) else round_significant(trailing_mean),
            chance_poor=round(float(chance_poor), 3) if spec.target == INDEX else None,
        )
