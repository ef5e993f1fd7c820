"""Choosing the features that a history can give, and learning the usual level and the swing of each."""

from dataclasses import replace

import numpy as np

from tuyere.detection.adaptive.context import DetectorContext
from tuyere.detection.adaptive.feature_specs import FeatureSpec, default_spec, furnace_specs
from tuyere.detection.adaptive.features import FeatureSet, FittedFeature
from tuyere.detection.adaptive.fitting.calculated_tags import is_watched_as_it_is
from tuyere.detection.adaptive.furnace_features import FurnaceFeatureCalculator, measured_features
from tuyere.detection.adaptive.predictor import MAX_GROUP_SIZE
from tuyere.detection.adaptive.sensors.profiles import SensorSet
from tuyere.detection.adaptive.tag_table import TagTable
from tuyere.detection.fit_options import FitOptions
from tuyere.detection.inputs import InputSpec
from tuyere.detection.memory import Memory
from tuyere.detection.parameters import TrainingParameters
from tuyere.errors import InputError, listing
from tuyere.hearth.band import HEARTH_TAGS
from tuyere.models.modelfile import Array
from tuyere.plant.config import Plant
from tuyere.plant.formulas import FORMULAS
from tuyere.plant.tag_types import Kind, Tag


def choose_features(options: FitOptions, sensors: SensorSet, readings: TagTable, running: Array) -> FeatureSet:
    """For a furnace, its built-in features, its settings and its own tags. Otherwise, every tag but the casts.

    Raises InputError if nothing is left to watch.
    """
    parameters = options.parameters
    inputs = sensors.inputs
    specs = furnace_specs(parameters)
    calculator = FurnaceFeatureCalculator(DetectorContext(Memory(), inputs, parameters), readings)
    calculated = calculator.calculate(measured_features(readings))
    missing = {name: np.isnan(values.actual[running]).mean() for name, values in calculated.items()}
    built_in = [options.plant.tag(name) for name in specs if missing[name] <= parameters.training.most_missing]
    tags = [options.plant.tag(name) for name in inputs.tags]
    by_formula = _calculated_tags(sensors, options.plant)
    if any(specs[tag.name].watched for tag in built_in):
        others = [tag for tag in tags if tag.setting or is_watched_as_it_is(tag.name, options.plant)]
        own = [tag for tag in by_formula if tag.watch or is_watched_as_it_is(tag.name, options.plant)]
        others += [tag for tag in own if tag.name not in specs]
        features = [_from_spec(tag, specs[tag.name], inputs, is_built_in=True) for tag in built_in]
        if len(features) + len(others) > MAX_GROUP_SIZE:
            # The built-in features are predicted from the settings, so these must be in the same group.
            others.sort(key=lambda tag: not tag.setting)
        features += [_from_spec(tag, default_spec(parameters), inputs, is_built_in=False) for tag in others]
    else:
        tags += [tag for tag in by_formula if tag.watch]
        features = [_generic_feature(tag) for tag in tags if tag.name not in HEARTH_TAGS]
    if not any(feature.watched and not feature.sampled for feature in features):
        raise InputError(f"{listing(inputs.tags)} are all set by operators; add columns that respond to them")
    _note_overlaps([feature for feature in features if feature.watched], sensors)
    return FeatureSet(features)


def _calculated_tags(sensors: SensorSet, plant: Plant) -> list[Tag]:
    """One that rests only on analyses is an analysis too."""
    if not sensors.calculated:
        return []
    tags = []
    for name in sensors.calculated.usual:
        is_sampled = all(sensors.profiles[tag].sampled for tag in sensors.calculated.calculator.inputs(name))
        tags.append(replace(plant.tag(name), kind=Kind.LAB if is_sampled else Kind.READING))
    return tags


def _note_overlaps(watched: list[FittedFeature], sensors: SensorSet) -> None:
    """Give each calculated feature the measured features, and the earlier calculated ones, that share an input."""
    if not sensors.calculated:
        return
    earlier = {}
    for feature in watched:
        if feature.name not in sensors.formulas:
            tag = "top_temperature" if feature.name == "top_temperature_spread" else feature.name
            is_derived = feature.is_built_in and tag in FORMULAS
            earlier[feature.name] = {tag, *(FORMULAS[tag].inputs(sensors.inputs.tags) if is_derived else ())}
    for feature in watched:
        if feature.name in sensors.formulas:
            own = set(sensors.calculated.calculator.inputs(feature.name))
            feature.overlaps = [name for name, tags in earlier.items() if tags & own]
            earlier[feature.name] = own


def fit_furnace_feature(feature: FittedFeature, levels: Array, sensors: SensorSet, options: FitOptions) -> None:
    """Set the feature's usual level, and its swing: from the config, its spec, or else its range in training."""
    feature.usual = float(np.median(levels))
    if configured := options.plant.tag(feature.name).swing:
        feature.swing = configured / 100 if feature.ratio else configured
    elif feature.is_built_in:
        spec = furnace_specs(options.parameters)[feature.name]
        swing = spec.swing * (sensors.profiles[spec.swing_of].usual if spec.swing_of else 1)
        # Slow data cannot tell a cut from a ramp.
        feature.swing = swing if spec.anchored else swing * max(1, sensors.inputs.step / spec.memory)
    else:
        ordinary = options.parameters.training.ordinary_quantile
        width = np.ptp(np.quantile(levels, [1 - ordinary, ordinary]))
        feature.swing = max(float(width), float(levels.std()), 1e-9)


def fit_generic_feature(feature: FittedFeature, levels: Array, limits: TrainingParameters, *, may_drift: bool) -> None:
    """Set the feature's mean and standard deviation. One that drifts in training gets a moving baseline."""
    feature.usual = float(levels.mean())
    spread = levels.std()
    between_parts = np.std([part.mean() for part in np.array_split(levels, min(limits.parts, len(levels)))])
    if may_drift and between_parts**2 > limits.drifting_share * spread**2:
        feature.memory_steps = max(int(limits.drift_memory_share * len(levels)), 2)
        feature.anchored = False
        spread = np.std(levels - Memory().ewma_of_known("", levels, feature.memory_steps)[0])
    feature.swing = max(float(spread), 1e-9)


def _generic_feature(tag: Tag) -> FittedFeature:
    return FittedFeature(name=tag.name, unit=tag.unit, watched=not tag.setting, sampled=tag.kind is Kind.LAB)


def _from_spec(tag: Tag, spec: FeatureSpec, inputs: InputSpec, *, is_built_in: bool) -> FittedFeature:
    return FittedFeature(
        name=tag.name,
        unit=tag.unit,
        watched=spec.watched and not tag.setting,
        sampled=tag.kind is Kind.LAB,
        is_built_in=is_built_in,
        ratio=spec.ratio,
        scale=spec.scale,
        steadied_steps=inputs.steps_in(spec.smoothing) // 2 * 2 + 1 if inputs.step * 2 <= spec.smoothing else 1,
        memory_steps=inputs.steps_in(spec.memory),
        anchored=spec.anchored,
        settles=spec.settles and not tag.setting,
        leeway=(spec.leeway if spec.worse > 0 else 1, spec.leeway if spec.worse < 0 else 1),
    )
