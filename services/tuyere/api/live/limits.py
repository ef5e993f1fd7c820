"""The present state of a furnace's limits."""

from datetime import datetime
from typing import Self

from pydantic import Field

from tuyere.api.live.freshness import FreshnessCheck
from tuyere.api.schemas import ResponseModel
from tuyere.messages.results import LimitCheck
from tuyere.plant.limits import Limit
from tuyere.plant.states import State

# In the other states, nobody can tell whether the value is beyond its limit.
_KNOWN_STATES = State.NORMAL, State.ALARM, State.OFF_BLAST, State.WARMING_UP


class LimitResponse(ResponseModel):
    limit: Limit
    state: State = Field(
        description="`off_blast` if it waits for the blast or full wind, and `warming_up` for the furnace to recover "
        "from that. `stale` if it has no current value, and `no_model` if it needs a status model"
    )
    value: float | None = Field(description="The last valid one. It may be of any age")
    value_at: datetime | None

    @classmethod
    def of(cls, limit: Limit, last: LimitCheck | None, freshness: FreshnessCheck, *, has_status_model: bool) -> Self:
        if limit.is_hourly and not has_status_model:
            state = State.NO_MODEL
        elif last and not freshness.limit_staleness(limit, last.time):
            state = last.state
        else:
            state = State.STALE
        return cls(limit=limit, state=state, value=last and last.value, value_at=last and last.value_at)

    @property
    def is_unchecked(self) -> bool:
        return self.state not in _KNOWN_STATES


class LimitsSummary(ResponseModel):
    """`/furnaces/ID/limits` has the details."""

    count: int
    unchecked: list[str] = Field(description="The names of those that have no current value")
