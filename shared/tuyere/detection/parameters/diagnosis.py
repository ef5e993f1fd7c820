"""When a condition is named, and when a fast rule fires."""

from tuyere.parameter_types import ParameterSection, Positive, Share


class DiagnosisParameters(ParameterSection):
    limit_swings: Positive = 2
    """A quiet sign alone is at the limit at about this many swings."""
    clear_swings: Positive = 1.5
    """A sign that leans by this many swings can name a condition. At half as many it can support one."""
    clue_share: Share = 0.5
    """Where no condition is named, a signal is a clue if it is this share as far out as the furthest."""
    slip_share: Share = 0.5
    """In a slip a rod ends this share of the least fall below where it has lately been."""
    surge_k: Positive = 30
    """A slip heats the top at once by this much, in K."""
    emergency_share: Share = 0.7
    """From this share of the wind straight to none is an emergency. A planned stop comes down in stages."""

    @property
    def noticeable_swings(self) -> float:
        return self.clear_swings / 2
