"""Trends of fuel for each tonne, for a plant that sends its charges and not these rates. They go by whole hours."""

from collections.abc import Collection
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from tuyere.durations import HOUR, step_start
from tuyere.plant.formulas import Constants, derivable_tags, derive_columns
from tuyere.storage.furnaces import FurnaceEntry
from tuyere.storage.history import buckets
from tuyere.storage.history.aggregates import Origin
from tuyere.storage.history.buckets import Buckets, ByTag
from tuyere.storage.history.steps import Step
from tuyere.storage.history.trends import Trends
from tuyere.storage.spans import Span

_RATES = frozenset({"coke_rate", "coal_rate", "fuel_rate"})
_CHARGES = frozenset({"iron_charged", "coke_charged"})
_READINGS = frozenset({"coal_injection", "coke_consumption", "theoretical_iron", "coke_rate", "coal_rate"})
# Where readings are missing, charges may be too, and the coal would be shared among too few tonnes.
_LEAST_COVERED_S = 0.9 * HOUR.total_seconds()


def derivable(readings: Collection[str], recorded: Collection[str], constants: Constants) -> set[str]:
    """Return the rates that need the charges.

    >>> sorted(derivable(["coal_injection", "coke_rate"], ["iron_charged"], Constants()))
    ['coal_rate', 'fuel_rate']
    """
    if _CHARGES.isdisjoint(recorded):
        return set()
    sent = _READINGS.intersection(readings)
    with_charges = derivable_tags(sent | _CHARGES.intersection(recorded), constants)
    return (with_charges & _RATES).difference(derivable_tags(sent, constants), recorded)


def read(trends: Trends, entry: FurnaceEntry, names: Collection[str], span: Span, step: Step) -> ByTag:
    """Read some of the rates, for the hours that end within the span. It must not reach past the furnace's data."""
    hours = Span(step_start(span.start, HOUR), step_start(span.end, HOUR))
    if hours.seconds <= 0:
        return {}
    found = trends.read({Origin.CHARGE: _CHARGES, Origin.READING: _READINGS}, hours, HOUR)
    times = reduce(np.union1d, (steps["time"] for steps in found[Origin.CHARGE].values()), np.empty(0, np.int64))
    measured = {
        tag: _at(times, steps, steps["mean"] * steps["readings"]) for tag, steps in found[Origin.CHARGE].items()
    }
    for tag, steps in found[Origin.READING].items():
        measured[tag] = _at(times, steps, np.where(steps["weight"] >= _LEAST_COVERED_S, steps["mean"], np.nan))
    derived = derive_columns(measured, entry.furnace.constants, np.zeros(len(times), bool))
    rates = {}
    for name in derived.keys() & names:
        rate = entry.plant.tag(name)
        is_valid = (rate.low <= derived[name]) & (derived[name] <= rate.high)
        rates[name] = buckets.from_values(times[is_valid], derived[name][is_valid], HOUR.total_seconds())
    return buckets.merge_pieces([rates], step)


def _at(times: NDArray[np.int64], steps: Buckets, values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the value of the step that ends at each time, or NaN."""
    index = np.minimum(steps["time"].searchsorted(times), len(steps) - 1)
    return np.where(steps["time"][index] == times, values[index], np.nan)
