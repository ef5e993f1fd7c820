"""Summarises the fault monitor's back-test, as headline figures and as JSON."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime, timedelta, tzinfo
from typing import NamedTuple

from tuyere.durations import DAY
from tuyere.evaluation import AlarmOutcome, Evaluation, EventFate, EventOutcome, MatchRole
from tuyere.plant.states import State
from tuyere.reports.formatting import NO_VALUE, format_count, format_duration, format_name, format_percent

_CAUTION_FIELDS = ("raised_at", "ended_at", "peak", "reasons")
_NOTICE_FIELDS = ("tag", "fault", "since", "raised_at", "ended_at")


class Headline(NamedTuple):
    name: str
    value: str
    detail: str


def headlines(evaluation: Evaluation) -> list[Headline]:
    groups = (_event_headlines, _alarm_headlines, _caution_headlines, _data_headlines)
    return [headline for group in groups for headline in group(evaluation)]


def _event_headlines(evaluation: Evaluation) -> Iterator[Headline]:
    counts = {fate: evaluation.count(fate) for fate in EventFate}
    caught = counts.pop(EventFate.CAUGHT)
    others = ", ".join(f"{count:,} {format_name(fate)}" for fate, count in counts.items() if count)
    detail = others or ("none missed" if evaluation.events else "the log has none")
    yield Headline("Events caught", _out_of(caught, evaluation.faults), detail)
    yield Headline("Median delay", format_duration(evaluation.median_delay), _range(evaluation.delays))
    checks = evaluation.name_checks
    detail = "of the catches that both the log and the method name" if len(checks) < len(evaluation.delays) else ""
    yield Headline("Rightly named", _out_of(sum(checks), len(checks)), detail)


def _alarm_headlines(evaluation: Evaluation) -> Iterator[Headline]:
    late = evaluation.count(MatchRole.LATE)
    detail = f"and {late:,} too late to catch" if late else ""
    yield Headline("Repeat alarms", f"{evaluation.count(MatchRole.REPEAT):,}", detail)
    rate = evaluation.false_alarms_per_day
    value = NO_VALUE if rate is None else format(rate, ".2f" if rate >= 0.1 else ".2g")
    detail = f"{evaluation.count(MatchRole.FALSE):,} in {format_duration(evaluation.normal_time)} of normal time"
    yield Headline("False alarms a day", value, detail)
    yield _share_of_time("Normal time in alarm", evaluation.share_in_alarm, evaluation.normal_time_in_alarm)


def _caution_headlines(evaluation: Evaluation) -> Iterator[Headline]:
    detail = "events that began under a caution or an alarm" if evaluation.faults else ""
    yield Headline("Warned ahead", _out_of(len(evaluation.warnings), evaluation.faults), detail)
    yield Headline("Median warning", format_duration(evaluation.median_warning), _range(evaluation.warnings))
    if evaluation.trace.has_caution_level:
        yield Headline("Cautions", f"{len(evaluation.trace.cautions):,}", "")
    else:
        yield Headline("Cautions", NO_VALUE, "no caution level was measured")
    yield _share_of_time("Normal time in caution", evaluation.share_in_caution, evaluation.normal_time_in_caution)


def _data_headlines(evaluation: Evaluation) -> Iterator[Headline]:
    causes = [
        f"{format_duration(time)} {'without data' if state is State.STALE else format_name(state)}"
        for state, time in sorted(evaluation.time_not_judged.items(), key=lambda item: -item[1])
    ]
    yield Headline("Time not judged", format_percent(evaluation.share_not_judged), ", ".join(causes))
    notices = evaluation.trace.notices
    tags = format_count(len({notice.tag for notice in notices}), "tag")
    yield Headline("Sensor notices", f"{len(notices):,}", f"on {tags}" if notices else "")


def _out_of(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,}" if whole else NO_VALUE


def _range(ascending: list[timedelta]) -> str:
    return f"from {format_duration(ascending[0])} to {format_duration(ascending[-1])}" if len(ascending) > 1 else ""


def _share_of_time(name: str, share: float | None, time: timedelta) -> Headline:
    return Headline(name, format_percent(share), format_duration(time) if time else "")


def summary_text(evaluation: Evaluation) -> str:
    return "\n".join(f"{name:<24}{value:<14}{detail}".rstrip() for name, value, detail in headlines(evaluation))


def summary_json(evaluation: Evaluation, zone: tzinfo) -> str:
    """Return the figures and every event, alarm, caution and notice. Times are in `zone`, and durations in seconds."""

    def encode(value: datetime | timedelta) -> str | float:
        return value.astimezone(zone).isoformat() if isinstance(value, datetime) else value.total_seconds()

    trace = evaluation.trace
    document = {
        "faults": evaluation.faults,
        **{fate.value: evaluation.count(fate) for fate in EventFate},
        "median_delay_s": evaluation.median_delay,
        "named": len(evaluation.name_checks),
        "rightly_named": sum(evaluation.name_checks),
        **{f"{role}_alarms": evaluation.count(role) for role in MatchRole if role is not MatchRole.CATCH},
        "false_alarms_per_day": evaluation.false_alarms_per_day,
        "normal_days": evaluation.normal_time / DAY,
        "share_in_alarm": evaluation.share_in_alarm,
        "warned": len(evaluation.warnings),
        "median_warning_s": evaluation.median_warning,
        "share_in_caution": evaluation.share_in_caution,
        "share_not_judged": evaluation.share_not_judged,
        "allowances": {f"{name}_s": length for name, length in asdict(evaluation.allowances).items()},
        "events": [_event_fields(outcome) for outcome in evaluation.events],
        "alarms": [_alarm_fields(outcome) for outcome in evaluation.alarms],
        "cautions": [{name: each[name] for name in _CAUTION_FIELDS} for each in map(asdict, trace.cautions)],
        "sensor_notices": [{name: each[name] for name in _NOTICE_FIELDS} for each in map(asdict, trace.notices)],
    }
    return json.dumps(document, default=encode, indent=2, ensure_ascii=False)


def _event_fields(outcome: EventOutcome) -> dict[str, object]:
    return {
        **asdict(outcome.event),
        "outcome": outcome.fate,
        "alarm_raised_at": outcome.alarm.raised_at if outcome.alarm else None,
        "delay_s": outcome.delay,
        "warning_s": outcome.warning,
        "rightly_named": outcome.rightly_named,
        "share_judged": outcome.judged_share,
    }


def _alarm_fields(outcome: AlarmOutcome) -> dict[str, object]:
    diagnosis = outcome.alarm.diagnosis
    return {
        "raised_at": outcome.alarm.raised_at,
        "ended_at": outcome.alarm.ended_at,
        "role": outcome.role,
        "event_start": outcome.event.start if outcome.event else None,
        "condition": diagnosis.condition if diagnosis else None,
        "evidence": [asdict(clue) for clue in diagnosis.evidence] if diagnosis else [],
    }
