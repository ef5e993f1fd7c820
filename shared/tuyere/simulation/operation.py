"""What changes over hours: the raw materials and the operators' set points."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from tuyere.plant.balances import AIR_OXYGEN
from tuyere.plant.formulas import Constants
from tuyere.plant.levers import Lever
from tuyere.simulation.actions import Offsets
from tuyere.simulation.noise import Noise
from tuyere.simulation.response import Response
from tuyere.simulation.routine import Schedule
from tuyere.simulation.times import DAY, HOUR, MINUTE, Floats, time_grid
from tuyere.simulation.upsets import Curve, Upsets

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

# Working out the set points for this long costs little more than for an hour.
_PLANNED_AT_ONCE = 10 * DAY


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


@lru_cache(16)
def _usual_moves(drifts: Drifts, first: float, last: float) -> dict[str, Curve]:
    """Return each set point's curve. Every few hours the operators move each one towards a target, in round steps."""
    noise = drifts.noise

    def stepped(name: str, period: float, increment: float, target: Callable[[Floats], Floats]) -> Curve:
        numbers, starts = Schedule(name, period, 0.8).around(noise, np.array([first, last]))
        levels = increment * np.round(target(starts) / increment + noise.normal(f"{name} whim", numbers))
        times = np.column_stack([starts, starts + 2 * MINUTE]).ravel()
        return Curve(times[1:], np.repeat(levels, 2)[:-1])

    def coal_for_coke(at: Floats) -> Floats:
        return noise.drift("coal for coke", at, 2.5 * DAY)

    def coal(at: Floats) -> Floats:
        # Poor coke shows only in the metal, so the operators react hours late.
        trim = -0.7 * drifts.coke_quality(at - 5 * HOUR)
        return COAL + 1.3 * drifts.demand(at) + 2.2 * coal_for_coke(at) + trim

    def blast_temperature(at: Floats) -> Floats:
        return BLAST_TEMPERATURE + 14 * noise.drift("stove gas", at, 1.5 * DAY)

    return {
        "wind": stepped("wind", 3.7 * HOUR, 25, lambda at: WIND + 90 * drifts.demand(at) - 45 * drifts.fines(at)),
        "oxygen": stepped("oxygen", 5.3 * HOUR, 500, lambda at: OXYGEN + 1100 * drifts.demand(at)),
        "blast_temperature": stepped("blast temperature", 4.7 * HOUR, 10, blast_temperature),
        "top_pressure": stepped("top pressure", 9.1 * HOUR, 2, lambda at: TOP_PRESSURE + 3 * drifts.demand(at)),
        "coal": stepped("coal", 2.9 * HOUR, 1, coal),
        "coke_rate": stepped("coke rate", 7.9 * HOUR, 2, lambda at: COKE_RATE - 6 * coal_for_coke(at)),
        "scrap": stepped("scrap", 11.3 * HOUR, 1, lambda at: SCRAP + 1.5 * noise.drift("scrap", at, 2 * DAY)),
    }


@dataclass(frozen=True)
class Operation:
    """All that decides the set points and the hearth's heat."""

    drifts: Drifts
    upsets: Upsets
    offsets: Offsets
    response: Response

    def set_points(self, t: Floats) -> SetPoints:
        first, *_, last = time_grid(t[0], t[-1], _PLANNED_AT_ONCE)
        curves = _usual_moves(self.drifts, first, last)
        planned = SetPoints(**{name: np.interp(t, *curve) for name, curve in curves.items()})
        return replace(
            planned,
            wind=self.offsets.apply(Lever.WIND, planned.wind, t),
            blast_temperature=self.offsets.apply(Lever.BLAST_TEMPERATURE, planned.blast_temperature, t),
            coal=self.offsets.apply(Lever.COAL, planned.coal, t),
            coke_rate=self.offsets.apply(Lever.COKE, planned.coke_rate, t),
        )
