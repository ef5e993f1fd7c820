"""The numbers by which the hearth is judged."""

from typing import Self

from pydantic import model_validator

from tuyere.durations import DAY, HOUR
from tuyere.parameter_types import Count, Duration, Factor, ParameterSection, Positive, Share, WindowLength


class HearthParameters(ParameterSection):
    """Heat is 0 on target, -1 at the cold end of the target band, and +1 at its hot end."""

    level_window: WindowLength = 4 * HOUR
    """A tag's level is the median of its samples over this long."""
    fewest_samples: Count = 3
    """A level needs this many. With three, one is outvoted, such as the first metal of a cast, which is colder."""
    chance_repeats: Share = 0.4
    """If a larger share of the samples equal the one before, the source repeats them, and each counts once."""
    oldest_level: Duration = 12 * HOUR
    """A level whose newest sample is older than this says nothing of the hearth now."""
    long_run_days: Count = 30
    """Unless it is set, the target is the median of this many days."""
    training_share: Share = 1 / 3
    """At a start, training stands in for at most this share of those days."""
    temperature_margin: Positive = 38
    """Unless it is set, the band reaches this far to each side of the target, in °C."""
    analysis_band: tuple[Share, Factor] = (0.55, 2.2)
    """For silicon and sulphur, its ends are these multiples of the target."""
    witness_weight: Share = 0.08
    """The most that the other tags add to the cold, or to the heat."""
    caution_at: Share = 0.9
    """A caution begins this far from the target. A day that is this far off does not count for the long run."""
    calm_within: Share = 0.6
    """An alarm ends this near to the target."""
    lost_after: Duration = 3 * DAY
    """After running for this long with no analysis of its casts, an alarm ends as incomplete."""

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.analysis_band[1] == 1:
            raise ValueError("analysis_band must end over 1")
        if self.calm_within >= self.caution_at:
            raise ValueError("calm_within must be under caution_at")
        if self.long_run_days < self.fewest_samples:
            raise ValueError("long_run_days must be at least fewest_samples")
        return self
