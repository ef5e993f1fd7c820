"""The metrics of a back-test. A metric with no data to measure it on is None, never zero."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from statistics import median

from tuyere.durations import DAY
from tuyere.evaluation.events import Allowances, Event
from tuyere.evaluation.matching import AlarmOutcome, EventFate, EventOutcome, MatchRole, match_alarms
from tuyere.evaluation.trace import Trace
from tuyere.messages.results import Result
from tuyere.plant.states import SCORED_STATES, State

_DEFAULT_ALLOWANCES = Allowances()


@dataclass(frozen=True)
class Evaluation:
    """The result of a back-test.

    `normal_time` was judged and lies outside every fault, its lead and its recovery. `normal_time_in_caution` had a
    caution and no alarm.
    """

    trace: Trace
    allowances: Allowances
    events: list[EventOutcome]
    alarms: list[AlarmOutcome]
    normal_time: timedelta
    normal_time_in_alarm: timedelta
    normal_time_in_caution: timedelta

    def count(self, outcome: EventFate | MatchRole) -> int:
        """How many events had this fate, or alarms this role."""
        if isinstance(outcome, EventFate):
            return sum(each.fate is outcome for each in self.events)
        return sum(each.role is outcome for each in self.alarms)

    @property
    def faults(self) -> int:
        """How many events could have been caught."""
        return len(self.events) - self.count(EventFate.PLANNED) - self.count(EventFate.NOT_COVERED)

    @property
    def delays(self) -> list[timedelta]:
        """The delays of the caught events, shortest first."""
        return sorted(each.delay for each in self.events if each.delay is not None)

    @property
    def median_delay(self) -> timedelta | None:
        return median(self.delays) if self.delays else None  # type: ignore[type-var]

    @property
    def warnings(self) -> list[timedelta]:
        """For each fault that began under a caution or an alarm, how long that had stood; shortest first."""
        return sorted(each.warning for each in self.events if each.warning)

    @property
    def median_warning(self) -> timedelta | None:
        return median(self.warnings) if self.warnings else None  # type: ignore[type-var]

    @property
    def name_checks(self) -> list[bool]:
        """For each catch whose name can be checked, whether it was right."""
        return [each.rightly_named for each in self.events if each.rightly_named is not None]

    @property
    def false_alarms_per_day(self) -> float | None:
        return self.count(MatchRole.FALSE) * DAY / self.normal_time if self.normal_time else None

    @property
    def share_in_alarm(self) -> float | None:
        """The share of normal time. It exposes a monitor that has few false alarms because they never end."""
        return self.normal_time_in_alarm / self.normal_time if self.normal_time else None

    @property
    def share_in_caution(self) -> float | None:
        """The share of normal time. It exposes a monitor that warns of every fault because it always warns."""
        is_measured = self.normal_time and self.trace.has_caution_level
        return self.normal_time_in_caution / self.normal_time if is_measured else None

    @property
    def time_not_judged(self) -> dict[State, timedelta]:
        """The time not judged, by its reason. A long silence has no verdicts, and is stale time too."""
        trace = self.trace
        times = {state: int(trace.is_in(state).sum()) * trace.step for state in State}
        times[State.STALE] += trace.length - len(trace.times_s) * trace.step
        return {state: time for state, time in times.items() if time and state not in SCORED_STATES}

    @property
    def share_not_judged(self) -> float | None:
        """The share of all the time from the first step to the last, gaps between files included."""
        return sum(self.time_not_judged.values(), timedelta(0)) / self.trace.length if self.trace.length else None


def evaluate(
    results: Iterable[Result], events: Iterable[Event], allowances: Allowances = _DEFAULT_ALLOWANCES
) -> Evaluation:
    """Compare one furnace's results with its events. The results are read once, and no verdict is kept."""
    trace = Trace.of(results)
    outcomes, alarms = match_alarms(trace, events, allowances)
    normal = trace.is_judged()
    for event in (outcome.event for outcome in outcomes if outcome.event.is_fault):
        normal[trace.rows(event.start - allowances.lead, allowances.end_of(event) + allowances.recovery)] = False
    return Evaluation(
        trace,
        allowances,
        outcomes,
        alarms,
        normal_time=int(normal.sum()) * trace.step,
        normal_time_in_alarm=int((normal & trace.in_alarm).sum()) * trace.step,
        normal_time_in_caution=int((normal & trace.in_caution & ~trace.in_alarm).sum()) * trace.step,
    )
