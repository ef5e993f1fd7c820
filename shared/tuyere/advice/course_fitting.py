"""Learning the course's weights and its band from a furnace's past."""

from dataclasses import dataclass
from math import nan
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.optimize import lsq_linear

from tuyere.advice.course import SIGNS, weigh
from tuyere.advice.evidence import HourEvidence
from tuyere.advice.hours import COURSE_H, FORECAST_H, AdviceReason
from tuyere.advice.parameters import AdviceParameters
from tuyere.errors import InputError
from tuyere.models.modelfile import Array
from tuyere.plant.levers import Lever

MIN_TRAINING_HOURS = 96
_HELD_OUT_SHARE = 0.25
# In °C: the size of a typical sign, which sets the scale of the ridge, and the narrowest half of a band.
_TYPICAL_SIGN = 10
_LEAST_ERROR = 1
_IS_LEVER = np.isin(SIGNS, list(Lever))
_IS_COAL = np.isin(SIGNS, [Lever.COAL])


@dataclass(frozen=True)
class CourseExamples:
    """Hours on blast with a level, and what it was 1 to COURSE_H hours later. Levels are in °C from the target."""

    signs: Array
    levels: Array
    outcomes: Array

    @classmethod
    def of(cls, evidence: HourEvidence) -> Self:
        """Raises InputError if there are too few."""
        rows = [(level.temperature, level.band.target) if level else (nan, nan) for level in evidence.levels]
        temperatures, targets = np.array(rows).T
        temperatures[[obstacle is AdviceReason.OFF_BLAST for obstacle in evidence.obstacles]] = nan
        later = sliding_window_view(np.append(temperatures[1:], np.full(COURSE_H, nan)), COURSE_H)
        is_known = ~np.isnan(temperatures + later.sum(axis=1))
        if (count := is_known.sum()) < MIN_TRAINING_HOURS:
            raise InputError(
                f"too little data: {count} hours on blast have a level of the casts, then and for {COURSE_H} h after; "
                f"give at least {MIN_TRAINING_HOURS}, better months"
            )
        return cls(evidence.signs, temperatures - targets, later - targets[:, None]).take(is_known)

    def take(self, rows: Array | slice) -> Self:
        return type(self)(self.signs[rows], self.levels[rows], self.outcomes[rows])

    def fit(self, parameters: AdviceParameters) -> dict[str, Array]:
        """Return the arrays of a `HearthModel`. A lever's weight stays within bounds, so its sign is always right."""
        ridge = _TYPICAL_SIGN * np.sqrt(parameters.ridge * len(self.levels))
        most = np.where(_IS_LEVER, parameters.most_share, np.inf)
        weights = np.zeros((COURSE_H, len(SIGNS)))
        for ahead in range(COURSE_H):
            signs = np.vstack([self.signs[:, ahead], ridge * np.eye(len(SIGNS))])
            outcomes = np.append(self.outcomes[:, ahead], ridge * _IS_LEVER)
            late = ahead + 1 >= parameters.aim_h
            least = np.fmax(parameters.least_coal_share * _IS_COAL, late * parameters.least_late_share * _IS_LEVER)
            weights[ahead] = lsq_linear(signs, outcomes, (least, most), method="bvls").x.round(6)
        lowest, highest = np.quantile(self._errors(weights), [0.05, 0.95], axis=0).round(3)
        return {"weights": weights, "below": np.fmax(-lowest, _LEAST_ERROR), "above": np.fmax(highest, _LEAST_ERROR)}

    def validate(self, parameters: AdviceParameters) -> dict[str, float]:
        """Fit on the earlier hours, and return figures for the forecast on the later ones."""
        split = int((1 - _HELD_OUT_SHARE) * len(self.levels))
        fitted = self.take(slice(split - COURSE_H)).fit(parameters)
        later = self.take(slice(split, None))
        ahead = FORECAST_H - 1
        errors = later._errors(fitted["weights"])[:, ahead]
        return {
            "training_steps": len(self.levels),
            "rmse": _rms(errors),
            "no_change_rmse": _rms(later.outcomes[:, ahead] - later.levels),
            "band_coverage": float(np.mean((-fitted["below"][ahead] <= errors) & (errors <= fitted["above"][ahead]))),
        }

    def _errors(self, weights: Array) -> Array:
        return np.asarray(self.outcomes - weigh(self.signs, weights))


def _rms(errors: Array) -> float:
    return round(float(np.sqrt(np.mean(errors**2))), 3)
