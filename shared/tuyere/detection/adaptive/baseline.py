"""Following a plant as it moves, without following it into a fault."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tuyere.detection.adaptive.resistance import Rise
from tuyere.detection.adaptive.signals import Signal, each, pressure_columns
from tuyere.detection.adaptive.wind import Wind, stretch_at
from tuyere.detection.inputs import InputSpec
from tuyere.detection.memory import Memory
from tuyere.detection.parameters import Parameters
from tuyere.durations import DAY
from tuyere.models.modelfile import Array

# In memory.
NORMALS = "normals"
# A normal moves slowly, so to save work it is brought up to date only this many times within the shortest memory.
_UPDATES = 3
# However steady they are, a stalled burden and an uneven top are faults and no operating point.
_NEVER_AT_REST = {"rod_travel": -1, "top_temperature_spread": +1}


class Normals(NamedTuple):
    """For each step, from the steps before it: the normal, the steps of evidence for it, and any former normal."""

    level: Array
    seen: Array
    former: Array


class _Following(NamedTuple):
    """How each signal's normal follows it: an entry a signal.

    It starts at `usual`, as if from `prior_steps` steps, and then averages over `memory_steps`. A value more than
    `reach` away counts for less the further out it is. After `settle_steps` more than `far` out, a signal that has come
    to rest is taken as it is. For `return_steps` it may then go back the way it came.
    """

    usual: Array
    prior_steps: Array
    memory_steps: Array
    reach: Array
    far: Array
    settle_steps: Array
    return_steps: int
    stride: int


def normals_of(
    memory: Memory,
    intake: InputSpec,
    parameters: Parameters,
    signals: list[Signal],
    levels: Array,
    wind: Wind,
    stretch: Array,
) -> Normals:
    """A level counts for less where the limits are stretched."""
    settling = intake.steps_in(parameters.normals.settling, fewest=parameters.alarms.raise_steps)
    recent = _average(memory, levels, settling / parameters.normals.settling_parts)
    longer = _average(memory, levels, settling / parameters.normals.trend_parts)
    resting = _is_resting(parameters, signals, recent, longer)
    resting &= stretch < stretch_at(parameters.wind.low_share, parameters.wind)
    how = _following(intake, parameters, signals, settling)
    recent = np.where(np.isnan(levels), np.nan, recent)

    rise = Rise.recall(memory, parameters)
    pressures = pressure_columns(signals)
    rods_move = _rods_move(parameters, signals, recent)
    time = how.stride * intake.step

    def held_back(row: int, normal: Array) -> list[int]:
        """A furnace has one pressure sign at the most."""
        for column in pressures:
            swings = (recent[row, column] - normal[column]) / signals[column].swing
            if rise.may_be_hang(time, swings, is_cut=wind.is_cut[row], rods_move=rods_move[row]):
                return [column]
        return []

    normals = _follow(memory, how, levels, stretch**-2, resting, recent, held_back)
    rise.remember(memory)
    return normals


def _average(memory: Memory, levels: Array, steps: float) -> Array:
    return memory.ewma_of_known(f"level over {steps}", levels, steps)[0]


def _is_resting(parameters: Parameters, signals: list[Signal], recent: Array, longer: Array) -> Array:
    swing = each(signals, "swing")
    departure = recent - each(signals, "usual")
    steady = np.abs(recent - longer) < parameters.normals.rest_share * np.maximum(swing, np.abs(departure))
    ways = np.array([_NEVER_AT_REST.get(signal.name, 0) for signal in signals])
    faulty = ways * departure > parameters.diagnosis.limit_swings * swing
    return np.asarray(steady & ~faulty.any(axis=1, keepdims=True))


def _rods_move(parameters: Parameters, signals: list[Signal], recent: Array) -> Array:
    lively = recent - each(signals, "usual") > -parameters.diagnosis.noticeable_swings * each(signals, "swing")
    return np.asarray(lively[:, each(signals, "name") == "rod_travel"].any(axis=1))


def _following(intake: InputSpec, parameters: Parameters, signals: list[Signal], settling: int) -> _Following:
    spans = each(signals, "memory_steps")
    anchored = each(signals, "anchored")
    reach = np.where(anchored, each(signals, "swing"), np.inf)
    cold_start = intake.steps_in(parameters.normals.cold_start)
    return _Following(
        usual=each(signals, "usual"),
        prior_steps=np.where(anchored, np.where(spans, cold_start, np.inf), 1e-9),
        memory_steps=np.maximum(spans, 1),
        reach=reach,
        far=parameters.normals.away_swings * reach,
        settle_steps=np.where(each(signals, "settles"), settling, np.inf),
        return_steps=intake.steps_in(DAY),
        stride=min(intake.steps_in(parameters.wind.quick_cut / _UPDATES), max(1, spans[spans > 0].min() // _UPDATES)),
    )


def _follow(
    memory: Memory,
    how: _Following,
    levels: Array,
    trust: Array,
    rest: Array,
    lately: Array,
    held_back: Callable[[int, Array], list[int]],
) -> Normals:
    """`trust` is each value's weight, `lately` its level over the last minutes, and `rest` whether that is steady.

    `held_back` gives the signals that must learn nothing from a step.
    """
    taken = memory.run_length("steps followed", np.ones(len(levels))) % how.stride == 1 % how.stride
    state = memory.carried.get(NORMALS, np.outer([1, 0, np.nan, 0, 0], np.nan_to_num(how.usual))).copy()
    normal, seen, former, away, since = state
    states = [state.copy()]
    weights = how.stride * np.where(np.isnan(levels), 0, trust)[taken]
    keep = (1 - 1 / how.memory_steps) ** how.stride
    sharpness = how.reach**-2.0
    for row, level, weight in zip(np.flatnonzero(taken).tolist(), np.nan_to_num(levels[taken]), weights, strict=True):
        recent = lately[row]
        held = held_back(row, normal)
        departure = level - normal
        weight /= np.maximum(departure * departure * sharpness, 1)
        seen *= keep
        seen += weight
        normal += departure * weight / (seen + how.prior_steps)
        away += how.stride
        away *= abs(recent - normal) > how.far
        if np.count_nonzero(away) or np.count_nonzero(since):
            settled = (away >= how.settle_steps) & rest[row]
            back = abs(recent - former) < how.reach
            np.copyto(former, normal, where=settled & np.isnan(former))
            np.copyto(normal, np.where(back, former, recent), where=settled | back)
            former[back | (since > how.return_steps)] = np.nan
            since[:] = np.where(np.isnan(former), 0, since + how.stride)
        if held:
            state[: len(Normals._fields), held] = states[-1][: len(Normals._fields), held]
        states.append(state.copy())
    memory.carried[NORMALS] = state
    return Normals(*np.array(states)[np.cumsum(taken) - taken, : len(Normals._fields)].swapaxes(0, 1))
