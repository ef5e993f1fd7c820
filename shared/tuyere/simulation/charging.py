"""The charging cycle. It follows the burden's descent, so it slows with the wind and stops in a hang."""

import numpy as np

from tuyere.simulation.noise import Noise
from tuyere.simulation.times import HOUR, MINUTE, Floats, Integers, time_grid
from tuyere.simulation.upsets import Effect, Upsets

CHARGE_INTERVAL = 7.5 * MINUTE
DUMPS_PER_CHARGE = 2  # coke, then ore
LAYER_M = 0.35  # of one dump
_DESCENT_M_S = DUMPS_PER_CHARGE * LAYER_M / CHARGE_INTERVAL
_WEIGHING_STEP = 10.0


class Charging:
    """Counts charges on a clock that falls behind real time whenever an episode delays the charging."""

    def __init__(self, noise: Noise, upsets: Upsets) -> None:
        self._noise = noise
        self._upsets = upsets
        corners = upsets.corners(Effect.WIND_CUT, Effect.STALL, Effect.STOCK_LOW)
        self._times = np.unique(np.append(np.linspace(corners[:-1], corners[1:], 33), corners))
        spans = np.diff(self._times)
        # The stockline sinks because charges are missed, and comes back because extra ones go in.
        missed = np.diff(upsets.at(Effect.STOCK_LOW, self._times)) / _DESCENT_M_S
        worked = np.maximum(self.descent(self._times[:-1] + spans / 2) * spans - missed, 0)
        self._time_lost = np.append(0, np.cumsum(spans - worked))

    def descent(self, t: Floats) -> Floats:
        """Return the burden's speed as a share of the usual."""
        return self._upsets.wind(t) * np.maximum(1 - self._upsets.at(Effect.STALL, t), 0)

    def count(self, t: Floats) -> Floats:
        """Count the charges since 1970, with the fraction of the one in progress. The count never falls."""
        clock = self._charging_time(t)
        unevenness = 22 * self._noise.drift("uneven descent", clock, 9 * MINUTE)
        return (clock + self._seconds_ahead(clock) + unevenness) / CHARGE_INTERVAL

    def relative_rate(self, t: Floats) -> Floats:
        """Return how fast charges went in over the last hour of charging, as a share of the plan."""
        clock = self._charging_time(t)
        return 1 + (self._seconds_ahead(clock) - self._seconds_ahead(clock - HOUR)) / HOUR

    def completed(self, first: float, last: float) -> tuple[Integers, Floats]:
        """Return the numbers and times of the charges completed from `first` to `last`, and perhaps one more."""
        t = time_grid(first - _WEIGHING_STEP, last, _WEIGHING_STEP)
        numbers = np.floor(self.count(t)).astype(np.int64)
        done = np.flatnonzero(np.diff(numbers) > 0) + 1
        return numbers[done], t[done]

    def _charging_time(self, t: Floats) -> Floats:
        lost: Floats = np.interp(t, self._times, self._time_lost)
        return t - lost

    def _seconds_ahead(self, clock: Floats) -> Floats:
        return 110 * self._noise.drift("charging lead", clock, 5 * HOUR, 2 * HOUR)
