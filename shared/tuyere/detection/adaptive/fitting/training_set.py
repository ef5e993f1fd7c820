"""Taking history as it comes: choosing the signals, and leaving out what is not normal."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import pandas as pd

from tuyere.detection.adaptive.choice import choose_signals, learn_level
from tuyere.detection.adaptive.departures import Departures, departures_of
from tuyere.detection.adaptive.habits import Sensors
from tuyere.detection.adaptive.sensors import check
from tuyere.detection.adaptive.signals import Signal, each, levels_of, margins_of
from tuyere.detection.adaptive.signs import PRESSURE_SIGNS, PRESSURE_TAGS
from tuyere.detection.adaptive.survey import survey
from tuyere.detection.adaptive.wind import wind_of
from tuyere.detection.inputs import InputSpec
from tuyere.detection.interface import FAULT_CODES
from tuyere.detection.memory import Memory
from tuyere.detection.parameters import Parameters
from tuyere.detection.training import FitOptions, require_steps
from tuyere.durations import DAY, HOUR
from tuyere.errors import listing
from tuyere.models.modelfile import Array

_UNBOUNDED = 1e9


@dataclass(frozen=True)
class Selection:
    """`leans` and `drift` have a row for every step, with NaN wherever it is not to be learned from.

    It `is_blind` if the history has the pressures that show a hang, but they were of no use.
    """

    sensors: Sensors
    signals: list[Signal]
    is_furnace: bool
    times: pd.DatetimeIndex
    leans: Array
    drift: Array
    envelope: tuple[Array, Array]
    upset_share: float
    notes: list[str]
    is_blind: bool


def select(history: pd.DataFrame, training: FitOptions) -> Selection:
    """Raises InputError if the history leaves too little to learn from."""
    parameters = training.parameters
    sensors, times, steps, notes = survey(history, training)
    intake = sensors.intake
    memory = Memory()
    checked = check(memory, sensors, parameters, steps)
    wind = wind_of(memory, intake, parameters.wind, sensors.readings(checked.values), checked.off_blast)
    running = ~(checked.stale | checked.off_blast | wind.held_down)
    require_steps(int(running.sum()), intake.step)

    readings = sensors.readings(np.where(checked.off_blast[:, None], np.nan, checked.values))
    signals = choose_signals(training, intake, readings, running)
    is_furnace = any(signal.is_sign for signal in signals)
    actual, levels, *_ = levels_of(memory, intake, parameters, signals, readings)
    margins = margins_of(signals, sensors.readings(checked.deadbands))

    def learn_from(normal: Array, *, may_drift: bool) -> Departures:
        """Set the signals' levels and swings from some steps, and give the departures of those steps."""
        require_steps(int(normal.sum()), intake.step)
        for signal, level, margin in zip(signals, levels[normal].T, margins[normal].T, strict=True):
            learn_level(signal, level[~np.isnan(level)], sensors, training, is_furnace=is_furnace, may_drift=may_drift)
            # A level that was learned through a deadband may be out by about half of it.
            signal.swing = max(signal.swing, float(np.median(margin)) / 2)
        kept = np.where(normal[:, None], levels, np.nan)
        return departures_of(Memory(), intake, parameters, signals, actual, kept, wind, margins)

    # Twice, since upsets are found against a normal that must itself be learned without them.
    first = learn_from(running, may_drift=False)
    upset = _upsets(first.leans[:, each(signals, "watched")], running, intake, parameters)
    final = learn_from(running & ~upset, may_drift=True)
    low, high = _ordinary_range(final.leans[running & ~upset], intake, parameters)

    left_out = {
        "without data": checked.stale,
        "off blast": checked.off_blast & ~checked.stale,
        "at low wind": wind.held_down & ~checked.off_blast,
        "of upsets": upset,
    }
    notes += [_account(name, steps, times, intake.step) for name, steps in left_out.items() if steps.any()]
    notes += _set_aside(intake.tags, checked.faults)
    if not is_furnace:
        notes.append("found no furnace tags, so every column is a generic variable; a furnace needs its columns named")
    envelope = (low, high) if is_furnace else (np.full_like(low, -_UNBOUNDED), np.full_like(high, _UNBOUNDED))
    sees_hang = any(signal.is_sign and signal.name in PRESSURE_SIGNS for signal in signals)
    is_blind = any(tag in history for tag in PRESSURE_TAGS) and not sees_hang
    upset_share = upset.sum() / running.sum()
    return Selection(
        sensors, signals, is_furnace, times, final.leans, final.drift, envelope, upset_share, notes, is_blind
    )


def _upsets(leans: Array, running: Array, intake: InputSpec, parameters: Parameters) -> Array:
    """The steps far beyond an ordinary day's range, with the time around them."""
    limits = parameters.training
    low, high = _ordinary_range(leans[running], intake, parameters)
    wild = np.asarray(((leans < limits.upset_factor * low) | (leans > limits.upset_factor * high)).any(axis=1))
    margin = intake.steps_in(limits.upset_margin)
    # An outlier too short to raise an alarm is part of the noise that the limit must allow for.
    glitch = parameters.alarms.raise_steps
    wild = Memory().run_length("wild", wild) >= min(glitch, margin)
    reach = min(margin, int(limits.upset_margin_share * len(leans)) + glitch)
    return np.asarray(running & (np.convolve(wild, np.ones(2 * reach + 1), "same") > 0))


def _ordinary_range(leans: Array, intake: InputSpec, parameters: Parameters) -> tuple[Array, Array]:
    """The range of each signal on an ordinary day, which upsets on a minority of days do not widen."""
    limits = parameters.training
    days = np.array_split(np.nan_to_num(leans), max(limits.parts, len(leans) // intake.steps_in(DAY)))
    ends = [1 - limits.daily_quantile, limits.daily_quantile]
    low, high = np.median([np.quantile(day, ends, axis=0) for day in days], axis=0)
    return np.minimum(low, -1), np.maximum(high, 1)


def _set_aside(tags: list[str], faults: Array) -> list[str]:
    """A note for each tag that was set aside in a whole percent of the steps or more."""
    notes = []
    for tag, codes in zip(tags, faults.T, strict=True):
        if (percent := 100 * np.count_nonzero(codes) / len(codes)) >= 1:
            fault = str(FAULT_CODES[np.bincount(codes)[1:].argmax() + 1]).replace("_", " ")
            notes.append(f"set {tag} aside in {percent:.0f}% of steps, mostly as {fault}")
    return notes


def _account(name: str, steps: Array, times: pd.DatetimeIndex, step: timedelta) -> str:
    starts = times[steps & ~np.r_[False, steps[:-1]]]
    hours = steps.sum() * step / HOUR
    return f"left out {hours:,.1f} h {name}, from {listing((f'{start:%Y-%m-%d %H:%M}' for start in starts), 3)} UTC"
