"""The `[webhooks]` of `plant.toml`: who else is told of alarms and cautions."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, HttpUrl

from tuyere.errors import InputError
from tuyere.plant.alarm_terms import AlarmEvent, CautionEvent, Priority
from tuyere.plant.ids import FurnaceId
from tuyere.plant.section import Section
from tuyere.plant.sources import ConfigPath


def _known_event(name: object) -> object:
    known = [*AlarmEvent, *CautionEvent]
    if name not in known:
        raise InputError(f"{name!r} is no event; use {', '.join(known)}")
    return name


Event = Annotated[AlarmEvent | CautionEvent, BeforeValidator(_known_event)]


def _without_login(url: HttpUrl) -> HttpUrl:
    if url.username or url.password:
        raise InputError("it holds a login; have the receiver check the signature instead")
    return url


class Webhook(Section):
    url: Annotated[HttpUrl, AfterValidator(_without_login)]
    events: list[Event] = Field(default_factory=lambda: [*AlarmEvent], min_length=1)
    priority: Priority = Field(Priority.LOW, description="The lowest of the alarms that it is told of")
    furnaces: list[FurnaceId] = Field(default_factory=list, description="By default, all")
    ca_file: ConfigPath | None = None

    def wants(self, furnace: str, event: Event, priority: Priority | None = None) -> bool:
        """A caution has no priority."""
        is_own = not self.furnaces or furnace in self.furnaces
        is_urgent_enough = priority is None or priority.rank >= self.priority.rank
        return is_own and event in self.events and is_urgent_enough
