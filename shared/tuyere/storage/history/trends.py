"""Reading any tag over any span: from aggregates where they are up to date, and otherwise in detail."""

from collections.abc import Callable, Collection, Iterator, Mapping
from datetime import timedelta
from functools import cached_property

from sqlalchemy import Connection

from tuyere.durations import MINUTE, step_start, to_microseconds
from tuyere.messages.schemas import Topic
from tuyere.plant.calculator import Calculator
from tuyere.plant.tag_types import Kind
from tuyere.storage.furnaces import FurnaceEntry
from tuyere.storage.history import aggregates, buckets, derived, samples, summary_settings
from tuyere.storage.history.aggregates import Origin, TagsByOrigin
from tuyere.storage.history.buckets import Buckets, ByTag
from tuyere.storage.history.reader import ArchiveReader, in_batches
from tuyere.storage.history.steps import Step, grain
from tuyere.storage.history.validity import ValidityRules
from tuyere.storage.series import SeriesStore
from tuyere.storage.spans import Span, SpanPart

_Piece = tuple[Origin, ByTag]


class Trends:
    """The trends of one furnace, which has `sent` these tags as readings.

    `allow` is called with each span before it is read raw, and the number of tags. It may refuse by raising.
    """

    def __init__(
        self,
        connection: Connection,
        series: SeriesStore,
        entry: FurnaceEntry,
        sent: Collection[str],
        allow: Callable[[Topic, Span, int], None] = lambda *_: None,
    ) -> None:
        self._connection = connection
        self._series = series
        self._entry = entry
        self._allow = allow
        self._sent = sent
        self._rules = ValidityRules(entry.plant, sent)

    def read(self, wanted: TagsByOrigin, span: Span, step: Step) -> dict[Origin, ByTag]:
        """Read tags in steps, oldest first. A tag that has no values is left out."""
        pieces: list[_Piece] = []
        for topic in Topic:
            own = {origin: tags for origin, tags in wanted.items() if tags and origin.topic is topic}
            for part, size in self._plan(topic, span, step) if own else []:
                if size:
                    pieces += aggregates.read(self._connection, self._entry.id, own, part, size).items()
                else:
                    pieces += self._detail(own, part, step)
        return _merge(wanted, pieces, step)

    def in_detail(self, wanted: TagsByOrigin, span: Span, step: Step) -> dict[Origin, ByTag]:
        """Read as `read` does, without using aggregates."""
        return _merge(wanted, list(self._detail(wanted, span, step)), step)

    def _plan(self, topic: Topic, span: Span, step: Step) -> list[SpanPart]:
        parts = aggregates.plan(self._connection, self._entry, topic, span, step)
        if any(part.size for part in parts) and not self._has_current_aggregates:
            return [SpanPart(span, None)]
        return parts

    @cached_property
    def _has_current_aggregates(self) -> bool:
        return summary_settings.current_version(self._connection, self._entry) is not None

    def _detail(self, wanted: TagsByOrigin, span: Span, step: Step) -> Iterator[_Piece]:
        for origin, found in self._even_steps(wanted, span, grain(step)):
            yield origin, found if isinstance(step, timedelta) else buckets.merge_pieces([found], step)

    def _even_steps(self, wanted: TagsByOrigin, span: Span, step: timedelta) -> Iterator[_Piece]:
        batches = in_batches(wanted.get(Origin.READING, [])) or [[]]
        computed = {name: self._calculator.select([name]) for name in wanted.get(Origin.DERIVED, [])}
        averaged = {name: each for name, each in computed.items() if each.has_trailing_mean}
        yield from self._readings(batches[0], {name: computed[name] for name in computed.keys() - averaged}, span, step)
        # Trailing means go by whole minutes, or the shortest trend could need a day of raw readings.
        minutes = Span(step_start(span.start, MINUTE), step_start(span.end, MINUTE))
        yield from self._readings([], averaged, minutes, MINUTE if step % MINUTE else step)
        for batch in batches[1:]:
            yield from self._readings(batch, {}, span, step)
        if recorded := {origin: tags for origin, tags in wanted.items() if origin.topic is Topic.RECORDS}:
            self._allow(Topic.RECORDS, span, sum(map(len, recorded.values())))
        for origin, tags in recorded.items():
            found = samples.read(self._connection, self._entry.id, Kind(origin), tags, span, self._rules)
            yield origin, buckets.merge_pieces([found], step)

    def _readings(
        self, sent: Collection[str], computed: Mapping[str, Calculator], span: Span, step: timedelta
    ) -> Iterator[_Piece]:
        """Read sent tags and the inputs of derived ones in one pass, since they are mostly the same."""
        inputs = {name for calculator in computed.values() for name in calculator.sent}
        if not (tags := {*sent, *inputs}):
            return
        # So that a value does not depend on where a span begins, inputs are carried into it and from piece to piece.
        is_whole = step >= MINUTE and span.start == step_start(span.start, MINUTE)
        look_back = derived.LONGEST_CARRY + max((each.look_back for each in computed.values()), default=timedelta(0))
        longer = Span(step_start(span.start - look_back, MINUTE), span.end) if inputs and is_whole else span
        start = to_microseconds(span.start)
        done = start
        latest: ByTag = {}
        for piece in self._reader(len(tags)).pieces(sorted(tags), longer, step):
            yield Origin.READING, buckets.merge_pieces((_after(start, part, sent) for part in piece), step)
            own_inputs = ({tag: part[tag] for tag in part if tag in inputs} for part in piece)
            readings = buckets.merge_pieces([latest, *own_inputs], min(step, MINUTE))
            found = {tag: derived.derive(tag, readings, calculator, step) for tag, calculator in computed.items()}
            yield Origin.DERIVED, buckets.merge_pieces([_after(done, found, computed)], step)
            latest = {tag: _last(look_back, steps.compress(steps["weight"] > 0)) for tag, steps in readings.items()}
            done = max([done, *(int(steps["time"][-1]) for steps in readings.values())])

    @cached_property
    def _calculator(self) -> Calculator:
        calculator, _ = derived.derivable(self._sent, self._entry.plant, self._entry.furnace.constants)
        return calculator

    def _reader(self, tag_count: int) -> ArchiveReader:
        def allow(span: Span) -> None:
            self._allow(Topic.READINGS, span, tag_count)

        return ArchiveReader(self._connection, self._series, self._entry.id, self._rules, allow)


def _last(length: timedelta, steps: Buckets) -> Buckets:
    """Return what the next piece needs of an input."""
    return steps.compress(steps["time"] >= steps["time"].max(initial=0) - length // timedelta.resolution)


def _after(time: int, by_tag: ByTag, tags: Collection[str]) -> ByTag:
    """Return some tags' buckets that are later than a time. They must be in order."""
    return {tag: steps[steps["time"].searchsorted(time, "right") :] for tag, steps in by_tag.items() if tag in tags}


def _merge(wanted: TagsByOrigin, pieces: list[_Piece], step: Step) -> dict[Origin, ByTag]:
    return {origin: buckets.merge_pieces((found for own, found in pieces if own is origin), step) for origin in wanted}
