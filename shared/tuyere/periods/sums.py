"""What a figure is made of. The sums of shifts add up, so a week's rate is never a mean of its shifts' rates."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tuyere.periods.shift_hours import Amounts
from tuyere.plant.tags import MIN_SAMPLES_FOR_DEVIATION

# A figure that rests on less of its period neither meets nor misses a target, and is not ranked.
MIN_COVERAGE = 0.9


class Figure(NamedTuple):
    """`coverage` is the share of the period, up to now, on which the value rests."""

    value: float | None
    coverage: float

    @property
    def is_reliable(self) -> bool:
        return self.value is not None and self.coverage >= MIN_COVERAGE


@dataclass(frozen=True)
class ShiftSums:
    """A figure is its `amount` for each unit of `per`, or without that the amount itself.

    With `squares`, it is the standard deviation of `per` values. Its data covers `covered_s` of the `needed_s`.
    """

    amount: Amounts
    per: Amounts | None
    covered_s: Amounts
    needed_s: Amounts
    squares: Amounts | None = None

    @classmethod
    def unknown(cls, needed_s: Amounts) -> Self:
        none = np.zeros(len(needed_s))
        return cls(none, none, none, needed_s)

    def figures(self, groups: NDArray[np.intp], count: int) -> list[Figure]:
        """Return the figure of each group of shifts. `groups` has each shift's group, or -1 for none."""

        def total(by_shift: Amounts) -> Amounts:
            return np.bincount(groups + 1, by_shift, count + 1)[1:].astype(float)

        amount = total(self.amount)
        coverage = np.minimum(1, np.nan_to_num(divide(total(self.covered_s), total(self.needed_s))))
        if self.per is None:
            values = np.where((coverage > 0) | (amount > 0), amount, np.nan)
        elif self.squares is None:
            values = divide(amount, total(self.per))
        else:
            values = _deviation(total(self.per), amount, total(self.squares))
        return [
            Figure(None, 0) if np.isnan(value) else Figure(round(value, 6), round(share, 4))
            for value, share in zip(values.tolist(), coverage.tolist(), strict=True)
        ]


def divide(amounts: ArrayLike, divisors: Amounts) -> Amounts:
    """Divide, with NaN where the divisor is not above zero."""
    return np.asarray(np.divide(amounts, np.where(divisors > 0, divisors, np.nan)))


def _deviation(counts: Amounts, sums: Amounts, squares: Amounts) -> Amounts:
    variance = divide(squares - divide(sums**2, counts), counts - 1)
    return np.where(counts >= MIN_SAMPLES_FOR_DEVIATION, np.sqrt(np.maximum(variance, 0)), np.nan)
