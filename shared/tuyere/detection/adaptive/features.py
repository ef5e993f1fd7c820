"""Signals: the quantities that a model watches, and their levels in each step."""

from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from tuyere.detection.adaptive.measures import Measure, as_read, measure, unreported
from tuyere.detection.adaptive.readings import Readings, log_ratio
from tuyere.detection.adaptive.signs import PRESSURE_SIGNS
from tuyere.detection.inputs import InputSpec
from tuyere.detection.memory import Memory
from tuyere.detection.parameters import Parameters
from tuyere.models.modelfile import Array


class Signal(BaseModel):
    """A sign or a tag, as this model learned it. Levels are logarithms if `ratio`.

    Its normal is `usual`, or with `memory_steps` its own average over that many. An `anchored` average starts from
    `usual` and resists large departures. A departure is counted in `swing`s, divided by `leeway` (falling, rising).
    """

    name: str
    unit: str
    watched: bool
    sampled: bool
    is_sign: bool = False
    ratio: bool = False
    scale: float = 1
    steadied_steps: int = 1
    memory_steps: int = 0
    anchored: bool = True
    settles: bool = False
    leeway: tuple[float, float] = (1, 1)
    usual: float = 0
    swing: float = 1


class Levels(NamedTuple):
    """A column a signal: its steadied value in its own unit, and as a level that the settings do not move.

    `by_wind` is how far the blast has moved it since training, as a level, or NaN if it does not follow the wind.
    """

    actual: Array
    net: Array
    unsteadied: Array
    by_wind: Array


def each(signals: list[Signal], field: str) -> Array:
    """One field of every signal."""
    return np.array([getattr(signal, field) for signal in signals])


def pressure_columns(signals: list[Signal]) -> list[int]:
    """Of the signs that show the gas resistance."""
    return [column for column, signal in enumerate(signals) if signal.is_sign and signal.name in PRESSURE_SIGNS]


def levels_of(
    memory: Memory, intake: InputSpec, parameters: Parameters, signals: list[Signal], readings: Readings
) -> Levels:
    signs = measure(memory, intake, parameters, readings) if any(signal.is_sign for signal in signals) else {}
    actual, reference, trained = np.empty((len(Measure._fields), len(readings), len(signals)))
    unknown = Measure(np.full(len(readings), np.nan))
    for column, signal in enumerate(signals):
        # An older model has the casts among its signs. They stay unknown, since the hearth has an alarm of its own.
        own = signs.get(signal.name, unknown) if signal.is_sign else Measure(readings[signal.name])
        actual[:, column], reference[:, column], trained[:, column] = own
    reference *= each(signals, "scale")
    ratio = each(signals, "ratio")
    levels = np.where(ratio, log_ratio(actual, reference), actual - reference)
    lengths = each(signals, "steadied_steps")
    for steps in set(lengths.tolist()):
        levels[:, lengths == steps] = _steadied(memory, parameters, levels[:, lengths == steps], steps)
    steadied = np.where(ratio, reference * np.exp(levels * ratio), reference + levels)
    return Levels(steadied, levels, actual, np.where(ratio, log_ratio(reference, trained), reference - trained))


def _steadied(memory: Memory, parameters: Parameters, levels: Array, steps: int) -> Array:
    """The median over some steps. One of too few known steps would let a glitch through, and is NaN."""
    known = ~np.isnan(levels)
    span = parameters.signs.known_windows * steps
    enough = span * memory.ewma(f"known over {steps}", known, span) > steps / 2
    return np.where(enough & known, memory.rolling(f"steadied over {steps}", levels, steps, "median"), np.nan)


def measured_of(signals: list[Signal], readings: Readings, levels: Levels) -> Array:
    """Each step's own values. A sign is judged net of the settings and through gaps, but is shown only as measured."""
    signs = as_read(readings)
    own = levels.unsteadied.copy()
    for column, signal in enumerate(signals):
        own[:, column] = signs.get(signal.name, own[:, column]) if signal.is_sign else readings[signal.name]
    return own


def middle_of(memory: Memory, signals: list[Signal], measured: Array) -> Array:
    """The median of the values that each signal is judged by."""
    middle = np.empty_like(measured)
    lengths = each(signals, "steadied_steps")
    for steps in set(lengths.tolist()):
        columns = lengths == steps
        middle[:, columns] = memory.rolling(f"measured over {steps}", measured[:, columns], steps, "median")
    return middle


def margins_of(signals: list[Signal], deadbands: Readings) -> Array:
    """How far each signal may be out only because its tags are sent on change."""
    known = unreported(deadbands)
    return np.column_stack([known.get(signal.name, np.zeros(len(deadbands))) for signal in signals])
