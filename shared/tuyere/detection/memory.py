"""Running calculations that pick up where the last batch of steps left off."""

from typing import Annotated, Literal

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import BaseModel, PlainSerializer, PlainValidator
from scipy.linalg.lapack import dtbtrs

from tuyere.models.modelfile import Array

_Carried = Annotated[
    Array,
    PlainValidator(lambda values: np.asarray(values, dtype=float)),
    PlainSerializer(lambda values: values.tolist()),  # JSON's null stands for NaN both ways
]

# Below this many values a column, sorting each window is quicker than setting pandas up.
_WORTH_ROLLING = 5000
_NEVER = 1e9


class Memory(BaseModel):
    """Each method takes an array with a row a step, and keeps what it needs for the next under `name`.

    None looks ahead, and none depends on how the steps are split into batches. So neither does any calculation
    that is built from them and from row-by-row arithmetic. NaN means no value.
    """

    carried: dict[str, _Carried] = {}

    def subset(self, beginnings: tuple[str, ...]) -> "Memory":
        """A copy of what is kept under names that begin so."""
        return Memory(carried={name: kept.copy() for name, kept in self.carried.items() if name.startswith(beginnings)})

    def with_history(self, name: str, rows: Array, steps: int) -> Array:
        """The rows, preceded by the `steps` before them."""
        earlier = self.carried.get(name, np.full((steps, *rows.shape[1:]), np.nan))
        joined = np.concatenate([earlier.reshape(steps, *rows.shape[1:]), rows])
        self.carried[name] = joined[len(rows) :].copy()
        return joined

    def lagged(self, name: str, rows: Array, steps: int = 1) -> Array:
        return self.with_history(name, rows, steps)[: len(rows)]

    def ffill(self, name: str, rows: Array) -> Array:
        """The latest value that is not NaN."""
        joined = self._resume(name, rows, np.nan)
        latest = np.maximum.accumulate(np.where(np.isnan(joined), 0, _row_numbers(joined)))
        return self._pause(name, np.take_along_axis(joined, latest, axis=0))

    def run_length(self, name: str, holds: Array, start: float = 0) -> Array:
        """For how many steps in a row something has held.

        >>> Memory().run_length("wet", np.array([True, True, False, True])).tolist()
        [1.0, 2.0, 0.0, 1.0]
        """
        joined = self._resume(name, holds, start)
        numbers = _row_numbers(joined)
        broken_at = np.where(joined > 0, -np.inf, numbers)
        broken_at[0] = -joined[0]
        return self._pause(name, numbers - np.maximum.accumulate(broken_at))

    def within(self, name: str, happened: Array, steps: float | Array) -> Array:
        """Whether something happened in this step or the `steps` before."""
        recent: Array = self.steps_since(name, happened) <= steps
        return recent

    def steps_since(self, name: str, happened: Array) -> Array:
        """How many steps ago something last happened, or NaN if it never has."""
        steps = self.run_length(name, ~happened, start=_NEVER)
        return np.where(steps < _NEVER, steps, np.nan)

    def latched(self, name: str, on: Array, off: Array) -> Array:
        """True from each `on` until the next `off`."""
        state: Array = self.ffill(name, np.where(on, 1, np.where(off, 0, np.nan))) == 1
        return state

    def ewma(self, name: str, rows: Array, span: float, start: Array | float = 0) -> Array:
        """An exponential average over about `span` steps. The rows must have no NaN."""
        # Each average less a share of the one before is known, which is a triangular system with two diagonals.
        # LAPACK solves that with none of the set-up that would be most of the work for a live batch of one step.
        weight = 1 / max(span, 1)
        joined = self._resume(name, weight * rows, start)
        diagonals = np.full((2, len(joined)), weight - 1, order="F")
        average, _ = dtbtrs(diagonals, joined.reshape(len(joined), -1), uplo="L", diag="U")
        return self._pause(name, average.reshape(joined.shape))

    def ewma_of_known(
        self, name: str, values: Array, span: float, start: Array | float = 0, start_filled: Array | float = 0
    ) -> tuple[Array, Array]:
        """The exponential average of the known values, and how much of the span they fill."""
        total = self.ewma(f"{name} total", np.nan_to_num(values), span, start * start_filled)
        filled = self.ewma(f"{name} filled", ~np.isnan(values), span, start_filled)
        return total / np.where(filled > 1e-100, filled, np.nan), filled

    def rolling(self, name: str, values: Array, steps: int, statistic: Literal["median", "min", "max"]) -> Array:
        """A statistic of the known values among the last `steps`."""
        if steps == 1:
            return values
        joined = self.with_history(name, values, steps - 1)
        if len(values) * steps > _WORTH_ROLLING:
            rolling = pd.DataFrame(joined).rolling(steps, min_periods=1)
            return rolling.aggregate(statistic).to_numpy()[steps - 1 :].reshape(values.shape)
        ranked = np.sort(sliding_window_view(joined, steps, axis=0))  # NaN goes last
        last = np.count_nonzero(~np.isnan(ranked), axis=-1, keepdims=True) - 1
        places = {"min": [0 * last], "max": [last], "median": [last // 2, (last + 1) // 2]}[statistic]
        found: Array = np.take_along_axis(ranked, np.concatenate(places, axis=-1), axis=-1).mean(axis=-1)
        return found

    def _resume(self, name: str, rows: Array, start: Array | float) -> Array:
        return np.concatenate([self.carried.get(name, np.full((1, *rows.shape[1:]), start, dtype=float)), rows])

    def _pause(self, name: str, joined: Array) -> Array:
        self.carried[name] = joined[-1:].copy()
        return joined[1:]


def _row_numbers(rows: Array) -> Array:
    return np.arange(len(rows)).reshape(-1, *[1] * (rows.ndim - 1))
