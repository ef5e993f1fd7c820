"""The paper's online stage."""

from collections.abc import Collection
from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from tuyere.detection.arithmetic import all_in_row, any_in_row
from tuyere.detection.inputs import STOPPED_KEY, InputSpec, StepBatch
from tuyere.detection.interface import FAULT_CODES, AlarmRules, DetectionBatch, first_state
from tuyere.detection.memory import Memory
from tuyere.detection.method import MonitorMethod
from tuyere.detection.parameters import DEFAULT_PARAMETERS
from tuyere.detection.published.predictors import PcaPredictor, RecurrentPredictor
from tuyere.detection.sensor_notices import LAST_GOOD_PREFIX
from tuyere.detection.svdd import Svdd
from tuyere.models.modelfile import Array, ModelFile
from tuyere.plant.states import SensorFault, State

STEPS_TO_RAISE = 3
STEPS_TO_CLEAR = 6


class ZScaler(BaseModel):
    """The mean and standard deviation of each tag."""

    mean: list[float]
    deviation: list[float]

    @classmethod
    def fit(cls, rows: Array) -> Self:
        return cls(mean=rows.mean(axis=0).tolist(), deviation=np.maximum(rows.std(axis=0), 1e-12).tolist())

    def z_scores(self, rows: Array) -> Array:
        return np.asarray((rows - self.mean) / self.deviation)


class PublishedSettings(BaseModel):
    """This method's part of the manifest. `limit` is R²."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)  # model files have the aliases

    inputs: InputSpec = Field(alias="intake")
    readings: ZScaler
    residuals: ZScaler
    window: int
    limit: float


class PublishedModel:
    """The `MonitorModel` of the published methods."""

    long_term_keys = ()
    inherited_keys = STOPPED_KEY, LAST_GOOD_PREFIX
    parameters = DEFAULT_PARAMETERS
    usual_casts = None

    def __init__(self, file: ModelFile) -> None:
        self.manifest = file.manifest
        self.settings = file.settings(PublishedSettings, list(MonitorMethod))
        self.inputs = self.settings.inputs
        method = MonitorMethod(file.manifest.method)
        recurrent = RecurrentPredictor(method, file.arrays, self.settings.window)
        self.predictor = PcaPredictor(file.arrays) if method is MonitorMethod.PCA else recurrent
        self.svdd = Svdd.from_arrays(file.arrays)
        limit = self.settings.limit
        self.rules = AlarmRules(limit, limit, STEPS_TO_RAISE, STEPS_TO_CLEAR, STEPS_TO_CLEAR, separate_steps=0)

    def require(self, columns: Collection[str]) -> list[str]:
        self.manifest.require(columns)
        return []

    def score(self, memory: Memory, steps: StepBatch) -> DetectionBatch:
        """Score each step that has every tag, as has the window before it. Contributions are the paper's eq. 18."""
        settings = self.settings
        values, _ = self.inputs.fill_gaps(memory, steps.means, steps.deadbands)
        missing = np.isnan(values)
        off_blast = self.inputs.off_blast(memory, values, self.inputs.logged_stoppage(memory, values, steps))
        stale = all_in_row(missing)
        incomplete = any_in_row(missing)
        scored = memory.run_length("unbroken", ~(incomplete | off_blast)) > settings.window

        scaled = settings.readings.z_scores(values)
        predicted = self._predict(memory, scaled, scored)
        residuals = np.abs(scaled - predicted)
        never = np.zeros(len(values), dtype=bool)
        return DetectionBatch(
            states=first_state(
                (stale, State.STALE),
                (off_blast, State.OFF_BLAST),
                (incomplete | self.inputs.blast_unknown(values), State.INCOMPLETE),
                (~scored, State.WARMING_UP),
            ),
            statistic=self.svdd.distance_squared(residuals),
            signals=self.inputs.tags,
            contributions=settings.residuals.z_scores(residuals),
            actual=np.where(scored[:, None], values, np.nan),
            expected=predicted * settings.readings.deviation + settings.readings.mean,
            drift=scaled,
            faults=(missing & ~(stale | off_blast)[:, None]) * FAULT_CODES.index(SensorFault.MISSING),
            steps_since_good=memory.steps_since("good", ~np.isnan(steps.means)),
            tripped=never,
            low_wind=never,
            cutting=never,
            high_resistance=never,
            diagnoses=lambda _: [],
        )

    def _predict(self, memory: Memory, scaled: Array, scored: Array) -> Array:
        predicted = np.full_like(scaled, np.nan)
        rows = memory.with_history("window", scaled, self.settings.window)
        predicted[scored] = self.predictor.predict(rows, np.flatnonzero(scored) + self.settings.window)
        return predicted
