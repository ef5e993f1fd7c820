"""Tables of what people do about alarms, and of the webhooks' outbox. The alarms themselves are in `results`."""

from enum import StrEnum

from sqlalchemy import Boolean, Column, Index, Integer, String, Text

from tuyere.plant.alarm_terms import AlarmEvent, CautionEvent
from tuyere.plant.limits import MAX_NAME_LENGTH
from tuyere.storage.schema.columns import SERIAL, Instant, enum_type, key_column, table

# `condition` is the one last announced. An alarm is `settled` once it needs nobody's attention any more.
# `found_at` is when operators were first told of it.
handling = table(
    "alarm_handling",
    key_column("furnace"),
    Column("raised_at", Instant, primary_key=True),
    Column("limit_name", String(MAX_NAME_LENGTH), primary_key=True, default=""),
    Column("condition", String(64), nullable=False),
    Column("ended", Boolean, nullable=False),
    Column("suppressed", Boolean, nullable=False),
    Column("settled", Boolean, nullable=False, index=True),
    Column("found_at", Instant),
    Column("acknowledged_at", Instant),
    Column("acknowledged_by", String(128)),
    Column("acknowledge_again", Boolean, nullable=False),
    Column("is_real", Boolean),
    Column("real_condition", String(64)),
    Column("judged_by", String(128)),
    Index("ix_alarm_handling_raised_at", "raised_at", "furnace"),
)

# `posted` means dispatched: the entry is in the outbox of every webhook that wants it, but may not be sent yet.
journal = table(
    "alarm_journal",
    Column("id", SERIAL, primary_key=True),
    Column("furnace", String(32), nullable=False),
    Column("raised_at", Instant, nullable=False),
    Column("limit_name", String(MAX_NAME_LENGTH), nullable=False, default=""),
    Column("at", Instant, nullable=False),
    Column("happening", enum_type(AlarmEvent), nullable=False),
    Column("condition", String(64), nullable=False),
    Column("by", String(128)),
    Column("text", Text, nullable=False),
    Column("posted", Boolean, nullable=False, index=True),
    Index("ix_alarm_journal_alarm", "furnace", "raised_at"),
)

# A shelf is `lifted` once its end, early or not, has been entered in the journal.
shelves = table(
    "shelves",
    Column("id", SERIAL, primary_key=True),
    Column("furnace", String(32), nullable=False),
    Column("condition", String(64), nullable=False),
    Column("since", Instant, nullable=False),
    Column("until", Instant, nullable=False),
    Column("by", String(128), nullable=False),
    Column("reason", Text, nullable=False),
    Column("lifted", Boolean, nullable=False, index=True),
)

# `posted` means dispatched: the entry is in the outbox of every webhook that wants it, but may not be sent yet.
caution_journal = table(
    "caution_journal",
    key_column("furnace"),
    Column("raised_at", Instant, primary_key=True),
    Column("event", enum_type(CautionEvent), primary_key=True),
    Column("at", Instant, nullable=False),
    Column("posted", Boolean, nullable=False, index=True),
)


class DeliveryStatus(StrEnum):
    WAITING = "waiting"
    DELIVERED = "delivered"
    ABANDONED = "abandoned"


outbox = table(
    "outbox",
    Column("id", SERIAL, primary_key=True),
    Column("webhook", String(32), nullable=False),
    Column("message_id", String(64), nullable=False),
    Column("event", String(32), nullable=False),
    Column("body", Text, nullable=False),
    Column("made_at", Instant, nullable=False, index=True),
    Column("fate", enum_type(DeliveryStatus), nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("due_at", Instant, nullable=False),
    Column("problem", Text),
    Index("ix_outbox_fate", "fate", "webhook", "id"),
)
