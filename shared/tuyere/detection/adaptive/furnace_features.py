"""Working out a furnace's signs from whichever tags are good, net of what operators have set.

So a change of wind or coal is no deviation, and a redundant tag is a spare and never a second vote.
"""

from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tuyere.detection.adaptive.readings import (
    FLOW_EXPONENT,
    Readings,
    first_known,
    friction,
    log_ratio,
    mean_known,
    pressure_behind,
)
from tuyere.detection.inputs import InputSpec
from tuyere.detection.memory import Memory
from tuyere.detection.parameters import Parameters
from tuyere.durations import HOUR, MINUTE
from tuyere.models.modelfile import Array
from tuyere.plant.formulas import WATER_MJ_M3_K

# The flow is divided by, so it is kept above this share of its usual level.
_LEAST_FLOW = 0.05


class Measure(NamedTuple):
    """A sign in its own unit, and the part of it that the present settings account for.

    If that follows the wind, `trained` is the part that the settings in training account for.
    """

    actual: Array
    reference: Array | float = 0.0
    trained: Array | float = np.nan


def measure(memory: Memory, intake: InputSpec, parameters: Parameters, readings: Readings) -> dict[str, Measure]:
    """Every furnace sign. One that the plant's tags cannot give is NaN."""
    return _Measuring(memory, intake, parameters, readings).signs()


def as_read(r: Readings) -> dict[str, Array]:
    """The signs that one step's readings give, with nothing assumed. `measure` goes on without a pressure."""
    uptakes = r.stack(r.members("top_temperature"))
    spread = np.fmax.reduce(uptakes, axis=1) - np.fmin.reduce(uptakes, axis=1)
    warming = r["soft_water_outlet_temperature"] - r["soft_water_inlet_temperature"]
    return {
        "pressure_drop": _drop(r["blast_pressure"] - r["top_pressure"], lambda tag: r[tag]),
        **{tag: r[tag] for tag in ("blast_pressure", "blast_volume", "top_pressure")},
        "top_temperature": mean_known(uptakes),
        "top_temperature_spread": np.where((~np.isnan(uptakes)).sum(axis=1) > 1, spread, np.nan),
        "gas_utilisation": first_known(100 * r["top_co2"] / (r["top_co"] + r["top_co2"]), r["gas_utilisation"]),
        "heat_load": r["heat_load"] if "heat_load" in r else WATER_MJ_M3_K * r["soft_water_flow"] * warming,
        "stockline": mean_known(r.stack(r.members("stockline"))),
        "top_h2": r["top_h2"],
        "soft_water_loss": r["soft_water_flow"] - r["soft_water_return_flow"],
    }


def unreported(deadbands: Readings) -> dict[str, Array]:
    """How far a historian's deadbands alone can move the signs that are small differences of large readings."""
    flows = deadbands.stack(["soft_water_flow", "soft_water_return_flow"])
    return {"soft_water_loss": np.nansum(flows, axis=1)}


def has_coal(tags: Container[str]) -> bool:
    """Whether hydrogen can be seen net of the coal that brings most of it."""
    return "coal_injection" in tags and "blast_volume" in tags


def can_follow_rods(intake: InputSpec, parameters: Parameters) -> bool:
    return intake.step <= parameters.signs.rod_step


@dataclass(frozen=True)
class _Measuring:
    memory: Memory
    intake: InputSpec
    parameters: Parameters
    readings: Readings

    def signs(self) -> dict[str, Measure]:
        r = self.readings
        wind = self._or_recent("wind", r["blast_volume"], r.usual("blast_volume"))
        flow = self._flow(wind)
        read = as_read(r)
        return {
            **{name: Measure(values) for name, values in read.items()},
            **self._pressures(flow),
            "heat_load": Measure(read["heat_load"], 1),
            "rod_travel": Measure(self._rod_travel(r.stack(r.members("stockline"))), flow, 1),
            "top_h2": self._net_of_coal(read["top_h2"], wind) if has_coal(r) else Measure(read["top_h2"]),
        }

    def _or_recent(self, name: str, values: Array, usual: float) -> Array:
        """The values, or while they are unknown, their average before that."""
        span = self.intake.steps_in(self.parameters.signs.stand_in_memory)
        recent, _ = self.memory.ewma_of_known(f"lately {name}", values, span)
        return first_known(values, recent, usual)

    def _flow(self, wind: Array) -> Array:
        """Wind and oxygen together, as a share of their usual level."""
        r = self.readings
        oxygen = first_known(self._or_recent("oxygen", r["oxygen_flow"], r.usual("oxygen_flow")), 0)
        usual = r.usual("blast_volume") + np.nan_to_num(r.usual("oxygen_flow")) * (MINUTE / HOUR)
        return np.asarray(np.maximum(first_known((wind + oxygen * (MINUTE / HOUR)) / usual, 1), _LEAST_FLOW))

    def _pressures(self, flow: Array) -> dict[str, Measure]:
        """The pressure drop, or for a plant that cannot give it, the blast pressure."""
        r = self.readings
        hot = self._hot_blast_pressure()
        top = self._or_recent("top", r["top_pressure"], r.usual("top_pressure"))
        guessed = self._is_guessed("blast_volume", "top_pressure") | self._is_guessed("top_pressure", "blast_volume")
        drop = np.where(guessed, np.nan, _drop(hot - top, lambda tag: r[tag]))

        usual_hot = first_known(r.usual("blast_pressure"), r.usual("cold_blast_pressure"))
        usual_top = r.usual("top_pressure")
        usual_drop = _drop(usual_hot - usual_top, lambda tag: np.asarray(r.usual(tag)))
        by_law = pressure_behind(top, friction(usual_top + usual_drop, usual_top) * flow**FLOW_EXPONENT) - top
        by_flow = usual_drop * flow**self.parameters.wind.drop_exponent
        return {
            "pressure_drop": Measure(drop, first_known(by_law, by_flow), usual_drop),
            "blast_pressure": Measure(np.where(np.isnan(usual_drop), hot, np.nan), usual_hot * flow, usual_hot),
        }

    def _hot_blast_pressure(self) -> Array:
        r = self.readings
        usual_loss = r.usual("cold_blast_pressure") - r.usual("blast_pressure")
        stove_loss = self._or_recent("stoves", r["cold_blast_pressure"] - r["blast_pressure"], usual_loss)
        return first_known(r["blast_pressure"], r["cold_blast_pressure"] - first_known(stove_loss, 0))

    def _is_guessed(self, tag: str, other: str) -> Array:
        """Wind and top pressure are cut together. When one is cut and the other is lost, the law cannot be used."""
        r = self.readings
        lost = np.isnan(r[tag])
        before = self._or_recent(f"before {tag} was lost", np.where(lost, np.nan, r[other]), r.usual(other))
        moved = np.abs(log_ratio(r[other], before)) > self.parameters.sensors.blast_jump
        return np.asarray(lost & (tag in r) & moved)

    def _net_of_coal(self, measured: Array, wind: Array) -> Measure:
        """More coal explains more hydrogen. The formula is too rough to make a leak out of a cut in coal."""
        r = self.readings
        from_coal = self.parameters.signs.hydrogen_from_coal
        hydrogen = from_coal * r["coal_injection"] / np.maximum(wind, 1)
        usual = from_coal * r.usual("coal_injection") / r.usual("blast_volume")
        span = self.intake.steps_in(self.parameters.signs.leak_memory)
        lately = self.memory.ewma("hydrogen from coal", first_known(hydrogen, usual), span, start=usual)
        return Measure(measured, np.maximum(hydrogen, lately), usual)

    def _rod_travel(self, rods: Array) -> Array:
        """The range that the liveliest rod has covered lately. Slow data cannot show it."""
        steps = self.intake.steps_in(self.parameters.signs.charging_cycle)
        ranges = [
            self.memory.rolling(f"deepest {number}", rod, steps, "max")
            - self.memory.rolling(f"highest {number}", rod, steps, "min")
            for number, rod in enumerate(rods.T)
        ]
        seen = self.memory.run_length("rods seen", ~np.isnan(mean_known(rods))) >= steps
        return np.where(seen & can_follow_rods(self.intake, self.parameters), np.fmax.reduce(ranges), np.nan)


def _drop(direct: Array, value: Callable[[str], Array]) -> Array:
    parts = value("upper_pressure_drop") + value("lower_pressure_drop")
    by_permeability = value("blast_volume") / np.maximum(value("permeability"), 1e-6)
    return first_known(direct, value("pressure_drop"), parts, by_permeability)
