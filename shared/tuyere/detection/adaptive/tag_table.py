"""A batch of readings by tag name."""

from collections.abc import Mapping, Sequence

import numpy as np

from tuyere.detection.arithmetic import take_columns
from tuyere.models.modelfile import Array
from tuyere.plant.formulas import FORMULAS
from tuyere.plant.tag_types import numbered


class TagLayout:
    """What the tables of one model have in common: each tag's column, and its median in training."""

    def __init__(self, usual: Mapping[str, float]) -> None:
        self.usual = usual
        self.columns = {tag: column for column, tag in enumerate(usual)}
        self.members = {family: numbered(family, usual) or [family] for family in ("top_temperature", "stockline")}
        self._selections: dict[tuple[str, ...], tuple[Array, Array]] = {}

    def select(self, tags: tuple[str, ...]) -> tuple[Array, Array]:
        """The columns of some tags, and the places among them of the tags that the plant lacks."""
        if tags not in self._selections:
            columns = np.array([self.columns.get(tag, -1) for tag in tags], int)
            self._selections[tags] = columns, np.flatnonzero(columns < 0)
        return self._selections[tags]


class TagTable:
    """Each tag's values in a batch. A tag that the plant lacks is all NaN, and so is whatever is calculated from it."""

    def __init__(self, layout: TagLayout, values: Array) -> None:
        self._layout = layout
        self._values = values

    def __len__(self) -> int:
        return len(self._values)

    def __contains__(self, tag: object) -> bool:
        return tag in self._layout.columns

    def __getitem__(self, tag: str) -> Array:
        column = self._layout.columns.get(tag)
        return np.full(len(self), np.nan) if column is None else self._values[:, column]

    def usual(self, tag: str) -> float:
        """The tag's median in training."""
        return self._layout.usual.get(tag, np.nan)

    def share(self, tag: str) -> Array:
        """The tag as a share of its usual level."""
        return self[tag] / (self.usual(tag) or np.nan)

    def members(self, family: str) -> list[str]:
        """The tags of the uptakes or the rods: the numbered ones, or else the one without a number."""
        return self._layout.members[family]

    def derive(self, tag: str) -> Array:
        """Compute a derived tag by its formula."""
        return np.asarray(FORMULAS[tag].compute({name: self[name] for name in FORMULAS[tag].parameters}))

    def stack(self, tags: Sequence[str]) -> Array:
        """A new array with a column for each of these tags."""
        columns, lacking = self._layout.select(tuple(tags))
        stacked = take_columns(self._values, columns)
        if len(lacking):
            stacked[:, lacking] = np.nan
        return stacked
