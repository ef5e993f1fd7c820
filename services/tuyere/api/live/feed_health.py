"""How a furnace's readings arrive. The API's own clock decides, so a feed that has stopped shows."""

from datetime import datetime
from enum import StrEnum
from typing import Self

from pydantic import Field

from tuyere.api.schemas import ResponseModel
from tuyere.durations import DAY, HOUR
from tuyere.messages import results
from tuyere.messages.schemas import LONGEST_DELAY
from tuyere.plant.freshness import longest_silence_s


class FeedState(StrEnum):
    ARRIVING = "arriving"
    STEADY = "steady"
    TOO_LATE = "too_late"
    STOPPED = "stopped"


class FeedHealth(ResponseModel):
    """Tags whose readings arrive alike."""

    tags: list[str] = Field(description="The first few")
    tag_count: int
    state: FeedState = Field(description="`steady` if it sends only changes and has had none lately")
    heard_at: datetime = Field(description="When its newest reading arrived")
    delay_s: float = Field(description="From a reading's time to its arrival. A slow clock shows here too")
    rhythm_s: float = Field(description="The usual time between deliveries")
    clock_ahead_s: float = Field(description="How fast its clock is. That is corrected for scoring")
    deferred_s: float = Field(description="If it is too slow to wait for, how long after their time its readings count")

    @classmethod
    def of(cls, feed: results.FeedSummary, now: datetime, *, others_arrive: bool) -> Self:
        if is_silent(feed, now):
            state = FeedState.STEADY if others_arrive and not feed.is_regular else FeedState.STOPPED
        else:
            state = FeedState.TOO_LATE if feed.delay_s > LONGEST_DELAY.total_seconds() else FeedState.ARRIVING
        return cls(state=state, **{name: getattr(feed, name) for name in cls.model_fields if name != "state"})


class UnscoredResponse(ResponseModel):
    """Values of the last day that came after their time had been judged. All are archived."""

    late: int = Field(description="New ones. Those of tags that were missed are still searched for trouble")
    repeated: int = Field(description="Repeats and corrections")
    last_late_at: datetime | None
    last_late_tags: list[str] = Field(description="The first few")

    @classmethod
    def of(cls, timing: results.ArrivalTiming, now: datetime) -> Self:
        counts = [count for hour, count in sorted(timing.unscored.items()) if now - hour < DAY + HOUR]
        last = next((count for count in reversed(counts) if count.late), results.UnscoredCounts())
        return cls(
            late=sum(count.late for count in counts),
            repeated=sum(count.repeated for count in counts),
            last_late_at=last.last_late_at,
            last_late_tags=last.last_late_tags,
        )


def is_silent(feed: results.FeedSummary, now: datetime) -> bool:
    return (now - feed.heard_at).total_seconds() > longest_silence_s(feed.rhythm_s)


def feeds_of(timing: results.ArrivalTiming, now: datetime) -> list[FeedHealth]:
    others_arrive = not all(is_silent(feed, now) for feed in timing.feeds)
    return [FeedHealth.of(feed, now, others_arrive=others_arrive) for feed in timing.feeds]
