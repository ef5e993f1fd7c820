"""Hours with one value for each tag: as arrays for scoring, and one by one for the saved state."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from math import isnan, nan
from typing import NamedTuple, Self

import numpy as np

from tuyere.durations import from_microseconds, to_microseconds
from tuyere.messages.sparse import rows_to_dicts
from tuyere.models.modelfile import Array
from tuyere.plant.states import State
from tuyere.scoring.columns import NEVER, Columns, from_rows, or_else, to_table


class LabValue(NamedTuple):
    """A tag's latest value. Temperature and silicon also have the `level` of their last hours' casts."""

    value: float
    sampled_at: datetime
    level: float | None = None


@dataclass(frozen=True)
class AlignedHour:
    """One value for each tag, for the hour that ends at `end`."""

    end: datetime
    measured: dict[str, float]  # and derived
    analyses: dict[str, LabValue]
    blowing_since: datetime | None  # the end of the last hour off blast
    obstacle: State | None  # why the hour can have no index
    lost: dict[str, float] = field(default_factory=dict)  # the last level of each tag that lately went missing

    @property
    def values(self) -> dict[str, float]:
        return self.measured | {tag: analysis.value for tag, analysis in self.analyses.items()}


class LabColumn(NamedTuple):
    """The fields of `LabValue`, with a row an hour."""

    value: Array
    sampled_at: Array
    level: Array

    @classmethod
    def of(cls, analyses: Sequence[LabValue | None]) -> Self:
        return cls(
            np.array([each.value if each else nan for each in analyses]),
            np.array([to_microseconds(each.sampled_at) if each else NEVER for each in analyses]),
            np.array([each and each.level for each in analyses], float),
        )

    def at(self, row: int) -> LabValue:
        level = self.level.item(row)
        sampled_at = from_microseconds(self.sampled_at.item(row))
        return LabValue(self.value.item(row), sampled_at, None if isnan(level) else level)


@dataclass(frozen=True)
class AlignedHours:
    """The fields of `AlignedHour`, with a row an hour."""

    ends: Array
    measured: Columns
    analyses: dict[str, LabColumn]
    blowing_since: Array
    obstacles: list[State | None]
    lost: Columns

    @classmethod
    def of(cls, hours: Sequence[AlignedHour]) -> Self:
        analysed = sorted({tag for hour in hours for tag in hour.analyses})
        return cls(
            np.array([to_microseconds(hour.end) for hour in hours], np.int64),
            from_rows([hour.measured for hour in hours]),
            {tag: LabColumn.of([hour.analyses.get(tag) for hour in hours]) for tag in analysed},
            np.array([to_microseconds(hour.blowing_since) if hour.blowing_since else NEVER for hour in hours]),
            [hour.obstacle for hour in hours],
            from_rows([hour.lost for hour in hours]),
        )

    def __len__(self) -> int:
        return len(self.ends)

    @cached_property
    def times(self) -> list[datetime]:
        return list(map(from_microseconds, self.ends.tolist()))

    @cached_property
    def usable(self) -> Array:
        """Whether each hour is free of obstacles."""
        return np.array([obstacle is None for obstacle in self.obstacles], bool)

    @cached_property
    def values(self) -> Columns:
        return _overlay(self.measured, {tag: column.value for tag, column in self.analyses.items()})

    @cached_property
    def levels(self) -> Columns:
        """As `values`, with the level of the last hours' casts in place of the latest cast."""
        return _overlay(self.values, {tag: column.level for tag, column in self.analyses.items()})

    def pick(self, rows: Sequence[int]) -> list[AlignedHour]:
        hours = []
        for row, measured, lost in zip(rows, self._pick(self.measured, rows), self._pick(self.lost, rows), strict=True):
            analyses = {tag: column.at(row) for tag, column in self.analyses.items() if not isnan(column.value[row])}
            since = self.blowing_since.item(row)
            blowing_since = None if since == NEVER else from_microseconds(since)
            hours.append(AlignedHour(self.times[row], measured, analyses, blowing_since, self.obstacles[row], lost))
        return hours

    def _pick(self, columns: Columns, rows: Sequence[int]) -> list[dict[str, float]]:
        tags = sorted(columns)
        return rows_to_dicts(tags, to_table(columns, tags, len(self))[list(rows)])


def _overlay(under: Columns, over: Columns) -> Columns:
    return {**under, **{tag: or_else(column, under.get(tag, nan)) for tag, column in over.items()}}
