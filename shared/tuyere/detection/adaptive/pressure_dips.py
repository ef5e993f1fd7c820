"""Falls in the pressures that say nothing of the burden: a stove change, and a cut by the operators."""

from typing import NamedTuple

import numpy as np

from tuyere.detection.adaptive.signals import Signal, each, pressure_columns
from tuyere.detection.adaptive.wind import without_dips
from tuyere.detection.inputs import InputSpec
from tuyere.detection.memory import Memory
from tuyere.detection.parameters import Parameters
from tuyere.models.modelfile import Array


class Dips(NamedTuple):
    """The signs in `columns` dip. Each would have leaned by `before` without a stove change, or without a cut.

    In a step in which operators are `cutting`, wind or top pressure is on its way down.
    """

    columns: list[int]
    before: Array
    cutting: Array

    def disregarded(self, leans: Array, ordinary_fall: Array) -> Array:
        """The leans with what is routine put back. A fall that is deeper than routine counts by the rest."""
        own = leans[:, self.columns]
        routine = np.where(self.cutting[:, None], np.inf, ordinary_fall[self.columns])
        beyond_routine = np.maximum(own, np.minimum(own + routine, 0))
        mended = leans.copy()
        mended[:, self.columns] = np.where(self.before - own <= routine, np.fmax(self.before, own), beyond_routine)
        return mended


def dips_of(memory: Memory, intake: InputSpec, parameters: Parameters, signals: list[Signal], leans: Array) -> Dips:
    columns = pressure_columns(signals)
    if not columns:
        return Dips([], leans[:, :0], np.zeros(len(leans), dtype=bool))
    settings = each(signals, "is_sign") & ~each(signals, "anchored")
    cutting = np.asarray((leans[:, settings] <= -parameters.diagnosis.clear_swings).any(axis=1))
    level = without_dips(memory, intake, parameters.wind, "resistance", leans[:, columns])
    highest = memory.rolling("resistance", leans[:, columns], intake.steps_in(parameters.wind.quick_cut) + 1, "max")
    return Dips(columns, np.where(cutting[:, None], highest, level), cutting)
