"""The responses for alarms, cautions and sensor notices."""

from datetime import datetime
from typing import Self

from pydantic import Field, computed_field

from tuyere.alarms.lifecycle import AlarmCondition, AlarmState, Shelf, Shelves, is_found_late, priority_of
from tuyere.api.schemas import AfterwardsMark, ResponseModel
from tuyere.messages.results import CautionReason, Clue
from tuyere.plant.alarm_terms import AlarmEvent, LimitEnding, Priority
from tuyere.plant.conditions import WHAT_TO_CHECK, ConditionName
from tuyere.plant.limits import Limit
from tuyere.plant.states import SensorFault, State
from tuyere.storage.alarms.alarms import AlarmRow, handling_of

MAX_COMMENTS = 10


class DiagnosisResponse(ResponseModel):
    condition: ConditionName
    evidence: list[Clue]

    @computed_field(description="General practice; the plant's own procedures come first")
    def what_to_check(self) -> str:
        return WHAT_TO_CHECK[self.condition]


class OperatorVerdict(ResponseModel):
    real: bool
    condition: AlarmCondition | None = Field(description="What it really was. Null for a false alarm")
    by: str


class AlarmResponse(ResponseModel):
    furnace: str
    id: int | str = Field(
        description="Unique within its furnace. Its time in Unix seconds; for a limit, `SECONDS-NAME`"
    )
    state: AlarmState = Field(
        description="`returned` has ended but is unacknowledged; `suppressed` was found in history"
    )
    priority: Priority
    condition: AlarmCondition = Field(description="The monitor's diagnosis, or `limit:NAME`")
    limit: Limit | None = Field(description="Null for the monitor's alarms")
    raised_at: datetime
    found_at: datetime | None = Field(description="When operators were first shown it. Null if found in history")
    afterwards: AfterwardsMark
    found_late: bool = Field(description="It was found in a backlog, minutes or more after it was raised")
    ended_at: datetime | None
    ended_by: State | LimitEnding | None = Field(
        description="normal; alarm if another alarm replaced it; the state in which it could not be followed; "
        "or what became of its limit"
    )
    acknowledged_at: datetime | None = Field(description="Null while it is unacknowledged or returned")
    acknowledged_by: str | None = Field(description="Who did so last, even if it must be acknowledged again")
    shelf: Shelf | None = Field(description="Null unless it is shelved")
    verdict: OperatorVerdict | None
    model_id: str = Field(description="Empty for a limit")
    peak: float = Field(description="The highest D², or the value that was furthest beyond the limit")
    contributions: dict[str, float] = Field(description="By signal, summed over its steps above the limit")
    diagnosis: DiagnosisResponse | None = Field(description="Null for a limit, and for the published methods")

    @classmethod
    def of(cls, row: AlarmRow, shelves: Shelves, **more: object) -> Self:
        handling = handling_of(row)
        state = handling.state(shelves)
        is_waiting = state in (AlarmState.UNACKNOWLEDGED, AlarmState.RETURNED)
        return cls(
            **row._asdict() | {"acknowledged_at": None if is_waiting else row.acknowledged_at} | more,
            id=handling.key.id,
            state=state,
            priority=priority_of(row.condition, row.limit),
            found_late=is_found_late(row.raised_at, row.found_at),
            shelf=handling.find_shelf(shelves),
            verdict=row.judged_by and OperatorVerdict(real=row.is_real, condition=row.real_condition, by=row.judged_by),
        )

    def urgency(self) -> tuple[bool, int, bool, datetime]:
        """Return a sort key: not shelved, then by priority, then unacknowledged, then newest."""
        return self.shelf is None, self.priority.rank, self.state is AlarmState.UNACKNOWLEDGED, self.raised_at


class JournalEntryResponse(ResponseModel):
    at: datetime
    happening: AlarmEvent
    condition: AlarmCondition = Field(description="The alarm's condition at that time")
    by: str | None = Field(description="Null if Tuyere itself caused it")
    text: str = Field(description="A comment, a shelf's reason, or a verdict: its condition, or `false`")


class RemarkResponse(JournalEntryResponse):
    furnace: str
    alarm: int | str = Field(description="The alarm's id")
    raised_at: datetime


class AlarmDetails(AlarmResponse):
    journal: list[JournalEntryResponse] = Field(description="Oldest first")


class SimilarAlarmResponse(ResponseModel):
    alarm: AlarmResponse
    similarity: float = Field(ge=0, le=1)
    shared: list[str] = Field(description="The signals that lead in both alarms, strongest first")
    comments: list[JournalEntryResponse] = Field(description=f"Its last {MAX_COMMENTS}, oldest first")


class CautionResponse(ResponseModel):
    """The furnace is restless or heading for trouble, short of an alarm. It needs no acknowledgement."""

    furnace: str
    raised_at: datetime
    ended_at: datetime | None
    model_id: str
    peak: float = Field(description="Its highest level. A caution begins at 1")
    afterwards: AfterwardsMark = None
    reasons: list[CautionReason] = Field(description="Every cause that has reached 1; those that still hold come first")

    @computed_field(description="When it was raised, in Unix seconds")
    def id(self) -> int:
        return int(self.raised_at.timestamp())


class SensorNoticeResponse(ResponseModel):
    """A tag that is set aside for a while as a sensor fault. It is not a process alarm."""

    tag: str
    fault: SensorFault
    model_id: str
    raised_at: datetime
    afterwards: AfterwardsMark = None
    since: datetime | None = Field(None, description="Its last good reading, or else when the fault was first seen")
    ended_at: datetime | None
