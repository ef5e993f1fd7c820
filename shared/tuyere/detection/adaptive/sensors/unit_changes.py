"""Finding the tags that arrive in another unit, for a batch of steps."""

from itertools import compress

import numpy as np

from tuyere.detection.adaptive.context import DetectorContext
from tuyere.detection.inputs import StepBatch
from tuyere.models.modelfile import Array
from tuyere.plant.unit_changes import NEAR_FACTOR, TOLERANCE, TagStep, UnitChange, is_reference_tag, update_unit_changes

# A prefix of memory keys. A tag follows it.
UNIT_CHANGE_KEY = "unit of "


def find_unit_changes(context: DetectorContext, steps: StepBatch, usual: Array, noise: Array) -> Array:
    """Where each tag is in another unit. `noise` is the most that each tag usually moves in a step."""
    memory = context.memory
    values = steps.means
    # A unit is often changed during a gap in the data.
    before = memory.lagged("before a change of unit", memory.ffill("last read", values))
    lows = np.fmin(steps.lows, values)
    highs = np.fmax(steps.highs, values)
    moved = np.fmax(highs - before, before - lows) > np.maximum(noise, 2 * TOLERANCE * np.abs(before))
    # The full test runs step by step and is slow, so it is given only the unusual values.
    unusual = moved | (np.isnan(before) & ~np.isnan(values))
    unusual |= (np.abs(values) > NEAR_FACTOR * np.abs(usual)) | (NEAR_FACTOR * np.abs(values) < np.abs(usual))

    went_blank = np.isnan(values) & memory.within("read lately", ~np.isnan(values), 2)
    columns = {tag: column for column, tag in enumerate(context.inputs.tags)}
    saved = {tag: memory.carried.pop(UNIT_CHANGE_KEY + tag, None) for tag in columns}
    changes = {tag: UnitChange(*change.tolist()) for tag, change in saved.items() if change is not None}
    references = list(filter(is_reference_tag, columns))
    step = context.inputs.step
    table = np.stack(np.broadcast_arrays(values, lows, highs, before, usual, noise, went_blank), axis=-1)
    changed = np.zeros(values.shape, dtype=bool)
    for row, any_unusual in enumerate(unusual.any(axis=1).tolist()):
        if any_unusual or changes:
            tags = sorted({*references, *changes, *compress(columns, unusual[row].tolist())})
            update_unit_changes(changes, {tag: TagStep(*table[row, columns[tag]].tolist()) for tag in tags}, step)
            for tag in changes:
                changed[row, columns[tag]] = True
    memory.carried |= {UNIT_CHANGE_KEY + tag: np.array(change, dtype=float) for tag, change in changes.items()}
    return changed
