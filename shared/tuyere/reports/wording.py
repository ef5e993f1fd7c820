"""Numbers, times, alarms and cautions as people read them."""

from collections.abc import Callable
from datetime import datetime, timedelta
from math import isnan

from tuyere.hearth.band import HEARTH_TAGS
from tuyere.messages.results import Alarm, Caution, CautionReason, Clue, SensorNotice
from tuyere.plant.states import CautionCause

NOTHING = "–"
_CAUSES = {CautionCause.COOLING: "hearth cooling", CautionCause.WARMING: "hearth warming"}


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def words(name: str) -> str:
    return name.replace("_", " ")


def number(value: float) -> str:
    """
    >>> number(31250.0), number(0.41237), number(2.0)
    ('31,250', '0.4124', '2')
    """
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def fixed(value: float, places: int = 2, sign: str = "-") -> str:
    """For a column of figures.

    >>> fixed(-0.456), fixed(-0.001), fixed(3, 1, "+"), fixed(float("nan"))
    ('−0.46', '0.00', '+3.0', '–')
    """
    return NOTHING if isnan(value) else f"{value:{sign}z,.{places}f}".replace("-", "−")


def percent(share: float | None) -> str:
    """Never none or all, unless it is.

    >>> percent(0.1234), percent(0.0001), percent(0), percent(0.9999)
    ('12.3%', '<0.1%', '0%', '>99.9%')
    """
    if share is None:
        return NOTHING
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{round(100 * share, 1):g}%"


def duration(length: timedelta | None) -> str:
    """In its two largest units.

    >>> [duration(timedelta(seconds=seconds)) for seconds in (0, -90, 7200, 100_000)]
    ['0 s', '−1 min 30 s', '2 h', '1 d 3 h']
    """
    if length is None:
        return NOTHING
    minutes, seconds = divmod(round(abs(length.total_seconds())), 60)
    parts = [(minutes // 1440, "d"), (minutes // 60 % 24, "h"), (minutes % 60, "min"), (seconds, "s")]
    first = next((at for at, (amount, _) in enumerate(parts) if amount), None)
    if first is None:
        return "0 s"
    text = " ".join(f"{amount} {unit}" for amount, unit in parts[first : first + 2] if amount)
    return f"−{text}" if length < timedelta(0) else text


def reading(clue: Clue) -> str:
    """
    >>> reading(Clue("pressure_drop", 182.4, 151.0, "kPa"))
    '182.4 kPa, usually 151'
    >>> reading(Clue("pressure_drop", 120.0, 91.0, "kPa", usual_at_full_wind=176.0))
    '120 kPa, usually 91 at this wind (176 at full wind)'
    >>> reading(Clue("hot_metal_temperature", 1456.0, 1518.0, "°C"))
    '1,456 °C, target 1,518'
    """
    reference = "target" if clue.tag in HEARTH_TAGS else "usually"
    text = f"{f'{number(clue.actual)} {clue.unit}'.strip()}, {reference} {number(clue.usual)}"
    if clue.usual_at_full_wind is None:
        return text
    return f"{text} at this wind ({number(clue.usual_at_full_wind)} at full wind)"


def cause_name(cause: CautionCause) -> str:
    return _CAUSES.get(cause, words(cause))


def finding(clue: Clue, cause: CautionCause) -> str:
    """What a caution's clue says of its signal."""
    return f"swings by {reading(clue)}" if cause is CautionCause.RESTLESS else reading(clue)


def grounds(caution: Caution, label: Callable[[str], str] = str) -> str:
    """Its reasons in one line. `label` gives the name to show for a tag."""
    return ". ".join(_reason(reason, label) for reason in caution.reasons)


def _reason(reason: CautionReason, label: Callable[[str], str]) -> str:
    """
    >>> _reason(CautionReason(CautionCause.RESTLESS, 1.5, [Clue("pressure_drop", 9.1, 3.2, "kPa")]), str)
    'restless: pressure_drop swings by 9.1 kPa, usually 3.2'
    """
    clues = "; ".join(f"{label(clue.tag)} {finding(clue, reason.cause)}" for clue in reason.evidence)
    return f"{cause_name(reason.cause)}: {clues}" if clues else cause_name(reason.cause)


def began(notice: SensorNotice) -> datetime:
    """A notice is raised only once the fault has lasted a while."""
    return notice.since or notice.raised_at


def leading_tags(alarm: Alarm) -> list[str]:
    """What stands in for evidence where a method gives none."""
    return sorted(alarm.contributions, key=lambda tag: -alarm.contributions[tag])[:3]
