"""How far the levers have moved since the last hour, so that nobody acts on its advice twice."""

from datetime import datetime

import numpy as np

from tuyere.advice.hours import HearthHour
from tuyere.api.history.tags import TagCatalogue
from tuyere.durations import MINUTE
from tuyere.messages.results import round_significant
from tuyere.plant.levers import LEVER_TAGS, Lever
from tuyere.storage.series import SeriesStore
from tuyere.storage.spans import Span

MOVED_MINUTES = 10
# A lever wanders by itself. It has moved once that is worth this much in the level, or this share of its advice.
MIN_DEGREES = 3
MIN_SHARE_OF_ADVICE = 0.5


def moved_levers(catalogue: TagCatalogue, series: SeriesStore, hour: HearthHour, now: datetime) -> dict[Lever, float]:
    """Compare each lever's latest readings with its mean in the hour. The median passes over a stove change."""
    tags = {lever: LEVER_TAGS[lever] for lever in hour.levers if LEVER_TAGS[lever] in catalogue.stored}
    found = catalogue.read(series, list(tags.values()), Span(now - MOVED_MINUTES * MINUTE, now), MINUTE)
    means = {lever: found[tag]["mean"][found[tag]["weight"] > 0] for lever, tag in tags.items() if tag in found}
    changes = {lever: float(np.median(each)) - hour.levers[lever].value for lever, each in means.items() if len(each)}
    return {lever: round_significant(change, 3) for lever, change in changes.items() if _counts(hour, lever, change)}


def _counts(hour: HearthHour, lever: Lever, change: float) -> bool:
    if lever in hour.advice and abs(change) >= MIN_SHARE_OF_ADVICE * abs(hour.advice[lever]):
        return True
    return abs(change * hour.levers[lever].degrees_per_unit) >= MIN_DEGREES
