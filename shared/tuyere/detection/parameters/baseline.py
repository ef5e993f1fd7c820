"""How each feature's baseline follows the furnace."""

from tuyere.durations import DAY, HOUR
from tuyere.parameter_types import Duration, Factor, ParameterSection, Positive, Share


class BaselineParameters(ParameterSection):
    cold_start: Duration = HOUR
    """Until a feature has been seen for about this long, its baseline rests on training that may be months old."""
    cold_start_stretch: Positive = 0.5
    """Limits are wider by this share at a cold start."""
    away_swings: Factor = 1.2
    """A feature this many swings from its baseline is at another level."""
    settling: Duration = 2 * HOUR
    """How long a feature must stay at another level for that to be its new baseline."""
    longest_hang: Duration = 3 * DAY
    """The same for a rise in resistance that may be a hang, since no rods show that the burden moves."""
    settling_parts: Factor = 6
    """A feature's recent level is its average over `settling` divided by this."""
    trend_parts: Factor = 2
    """Its trend is the recent level less its average over `settling` divided by this."""
    rest_share: Share = 0.25
    """A feature is steady when its trend is under this share of its deviation, or of a swing."""
