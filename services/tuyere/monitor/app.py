"""The fault monitor as a model kind. `service.py` has the step that turns readings into verdicts and alarms.

Many commands need the kind but run no monitor, so the methods import what they use.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import fields, replace
from datetime import timedelta
from typing import TYPE_CHECKING, TypeVar

from sqlalchemy import Connection, Table, select

from tuyere.detection.method import MonitorMethod
from tuyere.durations import SECOND
from tuyere.hearth.band import NO_TARGETS, HearthTargets
from tuyere.messages.results import Alarm, Caution, Result, SensorNotice
from tuyere.models.kind import Backtest, ModelKind, ModelSource, TrainingData
from tuyere.models.modelfile import FittedModel, ModelFile
from tuyere.models.performance import Performance, ServicePeriod, SignalSample
from tuyere.monitor import comparison, performance
from tuyere.plant.config import Plant
from tuyere.plant.states import State
from tuyere.plant.tag_types import Kind
from tuyere.storage.history.verdict_blocks import scored_spans as spans_with_verdicts
from tuyere.storage.models import outputs
from tuyere.storage.models.assessments import Comparison
from tuyere.storage.models.outputs import LastResult
from tuyere.storage.schema.results import alarms, cautions, sensor_notices, verdict_blocks
from tuyere.storage.spans import Span
from tuyere.streams.runner import SHORT_POLL_WAIT_S
from tuyere.streams.windows import WindowSpec

if TYPE_CHECKING:
    from tuyere.detection.interface import MonitorModel
    from tuyere.monitor.service import MonitorStep

ResultT = TypeVar("ResultT", Alarm, Caution, SensorNotice)


class MonitorKind(ModelKind["MonitorModel"]):
    name = "monitor"
    title = "Fault monitor model"
    methods = tuple(map(str, MonitorMethod))
    training_step = 30 * SECOND
    has_fixed_step = False
    poll_wait_s = SHORT_POLL_WAIT_S
    learns_normal_running = True

    def select_tags(self, tags: Sequence[str], plant: Plant) -> list[str]:
        return [tag for tag in tags if plant.tag(tag).kind is not Kind.CHARGE]

    def fit(self, data: TrainingData) -> FittedModel:
        from tuyere.detection.fitting import fit_monitor

        method = MonitorMethod(data.method)
        return fit_monitor(
            data.table, data.plant, data.furnace, method=method, step=data.step, seed=data.seed, progress=data.progress
        )

    def open(self, file: ModelFile) -> "MonitorModel":
        from tuyere.detection.model import open_monitor

        return open_monitor(file)

    def window_spec(self, model: "MonitorModel") -> WindowSpec:
        return model.inputs.window_spec

    def check_tags(self, model: "MonitorModel", present: Collection[str]) -> list[str]:
        return model.require(present)

    def service(self, source: ModelSource["MonitorModel"]) -> "MonitorStep":
        from tuyere.monitor.service import MonitorStep

        def hearth_targets(furnace: str) -> HearthTargets:
            """Look the targets up for each batch, so that a changed config needs no restart."""
            entry = source.find_furnace(furnace)
            return HearthTargets.of(entry.plant, entry.furnace) if entry else NO_TARGETS

        return MonitorStep(source.active, source.load, hearth_targets)

    def compare(self, backtest: Backtest) -> Comparison:
        return backtest.report(monitor=comparison.compare_monitors(backtest))

    def comparison_lines(self, report: Comparison) -> Iterator[str]:
        if report.monitor:
            yield from comparison.describe(report.monitor)

    def signal_samples(self, period: ServicePeriod) -> Iterable[SignalSample]:
        return performance.read_residuals(period)

    def assess(self, period: ServicePeriod, samples: Sequence[SignalSample]) -> Performance:
        return performance.assess_alarms(period, [sample.time for sample in samples], self.policy.lasting_days)

    def last_result(self, connection: Connection, furnace: str) -> LastResult | None:
        return outputs.last_result(connection, verdict_blocks, furnace=furnace)

    def scored_spans(self, connection: Connection, furnace: str, span: Span, step: timedelta) -> list[Span]:
        return spans_with_verdicts(connection, furnace, span)

    def end_open_results(self, connection: Connection, furnace: str, last: LastResult) -> list[Result]:
        def find_open(table: Table, result_type: type[ResultT], **others: str) -> list[ResultT]:
            columns = [table.c[field.name] for field in fields(result_type) if field.name in table.c]
            rows = connection.execute(select(*columns).filter_by(furnace=furnace, ended_at=None, **others))
            return [result_type(**row._asdict()) for row in rows]

        own_alarms = find_open(alarms, Alarm, limit_name="")
        return [
            *(replace(alarm, ended_at=last.time, ended_by=State.STALE) for alarm in own_alarms),
            *(replace(caution, ended_at=last.time) for caution in find_open(cautions, Caution)),
            *(replace(notice, ended_at=last.time) for notice in find_open(sensor_notices, SensorNotice)),
        ]
