"""The built-in furnace features, which are watched in place of the raw tags, and how each is watched."""

from dataclasses import dataclass, replace
from datetime import timedelta

from tuyere.detection.parameters import Parameters
from tuyere.durations import DAY

# The leeway of a direction in which a move never counts.
IGNORED_DIRECTION = 1e9
# Any heat load within a hundredfold of this, in MJ/h, can be taken as a ratio.
_HEAT_LOAD_SCALE = 30_000

# The features that show the gas resistance. A model has one of them at the most.
PRESSURE_FEATURES = ("pressure_drop", "blast_pressure")
# Any one of these tags gives a pressure feature.
PRESSURE_TAGS = ("blast_pressure", "cold_blast_pressure", "pressure_drop")


@dataclass(frozen=True)
class FeatureSpec:
    """How a feature is watched, before anything is learned. Fitting turns it into a `FittedFeature`."""

    smoothing: timedelta  # it is taken as a median over this time
    memory: timedelta  # its baseline is an average over this time
    leeway: float  # a move in the better direction must be this many times as large to count
    swing: float = 0  # the least that it moves in normal running, or 0 to learn that
    swing_of: str | None = None  # the swing is a share of this tag's usual level
    worse: int = 0  # +1 if higher is worse, -1 if lower is
    ratio: bool = False  # it is taken as a ratio to its reference, and the swing is a share of that
    scale: float = 1  # a ratio is seen only within about a hundredfold of its reference times this
    settles: bool = True  # a new level becomes its baseline once it has stayed there
    anchored: bool = True  # if not, its baseline is only its recent level
    watched: bool = True  # if not, it raises no alarm and only helps to name one


def default_spec(parameters: Parameters) -> FeatureSpec:
    """The spec for a plant's own tag, whose meaning is not known."""
    return FeatureSpec(parameters.signs.smoothing, parameters.signs.memory, parameters.signs.leeway)


def furnace_specs(parameters: Parameters) -> dict[str, FeatureSpec]:
    given = parameters.signs
    plain = default_spec(parameters)
    rising = replace(plain, worse=+1)
    only_rising = replace(rising, leeway=IGNORED_DIRECTION, settles=False)
    pressure = replace(rising, leeway=given.pressure_leeway, ratio=True)
    falling = replace(plain, worse=-1)
    cut = replace(falling, leeway=IGNORED_DIRECTION, memory=parameters.wind.quick_cut, settles=False, anchored=False)
    slow = replace(rising, smoothing=given.charging_cycle, memory=given.leak_memory, settles=False)
    return {
        "pressure_drop": replace(pressure, swing=given.pressure_drop_swing),
        "blast_pressure": replace(pressure, swing=given.blast_pressure_swing),
        "blast_volume": replace(cut, swing=parameters.wind.routine_share, swing_of="blast_volume"),
        "top_pressure": replace(cut, swing=given.top_pressure_swing, swing_of="top_pressure"),
        "top_temperature": replace(rising, swing=given.top_temperature_swing),
        "top_temperature_spread": replace(only_rising, swing=given.top_spread_swing),
        "gas_utilisation": replace(falling, swing=given.gas_utilisation_swing),
        "heat_load": replace(rising, swing=given.heat_load_swing, ratio=True, scale=_HEAT_LOAD_SCALE),
        "stockline": replace(slow, swing=given.stockline_swing, memory=DAY),
        "rod_travel": replace(plain, swing=given.rod_travel_swing, ratio=True, settles=False, watched=False),
        "top_h2": replace(slow, swing=given.top_h2_swing, leeway=IGNORED_DIRECTION),
        "soft_water_loss": replace(slow, swing=given.water_loss_swing, swing_of="soft_water_flow"),
    }
