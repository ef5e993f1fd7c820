"""Recent lab analyses, and which of them apply to an hour."""

from datetime import datetime, timedelta
from functools import cached_property
from itertools import compress
from operator import attrgetter
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, BaseModel, Field, GetPydanticSchema, PlainSerializer

from tuyere.durations import from_microseconds
from tuyere.hearth.band import SILICON, TEMPERATURE
from tuyere.hearth.casts import CastSample, find_crowded, level_of, thin_out
from tuyere.hearth.parameters import HearthParameters
from tuyere.messages.record_blocks import RecordBlock, TagValues
from tuyere.messages.schemas import Record
from tuyere.models.modelfile import Array
from tuyere.plant.tags import LAB_AGE_LIMIT
from tuyere.scoring.aligned_hours import LabColumn
from tuyere.scoring.columns import NEVER

# How far back a late or corrected analysis can still revise an hour.
REVISABLE = timedelta(hours=72)

_REVISABLE_US = REVISABLE // timedelta.resolution
AGE_LIMIT_US = LAB_AGE_LIMIT // timedelta.resolution
# How long a sample affects hours: it counts in the level of later samples, and the last of those then stays in force.
_INFLUENCE_US = 2 * AGE_LIMIT_US
_NOT_REPLACED = np.iinfo(np.int64).max
_HEARTH = HearthParameters()

_SavedAsRecords = Annotated[
    RecordBlock,
    GetPydanticSchema(lambda _, schema_of: schema_of(list[Record])),
    AfterValidator(RecordBlock.of),
    PlainSerializer(lambda block: [*block], list[Record]),
]


class LabSamples(BaseModel):
    """`samples` is in order of sampling, and holds only valid values."""

    samples: _SavedAsRecords = Field(default_factory=lambda: RecordBlock.of([]))


class Laboratory:
    """The saved samples, and `new` ones that became known in some `rows` of a batch of hours.

    A sample replaces any earlier version of itself. A query `as_of` a row sees only what was known then. Queries are
    for hours that end from `first_end` on, or that a new sample bears on.
    """

    def __init__(self, saved: LabSamples, new: RecordBlock, rows: Array, first_end: int) -> None:
        # Most saved samples are too old for any query, and a live step would spend half its time on indexing them.
        too_old = int(saved.samples.times.searchsorted(new.times.min(initial=first_end) - _INFLUENCE_US))
        self._older = saved.samples.view(0, too_old)
        recent = saved.samples.take(slice(too_old, None))
        self._order_versions(RecordBlock.join([recent, new]), np.append(np.full(len(recent), -1), rows))

    def _order_versions(self, samples: RecordBlock, rows: Array) -> None:
        """Sort the samples, which became known in `rows`, and note the row in which each was replaced."""
        ids = samples.ranks("id")
        order = np.lexsort((rows, ids, samples.times))
        self._samples = samples.take(order)
        self._times = self._samples.times
        self._known_from = rows[order]
        self._replaced_from = np.full(len(samples), _NOT_REPLACED)
        replaced = np.flatnonzero((np.diff(self._times) == 0) & (np.diff(ids[order]) == 0))
        self._replaced_from[replaced] = self._known_from[replaced + 1]

    @cached_property
    def _series(self) -> dict[str, TagValues]:
        return self._samples.by_tag()

    @cached_property
    def _reported_at(self) -> Array:
        return self._samples.known_times()

    def to_save(self, now: int) -> LabSamples:
        """Return the last version of each sample that can still bear on an hour."""
        samples = RecordBlock.join([self._older, self._samples.take(self._replaced_from == _NOT_REPLACED)])
        return LabSamples.model_construct(samples=samples.take(samples.times >= now - _REVISABLE_US - _INFLUENCE_US))

    def revised_hours(self, ends: Array, nows: Array) -> Array:
        """Return, for each hour, the last row with a new sample that bears on it once it has closed, or -1.

        The rows of the batch end at `nows`.
        """
        as_of = np.full(len(ends), -1)
        new = np.flatnonzero(self._known_from >= 0)
        rows = self._known_from[new]
        firsts = ends.searchsorted(np.maximum(self._times[new], nows[rows] - _REVISABLE_US))
        stops = ends.searchsorted(np.minimum(self._times[new] + _INFLUENCE_US + 1, nows[rows]))
        spans = np.column_stack([rows, firsts, stops])[firsts < stops]
        for row, first, stop in sorted(set(map(tuple, spans.tolist()))):
            as_of[first:stop] = row
        return as_of

    def last_reported_at(self, end: int, as_of: int) -> datetime:
        """When the lab last reported, corrected or withdrew a sample that could describe the hour ending at `end`."""
        places = np.arange(*self._times.searchsorted([end - _INFLUENCE_US, end + 1]))
        return from_microseconds(int(self._reported_at[places[self._is_known(places, as_of)]].max(initial=end)))

    def at(self, ends: Array, blowing_since: Array, as_of: Array) -> dict[str, LabColumn]:
        """Return each tag's latest analysis sampled by each end. Metal from before a stoppage does not count."""
        columns = {}
        oldest = np.maximum(ends - AGE_LIMIT_US, blowing_since)
        for tag, (places, values) in self._series.items():
            latest = self._latest(places, oldest, ends, as_of)
            rows = np.flatnonzero(latest >= 0)
            column = LabColumn(np.full(len(ends), np.nan), np.full(len(ends), NEVER), np.full(len(ends), np.nan))
            chosen = places[latest[rows]]
            column.value[rows] = values[latest[rows]]
            column.sampled_at[rows] = self._times[chosen]
            if tag in (TEMPERATURE, SILICON):
                column.level[rows] = self._levels(tag, self._times[chosen], blowing_since[rows], as_of[rows])
            columns[tag] = column
        return columns

    def has(self, tag: str, ends: Array, as_of: Array) -> Array:
        """Whether the tag has a recent analysis at each end, even one from before a stoppage."""
        places = self._series[tag].rows if tag in self._series else np.empty(0, int)
        return self._latest(places, ends - AGE_LIMIT_US, ends, as_of) >= 0

    def _latest(self, places: Array, oldest: Array, ends: Array, as_of: Array) -> Array:
        """Return which of `places` is the last known one in each span, or -1."""
        times = self._times[places]
        firsts = times.searchsorted(oldest)
        latest = times.searchsorted(ends, side="right") - 1
        rows = np.flatnonzero(latest >= firsts)
        while len(rows):
            # Go back by one in each row whose sample was not yet known, or already replaced.
            rows = rows[~self._is_known(places[latest[rows]], as_of[rows])]
            latest[rows] -= 1
            rows = rows[latest[rows] >= firsts[rows]]
        return np.where(latest >= firsts, latest, -1)

    def _levels(self, tag: str, newest: Array, blowing_since: Array, as_of: Array) -> list[float]:
        """Return the level of the casts up to each of the `newest` times."""
        places, values = self._series[tag]
        samples = self._samples.take(places)
        ids = samples.by_row(attrgetter("id"), object).tolist()
        casts = list(map(CastSample._make, zip(samples.datetimes(), ids, values.tolist(), strict=True)))
        firsts = self._times[places].searchsorted(np.maximum(newest - AGE_LIMIT_US, blowing_since))
        stops = self._times[places].searchsorted(newest, side="right")
        spans = [casts[first:stop] for first, stop in zip(firsts.tolist(), stops.tolist(), strict=True)]

        # Few spans have a cast that may not count, and it is slow to look through them all.
        is_doubtful = (self._replaced_from[places] != _NOT_REPLACED) | find_crowded(casts)
        doubtful = np.append(0, is_doubtful.cumsum())
        last_known = np.maximum.accumulate(self._known_from[places])
        for row in np.flatnonzero((doubtful[stops] > doubtful[firsts]) | (last_known[stops - 1] > as_of)).tolist():
            is_known = self._is_known(places[firsts[row] : stops[row]], as_of[row])
            spans[row] = thin_out(compress(spans[row], is_known.tolist()))
        return [level_of(span, _HEARTH) for span in spans]

    def _is_known(self, places: Array, as_of: Array | int) -> Array:
        return np.asarray((self._known_from[places] <= as_of) & (as_of < self._replaced_from[places]))
