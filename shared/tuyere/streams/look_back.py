"""Running a `Calculator` on one batch of rows after another."""

from collections.abc import Mapping
from datetime import timedelta

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel, Field

from tuyere.plant.calculator import Calculator
from tuyere.plant.trailing import Floats
from tuyere.streams.state import BoolArray, FloatArray, FloatArrays, IntArray


class LookBack(BaseModel):
    """The last rows of a calculator's inputs, to be saved in a step's state. It is empty if no formula looks back."""

    times: IntArray = Field(default_factory=lambda: np.empty(0, np.int64))
    seconds: FloatArray = Field(default_factory=lambda: np.empty(0))
    off_blast: BoolArray = Field(default_factory=lambda: np.empty(0, bool))
    columns: FloatArrays = {}

    def calculate(
        self,
        calculator: Calculator,
        times: NDArray[np.int64],
        columns: Mapping[str, Floats],
        seconds: ArrayLike,
        off_blast: ArrayLike = False,
    ) -> dict[str, Floats]:
        """Do `Calculator.calculate` on the next rows. The results are the same however the rows are batched.

        The calculator may change between calls. An input that is new has no earlier values.
        """
        kept = int(self.times.searchsorted(times[0])) if len(times) else len(self.times)
        none = np.full(max(kept, len(times)), np.nan)
        columns = {
            tag: np.append(self.columns.get(tag, none)[:kept], columns.get(tag, none)[: len(times)])
            for tag in calculator.sent
        }
        seconds = np.append(self.seconds[:kept], np.broadcast_to(seconds, times.shape))
        off_blast = np.append(self.off_blast[:kept], np.broadcast_to(off_blast, times.shape))
        times = np.append(self.times[:kept], times)
        calculated = calculator.calculate(times, columns, seconds, off_blast)

        first = _first_needed(times, calculator.look_back)
        self.times = times[first:]
        self.seconds = seconds[first:]
        self.off_blast = off_blast[first:]
        self.columns = {tag: values[first:] for tag, values in columns.items() if calculator.look_back}
        return {name: values[kept:] for name, values in calculated.items()}


def _first_needed(times: NDArray[np.int64], look_back: timedelta) -> int:
    if not (look_back and len(times)):
        return len(times)
    return max(0, int(times.searchsorted(times[-1] - look_back // timedelta.resolution)) - 1)
