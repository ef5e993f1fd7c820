"""The first half of scoring: from a batch of readings to each feature's deviation, before anything is predicted."""

from dataclasses import dataclass

import numpy as np

from tuyere.detection.adaptive.context import DetectorContext
from tuyere.detection.adaptive.deviations import Deviations, calculate_deviations
from tuyere.detection.adaptive.fast_rules import RuleResult, detect_emergency_stop, detect_slip
from tuyere.detection.adaptive.features import (
    FeatureSet,
    RecentValues,
    calculate_levels,
    deadband_margins,
    measured_values,
)
from tuyere.detection.adaptive.feed_quality import feed_degradation
from tuyere.detection.adaptive.pressure_dips import PressureDips, find_dips
from tuyere.detection.adaptive.sensors.analyser_drift import exclude_analyser_drift
from tuyere.detection.adaptive.sensors.checks import CheckedReadings, SensorChecker
from tuyere.detection.adaptive.sensors.profiles import SensorSet
from tuyere.detection.adaptive.tag_table import TagTable
from tuyere.detection.adaptive.wind import WindState, track_wind
from tuyere.detection.arithmetic import or_zero
from tuyere.detection.inputs import StepBatch
from tuyere.models.modelfile import Array


@dataclass(frozen=True)
class Observation:
    """What is known of a batch before anything is predicted."""

    checked: CheckedReadings
    readings: TagTable
    wind: WindState
    deviations: Deviations
    measured: Array  # each feature's value that may be shown as actual
    recent_measured: RecentValues  # the same, without any jump that is not yet confirmed
    wind_effect: Array  # how far the blast has moved each level from where it would be at full wind, or NaN
    degradation: Array  # of the feed, with a column per forecast target
    dips: PressureDips
    slip: RuleResult
    emergency_stop: RuleResult


def observe(
    context: DetectorContext, sensors: SensorSet, features: FeatureSet, slip_m: float, steps: StepBatch
) -> Observation:
    checked = SensorChecker(context, sensors).check(steps)
    off_blast = checked.off_blast
    blowing_values = np.where(off_blast[:, None], np.nan, checked.values)
    calculated = sensors.calculate(context.memory, blowing_values)
    readings = sensors.table_with(checked.values, calculated)
    wind = track_wind(context, readings, off_blast)

    on_blast = sensors.table_with(blowing_values, calculated)
    levels = calculate_levels(context, features, on_blast)
    margins = deadband_margins(features, sensors.table(checked.deadbands))
    deviations = calculate_deviations(context, features, levels, wind, margins)
    checked, deviations = exclude_analyser_drift(context, features, on_blast, wind, checked, deviations)

    measured = levels.measured
    if np.count_nonzero(np.abs(checked.as_read - checked.values) > 0):
        as_read = sensors.table_with(np.where(off_blast[:, None], np.nan, checked.as_read), calculated)
        measured = measured_values(features, as_read, levels)
    highs = sensors.table(np.where(np.isnan(checked.values), np.nan, steps.highs))
    return Observation(
        checked=checked,
        readings=readings,
        wind=wind,
        deviations=deviations,
        measured=measured,
        recent_measured=RecentValues(context.memory, features, levels.measured),
        wind_effect=_effect_of_cut(context, features, wind, levels.wind_effect),
        degradation=feed_degradation(context, sensors, steps, checked.values),
        dips=find_dips(context, features, deviations.scaled),
        slip=detect_slip(context, highs, slip_m, off_blast),
        emergency_stop=detect_emergency_stop(context, readings, wind, off_blast & ~checked.logged),
    )


def _effect_of_cut(context: DetectorContext, features: FeatureSet, wind: WindState, since_training: Array) -> Array:
    """The wind's effect on each level, counted from the recent full wind, or from training until that has been seen."""
    parameters = context.parameters
    is_full = (~(wind.is_cut | wind.held_down) & (wind.now > 1 - parameters.wind.routine_share))[:, None]
    span = context.steps_in(parameters.signs.memory)
    at_full, _ = context.memory.ewma_of_known("at full wind", np.where(is_full, since_training, np.nan), span)
    # At full wind it is the coal that moves the hydrogen.
    return np.where(is_full & features.named("top_h2"), np.nan, since_training - or_zero(at_full))
