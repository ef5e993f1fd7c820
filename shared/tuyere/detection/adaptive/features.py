"""Features: the quantities that a model watches, and their levels in each step."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from operator import not_
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from tuyere.detection.adaptive.context import DetectorContext
from tuyere.detection.adaptive.feature_specs import PRESSURE_FEATURES
from tuyere.detection.adaptive.furnace_features import FurnaceFeatureCalculator, measured_features
from tuyere.detection.adaptive.tag_table import TagTable
from tuyere.detection.arithmetic import log_ratio, median_known, or_zero, take_columns
from tuyere.detection.memory import Memory
from tuyere.models.modelfile import Array


class FittedFeature(BaseModel):
    """A feature as one model learned it. See `FeatureSpec` too. The field names are stored in model files."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    name: str
    unit: str
    watched: bool
    sampled: bool  # it is a lab analysis
    is_built_in: bool = Field(False, alias="is_sign")  # a furnace feature, and not a tag taken as it is
    ratio: bool = False  # its level is the logarithm of a ratio
    scale: float = 1
    steadied_steps: int = 1  # its level is a median over this many steps
    memory_steps: int = 0  # its baseline is an average over this many steps, or with 0, fixed at `usual`
    anchored: bool = True  # that average starts from `usual`, and resists large deviations
    settles: bool = False
    leeway: tuple[float, float] = (1, 1)  # a fall and a rise are divided by these
    usual: float = 0  # its level in training
    swing: float = 1  # the unit in which its deviations are counted
    overlaps: list[str] = Field([], exclude_if=not_)  # for a calculated tag, the watched features that share an input


class FeatureSet(list[FittedFeature]):
    """A model's features, in the order of the columns of its arrays.

    It keeps the arrays that it gives, which must not be changed. After changing a feature, make a new set.
    """

    def __init__(self, features: Iterable[FittedFeature]) -> None:
        super().__init__(features)
        self._arrays: dict[str | tuple[str, ...], Array] = {}

    def array(self, field: str) -> Array:
        """One field of every feature."""
        if field not in self._arrays:
            self._arrays[field] = np.array([getattr(feature, field) for feature in self])
        return self._arrays[field]

    def named(self, *names: str) -> Array:
        """A mask of the features with these names."""
        if names not in self._arrays:
            self._arrays[names] = np.array([feature.name in names for feature in self])
        return self._arrays[names]

    def count_once(self, points: Array) -> Array:
        """Leave a calculated tag only the evidence beyond that of the features which share its inputs.

        `points` has a column for each watched feature, and is changed in place. Together those features then weigh as
        much as the tag alone or the others alone, whichever is more.
        """
        for column, others in self._overlaps.items():
            beyond = points[:, column] ** 2 - sum(points[:, other] ** 2 for other in others)
            points[:, column] = np.sqrt(np.maximum(beyond, 0))
        return points

    @cached_property
    def _overlaps(self) -> dict[int, list[int]]:
        watched = [feature for feature in self if feature.watched]
        columns = {feature.name: column for column, feature in enumerate(watched)}
        return {columns[each.name]: [columns[name] for name in each.overlaps] for each in watched if each.overlaps}

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in self)

    @cached_property
    def furnace_columns(self) -> dict[str, int]:
        """The column of each built-in furnace feature."""
        return {feature.name: column for column, feature in enumerate(self) if feature.is_built_in}

    @cached_property
    def pressure_columns(self) -> list[int]:
        return [column for name, column in self.furnace_columns.items() if name in PRESSURE_FEATURES]

    @cached_property
    def smoothing_groups(self) -> dict[int, Array]:
        """The columns of the features that are a median over each number of steps."""
        lengths = self.array("steadied_steps")
        return {steps: np.flatnonzero(lengths == steps) for steps in np.unique(lengths).tolist()}


class FeatureLevels(NamedTuple):
    """The features in a batch, with one column each."""

    measured: Array  # in the feature's own unit, with no missing tag estimated
    smoothed: Array  # in its own unit, as a median over the last steps
    net: Array  # the level: the smoothed value net of the settings, as a difference or a log ratio
    wind_effect: Array  # how far the blast has moved it since training, as a level; NaN if it does not follow the wind


class RecentValues:
    """Each feature's values over the steps that it is smoothed by. Their median is worked out on request."""

    def __init__(self, memory: Memory, features: FeatureSet, values: Array) -> None:
        self._features = features
        self._groups = {
            steps: memory.recent(f"measured over {steps}", take_columns(values, columns), steps)
            for steps, columns in features.smoothing_groups.items()
        }

    def median(self, row: int, column: int) -> float:
        steps = self._features[column].steadied_steps
        place = self._features.smoothing_groups[steps].searchsorted(column)
        return float(median_known(self._groups[steps][row, place]))


def calculate_levels(context: DetectorContext, features: FeatureSet, readings: TagTable) -> FeatureLevels:
    raw = readings.stack(features.names)
    reference = np.zeros(raw.shape, order="F")
    trained = np.full(raw.shape, np.nan, order="F")
    measured = measured_features(readings) if features.furnace_columns else {}
    built_in = FurnaceFeatureCalculator(context, readings).calculate(measured) if measured else {}
    for name, column in features.furnace_columns.items():
        # An older model has the casts among its features. They stay unknown, since the hearth has its own alarm.
        raw[:, column], reference[:, column], trained[:, column] = built_in.get(name, (np.nan, 0, np.nan))
    reference *= features.array("scale")
    net = _smooth(context, features, _difference(features, raw, reference))
    smoothed = reference + net
    [ratios] = features.array("ratio").nonzero()
    for column in ratios.tolist():
        smoothed[:, column] = reference[:, column] * np.exp(net[:, column])
    wind_effect = _difference(features, reference, trained)
    return FeatureLevels(_with_columns(features, raw, measured), smoothed, net, wind_effect)


def _difference(features: FeatureSet, values: Array, reference: Array) -> Array:
    """The values less the reference, or the logarithm of their ratio for a feature that is taken as one."""
    difference: Array = values - reference
    [ratios] = features.array("ratio").nonzero()
    difference[:, ratios] = log_ratio(take_columns(values, ratios), take_columns(reference, ratios))
    return difference


def _smooth(context: DetectorContext, features: FeatureSet, levels: Array) -> Array:
    """Each feature's recent median. A median of too few known steps would let a glitch through, and is NaN."""
    memory = context.memory
    smoothed = np.empty_like(levels)
    for steps, columns in features.smoothing_groups.items():
        own = take_columns(levels, columns)
        known = ~np.isnan(own)
        span = context.parameters.signs.known_windows * steps
        usable = known & (span * memory.ewma(f"known over {steps}", known, span) > steps / 2)
        smoothed[:, columns] = np.where(usable, memory.rolling_median(f"steadied over {steps}", own, steps), np.nan)
    return smoothed


def measured_values(features: FeatureSet, readings: TagTable, levels: FeatureLevels) -> Array:
    """What `levels.measured` is for other readings of the same steps."""
    values = np.where(features.array("is_built_in"), levels.measured, readings.stack(features.names))
    return _with_columns(features, values, measured_features(readings))


def _with_columns(features: FeatureSet, values: Array, built_in: Mapping[str, Array]) -> Array:
    """Write the given built-in features into their columns, and return the array."""
    for name, column in features.furnace_columns.items():
        if name in built_in:
            values[:, column] = built_in[name]
    return values


def deadband_margins(features: FeatureSet, deadbands: TagTable) -> Array:
    """How far each feature may be off only because its tags are sent on change.

    That matters only for the water loss, which is a small difference of large readings.
    """
    of_flows = or_zero(deadbands["soft_water_flow"]) + or_zero(deadbands["soft_water_return_flow"])
    return np.where(features.named("soft_water_loss")[:, None], of_flows, 0.0).T
