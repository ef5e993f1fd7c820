"""How strongly and how late the simulated hearth answers each lever."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from math import isfinite
from statistics import fmean
from typing import Self

from tuyere.durations import HOUR
from tuyere.errors import InputError
from tuyere.plant.levers import AdviceSettings, Lever
from tuyere.simulation.actions import LEVERS

# The hearth's thermal state is counted in about its usual standard deviations. This is what one of them is worth.
COKE_PER_HEAT = 6.0  # kg/t
DEGREES_PER_HEAT = 11.0  # °C of metal temperature

MIN_DELAY = HOUR / 2
MAX_DELAY = 12 * HOUR  # the simulator looks back for a day


@dataclass(frozen=True)
class Response:
    """For each lever, the kg/t of coke that a unit of it is worth, and its mean delay.

    The unit is 1 °C of blast, or 1 kg/t of coal or coke. The wind's is the kg/t by which it changes the coal rate.
    Raises InputError for values that cannot be simulated.
    """

    worths: Mapping[Lever, float]
    delays: Mapping[Lever, timedelta]

    def __post_init__(self) -> None:
        for lever in LEVERS:
            if lever not in self.worths or not isfinite(self.worths[lever]):
                raise InputError(f"a response needs a finite worth for {lever}")
            if lever not in self.delays or not MIN_DELAY <= self.delays[lever] <= MAX_DELAY:
                raise InputError(f"a response needs a delay for {lever} from {MIN_DELAY} to {MAX_DELAY}")

    @classmethod
    def assumed_by(cls, settings: AdviceSettings) -> Self:
        """Return the response that moves the metal's temperature as far as the advice assumes, and as late."""
        scale = settings.degrees_per_kg * COKE_PER_HEAT / DEGREES_PER_HEAT
        worths = {lever: scale * settings.lever(lever).worth for lever in LEVERS}
        worths[Lever.WIND] *= settings.coal.worth
        return cls(worths, {lever: fmean(settings.lever(lever).acts_after_h) * HOUR for lever in LEVERS})

    def changed(self, gain: float = 1, later_by: timedelta = timedelta(0)) -> Self:
        """Return it with every worth times `gain`, and every delay `later_by` longer, but at least MIN_DELAY."""
        worths = {lever: gain * worth for lever, worth in self.worths.items()}
        return type(self)(worths, {lever: max(delay + later_by, MIN_DELAY) for lever, delay in self.delays.items()})


USUAL_RESPONSE = Response(
    worths={Lever.COAL: 0.9, Lever.BLAST_TEMPERATURE: 0.2, Lever.WIND: 0.9, Lever.COKE: 1},
    delays={Lever.COAL: 4 * HOUR, Lever.BLAST_TEMPERATURE: 2.5 * HOUR, Lever.WIND: 4 * HOUR, Lever.COKE: 6 * HOUR},
)
