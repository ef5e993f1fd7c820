"""The `[webhooks]` of `plant.toml`: the other systems that receive alarms and cautions."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, HttpUrl

from tuyere.errors import InputError
from tuyere.plant.alarm_terms import AlarmEvent, CautionEvent, Priority
from tuyere.plant.ids import FurnaceId
from tuyere.plant.section import Section
from tuyere.plant.sources import ConfigPath


def _require_known_event(name: object) -> object:
    known = [*AlarmEvent, *CautionEvent]
    if name not in known:
        raise InputError(f"{name!r} is no event; use {', '.join(known)}")
    return name


Event = Annotated[AlarmEvent | CautionEvent, BeforeValidator(_require_known_event)]


def _require_no_login(url: HttpUrl) -> HttpUrl:
    if url.username or url.password:
        raise InputError("it holds a login; have the receiver check the signature instead")
    return url


class Webhook(Section):
    url: Annotated[HttpUrl, AfterValidator(_require_no_login)]
    events: list[Event] = Field(default_factory=lambda: [*AlarmEvent], min_length=1)
    priority: Priority = Field(Priority.LOW, description="The lowest priority of the alarms that it receives")
    furnaces: list[FurnaceId] = Field(default_factory=list, description="By default, all")
    ca_file: ConfigPath | None = None
