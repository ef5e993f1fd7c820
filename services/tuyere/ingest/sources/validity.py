"""Sets how long a slow source's readings stay valid."""

from datetime import datetime, timedelta

from tuyere.durations import DAY, MINUTE
from tuyere.ingest.sources.source import MessageT
from tuyere.messages.schemas import Readings

_GAPS_VALID = 2


class ValidityTracker:
    """An hourly figure is written minutes late, behind the watermark. It is still the newest, and must count."""

    def __init__(self) -> None:
        self._last: dict[str, tuple[datetime, timedelta]] = {}

    def add_valid_until(self, row: MessageT) -> MessageT:
        if not isinstance(row, Readings) or not row.values:
            return row
        tag = next(iter(row.values))
        last_time, last_gap = self._last.get(tag, (row.time, timedelta(0)))
        if row.time < last_time:
            return row
        gap = row.time - last_time or last_gap
        self._last[tag] = row.time, gap
        return row.model_copy(update={"valid_until": row.time + _GAPS_VALID * gap}) if MINUTE <= gap <= DAY else row
