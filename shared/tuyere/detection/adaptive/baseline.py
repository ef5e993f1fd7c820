"""Each feature's baseline, which follows the plant as it moves but does not follow it into a fault."""

from typing import NamedTuple

import numpy as np

from tuyere.detection.adaptive.context import DetectorContext
from tuyere.detection.adaptive.features import FeatureSet
from tuyere.detection.adaptive.resistance import ResistanceRise
from tuyere.detection.adaptive.wind import WindState, limit_widening
from tuyere.detection.arithmetic import or_zero
from tuyere.detection.parameters import Parameters
from tuyere.durations import DAY
from tuyere.models.modelfile import Array

BASELINE_KEY = "normals"
# A baseline moves slowly, so to save work it is updated only this many times within the shortest memory.
_UPDATES = 3
# However steady they are, a stalled burden and an uneven top are faults and no operating point.
_FAULT_DIRECTIONS = {"rod_travel": -1, "top_temperature_spread": +1}


class Baselines(NamedTuple):
    """For each step and feature, what the steps before it gave."""

    level: Array
    steps_seen: Array  # how many steps the level rests on
    former: Array  # the level before it settled at a new one, or NaN


def track_baselines(
    context: DetectorContext, features: FeatureSet, levels: Array, wind: WindState, widening: Array
) -> Baselines:
    """Update the baselines with a batch of levels. A level counts for less where the limits are widened."""
    memory = context.memory
    parameters = context.parameters
    tracker = _BaselineTracker(context, features)
    recent = _average(context, levels, tracker.settling / parameters.normals.settling_parts)
    longer = _average(context, levels, tracker.settling / parameters.normals.trend_parts)
    steady = _is_steady(parameters, features, recent, longer)
    steady &= widening < limit_widening(parameters.wind.low_share, parameters.wind)
    recent = np.where(np.isnan(levels), np.nan, recent)
    rods_move = _rods_move(parameters, features, recent)
    weights = tracker.stride * np.where(np.isnan(levels), 0, widening**-2)
    known_levels = or_zero(levels)

    rise = ResistanceRise.load(context, tracker.stride)
    pressures = features.pressure_columns
    is_update = memory.run_length("steps followed", np.ones(len(levels), bool)) % tracker.stride == 1 % tracker.stride
    [rows] = is_update.nonzero()
    history = np.empty((len(rows) + 1, *tracker.baselines.shape))
    history[0] = tracker.baselines
    is_cut = wind.is_cut.tolist()
    for done, row in enumerate(rows.tolist()):
        tracker.update(known_levels[row], weights[row], recent[row], steady[row])
        for column in pressures:
            swings = (recent.item(row, column) - history.item(done, 0, column)) / features[column].swing
            if rise.may_be_hang(swings, is_cut=is_cut[row], rods_move=rods_move.item(row)):
                tracker.baselines[:, column] = history[done, :, column]
        history[done + 1] = tracker.baselines
    memory.carried[BASELINE_KEY] = tracker.state
    rise.save(memory)
    return Baselines(*history.transpose(1, 2, 0).take(is_update.cumsum() - is_update, axis=2).swapaxes(1, 2))


class _BaselineTracker:
    """Updates every feature's baseline, once in `stride` steps.

    A baseline starts at the level in training, as if from `prior_steps` steps, and is then a moving average. A value
    more than `reach` away counts for less the further out it is. A feature that has been more than `far` away for
    `settle_steps`, and is steady, settles: its baseline jumps there. For a day it may then go back the way it came.
    """

    def __init__(self, context: DetectorContext, features: FeatureSet) -> None:
        parameters = context.parameters
        spans = features.array("memory_steps")
        anchored = features.array("anchored")
        longest_stride = context.steps_in(parameters.wind.quick_cut / _UPDATES)
        self.stride = min(longest_stride, max(1, spans[spans > 0].min() // _UPDATES))
        self.decay = (1 - 1 / np.maximum(spans, 1)) ** self.stride
        cold_start = context.steps_in(parameters.normals.cold_start)
        self.prior_steps = np.where(anchored, np.where(spans, cold_start, np.inf), 1e-9)
        self.reach = np.where(anchored, features.array("swing"), np.inf)
        self.sharpness = self.reach**-2.0
        self.far = parameters.normals.away_swings * self.reach
        self.settling = context.steps_in(parameters.normals.settling, fewest=parameters.alarms.raise_steps)
        self.settle_steps = np.where(features.array("settles"), self.settling, np.inf)
        self.return_steps = context.steps_in(DAY)
        # The rows are the fields of `Baselines`, the steps spent far away, and the steps since settling.
        saved = context.memory.carried.get(BASELINE_KEY)
        self.state = np.outer([1, 0, np.nan, 0, 0], or_zero(features.array("usual"))) if saved is None else saved.copy()
        self._rows = tuple(self.state)
        self._counts = self.state[len(Baselines._fields) :]
        self.baselines = self.state[: len(Baselines._fields)]

    def update(self, level: Array, weight: Array, recent: Array, steady: Array) -> None:
        """Take in one step's levels. `recent` is their average over the last minutes."""
        baseline, steps_seen, _, steps_away, _ = self._rows
        deviation = level - baseline
        weight = weight / np.maximum(deviation * deviation * self.sharpness, 1.0)
        steps_seen *= self.decay
        steps_seen += weight
        baseline += deviation * weight / (steps_seen + self.prior_steps)
        steps_away += self.stride
        steps_away *= abs(recent - baseline) > self.far
        if np.count_nonzero(self._counts):
            self._settle(recent, steady)

    def _settle(self, recent: Array, steady: Array) -> None:
        """Move the baselines that have settled at a new level, or have gone back to their former one."""
        baseline, _, former, steps_away, since_settled = self._rows
        settled = (steps_away >= self.settle_steps) & steady
        back = abs(recent - former) < self.reach
        np.copyto(former, baseline, where=settled & np.isnan(former))
        np.copyto(baseline, np.where(back, former, recent), where=settled | back)
        former[back | (since_settled > self.return_steps)] = np.nan
        since_settled[:] = np.where(np.isnan(former), 0, since_settled + self.stride)


def _average(context: DetectorContext, levels: Array, steps: float) -> Array:
    return context.memory.ewma_of_known(f"level over {steps}", levels, steps)[0]


def _is_steady(parameters: Parameters, features: FeatureSet, recent: Array, longer: Array) -> Array:
    swing = features.array("swing")
    since_training = recent - features.array("usual")
    steady = np.abs(recent - longer) < parameters.normals.rest_share * np.maximum(swing, np.abs(since_training))
    directions = sum(direction * features.named(name) for name, direction in _FAULT_DIRECTIONS.items())
    faulty = directions * since_training > parameters.diagnosis.limit_swings * swing
    return np.asarray(steady & ~faulty.any(axis=1, keepdims=True))


def _rods_move(parameters: Parameters, features: FeatureSet, recent: Array) -> Array:
    not_low = recent - features.array("usual") > -parameters.diagnosis.noticeable_swings * features.array("swing")
    return np.asarray(not_low[:, features.named("rod_travel")].any(axis=1))
