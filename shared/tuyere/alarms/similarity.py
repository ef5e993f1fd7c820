"""How similar two alarms are: by their leading signals, the directions of those, and their conditions."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from heapq import nlargest
from itertools import chain, repeat
from math import hypot
from typing import NamedTuple

import numpy as np

from tuyere.messages.results import Diagnosis
from tuyere.plant.conditions import UNRECOGNISED, ConditionName

# Only the strongest signals count. Otherwise the noise of hundreds of signals would make all alarms similar.
MAX_SIGNALS = 8
MIN_LEADING_SIZE = 0.15
MIN_SIMILARITY = 0.7
# Having the same condition closes this share of the gap to 1.
SAME_CONDITION_BONUS = 0.35
# If an operator has said that the conditions differ, this share of the similarity is left.
CORRECTED_FACTOR = 0.8
# With the bonus, and rounded up to two decimals, this just reaches MIN_SIMILARITY.
_MIN_COSINE = (MIN_SIMILARITY - 0.01 - SAME_CONDITION_BONUS) / (1 - SAME_CONDITION_BONUS)

Signals = Mapping[str, float]


def strongest_of(contributions: Signals) -> dict[str, float]:
    signals = sorted(contributions, key=contributions.__getitem__, reverse=True)
    return {signal: contributions[signal] for signal in signals[:MAX_SIGNALS]}


def pattern_of(contributions: Signals) -> dict[str, float]:
    """Return the strongest signals as a unit vector, which hides the alarm's duration and its model's scale.

    >>> pattern_of({"pressure_drop": 400, "top_pressure": 300, "top_co": -20})
    {'pressure_drop': 0.8, 'top_pressure': 0.6}
    """
    sizes = {signal: size for signal, size in strongest_of(contributions).items() if size > 0}
    length = hypot(*sizes.values())
    return {signal: size / length for signal, size in sizes.items()}


def evidence_directions(diagnosis: Diagnosis) -> dict[str, bool]:
    return {clue.tag: clue.actual > clue.usual for clue in diagnosis.evidence if clue.actual != clue.usual}


def verdict_directions(contributions: Signals, actual: Signals, expected: Signals) -> dict[str, bool]:
    leading = [signal for signal, size in pattern_of(contributions).items() if size >= MIN_LEADING_SIZE]
    return {signal: actual[signal] > expected[signal] for signal in leading if signal in actual}


class AlarmTraits(NamedTuple):
    furnace: str
    raised_at: datetime
    condition: ConditionName  # as the monitor named it
    real_condition: ConditionName | None  # as an operator named it
    contributions: Signals
    directions: Mapping[str, bool]  # for each signal where it is known: was it above its usual value?

    @property
    def pattern(self) -> dict[str, float]:
        # A rule raises an emergency stop when nothing can be scored, so it has evidence but no contributions.
        return pattern_of(self.contributions or dict.fromkeys(self.directions, 1))


class AlarmMatcher:
    """Compares other alarms with one alarm."""

    def __init__(self, alarm: AlarmTraits) -> None:
        self._alarm = alarm
        self._pattern = alarm.pattern

    def best_matches(self, others: Iterable[AlarmTraits], limit: int) -> list[tuple[float, AlarmTraits]]:
        """Return the most similar first, with their similarity. In a tie, the same furnace wins, then the newer."""

        def rank(match: tuple[float, AlarmTraits]) -> tuple[float, bool, datetime, str]:
            similarity, other = match
            return similarity, other.furnace == self._alarm.furnace, other.raised_at, other.furnace

        matches = ((round(self._similarity(other), 2), other) for other in others)
        return [
            (similarity, other) for similarity, other in nlargest(limit, matches, rank) if similarity >= MIN_SIMILARITY
        ]

    def may_match(self, strongest: Sequence[Signals]) -> list[bool]:
        """For each alarm's strongest signals, return False if no condition or directions could make it similar.

        This is much quicker than a comparison, and rules out most alarms.
        """
        counts = np.fromiter(map(len, strongest), np.intp)
        owners = np.arange(len(counts)).repeat(counts)
        sizes = np.fromiter(chain.from_iterable(signals.values() for signals in strongest), float).clip(0)
        weights = np.fromiter(map(self._pattern.get, chain.from_iterable(strongest), repeat(0.0)), float)
        with np.errstate(invalid="ignore"):  # an alarm with an infinite contribution has no pattern
            shared = np.bincount(owners, sizes * weights, len(counts))
        lengths = np.sqrt(np.bincount(owners, sizes**2, len(counts)))
        return list((counts == 0) | (shared > _MIN_COSINE * lengths))

    def shared_signals(self, other: AlarmTraits) -> list[str]:
        """Return the signals that lead in both alarms, and not in opposite directions, strongest first."""
        theirs = other.pattern
        sizes = {name: min(size, theirs.get(name, 0)) * self._sign(name, other) for name, size in self._pattern.items()}
        leading = [name for name, size in sizes.items() if size >= MIN_LEADING_SIZE]
        return sorted(leading, key=sizes.__getitem__, reverse=True)

    def _similarity(self, other: AlarmTraits) -> float:
        """Return a value from 0 to 1. Knowing more directions can only lower it."""
        conditions = {alarm.real_condition or alarm.condition for alarm in (self._alarm, other)}
        if UNRECOGNISED in conditions:
            return self._cosine(other)
        if len(conditions) == 1:
            return SAME_CONDITION_BONUS + (1 - SAME_CONDITION_BONUS) * self._cosine(other)
        # It is worth knowing that the same pattern, with the same name, once proved to be something else.
        return CORRECTED_FACTOR * self._cosine(other) if self._alarm.condition == other.condition else 0

    def _cosine(self, other: AlarmTraits) -> float:
        theirs = other.pattern
        total = sum(
            size * theirs[name] * self._sign(name, other) for name, size in self._pattern.items() if name in theirs
        )
        return min(max(total, 0), 1)

    def _sign(self, signal: str, other: AlarmTraits) -> int:
        """Return -1 if the signal is known to have moved in opposite directions, and otherwise 1."""
        theirs = other.directions.get(signal)
        return 1 if theirs is None or self._alarm.directions.get(signal, theirs) == theirs else -1
