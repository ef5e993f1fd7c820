"""How long a slow source's readings stay valid."""

from datetime import datetime, timedelta

from tuyere.messages.schemas import Readings

_SLOW, _SLOWEST = timedelta(minutes=1), timedelta(days=1)
_INTERVALS_VALID = 2


class ValidityTracker:
    """An hourly figure is written minutes after its time, by when a quicker source has moved the furnace's clock on.

    It is still the newest there is, and must count.
    """

    def __init__(self) -> None:
        self._last: dict[str, tuple[datetime, timedelta]] = {}

    def dated(self, row: Readings) -> Readings:
        tag = next(iter(row.values))
        last, gap = self._last.get(tag, (row.time, timedelta(0)))
        if row.time < last:
            return row
        self._last[tag] = row.time, (gap := row.time - last or gap)
        if _SLOW <= gap <= _SLOWEST:
            return row.model_copy(update={"valid_until": row.time + _INTERVALS_VALID * gap})
        return row
