"""Trends of what a plant does not send, worked out from the readings that it does."""

from collections.abc import Collection
from datetime import timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tuyere.durations import HOUR, MINUTE
from tuyere.plant.formulas import FORMULAS, Constants
from tuyere.plant.tags import numbered
from tuyere.storage.history import buckets
from tuyere.storage.history.buckets import Buckets, ByTag
from tuyere.storage.history.minutes import SECOND_US
from tuyere.storage.history.validity import ValidityRules

# An input that has no value in a step is taken from an earlier one that still stands, up to this old.
LONGEST_CARRY = HOUR
_TOP_TEMPERATURE = "top_temperature"
_INPUTS = {
    "gas_utilisation": ("top_co", "top_co2"),
    "heat_load": ("soft_water_flow", "soft_water_inlet_temperature", "soft_water_outlet_temperature"),
    "oxygen_enrichment": ("blast_volume", "oxygen_flow"),
    "permeability": ("blast_volume", "pressure_drop"),
    "pressure_drop": ("blast_pressure", "top_pressure"),
}


def derivable(sent: Collection[str]) -> dict[str, list[str]]:
    """The tags that follow from those sent and are not among them, each with the readings it can use.

    >>> derivable(["blast_volume", "blast_pressure", "top_pressure"])["permeability"]
    ['blast_volume', 'blast_pressure', 'top_pressure']
    """
    return {name: used for name in [*_INPUTS, _TOP_TEMPERATURE] if name not in sent and (used := _used(name, sent))}


def derive(name: str, readings: ByTag, constants: Constants, rules: ValidityRules, step: timedelta) -> Buckets:
    """A value from the means of each step that has valid inputs. None where it is undefined or impossible."""
    inputs = [(tag, readings[tag].compress(readings[tag]["weight"] > 0)) for tag in _used(name, readings)]
    if not inputs or not len(times := np.unique(np.concatenate([own["time"] for _, own in inputs]))):
        return np.empty(0, buckets.LAYOUT)
    means = {}
    weights = np.full((len(inputs), len(times)), np.nan)
    has_invalid = np.zeros(len(times), bool)
    for row, (tag, own) in enumerate(inputs):
        means[tag], weights[row] = _in_force(own, times)
        has_invalid[times.searchsorted(own["time"])] |= own["invalid"] > 0
    with np.errstate(all="ignore"):
        values = np.broadcast_to(_values(name, means, constants.model_dump(exclude_none=True)), times.shape)
    # An input that is read at odd seconds has some of a minute's weight in the minute before, and lacks nothing.
    least: NDArray[np.float64] = np.fmin.reduce(weights)
    whole_minute = np.minimum(np.fmax.reduce(weights), MINUTE.total_seconds())
    shared: NDArray[np.float64] = np.where(has_invalid, least, np.maximum(least, whole_minute))
    if step < MINUTE:
        shared[:-1] = np.minimum(shared[:-1], np.diff(times) / SECOND_US)
    low, high = rules.range(name)
    possible = (low <= values) & (values <= high)
    return buckets.singles(times[possible], values[possible], shared[possible])


def _in_force(own: Buckets, times: NDArray[np.int64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The latest mean at each time, and the seconds for which it still stands. Both are NaN once it does not."""
    if not len(own):
        return np.full(len(times), np.nan), np.full(len(times), np.nan)
    index = own["time"].searchsorted(times, "right") - 1
    age_s = (times - own["time"][index]) / SECOND_US
    left_s = own["weight"][index] - age_s
    stands = (index >= 0) & (left_s > 0) & (age_s < LONGEST_CARRY.total_seconds())
    return np.where(stands, own["mean"][index], np.nan), np.where(stands, left_s, np.nan)


def _used(name: str, sent: Collection[str]) -> list[str]:
    if name == _TOP_TEMPERATURE:
        return numbered(name, sorted(sent))
    each = [[tag] * (tag in sent) + _used(tag, sent) for tag in _INPUTS.get(name, ())]
    return [tag for tags in each for tag in tags] if all(each) else []


def _values(name: str, means: dict[str, Any], constants: dict[str, float]) -> Any:
    """The plant's own value wherever it has one. The formulas are plain arithmetic, so they take arrays."""
    own = means.get(name, np.float64("nan"))
    if name == _TOP_TEMPERATURE:
        uptakes = np.array(list(means.values()))
        return np.nansum(uptakes, axis=0) / np.isfinite(uptakes).sum(axis=0)
    if name not in _INPUTS:
        return own
    return np.where(
        np.isnan(own), FORMULAS[name](constants | {tag: _values(tag, means, constants) for tag in _INPUTS[name]}), own
    )
