"""A first look at history: the step to work in, the tags worth taking in, and their sensors' habits."""

from datetime import timedelta
from typing import NamedTuple

import numpy as np
import pandas as pd

from tuyere.detection.adaptive.habits import Habits, Sensors
from tuyere.detection.adaptive.plausibility import GAS_ANALYSIS
from tuyere.detection.adaptive.signs import CALCULATED, NOT_SIGNS
from tuyere.detection.inputs import InputSpec, StepBatch, native_step
from tuyere.detection.memory import Memory
from tuyere.detection.training import CONSTANT, FitOptions, require_steps, unusable
from tuyere.errors import InputError, listing
from tuyere.plant.tag_types import Kind

# The round steps, in seconds, that faster data can be averaged up to.
STEPS_S = (30, 20, 15, 10, 5, 2)
# Held at a set point these may well be constant, and they are still needed to make sense of the rest.
_NEEDED_IF_CONSTANT = ("top_pressure", "blast_volume", "soft_water_flow")


class Survey(NamedTuple):
    sensors: Sensors
    times: pd.DatetimeIndex
    steps: StepBatch
    notes: list[str]


def survey(history: pd.DataFrame, training: FitOptions) -> Survey:
    """Raises InputError if there is nothing to monitor."""
    plant, step = training.plant, _step(history, training)
    tags = [tag for tag in map(plant.tag, history.columns) if tag.kind is not Kind.CHARGE and tag.name not in NOT_SIGNS]
    names = [tag.name for tag in tags]
    if not any(tag.kind is Kind.READING for tag in tags):
        raise InputError(f"{listing(history.columns)} cannot show a fault; add pressures, temperatures or top gas")
    intake = InputSpec.learn(history[names], plant, training.furnace, step)
    times, steps = intake.batch_of_history(history, plant)

    in_range = (steps.means >= [tag.low for tag in tags]) & (steps.means <= [tag.high for tag in tags])
    valid = np.where(in_range, steps.means, np.nan)
    values, _ = intake.fill_gaps(Memory(), valid, steps.deadbands)
    silent = np.isnan(values[:, [tag.kind is Kind.READING for tag in tags]]).all(axis=1)
    blowing = ~(intake.off_blast(Memory(), values, steps) | silent)
    require_steps(int(blowing.sum()), step)

    reasons = unusable(pd.DataFrame(values[blowing], columns=names), training.parameters.training.most_missing)
    if all(tag.name in reasons for tag in tags if tag.kind is Kind.READING):
        raise InputError("every reading is constant or missing, and only analyses vary; check that the feed is live")
    reasons = {name: why for name, why in reasons.items() if not (why == CONSTANT and name in _NEEDED_IF_CONSTANT)}
    if dead := [name for name in GAS_ANALYSIS[:2] if name in reasons and history[name].notna().any()]:
        same_analyser = [name for name in (*GAS_ANALYSIS, "gas_utilisation") if name in names]
        reasons = dict.fromkeys(same_analyser, f"it comes from the same analyser as {dead[0]}") | reasons
    good = [name for name in names if name not in reasons]
    intake = intake.only([name for name in good if name not in CALCULATED or not set(CALCULATED[name]) <= set(good)])
    if not intake.tags:
        raise InputError("only the gas analysis could be monitored, and its analyser is dead; add other columns")

    columns = [names.index(name) for name in intake.tags]
    habits = [Habits.learn(tags[column], valid[blowing, column], intake, training.parameters) for column in columns]
    notes = [f"left out {name}: {why}" for name, why in reasons.items()]
    return Survey(Sensors(intake=intake, habits=habits), times, steps.only(columns), notes)


def _step(history: pd.DataFrame, training: FitOptions) -> timedelta:
    own = native_step(history, training.plant, training.step)
    seconds = own.total_seconds()
    enough = training.parameters.training.enough_steps
    longer = [s for s in STEPS_S if s % seconds == 0 and history.index.nunique() * seconds / s >= enough]
    return training.step or (timedelta(seconds=longer[0]) if longer else own)
