"""Formulas in the config: what they give, and what is refused."""

from datetime import timedelta
from itertools import pairwise
from math import nan

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pydantic import ValidationError

from tuyere.errors import InputError, first_problem
from tuyere.plant.calculated_tags import require_known_inputs
from tuyere.plant.calculator import Calculator
from tuyere.plant.config import Plant
from tuyere.plant.formulas import Constants
from tuyere.streams.look_back import LookBack
from tuyere.streams.state import dump_state, load_state

MINUTE_US = 60_000_000


def plant_with(**tags):
    settings = {name: {"formula": each} if isinstance(each, str) else each for name, each in tags.items()}
    return Plant.model_validate({"tags": settings})


def calculate(plant, columns, **constants):
    columns = {tag: np.array(values, float) for tag, values in columns.items()}
    times = MINUTE_US * np.arange(len(next(iter(columns.values()))))
    return Calculator.of(plant, Constants(**constants), columns).calculate(times, columns, 60)


def problem(**tags):
    with pytest.raises(ValidationError) as refused:
        plant_with(**tags)
    return first_problem(refused.value)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("a + b * 2", [5, 4, nan, nan]),
        ("-a ** 2 / b", [-0.5, nan, nan, nan]),
        ("1 / (a / b)", [2, nan, nan, nan]),
        ("a / b > 0", [1, nan, nan, nan]),
        ("a ** 0 * 1 ** b", [1, 1, nan, nan]),
        ("a != b", [1, 1, nan, nan]),
        ("0 < a <= 3", [1, 0, nan, 1]),
        ("a > 2 or not b", [0, 1, nan, nan]),
        ("a > 2 and b > 1", [0, 0, nan, nan]),
        ("a if a > 2 else b", [2, 4, nan, 3]),
        ("a if b else None", [1, nan, nan, nan]),
        ("max(a, b, 3) - min(a, b)", [2, 4, nan, nan]),
        ("sum(a, b) + mean(a, b)", [4.5, 6, nan, nan]),
        ("sqrt(a - 3) + abs(log10(10)) + log(exp(0))", [nan, 2, nan, 1]),
        ("round(a / 2) + round(a / 3, 1)", [1.3, 3.3, nan, 3]),
        ("clip(a, 2, 3) % 2", [0, 1, nan, 1]),
        ("'Zone 1.T' + 炉温\n  + a", [12, 15, nan, 14]),
        ("a * volume_m3", [100, 400, nan, 300]),
        ("9 ** 9 ** 9 ** 9 + a", [nan, nan, nan, nan]),
    ],
)
def test_a_missing_input_gives_no_value(formula, expected):
    columns = {"a": [1, 4, nan, 3], "b": [2, 0, 5, nan], "Zone 1.T": [1] * 4, "炉温": [10] * 4}
    assert_allclose(calculate(plant_with(x=formula), columns, volume_m3=100)["x"], expected)


def test_an_invalid_input_or_result_gives_no_value():
    plant = plant_with(high="gas_utilisation > 50", drop={"formula": "pressure_drop", "high": 170}, twice="2 * drop")
    columns = {"top_co": [20, 0, 20], "top_co2": [22, 22, 18], "blast_pressure": [400] * 3}
    found = calculate(plant, columns | {"top_pressure": [240, 999, 200]})
    assert_allclose(found["high"], [1, nan, 0])
    assert_allclose(found["twice"], [320, nan, nan])


def test_built_in_formulas_take_the_plants_own():
    plant = plant_with(pressure_drop="lower + upper", heat_load_1="10 * rise")
    columns = {"lower": [100, nan], "upper": [50, 50], "blast_volume": [4500] * 2, "rise": [3, 4]}
    sent = {"pressure_drop": [1, 1], "blast_pressure": [400] * 2, "top_pressure": [200] * 2, "heat_load_2": [5, 5]}
    found = calculate(plant, columns | sent)
    assert_allclose(found["permeability"], [30, nan])
    assert_allclose(found["heat_load"], [35, 45])


def test_a_tag_that_lacks_an_input_or_a_constant_is_not_computed():
    plant = plant_with(x="a + b", y="a / volume_m3", heat_load_3="b", iron_content={"unit": "%"}, z="iron_content")
    assert calculate(plant, {"a": [1], "heat_load_1": [1], "heat_load_2": [1], "iron_content": [58]}) == {"z": [58]}


@pytest.mark.parametrize("seed", range(5))
def test_trailing_means_agree_with_pandas_however_the_rows_are_batched(seed):
    random = np.random.default_rng(seed)
    times = MINUTE_US * np.flatnonzero(random.random(600) < 0.9)
    values = np.where(random.random(len(times)) < 0.2, nan, random.normal(1e4, 50, len(times)))
    values[40] = 1e25
    plant = plant_with(x="trailing_mean(a, '20min')", y="a - trailing_mean(x, '1h')")
    calculator = Calculator.of(plant, Constants(), ["a"])
    whole = calculator.calculate(times, {"a": values}, 60)
    series = pd.Series(values, pd.to_datetime(times, unit="us"))
    expected = series.rolling("20min", min_periods=10).apply(np.nanmean, raw=True).where(series.notna())
    assert_allclose(whole["x"], expected, rtol=1e-12)
    assert calculator.look_back == timedelta(minutes=80)

    state = LookBack()
    parts = []
    for start, stop in pairwise([0, *sorted(random.integers(len(times), size=40)), len(times)]):
        parts.append(state.calculate(calculator, times[start:stop], {"a": values[start:stop]}, 60)["y"])
        state = load_state(LookBack, dump_state(state))
    assert_array_equal(np.concatenate(parts), whole["y"])
    assert np.isfinite(whole["y"]).sum() > 300
    assert len(state.times) <= 82


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("a +", "cannot be read"),
        ("a = 1", "cannot be read at '= 1'"),
        ("import os", "cannot be read"),
        ("a\0", "cannot be read"),
        ("a ^ 2", "write ** instead"),
        ("a.real", "'a.real' is not arithmetic; if it is a tag, put it in quotes"),
        ("a[0]", "'a[0]' is not arithmetic"),
        ("[a for a in b]", "is not arithmetic"),
        ("(lambda: a)()", "is not arithmetic"),
        ("a << 2", "is not arithmetic"),
        ("a in b", "is not arithmetic"),
        ("f'{a}'", "is not arithmetic"),
        ("a + 2j", "'2j' is not arithmetic"),
        ("a + 1e999", "is not arithmetic"),
        ("max(*a, b)", "'*a' is not arithmetic"),
        ("round(a, decimals=1)", "is not arithmetic"),
        ("1 < (1 < a < 2) < 2", "is not arithmetic"),
        ("open(a)", "'open' is not a function"),
        ("sqr(a)", "did you mean 'sqrt'"),
        ("max(a)", "give it 2 or more"),
        ("trailing_mean(a, 30)", "write it as trailing_mean(q1, '30min')"),
        ("trailing_mean(a, '0h')", "write it as"),
        ("trailing_mean(trailing_mean(a, '20h'), '5h')", "over 24 h"),
        ("2 * volume_m3", "names no tag"),
        ("Top_CO + 1", "write it as 'top_co'"),
        ("+".join("a" * 2001), "over 4,000 characters"),
        ("+".join("a" * 1999), "operations deep"),
        ("-" * 3900 + "a", "operations deep"),
        ("(" * 1900 + "a" + ")" * 1900, "cannot be read"),
        ("x + 1", "in a cycle, x → x"),
    ],
    ids=lambda text: repr(text[:20]),
)
def test_anything_but_arithmetic_is_refused_with_the_tags_name(formula, message):
    said = problem(x=formula)
    assert said.startswith("tags.x.formula: ")
    assert message in said


def test_mistakes_among_tags_are_refused():
    assert "a → b → c → a" in problem(a="b", b="c + q", c="a", d="a")
    assert "pressure_drop → permeability → pressure_drop" in problem(pressure_drop="blast_volume / permeability")
    assert problem(a="trailing_mean(q, '1d')", b="trailing_mean(a, '1h')").startswith("tags.b.formula: its trailing")
    assert "as it is measured" in problem(blast_volume="a + b")
    assert "remove kind" in problem(x={"formula": "a", "kind": "lab"})
    assert "only for a calculated tag" in problem(top_co={"watch": False})
    with pytest.raises(ValidationError, match=r"furnaces\.f\.tags\.a\.formula: it is in a cycle"):
        Plant.model_validate({"tags": {"a": {"formula": "b"}}, "furnaces": {"f": {"tags": {"b": {"formula": "a"}}}}})
    with pytest.raises(ValidationError, match="x is calculated"):
        Plant.model_validate({"tags": {"x": {"formula": "b"}}, "furnaces": {"f": {"columns": {"X": "x"}}}})


def test_an_unknown_tag_is_refused_unless_the_data_has_it():
    plant = plant_with(x="top_presure + q1 + top_co", q1={"unit": "kW"})
    require_known_inputs(plant, ["top_presure"])
    with pytest.raises(InputError, match=r"tags\.x\.formula: 'top_presure' is not a known.*mean 'top_pressure'"):
        require_known_inputs(plant, ["top_co"])


def test_a_long_chain_of_tags_is_computed_once_each():
    formulas = {f"t{number}": f"(t{number - 1} + t{number - 1}) / 2 + 1" for number in range(1, 501)}
    assert calculate(plant_with(**formulas), {"t0": [0]})["t500"] == [500]
    assert "over 500 formulas" in problem(more="t0", **formulas)
