"""Which tags are coming in another unit, for a batch of steps."""

from itertools import compress

import numpy as np

from tuyere.detection.inputs import InputSpec, StepBatch
from tuyere.detection.memory import Memory
from tuyere.models.modelfile import Array
from tuyere.plant.unit_changes import NEAR_FACTOR, TOLERANCE, TagStep, UnitChange, is_reference_tag, update_unit_changes

# In memory, with a tag after it.
CHANGED_UNIT = "unit of "


def in_another_unit(memory: Memory, intake: InputSpec, steps: StepBatch, usual: Array, noise: Array) -> Array:
    """`noise` is the most that each tag usually moves in a step."""
    values = steps.means
    # A unit is often changed during a gap in the data.
    before = memory.lagged("before a change of unit", memory.ffill("last read", values))
    lows = np.fmin(steps.lows, values)
    highs = np.fmax(steps.highs, values)
    moved = np.fmax(highs - before, before - lows) > np.maximum(noise, 2 * TOLERANCE * np.abs(before))
    odd = moved | (np.isnan(before) & ~np.isnan(values))
    odd |= (np.abs(values) > NEAR_FACTOR * np.abs(usual)) | (NEAR_FACTOR * np.abs(values) < np.abs(usual))
    odd_rows = odd.any(axis=1).tolist()

    went_blank = np.isnan(values) & memory.within("read lately", ~np.isnan(values), 2)
    column = {tag: number for number, tag in enumerate(intake.tags)}
    kept = {tag: memory.carried.pop(CHANGED_UNIT + tag, None) for tag in column}
    changes = {tag: UnitChange(*change.tolist()) for tag, change in kept.items() if change is not None}
    witnesses = list(filter(is_reference_tag, column))
    step = intake.step
    table = np.stack(np.broadcast_arrays(values, lows, highs, before, usual, noise, went_blank), axis=-1)
    changed = np.zeros(values.shape, dtype=bool)
    for row, is_odd in enumerate(odd_rows):
        if is_odd or changes:
            tags = sorted({*witnesses, *changes, *compress(intake.tags, odd[row].tolist())})
            update_unit_changes(changes, {tag: TagStep(*table[row, column[tag]].tolist()) for tag in tags}, step)
            for tag in changes:
                changed[row, column[tag]] = True
    memory.carried |= {CHANGED_UNIT + tag: np.array(change, dtype=float) for tag, change in changes.items()}
    return changed
