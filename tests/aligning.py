"""Running the alignment on windows that a test writes by hand."""

import numpy as np
import pandas as pd

from support import HOUR, START
from tuyere.durations import to_microseconds
from tuyere.messages.record_blocks import RecordBlock
from tuyere.scoring.hourly import AlignmentState
from tuyere.streams.windows import Windows


def hourly_windows(means, records=()):
    """Return whole hours from `START` on, given each one's means and records."""
    table = pd.DataFrame(means)
    windows = Windows.blank(tuple(table.columns), np.array([to_microseconds(START + n * HOUR) for n in table.index]))
    windows.means[:] = table
    windows.minutes[:] = 60
    windows.records.update(enumerate(map(RecordBlock.of, records)))
    windows.sampled.update({row: {} for row in windows.records})
    return windows


def align(alignment, windows, size=None):
    """Return each window's hour, aligning `size` of them at a time."""
    state = AlignmentState()
    size = size or len(windows)
    batches = [alignment.align(state, windows[start : start + size])[0] for start in range(0, len(windows), size)]
    return [hour for hours in batches for hour in hours.pick(range(len(hours)))]
