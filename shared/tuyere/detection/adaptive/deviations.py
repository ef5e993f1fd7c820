"""How far each feature is from its baseline."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tuyere.detection.adaptive.baseline import Baselines, track_baselines
from tuyere.detection.adaptive.context import DetectorContext
from tuyere.detection.adaptive.feature_specs import IGNORED_DIRECTION
from tuyere.detection.adaptive.features import FeatureLevels, FeatureSet
from tuyere.detection.adaptive.wind import WindState, limit_widening
from tuyere.detection.arithmetic import clip, side_by_side, take_columns
from tuyere.detection.memory import Memory
from tuyere.durations import DAY, HOUR
from tuyere.models.modelfile import Array


@dataclass(frozen=True)
class Deviations:
    """The deviations in a batch, with one column per feature."""

    features: FeatureSet
    actual: Array  # the smoothed value, in the feature's own unit
    raw: Array  # the level less the baseline
    swing: Array  # the size of a swing, which is larger while the limits are widened
    drift: Array  # the deviation from the level in training, in ordinary swings

    @cached_property
    def scaled(self) -> Array:
        """The deviations in swings. Most of the monitor works on these."""
        return np.asarray(self.raw / (self.swing * np.where(self.raw < 0, *self.features.array("leeway").T)))

    def value_at(self, scaled: Array | float) -> Array:
        """What each feature would read at a scaled deviation, in its own unit. An ignored direction has no leeway."""
        ratio = self.features.array("ratio")
        leeways = self.features.array("leeway").T
        leeway = np.where(np.less(scaled, 0), *np.where(leeways < IGNORED_DIRECTION, leeways, 1))
        change = scaled * self.swing * leeway - self.raw
        return np.asarray(np.where(ratio, self.actual * np.exp(change * ratio), self.actual + change))


def calculate_deviations(
    context: DetectorContext, features: FeatureSet, levels: FeatureLevels, wind: WindState, margins: Array
) -> Deviations:
    """Compare the levels with their baselines. A deviation counts only beyond its feature's margin."""
    swing = features.array("swing")
    widening = _wind_widening(context, features, wind)
    since_training = levels.net - features.array("usual")
    raw = since_training
    if features.array("memory_steps").any():
        baselines = track_baselines(context, features, levels.net, wind, widening)
        raw = _from_baseline(context.memory, features, levels.net, baselines)
        widening = np.maximum(widening, _cold_start_widening(context, features, baselines))
    raw = raw - clip(raw, -margins, margins)
    # A generic variable that wandered in training has no level to drift from.
    drift = since_training / np.where(features.array("anchored") | features.array("is_built_in"), swing, np.nan)
    return Deviations(features, levels.smoothed, raw, swing * widening, drift)


def _wind_widening(context: DetectorContext, features: FeatureSet, wind: WindState) -> Array:
    """How much wider the limits are at an unusual wind. That lasts an hour for each day of a feature's memory."""
    parameters = context.parameters.wind
    spans = np.maximum(features.array("memory_steps") // (DAY // HOUR), context.steps_in(parameters.quick_cut))
    distinct = sorted(set(spans.tolist()))
    averages = [context.memory.ewma_of_known(f"wind over {span}", wind.before, span)[0] for span in distinct]
    widening = limit_widening(side_by_side(*averages, wind.before), parameters)
    return take_columns(np.maximum(widening, widening[:, -1:]), np.array(distinct).searchsorted(spans))


def _from_baseline(memory: Memory, features: FeatureSet, levels: Array, baselines: Baselines) -> Array:
    """The levels less their baselines. Anywhere between a baseline and the former one is no deviation."""
    spans = features.array("memory_steps")
    nearest = clip(levels, np.fmin(baselines.level, baselines.former), np.fmax(baselines.level, baselines.former))
    # After a gap longer than a short memory, the baseline is out of date until that memory has filled again.
    outdated = memory.within("outdated", memory.run_length("unknown", np.isnan(levels)) > spans, spans)
    has_baseline = features.array("anchored") | ((baselines.steps_seen > 0) & ~outdated)
    return np.asarray(levels - np.where(has_baseline, nearest, levels))


def _cold_start_widening(context: DetectorContext, features: FeatureSet, baselines: Baselines) -> Array:
    """How much wider the limits are while a baseline still rests on training."""
    parameters = context.parameters.normals
    adapts = features.array("anchored") & (features.array("memory_steps") > 0)
    cold_starts_seen = baselines.steps_seen / context.steps_in(parameters.cold_start)
    return np.asarray(1 + parameters.cold_start_stretch * adapts / (1 + cold_starts_seen))
