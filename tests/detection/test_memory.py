import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tuyere.detection.arithmetic import mean_known
from tuyere.detection.memory import Memory

NAN = np.nan
CALCULATIONS = {
    "lagged": lambda memory, x: memory.lagged("", x, 2),
    "ffill": lambda memory, x: memory.ffill("", x),
    "run_length": lambda memory, x: memory.run_length("", x > 0),
    "within": lambda memory, x: memory.within("", x > 5, 1),
    "latched": lambda memory, x: memory.latched("", x > 5, x < 0),
    "ewma_of_known": lambda memory, x: memory.ewma_of_known("", x, 2)[0],
    "median": lambda memory, x: memory.rolling_median("", x, 3),
    "highest": lambda memory, x: np.fmax.reduce(memory.recent("", x, 2), axis=-1),
}


def test_each_calculation_on_a_worked_example():
    series = np.array([NAN, 1, 7, NAN, 3, -1])
    np.testing.assert_equal(
        {name: calculate(Memory(), series).astype(float).round(2).tolist() for name, calculate in CALCULATIONS.items()},
        {
            "lagged": [NAN, NAN, NAN, 1, 7, NAN],
            "ffill": [NAN, 1, 7, 7, 3, -1],
            "run_length": [0, 1, 2, 0, 1, 0],
            "within": [0, 0, 1, 1, 0, 0],
            "latched": [0, 0, 1, 1, 1, 0],
            "ewma_of_known": [NAN, 1, 5, 5, 3.55, 0.85],
            "median": [NAN, 1, 4, 4, 5, 1],
            "highest": [NAN, 1, 7, 7, 3, 3],
        },
    )


@given(arrays(float, 20, elements=st.floats(-9, 9) | st.just(NAN)), st.sets(st.integers(1, 19), max_size=5))
def test_no_calculation_depends_on_batches_or_on_being_saved_between_them(series, cuts):
    for calculate in CALCULATIONS.values():
        memory = Memory()
        parts = []
        for batch in np.split(series, sorted(cuts)):
            parts.append(calculate(memory, batch))
            memory = Memory.model_validate_json(memory.model_dump_json())
        np.testing.assert_array_equal(np.concatenate(parts), calculate(Memory(), series))


def test_columns_that_are_calculated_together_are_saved_and_inherited_by_tag():
    memory = Memory()
    with memory.by_tag(["stuck"], ["a", "b"]) as together:
        together.latched("stuck", np.array([[False, True]]), np.array([[True, False]]))
    never = np.zeros((1, 3), bool)
    with memory.subset(("stuck ",)).by_tag(["stuck"], ["b", "new", "a"]) as together:
        assert together.latched("stuck", never, never).tolist() == [[True, False, False]]


@pytest.mark.parametrize("steps", [1, 4, 31, 80])
def test_the_median_of_a_long_batch_and_of_single_steps_both_agree_with_pandas(steps):
    random = np.random.default_rng(0)
    rows = np.where(random.random((1500, 3)) < 0.5, NAN, random.normal(size=(1500, 3)))
    expected = pd.DataFrame(rows).rolling(steps, min_periods=1).median()
    memory = Memory()
    np.testing.assert_array_equal(Memory().rolling_median("", rows, steps), expected)
    np.testing.assert_array_equal([memory.rolling_median("", row[None], steps)[0] for row in rows], expected)


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_mean_of_many_tags_is_exactly_the_same_in_a_batch_as_alone(order):
    table = np.array(np.random.default_rng(0).normal(size=(50, 12)), order=order)
    alone = [mean_known(row[None].copy()).item() for row in table]
    assert mean_known(table).tolist() == alone
