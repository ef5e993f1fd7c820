"""Collects the signals around each logged fault while a run is scored, for the report's close-ups."""

from array import array
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from math import nan

import numpy as np
from numpy.typing import NDArray

from tuyere.durations import to_microseconds
from tuyere.evaluation import Allowances, Event
from tuyere.messages.results import Result, Verdict, Verdicts
from tuyere.plant.conditions import HEARTH_CONDITIONS
from tuyere.reports.downsampling import Floats

MAX_CLOSE_UPS = 20
LEADING_SIGNALS = 3
_MAX_STEPS = 5000
_MIN_MARGIN = timedelta(minutes=30)
_MIN_MARGIN_STEPS = 10
_MIN_HEARTH_MARGIN = timedelta(hours=12)


@dataclass(frozen=True)
class SignalSeries:
    """One signal over the steps in which it was judged."""

    times_s: Floats
    actual: Floats
    expected: Floats


@dataclass(frozen=True)
class CloseUp:
    """The time around one event, with the signals that added most to D² during it, largest first."""

    event: Event
    start: datetime
    end: datetime
    signals: dict[str, SignalSeries]


@dataclass
class _Recording:
    """A close-up in progress. A signal's `rows` are its time, actual and expected value, step after step."""

    event: Event
    event_end: datetime
    start: datetime
    end: datetime
    rows: defaultdict[str, "array[float]"] = field(default_factory=lambda: defaultdict(lambda: array("d")))
    weights: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))

    def add(self, verdict: Verdict, step: timedelta) -> None:
        time_s = verdict.time.timestamp()
        for signal, share in verdict.contributions.items():
            self.rows[signal].extend((time_s, verdict.actual.get(signal, nan), verdict.expected.get(signal, nan)))
            if self.event.start <= verdict.time < self.event_end + step:
                self.weights[signal] += share**2

    def finish(self) -> CloseUp:
        leading = sorted(self.weights, key=lambda signal: -self.weights[signal])[:LEADING_SIGNALS]
        signals = {signal: SignalSeries(*np.asarray(self.rows[signal]).reshape(-1, 3).T) for signal in leading}
        return CloseUp(self.event, self.start, self.end, signals)


class CloseUpCollector:
    """Fills `close_ups` for the first `MAX_CLOSE_UPS` faults during which a step was judged."""

    def __init__(self, events: Iterable[Event], allowances: Allowances, step: timedelta) -> None:
        self.close_ups: list[CloseUp] = []
        self._step = step
        self._open: list[_Recording] = []
        recordings = (self._new_recording(event, allowances) for event in events if event.is_fault)
        self._waiting = deque(sorted(recordings, key=lambda recording: recording.start))

    def collect(self, results: Iterable[Result]) -> Iterator[Result]:
        """Pass the results through. `close_ups` is complete after the last one."""
        for result in results:
            if isinstance(result, Verdicts):
                for verdict in result.take(self._rows_needed(result.times)):
                    self._add(verdict)
            yield result
        for recording in tuple(self._open):
            self._close(recording)

    def _rows_needed(self, times: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Mark the steps that lie in a recording, and the step after each, which closes it."""
        needed = np.zeros(len(times), bool)
        for recording in (*self._open, *self._waiting) if len(self.close_ups) < MAX_CLOSE_UPS else ():
            first = times.searchsorted(to_microseconds(recording.start))
            needed[first : times.searchsorted(to_microseconds(recording.end), "right") + 1] = True
        return needed

    def _add(self, verdict: Verdict) -> None:
        while self._waiting and self._waiting[0].start <= verdict.time:
            self._open.append(self._waiting.popleft())
        for recording in tuple(self._open):
            if verdict.time <= recording.end:
                recording.add(verdict, self._step)
            else:
                self._close(recording)

    def _new_recording(self, event: Event, allowances: Allowances) -> _Recording:
        # Of a very long event, show only the onset.
        end = min(allowances.end_of(event), event.start + _MAX_STEPS * self._step)
        margin = max((end - event.start) / 3, allowances.lead, _MIN_MARGIN, _MIN_MARGIN_STEPS * self._step)
        if event.condition in HEARTH_CONDITIONS:
            margin = max(margin, _MIN_HEARTH_MARGIN)
        return _Recording(event, end, event.start - margin, end + margin)

    def _close(self, recording: _Recording) -> None:
        self._open.remove(recording)
        if recording.weights and len(self.close_ups) < MAX_CLOSE_UPS:
            self.close_ups.append(recording.finish())
