"""The caution that a furnace's signs are on their way to an alarm."""

from collections.abc import Callable

import numpy as np

from tuyere.detection.adaptive.measures import has_coal
from tuyere.detection.adaptive.signals import Signal, each
from tuyere.detection.inputs import InputSpec
from tuyere.detection.interface import CautionSignal, strongest_clues
from tuyere.detection.memory import Memory
from tuyere.detection.parameters import Parameters
from tuyere.messages.results import Clue
from tuyere.models.modelfile import Array
from tuyere.plant.states import CautionCause


def drifting(
    memory: Memory,
    intake: InputSpec,
    parameters: Parameters,
    signals: list[Signal],
    shares: Array,
    clue: Callable[[int, int], Clue],
) -> CautionSignal:
    """`shares` is each signal's departure as a share of that at which it alarms, negative if it is falling.

    Two signs that move together mean more than either alone, so the two worst count.
    """
    caution = parameters.caution
    span = intake.steps_in(caution.drift_span, fewest=parameters.alarms.raise_steps)
    worse = np.maximum(memory.ewma("drifting", np.nan_to_num(shares), span) * _worse_ways(intake, signals), 0)
    worse[np.isnan(shares)] = 0
    together = np.linalg.norm(np.sort(worse, axis=1)[:, -2:], axis=1)
    level = np.maximum((together / caution.drift_share - caution.drift_calm) / (1 - caution.drift_calm), 0)

    def evidence(row: int) -> list[Clue]:
        return [clue(row, column) for column in strongest_clues(worse[row], parameters.diagnosis.clue_share, most=2)]

    return CautionSignal(CautionCause.DRIFTING, np.where(np.isnan(shares).all(axis=1), np.nan, level), evidence)


def _worse_ways(intake: InputSpec, signals: list[Signal]) -> Array:
    """1 for a sign that is worse when higher, -1 for one that is worse when lower, and 0 for any other signal."""
    counted = each(signals, "is_sign") & each(signals, "watched") & each(signals, "anchored")
    # Where the coal is not logged, every change in its rate would be a drift of the hydrogen.
    counted &= (each(signals, "name") != "top_h2") | has_coal(intake.tags)
    return np.where(counted, [np.sign(signal.leeway[0] - signal.leeway[1]) for signal in signals], 0)
