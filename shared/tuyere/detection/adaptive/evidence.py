"""From residuals to evidence: for each signal, how many normal deviations it is out by. SVDD judges that."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, Protocol, Self

import numpy as np

from tuyere.detection.memory import Memory
from tuyere.detection.parameters.prediction import PredictionParameters
from tuyere.models.modelfile import Array, arrays_under

MOST_CALIBRATION_STEPS = 3000


def discounted(evidence: Array, parameters: PredictionParameters) -> Array:
    """The point that SVDD sees. An unknown signal gives no evidence."""
    known = np.nan_to_num(evidence)
    sharpness = parameters.discount_sharpness
    soft: Array = np.logaddexp(0, sharpness * (known - parameters.evidence_noise)) / sharpness
    return soft


class Weighing(Protocol):
    @property
    def arrays(self) -> dict[str, Array]: ...

    def weigh(self, memory: Memory, residuals: Array, leans: Array) -> Array:
        """The evidence in each residual, NaN where that is."""


@dataclass(frozen=True)
class Tolerances:
    """For a furnace, whose signs are already free of each other: each residual against its own tolerance.

    There is one for falling and one for rising, and each is at least a swing however quiet the training was, because
    a furnace will not stay that quiet. A move back towards normal, as at the end of a stove change, is no evidence.
    """

    tolerances: Array
    parameters: PredictionParameters

    @classmethod
    def learn(cls, residuals: Array, leans: Array, parameters: PredictionParameters) -> Self:
        ends = [1 - parameters.limit_quantile, parameters.limit_quantile]
        falling, rising = np.quantile(np.nan_to_num(_outward(residuals, leans)), ends, axis=0)
        return cls(np.maximum(parameters.margin * np.array([-falling, rising]), 1), parameters)

    @property
    def arrays(self) -> dict[str, Array]:
        return {"tolerances": self.tolerances}

    def weigh(self, memory: Memory, residuals: Array, leans: Array) -> Array:
        shares = np.abs(_outward(residuals, leans)) / np.where(leans < 0, *self.tolerances)
        return np.asarray(self.parameters.evidence_at_limit * shares)


def _outward(residuals: Array, leans: Array) -> Array:
    return np.asarray(np.clip(residuals, np.minimum(leans, 0), np.maximum(leans, 0)))


class _Gauge(NamedTuple):
    whitening: Array
    deviations: Array


@dataclass(frozen=True)
class Whitened:
    """For variables of unknown meaning: residuals are freed of their correlation, then averaged over three spans.

    A short span shows a sudden change, and a long one a small lasting shift; their size shows added noise. The
    held-out `residuals` and their `lags` are kept, so that this can be worked out again without any set of signals,
    whose absence also spoils the `linear` prediction of the rest.
    """

    residuals: Array
    lags: Array
    linear: Array
    spans: Array
    parameters: PredictionParameters

    @classmethod
    def learn(cls, residuals: Array, lags: Array, linear: Array, parameters: PredictionParameters) -> Self:
        rows = np.arange(len(residuals))
        longest = min(parameters.longest_span, len(rows) / parameters.span_repeats)
        if len(rows) > MOST_CALIBRATION_STEPS:
            rows = np.concatenate([tenth[: MOST_CALIBRATION_STEPS // 10] for tenth in np.array_split(rows, 10)])
        spans = np.array([parameters.shortest_span, np.sqrt(parameters.shortest_span * longest), longest])
        return cls(np.nan_to_num(residuals[rows]), lags[rows], linear, spans, parameters)

    @classmethod
    def of(cls, arrays: Mapping[str, Array], parameters: PredictionParameters) -> Self:
        kept = arrays_under(arrays, "held_out")
        return cls(kept["residuals"], kept["lags"], kept["linear"], arrays["spans"], parameters)

    @property
    def arrays(self) -> dict[str, Array]:
        kept = {"residuals": self.residuals, "lags": self.lags, "linear": self.linear}
        return {f"held_out.{name}": array for name, array in kept.items()} | {"spans": self.spans}

    def weigh(self, memory: Memory, residuals: Array, leans: Array) -> Array:
        unknown = np.isnan(residuals)
        white, deviations = np.zeros_like(residuals), np.empty((4, *residuals.shape))
        changes = np.flatnonzero((unknown[1:] != unknown[:-1]).any(axis=1)) + 1
        for start, stop in zip([0, *changes], [*changes, len(unknown)], strict=True):
            gauge = self._gauge(unknown[start].tobytes())
            white[start:stop] = np.nan_to_num(residuals[start:stop]) @ gauge.whitening
            deviations[:, start:stop] = gauge.deviations[:, None]
        shifts = self._averages(memory, white) / deviations
        return np.where(unknown, np.nan, np.maximum(np.abs(shifts[:3]).max(axis=0), shifts[3]))

    def _averages(self, memory: Memory, white: Array) -> Array:
        capped = np.clip(white, -self.parameters.residual_cap, self.parameters.residual_cap)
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
    def _gauge(self) -> Callable[[bytes], _Gauge]:
        return lru_cache(64)(self._calibrate)

    def _calibrate(self, pattern: bytes) -> _Gauge:
        known = ~np.frombuffer(pattern, dtype=bool)
        lost = np.tile(~known, len(self.linear) // len(known))
        residuals = (self.residuals + self.lags[:, lost] @ self.linear[lost]) * known
        size = np.maximum(np.sqrt((residuals**2).mean(axis=0)), 1e-9)
        scaled = residuals / size
        variances, directions = np.linalg.eigh(scaled.T @ scaled / len(scaled))
        # The symmetric root keeps each whitened column closest to its own signal, so blame stays where it belongs.
        root = directions / np.sqrt(variances + self.parameters.ridge) @ directions.T
        whitening = root * known / size[:, None] * known[:, None]
        if_white = np.array([1, 1, 1, 0.7]) / np.sqrt(2 * self.spans[[0, 1, 2, 1]] - 1)
        seen = np.sqrt((self._averages(Memory(), residuals @ whitening) ** 2).mean(axis=1))
        # An average that wanders more than white noise would has few independent values to be measured by, and
        # will wander further than has been seen.
        return _Gauge(whitening, if_white[:, None] * np.maximum(seen / if_white[:, None], 1) ** 2)
