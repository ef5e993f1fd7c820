"""What is routine for the blast, and what is a cut."""

from tuyere.durations import DAY, MINUTE
from tuyere.parameter_types import Duration, ParameterSection, Positive, Share


class WindParameters(ParameterSection):
    routine_share: Share = 0.08
    """Wind within this share of its usual level is routine, and that is its swing. Wind that stays lower was cut."""
    release_share: Share = 0.5
    """A cut is over when the wind is short by less than this share of what is routine."""
    longest_cut: Duration = 3 * DAY
    """A lower wind that is kept for this long is the new operating point."""
    low_share: Share = 0.8
    """Under this share of its usual level the wind is held down, and nothing is learned."""
    stretch: Positive = 4
    """Limits widen by this many times the share by which the wind is beyond routine."""
    quick_cut: Duration = 10 * MINUTE
    """Wind that falls within this time was cut, and not ramped down."""
    stove_change: Duration = 20 * MINUTE
    """The longest that a stove change disturbs the blast."""
    top_share: Share = 0.55
    """The share of the blast pressure that is held at the top, for plants that do not log it."""
    drop_exponent: Positive = 1.2
    """The power of the flow by which the pressure drop grows, for plants that do not log the top pressure."""
