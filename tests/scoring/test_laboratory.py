"""The level of the casts in a batch of hours, against a plain look at what was known in each."""

import numpy as np
import pytest

from support import HOUR, MINUTE, START
from tuyere.durations import to_microseconds
from tuyere.hearth.band import TEMPERATURE
from tuyere.hearth.casts import CastSample, level_of, thin_out
from tuyere.hearth.parameters import HearthParameters
from tuyere.messages.record_blocks import RecordBlock
from tuyere.messages.schemas import Record
from tuyere.plant.tags import LAB_AGE_LIMIT
from tuyere.scoring.columns import NEVER
from tuyere.scoring.laboratory import Laboratory, LabSamples
from tuyere.streams.window_records import records_of_type

HOURS = 200


def random_samples(random, row):
    """Mostly a cast or two in time. Now and then a burst of them, or one that is late or corrects another."""
    count = random.choice([1, 2, 20], p=[0.5, 0.48, 0.02])
    minutes = random.integers(0, 60 if random.random() < 0.95 else 300, count)
    times = sorted({START + row * HOUR - int(minute) // 3 * 3 * MINUTE for minute in minutes})
    return [Record(type="lab", furnace="a", time=time, values={TEMPERATURE: random.integers(8)}) for time in times]


@pytest.mark.parametrize("seed", range(5))
def test_each_hour_has_the_level_of_the_casts_that_were_known_by_then(seed):
    random = np.random.default_rng(seed)
    new = {row: random_samples(random, row) for row in range(HOURS)}
    known = {}
    expected = []
    for samples in new.values():
        known |= {each.time: CastSample(each.time, each.id, each.values[TEMPERATURE]) for each in samples}
        recent = [cast for cast in sorted(known.values()) if cast.time >= max(known) - LAB_AGE_LIMIT]
        expected.append(level_of(thin_out(recent), HearthParameters()))

    ends = np.array([to_microseconds(START + row * HOUR) for row in new])
    samples, rows = records_of_type({row: RecordBlock.of(own) for row, own in new.items()}, "lab")
    columns = Laboratory(LabSamples(), samples, rows, ends.item(0)).at(ends, np.full(HOURS, NEVER), np.arange(HOURS))
    assert columns[TEMPERATURE].level.tolist() == expected
