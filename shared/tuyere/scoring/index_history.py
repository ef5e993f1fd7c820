"""Issuing each hour and its forecasts, revising hours when the lab catches up, and scoring forecasts when due."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from math import isnan

import pandas as pd
from pydantic import BaseModel

from tuyere.durations import HOUR
from tuyere.messages.results import INDEX, Forecast, HourStatus, Takeover, round_significant
from tuyere.messages.schemas import Record
from tuyere.plant.states import POOR_BELOW, Grade, State
from tuyere.scoring.forecaster import HOURS_REMEMBERED
from tuyere.scoring.hourly import AlignedHour, AlignmentState
from tuyere.scoring.laboratory import BEARS_FOR, REVISABLE
from tuyere.scoring.model import StatusModel
from tuyere.streams.windows import Window

_KEPT = max(REVISABLE, HOURS_REMEMBERED * HOUR)

LoadStatusModel = Callable[[str], StatusModel]


class IssuedHour(BaseModel):
    """An hour as it was known when it closed, and the index it was then given: by an earlier model, if `model_id`."""

    hour: AlignedHour
    index: float | None
    model_id: str | None = None


class IndexHistory(BaseModel):
    """What is remembered of one furnace: the last days' hours, and the forecasts that are not yet due.

    Each model's index has its own scale. So after a change, an hour is still revised, and a forecast still scored, by
    the model that issued it.
    """

    furnace: str
    model_id: str
    entries: list[IssuedHour] = []
    awaited: list[Forecast] = []

    def advance(
        self,
        model: StatusModel,
        stored: LoadStatusModel,
        carried: AlignmentState,
        windows: Sequence[Window],
        since: Sequence[Record],
    ) -> Iterator[HourStatus | Forecast | Takeover]:
        """What follows from some closed hours, and from the records that have come in `since` the last closed."""
        alignment, earlier = model.settings.alignment, len(self.entries)
        if windows and self.model_id != model.manifest.id:
            yield from self._pass_to(model)

        def model_of(model_id: str) -> StatusModel:
            return model if model_id == model.manifest.id else stored(model_id)

        for window in windows:
            hour = alignment.align(carried, window)
            yield from self._revise(model_of, carried, window.records, window.end)
            status = self._assess(model, hour)
            self.entries.append(IssuedHour(hour=hour, index=status.index))
            yield replace(status, first_index=status.index)
        if windows:
            yield from self._forecast(model_of, earlier)
            self.entries = [entry for entry in self.entries if windows[-1].end - entry.hour.end < _KEPT]
        if self.entries:
            alignment.receive(carried, since)
            yield from self._revise(model_of, carried, since, self.entries[-1].hour.end + HOUR)

    def _pass_to(self, model: StatusModel) -> Iterator[Takeover]:
        for entry in self.entries:
            entry.model_id = entry.model_id or self.model_id
        if self.entries:
            yield Takeover(self.furnace, self.entries[-1].hour.end, "status", model.manifest.id, self.model_id)
        self.model_id = model.manifest.id

    def _assess(self, model: StatusModel, hour: AlignedHour) -> HourStatus:
        status = HourStatus(self.furnace, hour.end, model.manifest.id, hour.obstacle or State.INCOMPLETE)
        if hour.obstacle:
            return status
        index, values = model.settings.index, hour.values
        status = replace(
            status,
            completeness=round(index.completeness(values), 3),
            missing=[tag for tag in index.parameters if tag not in values],
            values={tag: round_significant(values[tag]) for tag in index.parameters if tag in values},
            ages_s={
                tag: (hour.end - a.sampled_at).total_seconds()
                for tag, a in hour.analyses.items()
                if tag in index.parameters
            },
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
        self, model_of: LoadStatusModel, carried: AlignmentState, records: Iterable[Record], now: datetime
    ) -> Iterator[HourStatus]:
        """The closed hours that these records' samples belong to, as they now stand. Forecasts are left alone."""
        samples = {record.time for record in records if record.type == "lab"}
        if not samples:
            return
        oldest = max(min(samples), now - REVISABLE)
        for entry in self.entries[-(REVISABLE // HOUR) :]:
            first = entry.hour
            if first.end >= oldest and any(time <= first.end <= time + BEARS_FOR for time in samples):
                analyses = carried.laboratory.at(first.end, first.blowing_since)
                status = self._assess(model_of(entry.model_id or self.model_id), replace(first, analyses=analyses))
                revised_at = None if status.index == entry.index else carried.laboratory.last_word(first.end)
                yield replace(status, first_index=entry.index, revised_at=revised_at)

    def _known(self, model: StatusModel, entry: IssuedHour) -> dict[str, float | None]:
        """An hour's values, with the index that this model gave it or would have."""
        is_own = model.manifest.id == (entry.model_id or self.model_id)
        return entry.hour.blowing_values | {INDEX: entry.index if is_own else self._assess(model, entry.hour).index}

    def _forecast(self, model_of: LoadStatusModel, earlier: int) -> Iterator[Forecast]:
        """Score what has come due and issue new forecasts, for each entry after the `earlier` ones."""
        model = model_of(self.model_id)
        rows = {entry.hour.end: self._known(model, entry) for entry in self.entries}
        # Times that were restored from JSON have another UTC object than new ones, which pandas takes for two zones.
        times = pd.to_datetime(list(rows), utc=True)
        hours = pd.DataFrame(rows.values(), times, [*model.manifest.tags, INDEX], dtype=float)
        outlooks = [forecaster.outlook(hours) for forecaster in model.forecasters]
        chances = [
            f.errors.chance_under(POOR_BELOW - o.value, o.unrest)
            for f, o in zip(model.forecasters, outlooks, strict=True)
        ]
        for row, (time, known) in list(enumerate(rows.items()))[earlier:]:
            for forecast in self.awaited:
                if forecast.due_at == time:
                    outcome = self._known(model_of(forecast.model_id), self.entries[row]).get(forecast.target)
                    yield from [] if outcome is None else [replace(forecast, outcome=round_significant(outcome))]
            self.awaited = [forecast for forecast in self.awaited if forecast.due_at > time]
            for forecaster, outlook, chance in zip(model.forecasters, outlooks, chances, strict=True):
                question, value, reach = forecaster.spec, outlook.value[row], outlook.reach[row]
                if not isnan(value):
                    latest = known.get(question.target)
                    mean = outlook.trailing_mean[row]
                    self.awaited.append(
                        Forecast(
                            furnace=self.furnace,
                            target=question.target,
                            issued_at=time,
                            due_at=time + question.horizon_h * HOUR,
                            model_id=self.model_id,
                            method=question.method,
                            value=round_significant(value),
                            low=round_significant(value - reach),
                            high=round_significant(value + reach),
                            latest=None if latest is None else round_significant(latest),
                            trailing_mean=None if isnan(mean) else round_significant(mean),
                            chance_poor=round(float(chance[row]), 3) if question.target == INDEX else None,
                        )
                    )
                    yield self.awaited[-1]
