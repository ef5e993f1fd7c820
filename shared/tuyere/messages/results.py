"""The results that the services' steps return, and that the runner stores."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any

from tuyere.messages.blocks import Block
from tuyere.messages.record_blocks import RecordBlock
from tuyere.messages.schemas import Record
from tuyere.messages.verdicts import Verdict as Verdict
from tuyere.messages.verdicts import Verdicts as Verdicts
from tuyere.plant.alarm_terms import LimitEnding
from tuyere.plant.conditions import ConditionName
from tuyere.plant.limits import INDEX as INDEX
from tuyere.plant.limits import Limit
from tuyere.plant.states import CautionCause, ForecastMethod, Grade, SensorFault, State


@dataclass(frozen=True, slots=True)
class Clue:
    """A signal's value beside its usual one, both in `unit`.

    If `usual` is adjusted for the wind, `usual_at_full_wind` is what it would be without that. For the hearth,
    `usual` is the target, and `band` has the low and high ends of the target band.
    """

    tag: str
    actual: float
    usual: float
    unit: str
    usual_at_full_wind: float | None = None
    band: tuple[float, float] | None = None

    def rounded(self) -> "Clue":
        """Return the clue with every figure rounded to four significant digits."""
        short = partial(round_significant, digits=4)
        at_full_wind = None if self.usual_at_full_wind is None else short(self.usual_at_full_wind)
        band = None if self.band is None else (short(self.band[0]), short(self.band[1]))
        return Clue(self.tag, short(self.actual), short(self.usual), self.unit, at_full_wind, band)


@dataclass(frozen=True, slots=True)
class Diagnosis:
    condition: ConditionName
    evidence: list[Clue]


@dataclass(frozen=True, slots=True)
class Alarm:
    """The current state of one alarm. `contributions` is accumulated over its steps above the limit.

    The published methods give no `diagnosis`. `ended_by` is NORMAL if the furnace recovered or settled, and ALARM
    if another condition's alarm took this one's place; otherwise it is the state that stopped the monitor from judging.
    """

    furnace: str
    raised_at: datetime
    model_id: str
    peak: float
    contributions: dict[str, float]
    ended_at: datetime | None = None
    ended_by: State | None = None
    diagnosis: Diagnosis | None = None


@dataclass(frozen=True, slots=True)
class LimitAlarm:
    """The current state of one limit's alarm. `peak` is the value that was furthest beyond the limit.

    `ended_by` is NORMAL only if a valid value came back within the limit.
    """

    furnace: str
    raised_at: datetime
    limit: Limit
    peak: float
    ended_at: datetime | None = None
    ended_by: State | LimitEnding | None = None


@dataclass(frozen=True, slots=True)
class LimitCheck:
    """The state of a limit at `time`, up to which it has been checked, and its last valid value."""

    furnace: str
    name: str
    time: datetime
    state: State
    value: float | None
    value_at: datetime | None


@dataclass(frozen=True, slots=True)
class CautionReason:
    """A cause at its highest level so far. For RESTLESS, the evidence gives the size of swings and not values."""

    cause: CautionCause
    level: float
    evidence: list[Clue]


@dataclass(frozen=True, slots=True)
class Caution:
    """A time in which the furnace is restless or heading for trouble. It only asks for attention.

    `reasons` has every cause that has reached its limit. Those that still hold come first.
    """

    furnace: str
    raised_at: datetime
    model_id: str
    peak: float
    reasons: list[CautionReason]
    ended_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class SensorNotice:
    """A tag that has been set aside for a while. This is for the instrument technician, and is no process alarm.

    `since` is when the sensor last gave a good reading, or else when its fault was first seen. Older notices lack it.
    """

    furnace: str
    tag: str
    raised_at: datetime
    fault: SensorFault
    ended_at: datetime | None = None
    model_id: str = ""
    since: datetime | None = None


@dataclass(frozen=True, slots=True)
class Residuals:
    """How far each signal is from its level in training, in swings, once an hour.

    A verdict sees only what is left of this after the monitor has adapted to the furnace.
    """

    furnace: str
    time: datetime
    model_id: str
    signals: Mapping[str, float]


@dataclass(frozen=True, slots=True)
class Takeover:
    """A change of model. Results of this kind up to `time` are the previous model's, and later ones are this one's."""

    furnace: str
    time: datetime
    kind: str
    model_id: str
    previous_id: str


# A file gives thousands of each of the next four, and a frozen class takes four times as long to make.
@dataclass(slots=True)
class OutputValue:
    """The value of one of a model kind's outputs, for the step that ends at `time`."""

    furnace: str
    kind: str
    time: datetime
    name: str
    value: float
    model_id: str


@dataclass(slots=True)
class OutputDetail:
    """Whatever else a model kind reports for the step that ends at `time`: a dataclass or dict, stored as JSON.

    The notable ones, such as those that ask an operator to act, can be listed without unpacking the others.
    """

    furnace: str
    kind: str
    time: datetime
    model_id: str
    detail: Any
    is_notable: bool = False


@dataclass(slots=True)
class HourStatus:
    """The current status of the hour ending at `time`.

    `factors` and `parameters` each break the index down into points. `values` are the parameters in their own units,
    `ages_s` says how old each analysis was, and `missing` names those without a value. `completeness` is the share of
    the index's weight that had one. If a late or corrected analysis has changed the index from `first_index`,
    `revised_at` is when.
    """

    furnace: str
    time: datetime
    model_id: str
    state: State
    index: float | None = None
    grade: Grade | None = None
    first_index: float | None = None
    revised_at: datetime | None = None
    completeness: float | None = None
    factors: dict[str, float] = field(default_factory=dict)
    parameters: dict[str, float] = field(default_factory=dict)
    values: dict[str, float] = field(default_factory=dict)
    ages_s: dict[str, float] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)

    def change_since(self, earlier: "HourStatus") -> tuple[dict[str, float], dict[str, float]]:
        """Return the change in each factor's and parameter's points. Empty unless one model graded both hours."""
        if self.index is None or earlier.index is None or self.model_id != earlier.model_id:
            return {}, {}
        return _differences(self.factors, earlier.factors), _differences(self.parameters, earlier.parameters)


def _differences(now: dict[str, float], before: dict[str, float]) -> dict[str, float]:
    return {name: round(now.get(name, 0) - before.get(name, 0), 4) for name in now | before}


@dataclass(slots=True)
class Forecast:
    """`target` (INDEX or a tag) at `due_at`, as issued. Only `outcome` is ever added: its value as first issued then.

    The band from `low` to `high` is meant to hold nine outcomes in ten. `latest` is the value at issue, which is what
    "no change" would say, and `trailing_mean` is its mean over the hours before. `chance_poor`, for the index, is the
    chance of POOR or worse.
    """

    furnace: str
    target: str
    issued_at: datetime
    due_at: datetime
    model_id: str
    method: ForecastMethod
    value: float
    low: float
    high: float
    latest: float | None = None
    chance_poor: float | None = None
    outcome: float | None = None
    trailing_mean: float | None = None


@dataclass(frozen=True, slots=True)
class FeedStatus:
    """How far a furnace's data has come: its watermark (`clock`), and its readings' span and usual spacing."""

    furnace: str
    clock: datetime | None
    first_reading_at: datetime | None
    last_reading_at: datetime | None
    interval_s: float | None


@dataclass(frozen=True, slots=True)
class FeedSummary:
    """Tags whose readings arrive alike. `tags` are the first few of `tag_count`, the most important first."""

    tags: list[str]
    tag_count: int
    heard_at: datetime
    delay_s: float
    rhythm_s: float
    clock_ahead_s: float
    deferred_s: float
    is_regular: bool
    holds_clock: bool


@dataclass(frozen=True, slots=True)
class UnscoredCounts:
    """Counts of values that arrived behind the watermark. `repeated` were sent before; `late` were not."""

    late: int = 0
    repeated: int = 0
    last_late_at: datetime | None = None
    last_late_tags: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class ArrivalTiming:
    """How a furnace's readings arrive.

    The newest time stamp is `ahead_s` too high, because of a fast clock. Results usually run up to `lag_s` behind.
    While all is well, the newest reading is at most `longest_age_s` old, and results wait at most `wait_s`.
    """

    feeds: list[FeedSummary] = field(default_factory=list)
    ahead_s: float = 0
    lag_s: float = 0
    longest_age_s: float = 0
    wait_s: float = 0
    unscored: dict[datetime, UnscoredCounts] = field(default_factory=dict)  # by the hour in which they came


@dataclass(frozen=True, slots=True)
class Arrivals:
    """A snapshot of the watermark generator. `learned` is compressed JSON from which another process can resume."""

    furnace: str
    timing: ArrivalTiming
    learned: bytes


@dataclass(frozen=True, slots=True)
class SeenTags:
    """Every tag that a furnace has sent on a topic."""

    furnace: str
    topic: str
    tags: list[str]


@dataclass(frozen=True, slots=True)
class Reject:
    """A message that could not be used, in whole or in part. One that a step refused has no origin or arrival."""

    topic: str
    reason: str
    payload: bytes
    origin: str = ""
    arrived_at: datetime | None = None
    furnace: str | None = None

    @property
    def size(self) -> int:
        return len(self.payload)


@dataclass(frozen=True)
class Loss:
    """Messages that `consumer` will never process. Their number may be unknown, as when the topic was replaced."""

    consumer: str
    topic: str
    partition: int
    messages: int | None
    furnaces: list[str]
    reason: str


MonitorResult = Verdicts | Alarm | Caution | SensorNotice | Residuals
IngestResult = Block | Record | RecordBlock | FeedStatus | Arrivals | SeenTags | Reject
LimitResult = LimitAlarm | LimitCheck
ModelResult = MonitorResult | HourStatus | Forecast | Takeover | OutputValue | OutputDetail
Result = ModelResult | IngestResult | LimitResult | Loss


def round_significant(value: float, digits: int = 7) -> float:
    """Round to significant digits. Seven hide the differences that come from how the steps were batched.

    >>> round_significant(0.1 + 0.2)
    0.3
    """
    return float(f"{value:.{digits}g}")
