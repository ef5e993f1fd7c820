"""The step that stores every record, tracks how far each furnace's data has come, and checks the limits on its tags."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from statistics import median

import numpy as np
from pydantic import BaseModel, Field

from tuyere.durations import from_microseconds
from tuyere.ingest.limits.step import LimitsState, TagLimits, check_limits
from tuyere.ingest.tag_registry import TagRegistry, WantedTags
from tuyere.messages.blocks import Block, Message, stack_readings
from tuyere.messages.record_blocks import RecordBlock
from tuyere.messages.results import FeedStatus, Result
from tuyere.messages.schemas import Record, Tick

_TIMES_KEPT = 16


class RecordWriterState(BaseModel):
    clock: datetime | None = None
    first_reading_at: datetime | None = None
    latest_reading_times: list[datetime] = []
    vocabulary: TagRegistry = Field(default_factory=TagRegistry)
    limits: LimitsState | None = None


@dataclass
class RecordWriter:
    name = "reception"
    state_type = RecordWriterState
    wanted: WantedTags
    find_limits: Callable[[str], TagLimits | None] = lambda _: None

    def step(self, state: RecordWriterState, messages: Sequence[Message]) -> tuple[RecordWriterState, list[Result]]:
        tick_times = [message.time for message in messages if type(message) is Tick]
        live = [time for block in stack_readings(messages) for time in _first_and_latest_times(block)]
        state.clock = max(filter(None, [state.clock, *tick_times]), default=None)
        state.first_reading_at = min(filter(None, [state.first_reading_at, *live]), default=None)
        latest = sorted({*state.latest_reading_times, *live})[-_TIMES_KEPT:]
        state.latest_reading_times = latest
        gaps = [(later - earlier).total_seconds() for earlier, later in pairwise(latest)]
        feed = FeedStatus(
            furnace=messages[0].furnace,
            clock=state.clock,
            first_reading_at=state.first_reading_at,
            last_reading_at=max(latest, default=None),
            interval_s=median(gaps) if gaps else None,
        )
        records = [message for message in messages if isinstance(message, (RecordBlock, Record))]
        state.limits, of_limits = check_limits(state.limits, self.find_limits(feed.furnace), messages)
        return state, [*state.vocabulary.apply_limit(records, self.wanted), *of_limits, feed]


def _first_and_latest_times(block: Block) -> list[datetime]:
    # A dead link's zeros are archived as they came, but must not make the furnace look fresh.
    is_live = np.isfinite(block.values).any(axis=1) & ~block.dead_link_rows()
    times = sorted(set(block.times[is_live].tolist()))
    return [from_microseconds(time) for time in {*times[:1], *times[-_TIMES_KEPT:]}]
