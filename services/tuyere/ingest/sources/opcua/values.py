"""What an OPC UA value means: whether it is a number, and whether it is a new analysis or charge."""

import hashlib
import math
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from asyncua import ua

from tuyere.durations import MINUTE
from tuyere.ingest.sources.restamps import StampedValue, add_stamp, is_new_charge
from tuyere.ingest.sources.source import Cursor, SourceSample
from tuyere.ingest.sources.tagmap import TagMap
from tuyere.messages.charges import FROM_HISTORY, FROM_SOURCE
from tuyere.messages.schemas import MAX_SILENCE, Record
from tuyere.plant.tag_types import Kind

# An older stamp on a change that has just happened comes from a wrong clock. An analysis may bear its sample's time.
_CREDIBLE_AGE = {Kind.CHARGE: MAX_SILENCE, Kind.LAB: timedelta(days=1)}
_CREDIBLE_LEAD = timedelta(seconds=45)


class RecordChange(NamedTuple):
    """A value of an analysis or charge, which is None if it is not good.

    `stamp` is its source timestamp as given, and `time` the record's. A `standing` value was found in place, not seen
    to change. `seen` is when it arrived, unless it comes from history.
    """

    name: str
    value: float | None
    stamp: datetime | None
    time: datetime
    standing: bool
    seen: datetime | None = None


def is_good(status: ua.StatusCode | None) -> bool:
    return status is None or status.is_good()


def content(value: ua.DataValue) -> Any:
    return value.Value.Value if value.Value and is_good(value.StatusCode) else None


def number(value: ua.DataValue) -> float | None:
    found = content(value)
    return float(found) if isinstance(found, int | float) and math.isfinite(found) else None


def complaints(name: str, value: ua.DataValue) -> list[str]:
    """A note if the server calls a value good and it is no number."""
    if (found := content(value)) is None or number(value) is not None:
        return []
    if isinstance(found, float):
        return [f"{name} gives NaN or infinity, which is no value; check the instrument"]
    what = "an array" if isinstance(found, list) else "text" if isinstance(found, str) else f"a {type(found).__name__}"
    return [f"{name} gives {what}, which is no value; map a node with one number"]


def is_credible(stamp: datetime, kind: Kind, earliest: datetime, latest: datetime) -> bool:
    """Whether a value that came about between two times can bear this stamp."""
    return earliest - _CREDIBLE_AGE[kind] <= stamp <= latest + _CREDIBLE_LEAD


def record_time(stamp: datetime, skew: timedelta) -> datetime:
    """A record is known by its time, so that must not vary with each measurement of the skew."""
    return stamp - round(skew / MINUTE) * MINUTE


def new_records(changes: Iterable[RecordChange], cursor: Cursor, tags: TagMap) -> tuple[list[Record], dict[str, Any]]:
    """A record for each new analysis or charge, and the moves that remember each node's last values and stamps.

    Servers stamp the same value anew when they restart, and some at every scan. So an analysis counts only when it
    changes, and an equal charge when `is_new_charge` says so.
    """
    records: list[Record] = []
    moves: dict[str, Any] = {}
    for change in changes:
        key = f"last {hashlib.sha256(change.name.encode()).hexdigest()[:32]}"
        value, last_stamp, *kept = moves.get(key) or cursor.get(key) or (None, 0)
        stamp = change.stamp.timestamp() if change.stamp else 0
        is_charge = tags.is_charge(change.name)
        is_unchanged = change.value == value and (stamp == last_stamp or not is_charge)
        if is_unchanged or (not change.seen and stamp <= last_stamp):
            continue
        earlier = [StampedValue(*one) for one in kept or [(last_stamp, value)]]
        # Under a stamp that has been used, it would replace an earlier record.
        is_used = stamp == last_stamp or (is_charge and any(one.time == change.time.timestamp() for one in earlier))
        time = change.seen if change.seen and is_used else change.time
        if change.standing or change.value is None:
            add_stamp(earlier, StampedValue(time.timestamp(), None))
        if change.value is None:
            moves[key] = [value, last_stamp, *map(list, earlier)]
            continue
        is_new = not is_charge or is_new_charge(earlier, time.timestamp(), change.value)
        add_stamp(earlier, StampedValue(time.timestamp(), change.value))
        moves[key] = [change.value, stamp, *map(list, earlier)]
        if is_new and (value is not None or not change.standing):
            route = FROM_SOURCE if change.seen else FROM_HISTORY
            records += tags.records([SourceSample(time, change.name, change.value)], route)
    return records, moves
