"""Keeping every record that arrives, and noting how far each furnace's data has come."""

from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise
from statistics import median

from pydantic import BaseModel, Field

from tuyere.ingest.tag_registry import TagRegistry, Wanted, none_wanted
from tuyere.messages.results import FeedStatus, Result
from tuyere.messages.schemas import Message, Readings, Record, Tick
from tuyere.plant.blast import is_dead_link

_TIMES_KEPT = 16


class RecordWriterState(BaseModel):
    clock: datetime | None = None
    first_reading_at: datetime | None = None
    latest_reading_times: list[datetime] = []
    vocabulary: TagRegistry = Field(default_factory=TagRegistry)


class RecordWriter:
    name = "reception"
    state_type = RecordWriterState

    def __init__(self, wanted: Wanted = none_wanted) -> None:
        self._wanted = wanted

    def step(self, state: RecordWriterState, messages: Sequence[Message]) -> tuple[RecordWriterState, list[Result]]:
        ticked = [message.time for message in messages if isinstance(message, Tick)]
        # A dead link's zeros are archived as they came, but must not make the furnace look fresh.
        live = [
            seen.time
            for seen in messages
            if isinstance(seen, Readings) and seen.values and not is_dead_link(seen.values)
        ]
        state.clock = max(filter(None, [state.clock, *ticked]), default=None)
        state.first_reading_at = min(filter(None, [state.first_reading_at, *live]), default=None)
        state.latest_reading_times = latest = sorted({*state.latest_reading_times, *live})[-_TIMES_KEPT:]
        gaps = [(later - earlier).total_seconds() for earlier, later in pairwise(latest)]
        feed = FeedStatus(
            furnace=messages[0].furnace,
            clock=state.clock,
            first_reading_at=state.first_reading_at,
            last_reading_at=max(latest, default=None),
            interval_s=median(gaps) if gaps else None,
        )
        records = [seen for seen in messages if isinstance(seen, Record)]
        return state, [*state.vocabulary.keep(records, self._wanted), feed]
