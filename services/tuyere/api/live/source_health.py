"""How each of the plant's sources is doing. The API's own clock decides, so a poller that has died shows."""

from datetime import datetime
from enum import StrEnum
from typing import Self

from pydantic import Field

from tuyere.api.schemas import ResponseModel
from tuyere.plant.freshness import longest_silence_s
from tuyere.storage.sources import SourceEntry


class SourceState(StrEnum):
    READING = "reading"
    FAILING = "failing"
    SILENT = "silent"


class SourceHealth(ResponseModel):
    name: str
    furnace: str
    kind: str
    state: SourceState = Field(description="`silent` if no poll has ended lately: it hangs, or `ingest` is down")
    problem: str | None = Field(description="Why the last poll failed")
    every_s: float
    answered_at: datetime | None = Field(description="When it was last read with success")
    newest_at: datetime | None = Field(description="The time of the newest value it gave")

    @classmethod
    def of(cls, entry: SourceEntry, now: datetime) -> Self:
        is_recent = entry.answered_at and (now - entry.answered_at).total_seconds() <= longest_silence_s(entry.every_s)
        state = SourceState.FAILING if entry.problem else SourceState.READING if is_recent else SourceState.SILENT
        return cls(**entry._asdict(), state=state)
