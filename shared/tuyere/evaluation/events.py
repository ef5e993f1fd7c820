"""The events in a plant's log, the words that logs use for them, and the tolerances for their times."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from tuyere.errors import InputError
from tuyere.plant.conditions import PLANNED_STOP, Condition, ConditionOrStop

_WORDS = {
    Condition.HANGING: r"\b(hang(s|ing|up)?|hung)\b|悬料",
    Condition.SLIP: r"\bslip(s|ped|ping|page)?\b|[崩塌滑]料",
    Condition.CHANNELING: r"\bchannell?ing\b|^(gas )?channel$|管道行程|^管道$",
    Condition.COLD_HEARTH: r"\b(cold|chill(ed|ing)?) ?(hearth|furnace)\b|\bhearth (cooling$|chill)|炉凉",
    Condition.HOT_HEARTH: r"\b(hot|overheated) ?(hearth|furnace)\b|\bhearth overheat|炉热",
    Condition.LOW_STOCKLINE: r"\blow ?(stock ?(line|level)?|burden level)\b|\bstock ?(line|level) low\b|低料线",
    Condition.WATER_LEAK: r"\b(water|tuyere|stave|cooler) ?(leak(s|age|ing)?|ingress)\b|漏水",
}
_PLANNED = (
    r"^((wind|blow|shut) ?(down|out|off)|off ?blast|stoppage|maintenance|休风)$|"
    r"\b(planned|scheduled) (wind ?down|stop|shut ?down|outage|maintenance)|(?<!非)计划休风"
)
_NEGATION = r"\b(no|not|non|without)\b"


@dataclass(frozen=True, slots=True)
class Event:
    """A fault or a planned stop. `label` is the log's own words; without a `condition`, naming is not tested."""

    start: datetime
    end: datetime | None = None
    condition: ConditionOrStop | None = None
    label: str = ""

    def __post_init__(self) -> None:
        if self.end and self.end < self.start:
            raise InputError("the event ends before it starts; correct one of its times")

    @property
    def is_fault(self) -> bool:
        return self.condition != PLANNED_STOP


@dataclass(frozen=True, slots=True)
class Allowances:
    """An alarm may catch an event from `lead` before its start, and is not false until `recovery` after its end.

    An event with no end is taken to last for `length`.
    """

    lead: timedelta = timedelta(minutes=15)
    recovery: timedelta = timedelta(hours=2)
    length: timedelta = timedelta(hours=1)

    def end_of(self, event: Event) -> datetime:
        return event.end or event.start + self.length

    def stoppages(self, log: Iterable[Event]) -> list[tuple[datetime, datetime]]:
        """Return the start and end of each planned stop."""
        return [(event.start, self.end_of(event)) for event in log if not event.is_fault]


def parse_event_kind(text: str) -> ConditionOrStop | None:
    """Return the condition or the planned stop that a log's text names, or None if that is not certain.

    >>> [str(parse_event_kind(text)) for text in ("Channelling", "COLD-HEARTH", "Planned stop", "Unplanned stop")]
    ['channeling', 'cold_hearth', 'wind_down', 'None']
    >>> parse_event_kind("hanging, then a slip"), parse_event_kind("rod stuck, no hanging")
    (None, None)
    """
    words = re.sub(r"[\W_]+", " ", text.casefold()).strip()
    if re.search(_NEGATION + r"(?! \d)", words):  # "no. 12" is a tuyere's number
        return None
    if named := [condition for condition, pattern in _WORDS.items() if re.search(pattern, words)]:
        return named[0] if len(named) == 1 else None
    return PLANNED_STOP if re.search(_PLANNED, words) else None
