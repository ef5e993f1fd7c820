"""The paper's online stage."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import BaseModel

from tuyere.detection.inputs import STOPPED, InputSpec, StepBatch
from tuyere.detection.interface import FAULT_CODES, AlarmRules, DetectionBatch, first_state
from tuyere.detection.memory import Memory
from tuyere.detection.method import MonitorMethod
from tuyere.detection.parameters import DEFAULT_PARAMETERS, Parameters
from tuyere.detection.published.predictors import Predictor, Projection, Recurrent
from tuyere.detection.sensor_notices import LAST_GOOD_PREFIX
from tuyere.detection.svdd import Svdd
from tuyere.models.modelfile import Array, Manifest, ModelFile
from tuyere.plant.states import SensorFault, State

STEPS_TO_RAISE = 3
STEPS_TO_CLEAR = 6


class Scale(BaseModel):
    """Means and standard deviations, one a tag."""

    mean: list[float]
    deviation: list[float]

    @classmethod
    def of(cls, rows: Array) -> Self:
        return cls(mean=rows.mean(axis=0).tolist(), deviation=np.maximum(rows.std(axis=0), 1e-12).tolist())

    def z_scores(self, rows: Array) -> Array:
        scores: Array = (rows - self.mean) / self.deviation
        return scores


class Settings(BaseModel):
    """This method's part of the manifest. `limit` is R²."""

    intake: InputSpec
    readings: Scale
    residuals: Scale
    window: int
    limit: float


@dataclass(frozen=True)
class PublishedModel:
    manifest: Manifest
    settings: Settings
    predictor: Predictor
    sphere: Svdd
    long_term_keys, inherited_keys = (), (STOPPED, LAST_GOOD_PREFIX)

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        method, settings = MonitorMethod(file.manifest.method), file.settings(Settings, list(MonitorMethod))
        predictor = (
            Projection(file.arrays) if method is MonitorMethod.PCA else Recurrent(method, file.arrays, settings.window)
        )
        return cls(file.manifest, settings, predictor, Svdd.of(file.arrays))

    @property
    def inputs(self) -> InputSpec:
        return self.settings.intake

    @property
    def parameters(self) -> Parameters:
        return DEFAULT_PARAMETERS

    @property
    def usual_casts(self) -> None:
        return None

    @property
    def rules(self) -> AlarmRules:
        limit = self.settings.limit
        return AlarmRules(limit, limit, STEPS_TO_RAISE, STEPS_TO_CLEAR, linger_steps=STEPS_TO_CLEAR, separate_steps=0)

    def require(self, columns: Collection[str]) -> list[str]:
        self.manifest.require(columns)
        return []

    def score(self, memory: Memory, steps: StepBatch) -> DetectionBatch:
        """A step needs every tag, in it and in the window before it. Contributions are the paper's eq. 18."""
        settings = self.settings
        values, _ = self.inputs.fill_gaps(memory, steps.means, steps.deadbands)
        missing, off_blast = np.isnan(values), self.inputs.off_blast(memory, values, steps)
        stale, incomplete = missing.all(axis=1), missing.any(axis=1)
        judged = memory.run_length("unbroken", ~(incomplete | off_blast)) > settings.window

        scaled = settings.readings.z_scores(values)
        predicted = np.full_like(scaled, np.nan)
        rows = memory.with_history("window", scaled, settings.window)
        predicted[judged] = self.predictor.expect(rows, np.flatnonzero(judged) + settings.window)
        residuals = np.abs(scaled - predicted)
        never = np.zeros(len(values), dtype=bool)
        return DetectionBatch(
            states=first_state(
                (stale, State.STALE),
                (off_blast, State.OFF_BLAST),
                (incomplete | self.inputs.in_doubt(values), State.INCOMPLETE),
                (~judged, State.WARMING_UP),
            ),
            statistic=self.sphere.distance_squared(residuals),
            signals=self.inputs.tags,
            contributions=settings.residuals.z_scores(residuals),
            actual=np.where(judged[:, None], values, np.nan),
            expected=predicted * settings.readings.deviation + settings.readings.mean,
            drift=scaled,
            faults=(missing & ~(stale | off_blast)[:, None]) * FAULT_CODES.index(SensorFault.MISSING),
            steps_since_good=memory.steps_since("good", ~np.isnan(steps.means)),
            tripped=never,
            low_wind=never,
            diagnoses=lambda _: [],
        )
