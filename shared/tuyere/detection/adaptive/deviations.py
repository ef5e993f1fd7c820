"""How far each signal is from its own recent normal."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tuyere.detection.adaptive.normals import Normals, normals_of
from tuyere.detection.adaptive.signals import Signal, each
from tuyere.detection.adaptive.signs import HARMLESS
from tuyere.detection.adaptive.wind import Wind, stretch_at
from tuyere.detection.inputs import InputSpec
from tuyere.detection.memory import Memory
from tuyere.detection.parameters import Parameters
from tuyere.durations import DAY, HOUR
from tuyere.models.modelfile import Array


@dataclass(frozen=True)
class Departures:
    """A column a signal: its value, how far its level is from normal, and how large a swing is at present.

    `drift` is how far it is from its level in training, in ordinary swings.
    """

    actual: Array
    departure: Array
    swing: Array
    leeway: Array
    ratio: Array
    drift: Array

    @cached_property
    def leans(self) -> Array:
        """The departures in swings."""
        leans: Array = self.departure / (self.swing * np.where(self.departure < 0, *self.leeway))
        return leans

    def value_at(self, leans: Array | float) -> Array:
        """What each signal would read, in its own unit, if it leaned so. A harmless direction counts as any other."""
        leeway = np.where(np.less(leans, 0), *np.where(self.leeway < HARMLESS, self.leeway, 1))
        change = leans * self.swing * leeway - self.departure
        return np.asarray(np.where(self.ratio, self.actual * np.exp(change * self.ratio), self.actual + change))


def departures_of(
    memory: Memory,
    intake: InputSpec,
    parameters: Parameters,
    signals: list[Signal],
    actual: Array,
    levels: Array,
    wind: Wind,
    margins: Array,
) -> Departures:
    """A departure counts only beyond its signal's margin."""
    swing = each(signals, "swing")
    stretch = _wind_stretch(memory, intake, parameters, signals, wind)
    since_training = levels - each(signals, "usual")
    departure = since_training
    if each(signals, "memory_steps").any():
        normals = normals_of(memory, intake, parameters, signals, levels, wind, stretch)
        departure = _from_normal(memory, signals, levels, normals)
        stretch = np.maximum(stretch, _cold_start_stretch(intake, parameters, signals, normals))
    departure = departure - np.clip(departure, -margins, margins)
    # A plain variable that wandered in training has no level to drift from.
    drift = since_training / np.where(each(signals, "anchored") | each(signals, "is_sign"), swing, np.nan)
    return Departures(actual, departure, swing * stretch, each(signals, "leeway").T, each(signals, "ratio"), drift)


def _wind_stretch(
    memory: Memory, intake: InputSpec, parameters: Parameters, signals: list[Signal], wind: Wind
) -> Array:
    """Limits are wider at an unusual wind. A signal takes an hour to get over that for each day that it remembers."""
    shortest = intake.steps_in(parameters.wind.quick_cut)
    spans = np.maximum(each(signals, "memory_steps") // (DAY // HOUR), shortest).tolist()
    winds = {span: memory.ewma_of_known(f"wind over {span}", wind.before, span)[0] for span in set(spans)}
    lasting = stretch_at(np.column_stack([winds[span] for span in spans]), parameters.wind)
    return np.asarray(np.maximum(lasting, stretch_at(wind.before, parameters.wind)[:, None]))


def _from_normal(memory: Memory, signals: list[Signal], levels: Array, normals: Normals) -> Array:
    """Anywhere between a signal's normal and its former one is no departure."""
    spans = each(signals, "memory_steps")
    nearest = np.clip(levels, np.fmin(normals.level, normals.former), np.fmax(normals.level, normals.former))
    # After a gap longer than a short memory, what it holds is out of date until it has filled again.
    outdated = memory.within("outdated", memory.run_length("unknown", np.isnan(levels)) > spans, spans)
    has_normal = each(signals, "anchored") | ((normals.seen > 0) & ~outdated)
    return np.asarray(levels - np.where(has_normal, nearest, levels))


def _cold_start_stretch(intake: InputSpec, parameters: Parameters, signals: list[Signal], normals: Normals) -> Array:
    follows = each(signals, "anchored") & (each(signals, "memory_steps") > 0)
    familiarity = 1 + normals.seen / intake.steps_in(parameters.normals.cold_start)
    return np.asarray(1 + parameters.normals.cold_start_stretch * follows / familiarity)
