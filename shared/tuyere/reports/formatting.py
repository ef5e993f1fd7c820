"""Formats numbers, durations, and the evidence for alarms and cautions."""

from collections.abc import Callable
from datetime import datetime, timedelta
from math import isnan

from tuyere.hearth.band import HEARTH_TAGS
from tuyere.messages.results import Alarm, Caution, CautionReason, Clue, SensorNotice
from tuyere.plant.states import CautionCause

NO_VALUE = "–"
_CAUSE_NAMES = {CautionCause.COOLING: "hearth cooling", CautionCause.WARMING: "hearth warming"}


def format_count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def format_name(name: str) -> str:
    return name.replace("_", " ")


def format_number(value: float) -> str:
    """Format with four significant digits, or as a whole number from 1,000 up.

    >>> format_number(31250.0), format_number(0.41237), format_number(2.0)
    ('31,250', '0.4124', '2')
    """
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def format_fixed(value: float, places: int = 2, sign: str = "-") -> str:
    """Format with a fixed number of decimals, for a column of a table.

    >>> format_fixed(-0.456), format_fixed(-0.001), format_fixed(3, 1, "+"), format_fixed(float("nan"))
    ('−0.46', '0.00', '+3.0', '–')
    """
    return NO_VALUE if isnan(value) else f"{value:{sign}z,.{places}f}".replace("-", "−")


def format_percent(share: float | None) -> str:
    """Format a share, without ever rounding it to 0% or 100%.

    >>> format_percent(0.1234), format_percent(0.0001), format_percent(0), format_percent(0.9999)
    ('12.3%', '<0.1%', '0%', '>99.9%')
    """
    if share is None:
        return NO_VALUE
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{round(100 * share, 1):g}%"


def format_duration(length: timedelta | None) -> str:
    """Format a duration in its two largest units.

    >>> [format_duration(timedelta(seconds=seconds)) for seconds in (0, -90, 7200, 100_000)]
    ['0 s', '−1 min 30 s', '2 h', '1 d 3 h']
    """
    if length is None:
        return NO_VALUE
    minutes, seconds = divmod(round(abs(length.total_seconds())), 60)
    parts = [(minutes // 1440, "d"), (minutes // 60 % 24, "h"), (minutes % 60, "min"), (seconds, "s")]
    first = next((at for at, (amount, _) in enumerate(parts) if amount), None)
    if first is None:
        return "0 s"
    text = " ".join(f"{amount} {unit}" for amount, unit in parts[first : first + 2] if amount)
    return f"−{text}" if length < timedelta(0) else text


def format_clue(clue: Clue) -> str:
    """Format a signal's value beside its usual value.

    >>> format_clue(Clue("pressure_drop", 182.4, 151.0, "kPa"))
    '182.4 kPa, usually 151'
    >>> format_clue(Clue("pressure_drop", 120.0, 91.0, "kPa", usual_at_full_wind=176.0))
    '120 kPa, usually 91 at this wind (176 at full wind)'
    >>> format_clue(Clue("hot_metal_temperature", 1456.0, 1518.0, "°C"))
    '1,456 °C, target 1,518'
    """
    reference = "target" if clue.tag in HEARTH_TAGS else "usually"
    actual = f"{format_number(clue.actual)} {clue.unit}".strip()
    text = f"{actual}, {reference} {format_number(clue.usual)}"
    if clue.usual_at_full_wind is None:
        return text
    return f"{text} at this wind ({format_number(clue.usual_at_full_wind)} at full wind)"


def format_cause(cause: CautionCause) -> str:
    return _CAUSE_NAMES.get(cause, format_name(cause))


def format_caution_clue(clue: Clue, cause: CautionCause) -> str:
    return f"swings by {format_clue(clue)}" if cause is CautionCause.RESTLESS else format_clue(clue)


def format_reasons(caution: Caution, label: Callable[[str], str] = str) -> str:
    """Format a caution's reasons as one line. `label` gives the name to show for a tag."""
    return ". ".join(_format_reason(reason, label) for reason in caution.reasons)


def _format_reason(reason: CautionReason, label: Callable[[str], str]) -> str:
    clues = "; ".join(f"{label(clue.tag)} {format_caution_clue(clue, reason.cause)}" for clue in reason.evidence)
    return f"{format_cause(reason.cause)}: {clues}" if clues else format_cause(reason.cause)


def notice_start(notice: SensorNotice) -> datetime:
    """Return when the sensor failed. The notice is raised later, once the fault has lasted a while."""
    return notice.since or notice.raised_at


def leading_tags(alarm: Alarm) -> list[str]:
    """Return the three tags that contributed most, to show where a method gives no evidence."""
    return sorted(alarm.contributions, key=lambda tag: -alarm.contributions[tag])[:3]
