"""Reading any tag over any span: from aggregates where they are up to date, and otherwise in detail."""

from collections.abc import Callable, Collection, Iterator
from datetime import timedelta
from functools import cached_property

from sqlalchemy import Connection

from tuyere.durations import MINUTE, step_start, to_microseconds
from tuyere.plant.tag_types import Kind
from tuyere.storage.history import aggregates, buckets, derived, samples, summary_settings
from tuyere.storage.history.aggregates import Origin
from tuyere.storage.history.buckets import ByTag
from tuyere.storage.history.reader import ArchiveReader
from tuyere.storage.history.validity import ValidityRules
from tuyere.storage.series import SeriesStore
from tuyere.storage.spans import Span, SpanPart


class Trends:
    """The trends of one furnace, which has `sent` these tags as readings.

    `allow` is called with each span before it is read raw, and the number of tags. It may refuse by raising.
    """

    def __init__(
        self,
        connection: Connection,
        series: SeriesStore,
        furnace: str,
        sent: Collection[str],
        allow: Callable[[Origin, Span, int], None] = lambda *_: None,
    ) -> None:
        self._connection = connection
        self._series = series
        self._furnace = furnace
        self._allow = allow
        self._derivable = derived.derivable(sent)
        self._entry = summary_settings.load(connection, furnace)
        self._rules = ValidityRules(self._entry.plant, sent)

    def read(self, origin: Origin, tags: Collection[str], span: Span, step: timedelta) -> ByTag:
        """Read tags in steps counted from 1970, oldest first. A tag that has no values is left out."""
        parts = aggregates.plan(self._connection, self._furnace, origin.topic, span, step) if tags else []
        if any(part.size for part in parts) and not self._has_current_aggregates:
            parts = [SpanPart(span, None)]
        pieces = []
        for part in parts:
            if part.size:
                pieces.append(aggregates.read(self._connection, self._furnace, origin, tags, part))
            else:
                pieces.append(self.in_detail(origin, tags, part.span, step))
        return buckets.merge_pieces(pieces, step)

    def in_detail(self, origin: Origin, tags: Collection[str], span: Span, step: timedelta) -> ByTag:
        """Read as `read` does, without using aggregates."""
        if origin is Origin.DERIVED:
            return buckets.merge_pieces(self._derived(tags, span, step), step)
        if origin is Origin.READING:
            return self._reader(len(tags)).read(tags, span, step)
        self._allow(origin, span, len(tags))
        found = samples.read(self._connection, self._furnace, Kind(origin), tags, span, self._rules)
        return buckets.merge_pieces([found], step)

    @cached_property
    def _has_current_aggregates(self) -> bool:
        return summary_settings.current_version(self._connection, self._entry) is not None

    def _derived(self, tags: Collection[str], span: Span, step: timedelta) -> Iterator[ByTag]:
        used = {name for tag in tags for name in self._derivable[tag]}
        # So that a value does not depend on where a span begins, inputs are carried into it and from piece to piece.
        is_whole = step >= MINUTE and span.start == step_start(span.start, MINUTE)
        longer = Span(span.start - derived.LONGEST_CARRY, span.end) if is_whole else span
        constants = self._entry.furnace.constants
        done = to_microseconds(span.start)
        latest: ByTag = {}
        for piece in self._reader(len(used)).pieces(used, longer, min(step, MINUTE)):
            readings = buckets.merge_pieces([latest, piece], min(step, MINUTE)) if latest else piece
            found = {tag: derived.derive(tag, readings, constants, self._rules, step) for tag in tags}
            yield buckets.merge_pieces([{tag: own.compress(own["time"] > done) for tag, own in found.items()}], step)
            latest = {tag: steps.compress(steps["weight"] > 0)[-1:] for tag, steps in readings.items()}
            done = max([done, *(int(steps["time"][-1]) for steps in readings.values())])

    def _reader(self, tag_count: int) -> ArchiveReader:
        def allow(span: Span) -> None:
            self._allow(Origin.READING, span, tag_count)

        return ArchiveReader(self._connection, self._series, self._furnace, self._rules, allow)
