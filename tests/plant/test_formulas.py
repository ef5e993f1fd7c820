import json
import math
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import ROOT, START
from tuyere.errors import InputError
from tuyere.messages.blocks import Block
from tuyere.messages.schemas import Readings
from tuyere.plant import formulas
from tuyere.plant.blast import BlastGauge
from tuyere.plant.formulas import FORMULAS, Constants, derive
from tuyere.plant.tags import TAGS, known_tag
from tuyere.plant.units import conversion

LARGE = Constants(tuyeres=38, tuyere_area_m2=0.485)
BLOWING = {
    "blast_volume": 7829,
    "oxygen_flow": 33815,
    "blast_temperature": 1198,
    "blast_pressure": 385,
    "top_pressure": 240,
}


def test_a_worked_example():
    derived = derive(BLOWING, LARGE)
    assert derived["blast_velocity"] == pytest.approx(323.6, abs=0.05)
    assert derived["blast_kinetic_energy"] == pytest.approx(251.0, abs=0.05)
    assert derived["oxygen_enrichment"] == pytest.approx(5.31, abs=0.005)
    assert derived["permeability"] == pytest.approx(53.99, abs=0.005)


def test_production_and_cooling():
    hour = {"iron_charged": 378, "coke_charged": 140, "coal_injection": 60, "blast_volume": 6000}
    water = {"soft_water_flow": 4000, "soft_water_inlet_temperature": 38, "soft_water_outlet_temperature": 43}
    derived = derive(hour | water, Constants())
    assert derived["theoretical_iron"] == pytest.approx(398.8)
    assert [round(derived[tag]) for tag in ("coke_rate", "coal_rate", "blast_per_ton")] == [351, 150, 903]
    assert derived["heat_load"] == pytest.approx(83_740)


def test_the_plants_own_value_wins_and_is_built_on():
    derived = derive(BLOWING | {"pressure_drop": 100}, LARGE)
    assert (derived["pressure_drop"], derived["permeability"]) == (100, 78.29)


def test_what_needs_an_unset_constant_is_absent():
    assert "blast_velocity" not in derive(BLOWING, Constants())


def test_off_blast_there_are_no_ratios():
    assert derive(BLOWING, LARGE, off_blast=True).keys() - BLOWING.keys() == {"pressure_drop"}


def test_a_zero_divisor_gives_no_value():
    assert "gas_utilisation" not in derive({"top_co": 0, "top_co2": 0}, LARGE)


@given(st.dictionaries(st.sampled_from(sorted(TAGS)), st.floats(-1e30, 1e30), min_size=20))
def test_any_readings_give_only_finite_tags(measured):
    derived = derive(measured, LARGE)
    assert derived.items() >= measured.items()
    assert derived.keys() <= TAGS.keys()
    assert all(map(math.isfinite, derived.values()))


@pytest.mark.parametrize("formula", FORMULAS.values(), ids=FORMULAS)
def test_a_formula_has_known_inputs_and_gives_the_same_on_arrays_as_on_numbers(formula):
    later = list(FORMULAS)[list(FORMULAS).index(formula.tag.name) :]
    inputs = formula.inputs(["top_temperature_1", "top_temperature_2"])
    assert all(known_tag(tag) and tag not in later for tag in inputs)
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({tag: np.mean(known_tag(tag).usual) * rng.uniform(0.98, 1.02, 5) for tag in inputs})
    constants = LARGE.model_dump() | {"volume_m3": 5000, "hearth_diameter_m": 14}
    at_once = formula.compute({tag: rows[tag].to_numpy() for tag in inputs} | constants)
    assert list(at_once) == pytest.approx([formula.compute(row | constants) for row in rows.to_dict("records")])


NEW_FORMULA = """

@formula("Hydrogen share", "%", 0, 50, Better.LOWER)
def hydrogen_share(top_h2: Values, top_co: Values, top_co2: Values) -> Values:
    return 100 * top_h2 / (top_h2 + top_co + top_co2)
"""


def test_one_edit_adds_a_tag_that_is_listed_trended_and_used_by_the_status_index(tmp_path):
    plant = shutil.copytree(Path(formulas.__file__).parent, tmp_path / "tuyere/plant")
    with (plant / "formulas.py").open("a", encoding="utf-8") as file:
        file.write(NEW_FORMULA)
    # `tuyere` is a namespace package, so the edited copy of `plant` takes the place of the real one.
    path = [tmp_path, ROOT / "tests", ROOT / "shared", ROOT / "services", ROOT / "migrations"]
    printed = subprocess.check_output(
        [sys.executable, "-c", "from plant.use_new_formula import main; main()"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, path))},
    )
    found = json.loads(printed)
    [tag] = [tag for tag in found["tags"] if tag["name"] == "hydrogen_share"]
    assert (tag["label"], tag["unit"], tag["derived"]) == ("Hydrogen share", "%", True)
    assert found["means"] == [10]
    assert "hydrogen_share" in found["parameters"]


@pytest.mark.parametrize(
    ("value", "logged", "kept", "expected"),
    [
        (312_000, "Nm3/h", "Nm³/min", 5200),
        (0.41, "MPa", "kPa", 410),
        (4, "bar(g)", "kPa", 400),
        (212, "°F", "°C", 100),
        (5, "℃", "°C", 5),
    ],
)
def test_units(value, logged, kept, expected):
    scale, offset = conversion(logged, kept)
    assert value * scale + offset == pytest.approx(expected)


def test_a_wrong_unit_names_the_right_ones():
    with pytest.raises(InputError, match=r"'t/h' to kPa.*bar"):
        conversion("t/h", "kPa")


def test_the_usual_level_ignores_stoppages_and_the_flow_meter_comes_first():
    gauge = BlastGauge.learn(pd.DataFrame({"blast_volume": [0] * 70 + [5000] * 30, "blast_pressure": 400}))
    assert gauge.usual == {"blast_volume": 5000, "blast_pressure": 400}
    assert gauge.off_blast({"blast_volume": 999, "blast_pressure": 100})
    assert not gauge.off_blast({"blast_volume": 0, "blast_pressure": 400})
    assert not gauge.off_blast({"blast_volume": 1001, "blast_pressure": 0})


def is_dead_link(values):
    return Block.from_readings(Readings(furnace="a", time=START, values=values)).dead_link_rows().item()


def test_only_a_whole_row_of_zeros_is_a_dead_link():
    assert is_dead_link(dict.fromkeys(BLOWING, 0.0))
    assert not is_dead_link(dict.fromkeys(BLOWING, 0.0) | {"blast_temperature": 600})
    assert not is_dead_link({"oxygen_flow": 0, "oxygen_enrichment": 0, "coal_injection": 0})
