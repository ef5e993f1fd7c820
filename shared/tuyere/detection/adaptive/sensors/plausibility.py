"""Finding readings that related tags contradict. A reading that they confirm is real, however extreme."""

from functools import cache
from itertools import chain

import numpy as np

from tuyere.detection.adaptive.context import DetectorContext
from tuyere.detection.adaptive.sensors.blast import Suspects, suspect_blast_tags
from tuyere.detection.adaptive.tag_table import TagTable
from tuyere.detection.arithmetic import mean_known, or_zero, side_by_side
from tuyere.models.modelfile import Array

CARBON_OXIDES = ("top_co", "top_co2")
GAS_ANALYSIS = (*CARBON_OXIDES, "top_h2")
# Prefixes of the memory keys that record a sensor's jump, which no later reading shows. A tag follows each.
JUMP_KEYS = "alone ", "lawless ", "was ", "error "


def find_implausible(context: DetectorContext, readings: TagTable) -> Array:
    """Where each input tag is contradicted, with one row per step and one column per tag."""
    columns = context.inputs.columns
    implausible = np.zeros((len(readings), len(columns)), dtype=bool)
    checks = _suspect_gases, _suspect_uptakes, _suspect_rods, _suspect_water_meters, suspect_blast_tags
    for tag, suspect in chain.from_iterable(check(context, readings) for check in checks):
        if np.count_nonzero(suspect) and tag in columns:
            implausible[:, columns[tag]] |= suspect
    return implausible


def _suspect_gases(context: DetectorContext, readings: TagTable) -> Suspects:
    """Check the sum of CO and CO₂. The furnace trades one for the other, so only a faulty analyser moves it far.

    One instrument gives all three gases, so they fail together.
    """
    limits = context.parameters.sensors
    if oxides := [tag for tag in CARBON_OXIDES if tag in readings]:
        share = readings.stack(oxides).sum(axis=1) / sum(map(readings.usual, oxides))
        band = limits.oxides_share * (limits.wide_factor if len(oxides) == 1 else 1)
        jumped = np.abs(share - context.memory.lagged("oxides", share)) > band / limits.wide_factor
        yield from dict.fromkeys(GAS_ANALYSIS, (np.abs(share - 1) > band) | jumped).items()


def _suspect_uptakes(context: DetectorContext, readings: TagTable) -> Suspects:
    """Check each uptake against two or more others. They share one gas, so even a channel under one warms the rest."""
    limits = context.parameters.sensors
    uptakes = readings.members("top_temperature")
    if len(uptakes) > 2:
        values = readings.stack(uptakes)
        levels = values - [readings.usual(tag) for tag in uptakes]
        # A jump must still be remembered when its notice is due.
        span = context.steps_in(limits.uptake_memory, fewest=round(limits.wide_factor * limits.notice_steps))
        moves = levels - context.memory.ewma("uptakes", or_zero(levels), span)
        others = _mean_of_others(moves)
        alone = (np.abs(moves - others) > limits.uptake_k) & (np.abs(others) < limits.support_share * np.abs(moves))
        cold = values < limits.mismatch_share * _mean_of_others(values)
        wrong = alone | (cold & (moves < -np.abs(others)))
        gap = np.abs(levels - _mean_of_others(levels))
        tolerance = limits.mismatch_share * limits.uptake_k
        with context.memory.by_tag(["alone"], uptakes) as memory:
            suspect = memory.latched("alone", wrong & (gap > tolerance), gap < tolerance)
        yield from zip(uptakes, suspect.T, strict=True)


def _suspect_rods(context: DetectorContext, readings: TagTable) -> Suspects:
    """Find a rod that is parked or has run out, while the others find the stock where it should be."""
    limits = context.parameters.sensors
    rods = readings.members("stockline")
    if len(rods) > 1:
        steps = context.steps_in(context.parameters.signs.charging_cycle)
        medians = [context.memory.rolling_median(f"rod {tag}", readings[tag], steps) for tag in rods]
        moves = side_by_side(*medians) - [readings.usual(tag) for tag in rods]
        sizes = np.abs(moves)
        suspect = (sizes > limits.rod_m) & (np.abs(_mean_of_others(moves)) < limits.mismatch_share * sizes)
        yield from zip(rods, suspect.T, strict=True)


def _suspect_water_meters(context: DetectorContext, readings: TagTable) -> Suspects:
    """Find a loss of cooling water that is too large for any leak. The meter that has moved further is wrong."""
    supplied = readings.share("soft_water_flow")
    returned = readings.share("soft_water_return_flow")
    disagree = np.abs(supplied - returned) > context.parameters.sensors.mismatch_share
    supply_moved = np.abs(supplied - 1) > np.abs(returned - 1)
    yield "soft_water_flow", disagree & supply_moved
    yield "soft_water_return_flow", disagree & ~supply_moved


def _mean_of_others(table: Array) -> Array:
    """For each column, the mean of the other columns."""
    return mean_known(table[:, _other_columns(table.shape[1])])


@cache
def _other_columns(count: int) -> Array:
    return np.array([[other for other in range(count) if other != column] for column in range(count)])
