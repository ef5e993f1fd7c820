"""Everything that is known of a batch of steps before anything is predicted."""

from dataclasses import dataclass

import numpy as np

from tuyere.detection.adaptive.analyser import without_analyser_drift
from tuyere.detection.adaptive.departures import Departures, departures_of
from tuyere.detection.adaptive.dips import Dips, dips_of
from tuyere.detection.adaptive.habits import Sensors
from tuyere.detection.adaptive.normals import NORMALS
from tuyere.detection.adaptive.plausibility import LATCHES
from tuyere.detection.adaptive.readings import Readings
from tuyere.detection.adaptive.resistance import WATCHED_RISE
from tuyere.detection.adaptive.rules import Trip, emergency_stop, slip
from tuyere.detection.adaptive.sensors import Checked, check
from tuyere.detection.adaptive.signals import Signal, each, levels_of, margins_of, measured_of, middle_of
from tuyere.detection.adaptive.units import CHANGED_UNIT
from tuyere.detection.adaptive.wind import WIND_CUT, WIND_LEVEL, Wind, low_wind_caution, wind_of
from tuyere.detection.inputs import STOPPED, InputSpec, StepBatch
from tuyere.detection.interface import CautionSignal
from tuyere.detection.memory import Memory
from tuyere.detection.parameters import Parameters
from tuyere.detection.sensor_notices import LAST_GOOD_PREFIX
from tuyere.models.modelfile import Array

# The parts of memory that took days to form, and those that a model takes from the one before it.
LASTING = NORMALS, *WIND_LEVEL
INHERITED = STOPPED, CHANGED_UNIT, LAST_GOOD_PREFIX, WIND_CUT, WATCHED_RISE, *LATCHES


@dataclass(frozen=True)
class Observation:
    """`measured` has a column a signal, with the values that may be shown as actual.

    `middle` is their recent median, without any jump that waits to be confirmed.
    `by_wind` is how far the blast has moved each from where it would be at full wind, as a level, or NaN.
    """

    checked: Checked
    readings: Readings
    wind: Wind
    departures: Departures
    measured: Array
    middle: Array
    by_wind: Array
    dips: Dips
    slip: Trip
    stop: Trip
    cautions: list[CautionSignal]


def observe(
    memory: Memory, sensors: Sensors, parameters: Parameters, signals: list[Signal], slip_m: float, steps: StepBatch
) -> Observation:
    intake = sensors.intake
    checked = check(memory, sensors, parameters, steps)
    readings = sensors.readings(checked.values)
    wind = wind_of(memory, intake, parameters.wind, readings, checked.off_blast)

    def on_blast(values: Array) -> Readings:
        return sensors.readings(np.where(checked.off_blast[:, None], np.nan, values))

    blowing = on_blast(checked.values)
    levels = levels_of(memory, intake, parameters, signals, blowing)
    margins = margins_of(signals, sensors.readings(checked.deadbands))
    departures = departures_of(memory, intake, parameters, signals, levels.actual, levels.net, wind, margins)
    checked, departures = without_analyser_drift(
        memory, intake, parameters, signals, blowing, wind, checked, departures
    )

    highs = sensors.readings(np.where(np.isnan(checked.values), np.nan, steps.highs))
    return Observation(
        checked=checked,
        readings=readings,
        wind=wind,
        departures=departures,
        measured=measured_of(signals, on_blast(checked.read), levels),
        middle=middle_of(memory, signals, measured_of(signals, blowing, levels)),
        by_wind=_by_wind(memory, intake, parameters, signals, wind, levels.by_wind),
        dips=dips_of(memory, intake, parameters, signals, departures.leans),
        slip=slip(memory, intake, parameters, highs, slip_m, checked.off_blast),
        stop=emergency_stop(memory, intake, parameters, readings, wind, checked.off_blast & ~steps.logged_off_blast),
        cautions=[low_wind_caution(wind, parameters.wind, readings)],
    )


def _by_wind(
    memory: Memory, intake: InputSpec, parameters: Parameters, signals: list[Signal], wind: Wind, since_training: Array
) -> Array:
    """Full wind is as the blast has lately been when not cut. Until that has been seen, it is as in training."""
    is_full = ~(wind.is_cut | wind.held_down) & (wind.now > 1 - parameters.wind.routine_share)
    span = intake.steps_in(parameters.signs.memory)
    at_full, _ = memory.ewma_of_known("at full wind", np.where(is_full[:, None], since_training, np.nan), span)
    moved = since_training - np.nan_to_num(at_full)
    # At full wind it is the coal that moves the hydrogen.
    return np.where(is_full[:, None] & (each(signals, "name") == "top_h2"), np.nan, moved)
