"""What changes over hours: the raw materials, the operators' set points, and the hearth's heat."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tuyere.plant.formulas import AIR_OXYGEN, Constants
from tuyere.simulation.noise import Noise
from tuyere.simulation.routine import Schedule
from tuyere.simulation.times import DAY, HOUR, MINUTE, Floats, time_grid
from tuyere.simulation.upsets import Effect, Upsets

VOLUME_M3 = 3200.0
TUYERES = 32
TUYERE_AREA_M2 = 0.4
CONSTANTS = Constants(volume_m3=VOLUME_M3, tuyeres=TUYERES, tuyere_area_m2=TUYERE_AREA_M2)

# The usual operating point, in each tag's unit.
WIND = 5600.0
OXYGEN = 18_000.0
BLAST_TEMPERATURE = 1190.0
TOP_PRESSURE = 230.0
COAL = 50.0
IRON = 320.0
COKE_RATE = 350.0
SCRAP = 10.0

_STEP = 10 * MINUTE
_AGES = np.arange(0, DAY, _STEP)


@dataclass(frozen=True)
class Drifts:
    """The slow causes that no instrument reads. Each has zero mean and unit variance."""

    noise: Noise

    def demand(self, t: Floats) -> Floats:
        """How much iron the steel plant wants."""
        return self.noise.drift("demand", t, 2 * DAY, 14 * HOUR)

    def fines(self, t: Floats) -> Floats:
        """Dust and weak coke, which make the burden less permeable."""
        return self.noise.drift("fines", t, 1.5 * DAY, 9 * HOUR, 2 * HOUR)

    def reducibility(self, t: Floats) -> Floats:
        """How readily the ore gives its oxygen to the gas."""
        return self.noise.drift("reducibility", t, 1.3 * DAY, 7 * HOUR, 2 * HOUR)

    def wall_flow(self, t: Floats) -> Floats:
        """How much of the gas rises along the wall and not the centre."""
        return self.noise.drift("wall flow", t, DAY, 5 * HOUR, HOUR)

    def coke_quality(self, t: Floats) -> Floats:
        """Heat that comes with less ash and moisture in the coke."""
        return self.noise.drift("coke quality", t, DAY, 6 * HOUR)


@dataclass(frozen=True)
class SetPoints:
    """The set points, and the iron that they make at full wind."""

    wind: Floats
    oxygen: Floats
    blast_temperature: Floats
    top_pressure: Floats
    coal: Floats
    coke_rate: Floats
    scrap: Floats

    @property
    def iron(self) -> Floats:
        """The t/h of iron. Oxygen burns the coke that makes room for ore, and scrap needs only melting."""
        relative_oxygen = (AIR_OXYGEN * self.wind + self.oxygen / 60) / (AIR_OXYGEN * WIND + OXYGEN / 60)
        return (IRON - SCRAP) * relative_oxygen + self.scrap


def set_points(drifts: Drifts, t: Floats) -> SetPoints:
    """Return the set points. Every few hours the operators move each one towards a target, in round steps."""
    noise = drifts.noise

    def stepped(name: str, period: float, increment: float, target: Callable[[Floats], Floats]) -> Floats:
        numbers, starts = Schedule(name, period, 0.8).around(noise, t)
        levels = increment * np.round(target(starts) / increment + noise.normal(f"{name} whim", numbers))
        times = np.column_stack([starts, starts + 2 * MINUTE]).ravel()
        return np.interp(t, times[1:], np.repeat(levels, 2)[:-1])

    def coal_for_coke(at: Floats) -> Floats:
        return noise.drift("coal for coke", at, 2.5 * DAY)

    def coal(at: Floats) -> Floats:
        # Poor coke shows only in the metal, so the operators react hours late.
        trim = -0.7 * drifts.coke_quality(at - 5 * HOUR)
        return COAL + 1.3 * drifts.demand(at) + 2.2 * coal_for_coke(at) + trim

    def blast_temperature(at: Floats) -> Floats:
        return BLAST_TEMPERATURE + 14 * noise.drift("stove gas", at, 1.5 * DAY)

    return SetPoints(
        wind=stepped("wind", 3.7 * HOUR, 25, lambda at: WIND + 90 * drifts.demand(at) - 45 * drifts.fines(at)),
        oxygen=stepped("oxygen", 5.3 * HOUR, 500, lambda at: OXYGEN + 1100 * drifts.demand(at)),
        blast_temperature=stepped("blast temperature", 4.7 * HOUR, 10, blast_temperature),
        top_pressure=stepped("top pressure", 9.1 * HOUR, 2, lambda at: TOP_PRESSURE + 3 * drifts.demand(at)),
        coal=stepped("coal", 2.9 * HOUR, 1, coal),
        coke_rate=stepped("coke rate", 7.9 * HOUR, 2, lambda at: COKE_RATE - 6 * coal_for_coke(at)),
        scrap=stepped("scrap", 11.3 * HOUR, 1, lambda at: SCRAP + 1.5 * noise.drift("scrap", at, 2 * DAY)),
    )


def heat_and_daily_iron(drifts: Drifts, upsets: Upsets, t: Floats) -> tuple[Floats, Floats]:
    """Return the hearth's thermal state, and the tonnes of iron made in the last 24 hours.

    The thermal state has about zero mean and unit variance in normal running.
    """
    past = time_grid(t[0] - DAY - _STEP, t[-1], _STEP)
    planned = set_points(drifts, past)
    wind = upsets.wind(past)

    def weighted(history: Floats, weights: Floats) -> Floats:
        # One step late, so that interpolation never reaches into the future.
        return np.interp(t, past[len(weights) - 1 :] + _STEP, np.convolve(history, weights, "valid"))

    def lagged(cause: Floats, mean_lag: float) -> Floats:
        response = _AGES**2 * np.exp(-3 * _AGES / mean_lag)
        return weighted(cause, response / response.sum())

    # Each cause is converted to its equivalent in kg of coke per tonne of iron.
    blast = 0.2 * (planned.blast_temperature - BLAST_TEMPERATURE)
    losses = 12 * upsets.at(Effect.LEAK, past) + 25 * upsets.at(Effect.CHANNEL, past) + 14 * (1 - wind)
    coal = 900 * (planned.coal / planned.iron - COAL / IRON)
    shaft = 3 * drifts.reducibility(past) - 1.2 * drifts.wall_flow(past)
    coke = planned.coke_rate - COKE_RATE + 3.5 * drifts.coke_quality(past)
    fuel = lagged(blast - losses, 2.5 * HOUR) + lagged(coal + shaft, 4 * HOUR) + lagged(coke, 6 * HOUR)
    heat = fuel / 6 + upsets.at(Effect.HEAT, t)
    return heat, weighted(planned.iron * wind, np.full(len(_AGES), _STEP / HOUR))
