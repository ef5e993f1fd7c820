"""The figures of a comparison, from the results of the candidate and then of any active model."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from math import isnan

import pandas as pd

from tuyere.durations import HOUR
from tuyere.evaluation import AlarmOutcome, Allowances, Event, EventFate, MatchRole, evaluate
from tuyere.messages.results import Forecast, HourStatus, Result, Verdict, round_significant
from tuyere.messages.track_record import TrackRecord
from tuyere.plant.conditions import UNRECOGNISED, Condition
from tuyere.plant.states import Grade
from tuyere.storage.models.assessments import (
    AlarmRole,
    BacktestAlarm,
    ConfirmedFault,
    IndexShift,
    MonitorBacktest,
    MonitorComparison,
    StatusBacktest,
    StatusComparison,
)
from tuyere.storage.models.labels import RECOVERY, AlarmLabel
from tuyere.storage.spans import Span

MAX_LISTED = 200


def compare_monitors(runs: Sequence[Iterable[Result]], span: Span, labels: Sequence[AlarmLabel]) -> MonitorComparison:
    faults = [label for label in labels if label.is_real and label.span.intersect(span).seconds > 0]
    faults.sort(key=lambda fault: (fault.around.start, fault.span.end))  # as their outcomes will be
    candidate, *active = (_monitor_trial(results, span, faults, labels) for results in runs)
    return MonitorComparison(
        faults=[
            ConfirmedFault(start=each.raised_at, end=each.ended_at, condition=each.condition or UNRECOGNISED)
            for each in faults
        ],
        candidate=candidate,
        active=active[0] if active else None,
    )


def compare_statuses(runs: Sequence[Iterable[Result]], span: Span) -> StatusComparison:
    indices, forecasts = zip(*(_issued(results, span) for results in runs), strict=True)
    table = pd.DataFrame(dict(enumerate(indices))).sort_index()
    candidate, *active = (_status_trial(table[number], own) for number, own in enumerate(forecasts))
    both = table.dropna()
    return StatusComparison(
        hours=list(table.index),
        candidate=candidate,
        active=active[0] if active else None,
        shift=_shift(both[0], both[1]) if active and len(both) > 1 else None,
    )


def _monitor_trial(
    results: Iterable[Result], span: Span, faults: Sequence[AlarmLabel], labels: Sequence[AlarmLabel]
) -> MonitorBacktest:
    def is_within(result: Result) -> bool:
        return not isinstance(result, Verdict) or result.time > span.start

    events = [
        Event(
            each.around.start,
            each.span.intersect(span).end,
            each.condition if isinstance(each.condition, Condition) else None,
        )
        for each in faults
    ]
    found = evaluate(filter(is_within, results), events, Allowances(lead=timedelta(0), recovery=RECOVERY))
    alarms = [_tried(each, span, labels) for each in found.alarms if (each.alarm.ended_at or span.end) > span.start]
    roles = Counter(alarm.role for alarm in alarms)
    cautions = [each for each in found.trace.cautions if (each.ended_at or span.end) > span.start]
    warnings = [found.trace.warning_before(fault.raised_at) for fault in faults]
    return MonitorBacktest(
        judged_h=round(int(found.trace.is_judged().sum()) * found.trace.step / HOUR, 1),
        caught=found.count(EventFate.CAUGHT),
        already_in_alarm=found.count(EventFate.ALREADY_IN_ALARM),
        missed=found.count(EventFate.MISSED) + found.count(EventFate.NOT_COVERED),
        delays_s=[
            (each.alarm.raised_at - fault.raised_at).total_seconds()
            if each.alarm and each.fate is EventFate.CAUGHT
            else None
            for each, fault in zip(found.events, faults, strict=True)
        ],
        false_alarms=roles[AlarmRole.FALSE],
        unjudged_alarms=roles[AlarmRole.UNJUDGED],
        alarm_share=found.share_in_alarm,
        alarms=alarms[:MAX_LISTED],
        cautions=len(cautions) if found.trace.has_caution_level else None,
        caution_share=found.share_in_caution,
        warnings_s=[None if warning is None else warning.total_seconds() for warning in warnings],
    )


def _tried(outcome: AlarmOutcome, span: Span, labels: Sequence[AlarmLabel]) -> BacktestAlarm:
    alarm = outcome.alarm
    stood = Span(alarm.raised_at, alarm.ended_at or span.end)
    verdicts = {label.is_real for label in labels if label.around.intersect(stood).seconds >= 0}
    is_fault = outcome.role is not MatchRole.FALSE or any(
        label.is_real and label.around.contains(stood.start) for label in labels
    )
    return BacktestAlarm(
        raised_at=alarm.raised_at,
        ended_at=alarm.ended_at,
        condition=alarm.diagnosis.condition if alarm.diagnosis else None,
        role=AlarmRole.FAULT if is_fault else AlarmRole.FALSE if False in verdicts else AlarmRole.UNJUDGED,
    )


def _issued(results: Iterable[Result], span: Span) -> tuple[pd.Series, dict[str, list[Forecast]]]:
    """Each hour's index as it was first given, and the forecasts by target."""
    index: dict[datetime, float | None] = {}
    forecasts = defaultdict(list)
    for result in results:
        if isinstance(result, HourStatus) and result.time > span.start:
            index[result.time] = result.first_index
        elif isinstance(result, Forecast) and result.issued_at > span.start:
            forecasts[result.target].append(result)
    return pd.Series(index, dtype=float), forecasts


def _status_trial(index: pd.Series, forecasts: dict[str, list[Forecast]]) -> StatusBacktest:
    graded = index.dropna()
    return StatusBacktest(
        graded_h=len(graded),
        mean=_known(graded.mean()),
        deviation=_known(graded.std()),
        grades=dict.fromkeys(Grade, 0) | Counter(map(Grade.of, graded)),
        forecasts={target: record for target, own in forecasts.items() if (record := TrackRecord.of(own))},
        index=list(map(_known, index.round(2))),
    )


def _shift(candidate: pd.Series, active: pd.Series) -> IndexShift:
    varies = candidate.std() > 0 and active.std() > 0
    return IndexShift(
        mean=round_significant((candidate - active).mean()),
        spread=round_significant(candidate.std() / active.std()) if varies else None,
        correlation=round_significant(candidate.corr(active)) if varies else None,
        regraded=round_significant((candidate.map(Grade.of) != active.map(Grade.of)).mean()),
    )


def _known(value: float) -> float | None:
    return None if isnan(value) else round_significant(value)
