"""A furnace's tags, and their trends."""

from datetime import datetime, timedelta
from functools import cached_property

import numpy as np
from sqlalchemy import Connection

from tuyere.api.history import limits, schemas
from tuyere.api.history.coverage import coverage
from tuyere.durations import from_microseconds
from tuyere.errors import NotFoundError, suggestion
from tuyere.messages.schemas import Topic
from tuyere.plant.freshness import longest_silence_s
from tuyere.plant.tag_types import Kind
from tuyere.plant.tags import known_tag
from tuyere.storage import furnaces
from tuyere.storage.furnaces import FurnaceEntry
from tuyere.storage.history import aggregates, archive, buckets, derived, samples
from tuyere.storage.history.aggregates import Origin
from tuyere.storage.history.trends import Trends
from tuyere.storage.models import registry
from tuyere.storage.schema.history import records
from tuyere.storage.series import SeriesStore
from tuyere.storage.spans import Span


class TagCatalogue:
    """The tags of one furnace, and where each one's values are."""

    def __init__(self, connection: Connection, entry: FurnaceEntry) -> None:
        self._connection, self._entry = connection, entry
        heard = furnaces.tags_by_topic(connection, entry.id)
        self._sent, self._recorded = set(heard.get(Topic.READINGS, [])), set(heard.get(Topic.RECORDS, []))
        self._derived = derived.derivable(self._sent).keys() - self._recorded
        self.stored = [*sorted(self._sent | self._recorded), *sorted(self._derived)]

    @cached_property
    def tags(self) -> dict[str, schemas.TagResponse]:
        """By name: those that have a trend, then the active models' other tags and signals."""
        return {name: self.describe(name) for name in dict.fromkeys([*self.stored, *self._modelled])}

    @cached_property
    def interval_s(self) -> float | None:
        feed = furnaces.feed(self._connection, self._entry.id)
        return feed.interval_s if feed else None

    def __contains__(self, name: str) -> bool:
        return name in self.stored or name in self._modelled

    def describe(self, name: str) -> schemas.TagResponse:
        known, own = known_tag(name), self._entry.tags.get(name, {})
        return schemas.TagResponse(
            name=name,
            label=own.get("label") or (known.label if known else name),
            unit=own.get("unit") or self._modelled.get(name) or (known.unit if known else None),
            kind=self.kind(name),
            stored=name in self.stored,
            derived=name in self._derived,
        )

    def kind(self, name: str) -> Kind:
        if (known := known_tag(name)) and known.kind is not Kind.READING:
            return known.kind
        if name in self._sent or name not in self._recorded:
            return Kind.READING
        return Kind.CHARGE if name in self._charged else Kind.LAB

    def origins(self, name: str) -> list[Origin]:
        """Where to look, in order. The name does not settle it: a producer may send an analysis as a reading."""
        if name in self._derived:
            return [Origin.DERIVED]
        found = [Origin.READING] if name in self._sent else []
        if name in self._recorded or self.kind(name) is not Kind.READING:
            found.append(Origin.CHARGE if self.kind(name) is Kind.CHARGE else Origin.LAB)
        return found

    def trends(self, series: SeriesStore) -> Trends:
        def allow(origin: Origin, span: Span, tags: int) -> None:
            if origin is Origin.READING:
                limits.require_few_readings(span, tags, self.interval_s)
            else:
                limits.require_at_most(self._connection, records, self._entry.id, span, limits.MAX_RECORDS)

        return Trends(self._connection, series, self._entry.id, self._sent, allow)

    @cached_property
    def _modelled(self) -> dict[str, str | None]:
        """With the unit of each that is a signal."""
        found: dict[str, str | None] = {}
        for model in registry.active(self._connection, self._entry.id).values():
            found |= {name: found.get(name) for name in model.tags}
            found |= {signal["name"]: signal["unit"] for signal in model.settings.get("signals", [])}
        return found

    @cached_property
    def _charged(self) -> set[str]:
        own = self._connection, self._entry.id
        return aggregates.tags(*own, Origin.CHARGE) | samples.recent_charge_tags(*own)


def trend(
    connection: Connection, series: SeriesStore, entry: FurnaceEntry, name: str, span: Span, points: int, now: datetime
) -> schemas.TrendResponse:
    catalogue = TagCatalogue(connection, entry)
    if name not in catalogue:
        cure = suggestion(name, catalogue.tags) if catalogue.tags else "it has no data yet"
        raise NotFoundError(f"{entry.id} has no tag {name!r}; {cure}")
    step = limits.step_for(span, points, archive.finest_step(connection, entry.id, span))
    trends, tag = catalogue.trends(series), catalogue.describe(name)
    each = (trends.read(origin, [name], span, step) for origin in catalogue.origins(name))
    found = next((own[name] for own in each if own), np.empty(0, buckets.LAYOUT))
    valid = found.compress(found["weight"] > 0)
    is_reading = tag.kind is Kind.READING
    columns = [valid[figure].tolist() for figure in ("time", "mean", "low", "high")]
    covered = valid["weight"].round(6).tolist() if is_reading else [None] * len(valid)
    return schemas.TrendResponse.model_validate(
        {
            **span._asdict(),
            "step_s": step.total_seconds(),
            "tag": tag,
            "max_gap_s": _longest_gap_s(step, catalogue) if is_reading else None,
            "coverage": coverage(float(valid["weight"].sum()), span, now) if is_reading else None,
            "points": [
                {"time": from_microseconds(time), "mean": mean, "low": low, "high": high, "covered_s": covered_s}
                for time, mean, low, high, covered_s in zip(*columns, covered, strict=True)
            ],
            "invalid": [
                {"time": one.time, "readings": one.invalid, "low": one.invalid_low, "high": one.invalid_high}
                for one in buckets.to_figures(found.compress(found["invalid"] > 0))
            ],
        }
    )


def _longest_gap_s(step: timedelta, catalogue: TagCatalogue) -> float:
    return step.total_seconds() + longest_silence_s(catalogue.interval_s)
