"""The targets and the casts' specification in `plant.toml`."""

import pytest

from tuyere.errors import InputError
from tuyere.plant.config import load_plant
from tuyere.storage.furnaces import DataOrigin, FurnaceEntry


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "plant.toml").write_text(text)
        return load_plant(tmp_path / "plant.toml")

    return load


def test_a_furnace_has_the_plants_targets_with_its_own_changes(load):
    plant = load("""
        [targets]
        downtime = 2
        alarms_per_day = 3
        specification = { hot_metal_si = [0.2, 0.6], hot_metal_s = [0, 0.04] }
        [furnaces.bf1]
        [furnaces.bf2.targets]
        alarms_per_day = 0
        specification = { hot_metal_si = [0.3, 0.8] }
    """)
    first, second = (FurnaceEntry.of(plant, key, DataOrigin.PLANT, None).furnace.targets for key in ("bf1", "bf2"))
    assert first == plant.targets
    assert (second.downtime, second.alarms_per_day, second.index) == (2, 0, None)
    assert second.specification == {"hot_metal_si": (0.3, 0.8), "hot_metal_s": (0, 0.04)}


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("iron = 7000", "unknown key 'iron'"),
        ("downtime = -1", "downtime"),
        ("in_specification = 0.95", "in_specification"),
        ("in_specification = 95", "no specification"),
        ("specification = { hot_metal_si = 0.6 }", r"write it as \[low, high\]"),
        ("specification = { hot_metal_si = [0.6, 0.2] }", "the low end and then the high"),
        ("specification = { hot_metal_sii = [0.2, 0.6] }", "did you mean 'hot_metal_si'"),
        ("specification = { blast_volume = [1, 2] }", "not an analysis"),
        ("specification = { hot_metal_s = [10, 40] }", "give it in %"),
        ("tolerance = { silicon = 0.1 }", "not a known tag"),
    ],
)
def test_bad_targets_are_refused(load, line, why):
    with pytest.raises(InputError, match=why):
        load(f"[targets]\n{line}")
