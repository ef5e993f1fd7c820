"""Counts a charge once, however many routes it came by.

The routes are files, each source, an OPC UA source's history, and producers. One route never repeats itself, so two
charges that it gives at one time are two hoppers. So are those of two sources, unless one is a mirror. Otherwise the
same weight at the same time by two routes is one charge.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import isclose
from typing import NamedTuple

from tuyere.messages.schemas import Record

# A source writes one of these in a charge's text, followed by its name, or by MIRROR.
FROM_SOURCE = "from source "
FROM_HISTORY = "from the history of "
MIRROR = "(mirror)"
# An export may cut times to the minute, and a server's clock is corrected in whole minutes.
SAME_CHARGE_WINDOW = timedelta(seconds=90)
_DECIMALS_EXPORTED = (1, 2, 3)
_SINGLE_PRECISION = 1e-6


class ChargeRow(NamedTuple):
    """The fields of a charge's Record that are needed here, as read from the database."""

    time: datetime
    id: str
    text: str
    values: Mapping[str, float]


class Charge(NamedTuple):
    time: datetime
    tag: str
    weight: float


class _Route(NamedTuple):
    name: str
    source: str = ""  # empty if it may bring the charges of any source

    def may_repeat(self, other: "_Route") -> bool:
        return self != other and (self.source == other.source or not (self.source and other.source))


@dataclass
class _CountedCharge:
    charge: Charge
    routes: set[_Route]


def distinct_charges(records: Iterable[Record | ChargeRow]) -> list[Charge]:
    """Return each real charge in the records, oldest first. The order of the records does not matter.

    The earliest copy of a charge is returned. So to count a span, also pass the `SAME_CHARGE_WINDOW` before it.
    """
    counted: list[Charge] = []
    recent: dict[str, list[_CountedCharge]] = defaultdict(list)
    for record in sorted(records, key=lambda record: (record.time, record.id)):
        for tag, weight in record.values.items():
            route = _route(record, tag)
            recent[tag] = [one for one in recent[tag] if record.time - one.charge.time <= SAME_CHARGE_WINDOW]
            others = [one for one in recent[tag] if all(map(route.may_repeat, one.routes))]
            copies = [one for one in others if _is_same_weight(one.charge.weight, weight)]
            if copies:
                nearest = max(copies, key=lambda one: one.charge.time)
                nearest.routes.add(route)
            else:
                counted.append(Charge(record.time, tag, weight))
                recent[tag].append(_CountedCharge(counted[-1], {route}))
    return counted


def _route(record: Record | ChargeRow, tag: str) -> _Route:
    if record.text.startswith((FROM_SOURCE, FROM_HISTORY)):
        source = record.text.rpartition(" ")[2]
        return _Route(record.text, "" if source == MIRROR else source)
    row = record.id.removesuffix(f" {tag}")
    if row == record.id:
        return _Route("producer")
    # A file numbers the charges of one time from 0. A longer number is a table's key, stored without a source's name.
    key = row.rpartition(" ")[2]
    return _Route("source" if key.isdigit() and len(key) > 1 else "file")


def _is_same_weight(one: float, other: float) -> bool:
    """Return whether two weights are equal, or one is the other rounded.

    >>> _is_same_weight(22.347, 22.3), _is_same_weight(22.347, 22.31)
    (True, False)
    """
    if isclose(one, other, rel_tol=_SINGLE_PRECISION):
        return True
    return any(round(one, decimals) == other or round(other, decimals) == one for decimals in _DECIMALS_EXPORTED)
