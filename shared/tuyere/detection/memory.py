"""Running calculations (lags, averages, latches) that continue from one batch of steps to the next."""

from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache

import numpy as np
import pandas as pd
from pydantic import BaseModel

from tuyere.detection.arithmetic import median_known
from tuyere.models.modelfile import Array
from tuyere.streams.state import FloatArrays

# Sorting each window is quicker than pandas' rolling median if the windows are short, or if they are few.
_MAX_STEPS_TO_SORT = 32
_MAX_VALUES_TO_SORT = 100_000
_NEVER = 1e9
# An average of zeros fades into subnormal numbers, with which processors are many times slower. This stands in for 0.
NEARLY_ZERO = 1e-100


class Memory(BaseModel):
    """The saved state of a model's running calculations.

    Each method takes an array with one row per step, and saves what the next batch needs under `key`. Keys are part of
    the saved state: renaming one restarts its calculation after an upgrade. NaN means no value. What a method
    returns may also be what it saves, and must not be changed.

    No method looks ahead, or depends on how the steps are split into batches. So the same is true of any calculation
    that is built from these methods and row-by-row arithmetic.
    """

    carried: FloatArrays = {}

    def subset(self, prefixes: tuple[str, ...]) -> "Memory":
        """A copy with only the keys that start with one of the prefixes."""
        return Memory(carried={key: saved.copy() for key, saved in self.carried.items() if key.startswith(prefixes)})

    @contextmanager
    def by_tag(self, keys: Sequence[str], tags: Sequence[str]) -> Iterator["Memory"]:
        """A memory for calculations with a column per tag, in which each column is saved under "<key> <tag>".

        Another model can then inherit a tag's part, whichever other tags it has. Each key may save only one step.
        A tag that has nothing saved, while another has, starts from NaN.
        """
        joined = Memory.model_construct(carried={})
        for key in keys:
            columns = [self.carried.get(f"{key} {tag}") for tag in tags]
            if any(column is not None for column in columns):
                joined.carried[key] = np.array([[np.nan if column is None else column[0] for column in columns]])
        yield joined
        for key in keys:
            self.carried.update(zip([f"{key} {tag}" for tag in tags], joined.carried[key].T, strict=True))

    def pop_by_tag(self, prefix: str, tags: Container[str]) -> dict[str, Array]:
        """Remove and return what is saved under the prefix followed by one of the tags."""
        found = [key[len(prefix) :] for key in self.carried if key.startswith(prefix)]
        return {tag: self.carried.pop(prefix + tag) for tag in found if tag in tags}

    def with_history(self, key: str, rows: Array, steps: int) -> Array:
        """The rows, preceded by the `steps` rows before them."""
        shape = steps, *rows.shape[1:]
        earlier = self.carried[key].reshape(shape) if key in self.carried else np.full(shape, np.nan)
        joined = np.asfortranarray(np.concatenate([earlier, rows]))
        self.carried[key] = joined[len(rows) :].copy("F")
        return joined

    def lagged(self, key: str, rows: Array, steps: int = 1) -> Array:
        return self.with_history(key, rows, steps)[: len(rows)]

    def recent(self, key: str, rows: Array, steps: int) -> Array:
        """The last `steps` values at each step, along a new last axis."""
        if steps == 1:
            return rows[..., None]
        return _sliding_windows(self.with_history(key, rows, steps - 1), steps)

    def rolling_median(self, key: str, rows: Array, steps: int) -> Array:
        """The median of the known values among the last `steps`."""
        if steps == 1:
            return rows
        joined = self.with_history(key, rows, steps - 1)
        windows = _sliding_windows(joined, steps)
        if windows.size <= _MAX_VALUES_TO_SORT:
            return median_known(windows)
        if steps <= _MAX_STEPS_TO_SORT:
            parts = np.array_split(windows, windows.size // _MAX_VALUES_TO_SORT + 1)
            return np.concatenate([median_known(part) for part in parts])
        medians = pd.DataFrame(joined).rolling(steps, min_periods=1).median()
        return medians.to_numpy()[steps - 1 :].reshape(rows.shape)

    def ffill(self, key: str, rows: Array) -> Array:
        """Replace each NaN by the latest known value."""
        if len(rows) > 1:
            rows = _filled_within(rows)
        return self._save_last(key, np.where(np.isnan(rows), self.carried.get(key, np.nan), rows))

    def run_length(self, key: str, condition: Array, start: float = 0) -> Array:
        """For how many steps in a row the condition has been true.

        >>> Memory().run_length("wet", np.array([True, True, False, True])).tolist()
        [1.0, 2.0, 0.0, 1.0]
        """
        numbers = _row_numbers(len(condition), condition.ndim)
        false_at = np.where(condition, -self.carried.get(key, float(start)), numbers)
        if len(condition) > 1:
            # Only a run that begins within the batch does not go back to the saved one.
            columns = _columns_that_turn_true(condition)
            table = false_at.reshape(len(condition), -1)
            table[:, columns] = np.maximum.accumulate(table[:, columns])
            false_at = table.reshape(condition.shape)
        return self._save_last(key, numbers - false_at)

    def within(self, key: str, happened: Array, steps: float | Array) -> Array:
        """Whether something happened in this step or the `steps` before."""
        return self.run_length(key, ~happened, _NEVER) <= steps

    def steps_since(self, key: str, happened: Array) -> Array:
        """How many steps ago something last happened, or NaN if it never has."""
        steps = self.run_length(key, ~happened, _NEVER)
        return np.where(steps < _NEVER, steps, np.nan)

    def latched(self, key: str, on: Array, off: Array) -> Array:
        """True from each `on` until the next `off`."""
        switched = np.where(on | off, on, np.nan)
        return np.asarray(self.ffill(key, switched) == 1)

    def ewma(self, key: str, rows: Array, span: float, start: Array | float = 0) -> Array:
        """The exponentially weighted moving average over about `span` steps. The rows must have no NaN."""
        weight = 1 / max(span, 1)
        averages = np.multiply(rows, weight, order="F")
        averages[:1] += (1 - weight) * self.carried.get(key, start)
        return self._save_last(key, _decayed_sums(averages, 1 - weight) if len(rows) > 1 else averages)

    def ewma_of_known(
        self, key: str, values: Array, span: float, start: Array | float = 0, start_filled: Array | float = 0
    ) -> tuple[Array, Array]:
        """The `ewma` of the values that are not NaN, and the share of the span that they fill."""
        known = ~np.isnan(values)
        total = self.ewma(f"{key} total", np.where(known, values, 0.0), span, start * start_filled)
        filled = self.ewma(f"{key} filled", known.astype(float), span, start_filled)
        return total / np.where(filled > 1e-100, filled, np.nan), filled

    def _save_last(self, key: str, rows: Array) -> Array:
        self.carried[key] = rows if len(rows) == 1 else rows[-1:].copy()
        return rows


def _decayed_sums(rows: Array, decay: float) -> Array:
    """Solve sums[t] - decay * sums[t - 1] = rows[t], which is a triangular system with two diagonals."""
    from scipy.linalg.lapack import dtbtrs  # slow to load, and not needed without a monitor

    sums, _ = dtbtrs(np.full((2, len(rows)), -decay, order="F"), rows, uplo="L", diag="U", overwrite_b=True)
    return np.asarray(sums)


def _filled_within(rows: Array) -> Array:
    """Replace each NaN by the latest known value among these rows, if there is one."""
    table = np.array(rows, float, order="F").reshape(len(rows), -1)
    columns = _columns_that_turn_true(np.isnan(table))
    values = table.T[columns]
    is_kept = ~np.isnan(values)
    is_kept[:, 0] = True  # so that no column is filled from the one before
    latest = np.maximum.accumulate(np.arange(values.size) * is_kept.ravel())
    table.T[columns] = values.take(latest).reshape(values.shape)
    return table.reshape(rows.shape)


def _columns_that_turn_true(marks: Array) -> Array:
    table = marks.reshape(len(marks), -1)
    return np.flatnonzero(np.logical_or.reduce(table[1:] > table[:-1]))


def _sliding_windows(rows: Array, steps: int) -> Array:
    """What NumPy's `sliding_window_view` gives for the first axis, without its slow checks."""
    rows = np.asfortranarray(rows)
    shape = len(rows) - steps + 1, *rows.shape[1:], steps
    return np.ndarray(shape, rows.dtype, rows, strides=(*rows.strides, rows.strides[0]))


@lru_cache(4)
def _row_numbers(count: int, dimensions: int) -> Array:
    """The numbers from 1, down the first axis."""
    return np.arange(1.0, count + 1).reshape(-1, *[1] * (dimensions - 1))
