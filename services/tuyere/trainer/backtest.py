"""Running models through their kind's own step: beside each other on stored history, or on simulated readings."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any

from tuyere.durations import DAY, HOUR, MINUTE, SECOND
from tuyere.errors import InputError, one_line
from tuyere.messages.blocks import Message
from tuyere.messages.recording import to_message_batches
from tuyere.messages.results import Result
from tuyere.messages.schemas import EARLIEST
from tuyere.models.kind import Backtest, ModelKind, ModelSource
from tuyere.models.lifecycle.availability import DataAvailability
from tuyere.models.modelfile import ModelFile
from tuyere.plant.config import Plant
from tuyere.simulation import Simulator
from tuyere.storage.furnaces import DataOrigin, FurnaceEntry
from tuyere.storage.models import labels, registry
from tuyere.storage.models.assessments import Comparison
from tuyere.storage.spans import Span
from tuyere.streams.service import run_offline
from tuyere.trainer.history import Progress, StoredHistory

# The models start this long before the period that is compared, so that they enter it as they would in service.
WARM_UP = 3 * DAY
MIN_COMPARED_STEPS = 24
SMOKE_TEST_STEPS = 200


def compare_with_active(
    history: StoredHistory, kind: ModelKind[Any], file: ModelFile, progress: Progress, after: datetime | None = None
) -> Comparison:
    """Back-test a model beside the active one, on data that neither was trained on. Raises InputError without any.

    `after` is the end of the training period that was asked for, which may be later than the model's last data.
    """
    furnace = history.entry.id
    with history.database.connect() as connection:
        active = registry.active(connection, furnace).get(kind.name)
        active_id = active.id if active and active.id != file.manifest.id else None
        files = [file, registry.load(connection, active_id)] if active_id else [file]
        end = DataAvailability(connection, furnace).last_reading_at()
    if not end:
        raise InputError(f"{furnace} has no stored readings to compare on")
    start = max(end - kind.policy.max_comparison, after or EARLIEST, *(each.manifest.trained_to for each in files))
    steps = [each.manifest.step_s * SECOND for each in files]
    run_span, span = _choose_spans(history, Span(start, end), steps)

    def run(number: int) -> Iterator[Result]:
        model = kind.open(files[number])
        step = kind.training_step if kind.has_fixed_step else steps[number]
        # An hourly model is compared over months. Minute means are enough for it, and far fewer than fast readings.
        raw = steps[number] < HOUR or history.reading_interval >= MINUTE
        batches = history.messages(
            kind.window_spec(model).tags,
            run_span,
            step if raw else MINUTE,
            lambda share: progress((number + share) / len(files)),
            raw=raw,
        )
        return _run_step(kind, model, history.entry, batches)

    alarms = history.query(lambda connection: labels.find_around(connection, furnace, span))
    return kind.compare(Backtest([run(number) for number in range(len(files))], span, active_id, alarms))


def smoke_test(kind: ModelKind[Any], file: ModelFile) -> None:
    """Try a model from outside on simulated readings. Raises InputError unless it works.

    Its hash shows only that it is as it was saved, and a model that fails in service sets its furnace aside.
    """
    try:
        model = kind.open(file)
        step = kind.window_spec(model).step
        if not (SECOND <= step <= DAY and step.total_seconds() == file.manifest.step_s):
            raise ValueError(f"a step of {step}")
        rows = Simulator(0).readings(EARLIEST + DAY, EARLIEST + DAY + SMOKE_TEST_STEPS * step, step)
        others = [tag for tag in file.manifest.tags if tag not in rows]
        rows = rows.join(rows[["top_co"] * len(others)].set_axis(others, axis=1))
        entry = FurnaceEntry("test", "Test", "UTC", DataOrigin.SIMULATED)
        list(_run_step(kind, model, entry, to_message_batches(rows, Plant(), entry.id)))
    except InputError:
        raise
    except Exception as error:  # an altered model can fail in any way
        raise InputError(f"the {kind.name} model does not work ({one_line(error)}); export or fit it again") from error


def _choose_spans(history: StoredHistory, unseen: Span, steps: Sequence[timedelta]) -> tuple[Span, Span]:
    """Return the span to run the models over, and the part of it to compare them on."""
    run_span = Span(unseen.start - WARM_UP, unseen.end)
    if any(step % MINUTE for step in steps):  # rollups have only whole minutes
        run_span = Span(history.raw_from(run_span), unseen.end)
    span = unseen.intersect(run_span)
    with_data = len(history.hour_ends(span)) * max(HOUR, history.reading_interval)
    if min(span.end - span.start, with_data) < MIN_COMPARED_STEPS * max(steps):
        raise InputError("there is too little data after the models' training periods; compare again later")
    return run_span, span


def _run_step(
    kind: ModelKind[Any], model: Any, entry: FurnaceEntry, batches: Iterable[Sequence[Message]]
) -> Iterator[Result]:
    source = ModelSource(active={entry.id: model}, load=lambda _: model, find_furnace=lambda _: entry)
    return run_offline(kind.service(source), batches)
