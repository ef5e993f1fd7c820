"""The signals around each event, picked out of a run as it goes by."""

from array import array
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from math import nan

import numpy as np
from numpy.typing import NDArray

from tuyere.evaluation import Allowances, Event
from tuyere.messages.results import Result, Verdict
from tuyere.plant.conditions import HEARTH_CONDITIONS

MAX_CLOSE_UPS = 20
LEADING_SIGNALS = 3
_MOST_STEPS = 5000
_LEAST_MARGIN, _LEAST_MARGIN_STEPS = timedelta(minutes=30), 10
_LEAST_HEARTH_MARGIN = timedelta(hours=12)


@dataclass(frozen=True)
class Course:
    """One signal over the steps in which it was judged."""

    times_s: NDArray[np.float64]
    actual: NDArray[np.float64]
    expected: NDArray[np.float64]


@dataclass(frozen=True)
class CloseUp:
    """`signals` are those that added most to D² during the event, largest first."""

    event: Event
    start: datetime
    end: datetime
    signals: dict[str, Course]


@dataclass
class _Exposure:
    event: Event
    event_end: datetime
    start: datetime
    end: datetime
    rows: defaultdict[str, "array[float]"] = field(default_factory=lambda: defaultdict(lambda: array("d")))
    weights: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))

    def add(self, verdict: Verdict, step: timedelta) -> None:
        time_s, during = verdict.time.timestamp(), self.event.start <= verdict.time < self.event_end + step
        for signal, share in verdict.contributions.items():
            self.rows[signal].extend((time_s, verdict.actual.get(signal, nan), verdict.expected.get(signal, nan)))
            if during:
                self.weights[signal] += share**2

    def develop(self) -> CloseUp:
        leading = sorted(self.weights, key=lambda signal: -self.weights[signal])[:LEADING_SIGNALS]
        courses = {signal: Course(*np.asarray(self.rows[signal]).reshape(-1, 3).T) for signal in leading}
        return CloseUp(self.event, self.start, self.end, courses)


class CloseUpCollector:
    """Fills `taken` for the first `MAX_CLOSE_UPS` faults during which a step was judged."""

    def __init__(self, events: Iterable[Event], allowances: Allowances, step: timedelta) -> None:
        self.close_ups: list[CloseUp] = []
        self._step = step
        self._open: list[_Exposure] = []
        frames = (self._frame(event, allowances) for event in events if event.is_fault)
        self._waiting = deque(sorted(frames, key=lambda exposure: exposure.start))

    def collect(self, results: Iterable[Result]) -> Iterator[Result]:
        """The same results. `taken` is complete once they are exhausted."""
        for result in results:
            if isinstance(result, Verdict) and len(self.close_ups) < MAX_CLOSE_UPS:
                while self._waiting and self._waiting[0].start <= result.time:
                    self._open.append(self._waiting.popleft())
                for exposure in tuple(self._open):
                    if result.time <= exposure.end:
                        exposure.add(result, self._step)
                    else:
                        self._close(exposure)
            yield result
        for exposure in tuple(self._open):
            self._close(exposure)

    def _frame(self, event: Event, allowances: Allowances) -> _Exposure:
        # Of a very long event, the onset is what there is to see.
        end = min(allowances.end_of(event), event.start + _MOST_STEPS * self._step)
        margin = max((end - event.start) / 3, allowances.lead, _LEAST_MARGIN, _LEAST_MARGIN_STEPS * self._step)
        if event.condition in HEARTH_CONDITIONS:
            margin = max(margin, _LEAST_HEARTH_MARGIN)
        return _Exposure(event, end, event.start - margin, end + margin)

    def _close(self, exposure: _Exposure) -> None:
        self._open.remove(exposure)
        if exposure.weights and len(self.close_ups) < MAX_CLOSE_UPS:
            self.close_ups.append(exposure.develop())
