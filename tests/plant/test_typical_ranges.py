import math

import pytest

from tuyere.errors import InputError
from tuyere.plant.tag_types import Tag
from tuyere.plant.tags import TAGS, known_tag
from tuyere.plant.typical_ranges import describe_unusual_values, fitting_units
from tuyere.plant.units import conversion

PRESSURE = TAGS["blast_pressure"]


@pytest.mark.parametrize(
    ("name", "unit", "value", "cure"),
    [
        ("blast_pressure", None, 3.1, "about 3.1 kPa is not a usual blast pressure; is it in bar?"),
        ("blast_pressure", "bar", 385, "about 385 bar is not a usual blast pressure; is it in kPa?"),
        ("blast_pressure", None, 0.38, "is it in MPa?"),
        ("blast_volume", None, 240_000, "is it in Nm³/h or scfm?"),
        ("blast_temperature", None, 2100, "is it in °F?"),
        ("hot_metal_temperature", None, 1770, "is it in K?"),
        ("gas_utilisation", None, 0.48, "is it in fraction?"),
        ("stockline_2", None, 1500, "is it in mm?"),
        ("top_co2", None, -4, "top gas CO₂; check the mapping, the unit and the instrument"),
    ],
)
def test_a_wrong_unit_is_reported_and_the_right_one_named(name, unit, value, cure):
    assert describe_unusual_values(known_tag(name), unit, [value] * 5).endswith(cure)


@pytest.mark.parametrize(
    ("name", "small", "large"),
    [("blast_volume", 800, 9000), ("blast_pressure", 130, 480), ("top_pressure", 15, 290), ("coal_injection", 4, 100)],
)
def test_small_and_large_furnaces_are_both_usual(name, small, large):
    assert (
        describe_unusual_values(TAGS[name], None, [small]) is describe_unusual_values(TAGS[name], None, [large]) is None
    )


def test_zeros_stoppages_and_broken_values_do_not_mislead():
    spoilt = [0.0] * 500 + [math.nan, math.inf, -9999, 1e308]
    assert describe_unusual_values(PRESSURE, None, [380] * 40 + [2.5] * 60 + spoilt) is None
    assert describe_unusual_values(PRESSURE, None, [3.8] * 40 + [0.02] * 60 + [380] * 3 + spoilt).endswith(
        "is it in bar?"
    )
    assert describe_unusual_values(PRESSURE, None, [0, math.nan]) is describe_unusual_values(PRESSURE, None, []) is None


def test_a_plants_own_tag_has_only_its_valid_range():
    steam = Tag("steam", "Steam pressure", "kPa", 200, 900)
    assert describe_unusual_values(steam, "bar", [6]) is describe_unusual_values(Tag("x", "x"), None, [1e9]) is None
    assert describe_unusual_values(steam, None, [6]) == "about 6 kPa is not a usual steam pressure; is it in bar?"


@pytest.mark.parametrize("tag", TAGS.values(), ids=TAGS)
def test_every_likely_unit_converts(tag):
    assert fitting_units(tag, [-1e12]) == []


@pytest.mark.parametrize(
    ("spellings", "kept", "one_is"),
    [
        ("℃|degC|deg. C|ºC|C|Grad C", "°C", 1),
        ("℉|degF|Deg F", "°C", -17.222),
        ("Nm3/hr|NM3/H|m³/h i.N.|m³(STP)/h|立方米/小时", "Nm³/h", 1),
        ("10^4 m3/h|×10⁴Nm³/h|万m³/h|万Nm3/h|1e4 m³/h", "Nm³/h", 1e4),
        ("km3/h|1000 Nm3/h|10³m³/h|kNm3/hr", "Nm³/h", 1e3),
        ("scfm", "Nm³/min", 0.02679),
        ("mmH2O|mm WC|mmWS|mmAq", "kPa", 0.009807),
        ("kg/cm2|kgf/cm²|kg/cm2(g)", "kPa", 98.07),
        ("MPa|Mpa|mpa|MPA|MPaG", "kPa", 1000),
        ("Gcal/h|GCal/hr", "MJ/h", 4187),
        ("wt%|vol%|Vol.-%|\uff05|wt. %", "%", 1),
        ("kg/thm|kg/tHM|kg/t RE", "kg/t", 1),
        ("tph|T/Hr|tonnes/h", "t/h", 1),
        ("t/m3/d|t/(m3.d)|t/m³·d", "t/(m³·d)", 1),
        ("m3/min/kPa|m³/(min·kPa)", "Nm³/(min·kPa)", 1),
    ],
)
def test_units_as_plants_spell_them(spellings, kept, one_is):
    for spelling in spellings.split("|"):
        assert sum(conversion(spelling, kept)) == pytest.approx(one_is, rel=1e-3), spelling


@pytest.mark.parametrize(("logged", "kept"), [("mPa", "kPa"), ("mW", "MJ/h")])
def test_milli_is_not_taken_for_mega(logged, kept):
    with pytest.raises(InputError, match="m is milli"):
        conversion(logged, kept)
