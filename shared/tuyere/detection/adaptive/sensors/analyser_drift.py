"""A gas analyser that drifts. The furnace trades CO for CO₂, so one that moves without the other is the instrument.

The drift is found after the normals have followed it. So when the notice ends, the new reading is no departure.
"""

from dataclasses import replace

import numpy as np

from tuyere.detection.adaptive.departures import Departures
from tuyere.detection.adaptive.readings import Readings
from tuyere.detection.adaptive.sensors import Checked
from tuyere.detection.adaptive.signals import Signal, each
from tuyere.detection.adaptive.wind import Wind
from tuyere.detection.inputs import InputSpec
from tuyere.detection.interface import FAULT_CODES
from tuyere.detection.memory import Memory
from tuyere.detection.parameters import Parameters
from tuyere.durations import HOUR, MINUTE
from tuyere.models.modelfile import Array
from tuyere.plant.formulas import AIR_OXYGEN
from tuyere.plant.states import SensorFault

_OXIDES = ["top_co", "top_co2"]
_WITNESSES = "top_temperature", "top_temperature_spread"


def without_analyser_drift(
    memory: Memory,
    intake: InputSpec,
    parameters: Parameters,
    signals: list[Signal],
    readings: Readings,
    wind: Wind,
    checked: Checked,
    departures: Departures,
) -> tuple[Checked, Departures]:
    """Set aside the gas that has drifted, and the gas utilisation with it."""
    names = [signal.name if signal.is_sign else "" for signal in signals]
    if "gas_utilisation" not in names or not all(tag in readings for tag in _OXIDES):
        return checked, departures
    column = names.index("gas_utilisation")
    moves, shift = _moves(memory, signals[column], readings.stack(_OXIDES))
    # These are equal when one gas moves against the other by a third as much.
    in_sum = np.maximum(np.abs(moves.sum(axis=1)) - _by_oxygen(memory, signals[column], readings), 0)
    traded = np.abs(moves[:, 0] - moves[:, 1]) / 2

    departed = np.minimum(np.abs(departures.departure[:, column]) / departures.swing[:, column], shift)
    witnesses = departures.leans[:, np.isin(each(signals, "name"), _WITNESSES)]
    borne_out = (witnesses >= parameters.diagnosis.clear_swings).any(axis=1)
    # A cut changes the gas in ways that the oxygen does not show, and some plants do not log that.
    borne_out |= wind.is_cut | (np.fmin(wind.now, wind.before) < 1 - parameters.wind.routine_share)
    # A purge can move one gas for a step. But in slow data one step raises an alarm, so there is no time to wait.
    wait = int(intake.step < parameters.alarms.raise_within)
    begins = memory.run_length("gas alone", (departed >= 1) & (in_sum >= traded) & ~borne_out) > wait
    is_back = shift < parameters.sensors.release_share
    # The gas moves with each charge, so one good reading ends nothing.
    sound_steps = memory.run_length("analyser sound", is_back | (in_sum < parameters.sensors.release_share * traded))
    drifting = memory.latched(
        "analyser drifts", begins, sound_steps >= intake.steps_in(parameters.signs.charging_cycle)
    )

    onset = drifting & (memory.lagged("analyser drifted", drifting) != 1)
    culprit = memory.ffill("gas that drifts", np.where(onset, np.abs(np.nan_to_num(moves)).argmax(axis=1), np.nan))
    blamed = np.zeros(checked.faults.shape, dtype=bool)
    for number, tag in enumerate(_OXIDES):
        blamed[:, intake.tags.index(tag)] = drifting & (culprit == number) & ~np.isnan(readings[tag])
    checked = checked._replace(
        faults=np.where(blamed, FAULT_CODES.index(SensorFault.IMPLAUSIBLE), checked.faults),
        steps_since_good=np.where(
            blamed, memory.steps_since("analyser true", is_back)[:, None], checked.steps_since_good
        ),
    )
    departure = departures.departure.copy()
    departure[drifting, column] = np.nan
    return checked, replace(departures, departure=departure)


def _moves(memory: Memory, sign: Signal, oxides: Array) -> tuple[Array, Array]:
    """How far each gas is from its own past, and how many swings of gas utilisation that makes."""
    now = np.where(np.isnan(oxides), np.nan, memory.rolling("oxides now", oxides, sign.steadied_steps, "median"))
    past, _ = memory.ewma_of_known("oxides lately", now, sign.memory_steps)
    shift = 100 * np.abs(now[:, 1] / now.sum(axis=1) - past[:, 1] / past.sum(axis=1))
    return now - past, shift / sign.swing


def _by_oxygen(memory: Memory, sign: Signal, readings: Readings) -> Array:
    """The most that a change in enrichment can have moved the sum, in points. One O₂ makes two CO."""
    oxygen = readings["oxygen_flow"] * (MINUTE / HOUR)
    enrichment = 100 * (1 - AIR_OXYGEN) * oxygen / np.maximum(readings["blast_volume"] + oxygen, 1)
    past, _ = memory.ewma_of_known("enrichment lately", enrichment, sign.memory_steps)
    return np.asarray(2 * np.nan_to_num(np.abs(enrichment - past)))
