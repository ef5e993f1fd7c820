"""Running calculations (lags, averages, latches) that continue from one batch of steps to the next."""

from typing import Literal

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import BaseModel

from tuyere.models.modelfile import Array
from tuyere.streams.state import FloatArray

# Below this many values per column, sorting each window is quicker than setting pandas up.
_MIN_VALUES_FOR_PANDAS = 5000
_NEVER = 1e9


class Memory(BaseModel):
    """The saved state of a model's running calculations.

    Each method takes an array with one row per step, and saves what the next batch needs under `key`. Keys are part of
    the saved state: renaming one restarts its calculation after an upgrade. NaN means no value.

    No method looks ahead, or depends on how the steps are split into batches. So the same is true of any calculation
    that is built from these methods and row-by-row arithmetic.
    """

    carried: dict[str, FloatArray] = {}

    def subset(self, prefixes: tuple[str, ...]) -> "Memory":
        """A copy with only the keys that start with one of the prefixes."""
        return Memory(carried={key: saved.copy() for key, saved in self.carried.items() if key.startswith(prefixes)})

    def with_history(self, key: str, rows: Array, steps: int) -> Array:
        """The rows, preceded by the `steps` rows before them."""
        earlier = self.carried.get(key, np.full((steps, *rows.shape[1:]), np.nan))
        joined = np.concatenate([earlier.reshape(steps, *rows.shape[1:]), rows])
        self.carried[key] = joined[len(rows) :].copy()
        return joined

    def lagged(self, key: str, rows: Array, steps: int = 1) -> Array:
        return self.with_history(key, rows, steps)[: len(rows)]

    def ffill(self, key: str, rows: Array) -> Array:
        """Replace each NaN by the latest known value."""
        joined = self._prepend_saved(key, rows, np.nan)
        latest = np.maximum.accumulate(np.where(np.isnan(joined), 0, _row_numbers(joined)))
        return self._save_last(key, np.take_along_axis(joined, latest, axis=0))

    def run_length(self, key: str, condition: Array, start: float = 0) -> Array:
        """For how many steps in a row the condition has been true.

        >>> Memory().run_length("wet", np.array([True, True, False, True])).tolist()
        [1.0, 2.0, 0.0, 1.0]
        """
        joined = self._prepend_saved(key, condition, start)
        numbers = _row_numbers(joined)
        false_at = np.where(joined > 0, -np.inf, numbers)
        false_at[0] = -joined[0]
        return self._save_last(key, numbers - np.maximum.accumulate(false_at))

    def within(self, key: str, happened: Array, steps: float | Array) -> Array:
        """Whether something happened in this step or the `steps` before."""
        return np.asarray(self.steps_since(key, happened) <= steps)

    def steps_since(self, key: str, happened: Array) -> Array:
        """How many steps ago something last happened, or NaN if it never has."""
        steps = self.run_length(key, ~happened, start=_NEVER)
        return np.where(steps < _NEVER, steps, np.nan)

    def latched(self, key: str, on: Array, off: Array) -> Array:
        """True from each `on` until the next `off`."""
        return np.asarray(self.ffill(key, np.where(on, 1, np.where(off, 0, np.nan))) == 1)

    def ewma(self, key: str, rows: Array, span: float, start: Array | float = 0) -> Array:
        """The exponentially weighted moving average over about `span` steps. The rows must have no NaN."""
        from scipy.linalg.lapack import dtbtrs  # slow to load, and not needed without a monitor

        # average[t] - (1 - weight) * average[t - 1] = weight * row[t] is a triangular system with two diagonals.
        # LAPACK solves it without the set-up that would be most of the work for a live batch of one step.
        weight = 1 / max(span, 1)
        joined = self._prepend_saved(key, weight * rows, start)
        diagonals = np.full((2, len(joined)), weight - 1, order="F")
        average, _ = dtbtrs(diagonals, joined.reshape(len(joined), -1), uplo="L", diag="U")
        return self._save_last(key, average.reshape(joined.shape))

    def ewma_of_known(
        self, key: str, values: Array, span: float, start: Array | float = 0, start_filled: Array | float = 0
    ) -> tuple[Array, Array]:
        """The `ewma` of the values that are not NaN, and the share of the span that they fill."""
        total = self.ewma(f"{key} total", np.nan_to_num(values), span, start * start_filled)
        filled = self.ewma(f"{key} filled", ~np.isnan(values), span, start_filled)
        return total / np.where(filled > 1e-100, filled, np.nan), filled

    def rolling(self, key: str, values: Array, steps: int, statistic: Literal["median", "min", "max"]) -> Array:
        """A statistic of the known values among the last `steps`."""
        if steps == 1:
            return values
        joined = self.with_history(key, values, steps - 1)
        if len(values) * steps > _MIN_VALUES_FOR_PANDAS:
            rolling = pd.DataFrame(joined).rolling(steps, min_periods=1)
            return rolling.aggregate(statistic).to_numpy()[steps - 1 :].reshape(values.shape)
        ranked = np.sort(sliding_window_view(joined, steps, axis=0))  # NaN goes last
        last = np.count_nonzero(~np.isnan(ranked), axis=-1, keepdims=True) - 1
        ranks = {"min": [0 * last], "max": [last], "median": [last // 2, (last + 1) // 2]}[statistic]
        return np.asarray(np.take_along_axis(ranked, np.concatenate(ranks, axis=-1), axis=-1).mean(axis=-1))

    def _prepend_saved(self, key: str, rows: Array, start: Array | float) -> Array:
        return np.concatenate([self.carried.get(key, np.full((1, *rows.shape[1:]), start, dtype=float)), rows])

    def _save_last(self, key: str, joined: Array) -> Array:
        self.carried[key] = joined[-1:].copy()
        return joined[1:]


def _row_numbers(rows: Array) -> Array:
    return np.arange(len(rows)).reshape(-1, *[1] * (rows.ndim - 1))
