"""When a furnace is restless or drifting, and when a caution ends."""

from tuyere.durations import MINUTE
from tuyere.parameter_types import Count, Duration, Factor, ParameterSection, Positive, Share


class CautionParameters(ParameterSection):
    unrest_span: Duration = 90 * MINUTE
    """The forecast's errors are averaged over this time, which holds a stove change and many charges."""
    fewest_steps: Count = 12
    """In slow data they are averaged over at least this many steps."""
    least_error: Positive = 0.05
    """A smaller error, in swings, counts as this. So a small change does not make a very quiet furnace restless."""
    usual_spans: Count = 48
    """The usual error is the median of this many spans: three days, which a restless day does not move."""
    training_spans: Count = 16
    """At a cold start, the errors in training count as this many spans. With fewer, the usual error is unknown."""
    unrest_limit: Factor = 1.75
    """A furnace is restless when the errors are this many times the usual."""
    degraded_feed_factor: Factor = 1.4
    """A feed with half of its tags or samples lost may have errors this many times the usual: about √2."""
    resistance_alone: Share = 0.85
    """With a calm top, the resistance's error ratio is raised to this power. So about twice the usual is restless."""
    calm_quantile: Share = 0.98
    """The limit is at least this quantile of the error ratio in training."""
    drift_share: Share = 0.65
    """A furnace is drifting when its two worst features together have gone this share of the way to an alarm."""
    drift_span: Duration = 5 * MINUTE
    """They are averaged over this time, so that the top's rise and fall with each charge does not count."""
    drift_calm: Share = 0.5
    """Up to this share of the way to that caution is ordinary running, and the level is 0."""
    release: Share = 0.7
    """A cause ends under this share of the level at which it began."""
    clear_after: Duration = 20 * MINUTE
    """A caution ends when it has had no cause for this long. A stove change can hide a high resistance for less."""
