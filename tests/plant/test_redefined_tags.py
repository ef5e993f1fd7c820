"""A plant's own tag keeps its meaning when a later release comes to know its name."""

import pandas as pd
import pytest

from support import START
from tuyere.advice.fitting import fit_hearth
from tuyere.plant.config import Furnace, Plant
from tuyere.plant.formulas import Constants
from tuyere.plant.tag_types import Kind
from tuyere.scoring.fitting import is_status_input
from tuyere.storage.furnaces import DataOrigin, FurnaceEntry
from tuyere.storage.history.derived import derivable
from tuyere.tables import read_history

UNITS = {"production": "t/d", "blast_moisture": "%", "heat_load_1": "MW", "heat_load_2": "MW", "Slag rate": "t/h"}
PLANT = Plant.model_validate({"tags": {name: {"unit": unit} for name, unit in UNITS.items()}})
BLAST = {"blast_volume": 5000, "oxygen_flow": 18_000, "blast_temperature": 1200, "coal_injection": 45}


def read(row, plant):
    return read_history([pd.DataFrame(row, [START])], plant, Furnace()).values.iloc[0].to_dict()


@pytest.mark.parametrize("plant", [PLANT, FurnaceEntry.of(PLANT, "a", DataOrigin.PLANT, None).plant])
def test_it_keeps_its_unit_and_has_no_range(plant):
    assert (plant.tag("production").unit, plant.tag("production").high) == ("t/d", float("inf"))
    assert read({"production": 9000, "Slag rate": 90}, plant) == {"production": 9000, "Slag rate": 90}


def test_in_the_same_unit_it_is_the_known_tag():
    plant = Plant.model_validate({"tags": {"hot_metal_p": {"unit": "wt%"}}})
    assert plant.tag("hot_metal_p").kind is Kind.LAB


def test_a_heading_in_a_unit_of_another_quantity_stays_generic():
    assert read({"Production (t)": 3000, "top_co": 22}, Plant()) == {"Production (t)": 3000, "top_co": 22}
    assert read({"Production (t/d)": 2400}, Plant()) == {"production": pytest.approx(100)}


def test_no_trend_or_index_takes_it_for_the_known_tag():
    sent = [*BLAST, *UNITS]
    lost = set(derivable(sent, Plant(), Constants())[1]) - set(derivable(sent, PLANT, Constants())[1])
    assert lost == {"flame_temperature", "bosh_gas_volume", "heat_load"}
    assert [is_status_input("heat_load_1", plant) for plant in (Plant(), PLANT)] == [True, False]


def test_calculate_only_copies_it(tuyere, tmp_path):
    pd.DataFrame(BLAST | {"blast_moisture": 1.5}, [START]).to_csv("in.csv", index_label="time")
    (tmp_path / "plant.toml").write_text('[tags.blast_moisture]\nunit = "%"')
    tuyere("calculate", "in.csv", "--config", tmp_path / "plant.toml", "--out", "out.csv")
    assert list(pd.read_csv("out.csv")) == ["time", "oxygen_enrichment", "blast_moisture"]


def test_the_hearth_model_does_not_read_it():
    hours = pd.Series(range(24 * 30), pd.date_range(START, periods=24 * 30, freq="h"))
    history = pd.DataFrame({"hot_metal_temperature": 1490 + hours % 17, "production": 1400 + hours % 7})
    history["coal_injection"] = 9 + hours % 5 / 10
    assert fit_hearth(history, PLANT, Furnace()).file.manifest.settings["iron"] < 100
