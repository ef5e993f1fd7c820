"""When a step is scored, and when an alarm is raised and ends."""

from tuyere.durations import HOUR, MINUTE
from tuyere.parameter_types import Count, Duration, ParameterSection, Share


class AlarmParameters(ParameterSection):
    least_known: Share = 0.5
    """With a smaller share of its features known, a step is not called normal."""
    warm_up: Duration = 5 * MINUTE
    """For this long after a start, a step with too few features is WARMING_UP and not INCOMPLETE."""
    raise_steps: Count = 3
    """An alarm is raised after this many steps in a row over the limit. Fewer may be a glitch."""
    raise_within: Duration = 10 * MINUTE
    """In slow data it is raised after this long."""
    clear_steps: Count = 30
    """An alarm ends after this many quiet steps in a row."""
    clear_within: Duration = 15 * MINUTE
    """In slow data it ends after this long."""
    clear_share: Share = 0.1
    """An old alarm must be quiet for this share of its age."""
    handover_patience: Duration = 3 * HOUR
    """The longest that a new model waits to take over while it alone is in alarm. It must be over `settling`."""
    one_event: Duration = 30 * MINUTE
    """Within this time an alarm without a name is renamed, and a second slip or a low stock is part of the first.
    Trouble that comes back after it has been calm for longer, at low wind, is a new alarm."""
    side_effect_delay: Duration = 3 * MINUTE
    """The end of a hang, or a slip, looks like channeling for up to this long."""
