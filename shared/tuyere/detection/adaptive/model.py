"""Scoring with the default monitor: check the sensors, find the deviations, predict, measure D², and diagnose."""

from collections.abc import Collection
from functools import cached_property
from itertools import compress

import numpy as np
from pydantic import BaseModel

from tuyere.detection.adaptive.baseline import BASELINE_KEY
from tuyere.detection.adaptive.cold_start import COLD_START_KEY, start_age, unseen_rise_cautions
from tuyere.detection.adaptive.context import DetectorContext
from tuyere.detection.adaptive.diagnosis import Diagnoser
from tuyere.detection.adaptive.drift_caution import drift_caution
from tuyere.detection.adaptive.evidence import ToleranceScaler, WhiteningScaler, soft_threshold
from tuyere.detection.adaptive.feature_specs import PRESSURE_TAGS
from tuyere.detection.adaptive.features import FeatureSet, FittedFeature
from tuyere.detection.adaptive.forecast import FeatureForecaster
from tuyere.detection.adaptive.observation import Observation, observe
from tuyere.detection.adaptive.predictor import LAGS, is_predictable, predict_next_step
from tuyere.detection.adaptive.resistance import OBSERVED_RISE_KEY
from tuyere.detection.adaptive.sensors.plausibility import JUMP_KEYS
from tuyere.detection.adaptive.sensors.profiles import SensorSet
from tuyere.detection.adaptive.sensors.unit_changes import UNIT_CHANGE_KEY
from tuyere.detection.adaptive.unrest import ERROR_RATIO_KEY, USUAL_ERRORS_KEY, SuddenRises, UnrestDetector
from tuyere.detection.adaptive.wind import WIND_CUT_KEY, WIND_LEVEL_KEYS, low_wind_caution
from tuyere.detection.arithmetic import clip
from tuyere.detection.inputs import STOPPED_KEY, StepBatch
from tuyere.detection.interface import AlarmRules, CautionSignal, DetectionBatch, first_state
from tuyere.detection.memory import Memory
from tuyere.detection.method import MonitorMethod
from tuyere.detection.parameters import DEFAULT_PARAMETERS, Parameters
from tuyere.detection.sensor_notices import LAST_GOOD_PREFIX
from tuyere.detection.svdd import Svdd
from tuyere.errors import listing
from tuyere.models.modelfile import Array, ModelFile, arrays_under
from tuyere.plant.states import State

_SENSOR_KEYS = UNIT_CHANGE_KEY, LAST_GOOD_PREFIX, *JUMP_KEYS


class AdaptiveSettings(BaseModel):
    """This method's part of the manifest. `limit` is R².

    The predictor's inputs are clipped to `envelope`, each feature's ordinary range in swings. So it follows routine
    such as a stove change, but cannot follow a fault out of that range and come to expect it.
    """

    is_furnace: bool
    sensors: SensorSet
    signals: list[FittedFeature]
    envelope: tuple[list[float], list[float]]
    slip_m: float
    window: int
    limit: float
    release: float
    parameters: Parameters = DEFAULT_PARAMETERS


class AdaptiveModel:
    """The default `MonitorModel`."""

    long_term_keys = BASELINE_KEY, USUAL_ERRORS_KEY, *WIND_LEVEL_KEYS
    inherited_keys = STOPPED_KEY, COLD_START_KEY, WIND_CUT_KEY, OBSERVED_RISE_KEY, ERROR_RATIO_KEY, *_SENSOR_KEYS

    def __init__(self, file: ModelFile) -> None:
        self.manifest = file.manifest
        self.arrays = file.arrays
        self.settings = file.settings(AdaptiveSettings, list(MonitorMethod))
        self.inputs = self.settings.sensors.inputs
        self.parameters = self.settings.parameters
        self.features = FeatureSet(self.settings.signals)
        scaler_type = ToleranceScaler if self.settings.is_furnace else WhiteningScaler
        self.scaler = scaler_type.from_arrays(self.arrays, self.parameters.prediction)
        self.svdd = Svdd.from_arrays(self.arrays)
        forecast_weights = arrays_under(self.arrays, "forecast")
        forecaster = FeatureForecaster(forecast_weights, self.features, self.inputs, self.parameters)
        self.unrest = UnrestDetector.from_arrays(forecaster, self.arrays)
        self._watched = self.features.array("watched")
        self._pressures = self.features.pressure_columns
        self._signals = list(compress(self.features.names, self._watched))
        self._envelope = np.array(self.settings.envelope)

    @cached_property
    def usual_casts(self) -> dict[str, float]:
        return {tag: profile.usual for tag, profile in self.settings.sensors.profiles.items() if profile.sampled}

    @cached_property
    def rules(self) -> AlarmRules:
        steps_in = self.inputs.steps_in
        alarms = self.parameters.alarms
        clear_steps = min(alarms.clear_steps, steps_in(alarms.clear_within, fewest=2))
        return AlarmRules(
            limit=self.settings.limit,
            release=self.settings.release,
            raise_steps=min(alarms.raise_steps, steps_in(alarms.raise_within)),
            clear_steps=clear_steps,
            linger_steps=steps_in(self.parameters.normals.settling, fewest=clear_steps),
            separate_steps=steps_in(alarms.one_event),
        )

    def require(self, columns: Collection[str]) -> list[str]:
        tags = self.inputs.tags
        known_share = np.mean([tag in columns for tag in tags if tag not in self.usual_casts])
        shows_hang = self.settings.is_furnace and any(tag in columns for tag in PRESSURE_TAGS if tag in tags)
        if known_share < self.parameters.alarms.least_known and not shows_hang:
            self.manifest.require(columns)
        absent = [tag for tag in tags if tag not in columns]
        return [f"the data has no {listing(absent)}; the monitor goes on with the other tags"] if absent else []

    def score(self, memory: Memory, steps: StepBatch) -> DetectionBatch:
        context = DetectorContext(memory, self.inputs, self.parameters)
        start_age(context)
        observation = observe(context, self.settings.sensors, self.features, self.settings.slip_m, steps)
        deviations = observation.deviations
        restless, rises = self.unrest.score(memory, observation)
        residuals, evidence = self._residuals_and_evidence(memory, deviations.scaled, rises)
        scorable, states = self._states(memory, observation, evidence)
        evidence[self._own_tags_in_restart(memory, observation)] = np.nan
        shown = scorable[:, None] & ~np.isnan(evidence)
        diagnoser = self._diagnoser(observation, evidence, rises)
        watched = self._watched
        return DetectionBatch(
            states=states,
            statistic=np.where(scorable, self._statistic(evidence), np.nan),
            signals=self._signals,
            contributions=np.where(shown, evidence, np.nan)[:, watched],
            actual=np.where(shown, observation.measured, np.nan)[:, watched],
            expected=np.where(shown, deviations.value_at(deviations.scaled - residuals), np.nan)[:, watched],
            drift=deviations.drift[:, watched],
            faults=observation.checked.faults,
            steps_since_good=observation.checked.steps_since_good,
            tripped=observation.slip.fired | observation.emergency_stop.fired,
            low_wind=observation.wind.is_low,
            cutting=observation.dips.cutting,
            diagnoses=diagnoser.diagnoses,
            statistic_of=lambda row, signals: self._statistic_of(evidence[row], signals),
            clue=lambda row, name: diagnoser.clue(row, self.features.names.index(name)),
            high_resistance=np.any(deviations.scaled[:, self._pressures] > self.parameters.normals.away_swings, axis=1),
            cautions=[restless, *self._other_cautions(context, diagnoser, shown)] if self.settings.is_furnace else [],
        )

    def _residuals_and_evidence(self, memory: Memory, scaled: Array, rises: SuddenRises) -> tuple[Array, Array]:
        """Compare the deviations with their prediction. A sudden rise takes over where it is stronger evidence."""
        prediction = self.parameters.prediction
        clipped = clip(scaled, *self._envelope)
        predicted = predict_next_step(memory, self.arrays, clipped, prediction.gru_reach)
        # Until a furnace's feature can be predicted, anywhere in its ordinary range is as expected.
        fallback = clipped if self.settings.is_furnace else np.nan
        residuals = scaled - np.where(is_predictable(memory, scaled), predicted, fallback)

        evidence = np.full_like(residuals, np.nan)
        evidence[:, self._watched] = self.scaler.evidence(memory, residuals[:, self._watched], scaled[:, self._watched])
        evidence /= self._ramp_allowance
        sudden = prediction.evidence_at_limit * rises.share
        return np.where(sudden > evidence, rises.size, residuals), np.where(sudden > evidence, sudden, evidence)

    def _states(self, memory: Memory, observation: Observation, evidence: Array) -> tuple[Array, Array]:
        """Which steps can be scored, and each step's state if it is not in alarm."""
        checked = observation.checked
        # Analyses come hours apart, so they do not count as missing.
        known_share = (~np.isnan(evidence[:, self._watched & ~self.features.array("sampled")])).mean(axis=1)
        enough = known_share >= self.parameters.alarms.least_known
        steps_running = memory.run_length("running", ~(checked.stale | checked.off_blast))
        # Each of a furnace's features means something by itself, so any that is known can raise an alarm.
        scorable = (known_share > 0 if self.settings.is_furnace else enough) & (steps_running > 0)
        # A hang shows in the pressures alone. Without them the rest is still watched, but nothing is called normal.
        incomplete = np.isnan(evidence[:, self._pressures]).all(axis=1) & bool(self._pressures)
        incomplete |= self.inputs.blast_unknown(checked.values) | ~enough | ~scorable
        starting = steps_running <= LAGS + self.inputs.steps_in(self.parameters.alarms.warm_up)
        return scorable, first_state(
            (checked.stale, State.STALE),
            (checked.off_blast, State.OFF_BLAST),
            (incomplete & starting, State.WARMING_UP),
            (incomplete, State.INCOMPLETE),
        )

    def _own_tags_in_restart(self, memory: Memory, observation: Observation) -> Array:
        """Return a mask of the plant-defined tags in the steps just after a stoppage, where they are not watched.

        Restarts are left out of training. Unlike the built-in features, these tags are not adjusted for the low wind.
        """
        settling = self.inputs.steps_in(self.parameters.normals.settling)
        restarting = memory.within("stoppage", observation.checked.off_blast, settling) & observation.wind.held_down
        return np.asarray(restarting[:, None] & ~self.features.array("is_built_in") & self.settings.is_furnace)

    def _statistic(self, evidence: Array) -> Array:
        points = soft_threshold(evidence[:, self._watched], self.parameters.prediction)
        return self.svdd.distance_squared(self.features.count_once(points))

    def _statistic_of(self, evidence: Array, names: Collection[str]) -> float:
        is_named = [name in names for name in self.features.names]
        return float(self._statistic(np.where(is_named, evidence, 0)[None])[0])

    def _diagnoser(self, observation: Observation, evidence: Array, rises: SuddenRises) -> Diagnoser:
        fall = -self._envelope[0]
        return Diagnoser(self.parameters, self.features, observation, evidence, fall, self._at_limit, rises.share)

    def _other_cautions(self, context: DetectorContext, diagnoser: Diagnoser, shown: Array) -> list[CautionSignal]:
        observation = diagnoser.observation
        scaled = observation.deviations.scaled
        shares = np.where(shown, scaled / np.where(scaled < 0, *self._at_limit), np.nan)
        cautions = [drift_caution(context, self.features, shares, diagnoser.clue)]
        for column in self._pressures:
            cautions += unseen_rise_cautions(context, diagnoser, column, self._at_limit[1, column])
        return [*cautions, low_wind_caution(observation.wind, self.parameters.wind, observation.readings)]

    @cached_property
    def _ramp_allowance(self) -> Array:
        """The divisor of each feature's evidence. In slow data a planned wind-down comes in unpredictable drops."""
        step = self.inputs.step
        is_slow = step > self.parameters.signs.fast_step
        can_be_cut = self.features.array("is_built_in") & ~self.features.array("anchored")
        return np.where(can_be_cut, 1 + min(step / self.parameters.wind.quick_cut, 1) * is_slow, 1)

    @cached_property
    def _at_limit(self) -> Array:
        """The scaled deviation (falling, rising) at which each feature reaches the limit by itself."""
        at_limit: Array = np.abs(self.settings.envelope) + 1
        if isinstance(self.scaler, ToleranceScaler):
            at_limit[:, self._watched] += self.scaler.tolerances - 1
        return at_limit
