"""Tables of the stored past that was scored afterwards. Its results are in `results`, among the live ones."""

from sqlalchemy import Column, String

from tuyere.plant.states import Afterwards
from tuyere.storage.schema.columns import LONG_BYTES, Instant, enum_type, key_column, table

# A kind's results in (start, end] were found afterwards. One kind's spans never overlap, and only grow.
past_spans = table(
    "past_spans",
    key_column("furnace"),
    key_column("kind", 16),
    Column("start", Instant, primary_key=True),
    Column("end", Instant, nullable=False),
    Column("model_id", String(64), nullable=False),
    Column("afterwards", enum_type(Afterwards), nullable=False),
)

# Where the scoring of a kind's past last stopped, packed by `trainer.past`.
past_checkpoints = table(
    "past_checkpoints", key_column("furnace"), key_column("kind", 16), Column("checkpoint", LONG_BYTES, nullable=False)
)
