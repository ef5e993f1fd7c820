"""The ironmaker's figures, against worked examples and against a furnace whose balances are known."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tuyere.plant.config import Plant
from tuyere.plant.formulas import Constants, derive
from tuyere.scoring.fitting import is_status_input

BLAST = {
    "blast_volume": 5000,
    "oxygen_flow": 18_000,
    "blast_temperature": 1200,
    "blast_moisture": 10,
    "coal_injection": 45,
    "blast_pressure": 400,
    "top_pressure": 230,
    "heat_load": 60_000,
}
GAS = {"top_co": 24, "top_co2": 22.5, "top_h2": 3}
FROM_GAS = {"oxygen_balance_iron", "solution_loss_carbon", "heat_index"}


def figures(constants=None, **changed):
    return derive(BLAST | GAS | changed, constants or Constants())


def test_a_worked_example():
    derived = figures(Constants(hearth_diameter_m=11), coke_rate=350, coal_rate=160)
    assert derived["flame_temperature"] == pytest.approx(1559 + 1006.8 - 60.33 + 298.32 - 472.5)
    assert derived["bosh_gas_volume"] == pytest.approx(6050 + 600 + 131.9 + 336, abs=0.1)
    assert derived["bosh_gas_index"] == pytest.approx(74.9, abs=0.05)
    assert derived["resistance_index"] == pytest.approx(4.0, abs=0.01)
    assert derived["fuel_rate"] == 510


@given(iron=st.floats(260, 290), solution_loss=st.floats(80, 110), h2=st.floats(100, 400))
def test_the_balances_find_what_made_the_gas(iron, solution_loss, h2):
    # In kmol/min, but for the hydrogen in Nm³/min.
    blast_oxygen = (0.21 * 5000 + 300) / 22.4
    steam = 10 * 5300 / 18_000
    coal_oxygen = 0.05 * 750 / 32
    water = steam + 0.04 * 750 / 2 - h2 / 22.4
    carbon = 2 * (blast_oxygen + coal_oxygen) + steam + solution_loss * iron / 60 / 12
    co2 = 2 * (blast_oxygen + coal_oxygen + 415 * iron / 60 / 32) + steam - water - carbon
    total = (0.79 * 5000 + h2) / 22.4 + carbon
    derived = figures(top_co=100 * (carbon - co2) / total, top_co2=100 * co2 / total, top_h2=100 * h2 / 22.4 / total)
    assert derived["oxygen_balance_iron"] == pytest.approx(iron, rel=0.001)
    assert derived["solution_loss_carbon"] == pytest.approx(solution_loss, rel=0.001)


def test_the_heat_index_is_about_what_metal_and_slag_need_and_follows_the_rules_of_thumb():
    usual = figures()
    assert 1100 < usual["heat_index"] < 1800

    def worth_in_coke(**changed):  # a kg of coke gives about 8.5 MJ as it burns to CO, and its hot blast 1.3 more
        return (figures(**changed)["heat_index"] - usual["heat_index"]) / 9.8

    assert 8 < worth_in_coke(blast_temperature=1300) < 20
    assert worth_in_coke(heat_load=120_000) < -10
    assert worth_in_coke(top_co=25.5) < -10  # more solution loss


@pytest.mark.parametrize(
    ("co", "co2", "h2"),
    [(0, 0, 0), (7, 5, 1.5), (19, 18, 2), (35, 30, 4), (50, 45, 5), (55, 50, 5), (44, 3.5, 3), (24, 22.5, 30)],
    ids=["dead", "purging", "drawing air", "reading high", "no nitrogen", "over 100", "no CO2", "H2 at full scale"],
)
def test_an_analyser_in_doubt_gives_no_balance(co, co2, h2):
    assert figures().keys() - figures(top_co=co, top_co2=co2, top_h2=h2).keys() - {"gas_utilisation"} == FROM_GAS


def test_more_hydrogen_than_coal_and_steam_can_give_makes_no_balance():
    assert figures(coal_injection=0, top_h2=2).keys() >= FROM_GAS
    assert figures(coal_injection=0, top_h2=7).keys().isdisjoint(FROM_GAS)  # as with natural gas


def test_the_plants_own_iron_does_not_make_a_purging_analyser_count():
    assert FROM_GAS & figures(top_co=7, top_co2=5, oxygen_balance_iron=280).keys() == {"oxygen_balance_iron"}


def test_a_stopped_furnace_has_no_flame_however_hot_its_main():
    stopped = figures(blast_volume=40, oxygen_flow=0, coal_injection=0)
    assert stopped.keys().isdisjoint({"flame_temperature", "bosh_gas_volume", "resistance_index", *FROM_GAS})


@pytest.mark.parametrize("tag", ["blast_moisture", "oxygen_flow", "coal_injection", "heat_load"])
def test_a_missing_input_is_never_guessed_but_the_config_can_give_it(tag):
    lacking = {name: value for name, value in (BLAST | GAS).items() if name != tag}
    assert "heat_index" not in derive(lacking, Constants())
    assert derive(lacking, Constants(**{f"assumed_{tag}": BLAST[tag]})) | {tag: BLAST[tag]} == figures()
    assert figures(Constants(**{f"assumed_{tag}": 1})) == figures()


def test_a_plant_can_have_its_own_flame_formula():
    constants = Constants(flame_coefficients=(1500, 0.8, -6, 5000, -2000))
    assert figures(constants)["flame_temperature"] == pytest.approx(1500 + 960 - 60 + 300 - 300)


@pytest.mark.parametrize(
    ("numbers", "zones", "total"),
    [((1, 2, 3), None, 60), ((0, 1, 2), None, 30), ((1, 3), None, None), ((1,), None, None), ((1, 2, 3), 4, None)],
)
def test_the_heat_load_is_the_sum_of_all_zones_or_nothing(numbers, zones, total):
    loads = {f"heat_load_{number}": 10 * number for number in numbers}
    assert derive(loads, Constants(heat_load_zones=zones)).get("heat_load") == total


def test_the_status_index_reads_a_figures_inputs_only_if_the_plant_grades_it():
    others = ["blast_moisture", "top_h2", "flame_temperature", "fuel_rate", "production", "hot_metal_temperature_1"]
    assert [tag for tag in others if is_status_input(tag, Plant())] == []
    grading = Plant.model_validate({"tags": {"flame_temperature": {"better": "higher"}}})
    assert [tag for tag in others if is_status_input(tag, grading)] == ["blast_moisture", "flame_temperature"]
