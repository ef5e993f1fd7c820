"""Back-testing a model beside the active one, on data that neither has seen."""

from collections.abc import Iterator
from datetime import datetime

from tuyere.durations import DAY, HOUR, MINUTE
from tuyere.errors import InputError
from tuyere.hearth.band import HearthTargets
from tuyere.messages.results import Result
from tuyere.models.lifecycle.availability import DataAvailability
from tuyere.models.lifecycle.policy import POLICIES
from tuyere.models.modelfile import ModelFile
from tuyere.storage.models import labels, registry
from tuyere.storage.models.assessments import Comparison
from tuyere.storage.spans import Span
from tuyere.trainer.backtest import Model, cut_of, open_model, results_of
from tuyere.trainer.history import Progress, StoredHistory
from tuyere.trainer.training import STATUS_STEP
from tuyere.trainer.trials import compare_monitors, compare_statuses

# Both models are run over this much before the period, so that they enter it as they would in service.
RUN_IN = 3 * DAY
FEWEST_STEPS = 24


def compare(history: StoredHistory, file: ModelFile, progress: Progress, after: datetime | None = None) -> Comparison:
    """`after` is the end of the period that it was asked to train on. Raises InputError if there is no later data."""
    furnace, kind = history.entry.id, file.manifest.kind
    with history.database.connect() as connection:
        active, end = registry.active(connection, furnace).get(kind), DataAvailability(connection, furnace).end
        rivals = [registry.load(connection, active.id)] if active and active.id != file.manifest.id else []
    models = [open_model(each) for each in (file, *rivals)]
    if not end:
        raise InputError(f"{furnace} has no stored readings to compare on")
    start = max(
        end - POLICIES[kind].longest_trial, after or file.manifest.trained_to, *(m.manifest.trained_to for m in models)
    )
    run = Span(start - RUN_IN, end)
    if any(cut_of(model).step % MINUTE for model in models):
        run = Span(history.raw_from(run), end)
    span = Span(start, end).intersect(run)
    least = FEWEST_STEPS * max(cut_of(model).step for model in models)
    if span.end - span.start < least or len(history.hour_ends(span)) * max(HOUR, history.interval) < least:
        raise InputError("there is too little data after the models' training periods; compare again later")

    def results(number: int, model: Model) -> Iterator[Result]:
        cut = cut_of(model)
        step = STATUS_STEP if kind == "status" else cut.step
        windows = history.windows(cut, run, step, lambda share: progress((number + share) / len(models)))
        return results_of(model, furnace, windows, HearthTargets.of(history.entry.plant, history.entry.furnace))

    runs = [results(number, model) for number, model in enumerate(models)]
    report = Comparison(start=span.start, end=end, active_id=rivals[0].manifest.id if rivals else None)
    if kind == "status":
        return report.model_copy(update={"status": compare_statuses(runs, span)})
    with history.database.connect() as connection:
        alarms = labels.alarms_around(connection, furnace, span)
    return report.model_copy(update={"monitor": compare_monitors(runs, span, alarms)})
