"""Which events of alarms and cautions are sent to which webhooks."""

from collections.abc import Mapping
from datetime import datetime

from tuyere.durations import DAY
from tuyere.plant.alarm_terms import AlarmEvent, CautionEvent, Priority
from tuyere.plant.webhooks import Event, Webhook

# An event that arrived later than this would only mislead.
MAX_DELIVERY_DELAY = DAY
OUTBOX_RETENTION = 30 * DAY


def find_recipients(
    webhooks: Mapping[str, Webhook], furnace: str, event: Event, priority: Priority | None
) -> list[str]:
    """Return the names of the webhooks that have asked for this event. A caution has no `priority`."""
    return [
        name
        for name, webhook in webhooks.items()
        if event in webhook.events
        and (not webhook.furnaces or furnace in webhook.furnaces)
        and (priority is None or priority.rank >= webhook.priority.rank)
    ]


def is_worth_sending(event: Event, at: datetime, now: datetime, *, is_active: bool) -> bool:
    """An old event is sent only if it is the start of an alarm or caution that is still active."""
    return now - at < MAX_DELIVERY_DELAY or (is_active and event in (AlarmEvent.RAISED, CautionEvent.RAISED))
