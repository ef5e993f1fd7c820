"""How well a hearth model has forecast the level, in service or in a back-test.

A forecast is for the case that nothing more is changed, so its error includes whatever operators then did.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pydantic import TypeAdapter

from tuyere.advice.hours import FORECAST_H, KIND, HearthHour
from tuyere.durations import HOUR
from tuyere.messages.track_record import ScoredForecast, TrackRecord
from tuyere.models.performance import Performance, ServicePeriod
from tuyere.storage.models import details

if TYPE_CHECKING:
    import pandas as pd

_LEAD = FORECAST_H * HOUR


def summarize_run(values: "pd.DataFrame") -> dict[str, float]:
    """Give the figures by which two models are compared. `values` has a column for each output."""
    outcomes = values["heat"].reindex([time + _LEAD for time in values.index]).to_numpy()
    errors = values[["forecast", "heat"]].sub(outcomes, axis=0).dropna()
    rmse = errors.pow(2).mean().pow(0.5)
    return {
        "Hours forecast": len(errors),
        f"Error of the level {FORECAST_H} h on (°C, RMS)": rmse["forecast"],
        "Error of “no change” (°C, RMS)": rmse["heat"],
        "Hours with advice on coal (%)": 100 * values["coal_change"].ne(0).mean(),
    }


def assess_forecasts(period: ServicePeriod) -> Performance:
    """It raises no concern, because following the advice would count against the model that gave it."""
    record = TrackRecord.of_scored(list(_scored_forecasts(period)))
    return Performance(forecasts={"heat": record} if record else {})


def _scored_forecasts(period: ServicePeriod) -> Iterator[ScoredForecast]:
    parse = TypeAdapter(HearthHour).validate_json
    stored = details.read(period.connection, period.furnace, KIND, period.span)
    hours = {each.time: parse(each.json) for each in stored if each.model_id == period.manifest.id}
    for time, hour in hours.items():
        later = hours.get(time + _LEAD)
        if hour.course and hour.heat is not None and later and later.heat is not None:
            is_in_band = hour.course.low[FORECAST_H - 1] <= later.heat <= hour.course.high[FORECAST_H - 1]
            yield ScoredForecast(later.heat, hour.course.forecast, hour.heat, is_in_band)
