"""Tables of what the scoring services find. A replay of the same data gives the same results."""

from sqlalchemy import Boolean, Column, Double, Index, Integer, LargeBinary, String

from tuyere.messages.results import CautionReason, Diagnosis
from tuyere.plant.limits import MAX_NAME_LENGTH, Limit
from tuyere.plant.states import ForecastMethod, Grade, SensorFault, State
from tuyere.storage.schema.columns import LONG_BYTES, Document, Instant, Json, enum_type, key_column, table

# `steps` verdicts from `first_time` to `time`, packed by `history.verdict_packing`. Where a block ends depends on
# how the messages were batched. The values come last, so that SQLite can read the rest without them.
verdict_blocks = table(
    "verdict_blocks",
    key_column("furnace"),
    Column("time", Instant, primary_key=True),
    Column("first_time", Instant, nullable=False),
    Column("steps", Integer, nullable=False),
    Column("model_id", String(64), nullable=False),
    Column("signals_id", String(16), nullable=False),
    Column("summaries", LONG_BYTES, nullable=False),
    Column("labels", LONG_BYTES, nullable=False),
    Column("signal_values", LONG_BYTES, nullable=False),
)

# The names of a block's signals. `id` is their hash.
signal_lists = table("signal_lists", key_column("id", 16), Column("signals", Json, nullable=False))

# The monitor's alarms have an empty `limit_name`. A limit's have no model or contributions.
alarms = table(
    "alarms",
    key_column("furnace"),
    Column("raised_at", Instant, primary_key=True),
    Column("limit_name", String(MAX_NAME_LENGTH), primary_key=True, default=""),
    Column("model_id", String(64), nullable=False),
    Column("peak", Double, nullable=False),
    Column("contributions", Json, nullable=False),
    Column("diagnosis", Document(Diagnosis)),
    Column("ended_at", Instant),
    Column("ended_by", String(16)),
    Column("limit", Document(Limit)),
    Column("strongest", Json),  # of the contributions, so that a search need not read hundreds of them
    Index("ix_alarms_standing", "furnace", "ended_at"),
)

limit_checks = table(
    "limit_checks",
    key_column("furnace"),
    key_column("name", MAX_NAME_LENGTH),
    Column("time", Instant, nullable=False),
    Column("state", enum_type(State), nullable=False),
    Column("value", Double),
    Column("value_at", Instant),
)

cautions = table(
    "cautions",
    key_column("furnace"),
    Column("raised_at", Instant, primary_key=True),
    Column("model_id", String(64), nullable=False),
    Column("peak", Double, nullable=False),
    Column("reasons", Document(list[CautionReason]), nullable=False),
    Column("ended_at", Instant),
    Index("ix_cautions_standing", "furnace", "ended_at"),
)

sensor_notices = table(
    "sensor_notices",
    key_column("furnace"),
    Column("raised_at", Instant, primary_key=True),
    key_column("tag", 128),
    Column("fault", enum_type(SensorFault), nullable=False),
    Column("ended_at", Instant),
    Column("model_id", String(64), nullable=False),
    Column("since", Instant),
    Index("ix_sensor_notices_standing", "furnace", "ended_at"),
)

residuals = table(
    "residuals",
    key_column("furnace"),
    Column("time", Instant, primary_key=True),
    Column("model_id", String(64), nullable=False),
    Column("signals", Json, nullable=False),
)

takeovers = table(
    "takeovers",
    key_column("furnace"),
    Column("time", Instant, primary_key=True),
    key_column("kind", 16),
    Column("model_id", String(64), nullable=False),
    Column("previous_id", String(64), nullable=False),
)

model_outputs = table(
    "model_outputs",
    key_column("furnace"),
    key_column("kind", 16),
    Column("time", Instant, primary_key=True),
    key_column("name"),
    Column("value", Double, nullable=False),
    Column("model_id", String(64), nullable=False),
    sqlite_with_rowid=False,
)

# `detail` is packed by `models.details`.
output_details = table(
    "output_details",
    key_column("furnace"),
    key_column("kind", 16),
    Column("time", Instant, primary_key=True),
    Column("model_id", String(64), nullable=False),
    Column("is_notable", Boolean, nullable=False),
    Column("detail", LargeBinary, nullable=False),
    sqlite_with_rowid=False,
)

hours = table(
    "hours",
    key_column("furnace"),
    Column("time", Instant, primary_key=True),
    Column("model_id", String(64), nullable=False),
    Column("state", enum_type(State), nullable=False),
    Column("index", Double),
    Column("grade", enum_type(Grade)),
    Column("first_index", Double),
    Column("revised_at", Instant),
    Column("completeness", Double),
    Column("factors", Json, nullable=False),
    Column("parameters", Json, nullable=False),
    Column("values", Json, nullable=False),
    Column("ages_s", Json, nullable=False),
    Column("missing", Json, nullable=False),
)

forecasts = table(
    "forecasts",
    key_column("furnace"),
    Column("issued_at", Instant, primary_key=True),
    key_column("target", 128),
    Column("due_at", Instant, nullable=False),
    Column("model_id", String(64), nullable=False),
    Column("method", enum_type(ForecastMethod), nullable=False),
    Column("value", Double, nullable=False),
    Column("low", Double, nullable=False),
    Column("high", Double, nullable=False),
    Column("latest", Double),
    Column("chance_poor", Double),
    Column("outcome", Double),
    Column("trailing_mean", Double),
)
