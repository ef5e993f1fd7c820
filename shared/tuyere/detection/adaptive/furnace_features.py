"""Calculating the built-in furnace features from whichever tags are good, net of what operators have set.

So a change of wind or coal is no deviation, and a redundant tag is a spare that never counts twice.
"""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tuyere.detection.adaptive.context import DetectorContext
from tuyere.detection.adaptive.gas_law import FLOW_EXPONENT, friction, upstream_pressure
from tuyere.detection.adaptive.tag_table import TagTable
from tuyere.detection.arithmetic import all_in_row, first_known, log_ratio, mean_known, or_zero
from tuyere.durations import HOUR, MINUTE
from tuyere.models.modelfile import Array

# The flow is a divisor, so it is kept above this share of its usual level.
_MIN_FLOW = 0.05


class FeatureValues(NamedTuple):
    actual: Array  # in the feature's own unit
    reference: Array | float = 0.0  # the part of it that the present settings account for
    trained_reference: Array | float = np.nan  # the same for the settings in training, if it follows the wind


def measured_features(readings: TagTable) -> dict[str, Array]:
    """The features that each step's own readings give, with no missing tag estimated."""
    uptakes = readings.stack(readings.members("top_temperature"))
    spread = np.fmax.reduce(uptakes, axis=1) - np.fmin.reduce(uptakes, axis=1)
    return {
        "pressure_drop": _pressure_drop(readings.derive("pressure_drop"), readings.__getitem__),
        **{tag: readings[tag] for tag in ("blast_pressure", "blast_volume", "top_pressure", "top_h2")},
        "top_temperature": mean_known(uptakes),
        "top_temperature_spread": np.where((~np.isnan(uptakes)).sum(axis=1) > 1, spread, np.nan),
        "gas_utilisation": first_known(readings.derive("gas_utilisation"), readings["gas_utilisation"]),
        "heat_load": readings["heat_load"] if "heat_load" in readings else readings.derive("heat_load"),
        "stockline": mean_known(readings.stack(readings.members("stockline"))),
        "soft_water_loss": readings["soft_water_flow"] - readings["soft_water_return_flow"],
    }


def has_coal(tags: Container[str]) -> bool:
    """Whether hydrogen can be seen net of the coal that brings most of it."""
    return "coal_injection" in tags and "blast_volume" in tags


def can_follow_rods(context: DetectorContext) -> bool:
    return context.inputs.step <= context.parameters.signs.rod_step


@dataclass(frozen=True)
class FurnaceFeatureCalculator:
    context: DetectorContext
    readings: TagTable

    def calculate(self, measured: Mapping[str, Array]) -> dict[str, FeatureValues]:
        """Every furnace feature, with a missing wind or pressure estimated. One that the tags cannot give is NaN."""
        wind = self._or_recent("wind", self.readings["blast_volume"], self.readings.usual("blast_volume"))
        flow = self._flow(wind)
        return {
            **{name: FeatureValues(values) for name, values in measured.items()},
            **self._pressures(flow),
            "heat_load": FeatureValues(measured["heat_load"], 1),
            "rod_travel": FeatureValues(self._rod_travel(), flow, 1),
            "top_h2": self._hydrogen(wind) if has_coal(self.readings) else FeatureValues(measured["top_h2"]),
        }

    def _or_recent(self, name: str, values: Array, usual: float) -> Array:
        """The values, or while they are unknown, their average before that."""
        span = self.context.steps_in(self.context.parameters.signs.stand_in_memory)
        recent, _ = self.context.memory.ewma_of_known(f"lately {name}", values, span)
        return first_known(values, recent, usual)

    def _flow(self, wind: Array) -> Array:
        """Wind and oxygen together, as a share of their usual level."""
        usual_oxygen = self.readings.usual("oxygen_flow")
        oxygen = first_known(self._or_recent("oxygen", self.readings["oxygen_flow"], usual_oxygen), 0)
        usual = self.readings.usual("blast_volume") + or_zero(usual_oxygen) * (MINUTE / HOUR)
        return np.asarray(np.maximum(first_known((wind + oxygen * (MINUTE / HOUR)) / usual, 1), _MIN_FLOW))

    def _pressures(self, flow: Array) -> dict[str, FeatureValues]:
        """The pressure drop, or for a plant that cannot give it, the blast pressure."""
        readings = self.readings
        usual_top = readings.usual("top_pressure")
        hot = self._hot_blast_pressure()
        top = self._or_recent("top", readings["top_pressure"], usual_top)
        unknown = self._lost_in_cut("blast_volume", "top_pressure") | self._lost_in_cut("top_pressure", "blast_volume")
        drop = np.where(unknown, np.nan, _pressure_drop(hot - top, readings.__getitem__))

        usual_hot = first_known(readings.usual("blast_pressure"), readings.usual("cold_blast_pressure"))
        usual_drop = _pressure_drop(usual_hot - usual_top, readings.usual)
        by_gas_law = upstream_pressure(top, friction(usual_top + usual_drop, usual_top) * flow**FLOW_EXPONENT) - top
        by_flow = usual_drop * flow**self.context.parameters.wind.drop_exponent
        return {
            "pressure_drop": FeatureValues(drop, first_known(by_gas_law, by_flow), usual_drop),
            "blast_pressure": FeatureValues(np.where(np.isnan(usual_drop), hot, np.nan), usual_hot * flow, usual_hot),
        }

    def _hot_blast_pressure(self) -> Array:
        hot = self.readings["blast_pressure"]
        cold = self.readings["cold_blast_pressure"]
        usual_loss = self.readings.usual("cold_blast_pressure") - self.readings.usual("blast_pressure")
        return first_known(hot, cold - first_known(self._or_recent("stoves", cold - hot, usual_loss), 0))

    def _lost_in_cut(self, tag: str, other: str) -> Array:
        """Where a tag is lost and the other has moved since. They are cut together, so its estimate is then wrong."""
        readings = self.readings
        lost = np.isnan(readings[tag])
        until_lost = np.where(lost, np.nan, readings[other])
        before = self._or_recent(f"before {tag} was lost", until_lost, readings.usual(other))
        if not np.count_nonzero(lost):
            return np.asarray(lost)
        moved = np.abs(log_ratio(readings[other], before)) > self.context.parameters.sensors.blast_jump
        return np.asarray(lost & (tag in readings) & moved)

    def _hydrogen(self, wind: Array) -> FeatureValues:
        """Hydrogen net of the coal. The formula is rough, so a cut in coal must not look like a leak at once."""
        readings = self.readings
        parameters = self.context.parameters.signs
        from_coal = parameters.hydrogen_from_coal * readings["coal_injection"] / np.maximum(wind, 1)
        usual = parameters.hydrogen_from_coal * readings.usual("coal_injection") / readings.usual("blast_volume")
        span = self.context.steps_in(parameters.leak_memory)
        recent = self.context.memory.ewma("hydrogen from coal", first_known(from_coal, usual), span, start=usual)
        return FeatureValues(readings["top_h2"], np.maximum(from_coal, recent), usual)

    def _rod_travel(self) -> Array:
        """The widest range that any rod has covered in the last charging cycle. Slow data cannot show it."""
        memory = self.context.memory
        rods = self.readings.stack(self.readings.members("stockline"))
        steps = self.context.steps_in(self.context.parameters.signs.charging_cycle)
        ranges = [
            np.fmax.reduce(memory.recent(f"deepest {number}", rod, steps), axis=1)
            - np.fmin.reduce(memory.recent(f"highest {number}", rod, steps), axis=1)
            for number, rod in enumerate(rods.T)
        ]
        whole_cycle = memory.run_length("rods seen", ~all_in_row(np.isnan(rods))) >= steps
        return np.where(whole_cycle & can_follow_rods(self.context), np.fmax.reduce(ranges), np.nan)


def _pressure_drop(from_pressures: Array, value: Callable[[str], Array | float]) -> Array:
    """The drop from the two pressures, or else from whichever calculated tags the plant has."""
    if not np.count_nonzero(np.isnan(from_pressures)):
        return np.asarray(from_pressures)
    from_parts = value("upper_pressure_drop") + value("lower_pressure_drop")
    from_permeability = value("blast_volume") / np.maximum(value("permeability"), 1e-6)
    return first_known(from_pressures, value("pressure_drop"), from_parts, from_permeability)
