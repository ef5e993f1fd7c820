"""The faults and planned stops that a simulation can include."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from tuyere.errors import InputError, suggestion
from tuyere.plant.conditions import PLANNED_STOP, Condition, ConditionOrStop
from tuyere.simulation.times import HOUR, MINUTE, check_time

MAX_SEVERITY = 3.0
MAX_DURATION = timedelta(days=365)

# In seconds: the onset, then the time at full strength.
_TYPICAL: dict[str, tuple[float, float]] = {
    Condition.HANGING: (8 * MINUTE, 32 * MINUTE),
    Condition.SLIP: (4, 56),
    Condition.CHANNELING: (2 * MINUTE, 28 * MINUTE),
    Condition.COLD_HEARTH: (6 * HOUR, 6 * HOUR),
    Condition.HOT_HEARTH: (6 * HOUR, 6 * HOUR),
    Condition.LOW_STOCKLINE: (20 * MINUTE, 70 * MINUTE),
    Condition.WATER_LEAK: (2 * HOUR, 6 * HOUR),
    PLANNED_STOP: (HOUR, 5 * HOUR),
}


@dataclass(frozen=True)
class Episode:
    """An abnormal condition or a planned wind-down. Raises InputError for values that cannot be simulated.

    It builds from `start` for `onset` and holds until `start + duration`; the recovery comes after that.
    None means typical for the kind. `severity` scales its effects; a wind-down under 1 keeps some wind on.
    """

    kind: ConditionOrStop
    start: datetime
    duration: timedelta | None = None
    onset: timedelta | None = None
    severity: float = 1.0

    def __post_init__(self) -> None:
        if self.kind not in _TYPICAL:
            cure = suggestion(str(self.kind), map(str, _TYPICAL))
            raise InputError(f"{self.kind!r} is not a kind of episode; {cure}")
        check_time(self.start)
        if self.duration is not None and not timedelta(0) < self.duration <= MAX_DURATION:
            raise InputError(f"an episode cannot last {self.duration}; use over 0 and up to a year")
        if self.onset is not None and not timedelta(0) <= self.onset <= (self.duration or MAX_DURATION):
            raise InputError(f"an episode cannot build for {self.onset}; use from 0 up to its duration")
        if not 0 < self.severity <= MAX_SEVERITY:
            raise InputError(f"severity {self.severity} is out of range; use over 0, up to {MAX_SEVERITY:g}")

    def timing(self) -> tuple[float, float]:
        """Return the onset and the duration in seconds, with typical values for those not given."""
        onset, hold = _TYPICAL[self.kind]
        if self.onset is not None:
            onset = self.onset.total_seconds()
        elif self.duration is not None:
            onset = min(onset, self.duration.total_seconds() / 2)
        duration = onset + hold if self.duration is None else self.duration.total_seconds()
        # Every stage takes some time, so that the curves drawn through them have no jumps.
        onset = max(onset, 1.0)
        return onset, max(duration, onset + 1)
