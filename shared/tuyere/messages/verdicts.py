"""The fault monitor's verdicts: one step's, and a batch of them as columns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from itertools import compress
from math import isnan
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tuyere.durations import from_microseconds
from tuyere.messages.sparse import LazyRowDict
from tuyere.plant.conditions import ConditionName
from tuyere.plant.states import CautionCause, State


@dataclass(frozen=True, slots=True)
class Verdict:
    """The fault monitor's result for the step ending at `time`. It is never rewritten.

    `statistic` is D² and `limit` is R²; without a statistic, `state` says why. `condition` is the active
    alarm's. `bad_tags` are set aside as sensor faults. For each signal that was judged, `contributions` says how
    much it added to the statistic, and `actual` and `expected` are in its own unit.

    `caution_level` is 0 for a calm furnace, and a caution begins at 1. `caution` says whether one is active, and
    `caution_cause` is its leading cause. `caution` is None in verdicts that were stored before there were cautions.
    """

    furnace: str
    time: datetime
    model_id: str
    state: State
    alarm: bool
    statistic: float | None = None
    limit: float | None = None
    exceeded: bool | None = None
    condition: ConditionName | None = None
    top_variable: str | None = None
    bad_tags: list[str] = field(default_factory=list)
    contributions: Mapping[str, float] = field(default_factory=dict)
    actual: Mapping[str, float] = field(default_factory=dict)
    expected: Mapping[str, float] = field(default_factory=dict)
    caution: bool | None = False
    caution_level: float | None = None
    caution_cause: CautionCause | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Verdicts:
    """The verdicts for some steps of one furnace and model, in order of time. The arrays are never changed.

    Each array has a row for each step, and is named after the field of `Verdict` that it holds. An unknown number is
    NaN. Indexing and iterating give each `Verdict`, which is slow.
    """

    furnace: str
    model_id: str
    times: NDArray[np.int64]  # microseconds since 1970
    states: NDArray[np.object_]
    alarm: NDArray[np.bool_]
    statistic: NDArray[np.float64]
    limit: float
    conditions: NDArray[np.object_]
    top_variables: NDArray[np.object_]
    tags: Sequence[str]  # the columns of `is_bad`
    is_bad: NDArray[np.bool_]
    signals: Sequence[str]  # the columns of the next three
    contributions: NDArray[np.float64]
    actual: NDArray[np.float64]
    expected: NDArray[np.float64]
    caution: NDArray[np.bool_]
    caution_level: NDArray[np.float64]
    caution_causes: NDArray[np.object_]

    def __len__(self) -> int:
        return len(self.times)

    def __iter__(self) -> Iterator[Verdict]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, row: int) -> Verdict:
        statistic = float(self.statistic[row])
        is_judged = not isnan(statistic)
        caution_level = float(self.caution_level[row])
        return Verdict(
            furnace=self.furnace,
            time=from_microseconds(int(self.times[row])),
            model_id=self.model_id,
            state=self.states[row],
            alarm=bool(self.alarm[row]),
            statistic=statistic if is_judged else None,
            limit=self.limit if is_judged else None,
            exceeded=statistic > self.limit if is_judged else None,
            condition=self.conditions[row],
            top_variable=self.top_variables[row],
            bad_tags=self.bad_tags(row),
            contributions=LazyRowDict(self.signals, self.contributions, row),
            actual=LazyRowDict(self.signals, self.actual, row),
            expected=LazyRowDict(self.signals, self.expected, row),
            caution=bool(self.caution[row]),
            caution_level=None if isnan(caution_level) else caution_level,
            caution_cause=self.caution_causes[row],
        )

    @property
    def exceeded(self) -> NDArray[np.bool_]:
        """Mark the steps over the limit. A step that was not judged is not."""
        return self.statistic > self.limit

    def bad_tags(self, row: int) -> list[str]:
        return list(compress(self.tags, self.is_bad[row].tolist()))

    def is_in(self, *states: State) -> NDArray[np.bool_]:
        return np.fromiter(map(states.__contains__, self.states.tolist()), bool, len(self))

    def take(self, rows: slice | NDArray[Any]) -> Self:
        """Return some steps, chosen by a slice, a mask or their numbers."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        columns: dict[str, Any] = {name: value[rows] for name, value in values.items() if isinstance(value, np.ndarray)}
        return replace(self, **columns)
