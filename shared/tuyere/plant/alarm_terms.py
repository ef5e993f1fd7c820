"""The priorities and events of alarms and cautions, as `plant.toml`, the journals and the API name them."""

from enum import StrEnum


class Priority(StrEnum):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"

    @property
    def rank(self) -> int:
        return list(Priority).index(self)


class AlarmEvent(StrEnum):
    """An event in an alarm's journal. The first three come from the monitor or a limit."""

    RAISED = "raised"
    RENAMED = "renamed"
    ENDED = "ended"
    ACKNOWLEDGED = "acknowledged"
    SHELVED = "shelved"
    UNSHELVED = "unshelved"
    COMMENTED = "commented"
    JUDGED = "judged"


class LimitEnding(StrEnum):
    """Why an alarm ended although its value had not come back."""

    CHANGED = "limit_changed"
    REMOVED = "limit_removed"


class CautionEvent(StrEnum):
    """An event of a caution. A webhook receives these only if it lists them."""

    RAISED = "caution_raised"
    ENDED = "caution_ended"
