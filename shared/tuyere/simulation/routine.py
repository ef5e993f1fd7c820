"""The furnace's routine: stove changes, casts and analyser purges, each on a loose timetable."""

from dataclasses import dataclass

import numpy as np

from tuyere.simulation.noise import Noise
from tuyere.simulation.times import HOUR, MINUTE, Floats, Integers

STOVES = 3


@dataclass(frozen=True)
class Timetable:
    """A job done once in every `period`, late by up to the share `slack` of it."""

    name: str
    period: float
    slack: float

    def around(self, noise: Noise, t: Floats) -> tuple[Integers, Floats]:
        """The numbers and start times, in whole seconds, of the turns from before `t` until after it."""
        numbers = np.arange(int(t[0] // self.period) - 2, int(t[-1] // self.period) + 2)
        return numbers, np.round(self.period * (numbers + self.slack * noise.uniform(self.name, numbers)))

    def latest(self, noise: Noise, t: Floats) -> tuple[Integers, Floats, Floats]:
        """At each time: the latest turn's number, the seconds since it began, and its share gone by."""
        numbers, starts = self.around(noise, t)
        turn = np.searchsorted(starts, t, side="right") - 1
        since = t - starts[turn]
        return numbers[turn], since, since / np.diff(starts)[turn]


# No period divides a day, so nothing keeps to one minute of the hour.
STOVE_CHANGES = Timetable("stove change", 61 * MINUTE, 0.2)
CASTS = Timetable("cast", 133 * MINUTE, 0.25)
PURGES = Timetable("purge", 4.1 * HOUR, 0.05)


def stove_change_length(noise: Noise, numbers: Integers) -> Floats:
    return np.round(MINUTE * (5 + 10 * noise.uniform("stove change length", numbers)))


def stove_cycle(noise: Noise, t: Floats) -> tuple[Floats, Floats]:
    """The share of the wind that goes to fill the next stove, and the blast's °C above its set point."""
    number, since, gone = STOVE_CHANGES.latest(noise, t)
    progress = since / stove_change_length(noise, number)
    depth = 0.05 + 0.03 * noise.uniform("stove filling", number)
    filling = depth * np.interp(progress, [0, 0.12, 0.55, 1], [0, 1, 0.8, 0])

    # The old stove goes on cooling until the fresh one takes over, late in the change. No two are alike.
    swing = 22 + 12 * noise.uniform("stove", number % STOVES) + 8 * noise.uniform("stove heat", number)
    handover = np.interp(progress, [0.7, 1], [0, 1])
    return filling, swing * handover * (1 - gone) - 13


def hearth_level(noise: Noise, t: Floats) -> Floats:
    """Iron and slag in the hearth, from about -1 (dry) to 1. They gather until the taphole wears open."""
    number, _, gone = CASTS.latest(noise, t)
    drained = 1.4 + 1.2 * noise.uniform("drainage", number)
    return 1 - drained * np.interp(gone, [0, 0.1, 0.8, 1], [0, 0.05, 1, 0])


def purge(noise: Noise, t: Floats, lag: float) -> Floats:
    """How far nitrogen has displaced the top gas, 0 to 1, in an analyser cell that answers `lag` late."""
    _, since, _ = PURGES.latest(noise, t)
    return np.interp(since - lag, [0, 30, 150, 200, 270], [0, 1, 1, 0.2, 0])
