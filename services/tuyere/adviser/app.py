"""The hearth model as a model kind. `service.py` has its step.

Many commands need the kind but run no hearth model, so the methods import what they use.
"""

from collections.abc import Collection, Sequence
from functools import partial
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from tuyere.advice.hours import FORECAST_H, KIND
from tuyere.adviser import performance
from tuyere.durations import DAY, MINUTE
from tuyere.hearth.band import SILICON, TEMPERATURE
from tuyere.messages.results import Result
from tuyere.models.kind import ModelKind, ModelSource, Output, TrainingData
from tuyere.models.modelfile import FittedModel, ModelFile
from tuyere.models.performance import Performance, ServicePeriod, SignalSample
from tuyere.models.policy import Policy
from tuyere.plant.config import Furnace, Plant
from tuyere.storage.alarms import limit_checks
from tuyere.storage.models.outputs import LastResult
from tuyere.streams.windows import WindowSpec

if TYPE_CHECKING:
    import pandas as pd

    from tuyere.advice.model import HearthModel
    from tuyere.adviser.service import HearthStep


class HearthKind(ModelKind["HearthModel"]):
    name = KIND
    title = "Hearth model"
    description = "The hearth's heat, its course over the next hours, and advice on fuel."
    one_of_tags = TEMPERATURE, SILICON
    training_step = 5 * MINUTE
    policy = Policy(
        min_first_data=14 * DAY,
        min_retrain_data=60 * DAY,
        training_period=120 * DAY,
        held_back=14 * DAY,
        max_comparison=60 * DAY,
    )
    outputs = (
        Output("heat", "Level", "°C"),
        Output("forecast", f"Level {FORECAST_H} h on", "°C"),
        Output("chance_cold", "Chance of going cold"),
        Output("coal_change", "Advised change of coal", "t/h"),
    )

    def select_tags(self, tags: Sequence[str], plant: Plant) -> list[str]:
        from tuyere.advice.fitting import select_inputs

        # If none is of use, the fit gets them all and says what it lacks.
        return select_inputs(tags, plant) or list(tags)

    def fit(self, data: TrainingData) -> FittedModel:
        from tuyere.advice.fitting import fit_hearth

        return fit_hearth(data.table, data.plant, data.furnace)

    def open(self, file: ModelFile) -> "HearthModel":
        from tuyere.advice.model import HearthModel

        return HearthModel.from_file(file)

    def window_spec(self, model: "HearthModel") -> WindowSpec:
        return model.settings.alignment.window_spec

    def check_tags(self, model: "HearthModel", present: Collection[str]) -> list[str]:
        return model.require(present)

    def service(self, source: ModelSource["HearthModel"]) -> "HearthStep":
        from tuyere.adviser.service import HearthStep

        def config(furnace: str) -> tuple[Plant, Furnace]:
            entry = source.find_furnace(furnace)
            return (entry.plant, entry.furnace) if entry else (Plant(), Furnace())

        return HearthStep(source.active, config, partial(source.find_limits, self.name))

    def end_open_results(self, connection: Connection, furnace: str, last: LastResult) -> list[Result]:
        return list(limit_checks.abandon_alarms(connection, furnace, self.name))

    def summarize(self, values: "pd.DataFrame") -> dict[str, float]:
        return performance.summarize_run(values)

    def assess(self, period: ServicePeriod, samples: Sequence[SignalSample]) -> Performance:
        return performance.assess_forecasts(period)
