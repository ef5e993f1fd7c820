"""A run of the monitor, held compactly: a year by the minute takes 19 MB."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tuyere.messages.results import Alarm, Caution, Result, SensorNotice, Verdicts
from tuyere.plant.states import SCORED_STATES, State

_CODES = {state: code for code, state in enumerate(State)}
_NO_STEPS = tuple(np.empty(0, dtype) for dtype in (float, float, float, np.int8, bool, bool, float))


@dataclass(frozen=True)
class Trace:
    """A row for each verdict, and each alarm, caution and notice as it last stood, in order of time.

    `times_s` are Unix times. `statistic` and `limit` are NaN where a step was not judged, and `caution_level` where
    it was not measured.
    """

    times_s: NDArray[np.float64]
    statistic: NDArray[np.float64]
    limit: NDArray[np.float64]
    state_codes: NDArray[np.int8]
    in_alarm: NDArray[np.bool_]
    in_caution: NDArray[np.bool_]
    caution_level: NDArray[np.float64]
    step: timedelta
    alarms: list[Alarm]
    cautions: list[Caution]
    notices: list[SensorNotice]

    @classmethod
    def of(cls, results: Iterable[Result]) -> Self:
        """Build a trace in one pass over one furnace's results, in the order that the monitor gives them."""
        batches = [_NO_STEPS]
        alarms: dict[datetime, Alarm] = {}
        cautions: dict[datetime, Caution] = {}
        notices: dict[tuple[datetime, str], SensorNotice] = {}
        for result in results:
            if isinstance(result, Verdicts):
                batches.append(_columns(result))
            elif isinstance(result, Alarm):
                alarms[result.raised_at] = result
            elif isinstance(result, Caution):
                cautions[result.raised_at] = result
            elif isinstance(result, SensorNotice):
                notices[result.raised_at, result.tag] = result
        times, statistic, limit, states, in_alarm, in_caution, levels = map(np.concatenate, zip(*batches, strict=True))
        return cls(
            times,
            statistic,
            limit,
            states,
            in_alarm,
            in_caution,
            levels,
            timedelta(seconds=np.diff(times).min() if len(times) > 1 else 0),
            [alarms[key] for key in sorted(alarms)],
            [cautions[key] for key in sorted(cautions)],
            [notices[key] for key in sorted(notices)],
        )

    @property
    def span(self) -> tuple[datetime, datetime] | None:
        """From the start of the first step to the end of the last."""
        if not len(self.times_s):
            return None
        first, last = (datetime.fromtimestamp(self.times_s[row], UTC) for row in (0, -1))
        return first - self.step, last

    @property
    def length(self) -> timedelta:
        span = self.span
        return span[1] - span[0] if span else timedelta(0)

    @property
    def has_caution_level(self) -> bool:
        """False for the published methods, which measure none. That does not mean that the furnace was calm."""
        return not np.isnan(self.caution_level).all()

    def warning_before(self, time: datetime) -> timedelta | None:
        """How long a caution or an alarm had stood by then, without a break. None if nothing was known then."""
        last = int(np.searchsorted(self.times_s, time.timestamp(), side="right")) - 1
        if last < 0 or time.timestamp() - self.times_s[last] > self.step.total_seconds():
            return None
        warned = (self.in_caution | self.in_alarm)[: last + 1]
        if not warned[last]:
            return timedelta(0) if self.is_judged(slice(last, last + 1)).all() else None
        is_adjacent = np.diff(self.times_s[: last + 1]) < 1.5 * self.step.total_seconds()
        goes_on = np.append(False, warned[:-1] & is_adjacent)
        first = np.flatnonzero(~goes_on)[-1]
        return time - datetime.fromtimestamp(self.times_s[first], UTC)

    def rows(self, start: datetime, end: datetime) -> slice:
        """Return the steps that cover any instant from `start` to `end`."""
        first = np.searchsorted(self.times_s, start.timestamp())
        return slice(int(first), int(np.searchsorted(self.times_s, (end + self.step).timestamp())))

    def is_in(self, *states: State, rows: slice = slice(None)) -> NDArray[np.bool_]:
        return np.isin(self.state_codes[rows], [_CODES[state] for state in states])

    def is_judged(self, rows: slice = slice(None)) -> NDArray[np.bool_]:
        return self.is_in(*SCORED_STATES, rows=rows)


def _columns(verdicts: Verdicts) -> tuple[NDArray[Any], ...]:
    """Return a batch's part of each of a trace's arrays."""
    return (
        verdicts.times / 1e6,
        verdicts.statistic,
        np.where(np.isnan(verdicts.statistic), np.nan, verdicts.limit),
        np.fromiter(map(_CODES.__getitem__, verdicts.states.tolist()), np.int8),
        verdicts.alarm,
        verdicts.caution,
        verdicts.caution_level,
    )
