"""The events in a plant's log, and the tolerances for their times."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from tuyere.errors import InputError
from tuyere.plant.conditions import PLANNED_STOP, ConditionOrStop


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
