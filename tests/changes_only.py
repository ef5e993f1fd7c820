"""What a historian with a deadband exports."""

import numpy as np

from tuyere.plant.config import Plant
from tuyere.plant.tag_types import Kind


def changes_only(rows, deadband):
    """Keep a reading only if it has changed by more than `deadband`, as a share of its median."""
    kept = rows.copy()
    for tag in (tag for tag in rows if deadband and Plant().tag(tag).kind is Kind.READING):
        band = deadband * abs(rows[tag].median())
        last = np.inf
        column = []
        for value in rows[tag].tolist():
            moved = abs(value - last) > band
            last = value if moved else last
            column.append(value if moved else np.nan)
        kept[tag] = column
    return kept.dropna(how="all")
