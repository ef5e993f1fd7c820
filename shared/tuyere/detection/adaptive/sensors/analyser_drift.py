"""Finding a gas analyser that drifts. The furnace trades CO for CO₂, so a gas that moves alone is the instrument.

The drift is found after the baselines have followed it. So when the notice ends, the new reading is no deviation.
"""

from dataclasses import replace

import numpy as np

from tuyere.detection.adaptive.context import DetectorContext
from tuyere.detection.adaptive.deviations import Deviations
from tuyere.detection.adaptive.features import FeatureSet, FittedFeature
from tuyere.detection.adaptive.sensors.checks import CheckedReadings
from tuyere.detection.adaptive.sensors.plausibility import CARBON_OXIDES
from tuyere.detection.adaptive.tag_table import TagTable
from tuyere.detection.adaptive.wind import WindState
from tuyere.detection.arithmetic import or_zero
from tuyere.detection.interface import FAULT_CODES
from tuyere.detection.memory import Memory
from tuyere.detection.parameters import Parameters
from tuyere.durations import HOUR, MINUTE
from tuyere.models.modelfile import Array
from tuyere.plant.balances import AIR_OXYGEN
from tuyere.plant.formulas import gas_utilisation
from tuyere.plant.states import SensorFault


def exclude_analyser_drift(
    context: DetectorContext,
    features: FeatureSet,
    readings: TagTable,
    wind: WindState,
    checked: CheckedReadings,
    deviations: Deviations,
) -> tuple[CheckedReadings, Deviations]:
    """Set aside the gas that has drifted, with the gas utilisation and the tags that are calculated from it."""
    column = features.furnace_columns.get("gas_utilisation")
    if column is None or not all(tag in readings for tag in CARBON_OXIDES):
        return checked, deviations
    memory = context.memory
    moves, shift = _gas_moves(memory, features[column], readings.stack(CARBON_OXIDES))
    deviates = np.minimum(np.abs(deviations.raw[:, column]) / deviations.swing[:, column], shift) >= 1
    unexplained = deviates & ~_furnace_explains(context.parameters, features, wind, deviations)
    is_back = shift < context.parameters.sensors.release_share
    drifting = _is_drifting(context, moves, _oxygen_effect(memory, features[column], readings), unexplained, is_back)

    onset = drifting & (memory.lagged("analyser drifted", drifting) != 1)
    worst_gas = memory.ffill("gas that drifts", np.where(onset, np.abs(or_zero(moves)).argmax(axis=1), np.nan))
    since_true = memory.steps_since("analyser true", is_back)
    if not np.count_nonzero(drifting):
        return checked, deviations
    faulty = np.zeros(checked.faults.shape, dtype=bool)
    for gas, tag in enumerate(CARBON_OXIDES):
        faulty[:, context.inputs.columns[tag]] = drifting & (worst_gas == gas) & ~np.isnan(readings[tag])
    since_good = np.where(faulty, since_true[:, None], checked.steps_since_good)
    faults = np.where(faulty, FAULT_CODES.index(SensorFault.IMPLAUSIBLE), checked.faults)
    raw = deviations.raw.copy()
    calculated = [place for place, feature in enumerate(features) if "gas_utilisation" in feature.overlaps]
    raw[np.ix_(drifting, np.array([column, *calculated]))] = np.nan
    return checked._replace(faults=faults, steps_since_good=since_good), replace(deviations, raw=raw)


def _furnace_explains(parameters: Parameters, features: FeatureSet, wind: WindState, deviations: Deviations) -> Array:
    """The steps in which a hot top or a cut in wind shows that the gas has really changed."""
    top = deviations.scaled[:, features.named("top_temperature", "top_temperature_spread")]
    # A cut changes the gas in ways that the oxygen does not show, and some plants do not log the oxygen.
    is_cut = wind.is_cut | (np.fmin(wind.now, wind.before) < 1 - parameters.wind.routine_share)
    return np.asarray((top >= parameters.diagnosis.clear_swings).any(axis=1) | is_cut)


def _is_drifting(context: DetectorContext, moves: Array, by_oxygen: Array, unexplained: Array, is_back: Array) -> Array:
    memory = context.memory
    parameters = context.parameters
    # These are equal when one gas moves against the other by a third as much.
    sum_moved = np.maximum(np.abs(moves.sum(axis=1)) - by_oxygen, 0)
    traded = np.abs(moves[:, 0] - moves[:, 1]) / 2
    # A purge can move one gas for a step. But in slow data one step raises an alarm, so there is no time to wait.
    wait = int(context.inputs.step < parameters.alarms.raise_within)
    begins = memory.run_length("gas alone", unexplained & (sum_moved >= traded)) > wait
    # The gas moves with each charge, so one good reading does not end the drift.
    good_steps = memory.run_length("analyser sound", is_back | (sum_moved < parameters.sensors.release_share * traded))
    return memory.latched("analyser drifts", begins, good_steps >= context.steps_in(parameters.signs.charging_cycle))


def _gas_moves(memory: Memory, feature: FittedFeature, oxides: Array) -> tuple[Array, Array]:
    """How far each gas is from its own past, and how many swings of gas utilisation that makes."""
    now = np.where(np.isnan(oxides), np.nan, memory.rolling_median("oxides now", oxides, feature.steadied_steps))
    past, _ = memory.ewma_of_known("oxides lately", now, feature.memory_steps)
    shift = np.abs(gas_utilisation(*now.T) - gas_utilisation(*past.T))
    return now - past, shift / feature.swing


def _oxygen_effect(memory: Memory, feature: FittedFeature, readings: TagTable) -> Array:
    """The most that a change in enrichment can have moved CO + CO₂, in points. One O₂ makes two CO."""
    oxygen = readings["oxygen_flow"] * (MINUTE / HOUR)
    enrichment = 100 * (1 - AIR_OXYGEN) * oxygen / np.maximum(readings["blast_volume"] + oxygen, 1)
    past, _ = memory.ewma_of_known("enrichment lately", enrichment, feature.memory_steps)
    return np.asarray(2 * or_zero(np.abs(enrichment - past)))
