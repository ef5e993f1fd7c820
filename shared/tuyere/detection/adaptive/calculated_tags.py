"""The calculated tags that a monitor takes. They are computed after the sensor checks, so a bad input gives none."""

from collections.abc import Container
from math import ceil
from typing import Self

import numpy as np
from pydantic import BaseModel

from tuyere.detection.inputs import InputSpec
from tuyere.detection.memory import Memory
from tuyere.models.modelfile import Array
from tuyere.plant.calculator import Calculator


class CalculatedTags(BaseModel):
    """The formulas as they were in training. `usual` has each tag that is taken, with its median then."""

    calculator: Calculator
    usual: dict[str, float] = {}

    def select(self, names: Container[str]) -> Self | None:
        usual = {name: level for name, level in self.usual.items() if name in names}
        return type(self)(calculator=self.calculator.select(usual), usual=usual) if usual else None

    def calculate(self, memory: Memory, inputs: InputSpec, values: Array) -> dict[str, Array]:
        """Compute them for the next steps. `values` has a column for each input tag, and NaN off blast."""
        calculator = self.calculator
        rows = values[:, [inputs.columns[tag] for tag in calculator.sent]]
        earlier = ceil(calculator.look_back / inputs.step)
        if earlier:
            rows = memory.with_history("inputs of calculated tags", rows, earlier)
        times = np.arange(len(rows)) * inputs.window_spec.step_us
        calculated = calculator.calculate(times, dict(zip(calculator.sent, rows.T, strict=True)), inputs.step_s)
        return {name: calculated[name][earlier:] for name in calculator.formulas}
