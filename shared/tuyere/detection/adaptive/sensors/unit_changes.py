"""Finding the tags that arrive in another unit, for a batch of steps."""

from itertools import compress

import numpy as np

from tuyere.detection.adaptive.context import DetectorContext
from tuyere.detection.adaptive.sensors.profiles import SensorSet
from tuyere.detection.arithmetic import any_in_row, side_by_side
from tuyere.detection.inputs import StepBatch
from tuyere.models.modelfile import Array
from tuyere.plant.unit_changes import SHORT_STEP, TOLERANCE, TagStep, UnitChange, is_reference_tag, update_unit_changes

# A prefix of memory keys. A tag follows it.
UNIT_CHANGE_KEY = "unit of "


def find_unit_changes(context: DetectorContext, sensors: SensorSet, steps: StepBatch) -> Array:
    """Where each tag is in another unit."""
    memory = context.memory
    usual = sensors.arrays["usual"]
    noise = sensors.arrays["jump"]
    values = steps.means
    # A unit is often changed during a gap in the data.
    before = memory.lagged("before a change of unit", memory.ffill("last read", values))
    lows = np.fmin(steps.lows, values)
    highs = np.fmax(steps.highs, values)
    moved = np.fmax(highs - before, before - lows) > np.maximum(noise, 2 * TOLERANCE * np.abs(before))
    earlier = np.full_like(before, np.nan)
    if context.inputs.step > SHORT_STEP:
        earlier = memory.lagged("earlier than a change of unit", before)
        moved |= np.abs(values - earlier) > np.maximum(noise, 2 * TOLERANCE * np.abs(earlier))
    # The full test runs step by step and is slow, so it is given only the unusual values.
    unusual = moved | (np.isnan(before) & ~np.isnan(values))
    shares = sensors.suspect_shares
    unusual |= (shares * np.abs(values) > np.abs(usual)) | (np.abs(values) < shares * np.abs(usual))

    went_blank = np.isnan(values) & memory.within("read lately", ~np.isnan(values), 2)
    columns = context.inputs.columns
    saved = memory.pop_by_tag(UNIT_CHANGE_KEY, columns)
    changes = {tag: UnitChange(*change.tolist()) for tag, change in saved.items()}
    changed = np.zeros(values.shape, dtype=bool)
    if not (changes or np.count_nonzero(unusual)):
        return changed
    references = list(filter(is_reference_tag, columns))
    for row, any_unusual in enumerate(any_in_row(unusual).tolist()):
        if any_unusual or changes:
            tags = sorted({*references, *changes, *compress(columns, unusual[row].tolist())})
            now = values[row], lows[row], highs[row]
            table = side_by_side(*now, before[row], usual, noise, went_blank[row], earlier[row])
            readings = map(TagStep._make, table[[columns[tag] for tag in tags]].tolist())
            update_unit_changes(changes, dict(zip(tags, readings, strict=True)), context.inputs.step)
            changed[row, [columns[tag] for tag in changes]] = True
    memory.carried |= {UNIT_CHANGE_KEY + tag: np.array(change, dtype=float) for tag, change in changes.items()}
    return changed
