"""A batch of steps by tag name, and the gas law that ties a furnace's blast tags together."""

from collections.abc import Iterable, Mapping

import numpy as np

from tuyere.models.modelfile import Array
from tuyere.plant.formulas import ATMOSPHERE_KPA
from tuyere.plant.tag_types import numbered

# Ergun's law for a packed bed, between its laminar and turbulent ends.
FLOW_EXPONENT = 1.7


class Readings:
    """A tag that the plant lacks reads NaN throughout, and so does whatever is worked out from it."""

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
        share: Array = self[tag] / (self.usual(tag) or np.nan)
        return share

    def members(self, family: str) -> list[str]:
        """The uptakes or the rods: the numbered ones, or else the one without a number."""
        return numbered(family, self._columns) or [family]

    def stack(self, tags: Iterable[str]) -> Array:
        return np.column_stack([self[tag] for tag in tags])


def friction(blast_pressure: Array | float, top_pressure: Array | float) -> Array:
    """What grows with the flow to the power of 1.7: gas is compressible, so it is not the pressure drop itself."""
    return np.asarray((blast_pressure + ATMOSPHERE_KPA) ** 2 - (top_pressure + ATMOSPHERE_KPA) ** 2)


def pressure_behind(top_pressure: Array, friction: Array) -> Array:
    """The blast pressure that a friction gives, or with a negative one, the top pressure that it leaves."""
    pressure: Array = np.sqrt(np.maximum((top_pressure + ATMOSPHERE_KPA) ** 2 + friction, 0)) - ATMOSPHERE_KPA
    return pressure


def first_known(*choices: Array | float) -> Array:
    known = np.asarray(choices[0])
    for choice in choices[1:]:
        known = np.where(np.isnan(known), choice, known)
    return known


def mean_known(columns: Array) -> Array:
    """Each row's mean over its known values."""
    count = (~np.isnan(columns)).sum(axis=1)
    mean: Array = np.nansum(columns, axis=1) / np.where(count, count, np.nan)
    return mean


def log_ratio(a: Array, b: Array | float) -> Array:
    """ln(a/b), kept finite when either is at or under zero."""
    ratio: Array = np.log(np.maximum(a, 1e-9) / np.maximum(b, 1e-9))
    return np.clip(ratio, -5, 5)
