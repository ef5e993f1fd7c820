"""The furnace's routine: stove changes, casts and analyser purges, each on a loose schedule."""

from dataclasses import dataclass

import numpy as np

from tuyere.simulation.noise import Noise
from tuyere.simulation.times import HOUR, MINUTE, Floats, Integers

STOVES = 3


@dataclass(frozen=True)
class Schedule:
    """A job done once in every `period`, late by up to the share `max_delay` of it."""

    name: str
    period: float
    max_delay: float

    def around(self, noise: Noise, t: Floats) -> tuple[Integers, Floats]:
        """Return the numbers and start times, in whole seconds, of the runs from before `t` until after it."""
        numbers = np.arange(int(t[0] // self.period) - 2, int(t[-1] // self.period) + 2)
        return numbers, np.round(self.period * (numbers + self.max_delay * noise.uniform(self.name, numbers)))

    def latest(self, noise: Noise, t: Floats) -> tuple[Integers, Floats, Floats]:
        """Return for each time the latest run's number, and the seconds and the share of its cycle since it began."""
        numbers, starts = self.around(noise, t)
        run = np.searchsorted(starts, t, side="right") - 1
        since = t - starts[run]
        return numbers[run], since, since / np.diff(starts)[run]


# No period divides a day, so no job always falls on the same minute of the hour.
STOVE_CHANGES = Schedule("stove change", 61 * MINUTE, 0.2)
CASTS = Schedule("cast", 133 * MINUTE, 0.25)
PURGES = Schedule("purge", 4.1 * HOUR, 0.05)


def stove_change_length(noise: Noise, numbers: Integers) -> Floats:
    return np.round(MINUTE * (5 + 10 * noise.uniform("stove change length", numbers)))


def stove_cycle(noise: Noise, t: Floats) -> tuple[Floats, Floats]:
    """Return the share of the wind that goes to fill the next stove, and the blast's °C above its set point."""
    number, since, share_elapsed = STOVE_CHANGES.latest(noise, t)
    progress = since / stove_change_length(noise, number)
    depth = 0.05 + 0.03 * noise.uniform("stove filling", number)
    filling = depth * np.interp(progress, [0, 0.12, 0.55, 1], [0, 1, 0.8, 0])

    # The old stove goes on cooling until the fresh one takes over, late in the change. No two are alike.
    swing = 22 + 12 * noise.uniform("stove", number % STOVES) + 8 * noise.uniform("stove heat", number)
    handover = np.interp(progress, [0.7, 1], [0, 1])
    return filling, swing * handover * (1 - share_elapsed) - 13


def hearth_level(noise: Noise, t: Floats) -> Floats:
    """Return the level of iron and slag, from about -1 (dry) to 1. It rises until the taphole wears open."""
    number, _, share_elapsed = CASTS.latest(noise, t)
    drained = 1.4 + 1.2 * noise.uniform("drainage", number)
    return 1 - drained * np.interp(share_elapsed, [0, 0.1, 0.8, 1], [0, 0.05, 1, 0])


def purge(noise: Noise, t: Floats, lag: float) -> Floats:
    """Return how far nitrogen has displaced the top gas, 0 to 1, in an analyser cell that responds `lag` late."""
    _, since, _ = PURGES.latest(noise, t)
    return np.interp(since - lag, [0, 30, 150, 200, 270], [0, 1, 1, 0.2, 0])
