"""The fault monitor's back-test in brief, for people and for programs."""

from dataclasses import asdict
from datetime import datetime, timedelta, tzinfo
from typing import NamedTuple

from tuyere.evaluation import AlarmOutcome, Evaluation, EventFate, EventOutcome, MatchRole
from tuyere.messages.results import Caution, SensorNotice
from tuyere.plant.states import State
from tuyere.reports.formatting import NO_VALUE, format_count, format_duration, format_name, format_percent


class Headline(NamedTuple):
    name: str
    value: str
    detail: str


def headlines(evaluation: Evaluation) -> list[Headline]:
    """Each figure with what it rests on."""
    count, delays, namings = evaluation.count, evaluation.delays, evaluation.name_checks
    rate, notices = evaluation.false_alarms_per_day, evaluation.trace.notices
    fates = [
        f"{count(fate):,} {format_name(fate)}" for fate in EventFate if fate is not EventFate.CAUGHT and count(fate)
    ]
    blind = [
        f"{format_duration(time)} {'without data' if state is State.STALE else format_name(state)}"
        for state, time in sorted(evaluation.time_not_judged.items(), key=lambda item: -item[1])
    ]
    return [
        Headline(
            "Events caught",
            f"{count(EventFate.CAUGHT):,} of {evaluation.faults:,}" if evaluation.faults else NO_VALUE,
            ", ".join(fates) or ("none missed" if evaluation.events else "the log has none"),
        ),
        Headline(
            "Median delay",
            format_duration(evaluation.median_delay),
            f"from {format_duration(delays[0])} to {format_duration(delays[-1])}" if len(delays) > 1 else "",
        ),
        Headline(
            "Rightly named",
            f"{sum(namings):,} of {len(namings):,}" if namings else NO_VALUE,
            "of the catches that both the log and the method name" if len(namings) < len(delays) else "",
        ),
        Headline(
            "Repeat alarms",
            f"{count(MatchRole.REPEAT):,}",
            f"and {count(MatchRole.LATE):,} too late to catch" if count(MatchRole.LATE) else "",
        ),
        Headline(
            "False alarms a day",
            NO_VALUE if rate is None else f"{rate:.2f}" if rate >= 0.1 else f"{rate:.2g}",
            f"{count(MatchRole.FALSE):,} in {format_duration(evaluation.normal_time)} of normal time",
        ),
        Headline(
            "Normal time in alarm",
            format_percent(evaluation.share_in_alarm),
            format_duration(evaluation.normal_time_in_alarm) if evaluation.normal_time_in_alarm else "",
        ),
        *_caution_headlines(evaluation),
        Headline("Time not judged", format_percent(evaluation.share_not_judged), ", ".join(blind)),
        Headline(
            "Sensor notices",
            f"{len(notices):,}",
            f"on {format_count(len({notice.tag for notice in notices}), 'tag')}" if notices else "",
        ),
    ]


def _caution_headlines(evaluation: Evaluation) -> list[Headline]:
    warnings = evaluation.warnings
    is_measured = evaluation.trace.has_caution_level
    in_caution = evaluation.normal_time_in_caution
    return [
        Headline(
            "Warned ahead",
            f"{len(warnings):,} of {evaluation.faults:,}" if evaluation.faults else NO_VALUE,
            "events that began under a caution or an alarm" if evaluation.faults else "",
        ),
        Headline(
            "Median warning",
            format_duration(evaluation.median_warning),
            f"from {format_duration(warnings[0])} to {format_duration(warnings[-1])}" if len(warnings) > 1 else "",
        ),
        Headline(
            "Cautions",
            f"{len(evaluation.trace.cautions):,}" if is_measured else NO_VALUE,
            "" if is_measured else "no caution level was measured",
        ),
        Headline(
            "Normal time in caution",
            format_percent(evaluation.share_in_caution),
            format_duration(in_caution) if in_caution else "",
        ),
    ]


def summary_text(evaluation: Evaluation) -> str:
    lines = (f"{name:<24}{value:<14}{detail}".rstrip() for name, value, detail in headlines(evaluation))
    return "\n".join(lines)


def summary_json(evaluation: Evaluation, zone: tzinfo) -> dict[str, object]:
    """Everything, ready to be written as JSON."""
    count, allowances = evaluation.count, evaluation.allowances

    def when(time: datetime | None) -> str | None:
        return time.astimezone(zone).isoformat() if time else None

    def event(outcome: EventOutcome) -> dict[str, object]:
        return {
            "start": when(outcome.event.start),
            "end": when(outcome.event.end),
            "condition": outcome.event.condition,
            "label": outcome.event.label,
            "outcome": outcome.fate,
            "alarm_raised_at": when(outcome.alarm.raised_at if outcome.alarm else None),
            "delay_s": _seconds(outcome.delay),
            "warning_s": _seconds(outcome.warning),
            "rightly_named": outcome.rightly_named,
            "share_judged": outcome.judged_share,
        }

    def alarm(outcome: AlarmOutcome) -> dict[str, object]:
        diagnosis = outcome.alarm.diagnosis
        return {
            "raised_at": when(outcome.alarm.raised_at),
            "ended_at": when(outcome.alarm.ended_at),
            "role": outcome.role,
            "event_start": when(outcome.event.start if outcome.event else None),
            "condition": diagnosis.condition if diagnosis else None,
            "evidence": [asdict(clue) for clue in diagnosis.evidence] if diagnosis else [],
        }

    def caution(each: Caution) -> dict[str, object]:
        return {
            "raised_at": when(each.raised_at),
            "ended_at": when(each.ended_at),
            "peak": each.peak,
            "reasons": [asdict(reason) for reason in each.reasons],
        }

    def notice(each: SensorNotice) -> dict[str, object]:
        times = {"since": when(each.since), "raised_at": when(each.raised_at), "ended_at": when(each.ended_at)}
        return {"tag": each.tag, "fault": each.fault, **times}

    return {
        "faults": evaluation.faults,
        **{fate.value: count(fate) for fate in EventFate},
        "median_delay_s": _seconds(evaluation.median_delay),
        "named": len(evaluation.name_checks),
        "rightly_named": sum(evaluation.name_checks),
        **{f"{role}_alarms": count(role) for role in MatchRole if role is not MatchRole.CATCH},
        "false_alarms_per_day": evaluation.false_alarms_per_day,
        "normal_days": evaluation.normal_time / timedelta(days=1),
        "share_in_alarm": evaluation.share_in_alarm,
        "warned": len(evaluation.warnings),
        "median_warning_s": _seconds(evaluation.median_warning),
        "share_in_caution": evaluation.share_in_caution,
        "share_not_judged": evaluation.share_not_judged,
        "allowances": {f"{name}_s": _seconds(length) for name, length in asdict(allowances).items()},
        "events": [event(outcome) for outcome in evaluation.events],
        "alarms": [alarm(outcome) for outcome in evaluation.alarms],
        "cautions": [caution(each) for each in evaluation.trace.cautions],
        "sensor_notices": [notice(each) for each in evaluation.trace.notices],
    }


def _seconds(length: timedelta | None) -> float | None:
    return None if length is None else length.total_seconds()
