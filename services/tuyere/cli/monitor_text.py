"""The lines that `tuyere monitor score` prints for alarms, cautions and sensor notices."""

from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from tuyere.messages.results import Alarm, Caution, SensorNotice
from tuyere.reports.formatting import (
    format_clue,
    format_duration,
    format_name,
    format_reasons,
    leading_tags,
    notice_start,
)

MAX_LINES = 50


def alarm_lines(alarms: Sequence[Alarm], zone: ZoneInfo) -> list[str]:
    lines = [f"alarm {_period(each.raised_at, each.ended_at, zone)}: {_diagnosis(each)}" for each in alarms]
    return _truncate(lines, "alarms")


def caution_lines(cautions: Sequence[Caution], zone: ZoneInfo) -> list[str]:
    lines = [
        f"caution {_period(each.raised_at, each.ended_at, zone)}, up to level {each.peak:.1f}: {format_reasons(each)}"
        for each in cautions
    ]
    return _truncate(lines, "cautions")


def notice_lines(notices: Sequence[SensorNotice], zone: ZoneInfo) -> list[str]:
    lines = [
        f"sensor notice {_period(notice_start(each), each.ended_at, zone)}: {each.tag} is {format_name(each.fault)}"
        for each in notices
    ]
    return _truncate(lines, "sensor notices")


def _period(start: datetime, end: datetime | None, zone: ZoneInfo) -> str:
    lasting = f"for {format_duration(end - start)}" if end else "until the end"
    return f"at {start.astimezone(zone).isoformat()} {lasting}"


def _diagnosis(alarm: Alarm) -> str:
    name = [format_name(alarm.diagnosis.condition)] if alarm.diagnosis else []
    clues = [f"{clue.tag} {format_clue(clue)}" for clue in alarm.diagnosis.evidence] if alarm.diagnosis else []
    return "; ".join(name + (clues or [f"led by {', '.join(leading_tags(alarm))}"]))


def _truncate(lines: list[str], things: str) -> list[str]:
    if len(lines) <= MAX_LINES:
        return lines
    return [*lines[:MAX_LINES], f"those are the first {MAX_LINES} of {len(lines):,} {things}"]
