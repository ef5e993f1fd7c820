"""The furnace from second to second: the true value of everything that has an instrument on it."""

import numpy as np

from tuyere.plant.blast import OFF_BLAST_SHARE
from tuyere.plant.formulas import ATMOSPHERE_KPA, WATER_MJ_M3_K, enriched_blast, utilisation_coefficient
from tuyere.simulation import operation as usual
from tuyere.simulation.charging import DUMPS_PER_CHARGE, LAYER_M, Charging
from tuyere.simulation.heat import heat_and_daily_iron
from tuyere.simulation.operation import Operation
from tuyere.simulation.routine import hearth_level, purge, stove_cycle
from tuyere.simulation.times import DAY, HOUR, MINUTE, Floats
from tuyere.simulation.upsets import Effect

_PRESSURE_DROP_KPA = 168.0
_STOCKLINE_M = 1.3
# A channel opens on one side, under one uptake more than the others.
_CHANNEL_SHARES = (1.0, 0.45, 0.1, 0.3)


class FurnaceProcess:
    """The furnace at the ascending times `t`, which must not be empty."""

    def __init__(self, operation: Operation, charging: Charging, t: Floats) -> None:
        drifts = operation.drifts
        upsets = operation.upsets
        self._t = t
        self._noise = drifts.noise
        self._charging = charging
        self._effect = {effect: upsets.at(effect, t) for effect in Effect}
        self._plan = operation.set_points(t)
        self._wind = upsets.wind(t)
        self._heat, self._iron_last_day = heat_and_daily_iron(operation, t)
        self._filling, self._stove_heat = stove_cycle(self._noise, t)
        self._fines = drifts.fines(t)
        self._reducibility = drifts.reducibility(t)
        self._wall_flow = drifts.wall_flow(t)
        self._dumps = DUMPS_PER_CHARGE * charging.count(t)
        self._descent = charging.descent(t)
        # Coal and oxygen come off before the wind does: on a weak blast the coal would not burn.
        injection = np.interp(self._wind, [0.5, 1], [0, 1])
        self._blowing = np.interp(self._wind, [0, OFF_BLAST_SHARE], [0, 1])
        self.off_blast = self._wind < OFF_BLAST_SHARE
        self._oxygen = self._plan.oxygen * injection * (1 + 0.006 * self._drift("oxygen main", 15 * MINUTE))
        self._coal = self._plan.coal * injection * (1 + 0.015 * self._drift("coal feed", 25 * MINUTE, 90))
        # High is warm and humid, and low is cold and dry.
        self._weather = 0.7 * self._drift("weather", 2 * DAY, 8 * HOUR) + np.sin(2 * np.pi * t / DAY)
        self._resistance = self._burden_resistance()
        self._blown = self._blower_flow()

    def values(self) -> dict[str, Floats]:
        """Return the values by tag, without those that a control system calculates from other tags."""
        return self._blast() | self._pressures() | self._top_gas() | self._top() | self._cooling() | self._production()

    def _drift(self, name: str, *scales: float) -> Floats:
        return self._noise.drift(name, self._t, *scales)

    def _burden_resistance(self) -> Floats:
        """Return the logarithm of the burden's resistance over the usual. A hot or full hearth adds to it."""
        slow = 0.035 * self._fines - 0.012 * self._wall_flow + 0.012 * self._heat
        settling = 0.008 * self._drift("settling", 20 * MINUTE, 4 * MINUTE, 30)
        return slow + settling + 0.012 * hearth_level(self._noise, self._t)

    def _blower_flow(self) -> Floats:
        """Return the Nm³/min from the blower, which gives a little less against a tight burden."""
        upset = np.exp(-0.08 * self._effect[Effect.CHOKE] + 0.015 * self._effect[Effect.CHANNEL])
        hunting = 0.003 * self._drift("blower", 6 * MINUTE, 40)
        return self._plan.wind * self._wind * (upset + hunting - 0.06 * self._resistance)

    def _since_dump(self, shares: list[float], values: list[float]) -> Floats:
        """Return a shape that repeats with each dump, given at shares of the time between dumps."""
        return np.interp(self._dumps % 1, shares, values)

    def _blast(self) -> dict[str, Floats]:
        hot = self._plan.blast_temperature + self._blowing * self._stove_heat
        return {
            # The meter is ahead of the stoves, so it reads high while one is filling.
            "blast_volume": self._blown * (1 + 0.35 * self._filling),
            "blast_temperature": hot * np.interp(self._wind, [0, 0.4, 1], [0.5, 0.82, 1]),
            "cold_blast_temperature": 40 + 170 * self._blown / usual.WIND + 4 * self._weather,
            "oxygen_flow": self._oxygen,
            "coal_injection": self._coal,
        }

    def _pressures(self) -> dict[str, Floats]:
        choke = self._effect[Effect.CHOKE]
        channel = self._effect[Effect.CHANNEL]
        surge = self._effect[Effect.SURGE]
        flow = enriched_blast(self._blown * (1 - self._filling), self._oxygen) / enriched_blast(
            usual.WIND, usual.OXYGEN
        )
        equalising = self._descent * self._since_dump([0, 0.06, 0.16, 0.3, 1], [0, -2.5, 1.5, 0, 0])
        unrest = (0.5 + 1.5 * channel) * self._drift("top pressure control", 2 * MINUTE, 20)
        upset = 28 * surge + 4 * channel - 3 * choke - 25 * self._filling
        share_held = np.interp(self._wind, [0, 0.4, 1], [0, 0.2, 1])
        top = share_held * (self._plan.top_pressure + equalising + unrest + upset)

        # Gas is compressible, so it is the squares of the absolute pressures that differ by the friction.
        usual_top = usual.TOP_PRESSURE + ATMOSPHERE_KPA
        usual_friction = (usual_top + _PRESSURE_DROP_KPA) ** 2 - usual_top**2
        upsets = 0.42 * choke - 0.27 * channel - 0.2 * surge - 0.025 * self._effect[Effect.STOCK_LOW]
        friction = usual_friction * flow**1.7 * np.exp(self._resistance + upsets)
        drop = np.sqrt((top + ATMOSPHERE_KPA) ** 2 + friction) - ATMOSPHERE_KPA - top
        zone = 0.012 * self._drift("cohesive zone", 14 * HOUR, 2 * HOUR)
        upper = 0.27 + zone + 0.005 * self._fines - 0.004 * self._heat - 0.04 * np.tanh(choke)
        return {
            "top_pressure": top,
            "blast_pressure": top + drop,
            "cold_blast_pressure": top + drop + 16 * (self._blown / usual.WIND) ** 2,
            "upper_pressure_drop": upper * drop,
        }

    def _top_gas(self) -> dict[str, Floats]:
        slow = 0.9 * self._reducibility - 0.4 * self._wall_flow + 0.25 * self._drift("gas", 20 * MINUTE, 3 * MINUTE)
        upsets = 7 * self._effect[Effect.CHANNEL] + 1.2 * self._effect[Effect.STOCK_LOW]
        fresh_ore = 0.3 * np.sin(2 * np.pi * self._dumps / DUMPS_PER_CHARGE)
        utilisation = np.maximum(48 + slow + fresh_ore - upsets - 4 * (1 - self._descent), 15) / 100
        # Oxygen displaces nitrogen.
        oxides = 41 + 4.5 * self._oxygen / usual.OXYGEN + 0.25 * self._drift("analyser", DAY, 3 * HOUR)
        moisture = 0.09 * self._weather + 0.08 * self._drift("coal volatiles", DAY, 3 * HOUR, 10 * MINUTE)
        hydrogen = 0.9 + 2 * self._coal / usual.COAL + moisture + 1.3 * self._effect[Effect.LEAK]
        cells = {
            "top_co": (oxides * (1 - utilisation), 0),
            "top_co2": (oxides * utilisation, 8),
            "top_h2": (hydrogen, 15),
        }
        return {
            tag: share * self._blowing * (1 - 0.6 * purge(self._noise, self._t, lag))
            for tag, (share, lag) in cells.items()
        }

    def _top(self) -> dict[str, Floats]:
        low = self._effect[Effect.STOCK_LOW]
        channel = self._effect[Effect.CHANNEL]
        slow = 9 * self._wall_flow - 6 * self._reducibility + 4 * self._heat
        wet_burden = 11 * self._drift("burden moisture", 10 * HOUR, 50 * MINUTE, 12 * MINUTE)
        quench = self._descent * self._since_dump([0, 0.3, 1], [14, -14, 14])
        # With no cold burden coming in, the top heats up for as long as the wind is on.
        upsets = 55 * low + 110 * self._effect[Effect.SURGE] + 45 * (self._wind - self._descent)
        gas = 90 + self._wind * (105 + slow + wet_burden + upsets) + quench
        values = {}
        for number, share in enumerate(_CHANNEL_SHARES, 1):
            side = 9 * self._drift(f"uptake {number}", 3 * DAY, 4 * HOUR, 8 * MINUTE)
            flare = 260 * share * channel * (1 + 0.15 * self._drift(f"flare {number}", 2 * MINUTE))
            values[f"top_temperature_{number}"] = gas + self._wind * (side + flare)

        depth = _STOCKLINE_M + LAYER_M * self._since_dump([0, 0.15, 1], [1, 0, 1])
        for number, share in enumerate((1.0, 0.85), 1):
            # This varies with the dumps, not with time, so that a rod on a stalled burden stands still.
            tilt = 0.045 * self._noise.drift(f"rod {number}", self._dumps, 150, 2)
            values[f"stockline_{number}"] = depth + tilt + share * low
        return values

    def _cooling(self) -> dict[str, Floats]:
        flow = 4200 + 25 * self._drift("pumps", 2 * DAY, 3 * HOUR, 5 * MINUTE)
        scabs = 0.04 * self._drift("scabs", 8 * HOUR, 40 * MINUTE)
        wall = 0.1 * self._wall_flow + 0.02 * self._heat + scabs + 0.25 * self._effect[Effect.CHANNEL]
        load = 85_000 * np.exp(wall) * (0.35 + 0.65 * self._wind)
        inlet = 38 + 0.6 * self._weather + 0.4 * self._drift("cooling tower", 5 * HOUR)
        meter_error = 3 * self._drift("return meter", DAY, HOUR)
        return {
            "soft_water_flow": flow,
            "soft_water_return_flow": flow + meter_error - 30 * self._effect[Effect.LEAK],
            "soft_water_inlet_temperature": inlet,
            "soft_water_outlet_temperature": inlet + load / (WATER_MJ_M3_K * flow),
        }

    def _production(self) -> dict[str, Floats]:
        # A hang costs more iron than wind, so it must not improve the figures per ton.
        rate = self._wind * self._charging.relative_rate(self._t) * np.exp(-0.2 * self._effect[Effect.CHOKE])
        return {
            "theoretical_iron": rate * self._plan.iron,
            "coke_consumption": rate * self._plan.iron * self._plan.coke_rate / 1000,
            "scrap_addition": rate * self._plan.scrap,
            "utilisation_coefficient": utilisation_coefficient(self._iron_last_day, usual.VOLUME_M3),
        }
