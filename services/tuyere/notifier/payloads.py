"""The type and JSON body of each webhook message. `docs/integrator.md` shows them."""

from collections.abc import Mapping
from datetime import datetime
from urllib.parse import quote

from pydantic_core import to_json
from sqlalchemy import Connection

from tuyere.alarms.lifecycle import JournalEntry, is_found_late, priority_of
from tuyere.messages.results import Caution
from tuyere.plant.alarm_terms import CautionEvent
from tuyere.reports.formatting import format_reasons
from tuyere.storage import furnaces
from tuyere.storage.alarms.alarms import AlarmRow
from tuyere.storage.alarms.caution_journal import CautionEntry

_CAUTION_TYPES = {CautionEvent.RAISED: "caution.raised", CautionEvent.ENDED: "caution.ended"}


def alarm_payload(connection: Connection, entry: JournalEntry, alarm: AlarmRow | None) -> tuple[str, str]:
    furnace = furnaces.registered(connection, entry.furnace)[entry.furnace]
    alarm_id = entry.key.id
    limit = alarm.limit if alarm else None
    data = {
        "alarm": alarm_id,
        "condition": entry.condition,
        "priority": priority_of(entry.condition, limit),
        "raised_at": entry.raised_at,
        "found_late": is_found_late(entry.raised_at, alarm.found_at if alarm else None),
        "ended_at": alarm and alarm.ended_at,
        "evidence": alarm.diagnosis.evidence if alarm and alarm.diagnosis else [],
        "ended_by": alarm and alarm.ended_by,
        "limit": limit,
        "value": alarm.peak if alarm and limit else None,
        "by": entry.by,
        "text": entry.text,
        "page": f"/#/furnace/{entry.furnace}/alarms/{quote(str(alarm_id))}",
    }
    return _encode(f"alarm.{entry.happening}", entry.at, furnace, data)


def caution_payload(connection: Connection, entry: CautionEntry, caution: Caution) -> tuple[str, str]:
    furnace = furnaces.registered(connection, entry.furnace)[entry.furnace]
    data = {
        "caution": int(caution.raised_at.timestamp()),
        "raised_at": caution.raised_at,
        "ended_at": caution.ended_at,
        "peak": caution.peak,
        "reasons": caution.reasons,
        "text": format_reasons(caution, lambda tag: furnace.plant.tag(tag).label),
        "page": f"/#/furnace/{entry.furnace}/faults",
    }
    return _encode(_CAUTION_TYPES[entry.event], entry.at, furnace, data)


def _encode(type: str, at: datetime, furnace: furnaces.FurnaceEntry, data: Mapping[str, object]) -> tuple[str, str]:
    is_simulated = furnace.source is furnaces.DataOrigin.SIMULATED
    data = {"furnace": furnace.id, "furnace_name": furnace.name, "simulated": is_simulated, **data}
    return type, to_json({"type": type, "timestamp": at, "data": data}).decode()
