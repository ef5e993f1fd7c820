"""The tags that a furnace has, and reading any of them by name."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from sqlalchemy import Connection

from tuyere.errors import NotFoundError, suggestion
from tuyere.messages.results import FeedStatus
from tuyere.messages.schemas import Topic
from tuyere.plant.formulas import FORMULAS
from tuyere.plant.tag_types import Kind
from tuyere.plant.tags import known_tag
from tuyere.storage import furnaces
from tuyere.storage.furnaces import FurnaceEntry
from tuyere.storage.history import aggregates, charge_rates, derived, query_limits, samples
from tuyere.storage.history.aggregates import Origin
from tuyere.storage.history.buckets import ByTag
from tuyere.storage.history.steps import Step, to_edges
from tuyere.storage.history.trends import Trends
from tuyere.storage.models import registry
from tuyere.storage.schema.history import records
from tuyere.storage.series import SeriesStore
from tuyere.storage.spans import Span

_ANALYSER_TAGS = "top_co", "top_co2", "top_h2"


@dataclass(frozen=True)
class TagDescription:
    """A tag is `stored` unless only a model knows it, and `derived` if its trend is calculated from other tags."""

    name: str
    label: str
    unit: str | None
    kind: Kind
    stored: bool
    derived: bool


class TagCatalogue:
    """The tags of one furnace, and where the values of each are stored."""

    def __init__(self, connection: Connection, entry: FurnaceEntry) -> None:
        self._connection = connection
        self._entry = entry
        by_topic = furnaces.tags_by_topic(connection, entry.id)
        self._reading_tags = set(by_topic.get(Topic.READINGS, []))
        self._record_tags = set(by_topic.get(Topic.RECORDS, []))
        constants = entry.furnace.constants
        self._inputs = derived.derivable(self._reading_tags, entry.plant, constants)
        self._rates = charge_rates.derivable(self._reading_tags, self._record_tags, constants)
        self._derived = self._inputs.keys() - self._record_tags | self._rates
        self.stored = [*sorted(self._reading_tags | self._record_tags), *sorted(self._derived)]

    def names(self) -> list[str]:
        """Return the tags that have a trend, then the active models' other tags and signals."""
        return list(dict.fromkeys([*self.stored, *self._model_units]))

    def require(self, names: Sequence[str]) -> None:
        """Raise NotFoundError for the first name that is not a tag of this furnace."""
        known = self.names()
        for name in names:
            if name not in known:
                cure = suggestion(name, known) if known else "it has no data yet"
                raise NotFoundError(f"{self._entry.id} has no tag {name!r}; {cure}")

    @cached_property
    def _feed(self) -> FeedStatus | None:
        return furnaces.feed(self._connection, self._entry.id)

    @property
    def interval_s(self) -> float | None:
        return self._feed.interval_s if self._feed else None

    def describe(self, name: str) -> TagDescription:
        known = known_tag(name)
        configured = self._entry.tags.get(name, {})
        return TagDescription(
            name=name,
            label=configured.get("label") or (known.label if known else name),
            unit=configured.get("unit") or self._model_units.get(name) or (known.unit if known else None),
            kind=self.kind(name),
            stored=name in self.stored,
            derived=name in self._derived,
        )

    def inputs(self, name: str) -> list[str]:
        """Return the sent tags on which a tag rests.

        A figure that the plant sends may have its own instrument, but none can do without the gas analyser.
        """
        if name in self._derived:
            return self._inputs.get(name, [])
        parameters = FORMULAS[name].parameters if name in FORMULAS else ()
        return [tag for tag in parameters if tag in _ANALYSER_TAGS and tag in self._reading_tags]

    def has_readings(self, name: str) -> bool:
        """Whether it is sent as readings or derived. A probe that reads all the time sends an analysis in that way."""
        return name in self._reading_tags or name in self._derived

    def kind(self, name: str) -> Kind:
        if (known := known_tag(name)) and known.kind is not Kind.READING and not self._entry.plant.redefines(name):
            return known.kind
        if name in self._reading_tags or name not in self._record_tags:
            return Kind.READING
        return Kind.CHARGE if name in self._charge_tags else Kind.LAB

    def _origins(self, name: str) -> list[Origin]:
        """Return where to look, in order. The name is not enough: a producer may send an analysis as a reading."""
        if name in self._derived:
            return [] if name in self._rates else [Origin.DERIVED]
        found = [Origin.READING] if name in self._reading_tags else []
        if name in self._record_tags or self.kind(name) is not Kind.READING:
            found.append(Origin.CHARGE if self.kind(name) is Kind.CHARGE else Origin.LAB)
        return found

    def read(self, series: SeriesStore, names: Sequence[str], span: Span, step: Step) -> ByTag:
        """Read each tag from the first of its origins that has values in the span. One that has none is left out."""
        origins = {name: self._origins(name) for name in names}
        wanted = {origin: [name for name in names if origin in origins[name]] for origin in Origin}
        trends = Trends(self._connection, series, self._entry, self._reading_tags, self._check_limits)
        found = dict(ChainMap(*trends.read(wanted, span, step).values()))
        if (rates := self._rates.intersection(names)) and self._feed and self._feed.last_reading_at:
            past = Span(span.start, min(span.end, self._feed.last_reading_at))
            found |= charge_rates.read(trends, self._entry, rates, past, step)
        return found

    def read_between(self, series: SeriesStore, names: Sequence[str], edges: Sequence[datetime]) -> ByTag:
        """Read a bucket for each period between these times, which are in order. Its time is the period's end.

        Shifts, days and anything else that begins on the plant's full hours come from aggregates, and so are quick.
        """
        return self.read(series, names, Span(edges[0], edges[-1]), to_edges(edges))

    def _check_limits(self, topic: Topic, span: Span, tags: int) -> None:
        if topic is Topic.READINGS:
            query_limits.require_few_readings(span, tags, self.interval_s)
        else:
            query_limits.require_at_most(self._connection, records, self._entry.id, span, query_limits.MAX_RECORDS)

    @cached_property
    def _model_units(self) -> dict[str, str | None]:
        """The active models' tags and signals. Only a signal has its unit here."""
        found: dict[str, str | None] = {}
        for model in registry.active(self._connection, self._entry.id).values():
            found |= {name: found.get(name) for name in model.tags}
            found |= {signal["name"]: signal["unit"] for signal in model.settings.get("signals", [])}
        return found

    @cached_property
    def _charge_tags(self) -> set[str]:
        aggregated = aggregates.tags(self._connection, self._entry.id, Origin.CHARGE)
        return aggregated | samples.recent_charge_tags(self._connection, self._entry.id)
