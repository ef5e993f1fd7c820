"""The default monitor at work: validate, measure, predict, weigh, and name what is found."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import BaseModel

from tuyere.detection.adaptive.diagnosis import Diagnoser
from tuyere.detection.adaptive.drifting import drifting
from tuyere.detection.adaptive.evidence import Tolerances, Weighing, Whitened, discounted
from tuyere.detection.adaptive.forecast import Forecaster
from tuyere.detection.adaptive.habits import Sensors
from tuyere.detection.adaptive.observation import INHERITED, LASTING, Observation, observe
from tuyere.detection.adaptive.predictor import LAGS, Predictor, predictable
from tuyere.detection.adaptive.signals import Signal, each, pressure_columns
from tuyere.detection.adaptive.signs import PRESSURE_TAGS
from tuyere.detection.adaptive.unrest import TIMES_USUAL, USUAL_ERRORS, Rises, Unrest
from tuyere.detection.inputs import InputSpec, StepBatch
from tuyere.detection.interface import AlarmRules, DetectionBatch, first_state
from tuyere.detection.memory import Memory
from tuyere.detection.method import MonitorMethod
from tuyere.detection.parameters import DEFAULT_PARAMETERS, Parameters
from tuyere.detection.svdd import Svdd
from tuyere.errors import listing
from tuyere.models.modelfile import Array, Manifest, ModelFile, arrays_under
from tuyere.plant.states import State


class Settings(BaseModel):
    """This method's part of the manifest. `limit` is R².

    Inputs are clipped to `envelope`, each signal's ordinary range in swings. So the predictor follows routine such as
    a stove change, but cannot follow a fault out of that range and come to expect it.
    """

    is_furnace: bool
    sensors: Sensors
    signals: list[Signal]
    envelope: tuple[list[float], list[float]]
    slip_m: float
    window: int
    limit: float
    release: float
    parameters: Parameters = DEFAULT_PARAMETERS


@dataclass(frozen=True)
class AdaptiveModel:
    manifest: Manifest
    settings: Settings
    predictor: Predictor
    weighing: Weighing
    sphere: Svdd
    unrest: Unrest
    long_term_keys = *LASTING, USUAL_ERRORS
    inherited_keys = *INHERITED, TIMES_USUAL

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        arrays = file.arrays
        settings = file.settings(Settings, list(MonitorMethod))
        prediction = settings.parameters.prediction
        forecaster = Forecaster(
            arrays_under(arrays, "forecast"), settings.signals, settings.sensors.intake, settings.parameters
        )
        return cls(
            file.manifest,
            settings,
            Predictor(arrays, prediction),
            Tolerances(arrays["tolerances"], prediction) if settings.is_furnace else Whitened.of(arrays, prediction),
            Svdd.of(arrays),
            Unrest.of(forecaster, arrays),
        )

    @property
    def inputs(self) -> InputSpec:
        return self.settings.sensors.intake

    @property
    def parameters(self) -> Parameters:
        return self.settings.parameters

    @cached_property
    def usual_casts(self) -> dict[str, float]:
        habits = zip(self.inputs.tags, self.settings.sensors.habits, strict=True)
        return {tag: habit.usual for tag, habit in habits if habit.sampled}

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
        habits = zip(self.inputs.tags, self.settings.sensors.habits, strict=True)
        known_share = np.mean([tag in columns for tag, habit in habits if not habit.sampled])
        shows_hang = self.settings.is_furnace and any(
            tag in columns for tag in PRESSURE_TAGS if tag in self.inputs.tags
        )
        if known_share < self.parameters.alarms.least_known and not shows_hang:
            self.manifest.require(columns)
        absent = [tag for tag in self.inputs.tags if tag not in columns]
        return [f"the data has no {listing(absent)}; the monitor goes on with the other tags"] if absent else []

    def score(self, memory: Memory, steps: StepBatch) -> DetectionBatch:
        settings = self.settings
        signals = settings.signals
        watched = self._watched
        seen = observe(memory, settings.sensors, self.parameters, signals, settings.slip_m, steps)
        leans = seen.departures.leans
        residuals = self._residuals(memory, leans)
        evidence = self._evidence(memory, residuals, leans)
        restless, rises = self.unrest.judge(memory, seen)
        sudden = self.parameters.prediction.evidence_at_limit * rises.share
        residuals = np.where(sudden > evidence, rises.size, residuals)
        evidence = np.where(sudden > evidence, sudden, evidence)
        ready, states = self._states(memory, seen, evidence)
        evidence[self._unlearned(memory, seen)] = np.nan
        shown = ready[:, None] & ~np.isnan(evidence)
        at_limit = self._at_limit_with(leans, rises)
        diagnoser = Diagnoser(self.parameters, signals, seen, evidence, np.array(settings.envelope), at_limit)
        shares = np.where(shown, leans / np.where(leans < 0, *self._at_limit), np.nan)
        cautions = [restless, drifting(memory, self.inputs, self.parameters, signals, shares, diagnoser.clue)]
        return DetectionBatch(
            states=states,
            statistic=np.where(ready, self._statistic(evidence), np.nan),
            signals=[signal.name for signal in signals if signal.watched],
            contributions=np.where(shown, evidence, np.nan)[:, watched],
            actual=np.where(shown, seen.measured, np.nan)[:, watched],
            expected=np.where(shown, seen.departures.value_at(leans - residuals), np.nan)[:, watched],
            drift=seen.departures.drift[:, watched],
            faults=seen.checked.faults,
            steps_since_good=seen.checked.steps_since_good,
            tripped=seen.slip.fired | seen.stop.fired,
            low_wind=seen.wind.low_wind,
            cutting=seen.dips.cutting,
            diagnoses=diagnoser.diagnoses,
            statistic_of=lambda row, names: self._statistic_of(evidence[row], names),
            clue=lambda row, name: diagnoser.clue(row, [signal.name for signal in signals].index(name)),
            high_resistance=np.any(leans[:, self._pressures] > self.parameters.normals.away_swings, axis=1),
            cautions=[*cautions, *seen.cautions] if settings.is_furnace else [],
        )

    def _residuals(self, memory: Memory, leans: Array) -> Array:
        inputs = np.clip(leans, *self.settings.envelope)
        # Until a furnace's sign can be predicted, anywhere in its ordinary range will do.
        unpredicted = inputs if self.settings.is_furnace else np.nan
        predicted = np.where(predictable(memory, leans), self.predictor.predict(memory, inputs), unpredicted)
        return np.asarray(leans - predicted)

    def _evidence(self, memory: Memory, residuals: Array, leans: Array) -> Array:
        watched = self._watched
        evidence = np.full_like(residuals, np.nan)
        evidence[:, watched] = self.weighing.weigh(memory, residuals[:, watched], leans[:, watched])
        return np.asarray(evidence / self._ramp_allowance)

    def _statistic(self, evidence: Array) -> Array:
        return self.sphere.distance_squared(discounted(evidence[:, self._watched], self.parameters.prediction))

    def _statistic_of(self, evidence: Array, names: Collection[str]) -> float:
        own = np.where([signal.name in names for signal in self.settings.signals], evidence, 0)
        return float(self._statistic(own[None])[0])

    def _at_limit_with(self, leans: Array, rises: Rises) -> Array:
        """As `_at_limit`, for each step. A rise that was not forecast reaches the limit sooner."""
        falling, rising = self._at_limit
        sudden = np.divide(leans, rises.share, out=np.full_like(leans, np.inf), where=rises.share > 0)
        return np.array(np.broadcast_arrays(falling, np.minimum(rising, sudden)))

    def _states(self, memory: Memory, seen: Observation, evidence: Array) -> tuple[Array, list[State]]:
        """Which steps can be judged, and each step's state if it is not in alarm."""
        signals = self.settings.signals
        checked = seen.checked
        # Analyses come hours apart, so their absence is not held against a step.
        known_share = (~np.isnan(evidence[:, self._watched & ~each(signals, "sampled")])).mean(axis=1)
        enough = known_share >= self.parameters.alarms.least_known
        running = memory.run_length("running", ~(checked.stale | checked.off_blast))
        # Each of a furnace's signs means something by itself, so any that is in sight can raise an alarm.
        ready = (known_share > 0 if self.settings.is_furnace else enough) & (running > 0)
        # A hang shows in the pressures alone. Without them the rest is still watched, but nothing is called normal.
        blind = np.isnan(evidence[:, self._pressures]).all(axis=1) & bool(self._pressures)
        blind |= self.inputs.in_doubt(checked.values) | ~enough | ~ready
        starting = running <= LAGS + self.inputs.steps_in(self.parameters.alarms.warm_up)
        return ready, first_state(
            (checked.stale, State.STALE),
            (checked.off_blast, State.OFF_BLAST),
            (blind & starting, State.WARMING_UP),
            (blind, State.INCOMPLETE),
        )

    def _unlearned(self, memory: Memory, seen: Observation) -> Array:
        """Only signs are net of the wind. How a plant's own columns come back from a stoppage was never learned."""
        settling = self.inputs.steps_in(self.parameters.normals.settling)
        restarting = memory.within("stoppage", seen.checked.off_blast, settling) & seen.wind.held_down
        return np.asarray(restarting[:, None] & ~each(self.settings.signals, "is_sign") & self.settings.is_furnace)

    @cached_property
    def _watched(self) -> Array:
        return each(self.settings.signals, "watched")

    @cached_property
    def _pressures(self) -> list[int]:
        return pressure_columns(self.settings.signals)

    @cached_property
    def _ramp_allowance(self) -> Array:
        """In slow data a planned wind-down comes in drops, which the prediction cannot follow as it does a ramp."""
        step = self.inputs.step
        is_slow = step > self.parameters.signs.fast_step
        cuts = [signal.is_sign and not signal.anchored for signal in self.settings.signals]
        return np.where(cuts, 1 + min(step / self.parameters.wind.quick_cut, 1) * is_slow, 1)

    @cached_property
    def _at_limit(self) -> Array:
        """How far each signal leans (falling, rising) when it alone is at the limit, in swings."""
        reach: Array = np.abs(self.settings.envelope) + 1
        if isinstance(self.weighing, Tolerances):
            reach[:, self._watched] += self.weighing.tolerances - 1
        return reach
