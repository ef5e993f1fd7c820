"""Features: the quantities that a model watches, and their levels in each step."""

from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from tuyere.detection.adaptive.context import DetectorContext
from tuyere.detection.adaptive.feature_specs import PRESSURE_FEATURES
from tuyere.detection.adaptive.furnace_features import FeatureValues, FurnaceFeatureCalculator, measured_features
from tuyere.detection.adaptive.tag_table import TagTable, log_ratio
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


class FeatureSet(list[FittedFeature]):
    """A model's features, in the order of the columns of its arrays."""

    def array(self, field: str) -> Array:
        """One field of every feature."""
        return np.array([getattr(feature, field) for feature in self])

    def named(self, *names: str) -> Array:
        """A mask of the features with these names."""
        return np.array([feature.name in names for feature in self])

    @property
    def furnace_columns(self) -> dict[str, int]:
        """The column of each built-in furnace feature."""
        return {feature.name: column for column, feature in enumerate(self) if feature.is_built_in}

    @property
    def pressure_columns(self) -> list[int]:
        return [column for name, column in self.furnace_columns.items() if name in PRESSURE_FEATURES]


class FeatureLevels(NamedTuple):
    """The features in a batch, with one column each."""

    raw: Array  # in the feature's own unit
    smoothed: Array  # the same, as a median over the last steps
    net: Array  # the level: the smoothed value net of the settings, as a difference or a log ratio
    wind_effect: Array  # how far the blast has moved it since training, as a level; NaN if it does not follow the wind


def calculate_levels(context: DetectorContext, features: FeatureSet, readings: TagTable) -> FeatureLevels:
    built_in = FurnaceFeatureCalculator(context, readings).calculate() if features.furnace_columns else {}
    raw, reference, trained = np.empty((len(FeatureValues._fields), len(readings), len(features)))
    unknown = FeatureValues(np.full(len(readings), np.nan))
    for column, feature in enumerate(features):
        # An older model has the casts among its features. They stay unknown, since the hearth has its own alarm.
        values = built_in.get(feature.name, unknown) if feature.is_built_in else FeatureValues(readings[feature.name])
        raw[:, column], reference[:, column], trained[:, column] = values
    reference *= features.array("scale")
    ratio = features.array("ratio")
    net = _smooth(context, features, np.where(ratio, log_ratio(raw, reference), raw - reference))
    smoothed = np.where(ratio, reference * np.exp(net * ratio), reference + net)
    return FeatureLevels(raw, smoothed, net, np.where(ratio, log_ratio(reference, trained), reference - trained))


def _smooth(context: DetectorContext, features: FeatureSet, levels: Array) -> Array:
    """Each feature's recent median. A median of too few known steps would let a glitch through, and is NaN."""
    usable = ~np.isnan(levels)
    lengths = features.array("steadied_steps")
    for steps in set(lengths.tolist()):
        columns = lengths == steps
        span = context.parameters.signs.known_windows * steps
        usable[:, columns] &= span * context.memory.ewma(f"known over {steps}", usable[:, columns], span) > steps / 2
    return np.where(usable, recent_medians(context.memory, "steadied", features, levels), np.nan)


def recent_medians(memory: Memory, key: str, features: FeatureSet, values: Array) -> Array:
    """The median of each feature's column over its own number of steps."""
    medians = np.empty_like(values)
    lengths = features.array("steadied_steps")
    for steps in set(lengths.tolist()):
        columns = lengths == steps
        medians[:, columns] = memory.rolling(f"{key} over {steps}", values[:, columns], steps, "median")
    return medians


def measured_values(features: FeatureSet, readings: TagTable, levels: FeatureLevels) -> Array:
    """The values to show. A feature is scored net of the settings and through gaps, but is shown only as measured."""
    built_in = measured_features(readings)
    values = levels.raw.copy()
    for column, feature in enumerate(features):
        values[:, column] = (
            built_in.get(feature.name, values[:, column]) if feature.is_built_in else readings[feature.name]
        )
    return values


def deadband_margins(features: FeatureSet, deadbands: TagTable) -> Array:
    """How far each feature may be off only because its tags are sent on change.

    That matters only for the water loss, which is a small difference of large readings.
    """
    of_flows = np.nansum(deadbands.stack(["soft_water_flow", "soft_water_return_flow"]), axis=1)
    return np.where(features.named("soft_water_loss"), of_flows[:, None], 0)
