"""How the furnace features are calculated, and how far each moves in normal running."""

from tuyere.durations import HOUR, MINUTE
from tuyere.parameter_types import Count, Duration, Factor, ParameterSection, Positive, Share, WindowLength


class FeatureParameters(ParameterSection):
    """A swing is the least that a feature moves in normal running. About two are over the limit."""

    pressure_drop_swing: Share = 0.09
    """As a share of the drop that the wind accounts for."""
    blast_pressure_swing: Share = 0.05
    """As a share of the pressure that the wind accounts for."""
    top_pressure_swing: Share = 0.1
    """As a share of the usual top pressure."""
    top_temperature_swing: Positive = 75
    """In K."""
    top_spread_swing: Positive = 60
    """In K, between the hottest uptake and the coldest."""
    gas_utilisation_swing: Positive = 2
    """In percentage points."""
    heat_load_swing: Share = 0.25
    """As a share of the load."""
    stockline_swing: Positive = 0.25
    """In m."""
    rod_travel_swing: Share = 0.4
    """As a share of the travel that the wind accounts for."""
    top_h2_swing: Positive = 0.4
    """In percentage points."""
    water_loss_swing: Share = 0.002
    """As a share of the usual flow of soft water."""

    hydrogen_from_coal: Positive = 280
    """Top gas H₂ in %, for each t/h of coal over Nm³/min of wind: 4% hydrogen, about half of which the ore uses."""
    leeway: Factor = 2
    """A move in a feature's better direction must be this many times as large to count."""
    pressure_leeway: Factor = 1.5
    """The same for the pressures, whose fall may be a channel."""
    smoothing: WindowLength = 1.5 * MINUTE
    """A feature is a median over this time, so that a glitch does not count."""
    known_windows: Count = 4
    """A median needs half a window of known steps within about this many windows."""
    charging_cycle: WindowLength = 10 * MINUTE
    """A time that holds a whole charge. Rods, hydrogen and water are taken over it."""
    memory: Duration = 8 * HOUR
    """A feature is compared with its own past over this time."""
    leak_memory: Duration = 72 * HOUR
    """The same for the features that show a leak, which grows slowly."""
    stand_in_memory: Duration = 30 * MINUTE
    """The average over this time replaces a wind or a pressure that is missing."""
    fast_step: Duration = MINUTE
    """In steps no longer than this, a jump can be told from a ramp."""
    rod_step: Duration = 2 * MINUTE
    """Rods can be followed in steps no longer than this."""
