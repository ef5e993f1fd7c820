"""Which signals a history can give, and the usual level and swing of each."""

import numpy as np

from tuyere.detection.adaptive.habits import Sensors
from tuyere.detection.adaptive.measures import measure
from tuyere.detection.adaptive.readings import Readings
from tuyere.detection.adaptive.signals import Signal
from tuyere.detection.adaptive.signs import Sign, furnace_signs, plain_sign
from tuyere.detection.inputs import InputSpec
from tuyere.detection.memory import Memory
from tuyere.detection.parameters.training import TrainingParameters
from tuyere.detection.training import FitOptions
from tuyere.errors import InputError, listing
from tuyere.hearth.band import HEARTH_TAGS
from tuyere.models.modelfile import Array
from tuyere.plant.tag_types import Kind, Tag
from tuyere.plant.tags import known_tag


def choose_signals(training: FitOptions, intake: InputSpec, readings: Readings, running: Array) -> list[Signal]:
    """A furnace's signs, settings and own tags, or else every tag but the casts. Raises InputError if none is left."""
    plant = training.plant
    parameters = training.parameters
    signs = furnace_signs(parameters)
    measures = measure(Memory(), intake, parameters, readings)
    missing = {name: np.isnan(each.actual[running]).mean() for name, each in measures.items()}
    known = [plant.tag(name) for name in signs if missing[name] <= parameters.training.most_missing]
    tags = [plant.tag(name) for name in intake.tags]
    if any(signs[tag.name].watched for tag in known):
        others = [tag for tag in tags if tag.setting or not known_tag(tag.name)]
        signals = [_furnace_signal(tag, signs[tag.name], intake, is_sign=True) for tag in known]
        signals += [_furnace_signal(tag, plain_sign(parameters), intake, is_sign=False) for tag in others]
    else:
        signals = [_plain_signal(tag) for tag in tags if tag.name not in HEARTH_TAGS]
    if not any(signal.watched and not signal.sampled for signal in signals):
        raise InputError(f"{listing(intake.tags)} are all set by operators; add columns that respond to them")
    return signals


def learn_level(
    signal: Signal, level: Array, sensors: Sensors, training: FitOptions, *, is_furnace: bool, may_drift: bool
) -> None:
    """Set a signal's usual level and its swing, and for a plain variable, whether its normal follows it."""
    if not len(level):
        return
    limits = training.parameters.training
    signal.usual = float(np.median(level) if is_furnace else level.mean())
    if not is_furnace:
        _learn_spread(signal, level, limits, may_drift=may_drift)
    elif configured := training.plant.tag(signal.name).swing:
        signal.swing = configured / 100 if signal.ratio else configured
    elif signal.is_sign:
        signal.swing = _swing_of_sign(signal.name, sensors, training)
    else:
        width = np.ptp(np.quantile(level, [1 - limits.ordinary_quantile, limits.ordinary_quantile]))
        signal.swing = max(float(width), float(level.std()), 1e-9)


def _plain_signal(tag: Tag) -> Signal:
    return Signal(name=tag.name, unit=tag.unit, watched=not tag.setting, sampled=tag.kind is Kind.LAB)


def _furnace_signal(tag: Tag, sign: Sign, intake: InputSpec, *, is_sign: bool) -> Signal:
    return Signal(
        name=tag.name,
        unit=tag.unit,
        watched=sign.watched and not tag.setting,
        sampled=tag.kind is Kind.LAB,
        is_sign=is_sign,
        ratio=sign.ratio,
        scale=sign.scale,
        steadied_steps=intake.steps_in(sign.steadied) // 2 * 2 + 1 if intake.step * 2 <= sign.steadied else 1,
        memory_steps=intake.steps_in(sign.memory),
        anchored=sign.anchored,
        settles=sign.settles and not tag.setting,
        leeway=(sign.leeway if sign.worse > 0 else 1, sign.leeway if sign.worse < 0 else 1),
    )


def _swing_of_sign(name: str, sensors: Sensors, training: FitOptions) -> float:
    intake = sensors.intake
    sign = furnace_signs(training.parameters)[name]
    swing = sign.swing * (sensors.habits[intake.tags.index(sign.of)].usual if sign.of else 1)
    # Slow data cannot tell a cut from a ramp.
    return swing if sign.anchored else swing * max(1, intake.step / sign.memory)


def _learn_spread(signal: Signal, level: Array, limits: TrainingParameters, *, may_drift: bool) -> None:
    spread = level.std()
    between = np.std([part.mean() for part in np.array_split(level, min(limits.parts, len(level)))])
    if may_drift and between**2 > limits.drifting_share * spread**2:
        signal.memory_steps = max(int(limits.drift_memory_share * len(level)), 2)
        signal.anchored = False
        spread = np.std(level - Memory().ewma_of_known("", level, signal.memory_steps)[0])
    signal.swing = max(float(spread), 1e-9)
