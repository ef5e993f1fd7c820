"""Stops a unit from being converted twice, once a join or a saved file has dropped a frame's `attrs`."""

from collections import deque

import numpy as np
import pandas as pd

from tuyere.plant.config import Furnace, Plant
from tuyere.plant.tags import spelling_key
from tuyere.plant.units import Conversion, conversion

_returned_columns: deque[pd.Series] = deque(maxlen=64)


def same_name_conversions(plant: Plant, furnace: Furnace) -> dict[str, Conversion]:
    """Return the tags that the config converts from a column of the tag's own name, which `read`'s output has too."""
    return {
        column.tag: change
        for heading, column in furnace.columns.items()
        if spelling_key(heading) == spelling_key(column.tag)
        and column.unit
        and (change := conversion(column.unit, plant.tag(column.tag).unit)) != Conversion()
    }


def remember(column: pd.Series) -> None:
    """Keep a copy of a tag's converted values, by UTC time."""
    values = column.dropna()
    _returned_columns.append(values[~values.index.duplicated()].copy())


def undo_second_conversion(column: pd.Series, change: Conversion, *, is_one_table: bool) -> pd.Series:
    """Undo `change` wherever it was applied to the value that `read` returned for that tag and time."""
    before = (column - change.offset) / change.scale
    is_changed = (before.notna() & ~np.isclose(before, column)).to_numpy()
    is_twice = np.zeros(len(column), bool)
    for returned in _returned_columns:
        if returned.name == column.name:
            is_twice |= is_changed & np.isclose(before, returned.reindex(column.index), rtol=1e-9, atol=0)
    # The user may have filled or corrected the other values.
    if is_one_table and 2 * is_twice.sum() > is_changed.sum():
        return before
    return column.mask(is_twice, before)
