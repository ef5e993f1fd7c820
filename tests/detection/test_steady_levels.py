import numpy as np
import pytest

from support import MINUTE
from tuyere.plant.blast import BLAST_TAGS
from tuyere.plant.tags import TAGS
from tuyere.plant.unit_changes import TagStep, suspect_share, update_unit_changes


def steady(value, usual):
    return TagStep(value, value, value, before=value, usual=usual)


@pytest.mark.parametrize("wind", [0.3, 1])
def test_no_change_of_unit_is_found_at_a_steady_level_that_the_monitor_skips(wind):
    usual = {name: sum(tag.usual) / 2 for name, tag in TAGS.items() if tag.usual}
    found = set()
    for tags in [*([name] for name in usual), BLAST_TAGS[1:]]:
        for ratio in np.geomspace(1e-4, 1e4, 100):
            step = {"blast_volume": steady(wind * usual["blast_volume"], usual["blast_volume"])}
            step |= {tag: steady(ratio * usual[tag], usual[tag]) for tag in tags}
            changes = {}
            update_unit_changes(changes, step, MINUTE)
            assert all(min(ratio, 1 / ratio) < suspect_share(tag) for tag in changes), (changes, ratio)
            found.update(changes)
    assert "blast_pressure" in found
