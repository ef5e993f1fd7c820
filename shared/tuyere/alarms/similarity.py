"""How alike two alarms are: by the signals that led them, the way those moved, and their conditions."""

from collections.abc import Mapping
from math import hypot
from typing import NamedTuple

from tuyere.plant.conditions import UNRECOGNISED, ConditionName

# Only the loudest signals count, or the noise of a plant's hundreds would make every two alarms alike.
MOST_SIGNALS = 8
LEADING = 0.15
LEAST_ALIKE = 0.7
# The same condition goes this share of the way to 1. An operator's word that they differ leaves that share.
SAME_CONDITION, OVERRULED = 0.35, 0.8


def pattern_of(contributions: Mapping[str, float]) -> dict[str, float]:
    """The loudest signals as a vector of length 1, so that neither an alarm's length nor its model's scale shows.

    >>> pattern_of({"pressure_drop": 400, "top_pressure": 300, "top_co": -20})
    {'pressure_drop': 0.8, 'top_pressure': 0.6}
    """
    loudest = sorted(contributions, key=contributions.__getitem__, reverse=True)[:MOST_SIGNALS]
    sizes = {signal: size for signal in loudest if (size := contributions[signal]) > 0}
    length = hypot(*sizes.values())
    return {signal: size / length for signal, size in sizes.items()}


class AlarmTraits(NamedTuple):
    """`called` is the monitor's name for an alarm, and `corrected` an operator's.

    `rose` says of each signal whose direction is known whether it was above its usual value.
    """

    contributions: Mapping[str, float]
    called: ConditionName
    corrected: ConditionName | None
    rose: Mapping[str, bool]

    @property
    def pattern(self) -> dict[str, float]:
        # An emergency stop is raised by a rule when nothing can be judged, so it has only its evidence.
        return pattern_of(self.contributions or dict.fromkeys(self.rose, 1))


class AlarmMatcher:
    """Compares other alarms with one."""

    def __init__(self, own: AlarmTraits) -> None:
        self._own, self._pattern = own, own.pattern

    def to(self, other: AlarmTraits) -> float:
        """From 0 to 1. To learn a direction can only lower it."""
        ours, theirs = self._own.corrected or self._own.called, other.corrected or other.called
        if UNRECOGNISED in (ours, theirs):
            return self._cosine(other)
        if ours == theirs:
            return SAME_CONDITION + (1 - SAME_CONDITION) * self._cosine(other)
        # That the same picture, under the same name, once proved to be something else is worth knowing.
        return OVERRULED * self._cosine(other) if self._own.called == other.called else 0

    def shared(self, other: AlarmTraits) -> list[str]:
        """The signals that lead in both, and not in opposite ways, strongest first."""
        theirs = other.pattern
        weaker = {signal: min(size, theirs.get(signal, 0)) for signal, size in self._pattern.items()}
        leading = [signal for signal, size in weaker.items() if size >= LEADING and self._way(signal, other) > 0]
        return sorted(leading, key=weaker.__getitem__, reverse=True)

    def _cosine(self, other: AlarmTraits) -> float:
        ours, theirs = self._pattern, other.pattern
        total = sum(size * theirs[each] * self._way(each, other) for each, size in ours.items() if each in theirs)
        return min(max(total, 0), 1)

    def _way(self, signal: str, other: AlarmTraits) -> int:
        ours, theirs = self._own.rose, other.rose
        return -1 if signal in theirs and signal in ours and ours[signal] != theirs[signal] else 1
