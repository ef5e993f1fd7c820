"""Every derived tag: its label, unit, valid range, inputs and formula.

To add one, write a function under `@formula` at the end of this file. Nothing else has to change.
"""

import inspect
import math
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from tuyere.plant.tag_types import Better, Tag, numbered

ATMOSPHERE_KPA = 101.325
ZERO_CELSIUS_K = 273.15
AIR_OXYGEN = 0.21
AIR_KG_NM3 = 1.293
OXYGEN_KG_NM3 = 1.429
WATER_MJ_M3_K = 4.187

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
        return self.function(*(known[name] for name in names))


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
    measured: Mapping[str, NDArray[np.float64]], constants: Constants, off_blast: NDArray[np.bool_]
) -> dict[str, NDArray[np.float64]]:
    """As `derive`, for arrays with a row an hour and NaN for none."""
    settings = constants.model_dump(exclude_none=True)
    known = {**measured, **settings}
    for name, definition in FORMULAS.items():
        # KeyError means that an input is missing. A divisor of zero gives a value that is not finite.
        with suppress(KeyError, ArithmeticError), np.errstate(all="ignore"):
            value = definition.compute(known)
            value = np.where(np.isfinite(value) & ~(off_blast & definition.needs_blast), value, np.nan)
            known[name] = np.where(np.isnan(known[name]), value, known[name]) if name in known else value
    return {name: value for name, value in known.items() if name not in settings}


def utilisation_coefficient(iron_t_per_day: Values, volume_m3: float) -> Values:
    """Compute the daily output for each m³. It needs a whole day's iron, so `derive` does not give it."""
    return iron_t_per_day / volume_m3


def enriched_blast(blast_volume: Values, oxygen_flow: Values) -> Values:
    return blast_volume + oxygen_flow / 60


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


@formula("Coal rate", "kg/t", 0, 400, Better.HIGHER, needs_blast=True, trended=False, usual=(20, 280))
def coal_rate(coal_injection: Values, theoretical_iron: Values) -> Values:
    return 1000 * coal_injection / theoretical_iron


@formula("Coke rate", "kg/t", 150, 1500, Better.LOWER, needs_blast=True, trended=False, usual=(230, 750))
def coke_rate(coke_consumption: Values, theoretical_iron: Values) -> Values:
    return 1000 * coke_consumption / theoretical_iron


@formula("Blast per ton", "Nm³/t", 300, 5000, Better.LOWER, needs_blast=True, trended=False, usual=(700, 2000))
def blast_per_ton(blast_volume: Values, theoretical_iron: Values) -> Values:
    return 60 * blast_volume / theoretical_iron
