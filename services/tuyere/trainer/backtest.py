"""Running a model over windows, with the code that the live services run."""

from collections.abc import Iterable, Iterator

from tuyere.detection.alarm_engine import AlarmEngine
from tuyere.detection.interface import MonitorModel
from tuyere.detection.model import open_monitor
from tuyere.durations import DAY, SECOND
from tuyere.errors import InputError
from tuyere.hearth.band import NO_TARGETS, HearthTargets
from tuyere.messages.recording import filled_rows
from tuyere.messages.results import Result
from tuyere.messages.schemas import EARLIEST
from tuyere.models.modelfile import ModelFile
from tuyere.scoring.hourly import AlignmentState
from tuyere.scoring.index_history import IndexHistory
from tuyere.scoring.model import StatusModel
from tuyere.simulation import Simulator
from tuyere.streams.windows import Window, WindowSpec

_TRIAL_STEPS = 200

Model = MonitorModel | StatusModel


def open_model(file: ModelFile) -> Model:
    return open_monitor(file) if file.manifest.kind == "monitor" else StatusModel.from_file(file)


def cut_of(model: Model) -> WindowSpec:
    return model.settings.alignment.window_spec if isinstance(model, StatusModel) else model.inputs.window_spec


def results_of(
    model: Model, furnace: str, batches: Iterable[list[Window]], targets: HearthTargets = NO_TARGETS
) -> Iterator[Result]:
    if isinstance(model, StatusModel):
        ledger, carried = IndexHistory(furnace=furnace, model_id=model.manifest.id), AlignmentState()
        for windows in batches:
            yield from ledger.advance(model, lambda _: model, carried, windows, [])
    else:
        watch = AlarmEngine(furnace=furnace, model_id=model.manifest.id)
        for windows in batches:
            yield from watch.advance(model, windows, targets)


def smoke_test(file: ModelFile) -> Model:
    """Open a model from outside and try it on simulated readings. Raises InputError unless that works.

    Its hash shows only that it is as it was saved, and one that failed in a service would stop it for every furnace.
    """
    try:
        model = open_model(file)
        step = cut_of(model).step
        if not (SECOND <= step <= DAY and step.total_seconds() == file.manifest.step_s):
            raise ValueError(f"a step of {step}")
        rows = Simulator(0).readings(EARLIEST + DAY, EARLIEST + DAY + _TRIAL_STEPS * step, step)
        rows = rows.assign(**{tag: rows["top_co"] for tag in file.manifest.tags if tag not in rows})
        windows = [Window(end, means, {}, 1, [], False) for end, means in filled_rows(rows)]
        list(results_of(model, "trial", [windows]))
    except InputError:
        raise
    except Exception as error:  # an altered model can fail in any way
        why = f"{type(error).__name__}: {str(error)[:200]}"
        raise InputError(f"the {file.manifest.kind} model does not work ({why}); export or fit it again") from error
    return model
