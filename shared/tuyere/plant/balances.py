"""The furnace's balances of nitrogen, carbon, oxygen and heat, from which `formulas` makes tags.

Flows are for a minute. Carbon is counted as the Nm³ of CO or CO₂ that it makes.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

AIR_OXYGEN = 0.21
OXYGEN_KG_NM3 = 1.429
NM3_KMOL = 22.4
CARBON_KG_NM3 = 12 / NM3_KMOL
STEAM_G_NM3 = 18_000 / NM3_KMOL

# Below this temperature coke hardly reacts, so only the heat above it is of use to the hearth.
RESERVE_ZONE_C = 900
# Heats of reaction at that temperature, from the JANAF tables, in MJ for each Nm³ of carbon.
_COMBUSTION_MJ = 113.0 / NM3_KMOL  # C + ½ O₂ → CO gives this
_WATER_GAS_MJ = 135.9 / NM3_KMOL  # C + H₂O → CO + H₂ takes this
_SOLUTION_LOSS_MJ = 169.0 / NM3_KMOL  # C + CO₂ → 2 CO takes this
_BLAST_MJ_NM3_K = 1.54e-3  # air from 900 to 1,200 °C

# What a furnace in blast can give. Outside these, the analyser is dead, purging or drawing air.
_CARBON_OUT_TO_BURNT = 1.15, 1.75
_CO2_SHARE_OF_OXIDES = 0.25, 0.65
# Hydrogen beyond the coal's comes from the blast's steam, which at 70 g/Nm³ is this share of the wind.
_MOST_STEAM = 0.087
# Every charge moves the top gas, so an analysis that stays exactly the same for this long comes from a dead analyser.
FROZEN_AFTER_US = 45 * 60_000_000
# The tags that rest on the analysis being true in itself, and not only in the ratio of its gases.
BALANCE_TAGS = frozenset({"oxygen_balance_iron", "solution_loss_carbon", "heat_index"})


class Injected(NamedTuple):
    """What enters at the tuyeres, but for carbon and steam, in Nm³/min. Each is a number or an array."""

    nitrogen: Any
    blast_oxygen: Any
    coal_oxygen: Any
    coal_hydrogen: Any

    @classmethod
    def of(cls, wind: Any, oxygen_flow: Any, purity: float, coal: Any, hydrogen: float, oxygen: float) -> Self:
        """`coal` is in t/h. `hydrogen` and `oxygen` are its shares of those, by weight."""
        blast_oxygen = AIR_OXYGEN * wind + purity * oxygen_flow / 60
        coal_oxygen = oxygen * 1000 * coal / 60 / OXYGEN_KG_NM3
        return cls(wind + oxygen_flow / 60 - blast_oxygen, blast_oxygen, coal_oxygen, hydrogen_from(coal, hydrogen))


class GasBalance(NamedTuple):
    """What the tuyeres bring and the dry top gas takes away, in Nm³/min. Each is a number or an array.

    The top gas's figures are NaN where its analysis is in doubt.
    """

    injected: Injected
    top_oxygen: Any
    top_carbon: Any
    top_hydrogen: Any

    @classmethod
    def of(cls, injected: Injected, co: Any, co2: Any, h2: Any) -> Self:
        """Find the top gas's volume from the blast's nitrogen, which passes through unchanged."""
        one_percent = injected.nitrogen / (100 - co - co2 - h2)
        carbon_ratio = one_percent * (co + co2) / (2 * injected.blast_oxygen)
        is_sound = _is_within(carbon_ratio, *_CARBON_OUT_TO_BURNT) & _is_within(co2 / (co + co2), *_CO2_SHARE_OF_OXIDES)
        is_sound &= one_percent * h2 <= injected.coal_hydrogen + _MOST_STEAM * injected.nitrogen / (1 - AIR_OXYGEN)
        one_percent = np.where(is_sound, one_percent, np.nan)
        return cls(injected, one_percent * (co / 2 + co2), one_percent * (co + co2), one_percent * h2)

    @property
    def ore_oxygen_kg(self) -> Any:
        """The oxygen taken from the ore. Hydrogen that does not reach the analyser has left as water.

        The blast's steam cancels out: its hydrogen can take away just the oxygen that it brought.
        """
        in_water = (self.injected.coal_hydrogen - self.top_hydrogen) / 2
        return OXYGEN_KG_NM3 * (self.top_oxygen + in_water - self.injected.blast_oxygen - self.injected.coal_oxygen)

    def solution_loss(self, steam: Any) -> Any:
        """Return the carbon in the top gas that no oxygen or steam from the tuyeres has burnt."""
        return self.top_carbon - 2 * (self.injected.blast_oxygen + self.injected.coal_oxygen) - steam

    def reaction_heat_mj(self, steam: Any) -> Any:
        """Return the heat of combustion, less what the steam and the solution loss take."""
        taken = _WATER_GAS_MJ * steam + _SOLUTION_LOSS_MJ * self.solution_loss(steam)
        return _COMBUSTION_MJ * 2 * self.injected.blast_oxygen - taken


def hydrogen_from(coal: Any, share: float) -> Any:
    """Return the Nm³/min of hydrogen from some t/h of coal."""
    return NM3_KMOL / 2 * share * 1000 * coal / 60


def blast_heat_mj(blast: Any, temperature: Any) -> Any:
    """Return the heat that some Nm³ of blast have above the reserve zone's temperature."""
    return _BLAST_MJ_NM3_K * blast * (temperature - RESERVE_ZONE_C)


def unchanged_since(times: NDArray[Any], co: NDArray[np.float64], co2: NDArray[np.float64]) -> NDArray[Any]:
    """Return, for each of some times in order, when the analysis last changed. NaN counts as a change.

    >>> unchanged_since(np.arange(4), np.array([24, 24, 24, 24.1]), np.array([21, 22, 22, 22])).tolist()
    [0, 1, 1, 3]
    """
    has_changed = (np.diff(co, prepend=np.nan) != 0) | (np.diff(co2, prepend=np.nan) != 0)
    return np.asarray(np.maximum.accumulate(np.where(has_changed, times, times[:1])))


def _is_within(value: Any, low: float, high: float) -> Any:
    return (low <= value) & (value <= high)
