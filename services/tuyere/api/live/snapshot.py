"""A furnace as it stands now."""

from datetime import datetime

from sqlalchemy import Connection

from tuyere.api.alarms.schemas import AlarmResponse, most_pressing_first
from tuyere.api.hourly import HourResponse
from tuyere.api.live import schemas
from tuyere.api.live.feed_health import UnscoredResponse, feeds_of
from tuyere.api.live.freshness import FreshnessCheck
from tuyere.messages.results import HourStatus, Verdict
from tuyere.models.modelfile import Manifest
from tuyere.storage import cautions, heartbeats, set_aside
from tuyere.storage.alarms import alarms, shelving
from tuyere.storage.furnaces import FurnaceEntry
from tuyere.storage.history import summary_settings
from tuyere.storage.history.casts import last_cast
from tuyere.storage.latest import latest_results
from tuyere.storage.models import registry, versions


class PlantSnapshot:
    """One look at the database, at one moment: at every furnace, or `only` at one."""

    def __init__(self, connection: Connection, now: datetime, only: str | None = None) -> None:
        self._connection, self._now = connection, now
        self.beats, self.shelves = heartbeats.latest(connection), shelving.in_force(connection, now)
        self._latest, self._active = latest_results(connection, only), registry.active_by_furnace(connection, only)
        self._waiting = versions.pending_candidates(connection, only)
        self._set_aside = set_aside.all_entries(connection)

    def furnace(self, entry: FurnaceEntry) -> schemas.FurnaceResponse:
        connection, now, last = self._connection, self._now, self._latest[entry.id]
        feed, verdict, hour, active = last.feed, last.verdict, last.hour, self._active.get(entry.id, {})
        monitor, status = self._judging(active.get("monitor"), verdict), self._judging(active.get("status"), hour)

        starts = feed.first_reading_at if feed else None, last.results_from
        heard = {name: beat.at for name in ("monitor", "status") if (beat := self.beats.get((name, entry.id)))}
        aside = [each for each in self._set_aside.values() if each.furnace == entry.id]
        judge = FreshnessCheck(feed, last.timing, heard, now, [each.consumer for each in aside])
        last_reading = judge.last_reading_at
        monitor_state = judge.monitor_state(monitor, verdict)
        status_state = judge.status_state(status, hour)
        current = verdict if monitor_state.is_current else None
        standing = alarms.open_alarms(connection, entry.id) if last.has_open_alarm else []
        is_announced = any(not row.suppressed for row in standing)
        open_alarms = most_pressing_first(AlarmResponse.of(row, self.shelves) for row in standing)
        cast = last_cast(connection, entry.id, summary_settings.from_entry(entry)[0])

        return schemas.FurnaceResponse.model_validate(
            {
                "id": entry.id,
                "name": entry.name,
                "source": entry.source,
                "time_zone": entry.time_zone,
                "shifts": entry.shifts.split(),
                "now": now,
                "data": {
                    "start": min(filter(None, starts), default=None),
                    "end": last.data_end,
                    "last_reading_at": last_reading,
                    "age_s": (now - last_reading).total_seconds() if last_reading else None,
                    "interval_s": feed.interval_s if feed else None,
                    "lag_s": last.timing.lag_s,
                    "feeds": feeds_of(last.timing, now),
                    "unscored": UnscoredResponse.of(last.timing, now),
                },
                "last_cast": {tag: {"value": value, "sampled_at": time} for tag, (value, time) in cast.items()},
                "set_aside": aside,
                "monitor": {
                    **monitor_state._asdict(),
                    "heard_at": heard.get("monitor"),
                    "alarm": judge.alarm_stands(monitor, verdict, is_announced=is_announced),
                    "caution": bool(current and current.caution),
                    "caution_level": current.caution_level if current else None,
                    "last_verdict": verdict,
                    "open_alarm": next(iter(open_alarms), None),
                    "open_alarms": open_alarms,
                    "open_caution": cautions.find_active(connection, entry.id) if last.has_open_caution else None,
                    "open_notices": alarms.open_notices(connection, entry.id) if last.has_open_notices else [],
                    "signals": _watched(monitor) if monitor else [],
                    "model": monitor,
                    "candidate": self._waiting.get((entry.id, "monitor")),
                },
                "status": {
                    **status_state._asdict(),
                    "heard_at": heard.get("status"),
                    "last_hour": hour and HourResponse.of(hour, last.hour_before),
                    "forecasts": last.forecasts if status_state.is_current else [],
                    "model": status,
                    "candidate": self._waiting.get((entry.id, "status")),
                    "factors": status.settings.get("index", {}).get("factors", []) if status else [],
                    "targets": status.settings.get("forecasts", []) if status else [],
                },
            }
        )

    def _judging(self, active: Manifest | None, last: Verdict | HourStatus | None) -> Manifest | None:
        """Until an activated model has taken over, the one before it."""
        if active and last and last.model_id != active.id and registry.has(self._connection, last.model_id):
            return registry.manifest_of(self._connection, last.model_id)
        return active


def _watched(monitor: Manifest) -> list[str]:
    """The published methods list no signals, because they watch their tags."""
    return [signal["name"] for signal in monitor.settings.get("signals", []) if signal["watched"]] or monitor.tags
