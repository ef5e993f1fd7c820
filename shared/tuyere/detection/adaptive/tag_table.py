"""A batch of readings by tag name, and arithmetic on values that may be unknown."""

from collections.abc import Iterable, Mapping

import numpy as np

from tuyere.models.modelfile import Array
from tuyere.plant.formulas import FORMULAS
from tuyere.plant.tag_types import numbered


class TagTable:
    """Each tag's values in a batch. A tag that the plant lacks is all NaN, and so is whatever is calculated from it."""

    def __init__(self, tags: list[str], values: Array, usual: Mapping[str, float]) -> None:
        self._columns: dict[str, Array] = dict(zip(tags, values.T, strict=True))
        self._usual = usual
        self._unknown: Array = np.full(len(values), np.nan)

    def __len__(self) -> int:
        return len(self._unknown)

    def __contains__(self, tag: object) -> bool:
        return tag in self._columns

    def __getitem__(self, tag: str) -> Array:
        return self._columns.get(tag, self._unknown)

    def usual(self, tag: str) -> float:
        """The tag's median in training."""
        return self._usual.get(tag, np.nan)

    def share(self, tag: str) -> Array:
        """The tag as a share of its usual level."""
        return np.asarray(self[tag] / (self.usual(tag) or np.nan))

    def members(self, family: str) -> list[str]:
        """The tags of the uptakes or the rods: the numbered ones, or else the one without a number."""
        return numbered(family, self._columns) or [family]

    def derive(self, tag: str) -> Array:
        """Compute a derived tag by its formula."""
        return np.asarray(FORMULAS[tag].compute({name: self[name] for name in FORMULAS[tag].parameters}))

    def stack(self, tags: Iterable[str]) -> Array:
        return np.column_stack([self[tag] for tag in tags])


def first_known(*choices: Array | float) -> Array:
    """For each element, the first choice that is not NaN."""
    known = np.asarray(choices[0])
    for choice in choices[1:]:
        known = np.where(np.isnan(known), choice, known)
    return known


def mean_known(columns: Array) -> Array:
    """Each row's mean over its known values."""
    count = (~np.isnan(columns)).sum(axis=1)
    return np.asarray(np.nansum(columns, axis=1) / np.where(count, count, np.nan))


def log_ratio(a: Array, b: Array | float) -> Array:
    """ln(a/b), kept finite when either is at or under zero."""
    return np.asarray(np.clip(np.log(np.maximum(a, 1e-9) / np.maximum(b, 1e-9)), -5, 5))
