"""Tells whether a furnace is at full wind, cut or off blast, with no model to say what its usual wind is."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import pairwise
from math import nan
from statistics import median

import numpy as np
from numpy.typing import NDArray

from tuyere.alarms.limit_tracker import Wind
from tuyere.durations import HOUR
from tuyere.plant.blast import GAUGE_TAGS, NO_BLAST, BlastGauge

FULL_WIND_SHARE = 0.9
HOURS_KEPT = 7 * 24
_HOUR_US = HOUR // timedelta.resolution

Columns = Mapping[str, NDArray[np.float64]]


@dataclass(slots=True)
class WindGauge:
    """A tag's usual level is the median of `samples`, which has a value for each of the last hours on blast."""

    samples: dict[str, list[float]] = field(default_factory=dict)
    sampled_hour: int = 0

    def advance(
        self, times: NDArray[np.int64], columns: Columns, logged_off: NDArray[np.bool_], usual_wind: float | None
    ) -> list[Wind]:
        """Return the wind in each row. `usual_wind` is the config's figure, if it has one."""
        gauges = {tag: columns[tag] for tag in GAUGE_TAGS if tag in columns}
        has_value = np.zeros(len(times), bool)
        is_blowing = np.zeros(len(times), bool)
        for tag, values in gauges.items():
            has_value |= ~np.isnan(values)
            is_blowing |= values > NO_BLAST[tag]
        is_off = has_value & ~is_blowing
        shares = np.full(len(times), nan)

        blowing_rows = np.flatnonzero(is_blowing)
        hours = times[blowing_rows] // _HOUR_US
        sampled_rows = set(blowing_rows[np.diff(hours, prepend=self.sampled_hour) > 0].tolist())
        self.sampled_hour = int(hours.max(initial=self.sampled_hour))
        for start, stop in pairwise(sorted({0, *sampled_rows, len(times)})):
            if start in sampled_rows:
                self._sample({tag: values.item(start) for tag, values in gauges.items()}, usual_wind)
            gauge = self._gauge(usual_wind)
            part = {tag: values[start:stop] for tag, values in gauges.items()}
            is_off[start:stop] |= gauge.off_blast(part)
            shares[start:stop] = part.get("blast_volume", nan) / gauge.usual.get("blast_volume", nan)

        # A log in which somebody forgot the end of a stoppage must not silence a furnace at full wind.
        is_off |= logged_off & ~(shares >= FULL_WIND_SHARE)
        rows = zip(is_off.tolist(), (shares < FULL_WIND_SHARE).tolist(), strict=True)
        return [Wind.OFF if off else Wind.CUT if cut else Wind.FULL for off, cut in rows]

    def _gauge(self, usual_wind: float | None) -> BlastGauge:
        usual = {tag: median(samples) for tag, samples in self.samples.items()}
        return BlastGauge(usual=usual | ({"blast_volume": usual_wind} if usual_wind else {}))

    def _sample(self, values: Mapping[str, float], usual_wind: float | None) -> None:
        if not self._gauge(usual_wind).off_blast(values):
            for tag, value in values.items():
                if value > NO_BLAST[tag]:
                    self.samples[tag] = [*self.samples.get(tag, []), value][-HOURS_KEPT:]
