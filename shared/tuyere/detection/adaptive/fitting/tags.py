"""The first stage of a fit: choosing the step and the input tags, and learning each sensor's profile."""

from datetime import timedelta

import numpy as np
import pandas as pd

from tuyere.detection.adaptive.fitting.calculated_tags import choose_calculated_tags, inputs_to_keep
from tuyere.detection.adaptive.sensors.plausibility import CARBON_OXIDES, GAS_ANALYSIS
from tuyere.detection.adaptive.sensors.profiles import SensorProfile, SensorSet
from tuyere.detection.fit_options import REASON_CONSTANT, FitOptions, require_steps, unusable_columns
from tuyere.detection.inputs import InputSpec, StepBatch, native_step
from tuyere.detection.memory import Memory
from tuyere.errors import InputError, listing
from tuyere.plant.calculated_tags import formulas_of
from tuyere.plant.tag_types import Kind
from tuyere.plant.tags import INDICATORS
from tuyere.plant.tapholes import taphole_tags

# The round steps, in seconds, that faster data can be averaged up to.
STEPS_S = (30, 20, 15, 10, 5, 2)
# Held at a set point these may well be constant, and they are still needed to make sense of the rest.
_NEEDED_IF_CONSTANT = ("top_pressure", "blast_volume", "soft_water_flow")
# Tags that a control system calculates, and their sources. They are used only where a source is lacking.
_CALCULATED_FROM = {
    "pressure_drop": {"blast_pressure", "top_pressure"},
    "upper_pressure_drop": {"blast_pressure", "top_pressure"},
    "lower_pressure_drop": {"blast_pressure", "top_pressure"},
    "permeability": {"blast_pressure", "top_pressure"},
    "gas_utilisation": {"top_co", "top_co2"},
    "top_temperature": {"top_temperature_1"},
    "stockline": {"stockline_1"},
}
_NEVER_USED = {
    *("blast_velocity", "blast_kinetic_energy", "oxygen_enrichment", *INDICATORS),
    *("coke_consumption", "coal_rate", "coke_rate", "theoretical_iron", "scrap_addition"),
    *("utilisation_coefficient", "blast_per_ton", "hot_metal_ti", "hot_metal_v", "hot_metal_p", "hot_metal_mn"),
    *("flame_temperature", "bosh_gas_volume", "bosh_gas_index", "resistance_index", "fuel_rate", "slag_rate"),
    *("oxygen_balance_iron", "solution_loss_carbon", "heat_index", "production", "coal_set_point"),
}


def choose_tags(history: pd.DataFrame, options: FitOptions) -> tuple[SensorSet, pd.DatetimeIndex, StepBatch, list[str]]:
    """The sensors, the history as steps with their ends, and notes. Raises InputError if nothing can be monitored."""
    plant = options.plant
    step = _choose_step(history, options)
    needed = inputs_to_keep(history.columns, options)
    unused = (_NEVER_USED.union(taphole_tags(history.columns)) - needed).union(formulas_of(plant))
    tags = [plant.tag(name) for name in history.columns if name not in unused]
    tags = [tag for tag in tags if tag.kind is not Kind.CHARGE]
    names = [tag.name for tag in tags]
    is_reading = [tag.kind is Kind.READING for tag in tags]
    if not any(is_reading):
        raise InputError(f"{listing(history.columns)} cannot show a fault; add pressures, temperatures or top gas")
    inputs = InputSpec.fit(history[names], plant, options.furnace, step)
    times, steps = inputs.batch_of_history(history, plant)

    in_range = (steps.means >= [tag.low for tag in tags]) & (steps.means <= [tag.high for tag in tags])
    valid = np.where(in_range, steps.means, np.nan)
    values, _ = inputs.fill_gaps(Memory(), valid, steps.deadbands)
    blowing = ~(
        inputs.off_blast(Memory(), values, steps.logged_off_blast) | np.isnan(values[:, is_reading]).all(axis=1)
    )
    require_steps(int(blowing.sum()), step)

    reasons = _reasons_to_leave_out(pd.DataFrame(values[blowing], columns=names), history, options)
    good = set(names) - reasons.keys()
    all_columns = inputs.columns
    redundant = {name for name, sources in _CALCULATED_FROM.items() if sources <= good}
    inputs = inputs.select(good - (redundant - needed))
    if not inputs.tags:
        raise InputError("only the gas analysis could be monitored, and its analyser is dead; add other columns")

    columns = [all_columns[name] for name in inputs.tags]
    valid = valid[blowing]
    profiles = [SensorProfile.fit(tags[column], valid[:, column], inputs, options.parameters) for column in columns]
    on_blast = np.where(blowing[:, None], values[:, columns], np.nan)
    calculated, not_taken = choose_calculated_tags(inputs, on_blast, _NEVER_USED | redundant, options)
    notes = [f"left out {name}: {why}" for name, why in (reasons | not_taken).items()]
    return SensorSet(inputs=inputs, tag_profiles=profiles, calculated=calculated), times, steps.select(columns), notes


def _choose_step(history: pd.DataFrame, options: FitOptions) -> timedelta:
    native = native_step(history, options.plant, options.step)
    native_s = native.total_seconds()
    longest_s = history.index.nunique() * native_s / options.parameters.training.enough_steps
    longer = [timedelta(seconds=seconds) for seconds in STEPS_S if seconds % native_s == 0 and seconds <= longest_s]
    return options.step or max(longer, default=native)


def _reasons_to_leave_out(on_blast: pd.DataFrame, history: pd.DataFrame, options: FitOptions) -> dict[str, str]:
    reasons = unusable_columns(on_blast, options.parameters.training.most_missing)
    if all(name in reasons for name in on_blast.columns if options.plant.tag(name).kind is Kind.READING):
        raise InputError("every reading is constant or missing, and only analyses vary; check that the feed is live")
    for name in _NEEDED_IF_CONSTANT:
        if reasons.get(name) == REASON_CONSTANT:
            del reasons[name]
    if dead := [name for name in CARBON_OXIDES if name in reasons and history[name].notna().any()]:
        same_analyser = [name for name in (*GAS_ANALYSIS, "gas_utilisation") if name in on_blast]
        reasons = dict.fromkeys(same_analyser, f"it comes from the same analyser as {dead[0]}") | reasons
    return reasons
