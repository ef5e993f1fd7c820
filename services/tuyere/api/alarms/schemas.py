"""What the API answers of alarms and sensor notices."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Self

from pydantic import Field, computed_field

from tuyere.alarms.lifecycle import AlarmState, is_found_late, priority_of
from tuyere.api.schemas import ResponseModel
from tuyere.plant.alarm_terms import AlarmEvent, Priority
from tuyere.plant.conditions import WHAT_TO_CHECK, ConditionName
from tuyere.plant.states import SensorFault, State
from tuyere.storage.alarms import shelving
from tuyere.storage.alarms.alarms import AlarmRow

MOST_COMMENTS = 10


class Clue(ResponseModel):
    """A signal's value beside its usual one, both in `unit`."""

    tag: str
    actual: float
    usual: float = Field(description="For the hearth, its target")
    unit: str
    usual_at_full_wind: float | None = Field(
        None, description="If `usual` is adjusted for the wind, what it would be without that"
    )
    band: tuple[float, float] | None = Field(None, description="For the hearth, the two ends of its target band")


class DiagnosisResponse(ResponseModel):
    condition: ConditionName
    evidence: list[Clue]

    @computed_field(description="General practice; the plant's own procedures come first")
    def what_to_check(self) -> str:
        return WHAT_TO_CHECK[self.condition]


class ShelfResponse(ResponseModel):
    """Until it ends, this furnace's alarms of this condition need no acknowledgement and call no webhook."""

    furnace: str
    condition: ConditionName
    since: datetime
    until: datetime
    by: str
    reason: str


class OperatorVerdict(ResponseModel):
    """An operator's word on what it was."""

    real: bool
    condition: ConditionName | None = Field(description="Null for a false alarm")
    by: str


class AlarmResponse(ResponseModel):
    furnace: str
    id: int = Field(description="Within its furnace: when it was raised, in Unix seconds")
    state: AlarmState = Field(description="`returned` is over but unacknowledged; `suppressed` was found in history")
    priority: Priority
    condition: ConditionName
    raised_at: datetime
    found_at: datetime | None = Field(description="When operators were first told; null for one found in history")
    found_late: bool = Field(description="It was found in a backlog, minutes or more after it was raised")
    ended_at: datetime | None
    ended_by: State | None = Field(
        description="normal; alarm if another took its place; or the state in which the monitor lost sight of it"
    )
    acknowledged_at: datetime | None
    acknowledged_by: str | None
    shelf: ShelfResponse | None = Field(description="While it is shelved")
    verdict: OperatorVerdict | None
    model_id: str
    peak: float = Field(description="The highest D²")
    contributions: dict[str, float] = Field(description="By signal, summed over its steps above the limit")
    diagnosis: DiagnosisResponse | None = Field(description="Null for the published methods")

    @classmethod
    def of(cls, row: AlarmRow, shelves: Mapping[tuple[str, ConditionName], shelving.Shelf]) -> Self:
        shelf = None if row.ended or row.suppressed else shelves.get((row.furnace, row.condition))
        verdict = row.judged_by and {"real": row.is_real, "condition": row.real_condition, "by": row.judged_by}
        derived = {"id": int(row.raised_at.timestamp()), "priority": priority_of(row.condition), "verdict": verdict}
        derived["found_late"] = is_found_late(row.raised_at, row.found_at)
        return cls.model_validate(row._asdict() | derived | {"state": _state(row, bool(shelf)), "shelf": shelf})


def most_pressing_first(alarms: Iterable[AlarmResponse]) -> list[AlarmResponse]:
    """Those that are not shelved come first. Then they go by priority, the unacknowledged and the newest first."""

    def urgency(alarm: AlarmResponse) -> tuple[bool, int, bool, datetime]:
        return alarm.shelf is None, alarm.priority.rank, alarm.state is AlarmState.UNACKNOWLEDGED, alarm.raised_at

    return sorted(alarms, key=urgency, reverse=True)


def _state(row: AlarmRow, is_shelved: bool) -> AlarmState:
    if row.suppressed:
        return AlarmState.SUPPRESSED
    if row.ended:
        return AlarmState.CLOSED if row.settled else AlarmState.RETURNED
    if is_shelved:
        return AlarmState.SHELVED
    return AlarmState.ACKNOWLEDGED if row.acknowledged_at else AlarmState.UNACKNOWLEDGED


class JournalEntryResponse(ResponseModel):
    at: datetime
    happening: AlarmEvent
    condition: ConditionName = Field(description="The alarm's at that moment")
    by: str | None = Field(description="Null for Tuyere's own doing")
    text: str = Field(description="A comment, a shelf's reason, or a verdict: its condition, or `false`")


class AlarmDetails(AlarmResponse):
    journal: list[JournalEntryResponse] = Field(description="Oldest first")


class SimilarAlarmResponse(ResponseModel):
    alarm: AlarmResponse
    similarity: float = Field(ge=0, le=1)
    shared: list[str] = Field(description="The signals that lead in both, strongest first")
    comments: list[JournalEntryResponse] = Field(description=f"Its last {MOST_COMMENTS}, oldest first")


class SensorNoticeResponse(ResponseModel):
    """A tag that has been set aside for a while. It is no process alarm."""

    tag: str
    fault: SensorFault
    model_id: str
    raised_at: datetime
    since: datetime | None = Field(None, description="Its last good reading, or else when the fault was first seen")
    ended_at: datetime | None
