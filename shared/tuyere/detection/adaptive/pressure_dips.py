"""Falls in the pressures that say nothing of the burden: a stove change, and a cut by the operators."""

from typing import NamedTuple

import numpy as np

from tuyere.detection.adaptive.context import DetectorContext
from tuyere.detection.adaptive.features import FeatureSet
from tuyere.detection.adaptive.wind import without_stove_changes
from tuyere.detection.arithmetic import any_in_row
from tuyere.models.modelfile import Array


class PressureDips(NamedTuple):
    columns: list[int]  # of the pressure features
    before: Array  # their scaled deviations as they would be without a stove change or a cut
    cutting: Array  # operators are bringing the wind or the top pressure down

    def remove_from(self, scaled: Array, ordinary_fall: Array) -> Array:
        """The scaled deviations without routine dips. A fall that is deeper than routine counts by the excess."""
        own = scaled[:, self.columns]
        routine = np.where(self.cutting[:, None], np.inf, ordinary_fall[self.columns])
        beyond_routine = np.maximum(own, np.minimum(own + routine, 0))
        result = scaled.copy()
        result[:, self.columns] = np.where(self.before - own <= routine, np.fmax(self.before, own), beyond_routine)
        return result


def find_dips(context: DetectorContext, features: FeatureSet, scaled: Array) -> PressureDips:
    parameters = context.parameters
    columns = features.pressure_columns
    if not columns:
        return PressureDips([], scaled[:, :0], np.zeros(len(scaled), dtype=bool))
    settings = features.array("is_built_in") & ~features.array("anchored")
    cutting = any_in_row(settings & (scaled <= -parameters.diagnosis.clear_swings))
    pressures = scaled.take(columns, axis=1)
    median = without_stove_changes(context, "resistance", pressures)
    recent = context.memory.recent("resistance", pressures, context.steps_in(parameters.wind.quick_cut) + 1)
    highest = np.fmax.reduce(recent, axis=-1)
    return PressureDips(columns, np.where(cutting[:, None], highest, median), cutting)
