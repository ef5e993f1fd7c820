"""From a raw history to the deviations of its normal steps, leaving out stoppages, low wind and upsets."""

from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np
import pandas as pd

from tuyere.detection.adaptive.context import DetectorContext
from tuyere.detection.adaptive.deviations import Deviations, calculate_deviations
from tuyere.detection.adaptive.feature_specs import PRESSURE_TAGS
from tuyere.detection.adaptive.features import FeatureSet, calculate_levels, deadband_margins
from tuyere.detection.adaptive.fitting.calculated_tags import HOW_TO_WATCH
from tuyere.detection.adaptive.fitting.features import choose_features, fit_furnace_feature, fit_generic_feature
from tuyere.detection.adaptive.fitting.tags import choose_tags
from tuyere.detection.adaptive.sensors.checks import CheckedReadings, SensorChecker
from tuyere.detection.adaptive.sensors.profiles import SensorSet
from tuyere.detection.adaptive.wind import track_wind
from tuyere.detection.fit_options import FitOptions, require_steps
from tuyere.detection.inputs import StepBatch
from tuyere.detection.interface import FAULT_CODES
from tuyere.detection.memory import Memory
from tuyere.durations import DAY, HOUR
from tuyere.errors import listing
from tuyere.models.modelfile import Array

_UNBOUNDED = 1e9
_VALUES_PER_BATCH = 250_000


@dataclass(frozen=True)
class TrainingSet:
    """What the predictor and the limit are fitted to. `scaled` and `drift` are NaN in the steps that are left out."""

    sensors: SensorSet
    features: FeatureSet
    is_furnace: bool
    times: pd.DatetimeIndex
    scaled: Array
    drift: Array
    envelope: tuple[Array, Array]
    upset_share: float
    notes: list[str]
    pressures_unusable: bool  # the history has the pressures that show a hang, but they were left out


def build_training_set(history: pd.DataFrame, options: FitOptions) -> TrainingSet:
    """Raises InputError if the history leaves too little to learn from."""
    sensors, times, steps, notes = choose_tags(history, options)
    checked = _CheckedHistory(sensors, steps, options)
    running = checked.running
    # The features are fitted twice, since upsets are found against baselines that must be learned without them.
    upset = checked.find_upsets(checked.fit_features(running, may_drift=False))
    final = checked.fit_features(running & ~upset, may_drift=True)
    low, high = checked.ordinary_range(final.scaled[running & ~upset])

    left_out = checked.left_out | {"of upsets": upset}
    notes += [_left_out_note(why, mask, times, sensors.inputs.step) for why, mask in left_out.items() if mask.any()]
    notes += _sensor_fault_notes(sensors.inputs.tags, checked.faults)
    if not checked.is_furnace:
        notes.append("found no furnace tags, so every column is a generic variable; a furnace needs its columns named")
        names = checked.features.names
        if sensors.calculated and (unwatched := [name for name in sensors.calculated.usual if name not in names]):
            notes.append(f"left out {listing(unwatched)}: the inputs' relations are watched already; {HOW_TO_WATCH}")
            watched = sensors.calculated.select(names)
            sensors = SensorSet(inputs=sensors.inputs, tag_profiles=sensors.tag_profiles, calculated=watched)
        low = np.full_like(low, -_UNBOUNDED)
        high = np.full_like(high, _UNBOUNDED)
    return TrainingSet(
        sensors=sensors,
        features=checked.features,
        is_furnace=checked.is_furnace,
        times=times,
        scaled=final.scaled,
        drift=final.drift,
        envelope=(low, high),
        upset_share=upset.sum() / running.sum(),
        notes=notes,
        pressures_unusable=any(tag in history for tag in PRESSURE_TAGS) and not checked.features.pressure_columns,
    )


class _CheckedHistory:
    """A history after the sensor checks, with the features that it can give and their levels."""

    def __init__(self, sensors: SensorSet, steps: StepBatch, options: FitOptions) -> None:
        self.sensors = sensors
        self.options = options
        self.context = DetectorContext(Memory(), sensors.inputs, options.parameters)
        checked = _check_in_batches(SensorChecker(self.context, sensors), steps)
        self.faults = checked.faults
        self.wind = track_wind(self.context, sensors.table(checked.values), checked.off_blast)
        self.left_out = {
            "without data": checked.stale,
            "off blast": checked.off_blast & ~checked.stale,
            "at low wind": self.wind.held_down & ~checked.off_blast,
        }
        self.running = ~(checked.stale | checked.off_blast | self.wind.held_down)
        require_steps(int(self.running.sum()), sensors.inputs.step)

        values = np.where(checked.off_blast[:, None], np.nan, checked.values)
        readings = sensors.table_with(values, sensors.calculate(Memory(), values))
        self.features = choose_features(options, sensors, readings, self.running)
        self.is_furnace = bool(self.features.furnace_columns)
        self.levels = calculate_levels(self.context, self.features, readings)
        self.margins = deadband_margins(self.features, sensors.table(checked.deadbands))

    def fit_features(self, normal: Array, *, may_drift: bool) -> Deviations:
        """Set the features' usual levels and swings from the `normal` steps, and return those steps' deviations."""
        require_steps(int(normal.sum()), self.context.inputs.step)
        for column, feature in enumerate(self.features):
            level = self.levels.net[normal, column]
            known = level[~np.isnan(level)]
            if len(known) and self.is_furnace:
                fit_furnace_feature(feature, known, self.sensors, self.options)
            elif len(known):
                fit_generic_feature(feature, known, self.options.parameters.training, may_drift=may_drift)
            # A level that was learned through a deadband may be off by about half of it.
            feature.swing = max(feature.swing, float(np.median(self.margins[normal, column])) / 2)
        self.features = FeatureSet(self.features)
        levels = self.levels._replace(net=np.where(normal[:, None], self.levels.net, np.nan))
        context = replace(self.context, memory=Memory())
        return calculate_deviations(context, self.features, levels, self.wind, self.margins)

    def find_upsets(self, deviations: Deviations) -> Array:
        """The steps far beyond an ordinary day's range, with the time around them."""
        limits = self.options.parameters.training
        scaled = deviations.scaled[:, self.features.array("watched")]
        low, high = self.ordinary_range(scaled[self.running])
        extreme = np.asarray(((scaled < limits.upset_factor * low) | (scaled > limits.upset_factor * high)).any(axis=1))
        margin = self.context.steps_in(limits.upset_margin)
        # An outlier too short to raise an alarm is part of the noise that the limit must allow for.
        raise_steps = self.options.parameters.alarms.raise_steps
        lasting = Memory().run_length("", extreme) >= min(raise_steps, margin)
        reach = min(margin, int(limits.upset_margin_share * len(scaled)) + raise_steps)
        return np.asarray(self.running & (np.convolve(lasting, np.ones(2 * reach + 1), "same") > 0))

    def ordinary_range(self, scaled: Array) -> tuple[Array, Array]:
        """The range of each feature on an ordinary day, which upsets on a minority of days do not widen."""
        limits = self.options.parameters.training
        days = np.array_split(np.nan_to_num(scaled), max(limits.parts, len(scaled) // self.context.steps_in(DAY)))
        ends = [1 - limits.daily_quantile, limits.daily_quantile]
        low, high = np.median([np.quantile(day, ends, axis=0) for day in days], axis=0)
        return np.minimum(low, -1), np.maximum(high, 1)


def _check_in_batches(checker: SensorChecker, steps: StepBatch) -> CheckedReadings:
    """The checks make dozens of arrays as large as their batch, so a whole history at once would fill the memory."""
    parts = (np.array_split(table, steps.means.size // _VALUES_PER_BATCH + 1) for table in steps)
    batches = [checker.check(StepBatch(*tables)) for tables in zip(*parts, strict=True)]
    return CheckedReadings(*map(np.concatenate, zip(*batches, strict=True)))


def _sensor_fault_notes(tags: list[str], faults: Array) -> list[str]:
    """A note for each tag that was set aside in a whole percent of the steps or more."""
    notes = []
    for tag, codes in zip(tags, faults.T, strict=True):
        if (percent := 100 * np.count_nonzero(codes) / len(codes)) >= 1:
            fault = str(FAULT_CODES[np.bincount(codes)[1:].argmax() + 1]).replace("_", " ")
            notes.append(f"set {tag} aside in {percent:.0f}% of steps, mostly as {fault}")
    return notes


def _left_out_note(why: str, steps: Array, times: pd.DatetimeIndex, step: timedelta) -> str:
    starts = times[steps & ~np.r_[False, steps[:-1]]]
    hours = steps.sum() * step / HOUR
    listed = listing((f"{start:%Y-%m-%d %H:%M} UTC" for start in starts), 3)
    return f"left out {hours:,.1f} h {why}, from {listed}"
