"""Falls in the pressures that say nothing of the burden: a stove change, and a cut by the operators."""

from dataclasses import dataclass

import numpy as np

from tuyere.detection.adaptive.context import DetectorContext
from tuyere.detection.adaptive.features import FeatureSet
from tuyere.detection.adaptive.wind import steps_over_stove_change
from tuyere.detection.arithmetic import any_in_row, median_known
from tuyere.models.modelfile import Array


@dataclass(frozen=True)
class PressureDips:
    """`over_stove_change` and `over_cut` have the pressure features' recent scaled deviations, along the last axis."""

    columns: list[int]  # of the pressure features
    over_stove_change: Array
    over_cut: Array
    cutting: Array  # operators are bringing the wind or the top pressure down

    def remove_from(self, row: int, scaled: Array, ordinary_fall: Array) -> Array:
        """One step's scaled deviations without routine dips. A fall deeper than routine counts by the excess."""
        own = scaled[self.columns]
        if self.cutting[row]:
            before = np.fmax.reduce(self.over_cut[row], axis=-1)
            routine = np.full(len(own), np.inf)
        else:
            before = median_known(self.over_stove_change[row])
            routine = ordinary_fall[self.columns]
        beyond_routine = np.maximum(own, np.minimum(own + routine, 0))
        result = scaled.copy()
        result[self.columns] = np.where(before - own <= routine, np.fmax(before, own), beyond_routine)
        return result


def find_dips(context: DetectorContext, features: FeatureSet, scaled: Array) -> PressureDips:
    memory = context.memory
    parameters = context.parameters
    columns = features.pressure_columns
    pressures = scaled[:, columns]
    if not columns:
        return PressureDips([], pressures[..., None], pressures[..., None], np.zeros(len(scaled), dtype=bool))
    settings = features.array("is_built_in") & ~features.array("anchored")
    return PressureDips(
        columns,
        memory.recent("resistance without dips", pressures, steps_over_stove_change(context)),
        memory.recent("resistance", pressures, context.steps_in(parameters.wind.quick_cut) + 1),
        cutting=any_in_row(settings & (scaled <= -parameters.diagnosis.clear_swings)),
    )
