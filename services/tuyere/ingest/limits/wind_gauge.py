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
from tuyere.plant.blast import GAUGE_TAGS, LOG_OVERRULED_AFTER, NO_BLAST, BlastGauge

FULL_WIND_SHARE = 0.9
HOURS_KEPT = 7 * 24
_HOUR_US = HOUR // timedelta.resolution
_OVERRULED_AFTER_US = LOG_OVERRULED_AFTER // timedelta.resolution

Columns = Mapping[str, NDArray[np.float64]]
Mask = NDArray[np.bool_]


@dataclass(slots=True)
class WindGauge:
    """A tag's usual level is the median of `samples`, which has a value for each of the last hours on blast."""

    samples: dict[str, list[float]] = field(default_factory=dict)
    sampled_hour: int = 0
    blowing_since: int | None = None  # in a stoppage of the log
    is_log_overruled: bool = False

    def advance(
        self, times: NDArray[np.int64], columns: Columns, logged_off: Mask, usual_wind: float | None
    ) -> list[Wind]:
        """Return the wind in each row. `usual_wind` is the config's figure, if it has one."""
        gauges = {tag: columns[tag] for tag in GAUGE_TAGS if tag in columns}
        has_value = np.zeros(len(times), bool)
        is_blowing = np.zeros(len(times), bool)
        for tag, values in gauges.items():
            has_value |= ~np.isnan(values)
            is_blowing |= values > NO_BLAST[tag]
        is_off = has_value & ~is_blowing
        is_plainly_on = np.zeros(len(times), bool)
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
            is_plainly_on[start:stop] = gauge.is_blowing(part)
            shares[start:stop] = part.get("blast_volume", nan) / gauge.usual.get("blast_volume", nan)

        is_off |= self._logged_stoppage(times, logged_off, is_plainly_on) & ~(shares >= FULL_WIND_SHARE)
        rows = zip(is_off.tolist(), (shares < FULL_WIND_SHARE).tolist(), strict=True)
        return [Wind.OFF if off else Wind.CUT if cut else Wind.FULL for off, cut in rows]

    def _logged_stoppage(self, times: NDArray[np.int64], logged: Mask, is_blowing: Mask) -> Mask:
        """Mark the rows in which the log has a stoppage that the readings have not overruled."""
        counts = logged.copy()
        for row, (time, is_logged) in enumerate(zip(times.tolist(), logged.tolist(), strict=True)):
            if is_logged and is_blowing[row]:
                self.blowing_since = self.blowing_since or time
                self.is_log_overruled |= time - self.blowing_since >= _OVERRULED_AFTER_US
            else:
                self.blowing_since = None
                self.is_log_overruled &= is_logged
            if self.is_log_overruled:
                counts[row] = False
        return counts

    def _gauge(self, usual_wind: float | None) -> BlastGauge:
        usual = {tag: median(samples) for tag, samples in self.samples.items()}
        return BlastGauge(usual=usual | ({"blast_volume": usual_wind} if usual_wind else {}))

    def _sample(self, values: Mapping[str, float], usual_wind: float | None) -> None:
        if not self._gauge(usual_wind).off_blast(values):
            for tag, value in values.items():
                if value > NO_BLAST[tag]:
                    self.samples[tag] = [*self.samples.get(tag, []), value][-HOURS_KEPT:]
