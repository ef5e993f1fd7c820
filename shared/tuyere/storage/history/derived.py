"""Trends of derived tags, computed from the readings that a plant sends. The formulas are in `plant.formulas`."""

from collections.abc import Collection, Mapping
from datetime import timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tuyere.durations import HOUR, MINUTE
from tuyere.plant.balances import BALANCE_TAGS, FROZEN_AFTER_US, unchanged_since
from tuyere.plant.config import Plant
from tuyere.plant.formulas import FORMULAS, Constants, formula_for
from tuyere.storage.history import buckets
from tuyere.storage.history.buckets import SECOND_US, Buckets, ByTag
from tuyere.storage.history.validity import ValidityRules

# An input that has no value in a step is carried forward from an earlier step, for less than this long.
LONGEST_CARRY = HOUR


def derivable(sent: Collection[str], plant: Plant, constants: Constants) -> dict[str, list[str]]:
    """Return the tags that are not sent but can be computed, each with the sent tags that it uses.

    >>> derivable(["blast_volume", "blast_pressure", "top_pressure"], Plant(), Constants())["permeability"]
    ['blast_volume', 'blast_pressure', 'top_pressure']
    """
    inputs = {name: _sent_inputs(name, sent, constants) for name in FORMULAS if name not in sent}
    return {name: tags for name, tags in inputs.items() if tags and not any(map(plant.redefines, [name, *tags]))}


def derive(name: str, readings: ByTag, constants: Constants, rules: ValidityRules, step: timedelta) -> Buckets:
    """Compute a value from the means of each step that has valid inputs. Values out of range are left out.

    `readings` has each tag that `derivable` gives for it, even one with no steps.
    """
    inputs = {tag: steps.compress(steps["weight"] > 0) for tag, steps in readings.items()}
    if not any(map(len, inputs.values())):
        return np.empty(0, buckets.LAYOUT)
    # Each input is in order already, which makes a stable sort far quicker than `np.unique`.
    times = np.sort(np.concatenate([steps["time"] for steps in inputs.values()]), kind="stable")
    times = times[buckets.run_starts(times)]
    known = constants.model_dump(exclude_none=True)
    input_weights = np.full((len(inputs), len(times)), np.nan)
    has_invalid = np.zeros(len(times), bool)
    for row, (tag, steps) in enumerate(inputs.items()):
        known[tag], input_weights[row] = _carry_forward(steps, times)
        has_invalid[times.searchsorted(steps["time"])] |= steps["invalid"] > 0
    with np.errstate(all="ignore"):
        values = np.broadcast_to(_compute(name, known, constants), times.shape)

    # An input that is read at odd seconds has some of a minute's weight in the minute before. That is not a gap.
    least: NDArray[np.float64] = np.fmin.reduce(input_weights)
    whole_minute = np.minimum(np.fmax.reduce(input_weights), MINUTE.total_seconds())
    weights: NDArray[np.float64] = np.where(has_invalid, least, np.maximum(least, whole_minute))
    if step < MINUTE:
        weights[:-1] = np.minimum(weights[:-1], np.diff(times) / SECOND_US)
    low, high = rules.range(name)
    is_valid = (low <= values) & (values <= high)
    if name in BALANCE_TAGS:
        is_valid &= times - unchanged_since(times, known["top_co"], known["top_co2"]) < FROZEN_AFTER_US
    return buckets.from_values(times[is_valid], values[is_valid], weights[is_valid])


def _carry_forward(steps: Buckets, times: NDArray[np.int64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the latest mean at each time, and the seconds for which it still holds. Both are NaN after that."""
    if not len(steps):
        return np.full(len(times), np.nan), np.full(len(times), np.nan)
    index = steps["time"].searchsorted(times, "right") - 1
    age_s = (times - steps["time"][index]) / SECOND_US
    left_s = steps["weight"][index] - age_s
    holds = (index >= 0) & (left_s > 0) & (age_s < LONGEST_CARRY.total_seconds())
    return np.where(holds, steps["mean"][index], np.nan), np.where(holds, left_s, np.nan)


def _sent_inputs(name: str, sent: Collection[str], constants: Constants) -> list[str]:
    """Return the sent tags that a formula uses, directly or through other formulas. Empty if an input is missing."""
    if name not in FORMULAS or not FORMULAS[name].trended:
        return []
    formula = formula_for(name, sent, constants)
    if any(getattr(constants, parameter, 0) is None for parameter in formula.parameters):
        return []
    inputs = []
    for tag in formula.inputs(sent):
        sources = ([tag] if tag in sent else []) + _sent_inputs(tag, sent, constants)
        if not sources and constants.assumed(tag) is None:
            return []
        inputs += sources
    return inputs


def _compute(name: str, known: Mapping[str, Any], constants: Constants) -> Any:
    """Return the plant's own value of a tag wherever it has one, and elsewhere the value of its formula."""
    values = known.get(name, np.float64("nan"))
    if name not in FORMULAS:
        return values
    formula = formula_for(name, known, constants)
    arguments = {tag: _compute(tag, known, constants) for tag in formula.parameters or formula.inputs(known)}
    return np.where(np.isnan(values), formula.compute({**known, **arguments}), values)
