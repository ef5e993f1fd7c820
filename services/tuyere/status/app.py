"""The status index as a model kind. `service.py` has the step that turns readings into hours and forecasts.

Many commands need the kind but run no status model, so the methods import what they use.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection

from tuyere.durations import DAY, HOUR, MINUTE
from tuyere.messages.results import Result
from tuyere.models.kind import Backtest, ModelKind, ModelSource, TrainingData
from tuyere.models.modelfile import FittedModel, Manifest, ModelFile
from tuyere.models.performance import Performance, ServicePeriod, SignalSample
from tuyere.models.policy import Policy
from tuyere.plant.config import Plant
from tuyere.scoring.choices import StatusMethod
from tuyere.status import performance
from tuyere.storage.alarms import limit_checks
from tuyere.storage.models import coverage, outputs
from tuyere.storage.models.assessments import Comparison
from tuyere.storage.models.outputs import LastResult
from tuyere.storage.schema.results import hours
from tuyere.storage.spans import Span
from tuyere.streams.windows import WindowSpec

if TYPE_CHECKING:
    from tuyere.scoring.model import StatusModel
    from tuyere.status.service import StatusStep


class StatusKind(ModelKind["StatusModel"]):
    name = "status"
    title = "Status model"
    methods = tuple(map(str, StatusMethod))
    training_step = 5 * MINUTE
    policy = Policy(
        min_first_data=30 * DAY,
        min_retrain_data=60 * DAY,
        training_period=180 * DAY,
        held_back=14 * DAY,
        max_comparison=60 * DAY,
        lasting_days=28,
    )

    def select_tags(self, tags: Sequence[str], plant: Plant) -> list[str]:
        from tuyere.scoring.fitting import is_status_input

        # If none is of use, the fit gets them all and says what it lacks.
        return [tag for tag in tags if is_status_input(tag, plant)] or list(tags)

    def fit(self, data: TrainingData) -> FittedModel:
        from tuyere.scoring.fitting import fit_status

        result = fit_status(
            data.table,
            data.plant,
            data.furnace,
            method=StatusMethod(data.method),
            stoppages=data.stoppages,
            seed=data.seed,
            progress=data.progress,
        )
        return FittedModel(result.file, result.notes)

    def open(self, file: ModelFile) -> "StatusModel":
        from tuyere.scoring.model import StatusModel

        return StatusModel.from_file(file)

    def window_spec(self, model: "StatusModel") -> WindowSpec:
        return model.settings.alignment.window_spec

    def check_tags(self, model: "StatusModel", present: Collection[str]) -> list[str]:
        return model.require(present)

    def service(self, source: ModelSource["StatusModel"]) -> "StatusStep":
        from tuyere.status.service import StatusStep

        return StatusStep(source.active, source.load, partial(source.find_limits, self.name))

    def learned_time(self, manifest: Manifest) -> timedelta:
        return manifest.validation["training_hours"] * HOUR

    def details(self, manifest: Manifest) -> dict[str, Any]:
        return {"factors": manifest.settings["index"]["factors"], "targets": manifest.settings["forecasts"]}

    def compare(self, backtest: Backtest) -> Comparison:
        from tuyere.status import comparison

        return backtest.report(status=comparison.compare_indices(backtest))

    def comparison_lines(self, report: Comparison) -> Iterator[str]:
        from tuyere.status import comparison

        if report.status:
            yield from comparison.describe(report.status)

    def signal_samples(self, period: ServicePeriod) -> Iterable[SignalSample]:
        return performance.read_deviations(period)

    def assess(self, period: ServicePeriod, samples: Sequence[SignalSample]) -> Performance:
        return performance.assess_forecasts(period)

    def end_open_results(self, connection: Connection, furnace: str, last: LastResult) -> list[Result]:
        return list(limit_checks.abandon_alarms(connection, furnace, self.name))

    def last_result(self, connection: Connection, furnace: str) -> LastResult | None:
        return outputs.last_result(connection, hours, furnace=furnace)

    def scored_spans(self, connection: Connection, furnace: str, span: Span, step: timedelta) -> list[Span]:
        return coverage.scored_spans(connection, hours, furnace, span, step)
