"""Every derived tag: its label, unit, valid range, inputs and formula.

To add one, write a function under `@formula` at the end of this file. Nothing else has to change.
"""

import inspect
import math
from collections.abc import Callable, Collection, Container, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from tuyere.plant.balances import (
    AIR_OXYGEN,
    CARBON_KG_NM3,
    OXYGEN_KG_NM3,
    STEAM_G_NM3,
    GasBalance,
    Injected,
    blast_heat_mj,
    hydrogen_from,
)
from tuyere.plant.tag_types import Better, Tag, numbered

ATMOSPHERE_KPA = 101.325
ZERO_CELSIUS_K = 273.15
AIR_KG_NM3 = 1.293
WATER_MJ_M3_K = 4.187
# Less wind than this, in Nm³/min, is a leak or a meter's offset on any furnace.
LEAST_WIND = 200

# A base in °C, and factors for blast temperature, moisture, and Nm³ of oxygen and kg of coal for each Nm³ of wind.
FlameCoefficients = tuple[float, float, float, float, float]
USUAL_FLAME_COEFFICIENTS = 1559.0, 0.839, -6.033, 4972.0, -3150.0

# A formula is plain arithmetic, so it takes single numbers and arrays alike.
Values = TypeVar("Values", float, NDArray[np.float64])
FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])


class Constants(BaseModel):
    """A furnace's size and its plant's conventions. A formula that needs an unset one gives no value."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    volume_m3: float | None = Field(None, gt=0)
    tuyeres: int | None = Field(None, gt=0)
    tuyere_area_m2: float | None = Field(None, gt=0, description="All tuyeres together")
    oxygen_purity: float = Field(1.0, gt=AIR_OXYGEN, le=1)
    iron_yield: float = Field(0.997, gt=0, le=1)
    iron_content: float = Field(0.945, gt=0, le=1, description="Share of iron in hot metal")
    hearth_diameter_m: float | None = Field(None, gt=0, le=30)
    heat_load_zones: int | None = Field(None, ge=1, le=99, description="By default, the highest number that is sent")
    flame_coefficients: FlameCoefficients = USUAL_FLAME_COEFFICIENTS
    coal_hydrogen: float = Field(0.04, ge=0, le=0.25, description="Share of hydrogen in the coal, by weight")
    coal_oxygen: float = Field(0.05, ge=0, le=0.25, description="Share of oxygen in the coal, by weight")
    coal_heat_mj_kg: float = Field(2.3, ge=0, le=10, description="To bring coal to 900 °C and break it down")
    ore_oxygen_kg_t: float = Field(415, ge=100, le=500, description="Taken from the ore for each tonne of metal")
    lower_heat_load_share: float = Field(0.7, ge=0, le=1, description="The share that is lost above 900 °C")
    # For a plant that does not measure one of these tags. Formulas use it wherever the tag has no value.
    assumed_blast_moisture: float | None = Field(None, ge=0, le=100)
    assumed_oxygen_flow: float | None = Field(None, ge=0, le=150_000)
    assumed_coal_injection: float | None = Field(None, ge=0, le=200)
    assumed_heat_load: float | None = Field(None, ge=0, le=1_000_000)

    def assumed(self, tag: str) -> float | None:
        value: float | None = getattr(self, f"assumed_{tag}", None)
        return value


ASSUMABLE_TAGS = [name.removeprefix("assumed_") for name in Constants.model_fields if name.startswith("assumed_")]


@dataclass(frozen=True)
class Formula:
    """A derived tag, and how to compute it. `parameters` are the names of the tags and constants that it takes."""

    tag: Tag
    function: Callable[..., Any]
    parameters: tuple[str, ...]
    needs_blast: bool
    trended: bool

    def inputs(self, available: Collection[str] = ()) -> list[str]:
        """Return the tags that it is computed from. A mean of numbered tags takes those that are `available`."""
        if not self.parameters:
            return numbered(self.tag.name, sorted(available))
        return [name for name in self.parameters if name not in Constants.model_fields]

    def compute(self, known: Mapping[str, Any]) -> Any:
        """Compute it from tags and constants, by name. Raises KeyError if one is missing."""
        names = self.parameters or self.inputs(known)
        return self.function(*(_value_or_assumed(name, known) for name in names))


def _value_or_assumed(name: str, known: Mapping[str, Any]) -> Any:
    if (assumed := known.get(f"assumed_{name}")) is None:
        return known[name]
    values = known.get(name, np.nan)
    return np.where(np.isnan(values), assumed, values)


# In order: a formula may use the tags of those before it.
FORMULAS: dict[str, Formula] = {}


def formula(
    label: str,
    unit: str,
    low: float,
    high: float,
    better: Better = Better.NEITHER,
    *,
    needs_blast: bool = False,
    trended: bool = True,
    usual: tuple[float, float] | None = None,
) -> Callable[[FunctionT], FunctionT]:
    """Register a function as a derived tag of the same name.

    Each of its parameters is named after a tag or a field of `Constants`. A value outside `low` to `high` is dropped.
    With `better`, the tag joins the next status index that is trained. With `needs_blast`, an hour off blast has no
    value. Unless it is `trended`, it is computed only by the hour, for the status index. `Tag` explains `usual`.
    """

    def register(function: FunctionT) -> FunctionT:
        tag = Tag(function.__name__, label, unit, low, high, better, usual=usual)
        parameters = tuple(inspect.getfullargspec(function).args)
        FORMULAS[tag.name] = Formula(tag, function, parameters, needs_blast, trended)
        return function

    return register


def formula_for(name: str, available: Collection[str], constants: Constants) -> Formula:
    """Return the formula of a tag for a furnace that has these tags. Its heat load may be the sum of its zones'.

    >>> formula_for("heat_load", ["heat_load_1", "heat_load_3"], Constants()).parameters
    ('heat_load_1', 'heat_load_2', 'heat_load_3')
    """
    numbers = [int(zone.rpartition("_")[2]) for zone in numbered(name, available)] if name == "heat_load" else []
    if not numbers:
        return FORMULAS[name]
    # Every zone up to the last is an input, so that a missing one gives no sum. A lone zone is not the whole furnace.
    last = constants.heat_load_zones or max(*numbers, 2)
    zones = tuple(f"{name}_{number}" for number in range(min(*numbers, 1), last + 1))
    return replace(FORMULAS[name], function=lambda *loads: sum(loads), parameters=zones)


def derive(measured: Mapping[str, float], constants: Constants, *, off_blast: bool = False) -> dict[str, float]:
    """Return `measured` with every tag that can be computed from it. The plant's own value of a tag is kept.

    Charge tags count as one hour's totals.

    >>> derive({"top_co": 24.0, "top_co2": 21.0}, Constants())["gas_utilisation"]
    46.666666666666664
    """
    columns = {name: np.array([value], float) for name, value in measured.items()}
    derived = derive_columns(columns, constants, np.array([off_blast]))
    return {name: column.item() for name, column in derived.items() if not math.isnan(column.item())}


def derive_columns(
    measured: Mapping[str, NDArray[np.float64]],
    constants: Constants,
    off_blast: NDArray[np.bool_],
    replaced: Container[str] = (),
) -> dict[str, NDArray[np.float64]]:
    """As `derive`, for arrays with NaN for none. A column is returned for each formula that has all its inputs.

    The tags in `replaced` have formulas of the plant's own, so they are taken only from `measured`.
    """
    settings = constants.model_dump(exclude_none=True)
    known = {**measured, **settings}
    for name in FORMULAS:
        definition = formula_for(name, measured, constants)
        if name in replaced or not definition.inputs(measured):
            continue
        # KeyError means that an input is missing. A divisor of zero gives a value that is not finite.
        with suppress(KeyError, ArithmeticError), np.errstate(all="ignore"):
            value = definition.compute(known)
            value = np.where(np.isfinite(value) & ~(off_blast & definition.needs_blast), value, np.nan)
            known[name] = np.where(np.isnan(known[name]), value, known[name]) if name in known else value
    return {name: value for name, value in known.items() if name not in settings}


def derivable_tags(columns: Collection[str], constants: Constants, replaced: Container[str] = ()) -> set[str]:
    """Return the hourly tags that these columns give, directly or by formula."""
    tags = set(derive_columns(dict.fromkeys(columns, np.ones(1)), constants, np.zeros(1, bool), replaced))
    return tags | ({"utilisation_coefficient"} if constants.volume_m3 and "theoretical_iron" in tags else set())


def formulas_using(tag: str) -> list[str]:
    """
    >>> formulas_using("iron_charged"), formulas_using("heat_load_2")
    (['theoretical_iron'], ['heat_load'])
    """
    return [name for name, definition in FORMULAS.items() if tag in definition.parameters or numbered(name, [tag])]


def utilisation_coefficient(iron_t_per_day: Values, volume_m3: float) -> Values:
    """Compute the daily output for each m³. It needs a whole day's iron, so `derive` does not give it."""
    return iron_t_per_day / volume_m3


def enriched_blast(blast_volume: Values, oxygen_flow: Values) -> Values:
    return blast_volume + oxygen_flow / 60


def _steam(blast_volume: Values, oxygen_flow: Values, blast_moisture: Values) -> Values:
    return blast_moisture * enriched_blast(blast_volume, oxygen_flow) / STEAM_G_NM3


def _while_blowing(blast_volume: Values) -> Values:
    """Return NaN for no wind. A stopped furnace would otherwise show a good flame for as long as its main is hot."""
    return cast(Values, np.where(blast_volume >= LEAST_WIND, blast_volume, np.nan))


@formula("Top temperature", "°C", 1, 1200, usual=(50, 450))
def top_temperature(*uptakes: Values) -> Any:
    """Average those of `top_temperature_1`, `top_temperature_2` and so on that have a value."""
    with np.errstate(invalid="ignore"):
        return np.nansum(uptakes, axis=0) / np.isfinite(uptakes).sum(axis=0)


@formula("Pressure drop", "kPa", 0, 400, Better.LOWER, usual=(50, 260))
def pressure_drop(blast_pressure: Values, top_pressure: Values) -> Values:
    return blast_pressure - top_pressure


@formula("Heat load", "MJ/h", 0, 1_000_000, Better.LOWER, usual=(4000, 400_000))
def heat_load(
    soft_water_flow: Values, soft_water_inlet_temperature: Values, soft_water_outlet_temperature: Values
) -> Values:
    return WATER_MJ_M3_K * soft_water_flow * (soft_water_outlet_temperature - soft_water_inlet_temperature)


@formula("Theoretical iron", "t/h", 0, 1000, Better.HIGHER, trended=False, usual=(20, 650))
def theoretical_iron(iron_charged: Values, iron_yield: float, iron_content: float) -> Values:
    return iron_charged * iron_yield / iron_content


@formula("Coke consumption", "t/h", 0, 500, trended=False, usual=(10, 280))
def coke_consumption(coke_charged: Values) -> Values:
    return coke_charged


@formula("Scrap addition", "t/h", 0, 200, trended=False, usual=(0.2, 100))
def scrap_addition(scrap_charged: Values) -> Values:
    return scrap_charged


@formula("Gas utilisation", "%", 10, 75, Better.HIGHER, needs_blast=True, usual=(28, 62))
def gas_utilisation(top_co: Values, top_co2: Values) -> Values:
    return 100 * top_co2 / (top_co + top_co2)


@formula("Permeability", "Nm³/(min·kPa)", 0, 200, Better.HIGHER, needs_blast=True, usual=(4, 90))
def permeability(blast_volume: Values, pressure_drop: Values) -> Values:
    return blast_volume / pressure_drop


@formula("Oxygen enrichment", "%", -0.5, 40, Better.HIGHER, needs_blast=True, usual=(0.25, 20))
def oxygen_enrichment(blast_volume: Values, oxygen_flow: Values, oxygen_purity: float) -> Values:
    return 100 * (oxygen_purity - AIR_OXYGEN) * oxygen_flow / 60 / enriched_blast(blast_volume, oxygen_flow)


@formula("Blast velocity", "m/s", 0, 500, needs_blast=True, trended=False, usual=(90, 380))
def blast_velocity(
    blast_volume: Values, oxygen_flow: Values, blast_temperature: Values, blast_pressure: Values, tuyere_area_m2: float
) -> Values:
    heated = (blast_temperature + ZERO_CELSIUS_K) / ZERO_CELSIUS_K
    compressed = ATMOSPHERE_KPA / (ATMOSPHERE_KPA + blast_pressure)
    return enriched_blast(blast_volume, oxygen_flow) / (60 * tuyere_area_m2) * heated * compressed


@formula("Blast kinetic energy", "kJ/s", 0, 500, Better.HIGHER, needs_blast=True, trended=False, usual=(15, 300))
def blast_kinetic_energy(blast_volume: Values, oxygen_flow: Values, blast_velocity: Values, tuyeres: int) -> Values:
    kg_per_min = AIR_KG_NM3 * blast_volume + OXYGEN_KG_NM3 * oxygen_flow / 60
    return kg_per_min / (60 * tuyeres) * blast_velocity**2 / 2000


@formula("Coal rate", "kg/t", 0, 400, Better.HIGHER, needs_blast=True, usual=(20, 280))
def coal_rate(coal_injection: Values, theoretical_iron: Values) -> Values:
    return 1000 * coal_injection / theoretical_iron


@formula("Coke rate", "kg/t", 150, 1500, Better.LOWER, needs_blast=True, usual=(230, 750))
def coke_rate(coke_consumption: Values, theoretical_iron: Values) -> Values:
    return 1000 * coke_consumption / theoretical_iron


@formula("Blast per ton", "Nm³/t", 300, 5000, Better.LOWER, needs_blast=True, trended=False, usual=(700, 2000))
def blast_per_ton(blast_volume: Values, theoretical_iron: Values) -> Values:
    return 60 * blast_volume / theoretical_iron


@formula("Fuel rate", "kg/t", 300, 1800, needs_blast=True, usual=(430, 800))
def fuel_rate(coke_rate: Values, coal_rate: Values) -> Values:
    return coke_rate + coal_rate


@formula("Flame temperature", "°C", 1500, 3000, needs_blast=True, usual=(1850, 2550))
def flame_temperature(
    blast_volume: Values,
    oxygen_flow: Values,
    blast_temperature: Values,
    blast_moisture: Values,
    coal_injection: Values,
    flame_coefficients: FlameCoefficients = USUAL_FLAME_COEFFICIENTS,
) -> Values:
    """Estimate the raceway's adiabatic flame temperature (RAFT). Oxygen and coal count for each Nm³ of wind."""
    base, for_temperature, for_moisture, for_oxygen, for_coal = flame_coefficients
    injected = (for_oxygen * oxygen_flow + for_coal * 1000 * coal_injection) / (60 * _while_blowing(blast_volume))
    return base + for_temperature * blast_temperature + for_moisture * blast_moisture + injected


@formula("Bosh gas volume", "Nm³/min", 0, 25_000, needs_blast=True, usual=(650, 15_000))
def bosh_gas_volume(
    blast_volume: Values, oxygen_flow: Values, blast_moisture: Values, coal_injection: Values, coal_hydrogen: float
) -> Values:
    """Sum the gas that leaves the raceways. Oxygen and steam each make twice their volume."""
    from_wind = (1 + AIR_OXYGEN) * _while_blowing(blast_volume)
    hydrogen: Values = hydrogen_from(coal_injection, coal_hydrogen)
    return from_wind + 2 * oxygen_flow / 60 + 2 * _steam(blast_volume, oxygen_flow, blast_moisture) + hydrogen


@formula("Bosh gas index", "m/min", 0, 150, needs_blast=True, usual=(40, 100))
def bosh_gas_index(bosh_gas_volume: Values, hearth_diameter_m: float) -> Values:
    return bosh_gas_volume / (math.pi / 4 * hearth_diameter_m**2)


@formula("Resistance index", "", 0, 500, needs_blast=True, usual=(1, 80))
def resistance_index(blast_pressure: Values, top_pressure: Values, bosh_gas_volume: Values) -> Values:
    """Compute K. With absolute pressures in hPa it has the size that plants know: 2 to 5 on a large furnace."""
    blast_hpa = 10 * (blast_pressure + ATMOSPHERE_KPA)
    top_hpa = 10 * (top_pressure + ATMOSPHERE_KPA)
    resistance: Values = (blast_hpa**2 - top_hpa**2) / bosh_gas_volume**1.7
    return resistance


@formula("Iron by oxygen balance", "t/h", 0, 1000, needs_blast=True, usual=(20, 650))
def oxygen_balance_iron(
    blast_volume: Values,
    oxygen_flow: Values,
    coal_injection: Values,
    top_co: Values,
    top_co2: Values,
    top_h2: Values,
    oxygen_purity: float,
    coal_hydrogen: float,
    coal_oxygen: float,
    ore_oxygen_kg_t: float,
) -> Any:
    wind = _while_blowing(blast_volume)
    injected = Injected.of(wind, oxygen_flow, oxygen_purity, coal_injection, coal_hydrogen, coal_oxygen)
    gas = GasBalance.of(injected, top_co, top_co2, top_h2)
    return 60 * gas.ore_oxygen_kg / ore_oxygen_kg_t


@formula("Solution-loss carbon", "kg/t", 0, 250, needs_blast=True, usual=(50, 150))
def solution_loss_carbon(
    blast_volume: Values,
    oxygen_flow: Values,
    blast_moisture: Values,
    coal_injection: Values,
    top_co: Values,
    top_co2: Values,
    top_h2: Values,
    oxygen_balance_iron: Values,
    oxygen_purity: float,
    coal_hydrogen: float,
    coal_oxygen: float,
) -> Any:
    wind = _while_blowing(blast_volume)
    injected = Injected.of(wind, oxygen_flow, oxygen_purity, coal_injection, coal_hydrogen, coal_oxygen)
    gas = GasBalance.of(injected, top_co, top_co2, top_h2)
    steam = _steam(blast_volume, oxygen_flow, blast_moisture)
    return 60 * CARBON_KG_NM3 * gas.solution_loss(steam) / oxygen_balance_iron


@formula("Heat index", "MJ/t", -2000, 10_000, needs_blast=True, usual=(600, 3500))
def heat_index(
    blast_volume: Values,
    oxygen_flow: Values,
    blast_temperature: Values,
    blast_moisture: Values,
    coal_injection: Values,
    top_co: Values,
    top_co2: Values,
    top_h2: Values,
    heat_load: Values,
    oxygen_balance_iron: Values,
    oxygen_purity: float,
    coal_hydrogen: float,
    coal_oxygen: float,
    coal_heat_mj_kg: float,
    lower_heat_load_share: float,
) -> Any:
    """Compute the heat above 900 °C that is left to melt and heat each tonne of metal, with its slag."""
    wind = _while_blowing(blast_volume)
    injected = Injected.of(wind, oxygen_flow, oxygen_purity, coal_injection, coal_hydrogen, coal_oxygen)
    gas = GasBalance.of(injected, top_co, top_co2, top_h2)
    from_blast = blast_heat_mj(enriched_blast(blast_volume, oxygen_flow), blast_temperature)
    from_reactions = gas.reaction_heat_mj(_steam(blast_volume, oxygen_flow, blast_moisture))
    lost_in_hour = coal_heat_mj_kg * 1000 * coal_injection + lower_heat_load_share * heat_load
    return (60 * (from_blast + from_reactions) - lost_in_hour) / oxygen_balance_iron
