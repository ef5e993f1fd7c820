"""How far the levers have moved since the last hour, so that nobody acts on its advice twice."""

from collections.abc import Iterable
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from tuyere.advice.hours import HearthHour
from tuyere.api.history.tags import TagCatalogue
from tuyere.durations import HOUR, MINUTE
from tuyere.messages.results import round_significant
from tuyere.plant.levers import LEVER_TAGS, Lever
from tuyere.storage.series import SeriesStore
from tuyere.storage.spans import Span

MOVED_MINUTES = 10
MIN_MINUTES = 5
# A lever wanders by itself, so a move must be this many standard deviations of its minutes in the hour.
MIN_DEVIATIONS = 2
# It must also be worth this much in the level, or this share of the lever's advice.
MIN_DEGREES = 3
MIN_SHARE_OF_ADVICE = 0.5


def moved_levers(catalogue: TagCatalogue, series: SeriesStore, hour: HearthHour, now: datetime) -> dict[Lever, float]:
    """Compare each lever's latest readings with its mean in the hour. Their median passes over a stove change."""
    since = max(hour.time, now - MOVED_MINUTES * MINUTE)
    if now - since < MIN_MINUTES * MINUTE:
        return {}
    recent = _minute_means(catalogue, series, hour.levers, Span(since, now))
    changes = {lever: float(np.median(means)) - hour.levers[lever].value for lever, means in recent.items()}
    large = [lever for lever, change in changes.items() if _is_large(hour, lever, change)]
    before = _minute_means(catalogue, series, large, Span(hour.time - HOUR, hour.time))
    swings = {lever: means.std() for lever, means in before.items()}
    moved = [lever for lever in large if abs(changes[lever]) > MIN_DEVIATIONS * swings.get(lever, 0)]
    return {lever: round_significant(changes[lever], 3) for lever in moved}


def _minute_means(
    catalogue: TagCatalogue, series: SeriesStore, levers: Iterable[Lever], span: Span
) -> dict[Lever, NDArray[np.float64]]:
    """A lever that has no valid reading is left out."""
    by_tag = {LEVER_TAGS[lever]: lever for lever in levers if LEVER_TAGS[lever] in catalogue.stored}
    found = catalogue.read(series, list(by_tag), span, MINUTE)
    valid = {by_tag[tag]: minutes["mean"][minutes["weight"] > 0] for tag, minutes in found.items()}
    return {lever: means for lever, means in valid.items() if len(means)}


def _is_large(hour: HearthHour, lever: Lever, change: float) -> bool:
    if lever in hour.advice and abs(change) >= MIN_SHARE_OF_ADVICE * abs(hour.advice[lever]):
        return True
    return abs(change * hour.levers[lever].degrees_per_unit) >= MIN_DEGREES
