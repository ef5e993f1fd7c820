"""The caution that a furnace's features are on their way to an alarm."""

from collections.abc import Callable, Container

import numpy as np

from tuyere.detection.adaptive.context import DetectorContext
from tuyere.detection.adaptive.features import FeatureSet
from tuyere.detection.adaptive.furnace_features import has_coal
from tuyere.detection.arithmetic import or_zero
from tuyere.detection.interface import CautionSignal, strongest_clues
from tuyere.messages.results import Clue
from tuyere.models.modelfile import Array
from tuyere.plant.states import CautionCause


def drift_caution(
    context: DetectorContext, features: FeatureSet, shares: Array, clue: Callable[[int, int], Clue]
) -> CautionSignal:
    """Rate the two worst features together, since two that move mean more than either alone.

    `shares` is each feature's deviation as a share of that at which it alarms, negative if it is falling.
    """
    parameters = context.parameters
    caution = parameters.caution
    span = context.steps_in(caution.drift_span, fewest=parameters.alarms.raise_steps)
    smoothed = context.memory.ewma("drifting", or_zero(shares), span)
    worse = np.maximum(smoothed * _worse_directions(context.inputs.columns, features), 0)
    worse[np.isnan(shares)] = 0
    together = np.sqrt((np.sort(worse, axis=1)[:, -2:] ** 2).sum(axis=1))
    level = np.maximum((together / caution.drift_share - caution.drift_calm) / (1 - caution.drift_calm), 0)

    def evidence(row: int) -> list[Clue]:
        return [clue(row, column) for column in strongest_clues(worse[row], parameters.diagnosis.clue_share, most=2)]

    return CautionSignal(CautionCause.DRIFTING, np.where(np.isnan(shares).all(axis=1), np.nan, level), evidence)


def _worse_directions(tags: Container[str], features: FeatureSet) -> Array:
    """1 for a furnace feature that is worse when higher, -1 for one that is worse when lower, and 0 for the rest."""
    counted = features.array("is_built_in") & features.array("watched") & features.array("anchored")
    # Where the coal is not logged, every change in its rate would be a drift of the hydrogen.
    counted &= ~features.named("top_h2") | has_coal(tags)
    falling_leeway, rising_leeway = features.array("leeway").T
    return np.where(counted, np.sign(falling_leeway - rising_leeway), 0)
