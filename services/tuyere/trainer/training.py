"""Carrying out an order: the same fits as `tuyere monitor fit` and `status fit`, on stored history."""

from collections.abc import Sequence
from datetime import timedelta

import numpy as np
import pandas as pd

from tuyere.detection.fitting import fit_monitor
from tuyere.detection.method import DEFAULT_METHOD, MonitorMethod
from tuyere.durations import HOUR, MINUTE, SECOND
from tuyere.errors import InputError
from tuyere.messages.schemas import Topic
from tuyere.models.modelfile import ModelFile
from tuyere.plant.config import Plant
from tuyere.plant.tag_types import Kind
from tuyere.scoring import choices
from tuyere.scoring.fitting import fit_status, is_status_input
from tuyere.storage.models import labels
from tuyere.storage.models.assessments import DataQuality
from tuyere.storage.models.requests import TrainingRequest
from tuyere.storage.spans import Span
from tuyere.streams.windows import WindowSpec
from tuyere.trainer.history import Progress, StoredHistory
from tuyere.trainer.quality import assess

MONITOR_STEP, STATUS_STEP = 30 * SECOND, 5 * MINUTE
MAX_VALUES = 60_000_000


def train(
    history: StoredHistory, order: TrainingRequest, reading: Progress, training: Progress
) -> tuple[ModelFile, DataQuality]:
    """Raises InputError if the history will not do."""
    period, furnace = order.period, history.entry.furnace
    recorded = history.records(period)
    plant = history.plant(recorded)
    tags, (step, notes) = _tags(history, order, plant), _step(history, order, period)
    if (values := len(history.hour_ends(period)) * HOUR / max(step, history.interval) * len(tags)) > MAX_VALUES:
        raise InputError(
            f"the period has {values:,.0f} values, over the limit of {MAX_VALUES:,}; choose fewer tags or days"
        )
    table = history.table(WindowSpec(step, tags=set(tags)), recorded, period, reading)
    with history.database.connect() as connection:
        alarms = labels.alarms_around(connection, history.entry.id, period)
    left_out = [each.span for each in order.excluded] + [each.around for each in alarms if each.is_real]
    stoppages = list(history.stoppages(period))
    table = _without(table, [*left_out, *stoppages], step)
    if table.empty:
        raise InputError("the chosen tags have no values outside the spans that are left out; choose another period")

    if any(span.intersect(period).seconds > 0 for span in (*left_out, *stoppages)):
        notes.append("to the fit, the spans that were left out are time without data")

    if order.kind == "monitor":
        asked, method = step if order.step_s else None, MonitorMethod(order.method or DEFAULT_METHOD)
        file, found = fit_monitor(table, plant, furnace, method=method, step=asked, seed=order.seed, progress=training)
    else:
        how = choices.StatusMethod(order.method or choices.DEFAULT_METHOD)
        study = fit_status(table, plant, furnace, method=how, stoppages=stoppages, seed=order.seed, progress=training)
        file, found = study.file, study.notes
    return file, assess(table, plant, period, alarms, left_out, [*notes, *found])


def _tags(history: StoredHistory, order: TrainingRequest, plant: Plant) -> list[str]:
    """Those asked for that this kind of model has any use for."""
    asked = order.tags or sorted({tag for topic in Topic for tag in history.heard[topic]})
    if order.kind == "monitor":
        return [tag for tag in asked if plant.tag(tag).kind is not Kind.CHARGE]
    return [tag for tag in asked if is_status_input(tag, plant)] or asked


def _step(history: StoredHistory, order: TrainingRequest, period: Span) -> tuple[timedelta, list[str]]:
    """What readings are averaged over as they are read, and a note if that is longer than it might be."""
    if order.kind == "status":
        return STATUS_STEP, []
    step = order.step_s * SECOND if order.step_s else MONITOR_STEP
    if not step % MINUTE or (raw_from := history.raw_from(period)) == period.start:
        return step, []
    kept = f"before {raw_from:%Y-%m-%d %H:%M} UTC only whole minutes are kept"
    if order.step_s:
        raise InputError(f"{kept}; start later, or give a step of whole minutes")
    return MINUTE, [f"the step is a minute or more, because {kept}"]


def _without(table: pd.DataFrame, spans: Sequence[Span], step: timedelta) -> pd.DataFrame:
    """A row is stamped with the end of its step, so the one after a span may still hold some of it."""
    kept = np.ones(len(table), dtype=bool)
    for span in spans:
        kept[table.index.searchsorted(span.start, "right") : table.index.searchsorted(span.end + step)] = False
    return table[kept]
