"""Finding the analyses of casts among a step's records and readings."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from math import isnan

import numpy as np

from tuyere.durations import DAY, HOUR, step_end
from tuyere.hearth.band import HEARTH_TAGS
from tuyere.hearth.casts import MAX_SAMPLES_PER_HOUR, Analysis
from tuyere.messages.record_blocks import RecordBlock
from tuyere.messages.schemas import Record

_READING_AS_SAMPLE = HOUR / MAX_SAMPLES_PER_HOUR


def analyses_by_row(records: Mapping[int, RecordBlock]) -> dict[int, list[Analysis]]:
    """Return the analyses of casts among the records of some steps, for the steps that have any."""
    found: dict[int, list[Analysis]] = {}
    if not records:
        return found
    block = RecordBlock.join(list(records.values()))
    rows = np.repeat(list(records), list(map(len, records.values())))
    is_wanted = block.by_row(_is_of_casts)
    block = block.take(is_wanted)
    cells = zip(rows[is_wanted].tolist(), block.datetimes(), block.numbers.tolist(), block.values.tolist(), strict=True)
    for row, time, number, value in cells:
        record = block.templates[number]
        values = record.values if isnan(value) else dict.fromkeys(record.values, value)
        found.setdefault(row, []).append((time, record.id, values))
    return found


def cast_analyses(end: datetime, recorded: Iterable[Analysis], means: Mapping[str, float]) -> list[Analysis]:
    """Return a step's analyses of the last day, and one for each tag that came as a reading."""
    oldest = end - DAY
    analyses = [analysis for analysis in recorded if analysis[0] >= oldest]
    for tag, mean in means.items():
        if not isnan(mean):
            analyses.append((step_end(end, _READING_AS_SAMPLE), tag, {tag: mean}))
    return analyses


def _is_of_casts(record: Record) -> bool:
    """An analysis without values withdraws an earlier one."""
    return record.type == "lab" and not (record.values and record.values.keys().isdisjoint(HEARTH_TAGS))
