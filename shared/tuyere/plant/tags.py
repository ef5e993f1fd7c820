"""The furnace tags Tuyere knows by name. Any other name is a generic variable."""

import re
from dataclasses import replace
from datetime import timedelta
from functools import lru_cache, partial

from tuyere.plant.formulas import FORMULAS
from tuyere.plant.tag_types import NUMBERED_TAG, Better, Kind, Tag

# Several casts: an analysis older than this no longer describes the hearth.
LAB_AGE_LIMIT = timedelta(hours=8)
MIN_SAMPLES_FOR_DEVIATION = 3

_USUAL_ZONE_LOAD = 500, 150_000

_lab_tag = partial(Tag, kind=Kind.LAB)

# The order is that of the simulator's columns, and is part of a stored checksum. New tags go at the end.
TAGS = {
    tag.name: tag
    for tag in (
        Tag("blast_volume", "Blast volume", "Nm³/min", -100, 15_000, Better.HIGHER, usual=(500, 11_000)),
        Tag("blast_temperature", "Blast temperature", "°C", 100, 1365, setting=True, usual=(700, 1350)),
        Tag("cold_blast_temperature", "Cold blast temperature", "°C", -40, 450, setting=True, usual=(40, 350)),
        Tag("blast_pressure", "Blast pressure", "kPa", -20, 700, usual=(80, 600)),
        Tag("cold_blast_pressure", "Cold blast pressure", "kPa", -20, 750, usual=(80, 650)),
        Tag("top_pressure", "Top pressure", "kPa", -20, 450, usual=(8, 350)),
        Tag("oxygen_flow", "Oxygen flow", "Nm³/h", -500, 150_000, setting=True, usual=(300, 80_000)),
        FORMULAS["oxygen_enrichment"].tag,
        FORMULAS["blast_velocity"].tag,
        FORMULAS["blast_kinetic_energy"].tag,
        Tag("top_co", "Top gas CO", "%", 5, 60, usual=(14, 40)),
        Tag("top_co2", "Top gas CO₂", "%", 3, 60, usual=(10, 36)),
        Tag("top_h2", "Top gas H₂", "%", 0, 30, usual=(0.3, 15)),
        FORMULAS["gas_utilisation"].tag,
        FORMULAS["top_temperature"].tag,
        FORMULAS["pressure_drop"].tag,
        Tag("upper_pressure_drop", "Upper pressure drop", "kPa", 0, 300, Better.LOWER, usual=(8, 130)),
        Tag("lower_pressure_drop", "Lower pressure drop", "kPa", 0, 350, Better.LOWER, usual=(30, 220)),
        FORMULAS["permeability"].tag,
        Tag("soft_water_flow", "Soft water flow", "m³/h", 0, 20_000, setting=True, usual=(300, 12_000)),
        Tag("soft_water_return_flow", "Soft water return flow", "m³/h", 0, 20_000, usual=(300, 12_000)),
        Tag("soft_water_inlet_temperature", "Soft water inlet temperature", "°C", 1, 100, setting=True, usual=(12, 65)),
        Tag("soft_water_outlet_temperature", "Soft water outlet temperature", "°C", 1, 120, usual=(15, 80)),
        FORMULAS["heat_load"].tag,
        Tag("stockline", "Stockline", "m", -2, 30, usual=(0.3, 4.5)),
        Tag("coal_injection", "Coal injection", "t/h", 0, 200, Better.HIGHER, setting=True, usual=(1.5, 140)),
        FORMULAS["coke_consumption"].tag,
        FORMULAS["coal_rate"].tag,
        FORMULAS["coke_rate"].tag,
        FORMULAS["theoretical_iron"].tag,
        FORMULAS["scrap_addition"].tag,
        Tag("utilisation_coefficient", "Utilisation coefficient", "t/(m³·d)", 0, 6, Better.HIGHER, usual=(1, 5)),
        FORMULAS["blast_per_ton"].tag,
        Tag("iron_charged", "Iron charged", "t", 0, 1000, kind=Kind.CHARGE, usual=(1, 700)),
        Tag("coke_charged", "Coke charged", "t", 0, 500, kind=Kind.CHARGE, usual=(0.5, 300)),
        Tag("scrap_charged", "Scrap charged", "t", 0, 200, kind=Kind.CHARGE, usual=(0.05, 100)),
        _lab_tag("hot_metal_temperature", "Hot metal temperature", "°C", 1250, 1700, Better.TARGET, usual=(1330, 1600)),
        _lab_tag("hot_metal_si", "Hot metal silicon", "%", 0.001, 6, Better.TARGET, usual=(0.05, 3)),
        _lab_tag("hot_metal_s", "Hot metal sulphur", "%", 0.0001, 0.5, Better.LOWER, usual=(0.004, 0.2)),
        _lab_tag("hot_metal_ti", "Hot metal titanium", "%", 0.0001, 2, Better.LOWER, usual=(0.006, 0.6)),
        _lab_tag("hot_metal_v", "Hot metal vanadium", "%", 0.0001, 2, Better.HIGHER, usual=(0.005, 0.5)),
        _lab_tag("hot_metal_p", "Hot metal phosphorus", "%", 0.0001, 3, usual=(0.02, 0.6)),
        _lab_tag("hot_metal_mn", "Hot metal manganese", "%", 0.0001, 5, usual=(0.02, 2)),
        Tag("blast_moisture", "Blast moisture", "g/Nm³", 0, 100, setting=True, usual=(1, 70)),
        Tag("coal_set_point", "Coal set point", "t/h", 0, 200, setting=True, usual=(1.5, 140)),
        Tag("production", "Production", "t/h", 0, 1500, usual=(20, 650)),
        Tag("slag_rate", "Slag rate", "kg/t", 50, 1500, usual=(140, 700)),
        *(formula.tag for formula in FORMULAS.values()),  # adds those that have no place above
    )
}

# Computed by the fault monitor, and not measured.
INDICATORS = {
    tag.name: tag
    for tag in (
        Tag("top_temperature_spread", "Top temperature spread", "°C", 0, 1200),
        Tag("soft_water_loss", "Soft water loss", "m³/h", -2000, 20_000),
        Tag("rod_travel", "Rod travel in 10 min", "m", 0, 30),
    )
}

_FIRST_TAGS = {*list(TAGS)[: list(TAGS).index("hot_metal_v") + 1], *INDICATORS}
_FIRST_FAMILIES = "top_temperature", "stockline"


@lru_cache(10_000)
def known_tag(name: str) -> Tag | None:
    """Return the known tag of exactly this name, which may be a numbered uptake, stock rod, zone or taphole.

    >>> known_tag("stockline_3").label
    'Stockline 3'
    """
    if member := NUMBERED_TAG.fullmatch(name):
        family = TAGS[member[1]]
        usual = _USUAL_ZONE_LOAD if family.name == "heat_load" else family.usual
        # Only the family's own tag is graded, or it would count several times.
        return replace(family, name=name, label=f"{family.label} {member[2]}", better=Better.NEITHER, usual=usual)
    return TAGS.get(name) or INDICATORS.get(name)


def is_reserved(name: str) -> bool:
    """Whether every release has known this tag. A plant may have given any other name a meaning of its own.

    >>> list(map(is_reserved, ["stockline_2", "heat_load", "heat_load_2", "production"]))
    [True, True, False, False]
    """
    member = NUMBERED_TAG.fullmatch(name)
    return member[1] in _FIRST_FAMILIES if member else name in _FIRST_TAGS


def spelling_key(name: str) -> str:
    """Normalise a name, so that different spellings of it compare equal.

    >>> spelling_key(" Blast  Volume"), spelling_key("TOP-CO2")
    ('blast_volume', 'top_co2')
    """
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())
