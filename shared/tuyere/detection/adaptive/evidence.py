"""From residuals to evidence: by how many normal deviations each feature is off. The evidence goes into SVDD."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from tuyere.detection.adaptive.predictor import LAGS, feature_groups, group_lags, group_weights
from tuyere.detection.arithmetic import any_in_row, clip, or_zero
from tuyere.detection.memory import Memory
from tuyere.detection.parameters import PredictionParameters
from tuyere.models.modelfile import Array, arrays_under

MAX_CALIBRATION_STEPS = 3000


def soft_threshold(evidence: Array, parameters: PredictionParameters) -> Array:
    """Shrink weak evidence towards zero, which gives the points for SVDD. An unknown feature gives no evidence."""
    sharpness = parameters.discount_sharpness
    return np.asarray(np.logaddexp(0, sharpness * (or_zero(evidence) - parameters.evidence_noise)) / sharpness)


@dataclass(frozen=True)
class ToleranceScaler:
    """For a furnace, whose features are already independent: divides each residual by its own tolerance.

    There is one for falling and one for rising. Each is at least a swing however quiet the training was, because a
    furnace will not stay that quiet.
    """

    tolerances: Array
    parameters: PredictionParameters

    @classmethod
    def fit(cls, residuals: Array, scaled: Array, parameters: PredictionParameters) -> Self:
        ends = [1 - parameters.limit_quantile, parameters.limit_quantile]
        falling, rising = np.quantile(or_zero(_outward(residuals, scaled)), ends, axis=0)
        return cls(np.maximum(parameters.margin * np.array([-falling, rising]), 1), parameters)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], parameters: PredictionParameters) -> Self:
        return cls(arrays["tolerances"], parameters)

    @property
    def arrays(self) -> dict[str, Array]:
        return {"tolerances": self.tolerances}

    def evidence(self, memory: Memory, residuals: Array, scaled: Array) -> Array:
        shares = np.abs(_outward(residuals, scaled)) / np.where(scaled < 0, *self.tolerances)
        return np.asarray(self.parameters.evidence_at_limit * shares)


def _outward(residuals: Array, scaled: Array) -> Array:
    """The part of each residual that leads away from the baseline. A move back, as after a stove change, is none."""
    return np.asarray(clip(residuals, np.minimum(scaled, 0), np.maximum(scaled, 0)))


@dataclass(frozen=True)
class WhiteningScaler:
    """For variables of unknown meaning: removes the residuals' correlation, and then averages them over three spans.

    A short span shows a sudden change, and a long one a small lasting shift; their size shows added noise. The
    held-out `residuals` and their `lags` are stored, so that this can be calibrated again for any set of missing
    features, whose absence also spoils the `linear` prediction of the rest.
    """

    residuals: Array
    lags: Array
    linear: Array
    spans: Array
    parameters: PredictionParameters

    @classmethod
    def fit(cls, residuals: Array, lags: Array, linear: Array, parameters: PredictionParameters) -> Self:
        rows = np.arange(len(residuals))
        longest = min(parameters.longest_span, len(rows) / parameters.span_repeats)
        if len(rows) > MAX_CALIBRATION_STEPS:
            rows = np.concatenate([tenth[: MAX_CALIBRATION_STEPS // 10] for tenth in np.array_split(rows, 10)])
        spans = np.array([parameters.shortest_span, np.sqrt(parameters.shortest_span * longest), longest])
        return cls(or_zero(residuals[rows]), lags[rows], linear, spans, parameters)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], parameters: PredictionParameters) -> Self:
        held_out = arrays_under(arrays, "held_out")
        return cls(held_out["residuals"], held_out["lags"], held_out["linear"], arrays["spans"], parameters)

    @property
    def arrays(self) -> dict[str, Array]:
        held_out = {"residuals": self.residuals, "lags": self.lags, "linear": self.linear}
        return {f"held_out.{name}": array for name, array in held_out.items()} | {"spans": self.spans}

    def evidence(self, memory: Memory, residuals: Array, scaled: Array) -> Array:
        unknown = np.isnan(residuals)
        white = np.zeros_like(residuals)
        sigmas = np.empty((4, *residuals.shape))
        for group in feature_groups(self.linear):
            changes = np.flatnonzero(any_in_row(unknown[1:, group] != unknown[:-1, group])) + 1
            for start, stop in zip([0, *changes], [*changes, len(unknown)], strict=True):
                whitening, sigma = self._cached_calibration(group.start, unknown[start, group].tobytes())
                white[start:stop, group] = or_zero(residuals[start:stop, group]) @ whitening
                sigmas[:, start:stop, group] = sigma[:, None]
        shifts = self._averages(memory, white) / sigmas
        return np.where(unknown, np.nan, np.maximum(np.abs(shifts[:3]).max(axis=0), shifts[3]))

    def _averages(self, memory: Memory, white: Array) -> Array:
        capped = clip(white, -self.parameters.residual_cap, self.parameters.residual_cap)
        short, middle, long = self.spans
        return np.array(
            [
                memory.ewma("short", white, short),
                memory.ewma("middle", capped, middle),
                memory.ewma("long", capped, long),
                np.sqrt(memory.ewma("size", capped**2, middle, start=1)) - 1,
            ]
        )

    @cached_property
    def _cached_calibration(self) -> Callable[[int, bytes], tuple[Array, Array]]:
        return lru_cache(64 * len(feature_groups(self.linear)))(self._calibrate)

    def _calibrate(self, first: int, unknown_mask: bytes) -> tuple[Array, Array]:
        """A group's whitening matrix, and the standard deviation of each average, while some features are unknown."""
        known = ~np.frombuffer(unknown_mask, dtype=bool)
        group = slice(first, first + len(known))
        lost = np.tile(~known, LAGS)
        lost_part = group_lags(self.lags, group)[:, lost] @ group_weights(self.linear, group)[lost]
        residuals = (self.residuals[:, group] + lost_part) * known
        size = np.maximum(np.sqrt((residuals**2).mean(axis=0)), 1e-9)
        standard = residuals / size
        variances, directions = np.linalg.eigh(standard.T @ standard / len(standard))
        # The symmetric root keeps each whitened column closest to its own feature, so that the right one is reported.
        root = directions / np.sqrt(variances + self.parameters.ridge) @ directions.T
        whitening = root * known / size[:, None] * known[:, None]
        of_white_noise = np.array([1, 1, 1, 0.7]) / np.sqrt(2 * self.spans[[0, 1, 2, 1]] - 1)
        observed = np.sqrt((self._averages(Memory(), residuals @ whitening) ** 2).mean(axis=1))
        # An average that wanders more than white noise would has few independent values to be measured by, and
        # will wander further than has been seen.
        return whitening, of_white_noise[:, None] * np.maximum(observed / of_white_noise[:, None], 1) ** 2


ResidualScaler = ToleranceScaler | WhiteningScaler
