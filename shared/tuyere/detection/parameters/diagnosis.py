"""When a condition is named, and when a fast rule fires."""

from tuyere.parameter_types import ParameterSection, Positive, Share


class DiagnosisParameters(ParameterSection):
    limit_swings: Positive = 2
    """A feature with little noise reaches the limit by itself at about this many swings."""
    clear_swings: Positive = 1.5
    """A feature that deviates by this many swings can name a condition. At half as many it can support one."""
    clue_share: Share = 0.5
    """Where no condition is named, a feature is a clue if it has this share of the strongest one's evidence."""
    slip_share: Share = 0.5
    """In a slip, a rod ends below its recent deepest point by this share of the furnace's `slip_m`."""
    surge_k: Positive = 30
    """A slip heats the top at once by this much, in K."""
    emergency_share: Share = 0.7
    """A stop straight from this share of the wind is an emergency. A planned stop comes down in stages."""

    @property
    def noticeable_swings(self) -> float:
        return self.clear_swings / 2
