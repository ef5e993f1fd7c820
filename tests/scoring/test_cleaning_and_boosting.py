"""Cleaning and boosting checked against independent calculations."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import AdaBoostRegressor
from sklearn.tree import DecisionTreeRegressor

from support import START
from tuyere.plant.states import ForecastMethod
from tuyere.scoring.boosting import BoostedTrees
from tuyere.scoring.cleaning import clean_table, fill_by_lagrange


def hourly(values):
    table = pd.DataFrame(values)
    return table.set_axis(pd.date_range(START, periods=len(table), freq="h"))


def test_each_rule_drops_or_repairs_a_column():
    noise = 50 + np.random.default_rng(0).normal(size=400)
    hours = hourly(dict.fromkeys(["good", "stuck", "gappy", "lab", "oxygen"], noise) | {"flat": 1.0})
    hours["skewed"] = np.exp(2 * (noise - 50))
    hours.iloc[10:14, 0] = 50.5
    hours.iloc[20, 0] = np.nan
    hours.iloc[30, 0] = 56
    hours.iloc[:30, 1] = 50
    hours.iloc[:30, 2] = np.nan
    hours.iloc[:200, 3] = 50
    hours.iloc[:30, 4] = 0
    result = clean_table(hours, carried=["lab"])
    cleaned = result.table
    assert result.removed.loc["good"].tolist()[:2] == [3, 4]
    assert result.removed.outliers.tolist() == cleaned.isna().sum().tolist()
    assert result.dropped == {
        "stuck": "7% of its hours repeat the one before",
        "gappy": "it has no valid value in 8% of hours",
        "flat": "it is constant",
    }
    assert cleaned.good.iloc[11:14].nunique() > 1
    assert cleaned.good.iloc[[20, 30]].isna().tolist() == [False, True]
    pd.testing.assert_frame_equal(cleaned[["lab", "oxygen", "skewed"]], hours[["lab", "oxygen", "skewed"]])


def test_long_gaps_can_be_left_open():
    hours = hourly({"x": np.exp(np.arange(30.0) / 3)})
    hours.iloc[[5, 6, *range(10, 20)]] = np.nan
    assert clean_table(hours, max_missing=0.5, max_fill=3).table.x.isna().sum() == 10


def test_lagrange_recovers_a_cubic_by_time_and_never_swings_wide():
    cubic = hourly({"x": np.arange(12.0) ** 3}).x
    uneven = cubic.drop(cubic.index[3])
    pd.testing.assert_series_equal(fill_by_lagrange(uneven.mask(uneven.isin([64, 125]))), uneven, check_names=False)
    assert fill_by_lagrange(hourly({"x": [0, 9, *[np.nan] * 50, 9, 0, np.nan]}).x).between(0, 9).all()


@settings(max_examples=10)
@given(seed=st.integers(0, 1000), noise=st.sampled_from([0, 0.1, 3]))
def test_the_plain_arrays_predict_exactly_what_scikit_learn_does(seed, noise):
    random = np.random.default_rng(seed)
    inputs = random.normal(size=(300, 4)).round(1)
    outcomes = np.sign(inputs[:, 0]) + noise * random.normal(size=300)
    theirs = AdaBoostRegressor(n_estimators=32, learning_rate=0.4, loss="square", random_state=seed)
    probes = random.normal(size=(300, 4)).round(2)
    expected = theirs.fit(inputs, outcomes).predict(probes)
    ours = BoostedTrees.fit(inputs, outcomes, ForecastMethod.PAPER, seed)
    assert ours.predict(probes).tolist() == expected.tolist()


@pytest.mark.parametrize("seed", range(4))
def test_the_default_trees_are_those_that_scikit_learn_grows(seed):
    random = np.random.default_rng(seed)
    inputs = random.normal(size=(600, 8))
    inputs[:, 1] = inputs[:, 1].round(1)
    inputs[:, 2] = 1
    inputs[15:, 3:5] = 0  # constant only in some nodes
    outcomes = 3 * np.sign(inputs[:, 0]) + inputs[:, 1] + random.normal(size=600)
    tree = DecisionTreeRegressor(max_depth=4, min_samples_leaf=20, max_features=0.5)
    theirs = AdaBoostRegressor(tree, n_estimators=32, learning_rate=0.1, loss="exponential", random_state=seed)
    probes = random.normal(size=(300, 8))
    ours = BoostedTrees.fit(inputs, outcomes, ForecastMethod.BOOSTED, seed)
    assert ours.predict(probes) == pytest.approx(theirs.fit(inputs, outcomes).predict(probes))


def test_outcomes_that_never_vary_are_forecast_as_they_are():
    inputs = np.random.default_rng(0).normal(size=(100, 3))
    assert set(BoostedTrees.fit(inputs, np.full(100, 2.0), ForecastMethod.BOOSTED, 0).predict(inputs)) == {2}
