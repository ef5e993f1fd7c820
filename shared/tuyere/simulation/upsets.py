"""What episodes do to the furnace: a few physical effects, each a piecewise-linear curve in time."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from tuyere.plant.conditions import PLANNED_STOP, Condition
from tuyere.simulation.episodes import Episode
from tuyere.simulation.times import HOUR, MINUTE, Floats


class Effect(Enum):
    """A physical effect of an episode. Each is zero in normal running."""

    WIND_CUT = auto()  # share of the wind that operators take off
    CHOKE = auto()  # 1: the burden resists the gas as in a typical hang
    STALL = auto()  # share of the burden's descent that is lost
    STOCK_LOW = auto()  # metres
    SURGE = auto()  # 1: the rush of gas from a typical slip
    CHANNEL = auto()  # 1: gas bypasses the ore as in typical channeling
    HEAT = auto()  # the hearth's thermal state, in about its usual standard deviations
    LEAK = auto()  # 1: a typical leak of cooling water


class Curve(NamedTuple):
    times: Floats
    values: Floats


# Seconds from the episode's start, and the effect then. Every profile begins and ends at zero.
Profile = list[tuple[float, float]]


class Upsets:
    """The effects of all episodes, added together."""

    def __init__(self, episodes: Sequence[Episode]) -> None:
        parts: dict[Effect, list[Curve]] = {effect: [] for effect in Effect}
        for episode in episodes:
            for effect, profile in _profiles(episode).items():
                offsets, values = np.array(profile, dtype=np.float64).T
                parts[effect].append(Curve(episode.start.timestamp() + offsets, values))
        self._curves = {effect: _sum_curves(curves) for effect, curves in parts.items()}
        self.notes = sorted({note for episode in episodes for note in _notes(episode)})

    def at(self, effect: Effect, t: Floats) -> Floats:
        return np.interp(t, *self._curves[effect])

    def wind(self, t: Floats) -> Floats:
        """Return the share of the planned wind that is left on."""
        return np.maximum(1 - self.at(Effect.WIND_CUT, t), 0)

    def corners(self, *effects: Effect) -> Floats:
        """Return the times between which all these effects are straight lines."""
        return np.unique(np.concatenate([self._curves[effect].times for effect in effects]))


def _sum_curves(curves: list[Curve]) -> Curve:
    times = np.unique(np.concatenate([[0.0], *(curve.times for curve in curves)]))
    return Curve(times, sum((np.interp(times, *curve) for curve in curves), np.zeros_like(times)))


def _profiles(episode: Episode) -> dict[Effect, Profile]:
    onset, end = episode.timing()
    severity = episode.severity

    def plateau(height: float, recovery: float) -> Profile:
        return [(0, 0), (onset, height), (end, height), (end + recovery, 0)]

    match episode.kind:
        case Condition.HANGING:
            return {
                Effect.CHOKE: plateau(severity, MINUTE),
                Effect.STALL: [(0, 0), (onset / 2, 1), (end, 1), (end + 20, 0)],
                Effect.WIND_CUT: _wind_cut_for_hang(onset, end, depth=0.45 * min(severity, 1)),
            }
        case Condition.SLIP:
            return {
                Effect.STOCK_LOW: plateau(0.8 * severity, 12 * MINUTE),
                Effect.SURGE: [(0, 0), (onset, severity), (onset + 15, 0.7 * severity), (onset + 90, 0)],
            }
        case Condition.CHANNELING:
            return {Effect.CHANNEL: plateau(severity, 20 * MINUTE)}
        case Condition.COLD_HEARTH:
            return {Effect.HEAT: plateau(-4.5 * severity, 8 * HOUR)}
        case Condition.HOT_HEARTH:
            return {Effect.HEAT: plateau(4.5 * severity, 8 * HOUR)}
        case Condition.LOW_STOCKLINE:
            return {Effect.STOCK_LOW: plateau(1.5 * severity, 40 * MINUTE)}
        case Condition.WATER_LEAK:
            return {Effect.LEAK: plateau(severity, 30 * MINUTE)}
        case _:
            return {Effect.WIND_CUT: _wind_down(onset, end, depth=min(severity, 1))}


def _wind_down(onset: float, end: float, depth: float) -> Profile:
    # Tuyeres fill with slag on a weak wind, so the last of it goes off and comes on quickly.
    down: Profile = [(0, 0), (0.9 * onset, 0.6 * depth), (onset, depth)]
    return [*down, (end, depth), (end + 6 * MINUTE, 0.6 * depth), (end + 2 * HOUR, 0)]


def _wind_cut_for_hang(onset: float, end: float, depth: float) -> Profile:
    start = _wind_cut_time(onset, end)
    fully_cut = start + min(MINUTE, (end - start) / 2)
    restored = end + min(end, HOUR)
    return [(start, 0), (fully_cut, depth), (end + (restored - end) / 4, depth), (restored, 0)]


def _wind_cut_time(onset: float, end: float) -> float:
    """Return when the operators stop waiting for a hang to break and cut the wind."""
    return onset + 0.65 * (end - onset)


def _notes(episode: Episode) -> Iterator[tuple[float, str]]:
    """Yield lines for the log. They say what the operators did, and never name the fault that is to be detected."""
    start = episode.start.timestamp()
    if episode.kind == PLANNED_STOP:
        yield start, "Planned wind-down begins"
    elif episode.kind == Condition.HANGING:
        yield start + round(_wind_cut_time(*episode.timing())), "Wind cut"
