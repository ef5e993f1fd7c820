"""The bodies that webhooks are sent. `docs/integrator.md` shows each."""

from datetime import datetime
from typing import NamedTuple

from pydantic_core import to_json
from sqlalchemy import Connection

from tuyere.alarms.lifecycle import is_found_late, priority_of
from tuyere.messages.results import Caution
from tuyere.plant.alarm_terms import CautionEvent
from tuyere.reports.wording import grounds
from tuyere.storage import furnaces
from tuyere.storage.alarms import alarm_journal, alarms, caution_journal
from tuyere.storage.history import summary_settings

_CAUTION_TYPES = {CautionEvent.RAISED: "caution.raised", CautionEvent.ENDED: "caution.ended"}


class Payload(NamedTuple):
    type: str
    timestamp: datetime
    data: dict[str, object]

    def as_json(self) -> str:
        return to_json(self._asdict()).decode()


def of_alarm(connection: Connection, entry: alarm_journal.Entry, alarm: alarms.AlarmRow | None) -> Payload:
    furnace = furnaces.registered(connection, entry.furnace)[entry.furnace]
    number = int(entry.raised_at.timestamp())
    facts = {
        **_identity(furnace),
        "alarm": number,
        "condition": entry.condition,
        "priority": priority_of(entry.condition),
        "raised_at": entry.raised_at,
        "found_late": is_found_late(entry.raised_at, alarm.found_at if alarm else None),
        "ended_at": alarm and alarm.ended_at,
        "evidence": alarm.diagnosis.evidence if alarm and alarm.diagnosis else [],
        "by": entry.by,
        "text": entry.text,
        "page": f"/#/furnace/{entry.furnace}/alarms/{number}",
    }
    return Payload(f"alarm.{entry.happening}", entry.at, facts)


def of_caution(connection: Connection, entry: caution_journal.Entry, caution: Caution) -> Payload:
    furnace = furnaces.registered(connection, entry.furnace)[entry.furnace]
    plant, _ = summary_settings.from_entry(furnace)
    facts = {
        **_identity(furnace),
        "caution": int(caution.raised_at.timestamp()),
        "raised_at": caution.raised_at,
        "ended_at": caution.ended_at,
        "peak": caution.peak,
        "reasons": caution.reasons,
        "text": grounds(caution, lambda tag: plant.tag(tag).label),
        "page": f"/#/furnace/{entry.furnace}/faults",
    }
    return Payload(_CAUTION_TYPES[entry.event], entry.at, facts)


def _identity(entry: furnaces.FurnaceEntry) -> dict[str, object]:
    return {"furnace": entry.id, "furnace_name": entry.name, "simulated": entry.source is furnaces.DataOrigin.SIMULATED}
