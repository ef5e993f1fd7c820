"""A furnace's tags, and their trends."""

from functools import cached_property

import numpy as np
from sqlalchemy import Connection

from tuyere.api.history import limits, schemas
from tuyere.api.parameters import AppContext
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
    """The tags of one furnace, and where the values of each are stored."""

    def __init__(self, connection: Connection, entry: FurnaceEntry) -> None:
        self._connection = connection
        self._entry = entry
        by_topic = furnaces.tags_by_topic(connection, entry.id)
        self._reading_tags = set(by_topic.get(Topic.READINGS, []))
        self._record_tags = set(by_topic.get(Topic.RECORDS, []))
        self._derived = derived.derivable(self._reading_tags).keys() - self._record_tags
        self.stored = [*sorted(self._reading_tags | self._record_tags), *sorted(self._derived)]

    def names(self) -> list[str]:
        """Return the tags that have a trend, then the active models' other tags and signals."""
        return list(dict.fromkeys([*self.stored, *self._model_units]))

    @cached_property
    def interval_s(self) -> float | None:
        feed = furnaces.feed(self._connection, self._entry.id)
        return feed.interval_s if feed else None

    def describe(self, name: str) -> schemas.TagResponse:
        known = known_tag(name)
        configured = self._entry.tags.get(name, {})
        return schemas.TagResponse(
            name=name,
            label=configured.get("label") or (known.label if known else name),
            unit=configured.get("unit") or self._model_units.get(name) or (known.unit if known else None),
            kind=self.kind(name),
            stored=name in self.stored,
            derived=name in self._derived,
        )

    def kind(self, name: str) -> Kind:
        if (known := known_tag(name)) and known.kind is not Kind.READING:
            return known.kind
        if name in self._reading_tags or name not in self._record_tags:
            return Kind.READING
        return Kind.CHARGE if name in self._charge_tags else Kind.LAB

    def origins(self, name: str) -> list[Origin]:
        """Return where to look, in order. The name is not enough: a producer may send an analysis as a reading."""
        if name in self._derived:
            return [Origin.DERIVED]
        found = [Origin.READING] if name in self._reading_tags else []
        if name in self._record_tags or self.kind(name) is not Kind.READING:
            found.append(Origin.CHARGE if self.kind(name) is Kind.CHARGE else Origin.LAB)
        return found

    def trends(self, series: SeriesStore) -> Trends:
        def check_limits(origin: Origin, span: Span, tags: int) -> None:
            if origin is Origin.READING:
                limits.require_few_readings(span, tags, self.interval_s)
            else:
                limits.require_at_most(self._connection, records, self._entry.id, span, limits.MAX_RECORDS)

        return Trends(self._connection, series, self._entry.id, self._reading_tags, check_limits)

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


def read_trend(
    connection: Connection, context: AppContext, entry: FurnaceEntry, name: str, span: Span, points: int
) -> schemas.TrendResponse:
    catalogue = TagCatalogue(connection, entry)
    if name not in (names := catalogue.names()):
        raise NotFoundError(
            f"{entry.id} has no tag {name!r}; {suggestion(name, names) if names else 'it has no data yet'}"
        )
    step = limits.choose_step(span, points, archive.finest_step(connection, entry.id, span))
    trends = catalogue.trends(context.series)
    by_origin = (trends.read(origin, [name], span, step) for origin in catalogue.origins(name))
    steps = next((found[name] for found in by_origin if found), np.empty(0, buckets.LAYOUT))
    valid = steps.compress(steps["weight"] > 0)
    is_reading = catalogue.kind(name) is Kind.READING
    columns = [valid[figure].tolist() for figure in ("time", "mean", "low", "high")]
    covered = valid["weight"].round(6).tolist() if is_reading else [None] * len(valid)
    return schemas.TrendResponse(
        **span._asdict(),
        step_s=step.total_seconds(),
        tag=catalogue.describe(name),
        max_gap_s=step.total_seconds() + longest_silence_s(catalogue.interval_s) if is_reading else None,
        coverage=schemas.coverage(float(valid["weight"].sum()), span, context.now()) if is_reading else None,
        points=[
            {"time": from_microseconds(time), "mean": mean, "low": low, "high": high, "covered_s": covered_s}
            for time, mean, low, high, covered_s in zip(*columns, covered, strict=True)
        ],
        invalid=[
            {"time": each.time, "readings": each.invalid, "low": each.invalid_low, "high": each.invalid_high}
            for each in buckets.to_figures(steps.compress(steps["invalid"] > 0))
        ],
    )
