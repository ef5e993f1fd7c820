"""How each signal's normal follows the furnace."""

from tuyere.durations import DAY, HOUR
from tuyere.parameter_types import Duration, Factor, ParameterSection, Positive, Share


class NormalParameters(ParameterSection):
    cold_start: Duration = HOUR
    """Until a sign has been seen for about this long, its normal rests on training that may be months old."""
    cold_start_stretch: Positive = 0.5
    """Limits are wider by this share at a cold start."""
    away_swings: Factor = 1.2
    """A sign this many swings from its normal is at another level."""
    settling: Duration = 2 * HOUR
    """How long a sign must stay at another level for that to be its new normal."""
    longest_hang: Duration = 3 * DAY
    """The same for a rise in resistance that may be a hang, since no rods show that the burden moves."""
    settling_parts: Factor = 6
    """A sign's present level is its average over one of this many parts of that time."""
    trend_parts: Factor = 2
    """Its move is how far that is from its average over one of this many parts."""
    rest_share: Share = 0.25
    """A sign is at rest when it moves by less than this share of its departure, or of a swing."""
