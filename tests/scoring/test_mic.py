from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter
from scipy.stats import entropy, rankdata

from tuyere.scoring import lags
from tuyere.scoring.lags import lag_table
from tuyere.scoring.mic import mic

STEPS = np.arange(1, 1001)
X = (0.6180339887498949 * STEPS) % 1
U = (43758.5453 * np.sin(12.9898 * STEPS)) % 1

pairs = st.lists(st.tuples(st.integers(-9, 9), st.integers(-30, 30)), min_size=2, max_size=60).map(np.transpose)


@pytest.mark.parametrize(
    ("y", "expected"),
    [
        (U, 0.0609),
        (X + U, 0.4631),
        (np.sin(4 * np.pi * X) + 2 * U, 0.5087),
        ((X - 0.5) ** 2, 1.0),
        (np.floor(3 * X + 2 * U), 0.5411),
    ],
)
def test_reference_values(y, expected):
    """As minepy 1.2.6 gives them for MICe."""
    assert mic(X, y) == pytest.approx(expected, abs=0.01)


def every_grid(x, y):
    """The score of each grid of at most a cell a point, with rows of y and no more columns of x than rows."""
    n = len(x)
    for rows in range(2, n // 2 + 1):
        row = np.unique(y, return_inverse=True)[1] if len(set(y)) <= rows else (rankdata(y) - 0.5) * rows // n
        for columns in range(2, min(len(set(row)), n // rows) + 1):
            for cuts in combinations(np.unique(x)[1:], columns - 1):
                counts = np.zeros((rows, columns))
                np.add.at(counts, (row.astype(int), np.digitize(x, cuts)), 1)
                shared = entropy(counts.sum(axis=0)) + entropy(counts.sum(axis=1)) - entropy(counts.ravel())
                yield shared / np.log(columns)


@pytest.mark.parametrize("levels", [2, 3, 6, 1000])
@pytest.mark.parametrize("n", [5, 9, 13, 16])
def test_agrees_with_trying_every_grid(n, levels):
    x, y = np.random.default_rng(n + levels).integers(levels, size=(2, n))
    assert mic(x, y, alpha=1) == pytest.approx(max([0, *every_grid(x, y), *every_grid(y, x)]), abs=1e-5)


@settings(max_examples=50)
@given(pairs)
def test_is_a_share_that_depends_only_on_the_order_of_values(pair):
    x, y = pair
    value = mic(x, y)
    assert 0 <= value <= 1
    assert mic(y, x) == value
    assert mic(np.exp(x), y**3) == value
    assert mic(x[::-1], y[::-1]) == value
    assert mic([*x, np.nan, 1], [*y, 1, np.nan]) == value
    assert mic(x, np.ones(len(x))) == 0


def test_falling_transforms_change_next_to_nothing():
    assert mic(-X, X + U) == pytest.approx(mic(X, X + U), abs=0.002)


def test_the_order_of_tied_values_is_no_signal():
    assert mic(np.repeat(range(10), 50), np.tile(range(50), 10)) == pytest.approx(0, abs=1e-5)


def test_nothing_known_gives_zero():
    assert mic([], []) == mic([np.nan, 1], [1, np.nan]) == 0


@pytest.mark.parametrize("wrong", [{"y": [1]}, {"alpha": 0}, {"alpha": 1.1}, {"clumps": 0}])
def test_wrong_arguments_are_refused(wrong):
    with pytest.raises(ValueError, match="must be"):
        mic(**{"x": [1, 2], "y": [1, 2]} | wrong)


def drifting(names, hours=400, memory=0.9):
    """Return independent series, each strongly correlated with its own last hour."""
    noise = np.random.default_rng(0).normal(size=(hours, len(names)))
    times = pd.date_range("2024-01-01", periods=hours, freq="h", tz="UTC")
    return pd.DataFrame(lfilter([1], [1, -memory], noise, axis=0), index=times, columns=list(names))


def test_the_lag_of_most_inputs_is_recommended_across_gaps():
    cause = drifting("a", 600, memory=0.5)["a"]
    inputs = pd.DataFrame({"a": cause, "coarse": -cause.round(), "sooner": cause.shift(2), "stuck": 1.0})
    inputs["brief"] = cause[:50]
    index = cause.shift(3)
    shares = []
    table = lag_table(inputs.drop(inputs.index[::20]), index.drop(index.index[::7]), range(5), progress=shares.append)
    assert table.recommended == 3
    assert table.values[:3].idxmax(axis=1).to_dict() == {"a": 3, "coarse": 3, "sooner": 1}
    assert (table.values.loc["stuck"] == 0).all()
    assert table.values.loc["brief"].isna().all()
    assert np.isnan(table.noise_floor["brief"])
    assert shares == [0.2, 0.4, 0.6, 0.8, 1]


def test_unrelated_drift_beats_a_shuffle_but_earns_no_recommendation():
    series = drifting("abcdi", memory=0.95)
    table = lag_table(series[list("abcd")], series["i"], range(4))
    assert (table.values > table.independent_floor).all(axis=None)
    assert table.recommended is None


def test_the_present_hour_is_never_recommended():
    series = drifting("a", memory=0.8)
    assert lag_table(series, series["a"], [0, 1, 2]).recommended == 1
    assert lag_table(series, series["a"], [0]).recommended is None


def test_only_the_latest_hours_count_and_a_seed_repeats(monkeypatch):
    monkeypatch.setattr(lags, "MAX_LAG_HOURS", 200)
    series = drifting("ai")
    whole, latest = (lag_table(series[["a"]], index, [1]) for index in (series["i"], series["i"][-200:]))
    assert whole.values.equals(latest.values)
    assert whole.noise_floor.equals(latest.noise_floor)


def test_no_hours_give_an_empty_table():
    series = drifting("ai")[:0]
    table = lag_table(series[["a"]], series["i"])
    assert table.values.shape == (1, 9)
    assert np.isnan(table.independent_floor)
    assert table.recommended is None
