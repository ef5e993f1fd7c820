"""Limits in `plant.toml`."""

import pytest

from tuyere.errors import InputError
from tuyere.plant.config import load_plant
from tuyere.storage.furnaces import DataOrigin, FurnaceEntry


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "plant.toml").write_text(text, encoding="utf-8")
        return load_plant(tmp_path / "plant.toml")

    return load


def limits_of(plant, furnace="bf1"):
    return {limit.name: limit for limit in FurnaceEntry.of(plant, furnace, DataOrigin.PLANT, None).limits}


def test_a_furnace_changes_adds_and_leaves_out_limits(load):
    plant = load("""
        limits.top_hot = { tag = "top_temperature", above = 350, priority = "high", action = "Spray" }
        furnaces.bf1 = {}
        furnaces.bf2.limits.top_hot.above = 300
        furnaces.bf3.limits.top_hot.enabled = false
        furnaces.bf3.limits."硅低" = { tag = "hot_metal_si", below = 0.2 }
    """)
    first, second = (limits_of(plant, key)["top_hot"] for key in ("bf1", "bf2"))
    assert (first.value, first.deadband, first.unit) == (350, 3.5, "°C")
    assert (second.value, second.deadband, second.priority, second.action) == (300, 3, "high", "Spray")
    assert list(limits_of(plant, "bf3")) == ["硅低"]


@pytest.mark.parametrize(
    ("settings", "delay_s", "when"),
    [
        ('tag = "top_temperature", above = 350', 30, "always"),
        ('tag = "blast_volume", below = 3000', 30, "on_blast"),
        ('tag = "top_pressure", below = 150', 30, "full_wind"),
        ('tag = "soft_water_flow", below = 3000', 30, "always"),
        ('tag = "resistance_index", above = 5', 30, "on_blast"),
        ('tag = "hot_metal_si", below = 0.2', 0, "always"),
        ('tag = "hot_metal_si", below = 0.2, forecast = true', 0, "on_blast"),
        ('tag = "index", below = -50', 0, "on_blast"),
    ],
)
def test_the_defaults_suit_the_tag(load, settings, delay_s, when):
    limit = limits_of(load(f"limits.x = {{ {settings} }}"))["x"]
    assert (limit.delay_s, limit.when, limit.priority) == (delay_s, when, "medium")


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("limits.x = { above = 1 }", "limits.x: it has no tag"),
        ('limits.x = { tag = "top_presure", above = 1 }', "limits.x: 'top_presure' is not a known tag.*top_pressure"),
        ('limits.x = { tag = "top_co" }', "give either above or below"),
        ('limits.x = { tag = "top_co", above = 30, below = 20 }', "make a second limit"),
        ('limits.x = { tag = "top_co", above = 60 }', "from 5 to 60 % are valid"),
        ('limits.x = { tag = "top_co", above = 30, deadband = 26 }', "no valid value would end the alarm"),
        ('limits.x = { tag = "top_co", above = 30, forecast = true }', "top_co has no forecast"),
        ('limits.x = { tag = "top_co", above = nan }', "limits.x.above: .*finite"),
        ('limits.x = { tag = "top_co", above = 30, delay = 5 }', "unknown key 'delay'.*delay_s"),
        ('limits.x = { tag = "rod_travel", above = 3 }', "only the monitor has rod_travel"),
        ('limits."a/b" = { tag = "top_co", above = 30 }', "no name for a limit"),
        ('limits.high = { tag = "top_co", above = 30 }\nfurnaces.a.limits.hihg.above = 9', "not under .limits.*high"),
        ('limits.x = { tag = "top_co", above = 30 }\nfurnaces.a.limits.x.above = 99', "furnaces.a.limits.x: only"),
        ("\n".join(f'limits.n{n} = {{ tag = "top_co", above = 30 }}' for n in range(201)), "over 200 limits"),
    ],
    ids=lambda text: text[:50],
)
def test_a_limit_that_could_not_work_is_refused(load, text, error):
    with pytest.raises(InputError, match=error):
        load(text)
