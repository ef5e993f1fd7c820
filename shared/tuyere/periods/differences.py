"""What differed between two periods, ranked against how much each tag usually moves."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from tuyere.durations import DAY, HOUR, step_end
from tuyere.messages.results import round_significant
from tuyere.periods.casts import covered_by_samples
from tuyere.periods.downtime import keep_on_blast
from tuyere.periods.iron import IronSource
from tuyere.periods.shift_hours import Amounts, step_edges
from tuyere.periods.sums import Figure
from tuyere.plant.formulas import FORMULAS
from tuyere.plant.tag_types import NUMBERED_TAG, Kind
from tuyere.storage.furnaces import FurnaceEntry
from tuyere.storage.history.buckets import Buckets, ByTag
from tuyere.storage.history.catalogue import TagCatalogue
from tuyere.storage.series import SeriesStore
from tuyere.storage.spans import Span

# A tag's usual spread is that of its hours, in this long up to the end of either period.
USUAL_PERIOD = 28 * DAY
_FEWEST_HOURS = 24
# Nine tenths of a normal distribution are this many deviations wide.
_TAIL = 0.05
_DEVIATIONS_WITHIN_TAILS = 3.29
# No spread is under this share of the level, or the least move of a tag that is held flat would rank first.
_LEAST_SHARE = 0.002
# A numbered tag has moved apart from its family if they differ by one spread, and by this share of the family's move.
_APART_SHARE = 0.5
# A longer period is read by the day.
_LONGEST_BY_HOUR = 45 * DAY


class Difference(NamedTuple):
    """A tag's mean on blast in each period. `spreads` is their difference, counted in its usual `spread`."""

    tag: str
    shown: Figure
    compared: Figure
    spread: float | None
    spreads: float | None


@dataclass(frozen=True)
class DifferenceReader:
    connection: Connection
    catalogue: TagCatalogue
    series: SeriesStore
    entry: FurnaceEntry
    now: datetime

    def rank(self, shown: Span, compared: Span) -> list[Difference]:
        """List the tags that both periods have, largest difference first. Those with poor coverage come last."""
        own = self._means(shown)
        other = self._means(compared)
        ends = [step_end(min(span.end, self.now), HOUR) for span in (shown, compared)]
        usual = [self._read(Span(end - USUAL_PERIOD, end), HOUR)[0] for end in ends]
        found = {}
        for tag in sorted(own.keys() & other.keys()):
            spread = _spread([hours[tag]["mean"] for hours in usual if tag in hours])
            spreads = spread and round(((own[tag].value or 0) - (other[tag].value or 0)) / spread, 2)
            found[tag] = Difference(tag, own[tag], other[tag], spread, spreads)
        return sorted(found.values(), key=lambda each: _rank(each, found), reverse=True)

    def _read(self, span: Span, step: timedelta) -> tuple[ByTag, Amounts]:
        edges = step_edges(span, step)
        found = self.catalogue.read(self.series, self.catalogue.stored, span, edges)
        return keep_on_blast(self.connection, self.catalogue, self.series, self.entry, found, edges)

    def _means(self, span: Span) -> dict[str, Figure]:
        past = Span(span.start, min(span.end, self.now))
        if past.seconds <= 0:
            return {}
        found, seconds = self._read(past, HOUR if past.end - past.start <= _LONGEST_BY_HOUR else DAY)
        on_blast_s = seconds.sum(keepdims=True)
        if not on_blast_s.any():
            return {}
        iron = next((found[tag] for tag in IronSource if len(found.get(tag, ()))), None)
        means = {}
        for tag, steps in found.items():
            if len(steps) and self.catalogue.kind(tag) is not Kind.CHARGE:
                weight = steps["weight"].sum(keepdims=True)
                covered_s = weight if self.catalogue.has_readings(tag) else covered_by_samples(weight, on_blast_s)
                mean = np.average(steps["mean"], weights=steps["weight"] * _iron_weights(tag, steps, iron))
                means[tag] = Figure(round(float(mean), 6), round(min(1, (covered_s / on_blast_s).item()), 4))
        return means


def _iron_weights(tag: str, steps: Buckets, iron: Buckets | None) -> Amounts | float:
    """A figure for each tonne counts by the iron that was made meanwhile."""
    if iron is None or tag not in FORMULAS or not FORMULAS[tag].tag.unit.endswith("/t"):
        return 1
    made = np.interp(steps["time"], iron["time"], iron["mean"] * iron["weight"])
    return made if made.any() else 1


def _spread(periods: list[Amounts]) -> float | None:
    """Return the deviation of the hours in the calmer period, since trouble would otherwise pass for usual."""
    middles = [_without_tails(hours) for hours in periods if len(hours) >= _FEWEST_HOURS]
    if not middles:
        return None
    spread = min(float(hours[-1] - hours[0]) for hours in middles) / _DEVIATIONS_WITHIN_TAILS
    level = max(abs(float(hours[len(hours) // 2])) for hours in middles)
    return round_significant(max(spread, _LEAST_SHARE * level)) or None


def _without_tails(values: Amounts) -> Amounts:
    """Return the values in order, without the lowest and highest. This is far quicker than `np.quantile`."""
    tail = int(_TAIL * len(values))
    return np.sort(values)[tail : len(values) - tail]


def _rank(difference: Difference, found: Mapping[str, Difference]) -> tuple[bool, bool, float]:
    """One uptake or zone is news only if it has moved apart from the others."""
    spreads = difference.spreads or 0
    member = NUMBERED_TAG.fullmatch(difference.tag)
    family = found[member[1]].spreads if member and member[1] in found else None
    is_news = family is None or abs(spreads - family) > max(1, _APART_SHARE * abs(family))
    return difference.shown.is_reliable and difference.compared.is_reliable, is_news, abs(spreads)
