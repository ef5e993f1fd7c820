"""How strongly and how late the simulated hearth answers each lever."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from math import isfinite
from statistics import fmean
from typing import Self

from tuyere.durations import HOUR, MINUTE
from tuyere.errors import InputError
from tuyere.plant.levers import AdviceSettings, Lever
from tuyere.simulation.actions import LEVERS

# The hearth's thermal state is counted in about its usual standard deviations. This is what one of them is worth.
COKE_PER_HEAT = 6.0  # kg/t
DEGREES_PER_HEAT = 11.0  # °C of metal temperature

MIN_DELAY = HOUR / 2
MAX_DELAY = 12 * HOUR  # the simulator looks back for a day
HEAT_STEP = 10 * MINUTE  # the heat is worked out this often, and one step late
# A cause acts as a gamma distribution of shape 3, whose median is this share of its mean.
_MEDIAN_SHARE = 0.891


@dataclass(frozen=True)
class Response:
    """For each lever, the kg/t of coke that a unit of it is worth, and the delay until half of that has acted.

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
        return cls(worths, {lever: fmean(settings.lever(lever).acts_after_h) * HOUR for lever in LEVERS})

    def mean_lag(self, lever: Lever) -> timedelta:
        return (self.delays[lever] - HEAT_STEP) / _MEDIAN_SHARE

    def changed(self, gain: float = 1, later_by: timedelta = timedelta(0)) -> Self:
        """Return it with every worth times `gain`, and every delay `later_by` longer, but at least MIN_DELAY."""
        worths = {lever: gain * worth for lever, worth in self.worths.items()}
        return type(self)(worths, {lever: max(delay + later_by, MIN_DELAY) for lever, delay in self.delays.items()})


_USUAL_MEAN_LAGS_H = {Lever.COAL: 4, Lever.BLAST_TEMPERATURE: 2.5, Lever.WIND: 4, Lever.COKE: 6}
USUAL_RESPONSE = Response(
    worths={Lever.COAL: 0.9, Lever.BLAST_TEMPERATURE: 0.2, Lever.WIND: 0.9, Lever.COKE: 1},
    delays={lever: _MEDIAN_SHARE * hours * HOUR + HEAT_STEP for lever, hours in _USUAL_MEAN_LAGS_H.items()},
)
