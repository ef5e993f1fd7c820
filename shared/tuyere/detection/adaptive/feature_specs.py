"""A furnace's vital signs: what is watched in place of its raw tags, and how."""

from dataclasses import dataclass, replace
from datetime import timedelta

from tuyere.detection.parameters import Parameters
from tuyere.durations import DAY
from tuyere.plant.tags import INDICATORS

# The leeway of a direction that never counts.
HARMLESS = 1e9
# Any heat load within a hundredfold of this, in MJ/h, can be taken as a ratio.
_HEAT_LOAD_SCALE = 30_000

PRESSURE_SIGNS = ("pressure_drop", "blast_pressure")
# Any one of these gives a pressure sign.
PRESSURE_TAGS = ("blast_pressure", "cold_blast_pressure", "pressure_drop")

# Tags that a control system calculates, and what each is made of. They are used only where that is lacking.
CALCULATED = {
    "pressure_drop": ("blast_pressure", "top_pressure"),
    "upper_pressure_drop": ("blast_pressure", "top_pressure"),
    "lower_pressure_drop": ("blast_pressure", "top_pressure"),
    "permeability": ("blast_pressure", "top_pressure"),
    "gas_utilisation": ("top_co", "top_co2"),
    "top_temperature": ("top_temperature_1",),
    "stockline": ("stockline_1",),
}
NOT_SIGNS = {
    *("blast_velocity", "blast_kinetic_energy", "oxygen_enrichment", *INDICATORS),
    *("coke_consumption", "coal_rate", "coke_rate", "theoretical_iron", "scrap_addition"),
    *("utilisation_coefficient", "blast_per_ton", "hot_metal_ti", "hot_metal_v"),
}


@dataclass(frozen=True)
class Sign:
    """`swing` is how far it moves in normal running at the least, or 0 if that is to be learned.

    It is a share of the reference if `ratio`, of the usual level of the tag `of` if given, and otherwise in the
    sign's unit. A move against the `worse` direction must be `leeway` times as large. The sign is taken as a median
    over `steadied`, and compared with its own past over `memory`. One that `settles` is accepted at a new level once
    it has stayed there, and one that is not `anchored` has no level but its recent one. A sign that is not `watched`
    only serves as evidence. A ratio is seen only within about a hundredfold of its reference times `scale`.
    """

    steadied: timedelta
    memory: timedelta
    leeway: float
    swing: float = 0
    worse: int = 0
    ratio: bool = False
    scale: float = 1
    of: str | None = None
    settles: bool = True
    anchored: bool = True
    watched: bool = True


def plain_sign(parameters: Parameters) -> Sign:
    """How a furnace's own tag is watched, whose meaning is not known."""
    return Sign(parameters.signs.smoothing, parameters.signs.memory, parameters.signs.leeway)


def furnace_signs(parameters: Parameters) -> dict[str, Sign]:
    signs = parameters.signs
    plain = plain_sign(parameters)
    rising = replace(plain, worse=+1)
    pressure = replace(rising, leeway=signs.pressure_leeway, ratio=True)
    cut = replace(plain, worse=-1, leeway=HARMLESS, memory=parameters.wind.quick_cut, settles=False, anchored=False)
    slow = replace(rising, steadied=signs.charging_cycle, memory=signs.leak_memory, settles=False)
    return {
        "pressure_drop": replace(pressure, swing=signs.pressure_drop_swing),
        "blast_pressure": replace(pressure, swing=signs.blast_pressure_swing),
        "blast_volume": replace(cut, swing=parameters.wind.routine_share, of="blast_volume"),
        "top_pressure": replace(cut, swing=signs.top_pressure_swing, of="top_pressure"),
        "top_temperature": replace(rising, swing=signs.top_temperature_swing),
        "top_temperature_spread": replace(rising, swing=signs.top_spread_swing, leeway=HARMLESS, settles=False),
        "gas_utilisation": replace(plain, swing=signs.gas_utilisation_swing, worse=-1),
        "heat_load": replace(rising, swing=signs.heat_load_swing, ratio=True, scale=_HEAT_LOAD_SCALE),
        "stockline": replace(slow, swing=signs.stockline_swing, memory=DAY),
        "rod_travel": replace(plain, swing=signs.rod_travel_swing, ratio=True, settles=False, watched=False),
        "top_h2": replace(slow, swing=signs.top_h2_swing, leeway=HARMLESS),
        "soft_water_loss": replace(slow, swing=signs.water_loss_swing, of="soft_water_flow"),
    }
