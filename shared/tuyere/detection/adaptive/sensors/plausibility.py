"""Furnace readings that their neighbours contradict. One that they bear out is the process, however extreme."""

from collections.abc import Iterator

import numpy as np

from tuyere.detection.adaptive.blast_check import blast_doubts
from tuyere.detection.adaptive.readings import Readings, mean_known
from tuyere.detection.inputs import InputSpec
from tuyere.detection.memory import Memory
from tuyere.detection.parameters import Parameters
from tuyere.detection.parameters.sensors import SensorParameters
from tuyere.models.modelfile import Array

GAS_ANALYSIS = ("top_co", "top_co2", "top_h2")
# In memory, each with a tag after it: what is remembered of a sensor that jumped, and that no later reading shows.
LATCHES = "alone ", "lawless ", "was ", "error "

Doubts = Iterator[tuple[str, Array]]


def implausible(memory: Memory, intake: InputSpec, parameters: Parameters, readings: Readings) -> Doubts:
    """Tags, each with the steps in which it cannot be believed."""
    yield from _analyser(memory, parameters.sensors, readings)
    yield from _uptakes(memory, intake, parameters.sensors, readings)
    yield from _rods(memory, intake, parameters, readings)
    yield from _water(parameters.sensors, readings)
    yield from blast_doubts(memory, intake, parameters, readings)


def _analyser(memory: Memory, limits: SensorParameters, r: Readings) -> Doubts:
    """The furnace trades CO for CO₂, so only air in the sample line or a failed cell moves their sum far.

    One instrument gives all three gases, so they fail together.
    """
    oxides = [tag for tag in GAS_ANALYSIS[:2] if tag in r]
    if oxides:
        share = r.stack(oxides).sum(axis=1) / sum(map(r.usual, oxides))
        band = limits.oxides_share * (limits.wide_factor if len(oxides) == 1 else 1)
        off = (np.abs(share - 1) > band) | (np.abs(share - memory.lagged("oxides", share)) > band / limits.wide_factor)
        yield from ((tag, off) for tag in GAS_ANALYSIS)


def _uptakes(memory: Memory, intake: InputSpec, limits: SensorParameters, r: Readings) -> Doubts:
    """The uptakes share one gas, so even a channel under one of them warms the others. It takes two to outvote one."""
    uptakes = r.members("top_temperature")
    if len(uptakes) > 2:
        values = r.stack(uptakes)
        levels = values - [r.usual(tag) for tag in uptakes]
        # A jump must still be remembered when its notice is due.
        span = intake.steps_in(limits.uptake_memory, fewest=round(limits.wide_factor * limits.notice_steps))
        moves = levels - memory.ewma("uptakes", np.nan_to_num(levels), span)
        for column, tag in enumerate(uptakes):
            own = moves[:, column]
            others = _mean_of_others(moves, column)
            alone = (np.abs(own - others) > limits.uptake_k) & (np.abs(others) < limits.support_share * np.abs(own))
            cold = r[tag] < limits.mismatch_share * _mean_of_others(values, column)
            wrong = alone | (cold & (own < -np.abs(others)))
            apart = np.abs(levels[:, column] - _mean_of_others(levels, column))
            in_line = limits.mismatch_share * limits.uptake_k
            yield tag, memory.latched(f"alone {tag}", wrong & (apart > in_line), apart < in_line)


def _rods(memory: Memory, intake: InputSpec, parameters: Parameters, r: Readings) -> Doubts:
    """A rod that hangs parked or has run out, while the others find the stock where it should be."""
    limits = parameters.sensors
    rods = r.members("stockline")
    if len(rods) > 1:
        steps = intake.steps_in(parameters.signs.charging_cycle)
        moves = np.column_stack([memory.rolling(f"rod {tag}", r[tag], steps, "median") - r.usual(tag) for tag in rods])
        for column, tag in enumerate(rods):
            own = np.abs(moves[:, column])
            yield tag, (own > limits.rod_m) & (np.abs(_mean_of_others(moves, column)) < limits.mismatch_share * own)


def _water(limits: SensorParameters, r: Readings) -> Doubts:
    """No leak takes so much of the cooling water. The meter that has moved further is wrong."""
    supplied = r.share("soft_water_flow")
    returned = r.share("soft_water_return_flow")
    apart = np.abs(supplied - returned) > limits.mismatch_share
    supply_moved = np.abs(supplied - 1) > np.abs(returned - 1)
    yield "soft_water_flow", apart & supply_moved
    yield "soft_water_return_flow", apart & ~supply_moved


def _mean_of_others(table: Array, column: int) -> Array:
    return mean_known(np.delete(table, column, axis=1))
