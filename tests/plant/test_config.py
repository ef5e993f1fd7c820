import pytest

from support import ROOT
from tuyere.errors import InputError
from tuyere.plant.config import load_plant
from tuyere.plant.tag_types import Better


def test_the_example_config():
    plant = load_plant(ROOT / "examples/plant.toml")
    key, furnace = plant.furnace("BF1")
    assert (key, furnace.constants.tuyeres, furnace.columns["炉顶压力"].tag) == ("bf1", 32, "top_pressure")
    assert (plant.tag("stave_temperature").unit, plant.tag("stave_temperature").high) == ("°C", 500)
    assert (plant.tag("hot_metal_v").unit, plant.tag("hot_metal_v").better) == ("%", Better.NEITHER)
    with pytest.raises(InputError, match="choose with --furnace: bf1, bf2"):
        plant.furnace()
    with pytest.raises(InputError, match="no furnace 'bf-2'; did you mean 'bf2'"):
        plant.furnace("bf-2")


def test_a_config_saved_by_notepad(tmp_path):
    (tmp_path / "plant.toml").write_bytes(b'\xef\xbb\xbftime_zone = "europe/berlin"\r\n[furnaces.A]\r\n')
    plant = load_plant(tmp_path / "plant.toml")
    assert (plant.time_zone, plant.furnace()[0]) == ("Europe/Berlin", "a")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('timezone = "UTC"', "unknown key 'timezone'; did you mean 'time_zone'"),
        ("[furnace.a]", "did you mean 'furnaces'"),
        ("[furnaces.a]\ntuyers = 30", "furnaces.a: unknown key 'tuyers'; did you mean 'tuyeres'"),
        ('[furnaces.a.columns]\nP = {tag = "top_pressure", units = "bar"}', "did you mean 'unit'"),
        ('[furnaces.a.columns]\nP = "top_presure"', "columns.P: .* did you mean 'top_pressure'"),
        ('[furnaces.a.columns]\nP = {tag = "top_pressure", unit = "m"}', "columns.P: cannot convert 'm' to kPa"),
        ("[furnaces.a]\ntuyeres = -1", "furnaces.a.tuyeres: .*greater than 0"),
        ("[furnaces.a]\nvolume_m3 = nan", "furnaces.a.volume_m3: .*finite"),
        ("[furnaces.a]\n[furnaces.A]", "differ only in letter case"),
        ('[furnaces."no 1"]', "'no 1' is not a furnace id"),
        ('time_zone = "Asia/Shangai"', "did you mean 'Asia/Shanghai'"),
        ('[tags.hot_metal_sii]\nbetter = "lower"', "did you mean 'hot_metal_si'"),
        ('[tags.top_pressure]\nunit = "bar"', "always in kPa"),
        ("[tags.top_pressure]\nlow = 900", r"low \(900\) must be under high"),
        ('[tags.top_co]\nbetter = "up"', "tags.top_co.better: .*'higher'"),
        ('time_zone = "UTC+8"', "not an offset"),
        ("[furnaces.a]\nhot_metal_temperature_band = 1500", r"furnaces.a.hot_metal_temperature_band: .*\[low, high\]"),
        ("[furnaces.a]\nhot_metal_temperature_band = [1540, 1470]", "the low end and then the high"),
        ("[furnaces.a]\nhot_metal_si_band = [25, 70]", "hot_metal_si_band: .*from 0.001 to 6 %"),
        ("time_zone = ", "not valid TOML.*"),
        ("a = " + "[" * 5000, "not valid TOML"),
    ],
    ids=range(21),
)
def test_a_bad_config_names_the_place_and_the_cure(tmp_path, text, message):
    (tmp_path / "plant.toml").write_text(text)
    with pytest.raises(InputError, match=f"plant.toml.*{message}"):
        load_plant(tmp_path / "plant.toml")
