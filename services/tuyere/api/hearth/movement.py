"""How far the levers are from what the last hour counted, so that nobody acts on its advice twice."""

from collections.abc import Iterable
from datetime import datetime, timedelta

import numpy as np
from sqlalchemy import Connection

from tuyere.advice.hours import HearthHour
from tuyere.durations import DAY, HOUR, MINUTE
from tuyere.messages.results import round_significant
from tuyere.plant.levers import LEVER_TAGS, Lever
from tuyere.storage import decisions
from tuyere.storage.history import buckets
from tuyere.storage.history.buckets import Buckets
from tuyere.storage.history.catalogue import TagCatalogue
from tuyere.storage.series import SeriesStore
from tuyere.storage.spans import Span

MOVED_MINUTES = 10
LATE_MINUTES = 20
# A move must be worth this much in the level, or this share of the lever's advice.
MIN_DEGREES = 3
MIN_SHARE_OF_ADVICE = 0.5
# A lever wanders by itself, so a move must also be larger than this share of its departures in the day before.
_WANDERING_QUANTILE = 0.8
# Only a move that follows the advice could be made twice. Any other must be this many times as large.
_UNADVISED_FACTOR = 2.5

_RECENT = MOVED_MINUTES * MINUTE


def accepted_late_at(connection: Connection, furnace: str, hour: HearthHour) -> datetime | None:
    """Return when the advice before an hour's was accepted, if that was late. A noisy lever may not show the change."""
    issued_at = hour.time - HOUR
    decision = decisions.find_all(connection, [(furnace, issued_at)]).get((furnace, issued_at))
    return decision.at if decision and decision.accepted and decision.at >= issued_at + LATE_MINUTES * MINUTE else None


def moved_levers(catalogue: TagCatalogue, series: SeriesStore, hour: HearthHour, now: datetime) -> dict[Lever, float]:
    """Compare each lever's latest readings with its mean in the hour. Their median passes over a stove change.

    The mean holds only a part of a change that was made late in the hour, so the rest shows as soon as the hour ends.
    """

    def read(levers: Iterable[Lever], span: Span, step: timedelta) -> dict[Lever, Buckets]:
        by_tag = {LEVER_TAGS[lever]: lever for lever in levers if LEVER_TAGS[lever] in catalogue.stored}
        found = catalogue.read(series, list(by_tag), span, step)
        valid = {by_tag[tag]: steps.compress(steps["weight"] > 0) for tag, steps in found.items()}
        return {lever: steps for lever, steps in valid.items() if len(steps)}

    recent = read(hour.levers, Span(now - _RECENT, now), MINUTE)
    changes = {lever: float(np.median(steps["mean"])) - hour.levers[lever].value for lever, steps in recent.items()}
    large = [lever for lever, change in changes.items() if _is_large(hour, lever, change)]
    day = read(large, Span(hour.time - HOUR - DAY, hour.time - HOUR), _RECENT)
    least = {lever: _wandering(steps) * _factor(hour, lever, changes[lever]) for lever, steps in day.items()}
    return {lever: round_significant(changes[lever], 3) for lever in large if abs(changes[lever]) > least.get(lever, 0)}


def _is_large(hour: HearthHour, lever: Lever, change: float) -> bool:
    if lever in hour.advice and abs(change) >= MIN_SHARE_OF_ADVICE * abs(hour.advice[lever]):
        return True
    return abs(change * hour.levers[lever].degrees_per_unit) >= MIN_DEGREES


def _factor(hour: HearthHour, lever: Lever, change: float) -> float:
    return 1 if change * hour.advice.get(lever, 0) > 0 else _UNADVISED_FACTOR


def _wandering(steps: Buckets) -> float:
    """Return how far a lever's steps commonly lie from its mean in the hour before their own."""
    hours = buckets.merge(steps, HOUR)
    before = hours["time"].searchsorted(steps["time"]) - 1
    departures = np.abs(steps["mean"] - hours["mean"][before])[before >= 0]
    return float(np.quantile(departures, _WANDERING_QUANTILE)) if len(departures) else 0
