import csv
import tomllib

import pytest
import typer
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from tuyere.cli.sources import draft
from tuyere.errors import InputError
from tuyere.plant.config import load_plant
from tuyere.plant.tags import TAGS
from tuyere.tables import read_history
from tuyere.tagmapping.draft import DraftLine, Guess, as_toml, draft_map
from tuyere.tagmapping.name_matching import HeadingMatch
from tuyere.tagmapping.synonyms import PAPER_CODES, PHRASES, TERMS

SECTION = "furnaces.bf1.columns"


def drafted(sample, units=None, furnace="bf1"):
    return as_toml(draft_map({name: [value] * 3 for name, value in sample.items()}, units or {}, furnace), SECTION)


def mapped(sample, **options):
    columns = tomllib.loads(drafted(sample, **options))["furnaces"]["bf1"]["columns"]
    return {heading: f"{column['tag']} {column['unit']}" for heading, column in columns.items()}


def run(*arguments):
    app = typer.Typer()
    app.command()(draft)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize(
    ("heading", "value", "expected"),
    [
        ("BF1_HB_PRESS.PV", 3.8, "blast_pressure bar"),
        ("BF2.PT1201.ColdBlastPress", 0.39, "cold_blast_pressure MPa"),
        ("HBTEMP", 2100, "blast_temperature °F"),
        ("blast_temp_c", 1150, "blast_temperature c"),
        ("Wind rate, Nm3/hr", 240_000, "blast_volume Nm3/hr"),
        ("O2_FLOW_NM3_H", 20_000, "oxygen_flow NM3/H"),
        ("Top gas CO2 (vol%)", 21, "top_co2 vol%"),
        ("TopGasH2", 3, "top_h2 %"),
        ("ETA_CO", 0.49, "gas_utilisation fraction"),
        ("Uptake temp 3 [℃]", 180, "top_temperature_3 °C"),
        ("PCI (t/h)", 45, "coal_injection t/h"),
        ("PCI (kg/thm)", 150, "coal_rate kg/thm"),
        ("HM Si%", 0.45, "hot_metal_si %"),
        ("1#高炉热风压力/kPa", 380, "blast_pressure kPa"),
        ("冷风流量(万m³/h)", 24, "blast_volume 万m3/h"),
        ("富氧率", 4, "oxygen_enrichment %"),
        ("铁水[Si]", 0.4, "hot_metal_si %"),
        ("Heißwindtemperatur", 1180, "blast_temperature °C"),
        ("Gichtgasdruck (bar ü)", 1.9, "top_pressure bar ü"),
        ("Roheisentemperatur", 1490, "hot_metal_temperature °C"),
        ("Raceway adiabatic flame temp", 2200, "flame_temperature °C"),
        ("理燃温度", 2200, "flame_temperature °C"),
        ("Blast humidity (g/m3)", 14, "blast_moisture g/m3"),
        ("炉腹煤气量指数", 62, "bosh_gas_index m/min"),
        ("Bosh gas volume, Nm3/min", 7000, "bosh_gas_volume Nm3/min"),
        ("透气性阻力系数", 2.6, "resistance_index "),
        ("燃料比", 515, "fuel_rate kg/t"),
        ("Slag volume (kg/thm)", 300, "slag_rate kg/thm"),
        ("Hot metal production", 9000, "production t/d"),
        ("PCI set point (t/h)", 45, "coal_set_point t/h"),
        ("Solution loss carbon", 95, "solution_loss_carbon kg/t"),
        ("Heat load zone 3 (MW)", 4, "heat_load_3 MW"),
        ("2号铁口铁水温度", 1500, "hot_metal_temperature_2 °C"),
        ("Tap hole 1 HM temp", 1500, "hot_metal_temperature_1 °C"),
        ("HM_P", 0.09, "hot_metal_p %"),
        ("铁水[Mn]", 0.3, "hot_metal_mn %"),
    ],
)
def test_usual_names_are_mapped(heading, value, expected):
    assert mapped({heading: value}) == {heading: expected}


@pytest.mark.parametrize(
    ("heading", "value", "remark"),
    [
        ("BF1_HB_PRESS.SP", 380, "only partly understood"),
        ("Stove 2 hot blast temperature", 1200, "only partly understood"),
        ("Blast pressure (kPa abs)", 480, "only partly understood"),
        ("Slag S", 0.1, "only partly understood"),
        ("CO_2", 21, "only partly understood"),
        ("标准风速", 230, "only partly understood"),
        ("CA", 5, "only partly understood"),
        ("TI-101", 0.1, "not recognised"),
        ("Blast pressure (kPa)", 3.1, "is it in bar?"),
        ("Blast pressure (t/h)", 300, "its unit is not one of blast_pressure"),
        ("Top pressure", 0.2, "top_pressure in bar (about 20 kPa), top_pressure in MPa (about 200 kPa)"),
        ("Top temperature", 200, "several fit"),
        ("Top CO", 0.2, "dead analyser"),
        ("Permeability", 20, "size cannot tell"),
        ("Oxygen enrichment pressure", 1.5, "not recognised"),
        ("Oxygen flow", 0, "only zeros"),
        ("P", 0.2, "not recognised"),
        ("Coke moisture", 4, "not recognised"),
        ("Atmospheric humidity", 20, "not recognised"),
        ("Output", 45, "not recognised"),
        ("Taphole 1 temperature", 300, "not a usual hot metal temperature"),
        ("Heat load Q2", 9, "several fit"),
        ("PCI SP", 130, "may be in kg/t"),
    ],
)
def test_what_is_unsure_is_a_comment(heading, value, remark):
    assert mapped({heading: value}) == {}
    assert remark in drafted({heading: value})


def test_other_columns_settle_a_unit():
    metric = mapped({"HB temp": 1150, "Top temp": 200, "HB press": 380, "Top press": 230})
    assert (metric["Top temp"], metric["Top press"]) == ("top_temperature °C", "top_pressure kPa")
    assert "Top temp" not in mapped({"HB temp": 1150, "HB press": 50, "Top temp": 200})


def test_the_furnaces_size_settles_the_units_of_wind_and_coal():
    found = mapped({"Wind flow": 30, "Bosh gas": 7200, "Coal flow": 47, "Coal SP": 48})
    assert [entry.partition(" ")[2] for entry in found.values()] == ["1e4 m³/h", "Nm³/min", "t/h", "t/h"]
    wind = {"Wind flow (Nm3/min)": 5000}
    assert mapped(wind | {"Coal": 170, "Coal SP": 55})["Coal SP"] == "coal_set_point t/h"
    assert "Coal SP" not in mapped(wind | {"Coal (kg/t)": 92, "Coal SP": 90})


def test_p_is_phosphorus_beside_silicon():
    assert mapped({"Si": 0.4, "[P]": 0.1})["[P]"] == "hot_metal_p %"


def test_the_papers_codes_count_when_there_are_several():
    found = mapped({"BV": 7800, "BT": 1200, "UC": 2.3, "O2": 5, "Upper BP(kPa)": 40, "[Si]": 0.4})
    assert " ".join(entry.split()[0] for entry in found.values()) == (
        "blast_volume blast_temperature utilisation_coefficient oxygen_enrichment upper_pressure_drop hot_metal_si"
    )


@pytest.mark.parametrize("places", ["1234", "ABCD", ["东北", "东南", "西南", "西北"]])
def test_uptakes_are_numbered(places):
    found = mapped({f"TOP_TEMP_{place}": 100 for place in places})
    assert list(found.values()) == [f"top_temperature_{number} °C" for number in range(1, 5)]


def test_conflicts_are_left_to_the_user():
    assert mapped({"HB press": 380, "Blast pressure": 381}) == {}
    assert mapped({"HB press": 380, "HB press (SP)": 381}) == {}
    assert mapped({"HB press (bar)": 3.8}, units={"HB press (bar)": "kgf/cm2"}) == {}


def test_furnaces_are_not_mixed():
    sample = {"BF1_HB_PRESS": 380, "BF2_HB_PRESS": 300, "BF1_HB_TEMP": 1100}
    assert list(mapped(sample, furnace="bf2")) == ["BF2_HB_PRESS"]


def test_the_vocabulary_is_consistent():
    terms = " ".join(TERMS.values()).split()
    assert len(terms) == len(set(terms))
    assert set(PAPER_CODES.values()) <= set(PHRASES) <= set(TAGS)
    assert set(TAGS) <= set(PHRASES)
    used = {word.rstrip("?") for phrases in PHRASES.values() for phrase in phrases for word in phrase.split()}
    assert used == set(" ".join(TERMS).split())


@settings(max_examples=100, deadline=None)
@given(text=st.text() | st.text("\"'\\\n\r\t\0\x7f\x85\u2028#=[]() "))
def test_any_heading_stays_text(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "drafted.toml"
    sure = DraftLine(text, HeadingMatch((), True), "", 3.8, [Guess("blast_pressure", "bar", 380)])
    for lines in ([sure], draft_map({f"HB press{text}": [380], f"?x{text}": [1]}, {f"?x{text}": text}, "bf1")):
        path.write_text(as_toml(lines, SECTION), encoding="utf-8")
        columns = load_plant(path).furnaces["bf1"].columns
        assert list(columns) == [line.heading for line in lines if not line.problem]


@settings(max_examples=25, deadline=None)
@given(noise=st.text("\"'\\\n\t\x01\x7f#{}$ ", max_size=6))
def test_the_draft_maps_the_right_column(tmp_path_factory, noise):
    export, config = (tmp_path_factory.getbasetemp() / name for name in ("export.csv", "plant.toml"))
    # Without the byte-order mark, so small a file of control characters does not pass for text.
    with export.open("w", encoding="utf-8-sig", newline="") as stream:
        rows = [[f"2024-03-01 0{hour}:00", 3.8, 7] for hour in range(4)]
        csv.writer(stream).writerows([["time", f"HB {noise} press{noise}", "other"], *rows])
    config.write_bytes(run(export).stdout_bytes)
    plant = load_plant(config)
    assert set(read_history([export], plant, plant.furnace()[1]).values["blast_pressure"]) == {380}


def test_a_sources_map_takes_units_from_the_units_row(tmp_path):
    export = tmp_path / "export.csv"
    config = tmp_path / "plant.toml"
    export.write_text("time,TOP_PRESS,X9\n,kg/cm2,m\n2024-03-01 01:00,2,1\n2024-03-01 02:00,2,1\n")
    result = run(export, "--source", "dcs")
    config.write_bytes(result.stdout_bytes.replace(b'# kind = "historian"', b'kind = "folder"\npath = "in"'))
    assert load_plant(config).sources["dcs"].tags["TOP_PRESS"].unit == "kg/cm2"
    assert "# about 196 kPa" in result.stdout
    assert "mapped 1 of 2 columns" in result.stderr
    with pytest.raises(InputError, match="--source: a name"):
        run(export, "--source", "a]b")


def test_it_says_what_to_do_where_coal_has_only_a_set_point():
    assert "need coal_injection" in drafted({"Coal set point (t/h)": 40})
    assert "need coal_injection" not in drafted({"Coal set point (t/h)": 40, "Coal injection (t/h)": 39})
