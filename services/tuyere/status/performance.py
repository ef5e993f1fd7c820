"""How the active status model has done, going by its hours and its forecasts."""

from collections.abc import Iterator

from sqlalchemy import select

from tuyere.messages.results import INDEX
from tuyere.models.performance import MAX_ERROR_RATIO, Concern, Performance, ServicePeriod, SignalSample
from tuyere.scoring.model import can_miss_cold_hearth
from tuyere.storage.history import index_history
from tuyere.storage.models.requests import Reason
from tuyere.storage.schema.results import hours
from tuyere.storage.spans import in_span

# Hourly errors are far from independent, so it takes weeks of them, and a margin, to call a forecast worse.
MIN_FORECASTS = 500
MIN_BAND_COVERAGE = 0.8


def read_deviations(period: ServicePeriod) -> Iterator[SignalSample]:
    """Yield each hour's parameters, in standard deviations from their level in training."""
    trained = period.manifest.settings["index"]["parameters"]
    centres = {tag: each["centre"] for tag, each in trained.items()}
    deviations = {tag: each["deviation"] for tag, each in trained.items()}
    query = select(hours.c.time, hours.c["values"]).filter_by(model_id=period.manifest.id)
    query = query.where(in_span(hours, period.furnace, period.span)).order_by(hours.c.time)
    for time, values in period.connection.execute(query).all():
        if values:
            yield SignalSample(time, {tag: (value - centres[tag]) / deviations[tag] for tag, value in values.items()})


def assess_forecasts(period: ServicePeriod) -> Performance:
    manifest = period.manifest
    records = {}
    for target in (forecast["target"] for forecast in manifest.settings["forecasts"]):
        if record := index_history.track_record(period.connection, period.furnace, target, period.span, manifest.id):
            records[target] = record

    reasons = []
    if (record := records.get(INDEX)) and record.count >= MIN_FORECASTS:
        if record.rmse > MAX_ERROR_RATIO * record.no_change_rmse:
            reasons.append(Reason.FORECAST_ERROR)
        if record.band_coverage < MIN_BAND_COVERAGE:
            reasons.append(Reason.NARROW_BAND)
    if can_miss_cold_hearth(manifest):
        reasons.append(Reason.MISSES_CHILLS)
    return Performance(concerns=[Concern(reason=reason) for reason in reasons], forecasts=records)
